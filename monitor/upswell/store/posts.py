"""Stored posts. Frames of posts are keyed by `created_at` and `id`."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl
from sqlalchemy import ColumnElement, Connection, func, select

from upswell.calendar import DAY, MINUTE
from upswell.records import PostKey
from upswell.store import bulk
from upswell.store.schema import posts
from upswell.store.schema import weeks as week_table

KEY = ("created_at", "id")
SEGMENTS = ("channel", "product", "region", "language")
READABLE = (*KEY, "author", "channel", "text", "vector")  # all that the model and the scan need

COUNTED = posts.c.topic_id.is_not(None)
WITH_TEXT = COUNTED & posts.c.text.is_not(None)
_KEY_COLUMNS = [posts.c[name] for name in KEY]


def key_frame(keys: Iterable[PostKey]) -> pl.DataFrame:
    return pl.DataFrame(list(keys), {"created_at": pl.Int64, "id": pl.String}, orient="row")


def keys_of(rows: pl.DataFrame) -> tuple[PostKey, ...]:
    return tuple(PostKey(*row) for row in rows.select(KEY).iter_rows())


def pages(
    connection: Connection, columns: Sequence[str], *conditions: ColumnElement[bool]
) -> Iterator[pl.DataFrame]:
    """Posts in time order, a page at a time. `columns` must include the key."""
    return bulk.pages(connection, select(*posts.c[*columns]).where(*conditions), _KEY_COLUMNS)


def between(start: int, end: int) -> ColumnElement[bool]:
    return (posts.c.created_at >= start) & (posts.c.created_at < end)


def stored_after(batch: int) -> ColumnElement[bool]:
    return posts.c.batch > batch


def fetch(connection: Connection, keys: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """These counted posts, in the order given, less any that were erased or lost their text."""
    query = select(*posts.c[*columns]).where(WITH_TEXT, bulk.among(connection, _KEY_COLUMNS, keys))
    return keys.select(KEY).join(bulk.read(connection, query), on=KEY, maintain_order="left")


def texts(connection: Connection, keys: Iterable[PostKey]) -> list[str]:
    return fetch(connection, key_frame(keys), (*KEY, "text"))["text"].to_list()


def latest(connection: Connection, before: int, count: int) -> pl.DataFrame:
    query = select(*posts.c[*READABLE]).where(WITH_TEXT, posts.c.created_at < before)
    newest_first = query.order_by(*(column.desc() for column in _KEY_COLUMNS)).limit(count)
    return bulk.read(connection, newest_first).reverse()


def count(connection: Connection, *conditions: ColumnElement[bool], most: int | None = None) -> int:
    some = select(posts.c.created_at).where(WITH_TEXT, *conditions).limit(most)
    return connection.scalar(select(func.count()).select_from(some.subquery())) or 0


def first_time(connection: Connection) -> int | None:
    first: int | None = connection.scalar(select(func.min(posts.c.created_at)))
    return first


def last_time(connection: Connection) -> int | None:
    last: int | None = connection.scalar(select(func.max(posts.c.created_at)))
    return last


def time_reached(connection: Connection) -> int | None:
    """How far the stream has come. One or two posts far ahead of the rest may be misdated."""
    query = select(posts.c.created_at).order_by(posts.c.created_at.desc()).limit(3)
    newest: Sequence[int] = connection.scalars(query).all()
    return max((at for at in newest if at - newest[-1] <= DAY), default=None)


def resent(connection: Connection, incoming: pl.DataFrame) -> pl.Series:
    """Whether each post is a stored one, or an earlier one of these.

    Id and time must match. Since spreadsheets drop seconds, a time on the whole minute also
    matches any other in that minute, if the texts are the same too.
    """
    keys = incoming.select(KEY)
    repeated = keys["id"].is_duplicated()
    stored = _same_minute(connection, keys)
    if stored.is_empty() and not repeated.any():
        return repeated
    at = pl.col("created_at")
    known = pl.concat([stored, incoming.select(stored.columns)]).with_row_index("row")
    same = ("id", at // MINUTE, "text")
    exact, whole, row = pl.struct(KEY), at % MINUTE == 0, pl.col("row")
    earlier = (
        pl.when(whole).then(row.min().over(same)).otherwise(row.filter(whole).min().over(same))
    )
    found = ~exact.is_first_distinct() | (earlier < row).fill_null(False)
    return known.select(found).to_series().slice(stored.height)


def _same_minute(connection: Connection, keys: pl.DataFrame) -> pl.DataFrame:
    """The stored posts that these could be."""
    at = pl.col("created_at")
    keys = keys.filter(at < (last_time(connection) or 0) + MINUTE)
    query = select(*posts.c[*KEY, "text"])
    either = pl.concat([keys, keys.with_columns(at - at % MINUTE)]).unique()
    found = [bulk.read(connection, query.where(bulk.among(connection, _KEY_COLUMNS, either)))]
    if (whole := keys.filter(at % MINUTE == 0)).height:
        minute = bulk.listed(connection, whole["created_at"].unique())
        inside = (posts.c.created_at > minute) & (posts.c.created_at < minute + MINUTE)
        named = bulk.among(connection, [posts.c.id], whole)
        found.append(bulk.read(connection, query.join(minute.table, inside).where(named)))
    return pl.concat(found)


def twins(connection: Connection, incoming: pl.DataFrame) -> pl.DataFrame:
    """Counted posts of the weeks around that share a copy key with one of these."""
    weeks = {week + step for week in incoming["week"].unique().to_list() for step in (-7, 0, 7)}
    keys = incoming.select(pl.col("copy_key").drop_nulls().unique())
    held = connection.scalars(select(week_table.c.week).where(week_table.c.week.in_(weeks))).all()
    query = select(*posts.c["copy_key", "created_at", "author"]).where(
        posts.c.week.in_(held),
        bulk.among(connection, [posts.c.copy_key], keys),
    )
    return bulk.read(connection, query)


def insert(connection: Connection, rows: pl.DataFrame) -> None:
    bulk.insert(connection, posts, rows.select(n for n in rows.columns if n in posts.c))


def move(connection: Connection, moves: pl.DataFrame) -> None:
    bulk.update(connection, posts, moves.select(*KEY, "topic_id"))


def set_vectors(connection: Connection, rows: pl.DataFrame) -> None:
    bulk.update(connection, posts, rows.select(*KEY, "vector"))


def drop_vectors(connection: Connection) -> None:
    connection.execute(posts.update().where(posts.c.vector.is_not(None)).values(vector=None))


def metadata_names(connection: Connection) -> list[str]:
    """Every further field that any post has."""
    keys = (
        "json_object_keys(metadata::json) AS key"
        if connection.dialect.name == "postgresql"
        else "json_each(metadata)"
    )
    query = f"SELECT DISTINCT key FROM posts, {keys} WHERE metadata IS NOT NULL"
    return sorted(connection.exec_driver_sql(query).scalars())
