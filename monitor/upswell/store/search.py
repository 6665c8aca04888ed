"""Find stored posts by id, topic, segment or the letters in them."""

from collections.abc import Collection, Sequence

import polars as pl
from sqlalchemy import ColumnElement, Connection, LargeBinary, cast, func, select

from upswell.store import bulk
from upswell.store.posts import KEY, READABLE, WITH_TEXT, count, pages
from upswell.store.schema import posts

_FOUND = (*KEY, "author", "topic_id", "text")


def with_ids(connection: Connection, ids: Sequence[str]) -> pl.DataFrame:
    """Copies too. Posts from different sources may share an id."""
    return _found(connection, posts.c.id.in_(ids))


def by_authors(connection: Connection, pseudonyms: Sequence[int]) -> pl.DataFrame:
    """Copies too."""
    return _found(connection, posts.c.author.in_(pseudonyms))


def _found(connection: Connection, condition: ColumnElement[bool]) -> pl.DataFrame:
    return bulk.read(connection, select(*posts.c[*_FOUND]).where(condition)).sort(KEY)


def spread(connection: Connection, most: int, topic_id: int | None = None) -> pl.DataFrame:
    """An even sample of the counted posts that have their text, over the whole history."""
    conditions = [] if topic_id is None else [in_topics([topic_id])]
    stride = max(1, -(-count(connection, *conditions) // most))
    found = pages(connection, (*READABLE, "topic_id"), WITH_TEXT, *conditions)
    return pl.concat(page.gather_every(stride) for page in found)


def in_topics(ids: Collection[int]) -> ColumnElement[bool]:
    return posts.c.topic_id.in_(ids)


def in_segment(field: str, value: str) -> ColumnElement[bool]:
    return posts.c[field] == value


def may_hold(connection: Connection, letters: str) -> ColumnElement[bool]:
    """True of each text that holds these lower-case letters, and of any that SQL cannot judge."""
    text = posts.c.text
    postgres = connection.dialect.name == "postgresql"
    size = func.octet_length(text) if postgres else func.length(cast(text, LargeBinary))
    holds = text.icontains if postgres else text.contains  # SQLite's LIKE ignores ASCII case
    return holds(letters, autoescape=True) | (size != func.length(text))
