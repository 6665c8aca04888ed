"""Follow one problem through the window: which posts are its own, and whether it goes on."""

import base64
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from upswell.arrays import Flags, Floats, Ints
from upswell.calendar import DAY
from upswell.text.corpus import NO_TERM, Signature
from upswell.text.vectors import cosines
from upswell.trends.neighbours import around
from upswell.trends.surprise import count_surprise
from upswell.trends.window import Window

MOST_SIGNATURES = 24
CALM_SPAN = 4 * DAY
_CALM_LIFT = 1.6
_CALM_POSTS = 2  # over what is expected; so few are no sign of anything
_NEAR_POSTS, _CALM_SURPRISE = 30, 1.5  # chance passes this about one time in twenty


@dataclass(frozen=True)
class Level:
    observed: float
    expected: float
    all_posts: float


@dataclass(frozen=True)
class Trail:
    """The first signature is the problem's core. The others are further ways people put it.

    `usual_share` is the core's share of all posts before the problem began. It stays fixed, so a
    lasting problem never becomes its own baseline.
    """

    signatures: tuple[Signature, ...]
    usual_share: float
    first_day_posts: float  # when it was raised
    shaped_posts: int  # how many posts it had when its topic was last drawn

    @classmethod
    def of(cls, core: Signature, window: Window, since: int, size: int) -> "Trail":
        before = core.matches(window.corpus(window.start, since))
        usual = (float(window.weights[window.start : since][before].sum()) + 0.5) / (
            window.posts_between(window.start, since) + 1
        )
        trail = cls((core,), usual, 0, size)
        return replace(trail, first_day_posts=trail.level(window, DAY).observed)

    @cached_property
    def directions(self) -> Floats:
        return np.array([signature.direction for signature in self.signatures])

    def widened(self, signature: Signature) -> "Trail":
        kept = self.signatures[: MOST_SIGNATURES - 1]
        return replace(self, signatures=(*kept, signature))

    def matches(self, window: Window, rows: Ints) -> Flags:
        reaches = np.array([signature.reach for signature in self.signatures], np.float32)
        inside: Flags = (cosines(window.vectors[rows], self.directions) >= reaches).sum(axis=1) > 0
        if terms := [s.term for s in self.signatures if s.term != NO_TERM]:
            used = window.terms.take(rows)
            inside[used.owners()[np.isin(used.values, terms)]] = True
        return inside

    def level(self, window: Window, span: int) -> Level:
        """The core's posts in the last `span`, against what its usual share would give."""
        first = window.row_at(window.now - span)
        inside = self.signatures[0].matches(window.corpus(first, window.end))
        observed = float(window.weights[first : window.end][inside].sum())
        all_posts = window.posts_between(first, window.end)
        odds = self.usual_share / max(1 - self.usual_share, 0.01)
        return Level(observed, odds * (all_posts - observed), all_posts)

    def is_calm(self, window: Window) -> bool:
        """A silent feed is no news, and so not calm."""
        level = self.level(window, CALM_SPAN)
        usual = _CALM_LIFT * level.expected + _CALM_POSTS
        if level.observed >= min(usual, level.all_posts):
            return False
        # A core that was drawn around a few posts can miss the next ones, which lie just outside.
        near, _ = around(window, self.signatures[0].direction, _NEAR_POSTS)
        first = window.row_at(window.now - CALM_SPAN)
        recent, chance = int(np.sum(near >= first)), (window.end - first) / len(window)
        return count_surprise(recent, len(near), chance) < _CALM_SURPRISE

    def to_json(self) -> dict[str, Any]:
        signatures = [
            [base64.b64encode(s.direction.astype("<f4").tobytes()).decode(), s.reach, s.term]
            for s in self.signatures
        ]
        figures = (self.usual_share, self.first_day_posts, self.shaped_posts)
        return {"signatures": signatures, "figures": list(figures)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Trail":
        signatures = tuple(
            Signature(np.frombuffer(base64.b64decode(direction), "<f4").copy(), reach, term)
            for direction, reach, term in stored["signatures"]
        )
        return cls(signatures, *stored["figures"])
