"""JSON values, from lines of a file or from Kafka messages, as raw records."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from pydantic_core import from_json

from upswell_connectors.cells import clean_column
from upswell_connectors.limits import MAX_NESTING, MAX_RECORD_CHARS, MAX_SALVAGE_CHARS
from upswell_connectors.mapping import Mapper
from upswell_connectors.raw import MALFORMED, OVERSIZED, Raw
from upswell_connectors.shapes import complete_x_posts

_WRAPPERS = {"data", "children", "payload", "results", "items", "records", "reviews", "review"}
_WRAPPERS |= {"tickets", "ticket", "posts", "post", "statuses", "messages", "orders", "order"}
_WRAPPERS |= {"result", "response"}
# Escapes are matched whole, so that only half of a pair, as a cut emoji leaves, is captured.
_ESCAPE = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)|\\.", re.I)
_TOO_DEEP = f"{OVERSIZED}: nested more than {MAX_NESTING} levels deep"


@dataclass(frozen=True)
class Broken:
    """What is left of a value that is no record."""

    reason: str
    fields: Any  # what could be parsed
    content: str = ""


def parse_values(lines: Sequence[str] | Sequence[bytes]) -> list[Any]:
    """Parse each line or message. One that cannot be parsed becomes a Broken."""
    if max(map(len, lines), default=0) <= MAX_RECORD_CHARS:
        try:
            return [from_json(line, cache_strings="keys") for line in lines]
        except (ValueError, TypeError):
            pass
    return list(map(parse_value, lines))


def parse_value(line: str | bytes) -> Any:
    if len(line) > MAX_RECORD_CHARS:
        return _salvage(line, f"{OVERSIZED}: the record is over {MAX_RECORD_CHARS:,} characters")
    try:
        return from_json(line)
    except (ValueError, TypeError):
        pass
    try:
        text = (line if isinstance(line, bytes) else line.encode()).decode("utf-8-sig")
    except UnicodeError:
        return _salvage(line, f"{MALFORMED}: not UTF-8; JSON must be saved as UTF-8")
    text = _ESCAPE.sub(lambda match: "" if match[1] else match[0], text).strip().removesuffix(",")
    try:
        return from_json(text)
    except ValueError as error:
        cause = str(error).replace("line 1 ", "")
        return _salvage(text, _TOO_DEEP if "recursion" in cause else f"{MALFORMED} JSON: {cause}")


def _salvage(line: str | bytes, reason: str) -> Broken:
    start = line[: 50 * MAX_SALVAGE_CHARS]
    text = start.decode(errors="replace") if isinstance(start, bytes) else start
    text = clean_column([text])[0]
    # Whatever follows the fault is cut off, so that fields nobody mapped are not kept as text.
    encoded = text.encode()
    for _ in range(3):
        try:
            fields = from_json(encoded, allow_partial="trailing-strings")
        except ValueError as error:
            column = re.search(r"line 1 column (\d+)", str(error))
            encoded = encoded[: int(column[1]) - 2] if column else encoded.replace(b"\n", b" ")
        else:
            if fields and isinstance(fields, dict | list):
                return Broken(reason, fields, text if isinstance(fields, list) else "")
            break
    return Broken(reason, {}, text)


def to_raw(
    values: list[Any], origins: Sequence[int], mapper: Mapper, source: str, unit: str
) -> Raw:
    """Open any pages and wrappers, and read each record by the plan for its own keys."""
    if set(map(type, values)) == {dict} and len(key_sets := set(map(tuple, values))) == 1:
        plan = mapper.plan(key_sets.pop())
        if not plan.missing and not plan.shape:
            raw = Raw(source, unit, origins)
            raw.fill(plan, _column_of(values))
            return raw
    records: list[Any] = []
    record_origins: list[int] = []
    skipped = 0
    for value, origin in zip(values, origins, strict=True):
        for record in unwrap(value, mapper):
            if record is None:
                skipped += 1
            else:
                records.append(record)
                record_origins.append(origin)
    raw = Raw(source, unit, record_origins, skipped=skipped)
    rows_by_keys = defaultdict(list)
    contents = {}
    for row, record in enumerate(records):
        if isinstance(record, Broken):
            raw.faults[row], records[row] = record.reason, record.fields
            if record.content:
                contents[row] = record.content
        rows_by_keys[tuple(records[row])].append(row)
    for keys, rows in rows_by_keys.items():
        raw.fill(mapper.plan(keys), _column_of([records[row] for row in rows]), rows)
    if contents:
        raw.columns["text"] = [contents.get(n, text) for n, text in enumerate(raw.column("text"))]
    return raw


def _column_of(records: list[dict[str, Any]]) -> Callable[[str], list[Any]]:
    return lambda name: list(map(itemgetter(name), records))


def unwrap(value: Any, mapper: Mapper, depth: int = 0) -> list[Any]:
    """The records in a value: dicts, a Broken for each non-record, None for each non-post."""
    if isinstance(value, Broken):  # a page that was cut short gives a reject for each record
        inner = [record for record in unwrap(value.fields, mapper) if isinstance(record, dict)]
        salvaged = [Broken(value.reason, record) for record in inner if record]
        return salvaged or [Broken(value.reason, {}, value.content)]
    if depth > MAX_NESTING:
        return [Broken(_TOO_DEEP, {})]
    if isinstance(value, list):
        return [record for item in value for record in unwrap(item, mapper, depth + 1)]
    if not isinstance(value, dict):
        return [Broken(f"{MALFORMED}: not a JSON object", {}, clean_column([value])[0])]
    plan = mapper.plan(tuple(value))
    if plan.shape and plan.shape.is_post and not plan.shape.is_post(value):
        return [None]
    if not plan.missing:
        replies = value.get("replies") if plan.shape else None  # a Reddit thread
        return [value, *unwrap(replies, mapper, depth + 1)] if type(replies) is dict else [value]
    return _open_wrapper(value, mapper, depth)


def _open_wrapper(value: dict[str, Any], mapper: Mapper, depth: int) -> list[Any]:
    meta = value.get("meta")
    if value.get("kind") == "more" or (isinstance(meta, dict) and meta.get("result_count") == 0):
        return [None]  # Reddit's "load more" stub, or an empty page from X
    complete_x_posts(value)
    dated = not {"created_at", "date"} & set(mapper.plan(tuple(value)).missing)
    for key in sorted(value, key=lambda key: key not in _WRAPPERS):
        inner, usual = value[key], key in _WRAPPERS
        if isinstance(inner, list) or (usual and isinstance(inner, dict)):
            records = unwrap(inner, mapper, depth + 1)
            # Under a usual name, records that lack one field are still records.
            lenient = usual and not dated
            if any(_is_record(record, mapper, lenient) for record in records):
                return records
            if lenient and not records:
                return []
    return [value]


def _is_record(record: Any, mapper: Mapper, lenient: bool) -> bool:
    if isinstance(record, dict):
        return len(mapper.plan(tuple(record)).missing) <= lenient
    return record is None
