"""Each topic's posts, rate and share, week by week."""

import polars as pl
from sqlalchemy import Connection

from upswell.records import UNASSIGNED, Topic
from upswell.store import counts, models, orders, topics
from upswell.trends.orders import SEGMENTS, OrderBook, Total, weekly_orders
from upswell.trends.rates import per_10k_orders

EXPORTED = (
    "week", "topic_id", "label", "posts", "orders",
    "per_10k_orders", "low", "high", "share", "model_version",
)  # fmt: skip


def titles(all_topics: dict[int, Topic]) -> dict[int, str]:
    return {UNASSIGNED: "(unassigned)"} | {t.topic_id: t.title for t in all_topics.values()}


def weekly_rates(connection: Connection, by: str = "", first_week: int = 0) -> pl.DataFrame:
    """The EXPORTED columns and `all_posts`; with `by`, for each value of that segment field.

    Unknown values are null. A topic has no row in a week that was counted without it, and by
    segment, none where it has no posts.
    """
    versions = {
        w.week: w.model_version for w in counts.all_weeks(connection) if w.week >= first_week
    }
    rows = counts.read(connection, by, first_week)
    if by:
        rows = rows.filter(pl.col("posts") > 0)
    else:
        rows = (
            pl.concat([rows, _zeros(connection, versions)])
            .group_by("week", "value", "topic_id")
            .sum()
        )
    rows = rows.join(
        orders_by_segment(connection, rows, by, first_week), on=["week", "value"], how="left"
    )
    rate, low, high = per_10k_orders(rows["posts"].to_numpy(), rows["orders"].to_numpy())
    all_posts = pl.sum("posts").over("week", "value")
    share = pl.col("posts") / all_posts if by else pl.col("share") / pl.sum("share").over("week")
    labels = titles(topics.read(connection))
    rows = rows.with_columns(
        week=pl.col("week").cast(pl.Int32).cast(pl.Date),
        label=pl.col("topic_id").replace_strict(labels, return_dtype=pl.String),
        per_10k_orders=rate,
        low=low,
        high=high,
        share=share,
        model_version=pl.col("week").replace_strict(versions, return_dtype=pl.Int64),
        all_posts=all_posts,
    )
    segment = [pl.col("value").alias(by), pl.col("segment_orders")] if by else []
    ordered = rows.fill_nan(None).sort("week", "topic_id", "value")
    return ordered.select(*EXPORTED, *segment, "all_posts")


def _zeros(connection: Connection, versions: dict[int, int]) -> pl.DataFrame:
    ids, merged = models.topics_by_version(connection), counts.counted_as(connection)
    rows = [
        (week, "", merged.get(topic_id, topic_id), 0, 0)
        for week, version in versions.items()
        for topic_id in (UNASSIGNED, *ids.get(version, ()))
    ]
    schema = {"week": int, "value": str, "topic_id": int, "posts": int, "share": int}
    return pl.DataFrame(rows, schema, orient="row")


def orders_by_segment(
    connection: Connection, rows: pl.DataFrame, by: str, first_week: int
) -> pl.DataFrame:
    """A segment's own orders where any are given for it, and otherwise all orders."""
    totals, by_day = orders.totals(connection, first_week - 21), counts.by_day(connection)
    weeks = rows["week"].unique().to_list()
    overall = weekly_orders(OrderBook(totals).known(), by_day, weeks)
    own: dict[str, list[Total]] = {}
    for total in totals if by in SEGMENTS else ():
        own.setdefault(getattr(total, by).casefold(), []).append(total)
    found = []
    for (value,), part in rows.select("week", "value").unique().group_by("value"):
        theirs = own.get(value.casefold())
        figures = weekly_orders(OrderBook(theirs).known(), by_day, weeks) if theirs else overall
        found += [(week, value, figures[week], bool(theirs)) for week in part["week"]]
    schema = {"week": int, "value": str, "orders": float, "segment_orders": bool}
    return pl.DataFrame(found, schema, orient="row").with_columns(
        pl.col("orders").round().cast(int)
    )
