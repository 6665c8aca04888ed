"""How far the feed has come, in the store's own records."""

from sqlalchemy import Connection, select

from upswell.store.schema import batches, offsets, order_totals


def times_reached(connection: Connection) -> dict[tuple[str, int], int]:
    """The event time of each partition that has one."""
    rows = connection.execute(select(offsets).where(offsets.c.latest.is_not(None)))
    return {(row.topic, row.partition): row.latest for row in rows}


def last_stored(connection: Connection) -> int | None:
    """When a new post was last stored, by the wall clock."""
    newest = select(batches.c.stored_at).order_by(batches.c.batch.desc()).limit(1)
    stored_at: int | None = connection.scalar(newest)
    return stored_at


def orders_until(connection: Connection) -> tuple[int, int] | None:
    """The first day after those that have orders, and how many days the last figure covers."""
    day, days = order_totals.c["day", "days"]
    last = connection.execute(select(day, days).order_by(day.desc(), days.desc()).limit(1)).first()
    return (last.day + max(last.days, 1), max(last.days, 1)) if last else None
