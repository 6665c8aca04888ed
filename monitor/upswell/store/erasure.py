"""Delete posts and rejects, reword what quotes them, and clear the space that they took."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson
import polars as pl
from sqlalchemy import Connection, Engine, exists, select

from upswell.store import bulk
from upswell.store.posts import KEY, SEGMENTS
from upswell.store.rejects import StoredReject
from upswell.store.schema import counts, days, flags, mutes, outbox, posts, rejects, weeks

_TURN_MILLISECONDS = 500  # writers wait while a checkpoint waits for readers


def take_posts(connection: Connection, keys: pl.DataFrame) -> pl.DataFrame:
    """Delete these posts and their flags. Gives the posts as they were stored."""
    these = bulk.among(connection, [posts.c[name] for name in KEY], keys)
    columns = posts.c[*KEY, "week", "topic_id", *SEGMENTS, "text", "vector"]
    taken = bulk.read(connection, select(*columns).where(these))
    connection.execute(posts.delete().where(these))
    flagged = bulk.among(connection, [flags.c[name] for name in KEY], keys)
    connection.execute(flags.delete().where(flagged))
    return taken


def drop_empty_counts(connection: Connection, touched: list[int]) -> None:
    """A segment's row names its value, and a week or day with no posts would give away a date."""
    connection.execute(days.delete().where(days.c.posts <= 0))
    mine = counts.c.week.in_(touched)
    connection.execute(counts.delete().where(mine, counts.c.posts <= 0, counts.c.share <= 0))
    held = exists().where(counts.c.week == weeks.c.week, counts.c.posts > 0)
    connection.execute(weeks.delete().where(weeks.c.week.in_(touched), ~held))
    connection.execute(counts.delete().where(mine, counts.c.week.not_in(select(weeks.c.week))))


def rejected_posts(connection: Connection) -> Iterator[StoredReject]:
    columns = rejects.c["kind", "source", "position", "reason", "author", "fields"]
    for row in connection.execute(select(*columns).where(rejects.c.kind == "post")):
        yield StoredReject(*row)


def delete_rejects(connection: Connection, gone: Sequence[StoredReject]) -> int:
    keys = pl.DataFrame({"key": [reject.key for reject in gone]}, {"key": pl.String})
    these = bulk.among(connection, [rejects.c.key], keys)
    return connection.execute(rejects.delete().where(these)).rowcount


def reword_messages(connection: Connection, reword: Callable[[Any], Any]) -> int:
    """Pass the JSON of each message in the outbox through a function. Gives how many changed."""
    changed = 0
    for key, payload in connection.execute(select(*outbox.c["key", "payload"])).all():
        if (new := reword(message := orjson.loads(payload))) != message:
            mine = outbox.update().where(outbox.c.key == key)
            changed += connection.execute(mine.values(payload=orjson.dumps(new).decode())).rowcount
    return changed


def reword_mutes(connection: Connection, reword: Callable[[str], str]) -> int:
    changed = 0
    for mute_id, reason in connection.execute(select(*mutes.c["id", "reason"])).all():
        if reason and (new := reword(reason)) != reason:
            mine = mutes.update().where(mutes.c.id == mute_id)
            changed += connection.execute(mine.values(reason=new)).rowcount
    return changed


def compact(engine: Engine, patience_seconds: float) -> bool:
    """Clear what deleted rows leave behind. False if a reader kept SQLite's log from emptying."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if engine.dialect.name == "postgresql":
            connection.exec_driver_sql("VACUUM (ANALYZE)")  # the statistics hold sample values
            return True
        connection.detach()  # its settings must not go back to the pool
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_TURN_MILLISECONDS}")
        deadline = time.monotonic() + patience_seconds
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_TURN_MILLISECONDS / 1000)
        return True
