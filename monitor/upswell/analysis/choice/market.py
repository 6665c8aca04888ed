"""What all customers' purchases so far say of each SKU: popularity, offers, and who buys it."""

import numpy as np

from upswell.analysis.choice.purchases import Purchases
from upswell.arrays import Floats, Ints

HALF_LIVES_DAYS = np.array([1.5, 7.0, 90.0])  # a run on a SKU, this week's offer, standing demand
GROUP_PRIOR_PURCHASES = 100  # a group of customers is like everyone until it has bought this much
RERANK_GROWTH = 1.05  # while sales are few, a daily ranking would be stale
SMALL_SHARE = 1e-3  # keeps the logarithm of an unsold SKU's share finite


class Market:
    """Running totals. Call `advance`, then `describe`, then `record`, in time order."""

    def __init__(self, purchases: Purchases, best_sellers: int) -> None:
        skus, offers = len(purchases.sku_names), purchases.offers.shape[1]
        self._purchases, self._best_seller_count = purchases, best_sellers
        self.best_sellers: Ints = np.zeros(0, np.int64)
        self._today = self._sold_when_ranked = 0
        self._recent = np.zeros((skus, len(HALF_LIVES_DAYS)))
        self._recent_total = np.zeros(len(HALF_LIVES_DAYS))
        self._sold, self._sold_total = np.zeros(skus), 0
        self._last_offer, self._offer_sum, self._offer_count = np.zeros((3, skus, offers))
        groups = purchases.group_traits.shape[0]
        self._by_group, self._group_total = np.zeros((skus, groups)), np.zeros(groups)

    def advance(self, day: float) -> None:
        """Fade earlier sales by whole days, and rank the best sellers if that is due."""
        elapsed, self._today = int(day) - self._today, int(day)
        if elapsed:
            fading = 0.5 ** (elapsed / HALF_LIVES_DAYS)
            self._recent *= fading
            self._recent_total *= fading
        if elapsed or self._sold_total > RERANK_GROWTH * self._sold_when_ranked:
            self._sold_when_ranked = self._sold_total
            ranked = np.argsort(-self._recent[:, 1], kind="stable")[: self._best_seller_count]
            self.best_sellers = ranked[self._sold[ranked] > 0]

    def shares(self, skus: Ints) -> Floats:
        """Each SKU's share of sales, by half-life."""
        return np.asarray(self._recent[skus] / (self._recent_total + 1))

    def describe(self, row: int, skus: Ints) -> Floats:
        """Features of `skus` for the customer who makes purchase `row`."""
        overall = (self._sold[skus, None] + 1) / (self._sold_total + 1)
        in_group = (self._by_group[skus] + GROUP_PRIOR_PURCHASES * overall) / (
            self._group_total + GROUP_PRIOR_PURCHASES
        )
        lifts = np.log(in_group / overall) * self._purchases.groups[row]
        usual_offer = self._offer_sum[skus] / np.maximum(self._offer_count[skus], 1)
        return np.column_stack(
            [
                np.log(self.shares(skus) + SMALL_SHARE),
                lifts @ self._purchases.group_traits,
                self._last_offer[skus],
                self._last_offer[skus] - usual_offer,
            ]
        )

    def record(self, row: int) -> None:
        """Learn from purchase `row`."""
        sku, groups = self._purchases.sku[row], self._purchases.groups[row]
        self._recent[sku] += 1
        self._recent_total += 1
        self._sold[sku] += 1
        self._sold_total += 1
        self._by_group[sku] += groups
        self._group_total += groups
        offer = self._purchases.offers[row]
        known = ~np.isnan(offer)
        self._last_offer[sku, known] = offer[known]
        self._offer_sum[sku, known] += offer[known]
        self._offer_count[sku] += known
