"""Posts as the model and the scan see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from upswell.arrays import Flags, Floats, Ints
from upswell.text.rows import Rows
from upswell.text.vectors import cosines

NO_TERM = -1
OUT_OF_REACH = 2.0  # a cosine that no post has


@dataclass(frozen=True)
class Corpus:
    terms: Rows
    vectors: Ints  # centred

    def __len__(self) -> int:
        return len(self.vectors)

    @classmethod
    def joined(cls, parts: Sequence["Corpus"]) -> "Corpus":
        terms = Rows.followed_by(*(part.terms for part in parts))
        return cls(terms, np.concatenate([part.vectors for part in parts]))

    def take(self, posts: Ints) -> "Corpus":
        return Corpus(self.terms.take(posts), self.vectors[posts])

    def having(self, term: int) -> Flags:
        flags = np.zeros(len(self), np.bool_)
        places = np.flatnonzero(self.terms.values == term)
        flags[np.searchsorted(self.terms.starts, places, side="right") - 1] = True
        return flags


@dataclass(frozen=True)
class Signature:
    """Which posts are about one narrow subject: those near a direction, or with a telling term."""

    direction: Floats  # of length 1
    reach: float  # the least cosine
    term: int = NO_TERM
    firm: bool = False  # the analyst's: it takes its posts even from a closer learned topic

    def matches(self, corpus: Corpus) -> Flags:
        near: Flags = cosines(corpus.vectors, self.direction[None])[:, 0] >= np.float32(self.reach)
        return near if self.term == NO_TERM else near | corpus.having(self.term)
