# promtool test rules deploy/prometheus/rules.test.yml
# Each check lists every rule that is firing at a moment, so a rule that fires unasked fails too.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: A busy, healthy pair is quiet, through a restart and a change of leader
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x9 0 1x80
      - series: up{job="upswell", instance="b"}
        values: 1x90
      - series: upswell_healthy{job="upswell", instance="a"}
        values: 1x9 0 1x80
      - series: upswell_leader{job="upswell", instance="a"}
        values: 1x9 0x80
      - series: upswell_leader{job="upswell", instance="b"}
        values: 0x10 1x80
      - series: upswell_store_up{job="upswell", instance="a"}
        values: 1x90
      - series: upswell_kafka_up{job="upswell", instance="a"}
        values: 1x9 0 1x80
      - series: upswell_consumer_lag{job="upswell", instance="b"}
        values: 500x90
      - series: upswell_offset_gaps_total{job="upswell", instance="a"}
        values: 0x90
      - series: upswell_failures_total{job="upswell", instance="a", task="ingest"}
        values: 0x9 2x80
      - series: upswell_alerts_open{job="upswell", instance="b", kind="emerging"}
        values: 3x90
      - series: upswell_outbox_oldest_pending_seconds{job="upswell", instance="b"}
        values: 0+60x10 0x80
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 45m
        exp_samples: []

  - name: Every worker vanishes from DNS
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x9 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples: []
      - expr: *firing
        eval_time: 13m
        exp_samples: [{labels: '{alertname="UpswellDown"}', value: 1}]

  - name: The only worker stops answering
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: [{labels: '{alertname="UpswellDown"}', value: 1}]

  - name: One worker of two stops answering
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: up{job="upswell", instance="b"}
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="UpswellWorkerDown"}', value: 1}]

  - name: A worker hangs
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_healthy{job="upswell", instance="a"}
        values: 0x20
      - series: upswell_kafka_up{job="upswell", instance="a"}
        values: 1x20
      - series: upswell_store_up{job="upswell", instance="a"}
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="UpswellUnhealthy"}', value: 1}]

  - name: Kafka is down, and only the cause is named
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_healthy{job="upswell", instance="a"}
        values: 0x20
      - series: upswell_kafka_up{job="upswell", instance="a"}
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="UpswellKafkaUnreachable"}', value: 1}]

  - name: The store is down, and only the cause is named
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_healthy{job="upswell", instance="a"}
        values: 0x20
      - series: upswell_leader{job="upswell", instance="a"}
        values: 0x20
      - series: upswell_store_up{job="upswell", instance="a"}
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="UpswellStoreUnreachable"}', value: 1}]

  - name: Nobody leads
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_leader{job="upswell", instance="a"}
        values: 0x20
      - series: upswell_store_up{job="upswell", instance="a"}
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="UpswellNoLeader"}', value: 1}]

  - name: A Kafka topic is missing
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_kafka_topic_exists{job="upswell", instance="a", kafka_topic="posts"}
        values: 1x20
      - series: upswell_kafka_topic_exists{job="upswell", instance="a", kafka_topic="orders"}
        values: 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="UpswellKafkaTopicMissing"}', value: 1}]

  - name: The backlog grows, across a change of leader
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_consumer_lag{job="upswell", instance="a"}
        values: 20000+100x17 stale
      - series: upswell_consumer_lag{job="upswell", instance="b"}
        values: _x18 22000+100x20
    promql_expr_test:
      - expr: *firing
        eval_time: 24m
        exp_samples: []
      - expr: *firing
        eval_time: 26m
        exp_samples: [{labels: '{alertname="UpswellFallingBehind"}', value: 1}]

  - name: A large backlog drains, and evaluation follows far behind
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_consumer_lag{job="upswell", instance="a"}
        values: 900000-1000x60
      - series: upswell_newest_post_timestamp_seconds{job="upswell", instance="a"}
        values: 900000+9000x60
      - series: upswell_evaluated_until_timestamp_seconds{job="upswell", instance="a"}
        values: 0+1800x60
    promql_expr_test:
      - expr: *firing
        eval_time: 50m
        exp_samples: []

  - name: Evaluation stands still while posts arrive
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_newest_post_timestamp_seconds{job="upswell", instance="a"}
        values: 0+60x200
      - series: upswell_evaluated_until_timestamp_seconds{job="upswell", instance="a"}
        values: 0x200
    promql_expr_test:
      - expr: *firing
        eval_time: 2h
        exp_samples: []
      - expr: *firing
        eval_time: 140m
        exp_samples: [{labels: '{alertname="UpswellEvaluationStalled"}', value: 1}]

  - name: Offsets are lost before the first scrape
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_offset_gaps_total{job="upswell", instance="a"}
        values: 1x90
    promql_expr_test:
      - expr: *firing
        eval_time: 1m
        exp_samples: [{labels: '{alertname="UpswellOffsetsLost"}', value: 1}]
      - expr: *firing
        eval_time: 70m
        exp_samples: []

  - name: Offsets are lost while running
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_offset_gaps_total{job="upswell", instance="a"}
        values: 0x89 1x90
    promql_expr_test:
      - expr: *firing
        eval_time: 85m
        exp_samples: []
      - expr: *firing
        eval_time: 95m
        exp_samples: [{labels: '{alertname="UpswellOffsetsLost"}', value: 1}]
      - expr: *firing
        eval_time: 160m
        exp_samples: []

  - name: A task keeps failing
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_failures_total{job="upswell", instance="a", task="history"}
        values: 0+1x60
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples: [{labels: '{alertname="UpswellTaskFailing"}', value: 1}]

  - name: A feed alert stays open
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_alerts_open{job="upswell", instance="a", kind="feed"}
        values: 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 14m
        exp_samples: []
      - expr: *firing
        eval_time: 16m
        exp_samples: [{labels: '{alertname="UpswellFeedFault"}', value: 1}]

  - name: A message cannot get out
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_outbox_oldest_pending_seconds{job="upswell", instance="a"}
        values: 0+60x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="UpswellDeliveryStuck"}', value: 1}]

  - name: A refused message is told once, though it stays in the outbox
    interval: 1m
    input_series:
      - series: up{job="upswell", instance="a"}
        values: 1x900
      - series: upswell_outbox_messages{job="upswell", instance="a", destination="slack", status="failed"}
        values: _x10 1x500 2x100
      - series: upswell_outbox_messages{job="upswell", instance="a", destination="slack", status="sent"}
        values: 0+1x600
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples: [{labels: '{alertname="UpswellDeliveryFailed"}', value: 1}]
      - expr: *firing
        eval_time: 7h
        exp_samples: []
      - expr: *firing
        eval_time: 9h
        exp_samples: [{labels: '{alertname="UpswellDeliveryFailed"}', value: 1}]
