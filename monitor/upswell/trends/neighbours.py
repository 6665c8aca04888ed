"""Exact nearest neighbours in the window, and the signature of a group of them."""

import numpy as np

from upswell.arrays import Floats, Ints, compiled, unit
from upswell.calendar import DAY, WEEK
from upswell.text.corpus import Signature
from upswell.text.vectors import LENGTH, dot
from upswell.trends.window import Window

_WIDEST = 3_000  # posts; a signature is drawn from no more than these
_LEAST_REACH = 0.3  # further out, posts have nothing in common
_ROUNDS = 2
_DOUBTFUL = 5 * DAY
_OLD_POST_COST = 0.9
_PULLS = (0.5, 0.5, -0.3)  # the posts inside, the recent ones around them, and the older ones
_LINKS, _SPREAD, _DIFFUSION_STEPS = 7, 0.8, 12
_OLD_POSTS = 10
_NEW_BELOW = 1.07  # errs towards new: a needless topic costs less than a missing one


@compiled
def nearest(vectors: Ints, first: int, last: int, target: Ints, count: int) -> tuple[Ints, Floats]:
    """The `count` rows most like a centred vector, nearest first, and their cosines."""
    dots = np.empty(last - first, np.int32)
    levels, wide = np.zeros(1024, np.int32), target.astype(np.int16)  # widened once, not each time
    for i in range(len(dots)):
        dots[i] = dot(vectors[first + i], wide)
        levels[max(dots[i], 0) >> 8] += 1
    level, found = len(levels), 0
    while level > 0 and found < count:
        level -= 1
        found += levels[level]
    # Ties are shuffled: in time order, identical posts would look like a burst, or hide one.
    ranked, at = np.empty(found, np.int64), 0
    for i in range(len(dots)):
        if max(dots[i], 0) >> 8 >= level:
            ranked[at] = (-np.int64(dots[i]) << 40) | (((i * 0x9E3779B1) >> 8 & 0xFFFF) << 24) | i
            at += 1
    ranked.sort()
    rows = ranked[:count] & 0xFFFFFF
    return rows + first, dots[rows] / np.float32(LENGTH * LENGTH)


def by_diffusion(vectors: Ints) -> Ints:
    """Order a post's neighbours by how well they are linked to it through each other.

    The post is the first row, and stays first. Its own cluster then comes before nearer posts
    that belong to another. Zhou et al. (2003), "Ranking on data manifolds".
    """
    if len(vectors) <= _LINKS + 1:
        return np.arange(len(vectors))
    floats = vectors.astype(np.float32)
    links = np.maximum(floats @ floats.T, 0) / np.float32(LENGTH * LENGTH)
    source = links[0] ** 16
    np.fill_diagonal(links, 0)
    links[links < np.partition(links, -_LINKS, axis=1)[:, -_LINKS, None]] = 0
    links = links * links * links
    links += links.T
    scale = 1 / np.sqrt(links.sum(axis=1) + 1e-9)
    links *= _SPREAD * scale * scale[:, None]
    heat = source
    for _ in range(_DIFFUSION_STEPS):
        heat = links @ heat + source
    heat[0] = np.inf
    return np.argsort(-heat, kind="stable")


def is_new(window: Window, recent: Ints) -> bool:
    """Whether these posts are more like each other than any older posts are like them."""
    direction = direction_of(window.vectors[recent])
    rows = window.row_at(window.now - WEEK), window.row_at(int(window.times[recent].min()))
    older = max(rows[0], min(rows[1], window.start + len(window) // 2))
    _, closest = nearest(window.vectors, window.start, older, _rounded(direction), _OLD_POSTS)
    vectors = unit(window.vectors[recent].astype(np.float32))
    own = np.median(np.sum(vectors * unit(vectors.sum(axis=0) - vectors), axis=1))
    return bool(closest.sum() / _OLD_POSTS < _NEW_BELOW * own)


def direction_of(vectors: Ints) -> Floats:
    return unit(vectors.sum(axis=0, dtype=np.float32))


def around(window: Window, direction: Floats, count: int) -> tuple[Ints, Floats]:
    return nearest(window.vectors, window.start, window.end, _rounded(direction), count)


def _rounded(direction: Floats) -> Ints:
    rounded: Ints = np.clip(np.rint(direction * LENGTH), -127, 127).astype(np.int8)
    return rounded


def outline(window: Window, direction: Floats, since: int, cost: float) -> tuple[Signature, Ints]:
    """Draw the edge of what is new since a row, near a direction. Gives all the rows inside it.

    The edge takes in as many recent posts as it can, when each older one inside costs `cost`.
    """
    pool, _ = around(window, direction, _WIDEST)
    for _ in range(_ROUNDS):
        _, rows, size = _edge(window, pool, direction, since, since, cost)
        if len(recent := rows[:size][rows[:size] >= since]):
            direction = direction_of(window.vectors[recent])
    signature, rows, size = _edge(window, pool, direction, since, since, cost)
    return signature, rows[:size]


def sharp_outline(window: Window, direction: Floats, since: int) -> tuple[Signature, Ints]:
    """For a newborn topic, which should have next to no past. Gives its posts, nearest first.

    The direction leans away from the nearest older posts (Rocchio's method). The days just before
    `since` count neither way, since a problem is seldom seen from its very first post.
    """
    doubtful = window.row_at(int(window.times[since]) - _DOUBTFUL)
    doubtful = max(doubtful, since - (since - window.start) // 4)  # a young stream has few to spare
    cost = max(_OLD_POST_COST, 4 * (window.end - since) / max(doubtful - window.start, 1))
    pool, _ = around(window, direction, _WIDEST)
    for _ in range(_ROUNDS):
        _, rows, size = _edge(window, pool, direction, doubtful, since, cost)
        inside, near = rows[:size], rows[: 3 * size]
        groups = (
            inside[inside >= doubtful],
            near[near >= since],
            rows[rows < doubtful][: max(20, size)],
        )
        pulls = [
            w * window.vectors[g].mean(axis=0)
            for w, g in zip(_PULLS, groups, strict=True)
            if len(g)
        ]
        if len(groups[0]):
            direction = unit(np.sum(pulls, axis=0))
    signature, rows, size = _edge(window, pool, direction, doubtful, since, cost)
    return signature, rows[:size][rows[:size] >= doubtful]


def _edge(
    window: Window, pool: Ints, direction: Floats, doubtful: int, since: int, cost: float
) -> tuple[Signature, Ints, int]:
    """Related rows, nearest first, and how many of them lie inside the best edge."""
    order, cosines = nearest(window.vectors[pool], 0, len(pool), _rounded(direction), len(pool))
    rows = pool[order][: max(1, int(np.sum(cosines >= _LEAST_REACH)))]
    size = int(np.cumsum((rows >= since) - cost * (rows < doubtful)).argmax()) + 1
    beyond = cosines[size] if size < len(rows) else _LEAST_REACH
    # The margin covers the rounding of the direction, which differs between here and the model.
    reach = min((cosines[size - 1] + beyond) / 2, cosines[size - 1] - 0.005)
    return Signature(direction, float(np.float32(reach))), rows, size
