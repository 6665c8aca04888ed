"""Write up a find as an incident: its figures, its posts, and where it concentrates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.calendar import DAY, HOUR, Calendar
from upswell.records import Incident
from upswell.store import counts, posts
from upswell.trends.chance import Exposure
from upswell.trends.orders import SEGMENTS
from upswell.trends.rates import per_10k_orders, share_of_posts
from upswell.trends.surprise import count_surprise
from upswell.trends.window import HISTORY, Window

MOST_EVIDENCE = 50
COLUMNS = (*posts.KEY, "author", "topic_id", *SEGMENTS, "text")
_CONCENTRATED_SHARE = 0.5
_CONCENTRATED_SURPRISE = 5.0
_CRITICAL_POSTS = 20
_CRITICAL_SHARE = 0.25  # of all posts


@dataclass(frozen=True)
class Period:
    start: int
    end: int

    def __str__(self) -> str:
        hours = round((self.end - self.start) / HOUR)
        if hours <= 1:
            return "an hour"
        return f"{hours} hours" if hours < 48 else f"{round(hours * HOUR / DAY)} days"


def is_critical(observed: float, expected: float, all_posts: float) -> bool:
    return observed - expected >= max(_CRITICAL_POSTS, _CRITICAL_SHARE * all_posts)


def in_words(observed: float, expected: float, period: Period) -> str:
    usual = "fewer than one" if expected < 1 else f"about {expected:,.0f}"
    return f"{observed:,.0f} posts in {period}, against {usual} expected."


def with_rate(incident: Incident, period: Period, window: Window, exposure: Exposure) -> Incident:
    """Add the rate, and how all posts and orders stand against the weeks before."""
    observed, orders = incident.observed or 0, exposure.between(period.start, period.end)
    if exposure.known and orders > 0:
        rate, low, high = map(float, per_10k_orders(observed, orders))
        incident = replace(incident, rate=rate, low=low, high=high, unit="per_10k_orders")
    else:
        all_posts = max(_posts(window, period.start, period.end), observed)
        rate, low, high = map(float, share_of_posts(observed, all_posts))
        incident = replace(incident, rate=rate, low=low, high=high, unit="share_of_posts")
    # A whole day at least: nights are quiet, so a few hours cannot be set against whole weeks.
    began, start = int(window.times[window.start]), min(period.start, period.end - DAY)

    def change(amount: Callable[[int, int], float]) -> float | None:
        before = amount(began, start) / (start - began) if began < start else 0
        return amount(start, period.end) / (period.end - start) / before - 1 if before else None

    orders_change = change(exposure.between) if exposure.known else None
    return replace(
        incident, posts_change=change(partial(_posts, window)), orders_change=orders_change
    )


def _posts(window: Window, start: int, end: int) -> float:
    return window.posts_between(window.row_at(start), window.row_at(end))


def with_posts(
    connection: Connection, calendar: Calendar, incident: Incident, group: pl.DataFrame
) -> Incident:
    """Add the evidence, most typical first, with its authors and its segment."""
    authors = group["author"].drop_nulls().n_unique() + group["author"].null_count()
    incident = replace(
        incident,
        evidence=posts.keys_of(group.head(MOST_EVIDENCE)),
        authors=authors if group["author"].count() else None,
    )
    last_week = calendar.week(calendar.day(incident.raised_at)) - 7  # this week is still filling
    weeks = (last_week - HISTORY // DAY, last_week)
    everyone = counts.read(connection, "", *weeks)["posts"].sum()
    best = _CONCENTRATED_SURPRISE
    for field in SEGMENTS:
        values = group[field].drop_nulls().value_counts(name="posts").sort("posts", field)
        if (
            values.is_empty()
            or not everyone
            or values["posts"][-1] < _CONCENTRATED_SHARE * group.height
        ):
            continue
        value, inside = values.row(-1)
        usual = (
            counts.read(connection, field, *weeks).filter(pl.col("value") == value)["posts"].sum()
        )
        share = float(np.clip(float(usual) / float(everyone), 0.01, 0.99))
        if (surprise := count_surprise(inside, group.height, share)) > best:
            best, incident = surprise, replace(incident, segment_field=field, segment_value=value)
    return incident
