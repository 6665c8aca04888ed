"""Dates and times as programs, people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import repeat
from operator import floordiv, itemgetter, sub
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)
_MICROSECOND = timedelta(microseconds=1)
_SERIAL_ZERO = _NAIVE_EPOCH - timedelta(days=25_569)  # day 0 of a spreadsheet
_SERIAL_DAYS = (20_000, 80_000)  # 1954 to 2119
_MAX_CHARS = 80

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d{1,2})?")
_CLOCK = re.compile(
    r"(?:t|at |(?<![\d:]))(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m))"
    r" ?(?:([ap])\.?m\b\.?)?"
    r" ?(?:(?:utc|gmt)? ?([+-])(\d\d?):?(\d\d)?(?: \(.*\)| utc)?|([a-z]{1,4})\b)?"
)
_NUMERIC_DATE = re.compile(r"(?:[a-z]{3,9},? )?(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)(?![\d:])")
_DATE_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([a-z]+)")
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)
}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# CST, IST and BST each name several zones, so they are read only as the configured zone's own.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cdt": -5}
_ZONE_HOURS |= {"mst": -7, "mdt": -6, "pst": -8, "pdt": -7}


class AmbiguousDate(ValueError):
    """A date such as 01/02/2025, with nothing to say which number is the day."""


def parse_time(value: str, zone: ZoneInfo, day_first: bool | None) -> datetime:
    """Read a time as it is written: naive unless it states an offset. Raises ValueError."""
    if value[4:5] == "-" or value[8:9] == "T":
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    if len(value) > _MAX_CHARS:
        raise ValueError("too long for a time")
    value = unicodedata.normalize("NFKC", value)
    try:
        if _NUMBER.fullmatch(value):
            return _from_number(value)
        return _from_words(value.lower(), zone, day_first)
    except OverflowError as error:
        raise ValueError("out of range") from error


def to_micros(time: datetime, zone: ZoneInfo) -> int:
    """Microseconds since the epoch. A naive time is in `zone`."""
    if time.tzinfo:
        return (time - _EPOCH) // _MICROSECOND
    return (time - _NAIVE_EPOCH - (zone.utcoffset(time) or timedelta())) // _MICROSECOND


def local_day(micros: int, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(micros // 1_000_000, zone).date()


def parse_micros(values: Sequence[str], zone: ZoneInfo, day_first: bool | None) -> list[int | None]:
    """Read a column of times, with None for each that cannot be read."""
    with suppress(ValueError, TypeError, IndexError):
        # The usual column, ISO times with offsets, needs no Python call for each value.
        if set(map(itemgetter(4), values)) == {"-"}:
            since = map(sub, map(datetime.fromisoformat, values), repeat(_EPOCH))
            return list(map(floordiv, since, repeat(_MICROSECOND)))
    micros: list[int | None] = []
    for value in values:
        try:
            micros.append(to_micros(parse_time(value, zone, day_first), zone))
        except ValueError:
            micros.append(None)
    return micros


def day_and_month(value: str) -> tuple[int, int] | None:
    """The first two numbers of a date such as 01/02/2025, whose order the file must settle."""
    if value[4:5] == "-" and value[:4].isdigit():
        return None
    match = _NUMERIC_DATE.search(_CLOCK.sub(" ", _plain(value)).strip()[:_MAX_CHARS])
    return (int(match[1]), int(match[2])) if match and match.start() == 0 else None


def _plain(value: str) -> str:
    return unicodedata.normalize("NFKC", value[:_MAX_CHARS]).lower()


def _from_number(value: str) -> datetime:
    if value.isdigit() and len(value) in (8, 14) and value[:2] in ("19", "20"):
        return datetime.fromisoformat(f"{value[:8]}T{value[8:] or '00'}")
    if "e" in value.lower() and len(value.lower().partition("e")[0]) < 10:
        raise ValueError("a spreadsheet has rounded this number")
    number = int(value) if value.isdigit() else float(value.replace(",", "."))
    if _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
        return _SERIAL_ZERO + timedelta(seconds=round(number * 86_400))
    if number < 1e11:
        return _EPOCH + timedelta(seconds=number)
    if number < 1e14:
        return _EPOCH + timedelta(milliseconds=number)
    return _EPOCH + timedelta(microseconds=number if number < 1e17 else number // 1000)


def _from_words(value: str, zone: ZoneInfo, day_first: bool | None) -> datetime:
    clock = _CLOCK.search(value)
    if not clock:
        return _midnight(value, day_first)
    midnight = _midnight(f"{value[: clock.start()]} {value[clock.end() :]}", day_first)
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes, name = clock.groups()
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    micros = int(fraction[:6].ljust(6, "0")) if fraction else 0
    day = midnight.year, midnight.month, midnight.day
    offset: tzinfo | None = None
    if sign:
        shift = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
        offset = timezone(-shift if sign == "-" else shift)
    elif name:
        offset = _named_zone(name, midnight.replace(hour=hour), zone)
    return datetime(*day, hour, int(minutes or 0), int(seconds or 0), micros, tzinfo=offset)


def _named_zone(name: str, time: datetime, zone: ZoneInfo) -> tzinfo:
    for fold in (0, 1):
        local = time.replace(tzinfo=zone, fold=fold)
        if (local.tzname() or "").lower() == name:
            return timezone(local.utcoffset() or timedelta())
    if name not in _ZONE_HOURS:
        raise ValueError("unknown time zone")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))


@lru_cache(maxsize=4096)
def _midnight(value: str, day_first: bool | None) -> datetime:
    numbers, months = [], []
    for digits, word in _DATE_PART.findall(value):
        if digits:
            numbers.append(digits)
        elif word in _MONTHS:
            months.append(_MONTHS[word])
        elif not word.startswith(_WEEKDAYS) and word != "of":
            raise ValueError("not a date")
    if len(months) == 1 and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        month = months[0]
    elif months or len(numbers) != 3:
        raise ValueError("not a date")
    elif len(numbers[0]) == 4:
        year, month, day = numbers[0], int(numbers[1]), numbers[2]
    else:
        first, second, year = numbers
        if day_first is None and int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise AmbiguousDate
        if day_first is None:
            day_first = int(first) > 12
        day, month = (first, int(second)) if day_first else (second, int(first))
    if len(year) not in (2, 4):
        raise ValueError("not a year")
    full_year = int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900)
    return datetime.combine(date(full_year, month, int(day)), datetime.min.time())
