"""Counted posts as users read them."""

from collections.abc import Iterator

import polars as pl
from sqlalchemy import ColumnElement, Connection

from upswell.calendar import Calendar
from upswell.store import counts, posts

_COLUMNS = ("id", "created_at", "topic_id", "text", "author", *posts.SEGMENTS, "rating", "metadata")


def counted_posts(
    connection: Connection, calendar: Calendar, *conditions: ColumnElement[bool]
) -> Iterator[pl.DataFrame]:
    """Pages in time order, at least one. Each field that the user kept has a column of its own."""
    merged, kept = counts.counted_as(connection), posts.metadata_names(connection)
    names = {name: f"metadata.{name}" if name in _COLUMNS else name for name in kept}
    local = (
        pl.col("created_at").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(calendar.zone.key)
    )
    decoded = pl.col("metadata").str.json_decode(pl.Struct(dict.fromkeys(kept, pl.String)))
    for page in posts.pages(connection, _COLUMNS, posts.COUNTED, *conditions):
        yield page.with_columns(
            *(decoded.struct[index].alias(shown) for index, shown in enumerate(names.values())),
            created_at=local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f%:z"),
            topic_id=pl.col("topic_id").replace(merged),
            # As text, or a spreadsheet would round it.
            author="a" + pl.col("author").reinterpret(signed=False).cast(pl.String),
        ).drop("metadata")
