"""The scan: find small groups of similar posts that are too recent to be chance.

A group can only turn significant when a post joins it, so only new posts are looked at. Each is
tested twice, through its nearest neighbours and through its most surprising word or word pair.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from upswell.arrays import Flags, Floats, Ints
from upswell.calendar import DAY, TICK
from upswell.text.corpus import NO_TERM
from upswell.text.vectors import LENGTH
from upswell.trends import chance
from upswell.trends.neighbours import by_diffusion, direction_of, nearest
from upswell.trends.surprise import (
    LEAST_POSTS,
    NEIGHBOURS,
    count_surprise,
    rank_surprise,
    term_surprise,
)
from upswell.trends.window import HISTORY, SPANS, Window

COMPARISONS_PER_TICK = 250_000
_SEARCHED_WINDOW = 50_000  # posts; in a larger one the budget would cover too few to matter
_ALWAYS_CHECKED = 4  # posts a tick, past the budget, if their words alone come near an alert
_TERM_MARGIN = 3.5  # how near that is
_LEAD_MARGIN = 6.0  # a post this near an alert is given the closer, dearer look
# One word says less than a whole post, and real streams are full of words that come and go.
_TERM_HANDICAP = 5.0
_TERM_SUPPORT = 0.1
# The cosine of a long post with a lightly edited copy, and with its own author's second attempt.
_SAME_TEXT, _SAME_TEXT_IF_ANONYMOUS = 0.97, 0.9
_MOST_COMPARED = 500

# Fitted on streams with no incident; docs/detection.md gives the method.
_ONE_A_MONTH_AT = 10.05
_REFERENCE_POSTS_A_DAY = 150
_VOLUME_SLOPE, _SMALL_VOLUME_SLOPE = 1.1, 0.5  # more posts give chance more tries
_YOUTH_SLOPE = 0.5
_ANONYMITY = 1.0  # with no authors, one person who asks again in other words looks like two
_RARITY_SLOPE = 0.85


@dataclass(frozen=True)
class Find:
    """`recent` holds the group's rows since `start`, one for each voice, most typical first."""

    surprise: float
    start: int
    recent: Ints
    older: int
    chance: float
    term: int = NO_TERM


def threshold(window: Window, false_alarms_per_month: float) -> float:
    """The surprise that chance reaches this often, on a stream of this size and age."""
    history = window.now - int(window.times[window.start])
    posts_a_day = len(window) / history * DAY
    size = math.log(posts_a_day / _REFERENCE_POSTS_A_DAY)
    latest = window.authors[max(window.end - 100, window.start) : window.end]
    return (
        _ONE_A_MONTH_AT
        + size * (_VOLUME_SLOPE if size > 0 else _SMALL_VOLUME_SLOPE)
        + _YOUTH_SLOPE * math.log(HISTORY / history)
        - _RARITY_SLOPE * math.log(false_alarms_per_month)
        + _ANONYMITY * (1 - np.count_nonzero(latest) / len(latest))
    )


def scan(
    window: Window,
    new: Ints,
    chances: Floats,
    bar: float,
    explained: Callable[[Ints], Flags],
) -> Iterator[Find]:
    """Finds, strongest first. Act on each before taking the next: it may explain the rest."""
    terms = window.terms
    by_term, keys, spans = term_surprise(
        new, terms.starts, terms.values, window.term_counts, chances
    )
    order = np.argsort(-by_term, kind="stable")
    affordable = _budget(window) // len(window) if len(window) <= _SEARCHED_WINDOW else 0
    order = order[(np.arange(len(order)) < affordable) | (by_term[order] >= bar - _TERM_MARGIN)]
    order = order[~explained(new[order])][: max(affordable, _ALWAYS_CHECKED)]
    leads = []
    for i in order.tolist():
        rows = _neighbours(window, int(new[i]))
        by_rank, _ = rank_surprise(rows[1:], window.span_starts, chances)
        if (surprise := _blend(by_rank, by_term[i])) >= bar - _LEAD_MARGIN:
            leads.append((surprise, rows, int(keys[i]), int(spans[i]), float(by_term[i])))
    for _, rows, term, span, surprise in sorted(leads, key=lambda lead: -lead[0]):
        if not explained(rows[:1])[0] and (
            find := _confirm(window, rows, term, span, surprise, chances, bar)
        ):
            yield find


