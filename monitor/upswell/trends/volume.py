"""The test for all posts at once: publicity, or orders that collapse."""

from dataclasses import dataclass

import numpy as np

from upswell.arrays import Flags, Floats
from upswell.trends.orders import LONGEST_LAG_DAYS, usual_for_weekday
from upswell.trends.weekly import tail

BASELINE_DAYS = 42
LEAST_LIFT = 1.4
_SPANS_DAYS = (1, 3, 7)  # thin streams need the longer ones
_LEAST_BASELINE_DAYS = 14
_LEAST_DISPERSION = 0.005


@dataclass(frozen=True)
class Surge:
    days: int
    observed: float
    expected: float
    posts_change: float  # against the usual for those weekdays: 0.25 is a rise of 25%
    orders_change: float


def surge(posts: Floats, orders: Floats, usable: Flags, alpha: float) -> Surge | None:
    """Test the last days of these daily series against the `usable` ones before them."""
    usual_orders = np.maximum(usual_for_weekday(orders), 1e-9)
    # A sale still brings posts some days later; a collapse in orders is no such excuse.
    extra = np.concatenate((np.zeros(LONGEST_LAG_DAYS), np.maximum(orders - usual_orders, 0)))
    lingering = np.lib.stride_tricks.sliding_window_view(extra, LONGEST_LAG_DAYS + 1).max(axis=1)
    exposure = np.minimum(orders, usual_orders) + lingering
    for days in _SPANS_DAYS:
        base = usable & (orders > 0)
        base[-days:] = False
        if base.sum() < _LEAST_BASELINE_DAYS or not posts[base].any():
            continue
        rate = _rate_by_weekday(posts, orders, base)
        fitted = np.maximum((rate * orders)[base], 0.1)
        # The median shrugs off earlier surges; 0.455 is the median of a chi-squared variable.
        spread = np.median((posts[base] - fitted) ** 2 / fitted**2) / 0.455 - np.mean(1 / fitted)
        dispersion = max(float(spread), _LEAST_DISPERSION) + 7 / days / posts[base].sum()
        observed, expected = float(posts[-days:].sum()), float((rate * exposure)[-days:].sum())
        if observed >= LEAST_LIFT * expected > 0 and tail(observed, expected, dispersion) < alpha:
            posts_change = observed / (rate * usual_orders)[-days:].sum() - 1
            orders_change = orders[-days:].sum() / usual_orders[-days:].sum() - 1
            return Surge(days, observed, expected, float(posts_change), float(orders_change))
    return None


def _rate_by_weekday(posts: Floats, orders: Floats, base: Flags) -> Floats:
    """Posts per order, by weekday, drawn towards the overall figure where posts are few."""
    overall = posts[base].sum() / orders[base].sum()
    weekday = np.arange(len(posts)) % 7
    seen, exposed = (np.bincount(weekday[base], part[base], 7) for part in (posts, orders))
    prior_posts = 10
    rates: Floats = ((seen + prior_posts) / (exposed + prior_posts / overall))[weekday]
    return rates
