"""Reads posts, orders and plain tables from files, folders and standard input."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from upswell_connectors.cells import clean_column
from upswell_connectors.date_order import needs_order, settle_order
from upswell_connectors.errors import InputError
from upswell_connectors.formats import read_chunks
from upswell_connectors.ids import Occurrences
from upswell_connectors.json_records import Broken, unwrap
from upswell_connectors.limits import BATCH_ROWS
from upswell_connectors.mapped_file import MappedFile, quiet
from upswell_connectors.mapping import Mapper
from upswell_connectors.numerals import parse_number, shown_decimal_marks
from upswell_connectors.order_files import OrderFiles, settle_totals
from upswell_connectors.posts import Posts
from upswell_connectors.records import Batch, join_batches
from upswell_connectors.rules import Rules
from upswell_connectors.settings import FieldMapping
from upswell_connectors.sources import find_sources
from upswell_connectors.tables import Table
from upswell_connectors.times import parse_micros

_MAX_FLATTENED_DEPTH = 8


def read_posts(
    paths: Sequence[Path],
    mapping: FieldMapping,
    zone: ZoneInfo,
    now: datetime,
    report: Callable[[str], None] = quiet,
) -> Iterator[Batch]:
    """Posts in file order. InputError may come as late as a file's end."""
    mapper = Mapper("post", mapping)
    kept: set[str] = set()
    for file in _files(paths, mapper, report):
        yield from posts_in(file, Rules(zone, now, mapping.day_first))
        kept |= file.kept
    if paths and (absent := [name for name in mapper.kept if name not in kept]):
        raise InputError(f"--keep {absent[0]}: no file has such a column. Check its spelling.")


def posts_in(file: MappedFile, given: Rules) -> Iterator[Batch]:
    seen, posts = Occurrences(), Posts()
    for raw, rules in file.read(given):
        posts.add(raw, rules, seen)
        if len(posts) >= BATCH_ROWS:
            yield file.tally(posts.batch())
            posts = Posts()
    if posts or posts.skipped:
        yield file.tally(posts.batch())
    file.finish()


def read_orders(
    paths: Sequence[Path],
    mapping: FieldMapping,
    zone: ZoneInfo,
    now: datetime,
    report: Callable[[str], None] = quiet,
) -> Iterator[Batch]:
    """Orders in file order, with each file's totals last. InputError may come at a file's end."""
    orders = OrderFiles()
    for file in _files(paths, Mapper("order", mapping), report):
        totals, parts = None, []
        for raw, rules in file.read(Rules(zone, now, mapping.day_first)):
            if "orders" in raw.columns and (not totals or totals.day_first != rules.day_first):
                totals = settle_totals(file.chunks(), rules)
                file.notes.add("weekly totals" if totals.days == 7 else None)
            parts.append(orders.add(raw, totals or rules))
            if sum(part.orders.height + len(part.rejects) for part in parts) >= BATCH_ROWS:
                yield file.tally(join_batches(parts))
                parts = []
        yield file.tally(join_batches([*parts, orders.finish_file()]))
        file.finish()


def _files(
    paths: Sequence[Path], mapper: Mapper, report: Callable[[str], None]
) -> Iterator[MappedFile]:
    found = False
    for source in find_sources(paths, report):
        file = MappedFile(source, mapper, report)
        if source.in_folder and file.holds_other_kind():
            report(f"{source.name}: passed over, since it holds no {mapper.kind}s")
        else:
            found = True
            yield file
    if paths and not found:
        raise InputError(f"{paths[0]}: no file in the folder holds {mapper.kind}s.")


def read_table(path: Path) -> pl.DataFrame:
    """A whole file or folder as String columns, nested JSON under dotted names, blanks as null."""
    frames = []
    mapper = Mapper("post", FieldMapping())
    for source in find_sources([path], quiet):
        for chunk in read_chunks(source, lambda names: not mapper.plan(names).missing, quiet):
            if isinstance(chunk, Table):
                faults = [(chunk.origins[row], why) for row, why in chunk.faults.items()]
                columns = {name: chunk.column(name) for name in chunk.names}
            else:
                records = [
                    (origin, record)
                    for origin, value in zip(chunk.origins, chunk.values, strict=True)
                    for record in unwrap(value, mapper)
                ]
                faults = [(n, r.reason) for n, r in records if isinstance(r, Broken)]
                rows = [_flatten(record) for _, record in records if isinstance(record, dict)]
                names = dict.fromkeys(name for row in rows for name in row)
                columns = {name: [row.get(name) for row in rows] for name in names}
            if faults:
                raise InputError(f"{source.name}, {chunk.unit} {faults[0][0]}: {faults[0][1]}.")
            strings = {name: [v or None for v in clean_column(c)] for name, c in columns.items()}
            frames.append(pl.DataFrame(strings, schema=dict.fromkeys(strings, pl.String)))
    if not any(frame.height for frame in frames):
        raise InputError(f"{path}: there are no rows. Export the file again.")
    return pl.concat(frames, how="diagonal")


def _flatten(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in zip(clean_column(list(record)), record.values(), strict=True):
        if isinstance(value, dict) and depth < _MAX_FLATTENED_DEPTH:
            flat |= _flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value
    return flat


def parse_times(column: pl.Series, zone: ZoneInfo, day_first: bool | None = None) -> pl.Series:
    """Microseconds since the epoch, or null. Raises InputError if the date order is unclear."""
    values = clean_column(column.to_list())
    if needs_order(values):
        rows = ((f"row {number}", value) for number, value in enumerate(values, 1))
        day_first = settle_order(f"column {column.name!r}", rows, day_first)
    return pl.Series(column.name, parse_micros(values, zone, day_first), pl.Int64)


def parse_numbers(column: pl.Series) -> pl.Series:
    """Floats, or null. The decimal mark is a point unless the column proves it a comma."""
    values = clean_column(column.to_list())
    distinct = set(values)
    mark = "," if shown_decimal_marks(distinct) == {","} else "."
    numbers = {value: parse_number(value, mark) for value in distinct}
    return pl.Series(column.name, [numbers[value] for value in values], pl.Float64)
