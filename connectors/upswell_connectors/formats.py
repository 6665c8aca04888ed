"""Tells a file's format from its content, and reads it in chunks."""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from upswell_connectors import tables
from upswell_connectors.errors import InputError
from upswell_connectors.json_records import parse_value, parse_values
from upswell_connectors.limits import BATCH_ROWS, MAX_DOCUMENT_CHARS, MAX_NESTING
from upswell_connectors.sources import Source, readable
from upswell_connectors.tables import IsHeader, Table
from upswell_connectors.workbooks import workbook

_HEAD_BYTES = 1_000_000
_JSON_START = re.compile(r'\s*(?:(?:```|//).*\n\s*)*(?:\{|\[\s*[{\["\]])')
_SPACE = re.compile(r"(?:\s+|(?:```|//).*)*+")  # with code fences and comments between values


@dataclass(frozen=True)
class Values:
    """Some parsed JSON values."""

    values: list[Any]
    unit: str
    origins: Sequence[int]


def read_chunks(
    source: Source, is_header: IsHeader, report: Callable[[str], None]
) -> Iterator[Table | Values]:
    with readable(source.name):
        head = source.head(_HEAD_BYTES)
        encoding = json.detect_encoding(head)
        text = head.decode(encoding, "replace").replace("\r", "\n")
        named_lines = source.suffix in (".jsonl", ".ndjson")
        if not text.strip():
            raise InputError(f"{source.name}: the file is empty. Export it again.")
        if head.startswith(b"PAR1"):
            yield from tables.parquet(source)
        elif head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            yield from workbook(source, is_header, report)
        elif not _JSON_START.match(text) and not named_lines:
            marked = encoding != "utf-8"  # by a byte-order mark, or as UTF-16
            yield from tables.delimited(
                source, encoding if marked else source.encoding(), is_header
            )
        elif _is_json_lines(text, named_lines):
            yield from _json_lines(source, encoding)
        else:
            yield from _json_document(source, encoding)


def _is_json_lines(head: str, named_lines: bool) -> bool:
    """Whether whole objects stand on lines of their own, even if the first is damaged."""
    lines = [line for line in head.split("\n", 100)[:100] if line.strip()]
    first = next((line.strip() for line in lines if not line.startswith(("```", "//"))), "")
    if first.startswith("["):
        return len(lines) > 1 and isinstance(parse_value(first), list)
    if first == "{" or (first.endswith(("[", "{")) and not named_lines):
        return False
    whole = (isinstance(parse_value(line), dict) for line in lines if line.startswith("{"))
    return named_lines or not first.startswith("{") or any(whole)


def _json_lines(source: Source, encoding: str) -> Iterator[Values]:
    start = 1
    # Bytes that are not UTF-8 are kept apart, so that their line becomes a reject.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    for lines in source.line_blocks(encoding, errors):
        numbers: Sequence[int] = range(start, start + len(lines))
        start += len(lines)
        if not all(filled := list(map(str.strip, lines))):
            lines, numbers = list(compress(lines, filled)), list(compress(numbers, filled))
        yield Values(parse_values(lines), "line", numbers)


def _json_document(source: Source, encoding: str) -> Iterator[Values]:
    with io.TextIOWrapper(source.open(), encoding) as file:
        text = file.read(MAX_DOCUMENT_CHARS + 1)
    if len(text) > MAX_DOCUMENT_CHARS:
        raise InputError(
            f"{source.name}: a JSON document may have {MAX_DOCUMENT_CHARS:,} characters. "
            "Write it as JSON Lines, which has no limit."
        )
    values: list[Any] = []
    decoder, end = json.JSONDecoder(strict=False), 0
    try:
        while (start := _skip_space(text, end)) < len(text):
            value, end = decoder.raw_decode(text, start)
            values += value if isinstance(value, list) else [value]
    except ValueError as error:
        raise InputError(f"{source.name}: malformed JSON: {error}. Mend it there.") from error
    except RecursionError as error:
        raise InputError(
            f"{source.name}: the JSON is nested more than {MAX_NESTING} levels deep. Flatten it."
        ) from error
    for start in range(0, len(values), BATCH_ROWS):
        chunk = values[start : start + BATCH_ROWS]
        yield Values(chunk, "item", range(start + 1, start + 1 + len(chunk)))


def _skip_space(text: str, start: int) -> int:
    match = _SPACE.match(text, start)
    return match.end() if match else start
