"""Every metric, by name. docs/metrics.md describes them; a test holds the two together."""

from collections.abc import Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from upswell.records import OUTCOMES

TASKS = ("ingest", "evaluate", "lease", "feed", "digest", "history", "retention")
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


@dataclass(frozen=True)
class Reading:
    """A metric whose value is looked up when it is scraped."""

    name: str
    meaning: str
    labels: tuple[str, ...] = ()

    def of(self, value: float | None) -> Metric:
        return self.by({(): value})

    def by(self, values: Mapping[tuple[object, ...], float | None]) -> Metric:
        """An unknown value has no sample."""
        kind = CounterMetricFamily if self.name.endswith("_total") else GaugeMetricFamily
        family = kind(f"upswell_{self.name}", self.meaning, labels=self.labels)
        for labels, value in values.items():
            if value is not None:
                family.add_metric([str(label) for label in labels], value)
        return family


# From every worker, about itself.
LEADER = Reading("leader", "1 on the worker that evaluates and notifies.")
HEALTHY = Reading("healthy", "1 while /healthz answers 200.")
KAFKA_UP = Reading("kafka_up", "1 while this worker can read from Kafka.")
STORE_UP = Reading("store_up", "1 if the store answered this scrape.")

# From the leader alone, about the whole state, so that a sum over workers counts each once.
POSTS = Reading("posts_total", "Posts read since the state was made.", ("outcome",))
REJECTS = Reading("rejects", "Rejected records that are held.", ("kind",))
LAG = Reading("consumer_lag", "Kafka offsets not yet stored, over all partitions.")
TOPIC_LAG = Reading("kafka_topic_lag", "Offsets not yet stored.", ("kafka_topic",))
TOPIC_EXISTS = Reading("kafka_topic_exists", "1 if the broker has the topic.", ("kafka_topic",))
LAST_STORED = Reading("last_stored_timestamp_seconds", "When a new post was last stored.")
NEWEST_POST = Reading("newest_post_timestamp_seconds", "The event time that posts have reached.")
EVALUATED = Reading("evaluated_until_timestamp_seconds", "The event time evaluated up to.")
ORDERS_UNTIL = Reading("orders_until_timestamp_seconds", "The end of the last day with orders.")
ALERTS_OPEN = Reading("alerts_open", "Open incidents.", ("kind",))
OUTBOX = Reading("outbox_messages", "Messages in the outbox.", ("destination", "status"))
OUTBOX_AGE = Reading("outbox_oldest_pending_seconds", "The wait of the oldest pending message.")
MODEL_VERSION = Reading("model_version", "The published model's version.")
MODEL_FIT = Reading("model_fit", "How well recently learned posts fit their topics.")
VOCABULARY = Reading("vocabulary_terms", "Words and phrases in the published model.")
TOPICS = Reading("topics", "Active topics.")
# These describe the latest whole week.
WEEK = Reading("week_start_timestamp_seconds", "The start of the week that topic gauges show.")
UNASSIGNED_RATIO = Reading("unassigned_ratio", "The week's share of posts that fit no topic.")
TOPIC_INFO = Reading("topic_info", "Always 1. Gives a topic's label.", ("topic_id", "label"))
TOPIC_POSTS = Reading("topic_posts", "A topic's posts in the week.", ("topic_id",))
TOPIC_RATE = Reading(
    "topic_posts_per_10k_orders", "A topic's posts per 10,000 orders in the week.", ("topic_id",)
)


class Instruments:
    """What one worker has done since it started."""

    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"upswell_{name}", meaning, labels, registry=registry)

        def timer(name: str, meaning: str) -> Histogram:
            return Histogram(f"upswell_{name}", meaning, buckets=_SECONDS, registry=registry)

        self.posts = counter("worker_posts_total", "Posts that this worker has read.", "outcome")
        self.orders = counter("worker_orders_total", "Order records that this worker has stored.")
        self.gaps = counter("offset_gaps_total", "Stored offsets that Kafka no longer had.")
        self.failures = counter("failures_total", "Failed attempts, which are retried.", "task")
        self.batch_seconds = timer("batch_duration_seconds", "Time to score and store a batch.")
        self.step_seconds = timer("evaluation_duration_seconds", "Time of an evaluation step.")
        for outcome in OUTCOMES:
            self.posts.labels(outcome)
        for task in TASKS:
            self.failures.labels(task)
