"""Records under their standard field names, as strings, before any rule is applied."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from upswell_connectors.cells import clean_column, whole_numbers
from upswell_connectors.limits import MAX_SALVAGE_CHARS, MAX_TEXT_CHARS
from upswell_connectors.mapping import FieldPath, Plan
from upswell_connectors.records import Kind, Reject

# Reasons for which the stored fields are not the whole record, so that no retry can mend it.
MALFORMED, OVERSIZED, PARTIAL = BEYOND_RETRY = ("malformed", "oversized", "partial total")
_IDENTIFIERS = ("id", "order_id", "author", "product", "days")
_CLOCK = re.compile(r"(?:1899-12-3[01][ T])?(\d\d?:\d\d.*)")  # a workbook dates its bare times
_UTC_NAME = re.compile(r"(?:utc|gmt)[)\]]?$", re.I)
_ZONELESS = re.compile(r"[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?( ?[ap]m)?$", re.I)


@dataclass
class Raw:
    """Columns of equal length. A field that no record has is left out."""

    source: str
    unit: str  # what the origins count: "line", "row", "partition 0 offset"
    origins: Sequence[int]  # the posts of one page share theirs
    columns: dict[str, list[str]] = field(default_factory=dict)
    metadata: dict[str, list[str]] = field(default_factory=dict)
    unmapped: dict[str, list[str]] = field(default_factory=dict)  # of totals; never stored
    faults: dict[int, str] = field(default_factory=dict)  # rows that are already known to be bad
    plans: list[Plan] = field(default_factory=list)
    skipped: int = 0

    def __len__(self) -> int:
        return len(self.origins)

    def column(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self)

    def times(self) -> list[str]:
        """Each record's time as written: a total's date, or else `created_at`."""
        if "date" not in self.columns:
            return self.column("created_at")
        return [
            a or b for a, b in zip(self.columns["date"], self.column("created_at"), strict=True)
        ]

    def position(self, row: int) -> str:
        return f"{self.unit} {self.origins[row]}"

    def reject(self, kind: Kind, row: int, reason: str) -> Reject:
        limit = MAX_SALVAGE_CHARS if reason.startswith(BEYOND_RETRY) else MAX_TEXT_CHARS
        columns = self.metadata | self.columns
        fields = {name: values[row][:limit] for name, values in columns.items() if values[row]}
        return Reject(kind, self.source, self.position(row), reason, fields)

    def fill(
        self, plan: Plan, column: Callable[[str], Sequence[Any]], rows: Sequence[int] | None = None
    ) -> None:
        """Read `rows` (all, by default) by `plan`. `column` gives their values under a name."""
        self.plans.append(plan)
        size = len(self) if rows is None else len(rows)
        metadata = {name: clean_column(_follow(column, p)) for name, p in plan.metadata.items()}
        unmapped = {name: clean_column(column(name)) for name in (*plan.parts, *plan.others)}
        for target, source in (
            (self.columns, _standard_columns(plan, column, size)),
            (self.metadata, metadata),
            (self.unmapped, unmapped),
        ):
            for name, values in source.items():
                if rows is None:
                    target[name] = values
                    continue
                if name not in target:
                    target[name] = [""] * len(self)
                whole = target[name]
                for row, value in zip(rows, values, strict=True):
                    whole[row] = value


def _standard_columns(
    plan: Plan, column: Callable[[str], Sequence[Any]], size: int
) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for name, paths in plan.paths.items():
        for path in paths:
            values = _follow(column, path)
            if name in ("text", "title") and not set(map(type, values)) <= {str}:
                values = [None if isinstance(v, dict | list | bool) else v for v in values]
            cleaned = clean_column(values)
            if name in ("text", "title") and plan.shape and plan.shape.decode_text:
                cleaned = clean_column(list(map(plan.shape.decode_text, cleaned)))
            if name in _IDENTIFIERS:
                cleaned = whole_numbers(cleaned)
            if name in columns:
                cleaned = [a or b for a, b in zip(columns[name], cleaned, strict=True)]
            columns[name] = cleaned
    for name, constant in plan.constants.items():
        columns[name] = [value or constant for value in columns.get(name) or [""] * size]
    if titles := columns.pop("title", None):
        columns["text"] = list(map(_join_title, titles, columns.get("text") or [""] * size))
    if clocks := columns.pop("time", None):
        columns["created_at"] = list(map(_join_clock, columns["created_at"], clocks))
    for name in columns.keys() & {"created_at", "date"}:
        paths = plan.paths[name] + plan.paths.get("time", ())
        if any(_UTC_NAME.search(path[-1]) for path in paths):
            columns[name] = list(map(_in_utc, columns[name]))
    return columns


def _follow(column: Callable[[str], Sequence[Any]], path: FieldPath) -> Sequence[Any]:
    values = column(path[0])
    for step in path[1:]:
        values = [v.get(step) if type(v) is dict else _item(v, step) for v in values]
    return values


def _item(value: Any, step: str) -> Any:
    indexed = isinstance(value, list) and step.isdecimal() and int(step) < len(value)
    return value[int(step)] if indexed else None


def _join_title(title: str, body: str) -> str:
    if not body:
        return title
    stem = title.rstrip(".…")  # many sites make the title from the body's first words
    if not stem or (
        body.startswith(stem) and (stem != title or not body[len(stem) :][:1].isalnum())
    ):
        return body
    return f"{title}. {body}" if title[-1].isalnum() else f"{title} {body}"


def _join_clock(day: str, clock: str) -> str:
    day = day.removesuffix(" 00:00:00")
    match = _CLOCK.fullmatch(clock)
    return f"{day} {match[1]}" if day and match and ":" not in day and not day.isdigit() else day


def _in_utc(time: str) -> str:
    """A column such as "Created (UTC)" states the zone that its values leave out."""
    clock = _ZONELESS.search(time)
    return time + (" UTC" if clock[1] else "Z") if clock else time
