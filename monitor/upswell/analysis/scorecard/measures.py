"""What the scorecard measures. A measure is None where it is not defined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.topic_coherence import direct_confirmation_measure as confirmation
from gensim.topic_coherence import segmentation
from gensim.topic_coherence.probability_estimation import p_boolean_document
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_matrix
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from upswell.analysis.scorecard.methods import NO_TOPIC
from upswell.arrays import Floats, Ints

TOP_WORDS = 10

TopWords = list[list[int]]  # for each topic, its heaviest words


def top_words(weights: Floats) -> TopWords:
    """A word that has no more than its topic's smoothing is not one of that topic's words."""
    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :TOP_WORDS]
    floors = weights.min(axis=1) * 1.001
    return [
        top[row[top] > floor].tolist()
        for top, row, floor in zip(heaviest, weights, floors, strict=True)
    ]


class Coherence:
    """gensim's measures, with one post as the window in which words occur together."""

    def __init__(self, bags: csr_matrix) -> None:
        every_word = [[(word, word) for word in range(bags.shape[1])]]
        corpus = Sparse2Corpus(bags, documents_columns=False)
        self._counts = p_boolean_document(corpus, every_word)

    def npmi(self, topics: TopWords) -> float | None:
        # It is symmetric, so each pair once is enough.
        return _mean(confirmation.log_ratio_measure(_pairs(topics), self._counts, normalize=True))

    def umass(self, topics: TopWords) -> float | None:
        return _mean(confirmation.log_conditional_probability(_pairs(topics), self._counts))


def _pairs(topics: TopWords) -> list[list[tuple[int, int]]]:
    return list(segmentation.s_one_pre([words for words in topics if len(words) > 1]))


def diversity(topics: TopWords) -> float | None:
    """The share of all topics' top words that are different."""
    words = [word for top in topics for word in top]
    return len(set(words)) / len(words) if words else None


def exclusivity(weights: Floats, topics: TopWords) -> float | None:
    """How much of a top word's weight, over all topics, lies in its own."""
    rates = weights / weights.sum(axis=1, keepdims=True).clip(1e-12)
    shares = rates / rates.sum(axis=0).clip(1e-12)
    return _mean([row[top].mean() for row, top in zip(shares, topics, strict=True) if top])


def stability(first: TopWords, second: TopWords) -> float | None:
    """The mean Jaccard overlap of top words, once the two fits' topics are paired one to one.

    A topic that is left without a partner counts as 0.
    """
    ours, theirs = ([set(top) for top in fit if top] for fit in (first, second))
    if not ours or not theirs:
        return 0.0 if ours or theirs else None
    overlap = np.array([[len(a & b) / len(a | b) for b in theirs] for a in ours])
    return float(overlap[linear_sum_assignment(overlap, maximize=True)].sum() / max(overlap.shape))


def perplexity(
    mix: Floats, weights: Floats, shown: csr_matrix, hidden: csr_matrix, usual: Floats
) -> float | None:
    """How surprising each post's `hidden` words are, given the mix inferred from those `shown`.

    A word counts once in a post, so the shown words' probability is shared among the others.
    A post with no mix is predicted by the `usual` frequency of each word.
    """
    if not hidden.nnz:
        return None
    totals = mix.sum(axis=1, keepdims=True)
    mix = np.hstack([mix / totals.clip(1e-30), totals == 0])
    weights = np.vstack([weights, usual])
    spent = np.sum(mix * (shown @ weights.T), axis=1)
    rows, words = hidden.nonzero()
    chances = sum(share[rows] * row[words] for share, row in zip(mix.T, weights, strict=True))
    return float(np.exp(-np.log(chances / (1 - spent[rows])).mean()))


@dataclass(frozen=True)
class Agreement:
    nmi: float
    ami: float  # corrected for chance, which NMI is not: more topics raise NMI by themselves
    accuracy: float  # with each topic matched to one label at most


def agreement(topics: Ints, labels: Ints) -> Agreement:
    """Posts with no topic are one more cluster for NMI and AMI, and wrong for accuracy."""
    placed = topics != NO_TOPIC
    table = contingency_matrix(labels[placed], topics[placed])
    return Agreement(
        float(normalized_mutual_info_score(labels, topics)),
        float(adjusted_mutual_info_score(labels, topics)),
        float(table[linear_sum_assignment(table, maximize=True)].sum() / len(labels)),
    )


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None
