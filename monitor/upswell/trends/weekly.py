"""The week-to-week test: has a topic more posts than its earlier weeks lead one to expect?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from upswell.arrays import Flags, Floats
from upswell.trends.orders import LONGEST_LAG_DAYS
from upswell.trends.surprise import OVERDISPERSION

BASELINE_WEEKS = 6
LEAST_BASELINE_WEEKS = 3
LEAST_LIFT = 1.5
LEAST_POSTS = 10
_PRIOR_WEEKS = 4  # a topic's own few weeks say little of its spread, so the usual one weighs in


@dataclass(frozen=True)
class Rise:
    topic: int  # an index into the counts
    observed: float
    expected: float
    p_value: float


def tail(observed: float, expected: float, dispersion: float) -> float:
    """P(X >= observed) for a negative binomial with variance `mean + dispersion * mean**2`."""
    return float(betainc(observed, 1 / dispersion, 1 - 1 / (1 + dispersion * expected)))


def rises(counts: Floats, orders: Floats, usable: Flags, alpha: float) -> list[Rise]:
    """Test the last week of `counts` (topics by weeks by channels) against the weeks before it.

    `orders` is daily, from LONGEST_LAG_DAYS before the first week. `usable` (topics by weeks) is
    false for weeks to keep out of a topic's baseline. `alpha` is shared among all the topics.
    """
    running = np.concatenate(([0], np.cumsum(orders)))
    edges = LONGEST_LAG_DAYS + 7 * np.arange(counts.shape[1] + 1)
    lagged = np.diff([running[edges - lag] for lag in range(LONGEST_LAG_DAYS + 1)])
    everyone = counts.sum(axis=0)
    found = []
    for topic, own in enumerate(counts):
        base = np.flatnonzero(usable[topic, :-1] & everyone[:-1].any(axis=1))
        observed, before = float(own[-1].sum()), own[base].sum(axis=0)
        if len(base) < LEAST_BASELINE_WEEKS or observed < LEAST_POSTS:
            continue
        # The other topics, channel by channel, show how much more is being said of everything.
        others = everyone - own + 1 / counts.shape[2]
        before = before + 1 / counts.shape[2]
        by_posts = others @ (before / others[base].sum(axis=0))
        by_orders = before.sum() * lagged[:, -1] / np.maximum(lagged[:, base].sum(axis=1), 1e-9)
        expected = float(max(by_posts[-1], by_orders.max()))
        if observed < LEAST_LIFT * expected:
            continue
        spread = _dispersion(own[base].sum(axis=1), by_posts[base])
        uncertainty = spread / len(base) + 1 / before.sum()  # of the baseline itself
        p_value = tail(observed, expected, spread + uncertainty)
        if p_value < alpha / len(counts):
            found.append(Rise(topic, observed, expected, p_value))
    return sorted(found, key=lambda rise: rise.p_value)


def _dispersion(observed: Floats, expected: Floats) -> float:
    excess = float(np.sum(((observed - expected) ** 2 - expected) / expected**2))
    pooled = (excess + _PRIOR_WEEKS * OVERDISPERSION) / (len(observed) - 1 + _PRIOR_WEEKS)
    return max(pooled, OVERDISPERSION / 2) if math.isfinite(pooled) else OVERDISPERSION
