"""The engineer's page: is the monitor reading, keeping up, learning and delivering?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.parts import Panel, board, figure, filled, gauges, style, trace


def _per_second(counter: str, by: str = "job") -> str:
    return f"sum by ({by}) (rate({counter}[$__rate_interval]))"


def _quantile(histogram: str, fraction: float) -> str:
    return f"histogram_quantile({fraction}, {_per_second(f'{histogram}_bucket', 'le')})"


def _age(timestamp: str) -> str:
    return f"time() - max({timestamp})"


def operations() -> Dashboard:
    panels: list[Panel] = [
        figure("Healthy workers", "sum(upswell_healthy)", least=1),
        figure("Leaders", "sum(upswell_leader)", least=1),
        figure("Reading Kafka", "sum(upswell_kafka_up)", least=1),
        figure("Reaching the store", "sum(upswell_store_up)", least=1),
        figure("Lag", "max(upswell_consumer_lag)"),
        figure("Posts counted", 'max(upswell_posts_total{outcome="counted"})'),
        figure("Since a post was stored", _age("upswell_last_stored_timestamp_seconds"), "s"),
        figure("Open incidents", "sum(max by (kind) (upswell_alerts_open))"),
        gauges(
            "Health rules",
            "The rules that are pending or firing, with the number of instances of each.",
            'count by (alertname, alertstate, severity) (ALERTS{alertname=~"Upswell.+"})',
            span=12,
            empty="None",
        ),
        gauges(
            "Highest rates in the latest whole week",
            "Posts per 10,000 orders.",
            "sort_desc(topk(10, max by (topic_id, label) (upswell_topic_info)"
            " * on (topic_id) group_left max by (topic_id) (upswell_topic_posts_per_10k_orders)))",
            span=12,
        ),
        trace(
            "Records a second",
            "short",
            {
                "{{outcome}}": _per_second("upswell_worker_posts_total", "outcome"),
                "orders": _per_second("upswell_worker_orders_total"),
            },
        ),
        trace(
            "Lag by Kafka topic",
            "short",
            {"{{kafka_topic}}": "max by (kafka_topic) (upswell_kafka_topic_lag)"},
        ),
        trace(
            "Time behind the clock",
            "s",
            {
                "newest post": _age("upswell_newest_post_timestamp_seconds"),
                "evaluation": _age("upswell_evaluated_until_timestamp_seconds"),
                "orders": _age("upswell_orders_until_timestamp_seconds"),
            },
            "Evaluation trails the newest post by up to 30 minutes.",
        ),
        trace(
            "Time to store and to evaluate",
            "s",
            {
                "batch, median": _quantile("upswell_batch_duration_seconds", 0.5),
                "batch, 99th percentile": _quantile("upswell_batch_duration_seconds", 0.99),
                "evaluation, 99th percentile": _quantile(
                    "upswell_evaluation_duration_seconds", 0.99
                ),
            },
        ),
        trace("Rejects held", "short", {"{{kind}}": "max by (kind) (upswell_rejects)"}),
        trace(
            "Failures a second",
            "short",
            {
                "{{task}}": _per_second("upswell_failures_total", "task"),
                "offset gaps": _per_second("upswell_offset_gaps_total"),
            },
        ),
        trace("Model fit", "short", {"fit": "max(upswell_model_fit)"}, "Higher is better."),
        trace("Unassigned posts", "percentunit", {"share": "max(upswell_unassigned_ratio)"}),
        trace(
            "Vocabulary and topics",
            "short",
            {"terms": "max(upswell_vocabulary_terms)", "topics": "max(upswell_topics)"},
        ).override_by_name("topics", style(custom__axisPlacement="right")),
        trace(
            "Outbox",
            "short",
            {
                "{{destination}}: {{status}}": (
                    "max by (destination, status) (upswell_outbox_messages)"
                )
            },
        ),
        trace(
            "Oldest undelivered message",
            "s",
            {"wait": "max(upswell_outbox_oldest_pending_seconds)"},
        ),
        trace(
            "Each worker's memory and cores",
            "bytes",
            {
                "{{instance}} memory": 'process_resident_memory_bytes{job="upswell"}',
                "{{instance}} cores": _per_second(
                    'process_cpu_seconds_total{job="upswell"}', "instance"
                ),
            },
        ).override_by_query("B", style(unit="short", custom__axisPlacement="right")),
    ]
    return filled(board("upswell-operations", "Upswell: operations", "now-3h", "30s"), panels)
