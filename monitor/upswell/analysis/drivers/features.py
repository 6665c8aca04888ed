"""The columns that a tree may split on, each able to say a condition in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import r_regression

from upswell.analysis.drivers.traits import Trait, number
from upswell.arrays import Floats, Ints

# A dozen rules can name only a few topics, so they may also take the most telling together.
GROUP_SIZES = (4, 8)


class Feature(Protocol):
    def say(self, low: float, high: float) -> str:
        """The condition `low <= value < high`. Either limit may be infinite."""


@dataclass(frozen=True)
class Share:
    """A part of the post, in whole percent: finer limits would be no use to a reader."""

    subject: str

    def say(self, low: float, high: float) -> str:
        return f"{_span(low, high, '%')} about {self.subject}"


@dataclass(frozen=True)
class Amount:
    name: str
    unknown_as: float | None = None  # what stands in for a missing value, if any is missing

    def say(self, low: float, high: float) -> str:
        unknown = self.unknown_as is not None and low <= self.unknown_as < high
        return f"{self.name} is {_span(low, high)}" + " or unknown" * unknown


@dataclass(frozen=True)
class Group:
    name: str
    value: str

    def say(self, low: float, high: float) -> str:
        return f"{self.name} is {'' if low > 0 else 'not '}{self.value}"


def _span(low: float, high: float, unit: str = "") -> str:
    if math.isinf(low):
        return f"under {number(high)}{unit}"
    if math.isinf(high):
        return f"at least {number(low)}{unit}"
    return f"{number(low)}{unit} to under {number(high)}{unit}"


def columns_of(trait: Trait) -> list[tuple[Feature, Floats]]:
    if not trait.numeric:
        return [(Group(trait.name, value), 1.0 * rows) for value, rows in trait.groups()]
    if trait.values.n_unique() < 2:
        return []
    numbers = trait.numbers()
    median = float(np.nanmedian(numbers)) if trait.values.has_nulls() else None
    return [(Amount(trait.name, median), np.nan_to_num(numbers, nan=median or 0))]


class TopicGroups(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Adds the total share of the topics that go most, and least, with the target.

    It learns from the target, so it is a step of the pipeline and is fitted inside the folds.
    The first `topics` columns are shares in percent, and it rounds them.
    """

    def __init__(self, topics: int, sizes: Sequence[int] = GROUP_SIZES) -> None:
        self.topics, self.sizes = topics, sizes

    def fit(self, features: Floats, cases: Ints) -> Self:
        with np.errstate(invalid="ignore"):  # a topic that no post has
            closeness = r_regression(features[:, : self.topics], cases)
        self.ranked_ = np.argsort(-closeness, kind="stable")
        self.groups_ = {
            f"the {size} {end} topics": members
            for size in self.sizes
            if 2 * size <= self.topics
            for end, members in (
                ("worst", self.ranked_[:size]),
                ("best", self.ranked_[::-1][:size]),
            )
        }
        return self

    def transform(self, features: Floats) -> Floats:
        totals = [features[:, members].sum(axis=1).round() for members in self.groups_.values()]
        shares, rest = features[:, : self.topics].round(), features[:, self.topics :]
        return np.column_stack([shares, rest, *totals])
