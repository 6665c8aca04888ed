"""Reads a fitted tree as rules. Every count is of real posts, never of oversampled ones."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from imblearn.pipeline import Pipeline
from statsmodels.stats.proportion import proportion_confint

from upswell.analysis.drivers.features import Feature, Group
from upswell.analysis.drivers.traits import Trait
from upswell.arrays import Flags, Floats, Ints

_SHOWN = 3  # segments and topics for each rule
_LEAST_SHOWN = 5  # posts; fewer could point at a person
_ANYTHING = (-math.inf, math.inf)

_Limits = dict[int, tuple[float, float]]  # by feature


@dataclass(frozen=True)
class Node:
    condition: str  # beside those of the nodes above
    posts: int
    negative_share: float
    children: tuple["Node", ...] = ()

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Node"]]:
        yield depth, self
        for child in self.children:
            yield from child.walk(depth + 1)


@dataclass(frozen=True)
class Presence:
    """How common a segment or a main topic is under a rule, and among all posts."""

    name: str
    share: float
    usual_share: float


@dataclass(frozen=True)
class Rule:
    rule: str
    conditions: list[str]
    support: int  # posts
    share_of_posts: float
    negative_share: float
    low: float  # its 95% Wilson interval
    high: float
    segments: list[Presence]
    topics: list[Presence]


def read_tree(
    pipeline: Pipeline, features: Sequence[Feature], columns: Floats, cases: Flags
) -> tuple[Node, list[tuple[list[str], Flags]]]:
    """The tree, and each leaf's conditions and posts."""
    values = pipeline["groups"].transform(columns)
    tree = pipeline["tree"].tree_
    paths = pipeline["tree"].decision_path(pipeline["scale"].transform(values)).toarray() > 0
    leaves = []

    def read(node: int, condition: str, limits: _Limits) -> Node:
        rows, left, right = paths[:, node], tree.children_left[node], tree.children_right[node]
        sides = [child for child in (left, right) if child >= 0 and paths[:, child].any()]
        if len(sides) == 1:  # the other side held only synthetic posts
            return read(sides[0], condition, limits)
        children = []
        if sides:
            column = int(tree.feature[node])
            low, high = limits.get(column, _ANYTHING)
            limit = float(values[paths[:, right], column].min())
            say = features[column].say
            children = [
                read(left, say(-math.inf, limit), limits | {column: (low, limit)}),
                read(right, say(limit, math.inf), limits | {column: (limit, high)}),
            ]
            children.sort(key=lambda child: -child.negative_share)
        else:
            leaves.append((_conditions(features, limits), rows))
        return Node(condition, int(rows.sum()), float(cases[rows].mean()), tuple(children))

    return read(0, "all posts", {}), leaves


def _conditions(features: Sequence[Feature], limits: _Limits) -> list[str]:
    """Once a rule says what a column is, it need not say what it is not."""
    parts = [(features[column], low, high) for column, (low, high) in limits.items()]
    settled = {f.name for f, low, _ in parts if isinstance(f, Group) and low > 0}
    return [
        feature.say(low, high)
        for feature, low, high in parts
        if not (isinstance(feature, Group) and feature.name in settled and low <= 0)
    ]


def rules_of(
    leaves: Sequence[tuple[list[str], Flags]],
    cases: Flags,
    traits: Sequence[Trait],
    main_topics: Ints,
    topic_names: Sequence[str],
) -> list[Rule]:
    """The rules, with the highest share of cases first."""
    segments = [(f"{t.name}: {value}", rows) for t in traits for value, rows in t.segments()]
    topics = [(name, main_topics == column) for column, name in enumerate(topic_names)]
    rules = []
    for conditions, rows in leaves:
        support, negative = int(rows.sum()), int(cases[rows].sum())
        low, high = proportion_confint(negative, support, method="wilson")
        rules.append(
            Rule(
                rule=" and ".join(conditions) or "all posts",
                conditions=conditions,
                support=support,
                share_of_posts=support / len(cases),
                negative_share=negative / support,
                low=float(low),
                high=float(high),
                segments=_standing_out(segments, rows),
                topics=_standing_out(topics, rows),
            )
        )
    return sorted(rules, key=lambda rule: -rule.negative_share)


def _standing_out(groups: Sequence[tuple[str, Flags]], rows: Flags) -> list[Presence]:
    """The groups whose share under the rule is furthest above their usual one."""
    present = [
        Presence(name, float(members[rows].mean()), float(members.mean()))
        for name, members in groups
        if np.sum(members & rows) >= _LEAST_SHOWN
    ]
    above = [each for each in present if each.share >= each.usual_share]
    return sorted(above, key=lambda each: each.usual_share - each.share)[:_SHOWN]
