"""The tables, the same on SQLite and PostgreSQL. Times and days are those of `calendar`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    text,
)

from upswell_alerts.outbox import outbox_table

SHARE_STEPS = 10_000  # `counts.share` sums whole steps, so that its total has no rounding order

metadata = MetaData()
# Ids sort by their bytes on both databases, so that posts of one moment keep one order.
_Id = String().with_variant(String(collation="C"), "postgresql")


def _key(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


# One row. Every write transaction locks it first, so writers take turns on both databases.
state = Table(
    "state",
    metadata,
    _key("id", Integer),
    _required("secret", LargeBinary),  # keys pseudonyms and tombstones
    _required("zone", String),
    _required("week_start", String),
    _required("language", String),
    _required("encoder", String),
    _required("synthetic", Boolean),  # it holds the demo
    _required("batch", BigInteger),  # the last ingest transaction
    _required("model_version", Integer),  # 0 until there are enough posts for topics
    _required("revision", BigInteger),  # of the evaluation; fences a stale evaluator
    Column("progress", JSON),
    Column("evaluated_until", BigInteger),
)

outcomes = Table("outcomes", metadata, _key("outcome", String), _required("posts", BigInteger))

batches = Table(
    "batches",
    metadata,
    _key("batch", BigInteger),
    _required("stored_at", BigInteger),  # by the wall clock
    _required("earliest", BigInteger),
    _required("latest", BigInteger),
)

posts = Table(
    "posts",
    metadata,
    _key("created_at", BigInteger),
    _key("id", _Id),
    _required("week", Integer),
    _required("batch", BigInteger),
    Column("topic_id", Integer),  # null for a copy, which is set apart
    Column("author", BigInteger),  # a pseudonym
    Column("copy_key", BigInteger),  # shared by posts that would be copies of each other
    Column("channel", String),
    Column("product", String),
    Column("region", String),
    Column("language", String),
    Column("rating", Double),
    Column("metadata", Text),  # JSON
    Column("text", Text),  # redacted; null once expired
    Column("vector", LargeBinary),  # from a slow encoder only
    Index(
        "ix_posts_copies",
        "week",
        "copy_key",
        sqlite_where=text("copy_key IS NOT NULL"),
        postgresql_where=text("copy_key IS NOT NULL"),
    ),
    sqlite_with_rowid=False,
)

# Copies and watchlist hits of the last few days, which the evaluator turns into incidents.
flags = Table(
    "flags",
    metadata,
    _key("created_at", BigInteger),
    _key("id", _Id),
    _key("kind", String),
    _key("subject", String),  # the watchlist phrase, or a hash of the copied wording
    _required("batch", BigInteger),
    sqlite_with_rowid=False,
)

rejects = Table(
    "rejects",
    metadata,
    _key("key", String),
    _required("stored_at", BigInteger),
    _required("kind", String),
    _required("source", String),
    _required("position", String),
    _required("reason", Text),
    Column("author", BigInteger),
    _required("fields", JSON),  # redacted
)

tombstones = Table("tombstones", metadata, _key("kind", String), _key("pseudonym", BigInteger))

offsets = Table(
    "offsets",
    metadata,
    _key("topic", String),
    _key("partition", Integer),
    _required("next_offset", BigInteger),
    Column("latest", BigInteger),  # the event time reached
)

days = Table("days", metadata, _key("day", Integer), _required("posts", BigInteger))

weeks = Table(
    "weeks",
    metadata,
    _key("week", Integer),
    _required("model_version", Integer),
    _required("late_posts", BigInteger),  # stored after the week had been evaluated
    _required("stale", Boolean),  # late posts were scored by another version: recount it
    _required("expired", Boolean),  # some text is gone: it cannot be recounted
)

counts = Table(
    "counts",
    metadata,
    _key("week", Integer),
    _key("field", String),  # "channel", "product", "region" or "language"; "" for all posts
    _key("value", String),
    _key("topic_id", Integer),
    _required("posts", BigInteger),
    _required("share", BigInteger),  # the topic's proportions, summed; for field "" only
    sqlite_with_rowid=False,
)

order_ids = Table("order_ids", metadata, _key("order_id", _Id), sqlite_with_rowid=False)

# Totals as they were given, and single orders summed. A segment that was not given is "".
order_totals = Table(
    "order_totals",
    metadata,
    _key("day", Integer),
    _key("days", Integer),  # 1 or 7 for a total, 0 for summed single orders
    _key("channel", String),
    _key("product", String),
    _key("region", String),
    _required("orders", BigInteger),
    sqlite_with_rowid=False,
)

models = Table(
    "models",
    metadata,
    _key("version", Integer),
    _required("published_at", BigInteger),
    _required("reason", String),
    _required("topic_ids", JSON),
    Column("arrays", LargeBinary),  # dropped once superseded: it holds customers' words
)

learner = Table("learner", metadata, _key("id", Integer), _required("arrays", LargeBinary))

topics = Table(
    "topics",
    metadata,
    _key("topic_id", Integer),
    _required("origin", String),  # learned, born or defined
    _required("status", String),  # active, merged or retired
    _required("created_at", BigInteger),
    Column("merged_into", Integer),
    _required("label", Text),
    _required("words", JSON),
    _required("typical", JSON),  # [created_at, id] of its most typical posts
    # What the analyst has said of it. These are applied on reading, so each can be undone.
    Column("name", Text),
    Column("theme", Text),
    Column("counted_as", Integer),  # another topic, or UNASSIGNED for noise
)

incidents = Table(
    "incidents",
    metadata,
    _key("id", String),
    _required("kind", String),
    _required("status", String),
    _required("severity", String),
    _required("started_at", BigInteger),
    _required("raised_at", BigInteger),
    Column("escalated_at", BigInteger),
    Column("resolved_at", BigInteger),
    Column("topic_id", Integer),
    _required("label", Text),
    _required("summary", Text),
    Column("observed", Double),
    Column("expected", Double),
    Column("authors", Integer),
    Column("rate", Double),
    Column("low", Double),
    Column("high", Double),
    Column("unit", String),
    Column("posts_change", Double),
    Column("orders_change", Double),
    Column("segment_field", String),
    Column("segment_value", String),
    _required("evidence", JSON),  # [created_at, id], most typical first
    _required("trail", JSON),  # what its detector needs in order to follow it
)

outbox = outbox_table(metadata)

mutes = Table(
    "mutes",
    metadata,
    _key("id", Integer),
    Column("topic_id", Integer),
    Column("kind", String),
    Column("incident_id", String),
    _required("created_at", BigInteger),
    Column("expires_at", BigInteger),
    Column("reason", Text),
)

changes = Table(
    "changes",
    metadata,
    _key("id", Integer),
    _required("made_at", BigInteger),  # by the wall clock
    _required("summary", Text),
    _required("undo", JSON),
    Column("undone_at", BigInteger),
)

# Small facts that the daemon must remember across restarts.
memos = Table("memos", metadata, _key("name", String), _required("value", JSON))

leases = Table(
    "leases",
    metadata,
    _key("name", String),
    _required("holder", String),
    _required("expires_at", BigInteger),
)

# Copies of the figures in `views`, kept on PostgreSQL alone, for the SQL views that Grafana reads.
# They hold no words of a post: the SQL views read labels and quotes live.
history_weeks = Table(
    "history_weeks",
    metadata,
    _key("week", Integer),
    _required("stamp", String),  # a hash of all that the week's figures were made from
)

history_rates = Table(
    "history_rates",
    metadata,
    _key("week", Integer),
    _key("topic_id", Integer),
    _required("posts", BigInteger),
    _required("all_posts", BigInteger),
    Column("orders", BigInteger),
    Column("per_10k_orders", Double),
    Column("low", Double),
    Column("high", Double),
    Column("share", Double),
    _required("model_version", Integer),
)

history_segments = Table(
    "history_segments",
    metadata,
    _key("topic_id", Integer),
    _key("field", String),
    _key("value", String),
    _required("since", Integer),  # the first of the recent weeks that it covers
    _required("posts", BigInteger),
    Column("share", Double),
    Column("usual_share", Double),
    Column("per_10k_orders", Double),
    Column("low", Double),
    Column("high", Double),
    Column("segment_orders", Boolean),  # the rate is of the segment's own orders
)

history_topics = Table(
    "history_topics",
    metadata,
    _key("topic_id", Integer),
    _required("shown_as", Integer),  # itself, or where the analyst's merges end
    Column("week", Integer),  # from here on, its standing
    Column("unit", String),
    Column("posts", BigInteger),
    Column("rate", Double),
    Column("low", Double),
    Column("high", Double),
    Column("usual", Double),
    Column("change", Double),
    Column("mover", Integer),  # 1 for the clearest change; null if it may be noise
)
