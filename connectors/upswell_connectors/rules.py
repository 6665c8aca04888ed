"""What is settled for a whole source, and the rule on time that posts and orders share."""

import re
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from upswell_connectors.limits import CLOCK_SLACK, EARLIEST
from upswell_connectors.times import AmbiguousDate, parse_micros, parse_time, to_micros

# A value in the wrong column may be a name or a sentence, which a reason must not quote.
_QUOTABLE = re.compile(r"[\d\s:/.,+'TZE-]{1,40}")


@dataclass(frozen=True)
class Rules:
    zone: ZoneInfo
    now: datetime
    day_first: bool | None = None
    decimal_mark: str | None = None  # of order counts
    days: int = 1  # that a total covers, unless it says

    def check_times(self, values: list[str]) -> tuple[list[int], dict[int, str]]:
        """Each time in microseconds, and the reason for each row whose time cannot be used."""
        earliest = to_micros(EARLIEST, self.zone)
        latest = to_micros(self.now + CLOCK_SLACK, self.zone)
        parsed = parse_micros(values, self.zone, self.day_first)
        micros = [time or 0 for time in parsed]
        if not micros or earliest <= min(micros) <= max(micros) <= latest:
            return micros, {}
        faults = {}
        for row, time in enumerate(parsed):
            if time is None:
                faults[row] = self._why_unread(values[row])
            elif time < earliest:
                faults[row] = f"too old: {quote(values[row])} is before {EARLIEST.year}"
            elif time > latest:
                faults[row] = f"future-dated: {quote(values[row])} is more than a day ahead"
        return micros, faults

    def _why_unread(self, value: str) -> str:
        if not value:
            return "undated: the time is missing"
        try:
            parse_time(value, self.zone, None)
        except AmbiguousDate:
            return f"undated: {quote(value)} could be day-first or month-first; set day_first"
        except ValueError:
            return f"undated: {quote(value)} is not a time such as 2025-01-31T09:30:00Z"
        return f"undated: {quote(value)} is not {'day' if self.day_first else 'month'}-first"


def quote(value: str) -> str:
    return repr(value) if _QUOTABLE.fullmatch(value) else "the value"
