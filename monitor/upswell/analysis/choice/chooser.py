"""Lets any classifier choose from a shortlist, by scoring (purchase, candidate SKU) pairs.

One model then serves every SKU, so what it learns of loyalty on best sellers holds for rare ones.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from upswell.arrays import Ints

NO_SKU = -1


class Chooser(BaseEstimator):  # type: ignore[misc]
    """Takes shortlists shaped (purchase, candidate, 1 + features), with the SKU in column 0."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def fit(self, shortlists: NDArray[np.float32], bought: Ints) -> Self:
        """Learn from the purchases whose SKU was one of several on their shortlist."""
        skus, features = shortlists[:, :, 0], shortlists[:, :, 1:]
        chosen = skus == bought[:, None]
        passed_over = ~chosen & (skus != NO_SKU) & chosen.any(axis=1, keepdims=True)
        self.fitted_: Any = None
        if not passed_over.any():
            return self
        if isinstance(self.pipeline["model"], LogisticRegression):
            # Under a multinomial logit, the log odds between two candidates are linear in the
            # difference of their features, so a binary fit to differences estimates its weights.
            winners = features[np.arange(len(skus)), chosen.argmax(axis=1)]
            gaps = (winners[:, None] - features)[passed_over]
            rows, won = np.concatenate([gaps, -gaps]), np.repeat([True, False], len(gaps))
        else:
            rows, won = features[chosen | passed_over], chosen[chosen | passed_over]
        self.fitted_ = clone(self.pipeline).fit(rows, won)
        return self

    def predict(self, shortlists: NDArray[np.float32]) -> Ints:
        """Each shortlist's best SKU; its first, if there was nothing to learn from."""
        skus = shortlists[:, :, 0].astype(np.int64)
        if self.fitted_ is None:
            return skus[:, 0]
        merits = np.column_stack([self._merit(shortlists[:, n, 1:]) for n in range(skus.shape[1])])
        best = np.where(skus == NO_SKU, -np.inf, merits).argmax(axis=1)
        return np.asarray(skus[np.arange(len(skus)), best])

    def _merit(self, features: NDArray[np.float32]) -> Any:
        if hasattr(self.fitted_, "decision_function"):
            return self.fitted_.decision_function(features)
        return self.fitted_.predict_proba(features)[:, 1]
