"""The first step for every record: nothing reaches a disk before it has passed through here."""

import re
from dataclasses import dataclass, field

import orjson
import polars as pl

from upswell.store.rejects import StoredReject
from upswell.text.redaction import pseudonymise, redact
from upswell_connectors.records import Batch, Reject, Span

_IDENTIFIER = re.compile(r"(?:^|[_. -])(?i:id|sku)$|[a-z]I[Dd]$|^product$")
_FIGURES = ("created_at", "date", "orders")  # an epoch looks like a phone number
_FRACTION = re.compile(r"-?\d{1,6}\.\d{9,}")  # and a computed figure like a card number
_FIGURE = re.compile(r"[\d\s:/.,TZ+-]*")


@dataclass(frozen=True, eq=False)
class Redacted:
    """A batch whose text is redacted and whose authors are pseudonyms."""

    posts: pl.DataFrame = field(default_factory=pl.DataFrame)
    orders: pl.DataFrame = field(default_factory=pl.DataFrame)
    rejects: list[StoredReject] = field(default_factory=list)
    spans: tuple[Span, ...] = ()


def redact_batch(batch: Batch, secret: bytes) -> Redacted:
    posts = batch.posts
    posts = posts.with_columns(
        redact(posts["text"]), pseudonymise(posts["author"], secret), _metadata(posts["metadata"])
    )
    return Redacted(posts, batch.orders, _rejects(batch.rejects, secret), batch.spans)


def _metadata(column: pl.Series) -> pl.Series:
    given = column.is_not_null().arg_true()
    if given.is_empty():
        return column
    records = _redact_fields([orjson.loads(record) for record in column[given]])
    return column.clone().scatter(given, [orjson.dumps(record).decode() for record in records])


def _rejects(rejects: list[Reject], secret: bytes) -> list[StoredReject]:
    if not rejects:
        return []
    authors = pl.Series([reject.fields.get("author") for reject in rejects], dtype=pl.String)
    fields = [{k: v for k, v in reject.fields.items() if k != "author"} for reject in rejects]
    reasons = redact(pl.Series([reject.reason for reject in rejects]))
    parts = zip(
        rejects, reasons, pseudonymise(authors, secret), _redact_fields(fields), strict=True
    )
    return [
        StoredReject(r.kind, r.source, r.position, why, who, what) for r, why, who, what in parts
    ]


def _redact_fields(records: list[dict[str, str]]) -> list[dict[str, str]]:
    places = [
        (record, name)
        for record in records
        for name, value in record.items()
        if not _is_safe(name, value)
    ]
    values = redact(pl.Series([record[name] for record, name in places], dtype=pl.String))
    for (record, name), value in zip(places, values.to_list(), strict=True):
        record[name] = value
    return records


def _is_safe(name: str, value: str) -> bool:
    if name in _FIGURES:
        return bool(_FIGURE.fullmatch(value))
    if _FRACTION.fullmatch(value):
        return True
    return name in ("id", "order_id") or (bool(_IDENTIFIER.search(name)) and "@" not in value)
