"""The durable outbox: one row for each message and destination, in the monitor's SQL store."""

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, String, Table, Text


def outbox_table(metadata: MetaData) -> Table:
    """Declares the table. Times are microseconds since the epoch, by the wall clock."""
    return Table(
        "outbox",
        metadata,
        Column("key", String, primary_key=True),
        Column("destination", String, nullable=False),
        Column("incident_id", String),
        Column("payload", Text, nullable=False),
        Column("status", String, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("next_attempt_at", BigInteger, nullable=False),
        Column("finished_at", BigInteger),
        Column("error", Text),
        Index("ix_outbox_status", "status", "destination", "finished_at"),
        Index("ix_outbox_incident", "incident_id"),
    )
