"""Spare the evaluator from reading back the posts that ingest, in this process, has just stored."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.arrays import Floats
from upswell.store import posts
from upswell.text.corpus import Corpus
from upswell.trends.window import thinned

_HELD_POSTS = 64_000
_COLUMNS = (*posts.KEY, "batch", "author", "channel", "wording", "long", "row")


@dataclass(frozen=True, eq=False)
class _Batch:
    counted: pl.DataFrame  # `row` is a post's place in the corpus
    corpus: Corpus
    mean: Floats
    latest: int


class Handover:
    """A cache that one thread fills and another reads. A miss only costs time."""

    def __init__(self) -> None:
        self._batches: deque[_Batch] = deque(maxlen=200)

    def put(self, counted: pl.DataFrame, corpus: Corpus, mean: Floats) -> None:
        """For posts whose transaction has committed."""
        latest = int(counted["created_at"].to_numpy().max(initial=0))
        self._batches.append(_Batch(counted.select(_COLUMNS), corpus, mean, latest))
        while sum(len(batch.corpus) for batch in self._batches) > _HELD_POSTS:
            self._batches.popleft()

    def get(
        self, connection: Connection, start: int, end: int, mean: Floats
    ) -> tuple[pl.DataFrame, Corpus] | None:
        """What the window would load for a period, or None unless all of its posts are held."""
        recent = (batch for batch in self._batches.copy() if batch.latest >= start)
        held = [batch for batch in recent if np.array_equal(batch.mean, mean)]
        if not held:
            return None
        firsts = np.cumsum([0, *(len(batch.corpus) for batch in held[:-1])]).tolist()
        rows = pl.concat(
            batch.counted.with_columns(pl.col("row") + first)
            for batch, first in zip(held, firsts, strict=True)
        ).filter(pl.col("created_at").is_between(start, end, closed="left"))
        stored = posts.count(connection, posts.between(start, end), most=rows.height + 1)
        if stored != rows.height or not stored:
            return None
        rows = thinned(rows.sort(posts.KEY).with_columns(weight=1.0))
        return rows, Corpus.joined([batch.corpus for batch in held]).take(rows["row"].to_numpy())
