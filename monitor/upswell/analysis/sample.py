"""The posts that a study looks at, from a file or from the store, redacted either way."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from upswell.arrays import Flags
from upswell.calendar import DAY, Calendar
from upswell.pipeline.features import Featuriser
from upswell.pipeline.privacy import redact_batch
from upswell.settings import Settings, TextSettings
from upswell.store import posts as stored
from upswell.store.database import Store
from upswell.text.copies import copies, fingerprint
from upswell.text.redaction import pseudonymise
from upswell_connectors.errors import InputError
from upswell_connectors.files import posts_in
from upswell_connectors.ids import Occurrences
from upswell_connectors.mapped_file import MappedFile, quiet
from upswell_connectors.mapping import POST_FIELDS, Mapper, Plan
from upswell_connectors.posts import Posts
from upswell_connectors.records import Batch
from upswell_connectors.rules import Rules
from upswell_connectors.settings import FieldMapping
from upswell_connectors.sources import Source, find_sources, source_name

FIELDS = (*stored.SEGMENTS, "rating")
_KEYS = ("id", "author")  # to join or to group on
_NO_TIME = "2020-01-01T00:00:00Z"  # stands in, so that undated rows pass the rules for posts
_END_OF_TIME = 2**62


@dataclass(frozen=True)
class Sample:
    """Counted posts, oldest first. Those from a file with no times are in a seeded random order."""

    source: str
    posts: pl.DataFrame
    kept: tuple[str, ...]  # the names in the posts' `metadata`
    timed: bool
    text: TextSettings
    featuriser: Featuriser
    calendar: Calendar
    secret: bytes = field(repr=False)  # keys the authors' pseudonyms
    notes: tuple[str, ...] = ()  # what was left out, in words
    unused: tuple[str, ...] = ()  # the file's other columns

    def __len__(self) -> int:
        return self.posts.height

    @property
    def fields(self) -> list[str]:
        """The standard fields that some post has, and the kept ones."""
        return [name for name in FIELDS if self.posts[name].count()] + list(self.kept)

    def find(self, name: str, flag: str) -> str:
        """The field that the user means, in any letter case. `flag` is the option that named it."""
        fields = self.fields + [key for key in _KEYS if self.posts[key].count()]
        match = [f for f in fields if f == name] or [f for f in fields if f.lower() == name.lower()]
        if not match:
            hint = "" if self.unused else " A state has only those that were replayed with --keep."
            raise InputError(
                f"{flag}: {self.source} has no values in a column {name!r}. "
                f"The columns are: {', '.join([*fields, *self.unused])}.{hint}"
            )
        return match[0]

    def column(self, name: str, flag: str) -> pl.Series:
        """A field as text, in an unnamed series: Polars takes a name such as * for a pattern."""
        if (name := self.find(name, flag)) not in self.kept:
            return self.posts[name].cast(pl.String).alias("")
        records = (orjson.loads(record or "{}") for record in self.posts["metadata"])
        return pl.Series([record.get(name) for record in records], dtype=pl.String)

    def answers(self, name: str, flag: str) -> pl.Series:
        """A column that the text is to be judged by, and so must not be part of the text."""
        cells = self.column(name, flag)
        titled = (pl.col("text") + ". ").str.starts_with(pl.lit(cells) + ". ")
        if 2 * self.posts.select(titled.sum()).item() > cells.count():
            raise InputError(
                f"{flag}: the posts' text begins with column {name!r}, which gives it away. "
                "If it was read as their title, read or replay the file with --map title=''."
            )
        return cells

    def as_stored(self, name: str, cells: pl.Series) -> pl.Series:
        """Values from elsewhere as `column` would give them: an author as a pseudonym."""
        return pseudonymise(cells, self.secret).cast(pl.String) if name == "author" else cells

    def only(self, wanted: Flags) -> "Sample":
        return replace(self, posts=self.posts.filter(wanted))

    def require(self, least: int, what: str = "usable posts") -> None:
        if len(self) < least:
            raise InputError(
                f"{self.source} has {len(self):,} {what}; this study needs at least {least}. "
                "Give it a file with more, or replay more into the state."
            )


def from_store(store: Store, source: str, limit: int) -> Sample:
    """The latest `limit` posts that still have their text."""
    with store.read() as connection:
        keys = stored.latest(connection, _END_OF_TIME, limit + 1)
        columns = (*stored.KEY, "author", "text", "vector", *FIELDS, "metadata")
        posts = stored.fetch(connection, keys.tail(limit), columns)
        kept = tuple(stored.metadata_names(connection))
    notes = (_limited(limit, timed=True),) * (keys.height > limit)
    featuriser = Featuriser(store.text)
    return Sample(
        source, posts, kept, True, store.text, featuriser, store.calendar, store.secret, notes
    )


def from_file(
    path: Path,
    mapping: FieldMapping,
    settings: Settings,
    limit: int,
    seed: int = 0,
    report: Callable[[str], None] = quiet,
) -> Sample:
    """The latest `limit` posts that the monitor would count. Columns that it lacks are left out."""
    calendar = Calendar(settings.time.zone, settings.time.week_start)
    rules = Rules(calendar.zone, datetime.now(UTC), mapping.day_first)
    secret, rng = secrets.token_bytes(), np.random.default_rng(seed)
    held: list[pl.DataFrame] = []
    plans: list[Plan] = []
    read, rejected, timed = 0, 0, True
    for source in find_sources([path], report):
        if source.in_folder and _mapped(source, mapping).holds_other_kind():
            continue
        plans += (found := _plans(source, mapping))
        present = mapping.model_copy(update={"metadata": _kept(found)})
        if _lacks_only_times(found, mapping):
            batches, timed = _undated(_mapped(source, present), rules), False
        else:
            batches = posts_in(MappedFile(source, Mapper("post", present), report), rules)
        for batch in batches:
            read, rejected = read + batch.posts.height, rejected + len(batch.rejects)
            posts = redact_batch(replace(batch, rejects=[]), secret).posts
            posts = pl.concat([*held, posts.with_columns(draw=rng.random(posts.height))])
            same = stored.KEY if timed else ("id", "text")
            posts = posts.unique(same, keep="first", maintain_order=True)
            held = [posts.sort(stored.KEY if timed else "draw").tail(limit)]
    if not held or held[0].is_empty():
        raise InputError(f"{path}: there is no post with text. Name its column with --map text=.")

    posts, featuriser = held[0], Featuriser(settings.text)
    if not timed:  # moments of their own within one day keep the order, and every key distinct
        posts = posts.with_columns(created_at=pl.int_range(pl.len()) + DAY)
    notes = [_limited(limit, timed)] * (posts.height == limit < read)
    features = featuriser.of(posts)
    posts = fingerprint(
        featuriser.with_vectors(posts, features), featuriser.lexicon, features.words
    )
    apart = copies(posts, posts.clear())
    repeats = int(apart.sum()) + (0 if notes else read - posts.height)
    if rejected or repeats:
        notes.append(f"Left out: {rejected:,} unreadable rows and {repeats:,} repeats or copies.")
    return Sample(
        source=source_name(path),
        posts=posts.filter(~apart),
        kept=tuple(_kept(plans)),
        timed=timed,
        text=settings.text,
        featuriser=featuriser,
        calendar=calendar,
        secret=secret,
        notes=tuple(notes),
        unused=_unused(plans),
    )


def _limited(limit: int, timed: bool) -> str:
    which = f"the latest {limit:,} posts" if timed else f"{limit:,} posts drawn at random"
    return f"Only {which} are studied; --limit changes that."


def _mapped(source: Source, mapping: FieldMapping) -> MappedFile:
    return MappedFile(source, Mapper("post", mapping), quiet)


def _plans(source: Source, mapping: FieldMapping) -> list[Plan]:
    """How the file's records are laid out. It is read only until every kept column has shown."""
    plans: dict[Plan, None] = {}
    for raw in _mapped(source, mapping).chunks():
        plans |= dict.fromkeys(raw.plans)
        if set(mapping.metadata) <= {*POST_FIELDS, *_kept(list(plans))}:
            break
    return list(plans)


def _lacks_only_times(plans: Sequence[Plan], mapping: FieldMapping) -> bool:
    """Any other fault is left for `posts_in` to name."""
    named = {name for name, path in Mapper("post", mapping).named().items() if path}
    found = {name for plan in plans for name in plan.paths}
    return named <= found and "created_at" not in found and bool(found & {"text", "title"})


def _kept(plans: Sequence[Plan]) -> list[str]:
    return list({name: None for plan in plans for name in plan.metadata})


def _unused(plans: Sequence[Plan]) -> tuple[str, ...]:
    used = {path[0] for plan in plans for paths in plan.paths.values() for path in paths}
    used |= {path[0] for plan in plans for path in plan.metadata.values()}
    return tuple({name: None for plan in plans for name in plan.names if name not in used})


def _undated(file: MappedFile, rules: Rules) -> Iterator[Batch]:
    seen = Occurrences()
    for raw in file.chunks():
        raw.columns["created_at"] = [_NO_TIME] * len(raw)
        posts = Posts()
        posts.add(raw, rules, seen)
        yield posts.batch()
