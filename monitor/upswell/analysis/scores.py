"""How well predictions match held-out classes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from upswell.arrays import Flags, Ints

CLASS_SIZES = ("large", "medium", "small")


@dataclass(frozen=True)
class Score:
    """One model's results on the held-out rows."""

    name: str
    accuracy: float
    low: float  # accuracy's 95% Wilson interval
    high: float
    kappa: float | None  # undefined when truth and predictions are all one class
    sensitivity: dict[str, float | None]  # mean recall of the classes of each size
    cross_validated: float | None = None  # the tuning metric, on the training rows
    settings: dict[str, Any] = field(default_factory=dict)


def score(name: str, predicted: Ints, truth: Ints, training: Ints) -> Score:
    """Score `predicted`. Classes fall into thirds by their number of `training` rows."""
    right = predicted == truth
    interval = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    one_class = len(np.union1d(truth, predicted)) == 1
    return Score(
        name=name,
        accuracy=float(right.mean()),
        low=float(interval.low),
        high=float(interval.high),
        kappa=None if one_class else float(cohen_kappa_score(truth, predicted)),
        sensitivity=_sensitivity_by_size(right, truth, training),
    )


def _sensitivity_by_size(right: Flags, truth: Ints, training: Ints) -> dict[str, float | None]:
    classes = np.union1d(training, truth)
    sizes, rows, hits = (
        np.bincount(labels, minlength=classes[-1] + 1) for labels in (training, truth, truth[right])
    )
    ranked = classes[np.argsort(-sizes[classes], kind="stable")]
    groups = [ranked[:1], ranked[:0], ranked[1:]] if len(ranked) < 3 else np.array_split(ranked, 3)
    held_out = (group[rows[group] > 0] for group in groups)
    return {
        size: float(np.mean(hits[group] / rows[group])) if len(group) else None
        for size, group in zip(CLASS_SIZES, held_out, strict=True)
    }
