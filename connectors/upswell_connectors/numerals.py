"""Numbers with thousands separators and decimal marks from any locale."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_MAX_CHARS = 40
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234: a thousand, or one and a bit
_RATING = re.compile(r"(-?\d+(?:[.,]\d+)?) ?(?:(?:/|out of|of) ?[\d.]+)? ?(?:stars?|★)?", re.I)


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    # The groups of two are India's lakhs and crores.
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"([+-]?)({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def parse_number(value: str, decimal_mark: str | None = None) -> float | None:
    """Read a finite number. Without a decimal mark, one that reads two ways gives None."""
    readings = _readings(value)
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    return readings.get(decimal_mark or "")


def _readings(value: str) -> dict[str, float]:
    """The value under each decimal mark that fits it."""
    readings = {}
    if len(value) <= _MAX_CHARS:
        value = unicodedata.normalize("NFKC", value).strip()
        for mark, grammar in _GRAMMARS.items():
            if (match := grammar.fullmatch(value)) and (match[2] or match[3]):
                whole = re.sub(r"\D", "", match[2])
                if match[4] and whole != match[2]:  # 1.203E+03 has no thousands separator
                    continue
                number = float(f"{match[1]}{whole}.{match[3] or 0}{match[4] or ''}")
                if math.isfinite(number):
                    readings[mark] = number
    return readings


def shown_decimal_marks(values: Iterable[str]) -> set[str]:
    """The decimal marks that a column's unambiguous values prove."""
    return {mark for value in values if len(found := _readings(value)) == 1 for mark in found}


def decimal_mark_of_counts(values: set[str]) -> str | None:
    """Settle what 1,234 and 1.234 mean in a column of whole numbers, if the column can."""
    shown = shown_decimal_marks(values)
    doubtful = [match for value in values if (match := _EITHER.fullmatch(value))]
    separators = {match[1] for match in doubtful}
    if shown or len(separators) != 1:
        return shown.pop() if len(shown) == 1 else None
    if separators == {","}:
        return "."
    # Counts are whole, so 1.234 is a thousand. A column of 12.000 and 15.000 could be either.
    padded = all(match[0].endswith("000") for match in doubtful)
    return None if padded and not any(value.isdigit() for value in values) else ","


@lru_cache(maxsize=1024)
def parse_rating(value: str) -> float | None:
    """Read 4, 4.5, 4,5, 4/5, 4 stars or ★★★★☆."""
    value = unicodedata.normalize("NFKC", value)
    if value and not value.strip("★☆"):
        return float(value.count("★"))
    if match := _RATING.fullmatch(value):
        value = match[1]
    return parse_number(value.replace(",", "."), ".")
