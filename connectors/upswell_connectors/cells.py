"""Turns values of any type into clean strings. A missing value is the empty string."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from upswell_connectors.limits import MAX_LABEL_CHARS

# Terminal colour codes, control characters, stray byte-order marks and lone surrogates.
_JUNK = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_CONTROLS = bytes([*range(9), *range(14, 32), 127])


def _in_usual_cases(*words: str) -> frozenset[str]:
    cases = (str.lower, str.upper, str.title, str.capitalize, str)
    return frozenset(case(word) for word in words for case in cases)


_BLANKS = _in_usual_cases("", "null", "none", "NaN", "n/a", "#n/a", "#value!", "#ref!", "\\N", "-")
# Many people share these, so they must not count as one author.
_NOBODY = _BLANKS | _in_usual_cases("anonymous", "guest", "unknown", "[deleted]", "A Google user")
_WHOLE_FLOAT = re.compile(r"\d+\.0")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.I)
_NAME_KEYS = ("username", "screen_name", "acct", "handle", "name", "id", "$oid", "$date")


def clean_column(values: Sequence[Any]) -> list[str]:
    """Trimmed, composed (NFC) strings with no control characters."""
    try:
        joined = "".join(values)
    except TypeError:
        values = [value if type(value) is str else as_text(value) for value in values]
        joined = "".join(values)
    # One look at the whole column spares most columns any work on each value.
    if _has_junk(joined):
        values = [_JUNK.sub("", value) for value in values]
    if not joined.isascii():
        values = [
            v if v.isascii() else unicodedata.normalize("NFC", v).replace("\xa0", " ")
            for v in values
        ]
    return list(map(str.strip, values))


def _has_junk(text: str) -> bool:
    try:
        encoded = text.encode()
    except UnicodeEncodeError:
        return True
    return "\ufeff" in text or len(encoded.translate(None, _CONTROLS)) != len(encoded)


def as_text(value: Any) -> str:
    """A JSON or Parquet value as a cell. An object gives its name, a list its plain items."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | Decimal):
        return str(value)
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, dict):
        return _plain_items([value.get(key) for key in _NAME_KEYS], limit=1)
    return _plain_items(value) if isinstance(value, list) else str(value)


def _plain_items(items: list[Any], limit: int | None = None) -> str:
    plain = [item for item in items if item is not None and not isinstance(item, dict | list)]
    return ", ".join(map(as_text, plain[:limit]))


def unusable_ids(ids: list[str]) -> list[int]:
    """The rows whose id is missing, or was rounded by a spreadsheet to the likes of 1.2E+17."""
    if _BLANKS.isdisjoint(ids) and "+" not in "".join(ids):
        return []
    return [row for row, value in enumerate(ids) if value in _BLANKS or _ROUNDED.fullmatch(value)]


def whole_numbers(values: list[str]) -> list[str]:
    """1001.0 is 1001, after a tool has stored a column of ids as floats."""
    if ".0" not in "".join(values):
        return values
    return [value[:-2] if _WHOLE_FLOAT.fullmatch(value) else value for value in values]


def authors(values: list[str]) -> list[str | None]:
    if _NOBODY.isdisjoint(values) and max(map(len, values), default=0) <= MAX_LABEL_CHARS:
        return list(values)
    return [None if value in _NOBODY else value[:MAX_LABEL_CHARS] for value in values]


def segment(field: str, value: str) -> str | None:
    """One spelling for a segment. Channels and languages are keywords, so they lose their case."""
    return _segment(field, value[:MAX_LABEL_CHARS])


@lru_cache(maxsize=4096)
def _segment(field: str, value: str) -> str | None:
    value = " ".join(unicodedata.normalize("NFKC", value).split())[:MAX_LABEL_CHARS]
    if field in ("channel", "language"):
        value = value.lower().rstrip(".")
    return None if value.lower() in _BLANKS else value
