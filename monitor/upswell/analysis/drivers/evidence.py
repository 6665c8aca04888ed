"""Gathers what the study needs of each post, and refuses what could only mislead."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from upswell.analysis.drivers.leaks import refuse_leak
from upswell.analysis.drivers.target import Target
from upswell.analysis.drivers.traits import Trait, joined
from upswell.analysis.drivers.tree import LEAST_CASES
from upswell.analysis.sample import Sample
from upswell.arrays import Flags
from upswell.store.posts import SEGMENTS
from upswell.text.redaction import PLACEHOLDERS
from upswell_connectors.errors import InputError

LEAST_POSTS = 100
LENGTH = "length in words"


@dataclass(frozen=True)
class Question:
    target: Target
    keep: Sequence[str] = ()  # further columns to explain the target with
    ignore: Sequence[str] = ()
    join: Path | None = None
    on: str = ""  # the posts' column, then "=" and the table's if that has another name
    cap: str = ""  # a column, then "=" and the most posts for one value if that is given
    seed: int = 0

    @property
    def columns(self) -> list[str]:
        """Those that a file must be read with."""
        names = (self.target.column, *self.keep, _halves(self.on)[0], _halves(self.cap)[0])
        return [name for name in names if name]


@dataclass(frozen=True)
class Evidence:
    """The posts whose target is known."""

    sample: Sample
    cases: Flags
    traits: list[Trait]
    length: Trait | None
    notes: list[str]


def gather(sample: Sample, question: Question, offered: Sequence[str]) -> Evidence:
    """`offered` are kept columns to use even if the question does not name them."""
    sample.require(LEAST_POSTS)
    target, notes = question.target, list(sample.notes)
    traits = _own_traits(sample, question, offered)
    notes += _redactions(sample, [trait.name for trait in traits])
    if question.join:
        on, key = _halves(question.on)
        more, note = joined(sample, question.join, on, key or on)
        taken = {trait.name for trait in traits}
        traits += [Trait(t.name + " (joined)" * (t.name in taken), t.values) for t in more]
        notes.append(note)
    length = Trait(LENGTH, sample.posts["text"].str.count_matches(r"\S+"))
    ignored = _ignored(question.ignore, [*traits, length])

    answers = target.of(sample)
    studied = answers.is_not_null().to_numpy()
    if answers.has_nulls():
        notes.append(f"Left out: {answers.null_count():,} posts where the target is unknown.")
    if question.cap:
        studied, note = _capped(sample, question, studied)
        notes.append(note)
    sample, cases = sample.only(studied), answers.filter(studied).to_numpy()
    sample.require(LEAST_POSTS, f"posts to study for the target {target}")
    _require_both_classes(cases, target)
    traits = [trait.only(studied) for trait in traits if trait.name not in ignored]
    for trait in traits:
        refuse_leak(trait, cases, str(target))
    if sample.unused:
        notes.append(f"Columns not used: {', '.join(sample.unused)}. Add one with --keep COLUMN.")
    return Evidence(
        sample, cases, traits, None if LENGTH in ignored else length.only(studied), notes
    )


def _own_traits(sample: Sample, question: Question, offered: Sequence[str]) -> list[Trait]:
    """The rating is another outcome and no fact about a customer, so it must be asked for."""
    names = [name for name in sample.fields if name in (*SEGMENTS, *offered)]
    names += [sample.find(name, "--keep") for name in question.keep]
    columns = {name: sample.column(name, "--keep") for name in names}
    if not question.target.from_text:
        columns.pop(sample.find(question.target.column, "--target"), None)
    # A file's "country" is read as the region. If it is kept as well, its own name serves.
    kept = [cells for name, cells in columns.items() if name not in SEGMENTS]
    return [
        Trait.of(name, cells)
        for name, cells in columns.items()
        if not (name in SEGMENTS and any(map(cells.equals, kept)))
    ]


def _redactions(sample: Sample, names: Sequence[str]) -> list[str]:
    counts = {n: sample.column(n, "--keep").str.contains(PLACEHOLDERS).sum() for n in names}
    return [
        f"{count:,} values of {name!r} are redacted. If they are figures, use a larger unit."
        for name, count in counts.items()
        if count
    ]


def _ignored(names: Sequence[str], traits: Sequence[Trait]) -> set[str]:
    known = {trait.name.lower(): trait.name for trait in traits} | {"length": LENGTH}
    known |= {trait.name: trait.name for trait in traits}
    if unknown := [name for name in names if name.lower() not in known]:
        raise InputError(
            f"--ignore: the study uses no column {unknown[0]!r}. "
            f"It uses: {', '.join(trait.name for trait in traits)}."
        )
    return {known.get(name) or known[name.lower()] for name in names}


def _capped(sample: Sample, question: Question, studied: Flags) -> tuple[Flags, str]:
    """Thin the large groups at random, with no look at the target."""
    name, written = _halves(question.cap)
    values = Trait.of(name, sample.column(name, "--cap")).values.set(pl.Series(~studied), None)
    sizes = values.drop_nulls().unique_counts().sort(descending=True)
    if written and not (written.isdecimal() and int(written)):
        raise InputError(f"--cap {question.cap}: write the most posts as a number, {name}=500.")
    if not written and len(sizes) < 2:
        raise InputError(f"--cap {name}: the column has only one value. Name another.")
    most = int(written) if written else int(sizes[1:].sum())
    draws = np.random.default_rng(question.seed).random(len(values))
    frame = pl.DataFrame({"value": values, "draw": draws})
    within = pl.col("value").is_null() | (pl.col("draw").rank().over("value") <= most)
    kept = studied & frame.select(within).to_series().to_numpy()
    dropped = int(studied.sum() - kept.sum())
    return kept, f"Each {name} is capped at {most:,} posts, which leaves out {dropped:,}."


def _require_both_classes(cases: Flags, target: Target) -> None:
    count = int(cases.sum())
    if count in (0, len(cases)):
        raise InputError(
            f"--target: {target} holds for {'every' if count else 'no'} post, so there is only one "
            "class and nothing to explain. Choose a target that divides the posts."
        )
    if min(count, len(cases) - count) < LEAST_CASES:
        raise InputError(
            f"--target: {target} holds for {count:,} of {len(cases):,} posts, and each class needs "
            f"at least {LEAST_CASES}. Move the limit, or give more posts."
        )


def _halves(written: str) -> tuple[str, str]:
    name, _, rest = written.partition("=")
    return name.strip(), rest.strip()
