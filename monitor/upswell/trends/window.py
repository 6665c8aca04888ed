"""The recent posts that the scan looks at, in time order and in bounded memory."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from upswell.arrays import Ints, compiled
from upswell.calendar import HOUR, TICK, WEEK
from upswell.text.corpus import Corpus
from upswell.text.rows import Rows
from upswell.text.tokens import FLAG_BITS

HISTORY = 8 * WEEK
SPANS = HOUR * np.array([1, 4, 12, 24, 36, 48, 72, 120, 168])
POSTS_PER_TICK = 320  # a busier tick is sampled
POSTS_PER_DATE = 10_000  # posts that carry only a date all fall in one tick
_BUCKETS = 2**19
_ROOM = 1_000_000  # reserved, not touched: memory is used only as posts arrive


def thinned(posts: pl.DataFrame) -> pl.DataFrame:
    """Sample each busy tick by a hash of the ids. A row then stands for `weight` posts.

    Thinning a thinned frame again, with more rows added, gives the same as thinning them at once.
    """
    at, weight = pl.col("created_at"), pl.col("weight")
    tick = at // TICK
    if posts.select(tick.rle().struct.field("len").max() <= POSTS_PER_TICK).item() is not False:
        return posts
    room = pl.when(at.min() == at.max()).then(POSTS_PER_DATE).otherwise(POSTS_PER_TICK)
    return posts.with_columns(
        weight=(weight.sum() / pl.min_horizontal(pl.len(), room)).over(tick),
        kept=(pl.col("id").hash().rank("ordinal") <= room).over(tick),
    ).filter("kept").drop("kept")  # fmt: skip


class Window:
    """Rows `start` to `end` are visible. Later ones are loaded, but lie in the future."""

    def __init__(self, dimensions: int, room: int = _ROOM) -> None:
        self.start = self.end = self._size = 0
        self.now = 0
        self.times = np.empty(room, np.int64)
        self.ids = np.empty(room, np.dtypes.StringDType())
        self.batches = np.empty(room, np.int64)
        self.authors = np.empty(room, np.int64)  # 0 where there is none
        self.wordings = np.empty(room, np.int64)  # 0 unless the post is long
        self.channels = np.empty(room, np.int32)
        self.weights = np.empty(room, np.float32)
        self.vectors = np.empty((room, dimensions), np.int8)
        self._term_ends = np.zeros(room, np.int64)  # one row ahead, so they are the starts too
        self._terms = np.empty(32 * room, np.uint32)
        self._channel_numbers: dict[str | None, int] = {}
        # How many posts use each (hashed) term: in each span, and then in the whole history.
        self.term_counts = np.zeros((_BUCKETS, len(SPANS) + 1), np.int32)
        self.span_starts: Ints = np.zeros(len(SPANS) + 1, np.int64)

    def __len__(self) -> int:
        return self.end - self.start

    @property
    def terms(self) -> Rows:
        return Rows(self._term_ends, self._terms)

    def corpus(self, first: int, last: int) -> Corpus:
        starts = self._term_ends[first : last + 1]
        terms = Rows(starts - starts[0], self._terms[starts[0] : starts[-1]])
        return Corpus(terms, self.vectors[first:last])

    def take(self, rows: Ints) -> Corpus:
        return Corpus(self.terms.take(rows), self.vectors[rows])

    def keys(self, rows: Ints) -> pl.DataFrame:
        ids = pl.Series(self.ids[rows].tolist(), dtype=pl.String)
        return pl.DataFrame({"created_at": self.times[rows], "id": ids})

    def row_at(self, moment: int) -> int:
        """The first visible row at or after a moment."""
        return self.start + int(np.searchsorted(self.times[self.start : self.end], moment))

    def posts_between(self, first: int, last: int) -> float:
        return float(self.weights[first:last].sum(dtype=np.float64))

    def sampled_ticks(self) -> frozenset[int]:
        """The start of each tick that has posts which are not held."""
        visible = slice(self.start, self.end)
        return frozenset(
            (np.unique(self.times[visible][self.weights[visible] > 1] // TICK) * TICK).tolist()
        )

    def append(self, posts: pl.DataFrame, corpus: Corpus) -> None:
        """Load posts that are no older than any held. Row numbers may change."""
        self._make_room(posts.height, len(corpus.terms.values))
        first, last = self._size, self._size + posts.height
        channels = self._channel_numbers
        self.times[first:last] = posts["created_at"].to_numpy()
        self.ids[first:last] = posts["id"].to_list()
        self.batches[first:last] = posts["batch"].to_numpy()
        self.authors[first:last] = posts["author"].fill_null(0).to_numpy()
        self.wordings[first:last] = posts["wording"].to_numpy() * posts["long"].to_numpy()
        self.channels[first:last] = [
            channels.setdefault(c, len(channels)) for c in posts["channel"].to_list()
        ]
        self.weights[first:last] = posts["weight"].to_numpy()
        self.vectors[first:last] = corpus.vectors
        used = self._term_ends[first]
        self._term_ends[first + 1 : last + 1] = used + corpus.terms.starts[1:]
        self._terms[used : self._term_ends[last]] = corpus.terms.values
        self._size = last

    def move_to(self, now: int) -> None:
        """Show the posts before `now`, and forget those that have left the history."""
        edges = np.searchsorted(self.times[: self._size], now - _REACH)
        self._recount(edges[:-1], int(edges[-1]))
        self.now = now

    def rewind(self, moment: int) -> None:
        """Drop the posts from a moment on, so that they can be loaded again with late ones."""
        self._size = self.row_at(moment)
        self._recount(np.minimum(self.span_starts, self._size), self._size)

    def _recount(self, starts: Ints, end: int) -> None:
        _slide(
            self.term_counts, self._term_ends, self._terms, self.span_starts, self.end, starts, end
        )
        self.span_starts, self.start, self.end = starts, int(starts[-1]), end

    def _make_room(self, posts: int, terms: int) -> None:
        columns = (
            "times",
            "ids",
            "batches",
            "authors",
            "wordings",
            "channels",
            "weights",
            "vectors",
        )
        if (gone := self.start) > self._size // 32:
            for name in columns:
                _shift(getattr(self, name), gone, self._size)
            terms_gone = int(self._term_ends[gone])
            _shift(self._terms, terms_gone, int(self._term_ends[self._size]))
            _shift(self._term_ends, gone, self._size + 1)
            self.start, self.end, self._size = 0, self.end - gone, self._size - gone
            self._term_ends[: self._size + 1] -= terms_gone
            self.span_starts = self.span_starts - gone
        for name in (*columns, "_term_ends"):
            setattr(self, name, _grown(getattr(self, name), self._size + 1, posts))
        self._terms = _grown(self._terms, int(self._term_ends[self._size]), terms)


_REACH = np.array([*SPANS, HISTORY, 0])


def _shift(array: NDArray[Any], first: int, last: int) -> None:
    """Move rows to the front, in pieces that do not overlap: NumPy would copy them all first."""
    for at in range(first, last, max(first, 1)):
        end = min(at + first, last)
        array[at - first : end - first] = array[at:end]


def _grown(array: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    if used + more <= len(array):
        return array
    larger = np.empty((2 * (used + more), *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


@compiled
def _slide(
    counts: Ints, ends: Ints, terms: Ints, starts: Ints, end: int, new_starts: Ints, new_end: int
) -> None:
    mask, step = len(counts) - 1, 1 if new_end > end else -1
    for term in terms[ends[min(end, new_end)] : ends[max(end, new_end)]]:
        row = counts[term >> FLAG_BITS & mask]
        for span in range(len(row)):
            row[span] += step
    for span in range(len(starts)):
        old, new = starts[span], new_starts[span]
        step = -1 if new > old else 1
        for term in terms[ends[min(old, new)] : ends[max(old, new)]]:
            counts[term >> FLAG_BITS & mask, span] += step
