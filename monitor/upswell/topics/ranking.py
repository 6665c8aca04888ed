"""Five ways to order a topic's terms, from the model's counts of terms by topics.

Relevance is from Sievert and Shirley (2014), lift from Taddy (2012), FREX from Bischof and Airoldi
(2012), and score from Blei and Lafferty (2009).
"""

from typing import Literal

import numpy as np

from upswell.arrays import Floats, Ints
from upswell.topics.step import word_probabilities

Rank = Literal["probability", "relevance", "lift", "frex", "score"]

RELEVANCE = 0.6  # the weight of probability against lift
_LEAST_COUNT = 0.5  # with less, the topic has only brushed the term


def ranked(counts: Floats, column: int, rank: Rank, most: int) -> tuple[Ints, Floats]:
    """The rows of a topic's best terms, and their values. Of equals, the commoner comes first."""
    used = np.flatnonzero(counts[:, column] >= _LEAST_COUNT)
    if not len(used):
        return used, np.empty(0)
    values = _values(counts, column, used, rank)
    best = np.lexsort((-counts[used, column], -values))[:most]
    return used[best], values[best]


def _values(counts: Floats, column: int, used: Ints, rank: Rank) -> Floats:
    own = counts[used, column].astype(np.float64)
    probability: Floats = own / counts[:, column].sum()
    if rank == "probability":
        return probability
    if rank in ("lift", "relevance"):
        # One more post elsewhere, or every term seen once or twice would have the highest lift.
        lift: Floats = probability / ((counts[used].sum(axis=1) + 1) / counts.sum())
        relevance: Floats = RELEVANCE * np.log(probability) + (1 - RELEVANCE) * np.log(lift)
        return lift if rank == "lift" else relevance
    smoothed = word_probabilities(counts)[used].astype(np.float64)
    if rank == "frex":
        exclusivity = smoothed[:, column] / smoothed.sum(axis=1)
        return 2 / (1 / _percentiles(exclusivity) + 1 / _percentiles(own))
    logs = np.log(smoothed)
    score: Floats = smoothed[:, column] * (logs[:, column] - logs.mean(axis=1))
    return score


def _percentiles(values: Floats) -> Floats:
    return np.searchsorted(np.sort(values), values, side="right") / len(values)
