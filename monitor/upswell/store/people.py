"""How many different people stand behind a segment's posts."""

import polars as pl
from sqlalchemy import ColumnElement, Connection, literal, select, tuple_

from upswell.store import bulk, counts
from upswell.store.posts import KEY
from upswell.store.schema import posts

_PAGE_ROWS = 4000
_CELL = ("topic_id", "value")

# A post with no author counts as a person.
PEOPLE = pl.col("author").drop_nulls().n_unique() + pl.col("author").null_count()


def with_at_least(
    connection: Connection, field: str, cells: pl.DataFrame, least: int, period: ColumnElement[bool]
) -> pl.DataFrame:
    """Those cells (`topic_id`, `value`) whose posts come from at least so many people.

    One pass, which stops reading a cell's posts once it has enough. Merges are applied.
    """
    merged = counts.counted_as(connection)
    ids = sorted({*cells["topic_id"], *merged})
    sources = pl.DataFrame(
        {"source": ids, "topic_id": [merged.get(i, i) for i in ids]},
        {"source": pl.Int64, "topic_id": pl.Int64},
    )
    key = [posts.c[name] for name in KEY]
    query = select(*key, posts.c.topic_id, posts.c[field].label("value"), posts.c.author)
    rest = query = query.order_by(*key).limit(_PAGE_ROWS)
    seen, pending = pl.DataFrame(), cells.select(_CELL)
    while pending.height:
        wanted = pending.join(sources, on="topic_id").select(
            pl.col("value").alias(field), topic_id="source"
        )
        mine = bulk.among(connection, [posts.c.topic_id, posts.c[field]], wanted)
        page = bulk.read(connection, rest.where(mine, period))
        seen = pl.concat([seen, page.select(pl.col("topic_id").replace(merged), "value", "author")])
        enough = seen.group_by(_CELL).agg(people=PEOPLE).filter(pl.col("people") >= least)
        pending = pending.join(enough, on=_CELL, how="anti")
        if page.height < _PAGE_ROWS:
            break
        seen = seen.join(pending, on=_CELL, how="semi")
        seen = seen.filter(pl.col("author").is_null() | pl.struct(pl.all()).is_first_distinct())
        rest = query.where(tuple_(*key) > tuple_(*(literal(page[c.name][-1], c.type) for c in key)))
    return cells.join(pending, on=_CELL, how="anti")
