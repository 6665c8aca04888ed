"""Themes: the analyst's groups of topics, with their weekly posts and rates."""

import polars as pl
from sqlalchemy import Connection

from upswell.store import topics
from upswell.trends.rates import per_10k_orders
from upswell.views.rates import weekly_rates


def members(connection: Connection) -> dict[str, list[int]]:
    """Each theme's topics. One that is counted under another follows that one's theme."""
    themes: dict[str, list[int]] = {}
    for topic in topics.read(connection).values():
        if topic.theme and topic.counted_as is None:
            themes.setdefault(topic.theme, []).append(topic.topic_id)
    return dict(sorted(themes.items()))


def weekly_themes(connection: Connection) -> pl.DataFrame:
    """The sums of `weekly_rates`. A theme has no row in a week counted with none of its topics."""
    pairs = [(theme, topic_id) for theme, ids in members(connection).items() for topic_id in ids]
    grouped = pl.DataFrame(pairs, {"theme": pl.String, "topic_id": pl.Int64}, orient="row")
    rows = (
        weekly_rates(connection)
        .join(grouped, on="topic_id")
        .group_by("week", "theme")
        .agg(pl.sum("posts"), pl.first("orders"), pl.sum("share"), pl.first("model_version"))
        .sort("week", "theme")
    )
    rate, low, high = per_10k_orders(rows["posts"].to_numpy(), rows["orders"].to_numpy())
    rates = rows.with_columns(per_10k_orders=rate, low=low, high=high).fill_nan(None)
    return rates.select(pl.exclude("share", "model_version"), "share", "model_version")
