"""The LDA step: CVB0 on each post, with the topics held fixed.

Asuncion, Welling, Smyth and Teh (2009), "On smoothing and inference for topic models".
"""

import numpy as np

from upswell.arrays import Floats, Ints, compiled

SWEEPS = 5
SMOOTHING = 0.01  # added to every word-topic count
_LANES = 32  # topics are padded to a multiple of this, so that no loop has a slow remainder
_TINY = np.float32(1e-30)


@compiled
def word_probabilities(counts: Floats) -> Floats:
    """P(word | topic) from word-by-topic counts."""
    words, topics = counts.shape
    sums = np.zeros(topics)
    for word in range(words):
        for k in range(topics):
            sums[k] += counts[word, k]
    totals = (sums + SMOOTHING * max(words, 1)).astype(np.float32)
    probabilities = np.empty((words, topics), np.float32)
    for word in range(words):
        for k in range(topics):
            probabilities[word, k] = (counts[word, k] + np.float32(SMOOTHING)) / totals[k]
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
    width = -(-topics // _LANES) * _LANES
    longest = np.diff(starts).max() if len(priors) else 0
    proportions = np.empty_like(priors)
    known = np.empty(longest, np.int64)
    rows, gamma = np.zeros((longest, width), np.float32), np.zeros((longest, width), np.float32)
    prior, counts = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for post in range(len(priors)):
        length = 0
        for at in range(starts[post], starts[post + 1]):
            if words[at] >= 0:
                known[length] = words[at]
                length += 1
        for k in range(topics):
            prior[k], counts[k] = priors[post, k], 0
        for i in range(length):
            word = known[i]
            for k in range(topics):
                rows[i, k] = phi[word, k]
            total = _TINY
            for k in range(width):
                total += rows[i, k] * prior[k]
            scale = np.float32(1) / total
            for k in range(width):
                gamma[i, k] = rows[i, k] * prior[k] * scale
                counts[k] += gamma[i, k]
        for _ in range(SWEEPS):
            for i in range(length):
                for k in range(width):
                    counts[k] = max(counts[k] - gamma[i, k], np.float32(0))
                    gamma[i, k] = rows[i, k] * (counts[k] + prior[k])
                total = _TINY
                for k in range(width):
                    total += gamma[i, k]
                scale = np.float32(1) / total
                for k in range(width):
                    gamma[i, k] *= scale
                    counts[k] += gamma[i, k]
        total = _TINY
        for k in range(width):
            total += counts[k] + prior[k]
        for k in range(topics):
            proportions[post, k] = (counts[k] + prior[k]) / total
        for i in range(length if len(tally) else 0):
            for k in range(topics):
                tally[known[i], k] += gamma[i, k]
    return proportions