def _budget(window: Window) -> int:
    """Silent ticks, up to a day of them, pass their comparisons on."""
    previous = max(window.row_at(window.now - TICK) - 1, window.start)
    ticks = min((window.now - int(window.times[previous])) // TICK, DAY // TICK)
    return COMPARISONS_PER_TICK * max(ticks, 1)


def _blend(by_rank: float, by_term: float) -> float:
    """Either test can raise an alert. A surprising term also adds a little to a neighbourhood."""
    return max(by_rank + _TERM_SUPPORT * min(by_term, by_rank), by_term - _TERM_HANDICAP)


def _neighbours(window: Window, row: int) -> Ints:
    """The row itself, then its neighbours."""
    rows, _ = nearest(window.vectors, window.start, window.end, window.vectors[row], NEIGHBOURS + 1)
    return np.concatenate(([row], rows[rows != row]))


def _confirm(
    window: Window,
    rows: Ints,
    term: int,
    term_span: int,
    by_term: float,
    general: Floats,
    bar: float,
) -> Find | None:
    """Test a lead again with exact counts, one post for each voice, and the group's own chances."""
    rows = voices(window, rows)
    rows = rows[by_diffusion(window.vectors[rows])]
    if _blend(rank_surprise(rows[1:], window.span_starts, general)[0], by_term) < bar:
        return None
    chances = chance.for_group(window, rows[: NEIGHBOURS // 2], general)
    by_rank, span = rank_surprise(rows[1:], window.span_starts, chances)
    if by_term - _TERM_HANDICAP > by_rank:
        users: Ints = window.start + np.flatnonzero(
            window.corpus(window.start, window.end).having(term)
        )
        # In no order of time, so that a regular's one voice is as likely old as recent.
        users = voices(window, users[np.argsort(window.times[users] % 9973, kind="stable")])
        term_chance = chance.for_group(window, users, general)[term_span]
        lately = int(np.sum(users >= window.span_starts[term_span]))
        by_term = count_surprise(lately, len(users), term_chance) if lately >= LEAST_POSTS else 0
    if (surprise := _blend(by_rank, by_term)) < bar:
        return None
    if by_term - _TERM_HANDICAP > by_rank:
        return _find(window, surprise, users, term_span, term_chance, term)
    recent = np.cumsum(rows >= window.span_starts[span])
    edges = [
        count_surprise(count, size, chances[span]) if count >= LEAST_POSTS else -1
        for size, count in enumerate(recent.tolist(), 1)
    ]
    return _find(window, surprise, rows[: np.argmax(edges) + 1], span, chances[span], NO_TERM)


def _find(
    window: Window, surprise: float, group: Ints, span: int, chance: float, term: int
) -> Find | None:
    recent = group[group >= window.span_starts[span]]
    if len(recent) < LEAST_POSTS:
        return None
    start = window.now - int(SPANS[span])
    return Find(
        surprise, start, typical_first(window, recent), len(group) - len(recent), chance, term
    )


def typical_first(window: Window, rows: Ints) -> Ints:
    vectors = window.vectors[rows]
    return rows[np.argsort(-(vectors @ direction_of(vectors)), kind="stable")]


def voices(window: Window, rows: Ints) -> Ints:
    """Keep the first row of each author, and of each long text with its near copies."""
    for column in (window.authors, window.wordings):
        values = column[rows]
        kept = values == 0
        kept[np.unique(values, return_index=True)[1]] = True
        rows = rows[kept]
    long = np.flatnonzero(window.wordings[rows])[:_MOST_COMPARED]
    vectors = window.vectors[rows[long]].astype(np.float32)
    same = np.where(window.authors[rows[long], None], _SAME_TEXT, _SAME_TEXT_IF_ANONYMOUS)
    echoes = np.tril(vectors @ vectors.T >= same * LENGTH**2, -1).any(axis=1)
    return np.delete(rows, long[echoes])
