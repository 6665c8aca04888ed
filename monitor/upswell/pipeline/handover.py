"""Spare the evaluator from featurising posts that ingest, in the same process, has just done."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import polars as pl

from upswell.arrays import Floats
from upswell.store.posts import KEY
from upswell.text.corpus import Corpus

_HELD_POSTS = 64_000


@dataclass(frozen=True, eq=False)
class _Batch:
    number: int
    posts: pl.DataFrame  # the key, `row` in the corpus, `wording` and `long`
    corpus: Corpus
    mean: Floats


class Handover:
    """A cache that one thread fills and another reads. A miss only costs time."""

    def __init__(self) -> None:
        self._batches: deque[_Batch] = deque(maxlen=200)

    def put(self, number: int, posts: pl.DataFrame, corpus: Corpus, mean: Floats) -> None:
        self._batches.append(
            _Batch(number, posts.select(*KEY, "row", "wording", "long"), corpus, mean)
        )
        while sum(len(batch.corpus) for batch in self._batches) > _HELD_POSTS:
            self._batches.popleft()

    def get(self, posts: pl.DataFrame, mean: Floats) -> tuple[pl.DataFrame, Corpus] | None:
        """These posts with their fingerprints, and their corpus; None unless all are held."""
        wanted = set(posts["batch"].unique())
        held = [
            b for b in self._batches.copy() if b.number in wanted and np.array_equal(b.mean, mean)
        ]
        if len(held) != len(wanted):
            return None
        firsts = np.cumsum([0, *(len(batch.corpus) for batch in held)]).tolist()
        rows = pl.concat(
            b.posts.with_columns(pl.col("row") + n) for b, n in zip(held, firsts, strict=False)
        )
        found = posts.join(rows, on=KEY, maintain_order="left")
        if found.height != posts.height:
            return None
        return found, Corpus.joined([batch.corpus for batch in held]).take(found["row"].to_numpy())
