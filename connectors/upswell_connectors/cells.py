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
_BLANKS = frozenset({"", "null", "none", "nan", "n/a", "#n/a", "#value!", "#ref!", "\\n", "-"})
# Many people share these, so they must not count as one author.
_NOBODY = _BLANKS | {"anonymous", "anon", "guest", "unknown", "[deleted]", "a google user"}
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
        values = [unicodedata.normalize("NFC", value).replace("\xa0", " ") for value in values]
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
    return [
        row
        for row, value in enumerate(ids)
        if value.lower() in _BLANKS or ("+" in value and _ROUNDED.fullmatch(value))
    ]


def authors(values: list[str]) -> list[str | None]:
    return [v[:MAX_LABEL_CHARS] if v.lower() not in _NOBODY else None for v in values]


def segment(field: str, value: str) -> str | None:
    """One spelling for a segment. Channels and languages are keywords, so they lose their case."""
    return _segment(field, value[:MAX_LABEL_CHARS])


@lru_cache(maxsize=4096)
def _segment(field: str, value: str) -> str | None:
    value = " ".join(unicodedata.normalize("NFKC", value).split())[:MAX_LABEL_CHARS]
    if field in ("channel", "language"):
        value = value.lower().rstrip(".")
    return None if value.lower() in _BLANKS else value
