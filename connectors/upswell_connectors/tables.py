"""Delimited text and Parquet, as chunks of named columns."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from upswell_connectors.cells import clean_column
from upswell_connectors.errors import InputError
from upswell_connectors.limits import BATCH_ROWS, MAX_RECORD_CHARS
from upswell_connectors.raw import MALFORMED, OVERSIZED
from upswell_connectors.sources import Source

IsHeader = Callable[[tuple[str, ...]], bool]
HEADER_ROWS = 50  # titles and export details may stand above the header
_MAX_COLUMNS = 16_384  # a spreadsheet's own limit
_MAX_REREADS = 20  # of each line, after stray quotes
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Table:
    """Some rows of a table."""

    names: tuple[str, ...]
    column: Callable[[str], Sequence[Any]]
    unit: str
    origins: Sequence[int]
    faults: dict[int, str] = field(default_factory=dict)
    note: str | None = None
    overlong: frozenset[int] = frozenset()  # lines with more commas than the header


def delimited(source: Source, encoding: str, is_header: IsHeader) -> Iterator[Table]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    blocks = source.line_blocks(encoding, "replace")
    lines = next(blocks, [])
    delimiter, header, names = _find_layout(lines[:HEADER_ROWS], is_header)
    pending, number = lines[header + 1 :], header + 2
    width = len(_cells(lines[header], delimiter)) if lines else 0
    for block in chain(blocks, [None]):
        rows, starts, faults, used = _split(pending, delimiter, final=block is None)
        table = table_of(names, rows, "line", [number + start for start in starts], faults)
        if delimiter == "," and max(map(len, rows), default=0) > width:
            long = (number + n for row, n in zip(rows, starts, strict=True) if len(row) > width)
            table = replace(table, overlong=frozenset(long))
        yield table if encoding.startswith("utf") else replace(table, note=f"read as {encoding}")
        pending, number = pending[used:] + (block or []), number + used


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[: MAX_RECORD_CHARS - 1]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _find_layout(lines: list[str], is_header: IsHeader) -> tuple[str, int, tuple[str, ...]]:
    """The delimiter under which a line is a header, or else the one that gives the evenest rows."""
    tables = {mark: [_cells(line, mark) for line in lines] for mark in _DELIMITERS}
    for number in range(len(lines)):
        for mark, rows in tables.items():
            if is_header(names := column_names(rows[number])):
                return mark, number, names

    def evenness(mark: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in tables[mark] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    mark = max(_DELIMITERS, key=lambda mark: evenness(mark) if _splits(tables[mark]) else (0, 0))
    number = fullest_row(tables[mark])
    return mark, number, column_names(tables[mark][number]) if lines else ()


def _splits(rows: list[list[str]]) -> bool:
    return 2 * sum(len(row) > 1 for row in rows) > sum(map(bool, rows))


def fullest_row(rows: Sequence[Sequence[Any]]) -> int:
    """The first row about as full as is usual, which a title is not."""
    filled = [sum(map(bool, row)) for row in rows]
    sizes = sorted(filter(None, filled)) or [0]
    usual = sizes[len(sizes) * 3 // 4]
    return next((n for n, size in enumerate(filled) if size > 0.6 * usual), 0)


def column_names(cells: Sequence[Any]) -> tuple[str, ...]:
    names = clean_column(cells[:_MAX_COLUMNS])
    while names and not names[-1]:
        names.pop()
    unique: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        unique[name if name and name not in unique else f"{name or 'column'}_{number}"] = None
    return tuple(unique)


def _split(
    lines: list[str], delimiter: str, final: bool
) -> tuple[list[list[str]], list[int], dict[int, str], int]:
    """Rows, the line where each starts, faults by row, and the number of lines used.

    A stray quote costs its own line at most: reading starts again on the next.
    """
    rows: list[list[str]] = []
    starts: list[int] = []
    faults: dict[int, str] = {}
    used = wasted = 0
    while used < len(lines):
        base = used
        feed = (lines[number] + "\n" for number in range(base, len(lines)))
        reader = csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                rows.append(row)
                starts.append(used)
                used = base + reader.line_num
        except csv.Error as error:
            unfinished = not final and "end of data" in str(error)
            if unfinished and sum(map(len, lines[used:])) <= MAX_RECORD_CHARS:
                break  # a quoted cell runs on into the next block
            wasted += base + reader.line_num - used
            if wasted > _MAX_REREADS * len(lines):
                raise csv.Error("quotes are left open on line after line") from error
            if len(lines[used]) > MAX_RECORD_CHARS:
                faults[len(rows)] = f"{OVERSIZED}: over {MAX_RECORD_CHARS:,} characters"
            elif lines[used].count('"') % 2:
                faults[len(rows)] = f"{MALFORMED}: a quote is opened and not closed"
            row = _cells(lines[used], delimiter)
            if len(rows) in faults:  # the open cell has swallowed those after it
                row[-1] = row[-1].partition(delimiter)[0]
            rows.append(row)
            starts.append(used)
            used += 1
    return rows, starts, faults, used


def table_of(
    names: tuple[str, ...],
    rows: Sequence[list[str]],
    unit: str,
    origins: Sequence[int],
    faults: dict[int, str],
) -> Table:
    width = len(names)
    kept: list[list[str]] = []
    kept_origins, kept_faults = [], {}
    for number, row in enumerate(rows):
        if not (row and row[0].strip()) and not "".join(row).strip():
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                kept_faults[len(kept)] = (
                    f"{MALFORMED}: {len(row)} cells under {width} column names; "
                    "put quotes around a value that holds the separator"
                )
            row = row + [""] * (width - len(row))
        if number in faults:
            kept_faults[len(kept)] = faults[number]
        kept.append(row)
        kept_origins.append(origins[number])
    index = {name: number for number, name in enumerate(names)}

    def column(name: str) -> list[str]:
        number = index[name]
        return [row[number] for row in kept]

    return Table(names, column, unit, kept_origins, kept_faults)


def parquet(source: Source) -> Iterator[Table]:
    try:
        scan = pl.scan_parquet(source.path, glob=False, hive_partitioning=False)
        names, start = tuple(scan.collect_schema()), 1
        for frame in scan.collect_batches(chunk_size=BATCH_ROWS):
            rows = range(start, start + frame.height)
            yield Table(names, partial(_parquet_column, frame), "row", rows)
            start = rows.stop
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"{source.name}: the Parquet file is damaged or cut short. Export it again."
        ) from error


def _parquet_column(frame: pl.DataFrame, name: str) -> list[Any]:
    column = frame[name]
    as_string = column.dtype in (pl.Datetime, pl.Date, pl.Time, pl.Float32)
    return (column.cast(pl.String) if as_string else column).to_list()
