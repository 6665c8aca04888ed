"""Themes: the analyst's groups of topics, with their weekly posts and rates."""

import polars as pl
from sqlalchemy import Connection

from upswell.store import topics
from upswell.views.rates import weekly_rates
from upswell.views.standings import Standings
from upswell.views.trend import with_rate


def members(connection: Connection) -> dict[str, list[int]]:
    """Each theme's topics. One that is counted under another follows that one's theme."""
    themes: dict[str, list[int]] = {}
    for topic in topics.read(connection).values():
        if topic.theme and topic.counted_as is None:
            themes.setdefault(topic.theme, []).append(topic.topic_id)
    return dict(sorted(themes.items()))


def weekly_themes(connection: Connection) -> pl.DataFrame:
    """The sums of `weekly_rates`. A theme has no row in a week counted with none of its topics."""
    sums = _sums(connection, weekly_rates(connection), "week", "orders", "model_version")
    return (
        with_rate(sums, "per_10k_orders")
        .rename({"rate": "per_10k_orders"})
        .select(
            "week",
            "theme",
            "posts",
            "orders",
            "per_10k_orders",
            "low",
            "high",
            "share",
            "model_version",
        )
        .sort("week", "theme")
    )


def theme_standings(connection: Connection, week: Standings, orders: int | None) -> pl.DataFrame:
    """Each `theme` with its `topics`, `posts`, `rate`, `low`, `high`, `usual` and `change`."""
    sums = _sums(connection, week.rows).with_columns(
        all_posts=week.rows["posts"].sum(), orders=pl.lit(orders, pl.Int64)
    )
    change = pl.when(pl.col("usual") > 0).then(pl.col("rate") / pl.col("usual") - 1)
    return with_rate(sums, week.unit).with_columns(change=change).sort(-pl.col("posts"), "theme")


def _sums(connection: Connection, rows: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Add up topics' rows by theme. A figure that none of its topics has stays unknown."""
    pairs = [(theme, topic_id) for theme, ids in members(connection).items() for topic_id in ids]
    themes = pl.DataFrame(pairs, {"theme": pl.String, "topic_id": pl.Int64}, orient="row")
    additive = [pl.col(name) for name in ("posts", "share", "usual") if name in rows]
    sums = (pl.when(figure.count() > 0).then(figure.sum()) for figure in additive)
    return rows.join(themes, on="topic_id").group_by("theme", *by).agg(*sums, topics=pl.len())
