"""Rates over the weeks up to one week, all in that week's unit: by topic and in all."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import date_of, day_number
from upswell.store import counts
from upswell.trends.rates import per_10k_orders, share_of_posts
from upswell.views.rates import weekly_rates
from upswell_alerts.notification import Unit

MOST_WEEKS = 104


@dataclass(frozen=True, eq=False)
class Trend:
    """Both frames have `week`, `posts`, `orders`, `rate`, `low` and `high`, null where unknown.

    `weeks` has a row for every week, with its `model_version` and whether it is `partial`.
    `topics` has a row for every one of those weeks and each `topic_id`.
    """

    unit: Unit
    weeks: pl.DataFrame
    topics: pl.DataFrame

    def model_changes(self) -> list[date]:
        """The weeks that were counted by another model than the week before."""
        version = pl.col("model_version")
        return self.weeks.filter(version != version.forward_fill().shift())["week"].to_list()


def trend(connection: Connection, unit: Unit, last_week: date) -> Trend:
    first_week = day_number(last_week) - 7 * (MOST_WEEKS - 1)
    rows = weekly_rates(connection, first_week=first_week).filter(pl.col("week") <= last_week)
    days = [date_of(day) for day, posts in counts.by_day(connection).items() if posts]
    grid = pl.date_range(rows["week"][0], last_week, "1w", eager=True).to_frame("week")
    totals = rows.unique("week").select(
        "week", "orders", "model_version", "all_posts", posts="all_posts"
    )
    week = pl.col("week")
    partial = (week < min(days, default=last_week)) | (
        week + timedelta(days=6) > max(days, default=last_week)
    )
    weeks = grid.join(with_rate(totals, unit), on="week", how="left").with_columns(partial=partial)
    by_topic = grid.join(rows.select("topic_id").unique(), how="cross").join(
        with_rate(rows, unit), on=["week", "topic_id"], how="left"
    )
    return Trend(unit, weeks.sort("week"), by_topic.sort("topic_id", "week"))


def with_rate(rows: pl.DataFrame, unit: Unit) -> pl.DataFrame:
    estimate, exposure = (
        (per_10k_orders, "orders") if unit == "per_10k_orders" else (share_of_posts, "all_posts")
    )
    rate, low, high = estimate(rows["posts"].to_numpy(), rows[exposure].to_numpy())
    return rows.with_columns(rate=rate, low=low, high=high).fill_nan(None)
