"""A few posts of each topic, the same ones every time, without reading a whole period."""

import zlib
from collections.abc import Mapping
from itertools import pairwise

import polars as pl
from sqlalchemy import ColumnElement, Connection, select

from upswell.store import bulk, counts, posts
from upswell.store.schema import posts as table

_SLICES, _SLICE_ROWS = 50, 600  # 50 parts of whole weeks begin at every hour of the day
_RARE_ROWS = 30_000


def by_topic(
    connection: Connection, start: int, end: int, sizes: Mapping[int, int], each: int
) -> pl.DataFrame:
    """`topic_id` and `text` of up to `each` posts a topic, given how many each topic has."""
    merged = counts.counted_as(connection)

    def first(rows: int, *conditions: ColumnElement[bool]) -> pl.DataFrame:
        query = select(*table.c[*posts.KEY, "topic_id"]).where(posts.WITH_TEXT, *conditions)
        found = bulk.read(connection, query.order_by(*table.c[*posts.KEY]).limit(rows))
        return found.with_columns(pl.col("topic_id").replace(merged))

    edges = [start + (end - start) * n // _SLICES for n in range(_SLICES + 1)]
    pool = pl.concat(first(_SLICE_ROWS, posts.between(*part)) for part in pairwise(edges))
    held = dict(pool["topic_id"].value_counts().iter_rows())
    if rare := {t for t, size in sizes.items() if held.get(t, 0) < min(size, each)}:
        mine = table.c.topic_id.in_([*rare, *(t for t, into in merged.items() if into in rare)])
        pool = pl.concat([pool, first(_RARE_ROWS, posts.between(start, end), mine)]).unique()
    lots = [zlib.crc32(f"{at}{name}".encode()) for at, name in pool.select(posts.KEY).iter_rows()]
    drawn = (
        pool.with_columns(lot=pl.Series(lots, dtype=pl.Int64))
        .sort("lot", *posts.KEY)
        .filter(pl.int_range(pl.len()).over("topic_id") < each)
    )
    texts = posts.fetch(connection, drawn, (*posts.KEY, "text"))
    return drawn.join(texts, on=posts.KEY, maintain_order="left").select("topic_id", "text")
