"""The rules for posts, shared by every file format, Kafka and retries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import orjson
import polars as pl

from upswell_connectors import cells
from upswell_connectors.ids import Occurrences, derive_ids, digest
from upswell_connectors.limits import MAX_ID_CHARS, MAX_METADATA_CHARS, MAX_TEXT_CHARS
from upswell_connectors.numerals import parse_rating
from upswell_connectors.raw import OVERSIZED, Raw
from upswell_connectors.records import POST_SCHEMA, SEGMENTS, Batch, Reject
from upswell_connectors.rules import Rules

_MAX_RATING_CHARS = 40


@dataclass
class Posts:
    """Gathers valid posts as lists, since making a frame costs more than checking a few posts."""

    columns: dict[str, list[Any]] = field(default_factory=lambda: {n: [] for n in POST_SCHEMA})
    rejects: list[Reject] = field(default_factory=list)
    skipped: int = 0

    def __len__(self) -> int:
        return len(self.columns["id"]) + len(self.rejects)

    def add(self, raw: Raw, rules: Rules, seen: Occurrences | None = None) -> list[int]:
        """Validate `raw` and return its valid posts' times.

        `seen` numbers identical posts across a file. Without it they are numbered within
        each message, which no poll size or restart can change.
        """
        times, faults = rules.check_times(raw.column("created_at"))
        faults |= _text_faults(raw.column("text")) | raw.faults
        self.rejects += [raw.reject("post", row, faults[row]) for row in sorted(faults)]
        self.skipped += raw.skipped
        columns: dict[str, Sequence[Any]] = {"created_at": times, "text": raw.column("text")}
        columns |= _optional_columns(raw)
        columns |= {"id": raw.column("id"), "origin": raw.origins}
        if faults:
            valid = [row not in faults for row in range(len(raw))]
            columns = {name: list(compress(values, valid)) for name, values in columns.items()}
        columns["id"] = _ids(columns, seen)
        for name, gathered in self.columns.items():
            gathered += columns.get(name) or [None] * len(columns["id"])
        return list(columns["created_at"])

    def batch(self) -> Batch:
        if not self.columns["id"]:
            return Batch(rejects=self.rejects, skipped=self.skipped)
        series = [pl.Series(name, self.columns[name], kind) for name, kind in POST_SCHEMA.items()]
        return Batch(posts=pl.DataFrame(series), rejects=self.rejects, skipped=self.skipped)


def _text_faults(texts: list[str]) -> dict[int, str]:
    if all(texts) and max(map(len, texts), default=0) <= MAX_TEXT_CHARS:
        return {}
    too_long = f"{OVERSIZED}: the text is over {MAX_TEXT_CHARS:,} characters"
    return {
        row: too_long if text else "empty: there is no text"
        for row, text in enumerate(texts)
        if not 0 < len(text) <= MAX_TEXT_CHARS
    }


def _optional_columns(raw: Raw) -> dict[str, list[Any]]:
    """A value that cannot be read is left out, and never costs the post."""
    columns: dict[str, list[Any]] = {}
    if authors := raw.columns.get("author"):
        columns["author"] = cells.authors(authors)
    for name in (*SEGMENTS, "language"):
        if values := raw.columns.get(name):
            spellings = {value: cells.segment(name, value) for value in set(values)}
            columns[name] = list(map(spellings.__getitem__, values))
    if ratings := raw.columns.get("rating"):
        columns["rating"] = [
            parse_rating(value) if len(value) <= _MAX_RATING_CHARS else None for value in ratings
        ]
    if raw.metadata:
        names = sorted(raw.metadata)
        rows = zip(*(raw.metadata[name] for name in names), strict=True)
        columns["metadata"] = [_metadata_json(names, row) for row in rows]
    return columns


def _metadata_json(names: list[str], values: tuple[str, ...]) -> str | None:
    kept = {name: v[:MAX_METADATA_CHARS] for name, v in zip(names, values, strict=True) if v}
    return orjson.dumps(kept).decode() if kept else None


def _ids(columns: dict[str, Sequence[Any]], seen: Occurrences | None) -> list[str]:
    ids = list(columns["id"])
    if max(map(len, ids), default=0) > MAX_ID_CHARS:
        ids = [digest(value).hex() if len(value) > MAX_ID_CHARS else value for value in ids]
    if rows := cells.unusable_ids(ids):
        times, texts = columns["created_at"], columns["text"]
        authors = columns.get("author") or [None] * len(ids)
        contents = [f"{times[row]}\0{authors[row] or ''}\0{texts[row]}" for row in rows]
        scopes = [0 if seen else columns["origin"][row] for row in rows]
        derived = derive_ids(contents, scopes, seen or Occurrences())
        for row, value in zip(rows, derived, strict=True):
            ids[row] = value
    return ids
