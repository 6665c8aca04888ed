"""What is known of a post beside its topics: its metadata, and the table that the user joins."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from upswell.analysis.sample import Sample
from upswell.arrays import Flags, Floats
from upswell.text.redaction import redact
from upswell_connectors.cells import whole_numbers
from upswell_connectors.errors import InputError
from upswell_connectors.files import parse_numbers, read_table

LEAST_POSTS = 20  # fewer make no segment: the figures would be noise, and could point at a person
MOST_VALUES = 30  # of one column, commonest first
_SHOWN = 3


@dataclass(frozen=True)
class Trait:
    """One column, as numbers or as text, with nulls where it is unknown."""

    name: str
    values: pl.Series

    @classmethod
    def of(cls, name: str, cells: pl.Series) -> "Trait":
        """Numbers, if most of the different values are numbers and the name is not an id's."""
        distinct = cells.drop_nulls().unique()
        if 2 * parse_numbers(distinct).count() > len(distinct) and not _is_code(name):
            return cls(name, parse_numbers(cells))
        # Values that differ only in case take their commonest spelling.
        spelled = cells.to_frame("cell").with_columns(key=pl.col("cell").str.to_lowercase())
        return cls(name, spelled.select(pl.col("cell").mode().min().over("key")).to_series())

    @property
    def numeric(self) -> bool:
        return self.values.dtype.is_numeric()

    def only(self, wanted: Flags) -> "Trait":
        return Trait(self.name, self.values.filter(wanted))

    def numbers(self) -> Floats:
        return self.values.cast(pl.Float64).to_numpy()

    def groups(self) -> Iterator[tuple[str, Flags]]:
        """The common values of a text column, and which posts have each."""
        counts = self.values.drop_nulls().alias("value").value_counts()
        counts = counts.filter(pl.col("count").is_between(LEAST_POSTS, len(self.values) - 1))
        for value in counts.sort("count", "value", descending=[True, False])["value"][:MOST_VALUES]:
            yield value, self.values.eq_missing(value).to_numpy()

    def segments(self) -> Iterator[tuple[str, Flags]]:
        """The groups or, for a number, the posts above its median."""
        if not self.numeric:
            yield from self.groups()
        elif self.values.count():
            numbers = self.numbers()
            known = numbers[~np.isnan(numbers)]
            upper = known[known > np.median(known)]
            start = upper.min() if len(upper) else known.max()
            if LEAST_POSTS <= np.sum(known >= start) < len(known):
                yield f"{number(start)} or more", numbers >= start


def number(value: float) -> str:
    """Exactly as the file had it, so that a rule's limit selects the posts that it counts."""
    return f"{value:,.15g}"


def _is_code(name: str) -> bool:
    return bool(re.search(r"(?i)(^|[\W_])(id|sku|code|zip)$|^(product|region|channel)$", name))


def joined(sample: Sample, path: Path, on: str, key: str) -> tuple[list[Trait], str]:
    """The columns of a table whose `key` column matches the posts' `on`, and a note on it."""
    ours, table = sample.column(on, "--on"), read_table(path)
    columns = {values.name: values.alias("") for values in table}
    found = [n for n in columns if n == key] or [n for n in columns if n.lower() == key.lower()]
    if not found:
        raise InputError(
            f"--on: {path} has no column {key!r}. Its columns are: {', '.join(columns)}. "
            f"Name the one that matches with --on {on}=COLUMN."
        )
    theirs = columns.pop(found[0])
    if not columns:
        raise InputError(f"--join: {path} has no column beside {key!r}, so it adds nothing.")
    rows: dict[str, int] = {}
    rest = list(zip(*columns.values(), strict=True))
    for row, value in enumerate(_keys(sample.as_stored(sample.find(on, "--on"), theirs))):
        if value and rest[rows.setdefault(value, row)] != rest[row]:
            raise InputError(
                f"--join: {path} has different rows for {theirs[row]!r} in column {key!r}. "
                "Keep one row for each value."
            )
    matches = pl.Series([rows.get(value) for value in _keys(ours)], dtype=pl.UInt32)
    if not matches.count():
        raise InputError(
            f"--join: no value of {on!r} in the posts ({_examples(ours)}) matches column {key!r} "
            f"of {path} ({_examples(theirs)}). Spell them alike, or change --on."
        )
    note = f"{path} matches {matches.count():,} of {len(matches):,} posts on {on!r}."
    if (missed := ours.filter(matches.is_null())).count():
        note += f" It lacks {_examples(missed)}."
    traits = [Trait.of(name, values) for name, values in columns.items()]
    return [
        Trait(t.name, (t.values if t.numeric else redact(t.values)).gather(matches)) for t in traits
    ], note


def _keys(cells: pl.Series) -> Sequence[str]:
    return whole_numbers([" ".join(cell.casefold().split()) for cell in cells.fill_null("")])


def _examples(cells: pl.Series) -> str:
    counts = cells.drop_nulls().alias("value").value_counts()
    commonest = redact(counts.sort("count", "value", descending=[True, False])["value"][:_SHOWN])
    rest = f" and {counts.height - _SHOWN:,} more" if counts.height > _SHOWN else ""
    return ", ".join(repr(value[:40]) for value in commonest) + rest or "no values"
