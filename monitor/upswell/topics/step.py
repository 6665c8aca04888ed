"""The LDA step: CVB0 on each post, with the topics held fixed.

Asuncion, Welling, Smyth and Teh (2009), "On smoothing and inference for topic models".
"""

import numpy as np

from upswell.arrays import Floats, Ints, compiled

SWEEPS = 5
SMOOTHING = 0.01  # added to every word-topic count
_TINY = np.float32(1e-30)


def word_probabilities(counts: Floats) -> Floats:
    """P(word | topic) from word-by-topic counts."""
    totals = counts.sum(axis=0, dtype=np.float64) + SMOOTHING * max(len(counts), 1)
    probabilities: Floats = (counts + np.float32(SMOOTHING)) / totals.astype(np.float32)
    return probabilities


def infer(
    starts: Ints, words: Ints, priors: Floats, probabilities: Floats, tally: Floats | None = None
) -> Floats:
    """Each post's topic proportions. A word of -1 is out of the vocabulary and is passed over.

    `priors` holds each post's Dirichlet prior. The start is fixed, so a post's result depends on
    nothing else. Each word's responsibilities are added to `tally`, if one is given.
    """
    nowhere = np.empty((0, priors.shape[1]), np.float32)
    return _infer(starts, words, priors, probabilities, nowhere if tally is None else tally)


@compiled
def _infer(starts: Ints, words: Ints, priors: Floats, phi: Floats, tally: Floats) -> Floats:
    topics = priors.shape[1]
    proportions = np.empty_like(priors)
    longest = np.diff(starts).max() if len(priors) else 0
    gamma = np.empty((longest, topics), np.float32)
    known = np.empty(longest, np.int64)
    counts = np.empty(topics, np.float32)
    for post in range(len(priors)):
        length, prior = 0, priors[post]
        for word in words[starts[post] : starts[post + 1]]:
            if word >= 0:
                known[length] = word
                length += 1
        counts[:] = 0
        for i in range(length):
            mine, row, total = gamma[i], phi[known[i]], _TINY
            for k in range(topics):
                mine[k] = row[k] * prior[k]
                total += mine[k]
            scale = np.float32(1) / total
            for k in range(topics):
                mine[k] *= scale
                counts[k] += mine[k]
        for _ in range(SWEEPS):
            for i in range(length):
                mine, row, total = gamma[i], phi[known[i]], _TINY
                for k in range(topics):
                    counts[k] = max(counts[k] - mine[k], np.float32(0))
                    mine[k] = row[k] * (counts[k] + prior[k])
                    total += mine[k]
                scale = np.float32(1) / total
                for k in range(topics):
                    mine[k] *= scale
                    counts[k] += mine[k]
        total = _TINY
        for k in range(topics):
            total += counts[k] + prior[k]
        for k in range(topics):
            proportions[post, k] = (counts[k] + prior[k]) / total
        for i in range(length if len(tally) else 0):
            for k in range(topics):
                tally[known[i], k] += gamma[i, k]
    return proportions
