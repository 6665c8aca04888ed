"""Where each topic stands in the latest whole week, against the weeks before it."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import date_of
from upswell.records import UNASSIGNED
from upswell.store import counts
from upswell.trends.rates import PER, share_of_posts
from upswell.views.rates import weekly_rates
from upswell_alerts.notification import Unit

COMPARED_WEEKS = 4
_CLEAR_OF_NOISE = 2.5  # standard errors: there are many topics to choose a mover from


@dataclass(frozen=True, eq=False)
class Standings:
    """`rows` has each topic's `label`, `posts`, `rate`, `low`, `high`, `usual`, `change` and `z`.

    `usual` is its rate over the earlier weeks that the same model counted, and null if none did.
    """

    week: date
    unit: Unit
    partial: bool  # the posts do not reach the week's last day
    rows: pl.DataFrame

    def movers(self) -> pl.DataFrame:
        """The topics whose change is unlikely to be noise, the clearest first."""
        clear = (pl.col("z").abs() >= _CLEAR_OF_NOISE) & (pl.col("topic_id") != UNASSIGNED)
        return self.rows.filter(clear).sort(-pl.col("z").abs(), "topic_id")


def standings(connection: Connection, week: date | None = None) -> Standings | None:
    """None if nothing has been counted. By default, the last week that the posts fill."""
    weeks = [w.week for w in counts.all_weeks(connection)]
    if not weeks:
        return None
    last_day = date_of(max(counts.by_day(connection, weeks[-1]), default=weeks[-1]))
    rates = weekly_rates(
        connection, first_week=weeks[-1] - 7 * (COMPARED_WEEKS + 2) if week is None else 0
    )
    week = week or _latest_whole(rates, last_day)
    now = rates.filter(pl.col("week") == week)
    if now.is_empty():
        return None
    earlier = rates.filter(
        pl.col("week").is_between(week - timedelta(weeks=COMPARED_WEEKS), week, closed="left"),
        pl.col("model_version") == now["model_version"][0],
    )
    unit: Unit = "per_10k_orders" if now["orders"][0] else "share_of_posts"
    exposure, scale = (
        (pl.col("orders"), PER) if unit == "per_10k_orders" else (pl.col("all_posts"), 1)
    )
    if unit == "per_10k_orders":
        now = now.with_columns(rate="per_10k_orders")
    else:
        rate, low, high = share_of_posts(now["posts"].to_numpy(), now["all_posts"].to_numpy())
        now = now.with_columns(rate=rate, low=low, high=high)
    before = (
        earlier.filter(exposure > 0)
        .group_by("topic_id")
        .agg(posts_before=pl.sum("posts"), before=exposure.sum())
    )
    posts, both = pl.col("posts"), pl.col("posts") + pl.col("posts_before")
    chance = exposure / (exposure + pl.col("before"))
    usual = scale * pl.col("posts_before") / pl.col("before")
    rows = now.join(before, on="topic_id", how="left").select(
        "topic_id", "label", "posts", "rate", "low", "high",
        usual=usual,
        change=pl.when(usual > 0).then(pl.col("rate") / usual - 1),
        z=((posts - both * chance) / (both * chance * (1 - chance)).sqrt()).fill_nan(0),
    )  # fmt: skip
    partial = last_day < week + timedelta(days=6)
    return Standings(week, unit, partial, rows.sort(-posts, "topic_id"))


def _latest_whole(rates: pl.DataFrame, last_day: date) -> date:
    """A week whose orders are still on their way gives way to the one before."""
    weeks = rates.unique("week").sort("week")
    whole = weeks.filter(pl.col("week") <= last_day - timedelta(days=6))
    with_orders = whole.tail(2).filter(pl.col("orders") > 0)
    chosen: date = next(part for part in (with_orders, whole, weeks) if part.height)["week"][-1]
    return chosen
