"""How much of the history should fall in a recent span if nothing is wrong.

Each innocent explanation gives a figure, and a find must beat the largest: more posts of every
kind, more orders now or some days ago, a busier channel, or the subject's own weekly rhythm.
"""

from dataclasses import dataclass

import numpy as np

from upswell.arrays import Floats, Ints, compiled
from upswell.calendar import DAY, WEEK, Calendar
from upswell.records import LEAST_HISTORY, LEAST_HISTORY_POSTS
from upswell.trends.orders import LONGEST_LAG_DAYS, filled
from upswell.trends.surprise import count_surprise
from upswell.trends.window import HISTORY, SPANS, Window

_HISTORY_PER_SPAN = 3  # a span is tested once the history is this many times as long
_SHARP_LAG_DAYS = 3  # complaints that come later than this are spread over several days
_RHYTHM_SURPRISE = 3.0  # enough to believe that a subject keeps to certain hours of the week


@dataclass(frozen=True)
class Exposure:
    """Orders over time, as far as they were known at the start of one day."""

    midnights: Floats
    cumulative: Floats
    known: bool  # whether recent orders are real; if not, time itself is the exposure

    @classmethod
    def on(cls, today: int, orders: dict[int, float], calendar: Calendar) -> "Exposure":
        first = today - HISTORY // DAY - LONGEST_LAG_DAYS - 1
        midnights = [calendar.midnight(day) for day in range(first, today + 2)]
        cumulative = np.concatenate(([0], np.cumsum(filled(orders, first, today))))
        recent = any(orders.get(day) for day in range(today - 8, today))
        return cls(np.array(midnights, np.float64), cumulative, recent)

    def between(self, start: int, end: int) -> float:
        before, after = np.interp([start, end], self.midnights, self.cumulative)
        return float(after - before)


def chances(window: Window, exposure: Exposure) -> Floats:
    """One figure for each span; 1 where there is too little history to test it."""
    if len(window) < LEAST_HISTORY_POSTS:
        return np.ones(len(SPANS))
    history = window.now - int(window.times[window.start])
    shares = (window.end - window.span_starts[:-1]) / len(window)
    result = _chances(shares, window.now, history, exposure.midnights, exposure.cumulative)
    if not (np.diff(window.times[window.end - LEAST_HISTORY_POSTS : window.end : 5]) % DAY).any():
        result[SPANS < DAY] = 1  # these posts carry only a date, and say nothing of hours
    return result


@compiled
def _chances(shares: Floats, now: int, history: int, times: Floats, orders: Floats) -> Floats:
    result = np.ones(len(SPANS))
    for span in range(len(SPANS)):
        if history < max(LEAST_HISTORY, _HISTORY_PER_SPAN * SPANS[span]):
            continue
        result[span] = max(shares[span], 1e-6)
        for lag in range(LONGEST_LAG_DAYS + 1):
            end = now - lag * DAY
            so_far = _orders_until(end, times, orders)
            recent = so_far - _orders_until(end - SPANS[span], times, orders)
            whole = so_far - _orders_until(end - history, times, orders)
            share = recent / max(whole, 1e-9)
            if lag > _SHARP_LAG_DAYS:
                share = (share + shares[span]) / 2
            result[span] = max(result[span], share)
    return result


@compiled
def _orders_until(moment: int, times: Floats, orders: Floats) -> float:
    day = min(max(int(np.searchsorted(times, moment)) - 1, 0), len(times) - 2)
    part = (moment - times[day]) / (times[day + 1] - times[day])
    return float(orders[day] + part * (orders[day + 1] - orders[day]))


def for_group(window: Window, rows: Ints, general: Floats) -> Floats:
    """The same figures for one group of posts, allowing for its channels and its rhythm."""
    result = general.copy()
    channels = window.channels[window.start : window.end]
    everyone = np.maximum(np.bincount(channels), 1)
    ages = window.now - 1 - window.times[rows]
    for span in np.flatnonzero(general < 1).tolist():
        since = window.span_starts[span]
        lately = np.bincount(channels[since - window.start :], minlength=len(everyone))
        # The group's own posts are left out, or a problem could excuse itself by filling a channel.
        own = window.channels[rows]
        lately -= np.bincount(own[rows >= since], minlength=len(everyone))
        others = everyone - np.bincount(own, minlength=len(everyone))
        by_channel = ((lately + general[span]) / (others + 1))[own].mean()
        result[span] = max(general[span], by_channel) * _rhythm(window, ages[rows < since], span)
    return np.minimum(result, 1)


def _rhythm(window: Window, ages: Ints, span: int) -> float:
    """How much more of the group than of all posts came at these hours of earlier weeks."""
    length = int(SPANS[span])
    in_phase = ages[ages % WEEK < length]
    if length == WEEK or len(np.unique(in_phase // WEEK)) < 2:
        return 1.0
    ends = window.now - np.arange(1, HISTORY // WEEK) * WEEK
    everyone = sum(window.row_at(end) - window.row_at(end - length) for end in ends.tolist())
    usual = everyone / (window.span_starts[span] - window.start)
    if count_surprise(len(in_phase), len(ages), usual) < _RHYTHM_SURPRISE:
        return 1.0
    return float(len(in_phase) / len(ages) / usual)
