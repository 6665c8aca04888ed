"""Topics by segment. A segment of a few people is folded away, so that it points at nobody."""

from datetime import date

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar, day_number
from upswell.records import Incident
from upswell.store import counts, people, posts
from upswell.trends.rates import per_10k_orders
from upswell.views.rates import orders_by_segment

LEAST_PEOPLE = 5
OTHER = "other"
_FOLDED = "\0"  # until the orders are looked up, since they may have an "other" of their own
_CELL = ("topic_id", "value")


def topic_segments(
    connection: Connection,
    calendar: Calendar,
    first_week: date,
    last_week: date,
    topic_id: int | None = None,
    most: int | None = None,
) -> pl.DataFrame:
    """Every topic's segments over these weeks, or one topic's; the largest first, OTHER last.

    Columns: `topic_id`, `field`, `value`, `posts`, `share` (of the topic's posts), `usual_share`
    (the segment's share of all posts), `per_10k_orders`, `low`, `high` and `segment_orders`
    (whether the rate is of the segment's own orders). The rate covers the weeks with known orders.
    Beyond the `most` largest values of a field, the rest are folded too.
    """
    weeks = (day_number(first_week), day_number(last_week))
    everything = counts.read(connection, "", *weeks)
    sizes = everything.group_by("topic_id").agg(size=pl.sum("posts"))
    period = posts.between(calendar.midnight(weeks[0]), calendar.midnight(weeks[1] + 7))
    parts = []
    for field in posts.SEGMENTS:
        rows = counts.read(connection, field, *weeks).filter(pl.col("posts") > 0)
        usual = rows.group_by("value").agg(usual_share=pl.sum("posts") / sizes["size"].sum())
        if topic_id is not None:
            rows = rows.filter(topic_id=topic_id)
        cells = rows.group_by(_CELL).agg(pl.sum("posts")).sort(-pl.col("posts"), "value")
        large = cells.filter(
            pl.col("posts") >= LEAST_PEOPLE, pl.col("value").str.to_lowercase() != OTHER
        )
        if most is not None:
            large = large.filter(pl.int_range(pl.len()).over("topic_id") < most)
        named = people.with_at_least(connection, field, large, LEAST_PEOPLE, period)
        folded = rows.join(named, on=_CELL, how="anti").with_columns(value=pl.lit(_FOLDED))
        rows = pl.concat([rows.join(named, on=_CELL, how="semi"), folded])
        parts.append(
            _with_rates(connection, rows, field, everything["week"].unique())
            .join(usual, on="value", how="left")
            .with_columns(pl.col("value").replace(_FOLDED, OTHER), field=pl.lit(field))
            .sort(pl.col("value") == OTHER, -pl.col("posts"), "value")
        )
    return (
        pl.concat(parts)
        .join(sizes, on="topic_id", maintain_order="left")
        .sort("topic_id", maintain_order=True)
        .with_columns(share=pl.col("posts") / pl.col("size"))
        .select(
            "topic_id", "field", "value", "posts", "share",
            "usual_share", "per_10k_orders", "low", "high", "segment_orders",
        )
    )  # fmt: skip


def _with_rates(
    connection: Connection, rows: pl.DataFrame, field: str, weeks: pl.Series
) -> pl.DataFrame:
    grid = rows.select("value").unique().join(weeks.to_frame(), how="cross")
    orders = orders_by_segment(connection, grid, field, min(weeks, default=0))
    exposure = orders.group_by("value").agg(pl.sum("orders"), pl.col("segment_orders").any())
    cells = (
        rows.join(orders, on=["week", "value"])
        .group_by(_CELL)
        .agg(pl.sum("posts"), rated=pl.col("posts").filter(pl.col("orders") > 0).sum())
        .join(exposure, on="value")
    )
    rate, low, high = per_10k_orders(cells["rated"].to_numpy(), cells["orders"].to_numpy())
    return cells.with_columns(per_10k_orders=rate, low=low, high=high).fill_nan(None)


def incident_segment(connection: Connection, incident: Incident) -> tuple[str, str] | None:
    """The field and value in which an incident concentrates, unless too few people show it."""
    field, value = incident.segment_field, incident.segment_value
    if field is None or value is None:
        return None
    rows = posts.fetch(
        connection, posts.key_frame(incident.evidence), (*posts.KEY, "author", field)
    )
    inside = rows.filter(pl.col(field) == value).select(people.PEOPLE).item()
    return (field, value) if inside >= LEAST_PEOPLE else None
