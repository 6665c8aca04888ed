"""Posts in every form that the methods take, over one vocabulary, so that scores compare."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from upswell.analysis.bags import bags_of
from upswell.arrays import Floats, Ints, unit
from upswell.pipeline.features import Featuriser, authors_of
from upswell.topics.model import Model
from upswell.topics.vocabulary import Vocabulary


@dataclass(frozen=True)
class Reader:
    """Knows the training posts' words, through a model that has no topics."""

    featuriser: Featuriser
    vocabulary: Model

    @classmethod
    def of(cls, featuriser: Featuriser, training: pl.DataFrame) -> "Reader":
        features = featuriser.of(training)
        model = Vocabulary().grow(
            Model.empty(features.mean()), featuriser.lexicon, features.words, authors_of(training)
        )
        # A phrase always occurs with its own words, which would flatter coherence and perplexity.
        single = [" " not in spelling for spelling in model.spellings]
        words = model.with_terms(model.terms[single], list(compress(model.spellings, single)))
        return cls(featuriser, words)

    @property
    def words(self) -> tuple[str, ...]:
        return self.vocabulary.spellings

    def read(self, posts: pl.DataFrame) -> "Documents":
        corpus = self.featuriser.of(posts).centred(self.vocabulary.mean)
        vectors = unit(corpus.vectors.astype(np.float32))
        return Documents(self, posts, bags_of(corpus.terms, self.vocabulary), vectors)


@dataclass(frozen=True)
class Documents:
    reader: Reader
    posts: pl.DataFrame
    bags: csr_matrix
    vectors: Floats
    pools: Ints | None = None  # posts with the same number are one document to a word-based method

    def __len__(self) -> int:
        return self.posts.height

    def take(self, rows: Ints) -> "Documents":
        return replace(
            self,
            posts=self.posts[rows],
            bags=self.bags[rows],
            vectors=self.vectors[rows],
            pools=None if self.pools is None else self.pools[rows],
        )

    def pooled(self) -> csr_matrix:
        """The documents that a word-based method learns from. None is empty."""
        bags = self.bags if self.pools is None else csr_matrix(sum_by(self.pools, self.bags))
        return bags[bags.getnnz(axis=1) > 0]

    def halves(self, rng: np.random.Generator) -> tuple["Documents", csr_matrix]:
        """Each post of two words or more as half of its words, and the bag of the other half."""
        whole = self.bags[self.bags.getnnz(axis=1) >= 2]
        hidden, texts = whole.copy(), []
        for start, end in zip(hidden.indptr, hidden.indptr[1:], strict=False):
            shown = start + rng.permutation(end - start)[: (end - start + 1) // 2]
            hidden.data[shown] = 0
            texts.append(". ".join(self.reader.words[word] for word in hidden.indices[shown]))
        hidden.eliminate_zeros()
        # Written out and read again, so that a post's vector knows nothing of its hidden half.
        rewritten = self.reader.read(pl.DataFrame({"text": texts}, {"text": pl.String}))
        return replace(rewritten, bags=whole - hidden), hidden


def sum_by(groups: Ints, rows: csr_matrix | Floats) -> csr_matrix | Floats:
    """The sum of each group's rows, in the order of the groups' numbers."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return csr_matrix((np.ones(len(groups)), (numbers, np.arange(len(groups))))) @ rows
