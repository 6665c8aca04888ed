"""Drop what customers wrote from old posts. Their keys, segments and counts stay."""

import polars as pl
from sqlalchemy import Connection, func, select

from upswell.store import bulk
from upswell.store.schema import batches, posts, rejects, weeks

_PERSONAL = ("text", "metadata", "author", "copy_key", "vector")


def due(
    connection: Connection, stored_before: int, since: int, until: int, most: int
) -> pl.DataFrame:
    """The key and `week` of the first posts of a period that still have text stored so long ago."""
    old = batches.c.stored_at <= stored_before
    latest = connection.scalar(select(func.max(batches.c.latest)).where(old))
    query = select(*posts.c["created_at", "id", "week"]).where(
        posts.c.created_at >= since,
        posts.c.created_at < (since if latest is None else min(until, latest + 1)),
        posts.c.text.is_not(None),
        posts.c.batch.in_(select(batches.c.batch).where(old)),
    )
    return bulk.read(connection, query.order_by(posts.c.created_at).limit(most))


def strip(connection: Connection, keys: pl.DataFrame) -> int:
    _overwrite_what_is_deleted(connection)
    these = bulk.among(connection, list(posts.primary_key), keys)
    return connection.execute(posts.update().where(these).values(dict.fromkeys(_PERSONAL))).rowcount


def mark_weeks(connection: Connection, expired: list[int]) -> int:
    """Gives how many of the weeks were whole until now."""
    whole = weeks.update().where(weeks.c.week.in_(expired), ~weeks.c.expired)
    return connection.execute(whole.values(expired=True, stale=False)).rowcount


def drop_rejects(connection: Connection, stored_before: int, most: int) -> int:
    _overwrite_what_is_deleted(connection)
    old = select(rejects.c.key).where(rejects.c.stored_at <= stored_before).limit(most)
    return connection.execute(rejects.delete().where(rejects.c.key.in_(old))).rowcount


def _overwrite_what_is_deleted(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
