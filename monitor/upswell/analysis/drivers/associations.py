"""Beside the tree: topics against the target, against metadata, and against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import hypergeom
from statsmodels.stats.multitest import fdrcorrection
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import CompareMeans

from upswell.analysis.drivers.traits import LEAST_POSTS, Trait
from upswell.arrays import Flags, Floats

MENTION = 0.15  # of a post: about one word in a sentence
FALSE_DISCOVERIES = 0.05
_LEAST_MENTIONS = 5


@dataclass(frozen=True)
class TopicRisk:
    """The target among the posts that mention a topic."""

    topic: str
    groups: list[str]  # of those that the rules may name
    posts: int
    negative_share: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Difference:
    """A topic's mean proportion in a segment, against the other posts where the field is known."""

    topic: str
    field: str
    value: str
    posts: int
    share: float
    others_share: float
    difference: float
    low: float  # its 95% interval
    high: float
    p_value: float
    clear: bool = False  # it stands once the number of comparisons is allowed for


@dataclass(frozen=True)
class Pair:
    topics: tuple[str, str]
    posts: int
    expected: float  # if the two were unrelated
    lift: float
    negative_share: float


def topic_risk(name: str, groups: list[str], proportions: Floats, cases: Flags) -> TopicRisk:
    mine = cases[proportions >= MENTION]
    if len(mine) < _LEAST_MENTIONS:
        return TopicRisk(name, groups, len(mine), None, None, None)
    low, high = proportion_confint(mine.sum(), len(mine), method="wilson")
    return TopicRisk(name, groups, len(mine), float(mine.mean()), float(low), float(high))


def prevalence(names: Sequence[str], mix: Floats, traits: Sequence[Trait]) -> list[Difference]:
    """Every topic in every segment: the clear differences first, then by size."""
    found = []
    for trait in traits:
        known = trait.values.is_not_null().to_numpy()
        segments = list(trait.segments())
        if len(segments) == 2 and np.sum(segments[0][1] | segments[1][1]) == known.sum():
            del segments[0]  # each would be the other's mirror image
        for value, rows in segments:
            if np.sum(others := known & ~rows) >= LEAST_POSTS:
                found += _differences(names, trait.name, value, mix[rows], mix[others])
    if found:
        clear = fdrcorrection([each.p_value for each in found], FALSE_DISCOVERIES)[0]
        found = [replace(each, clear=bool(c)) for each, c in zip(found, clear, strict=True)]
    return sorted(found, key=lambda each: (not each.clear, -abs(each.difference)))


def _differences(
    names: Sequence[str], field: str, value: str, inside: Floats, outside: Floats
) -> list[Difference]:
    inside, outside = inside.astype(float), outside.astype(float)
    means = CompareMeans.from_data(inside, outside)
    # Proportions are mostly near 0. In a small segment Welch's test then finds a rare topic
    # clearly absent, and Student's finds it clearly present. The more cautious of the two decides.
    variances = ("unequal", "pooled")
    with np.errstate(invalid="ignore", divide="ignore"):  # a proportion that never varies
        limits = np.vstack([means.tconfint_diff(usevar=kind) for kind in variances])
        p_values = np.max([means.ttest_ind(usevar=kind)[1] for kind in variances], axis=0)
    figures = np.column_stack(
        [
            inside.mean(axis=0),
            outside.mean(axis=0),
            limits.min(axis=0),
            limits.max(axis=0),
            p_values,
        ]
    )
    return [
        Difference(name, field, value, len(inside), ours, theirs, ours - theirs, *rest)
        for name, (ours, theirs, *rest) in zip(names, figures.tolist(), strict=True)
        if np.isfinite(rest).all()
    ]


def together(names: Sequence[str], mix: Floats, cases: Flags) -> list[Pair]:
    """Pairs that share clearly more posts than chance would give them, highest lift first."""
    mentions = (mix >= MENTION).astype(np.float32)
    both, both_cases = mentions.T @ mentions, mentions[cases].T @ mentions[cases]
    firsts, seconds = np.triu_indices(len(names), 1)
    posts, sizes = both[firsts, seconds].astype(int), both.diagonal().astype(int)
    expected = sizes[firsts] * sizes[seconds] / len(mix)
    p_values = np.ones(len(posts))
    tried = (posts >= _LEAST_MENTIONS) & (posts > expected)
    if not tried.any():
        return []
    p_values[tried] = hypergeom.sf(
        posts[tried] - 1, len(mix), sizes[firsts[tried]], sizes[seconds[tried]]
    )
    pairs = [
        Pair(
            topics=(names[firsts[n]], names[seconds[n]]),
            posts=int(posts[n]),
            expected=float(expected[n]),
            lift=float(posts[n] / expected[n]),
            negative_share=float(both_cases[firsts[n], seconds[n]] / posts[n]),
        )
        for n in np.flatnonzero(fdrcorrection(p_values, FALSE_DISCOVERIES)[0])
    ]
    return sorted(pairs, key=lambda pair: -pair.lift)
