"""The first format."""

from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("batch", sa.BigInteger(), autoincrement=False),
        sa.Column("stored_at", sa.BigInteger(), nullable=False),
        sa.Column("earliest", sa.BigInteger(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("batch"),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("undo", sa.JSON(), nullable=False),
        sa.Column("undone_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "counts",
        sa.Column("week", sa.Integer(), autoincrement=False),
        sa.Column("field", sa.String(), autoincrement=False),
        sa.Column("value", sa.String(), autoincrement=False),
        sa.Column("topic_id", sa.Integer(), autoincrement=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("share", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("week", "field", "value", "topic_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "days",
        sa.Column("day", sa.Integer(), autoincrement=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "flags",
        sa.Column("created_at", sa.BigInteger(), autoincrement=False),
        sa.Column(
            "id",
            sa.String().with_variant(sa.String(collation="C"), "postgresql"),
            autoincrement=False,
        ),
        sa.Column("kind", sa.String(), autoincrement=False),
        sa.Column("subject", sa.String(), autoincrement=False),
        sa.Column("batch", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("created_at", "id", "kind", "subject"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "history_rates",
        sa.Column("week", sa.Integer(), autoincrement=False),
        sa.Column("topic_id", sa.Integer(), autoincrement=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("all_posts", sa.BigInteger(), nullable=False),
        sa.Column("orders", sa.BigInteger(), nullable=True),
        sa.Column("per_10k_orders", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("share", sa.Double(), nullable=True),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("week", "topic_id"),
    )
    op.create_table(
        "history_segments",
        sa.Column("topic_id", sa.Integer(), autoincrement=False),
        sa.Column("field", sa.String(), autoincrement=False),
        sa.Column("value", sa.String(), autoincrement=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.Column("share", sa.Double(), nullable=True),
        sa.Column("usual_share", sa.Double(), nullable=True),
        sa.Column("per_10k_orders", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("segment_orders", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint("topic_id", "field", "value"),
    )
    op.create_table(
        "history_topics",
        sa.Column("topic_id", sa.Integer(), autoincrement=False),
        sa.Column("shown_as", sa.Integer(), nullable=False),
        sa.Column("week", sa.Integer(), nullable=True),
        sa.Column("unit", sa.String(), nullable=True),
        sa.Column("posts", sa.BigInteger(), nullable=True),
        sa.Column("rate", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("usual", sa.Double(), nullable=True),
        sa.Column("change", sa.Double(), nullable=True),
        sa.Column("mover", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("topic_id"),
    )
    op.create_table(
        "history_weeks",
        sa.Column("week", sa.Integer(), autoincrement=False),
        sa.Column("stamp", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("week"),
    )
    op.create_table(
        "incidents",
        sa.Column("id", sa.String(), autoincrement=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("severity", sa.String(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("raised_at", sa.BigInteger(), nullable=False),
        sa.Column("escalated_at", sa.BigInteger(), nullable=True),
        sa.Column("resolved_at", sa.BigInteger(), nullable=True),
        sa.Column("topic_id", sa.Integer(), nullable=True),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("observed", sa.Double(), nullable=True),
        sa.Column("expected", sa.Double(), nullable=True),
        sa.Column("authors", sa.Integer(), nullable=True),
        sa.Column("rate", sa.Double(), nullable=True),
        sa.Column("low", sa.Double(), nullable=True),
        sa.Column("high", sa.Double(), nullable=True),
        sa.Column("unit", sa.String(), nullable=True),
        sa.Column("posts_change", sa.Double(), nullable=True),
        sa.Column("orders_change", sa.Double(), nullable=True),
        sa.Column("segment_field", sa.String(), nullable=True),
        sa.Column("segment_value", sa.String(), nullable=True),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("trail", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "learner",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "leases",
        sa.Column("name", sa.String(), autoincrement=False),
        sa.Column("holder", sa.String(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "memos",
        sa.Column("name", sa.String(), autoincrement=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "models",
        sa.Column("version", sa.Integer(), autoincrement=False),
        sa.Column("published_at", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("topic_ids", sa.JSON(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("version"),
    )
    op.create_table(
        "mutes",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("topic_id", sa.Integer(), nullable=True),
        sa.Column("kind", sa.String(), nullable=True),
        sa.Column("incident_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "offsets",
        sa.Column("topic", sa.String(), autoincrement=False),
        sa.Column("partition", sa.Integer(), autoincrement=False),
        sa.Column("next_offset", sa.BigInteger(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("topic", "partition"),
    )
    op.create_table(
        "order_ids",
        sa.Column(
            "order_id",
            sa.String().with_variant(sa.String(collation="C"), "postgresql"),
            autoincrement=False,
        ),
        sa.PrimaryKeyConstraint("order_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "order_totals",
        sa.Column("day", sa.Integer(), autoincrement=False),
        sa.Column("days", sa.Integer(), autoincrement=False),
        sa.Column("channel", sa.String(), autoincrement=False),
        sa.Column("product", sa.String(), autoincrement=False),
        sa.Column("region", sa.String(), autoincrement=False),
        sa.Column("orders", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "days", "channel", "product", "region"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "outbox",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("destination", sa.String(), nullable=False),
        sa.Column("incident_id", sa.String(), nullable=True),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("next_attempt_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_outbox_incident", "outbox", ["incident_id"], unique=False)
    op.create_index(
        "ix_outbox_status", "outbox", ["status", "destination", "finished_at"], unique=False
    )
    op.create_table(
        "outcomes",
        sa.Column("outcome", sa.String(), autoincrement=False),
        sa.Column("posts", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("outcome"),
    )
    op.create_table(
        "posts",
        sa.Column("created_at", sa.BigInteger(), autoincrement=False),
        sa.Column(
            "id",
            sa.String().with_variant(sa.String(collation="C"), "postgresql"),
            autoincrement=False,
        ),
        sa.Column("week", sa.Integer(), nullable=False),
        sa.Column("batch", sa.BigInteger(), nullable=False),
        sa.Column("topic_id", sa.Integer(), nullable=True),
        sa.Column("author", sa.BigInteger(), nullable=True),
        sa.Column("copy_key", sa.BigInteger(), nullable=True),
        sa.Column("channel", sa.String(), nullable=True),
        sa.Column("product", sa.String(), nullable=True),
        sa.Column("region", sa.String(), nullable=True),
        sa.Column("language", sa.String(), nullable=True),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("metadata", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("created_at", "id"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_posts_copies",
        "posts",
        ["week", "copy_key"],
        unique=False,
        sqlite_where=sa.text("copy_key IS NOT NULL"),
        postgresql_where=sa.text("copy_key IS NOT NULL"),
    )
    op.create_table(
        "rejects",
        sa.Column("key", sa.String(), autoincrement=False),
        sa.Column("stored_at", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("position", sa.String(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("author", sa.BigInteger(), nullable=True),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "state",
        sa.Column("id", sa.Integer(), autoincrement=False),
        sa.Column("secret", sa.LargeBinary(), nullable=False),
        sa.Column("zone", sa.String(), nullable=False),
        sa.Column("week_start", sa.String(), nullable=False),
        sa.Column("language", sa.String(), nullable=False),
        sa.Column("encoder", sa.String(), nullable=False),
        sa.Column("synthetic", sa.Boolean(), nullable=False),
        sa.Column("batch", sa.BigInteger(), nullable=False),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=True),
        sa.Column("evaluated_until", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tombstones",
        sa.Column("kind", sa.String(), autoincrement=False),
        sa.Column("pseudonym", sa.BigInteger(), autoincrement=False),
        sa.PrimaryKeyConstraint("kind", "pseudonym"),
    )
    op.create_table(
        "topics",
        sa.Column("topic_id", sa.Integer(), autoincrement=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("merged_into", sa.Integer(), nullable=True),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("words", sa.JSON(), nullable=False),
        sa.Column("typical", sa.JSON(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("theme", sa.Text(), nullable=True),
        sa.Column("counted_as", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("topic_id"),
    )
    op.create_table(
        "weeks",
        sa.Column("week", sa.Integer(), autoincrement=False),
        sa.Column("model_version", sa.Integer(), nullable=False),
        sa.Column("late_posts", sa.BigInteger(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("week"),
    )
    if op.get_bind().dialect.name == "postgresql":
        views = Path(__file__).with_name("0001_dashboard.sql").read_text(encoding="utf-8")
        op.get_bind().exec_driver_sql(views)
