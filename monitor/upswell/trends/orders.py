"""Orders by day: the denominator of every rate. A day that is missing is unknown, never zero."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SEGMENTS = ("channel", "product", "region")
LONGEST_LAG_DAYS = 7  # complaints trail orders by up to this
_SINGLES = 0
_HALF_LOADED = 0.7  # of the quietest day in the fortnight before
_MISSING_SEGMENTS = 0.1  # of a usual day's orders

_Segment = tuple[str, ...]


class Total(NamedTuple):
    day: int
    days: int  # 1 or 7, or 0 for summed single orders
    channel: str
    product: str
    region: str
    orders: int


@dataclass(frozen=True)
class _Day:
    parts: Mapping[_Segment, float]
    ended: int  # the first day on which its orders may be used

    @property
    def orders(self) -> float:
        return sum(self.parts.values())


class OrderBook:
    """Settles which figures stand for each day."""

    def __init__(self, totals: Iterable[Total]) -> None:
        # Rows that name the same segment fields add up to one account of a day.
        accounts: dict[int, dict[tuple[int, ...], dict[_Segment, float]]] = defaultdict(dict)
        ends: dict[tuple[int, int], int] = {}
        for total in totals:
            segment = (total.channel, total.product, total.region)
            named = () if total.days == _SINGLES else tuple(bool(part) for part in segment)
            length = max(total.days, 1)
            for day in range(total.day, total.day + length):
                accounts[day].setdefault((total.days, *named), {})[segment] = total.orders / length
                ends[day, total.days] = total.day + length
        given = {}
        for day, options in accounts.items():
            # A total wins over single orders, and a day's over a week's. Then the fullest wins.
            best = max(options, key=lambda k: (k[0] != _SINGLES, -k[0], sum(options[k].values())))
            given[day] = _Day(options[best], ends[day, best[0]])
        self._days = {day: given[day] for day in sorted(given) if _has_its_segments(day, given)}
        self.period_days = max((d.ended - day for day, d in self._days.items()), default=1)

    def known(self, today: int | None = None) -> dict[int, float]:
        """Orders on each day that had ended by `today`, less a last day that is still loading."""
        days = {n: d.orders for n, d in self._days.items() if today is None or d.ended <= today}
        if days:
            last = max(days)
            before = [days[day] for day in range(last - 14, last) if day in days]
            if len(before) >= 3 and days[last] < _HALF_LOADED * min(before):
                del days[last]
        return days


def _has_its_segments(day: int, given: Mapping[int, _Day]) -> bool:
    """False if segments that report on most days are absent, and they matter."""
    seen: dict[_Segment, list[float]] = defaultdict(list)
    for earlier in range(day - 7, day):
        for segment, orders in given[earlier].parts.items() if earlier in given else ():
            seen[segment].append(orders)
    usual = {segment: median(orders) for segment, orders in seen.items() if len(orders) >= 4}
    parts = given[day].parts
    if not usual.keys() & parts.keys():  # the orders are now broken down another way
        return True
    absent = sum(orders for segment, orders in usual.items() if segment not in parts)
    return absent <= _MISSING_SEGMENTS * sum(usual.values())


def filled(known: Mapping[int, float], first: int, last: int) -> NDArray[np.float64]:
    """Orders from `first` to `last`, with the usual figure on unknown days. Never for rates."""
    given = np.array([known.get(day, np.nan) for day in range(first, last + 1)])
    if not np.nansum(given):
        return np.ones(len(given))
    return np.where(np.isnan(given), usual_for_weekday(given), given)


def usual_for_weekday(daily: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """For each day, the median of the known days on its weekday, or else of all known days."""
    values = daily.tolist()
    usual = np.full(len(daily), median(v for v in values if v == v))
    for weekday in range(7):
        if len(same := [v for v in values[weekday::7] if v == v]) >= 3:
            usual[weekday::7] = median(same)
    return usual


def weekly_orders(
    known: Mapping[int, float], posts_by_day: Mapping[int, int], weeks: Iterable[int]
) -> dict[int, float | None]:
    """Each week's orders, over the days that the posts cover. None if any of those is unknown."""
    covered = sorted(day for day, posts in posts_by_day.items() if posts)
    if not covered:
        return dict.fromkeys(weeks)
    # An export that stops on Tuesday must not be divided by the whole week's orders. In a thin
    # stream, though, a few silent days at either end are only its usual silence.
    gaps = np.diff(covered) - 1
    first, last = covered[0], covered[-1]
    lead, trail = (int(np.max(part, initial=0)) for part in (gaps[:28], gaps[-28:]))
    result: dict[int, float | None] = {}
    for week in weeks:
        start = week if first - week <= lead else first
        end = week + 6 if week + 6 - last <= trail else last
        days = [day for day in range(start, end + 1) if day in known or first <= day <= last]
        whole = bool(days) and all(day in known for day in days)
        result[week] = sum(known[day] for day in days) if whole else None
    return result
