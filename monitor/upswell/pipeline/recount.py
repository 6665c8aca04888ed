"""Count stored posts again with another model, so that weeks are compared by one ruler.

The posts are rescored without holding up ingest. Only the switch takes the write lock.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import polars as pl
from sqlalchemy import ColumnElement, Connection

from upswell.calendar import TICK
from upswell.pipeline.features import Featuriser
from upswell.pipeline.tally import combined, negated, tally
from upswell.store import bulk, counts, posts, state
from upswell.store.database import Store
from upswell.topics.model import Model

EVER = 10**5  # a week number past any post
_COLUMNS = (*posts.KEY, "week", "topic_id", *posts.SEGMENTS, "text", "vector")


@dataclass(frozen=True, eq=False)
class Movable:
    """The only posts that a change can move: those with these keys, and all in these ticks."""

    keys: pl.DataFrame
    ticks: frozenset[int]

    def __or__(self, other: "Movable") -> "Movable":
        return Movable(pl.concat([self.keys, other.keys]).unique(), self.ticks | other.ticks)


@dataclass(frozen=True, eq=False)
class Shortcut:
    """Before `until`, only the `movable` posts can score otherwise than under `old`."""

    old: Model
    movable: Movable
    until: int


class Recount:
    """Building one does the work; `apply` stores it."""

    def __init__(
        self,
        store: Store,
        featuriser: Featuriser,
        model: Model,
        weeks: tuple[int, int],
        shortcut: Shortcut | None = None,
    ) -> None:
        self._featuriser, self._model, self._weeks, self._shortcut = (
            featuriser,
            model,
            weeks,
            shortcut,
        )
        self._start, self._end = (store.calendar.midnight(day) for day in (weeks[0], weeks[1] + 7))
        self._moves: list[pl.DataFrame] = []
        self._tally: list[pl.DataFrame] = []
        with store.read() as connection:
            self._batch = state.read(connection).batch
            if shortcut:
                self._rescore(self._movable(connection, shortcut.movable))
            self._rescore(self._pages(connection, shortcut.until if shortcut else self._start))

    def apply(self, connection: Connection, version: int) -> None:
        """Switch the counts, in the caller's write transaction."""
        if (since := state.earliest_since(connection, self._batch)) is not None:
            self._rescore(self._pages(connection, since, posts.stored_after(self._batch)))
        if not self._shortcut:
            counts.clear(connection, *self._weeks)
        for rows in self._tally:
            counts.add(connection, rows)
        for moves in self._moves:
            posts.move(connection, moves)
        counts.note_recount(connection, *self._weeks, version)

    def _pages(
        self, connection: Connection, since: int, *more: ColumnElement[bool], until: int = 2**62
    ) -> Iterator[pl.DataFrame]:
        period = posts.between(max(since, self._start), min(until, self._end))
        return posts.pages(connection, _COLUMNS, posts.WITH_TEXT, period, *more)

    def _movable(self, connection: Connection, movable: Movable) -> Iterator[pl.DataFrame]:
        at = pl.col("created_at")
        keys = movable.keys.filter(at >= self._start, ~(at - at % TICK).is_in(list(movable.ticks)))
        for part in keys.iter_slices(bulk.PAGE_ROWS):
            yield posts.fetch(connection, part, _COLUMNS)
        firsts = sorted(tick for tick in movable.ticks if tick - TICK not in movable.ticks)
        lasts = sorted(tick for tick in movable.ticks if tick + TICK not in movable.ticks)
        for first, last in zip(firsts, lasts, strict=True):
            yield from self._pages(connection, first, until=last + TICK)

    def _rescore(self, pages: Iterable[pl.DataFrame]) -> None:
        for page in pages:
            if page.is_empty():
                continue
            corpus = self._featuriser.of(page).centred(self._model.mean)
            scores = self._model.score(corpus)
            rescored = page.with_columns(topic_id=scores.topic_ids)
            moved = rescored["topic_id"] != page["topic_id"]
            self._moves.append(rescored.select(*posts.KEY, "topic_id").filter(moved))
            changes = [tally(rescored, scores.proportions, self._model.topic_ids)]
            if self._shortcut:
                old = self._shortcut.old
                changes.append(negated(tally(page, old.score(corpus).proportions, old.topic_ids)))
            self._tally = [combined(*self._tally, *changes)]
