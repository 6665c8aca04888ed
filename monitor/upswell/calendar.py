"""Event time. A moment is microseconds since the epoch; a day, local days since 1970-01-01.

A week goes by the number of its first day.
"""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import TypeVar, get_args
from zoneinfo import ZoneInfo

import polars as pl

from upswell.settings import Weekday

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
TICK = HOUR // 2

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_Days = TypeVar("_Days", int, pl.Expr)


def moment_of(when: datetime) -> int:
    return (when - _EPOCH) // timedelta(microseconds=1)


def date_of(day: int) -> date:
    return _EPOCH.date() + timedelta(days=day)


def day_number(day: date) -> int:
    return (day - _EPOCH.date()).days


def tick_start(moment: int) -> int:
    return moment - moment % TICK


@dataclass(frozen=True)
class Calendar:
    zone: ZoneInfo
    week_start: Weekday = "monday"

    def local(self, moment: int) -> datetime:
        return (_EPOCH + timedelta(microseconds=moment)).astimezone(self.zone)

    def day(self, moment: int) -> int:
        return day_number(self.local(moment).date())

    def days(self, moments: pl.Expr) -> pl.Expr:
        local = moments.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.zone.key)
        return local.dt.date().cast(pl.Int64)

    def week(self, day: _Days) -> _Days:
        thursday = 3  # day 0
        return day - (day + thursday - get_args(Weekday).index(self.week_start)) % 7

    def midnight(self, day: int) -> int:
        """The moment at which a day begins."""
        return moment_of(datetime.combine(date_of(day), time(), self.zone))
