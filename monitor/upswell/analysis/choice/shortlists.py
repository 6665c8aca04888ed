"""For each purchase, the SKUs that it could have been and what was known of them beforehand.

Purchases are walked in time order, and each is described before it, or any other made at the same
moment, is learnt from. That is why no feature can see the future.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from upswell.analysis.choice.chooser import NO_SKU
from upswell.analysis.choice.market import Market
from upswell.analysis.choice.purchases import Purchases
from upswell.arrays import Floats, Ints

CANDIDATES = 8  # the winner is nearly always among the first few, and fitting time grows with it
REMEMBERED = 100  # purchases of each customer
# What a purchase still counts for after one more: the last alone, the favourite, and two others.
DECAYS = (0.0, 0.85, 0.5, 1.0)
LAST, FAVOURITE = 0, 1
HABIT_DAYS = 30  # the same, by the calendar: the time in which a purchase fades to 1/e
NEVER_DAYS = 1000  # stands in for the time since something that has not happened
BEST_SELLER_PULL = 2.0  # lets a best seller outrank something bought once, long ago

_WEIGHTS = np.power.outer(DECAYS, np.arange(REMEMBERED)).T


@dataclass(frozen=True)
class Shortlists:
    """What `Chooser` needs, and two rules of thumb, for each purchase."""

    features: NDArray[np.float32]  # (purchase, candidate, 1 + features), the SKU in column 0
    last: Ints  # both rules give a new customer the best seller
    favourite: Ints


def build_shortlists(purchases: Purchases, first: int = 0) -> Shortlists:
    """Describe the purchases from row `first` on. Earlier ones are only customers' history."""
    histories: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=REMEMBERED))
    customers = purchases.customer.tolist()
    for row in range(first):
        histories[customers[row]].appendleft(row)

    market = Market(purchases, CANDIDATES)
    count = len(customers) - first
    features = np.zeros(0, np.float32)
    last, favourite = np.zeros((2, count), np.int64)
    for day, moment in groupby(range(first, len(customers)), purchases.day.__getitem__):
        rows = list(moment)
        market.advance(day)
        for row in rows:
            past = np.array(histories[customers[row]], np.intp)
            skus, favourite[row - first] = _candidates(purchases.sku[past], market)
            last[row - first] = purchases.sku[past[0]] if len(past) else favourite[row - first]
            described = np.column_stack(
                [skus, _habits(purchases, row, past, skus), market.describe(row, skus)]
            )
            if row == first:
                features = np.full((count, CANDIDATES, described.shape[1]), NO_SKU, np.float32)
            features[row - first, : len(skus)] = described
        for row in rows:
            if purchases.sku[row] != NO_SKU:
                histories[customers[row]].appendleft(row)
                market.record(row)
    return Shortlists(features, last, favourite)


def _candidates(bought: Ints, market: Market) -> tuple[Ints, int]:
    """The likeliest of a customer's own SKUs and the best sellers, and the customer's favourite."""
    skus = np.union1d(bought, market.best_sellers)
    if not len(skus):
        return skus, NO_SKU
    loyalty = (skus[:, None] == bought) @ _WEIGHTS[: len(bought), FAVOURITE]
    order = np.argsort(-loyalty - BEST_SELLER_PULL * market.shares(skus)[:, 1], kind="stable")
    return skus[order[:CANDIDATES]], int(skus[loyalty.argmax() if len(bought) else order[0]])


def _habits(purchases: Purchases, row: int, past: Ints, skus: Ints) -> Floats:
    """How each candidate fits the customer's `past` purchases, which come latest first."""
    bought, ages_days = purchases.sku[past], purchases.day[row] - purchases.day[past]
    weights = np.column_stack([_WEIGHTS[: len(past)], np.exp(-ages_days / HABIT_DAYS)])
    shares = weights / (weights.sum(axis=0) + 1)  # a short history is weak evidence
    same = skus[:, None] == bought
    alike = purchases.attributes[:, skus, None] == purchases.attributes[:, None, bought]
    followed_last = (bought[1:] == bought[:1]) @ same[:, :-1].T
    customer = [
        np.log1p(len(past)),
        np.log1p(ages_days.min(initial=NEVER_DAYS)),
        np.sum(bought[1:] == bought[:-1]) / max(len(past), 1),
        *(shares[:, FAVOURITE] @ np.nan_to_num(purchases.offers[past])),
    ]
    return np.column_stack(
        [
            same @ shares,
            np.log(same @ shares[:, FAVOURITE] + 0.01),
            np.log1p(same.sum(axis=1)),
            np.log1p(np.where(same, ages_days, NEVER_DAYS).min(axis=1, initial=NEVER_DAYS)),
            np.log1p(followed_last),
            *(alike @ shares[:, [LAST, FAVOURITE]]),
            np.broadcast_to(customer, (len(skus), len(customer))),
        ]
    )
