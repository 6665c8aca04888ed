# The monitor's own health. Alerts on topics are the monitor's to send, and are not here.
# The leader's metrics pass through max(), so that a change of leader restarts no rule's clock.
groups:
  - name: upswell
    rules:
      - alert: UpswellDown
        expr: absent(up{job="upswell"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker answers, so no alert can be raised. Read the workers' logs.

      - alert: UpswellWorkerDown
        expr: up{job="upswell"} == 0 and on (job) up == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One worker does not answer. The others have taken its partitions.

      - alert: UpswellUnhealthy
        expr: upswell_healthy == 0 unless (upswell_kafka_up == 0 or upswell_store_up == 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker reaches Kafka and the store but makes no progress. Read its /healthz.

      - alert: UpswellKafkaUnreachable
        expr: upswell_kafka_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker cannot read from Kafka. Check the broker and the kafka settings.

      - alert: UpswellStoreUnreachable
        expr: upswell_store_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A worker cannot reach the store. Check the database and its disk.

      - alert: UpswellNoLeader
        expr: max by (job) (upswell_leader) == 0 and max by (job) (upswell_store_up) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker holds the lease, so nothing is evaluated or sent.

      - alert: UpswellKafkaTopicMissing
        expr: max by (job, kafka_topic) (upswell_kafka_topic_exists) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A configured Kafka topic does not exist. Create it, or correct the setting.

      - alert: UpswellFallingBehind
        expr: >
          max by (job) (upswell_consumer_lag) > 10000
          and max by (job) (upswell_consumer_lag) >= max by (job) (upswell_consumer_lag offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 10,000 records wait in Kafka and the backlog is not shrinking. Add workers.

      - alert: UpswellEvaluationStalled
        expr: >
          max by (job) (upswell_newest_post_timestamp_seconds)
            - max by (job) (upswell_evaluated_until_timestamp_seconds) > 2 * 3600
          and max by (job) (upswell_evaluated_until_timestamp_seconds)
            == max by (job) (upswell_evaluated_until_timestamp_seconds offset 15m)
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Posts are stored but not evaluated, so no alert is raised. Read the leader's log.

      - alert: UpswellOffsetsLost
        # A gap is mostly found at start-up, before a first scrape could see the counter at zero.
        expr: >
          increase(upswell_offset_gaps_total[1h]) > 0
          or (upswell_offset_gaps_total > 0 unless upswell_offset_gaps_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted records before they were read. Replay them from their source.

      - alert: UpswellTaskFailing
        expr: sum by (job, task) (increase(upswell_failures_total[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A task has kept failing for half an hour. The log gives the cause.

      - alert: UpswellFeedFault
        expr: max by (job) (upswell_alerts_open{kind="feed"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Posts have stopped, orders are stale or rejects have surged. See upswell alerts.

      - alert: UpswellDeliveryStuck
        expr: max by (job) (upswell_outbox_oldest_pending_seconds) > 1800
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A message has waited over 30 minutes. upswell status gives the last error.

      - alert: UpswellDeliveryFailed
        # Failed messages stay in the outbox, so this looks for more than there lately were.
        expr: >
          max by (job, destination) (upswell_outbox_messages{status="failed"}) > 0
          unless max by (job, destination) (upswell_outbox_messages{status="failed"})
            <= max by (job, destination) (
              last_over_time(upswell_outbox_messages{status="failed"}[1d] offset 6h))
        labels: {severity: critical}
        annotations:
          summary: A destination refused a message for good. upswell status gives the error.
