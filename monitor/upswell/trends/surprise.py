"""How unlikely it is that so many of a group of posts are recent, as a log-likelihood ratio.

`chance` is always the probability that any one post of the history falls in the recent span.
"""

import numpy as np

from upswell.arrays import Floats, Ints, compiled
from upswell.text.tokens import DATED, FLAG_BITS

LEAST_POSTS = 5
# Real subjects wander from week to week by about this variance, however many posts they have.
# It caps what a large count can prove, so a lift of under two is never enough.
OVERDISPERSION = 0.03
NEIGHBOURS = 160

# A neighbourhood has no sharp edge. The test sums over problems of several widths and strengths,
# whose lift fades with a post's rank among the neighbours.
_WIDTHS, _LIFTS = (g.ravel() for g in np.meshgrid([6.0, 10, 16, 25, 40, 64], [3.0, 8, 30, 100]))
_FADE = (1 + (np.arange(1, NEIGHBOURS + 1)[:, None] / _WIDTHS) ** 3) ** -1.5
_LIFT_BY_RANK = 1 + (_LIFTS - 1) * _FADE
_LOG_LIFTS = np.log(_LIFT_BY_RANK)
_CHANCE_STEPS = 24  # for each factor of e
_CHANCES = np.exp(-np.arange(12 * _CHANCE_STEPS) / _CHANCE_STEPS)
_NORMALISERS = np.log1p(_CHANCES[:, None, None] * (_LIFT_BY_RANK - 1)).sum(axis=1)


@compiled
def count_surprise(recent: float, total: float, chance: float) -> float:
    """For a group with a sharp edge, such as the posts that use one word."""
    expected, rest = total * chance, total - recent
    if recent <= expected:
        return 0.0
    ratio = recent * np.log(recent / expected)
    if rest > 0:
        ratio += rest * np.log(rest / (total - expected))
    return float(ratio / (1 + OVERDISPERSION * expected))


@compiled
def rank_surprise(neighbours: Ints, span_starts: Ints, chances: Floats) -> tuple[float, int]:
    """For a post's neighbours, nearest first. Also gives the span that shows it best."""
    total, best, best_span = 1e-30, 0.0, len(chances) - 1
    for span in range(len(chances)):
        if chances[span] >= 1:
            continue
        sums, recent = np.zeros(len(_WIDTHS)), 1
        for rank in range(min(len(neighbours), NEIGHBOURS)):
            if neighbours[rank] >= span_starts[span]:
                recent += 1
                for model in range(len(sums)):
                    sums[model] += _LOG_LIFTS[rank, model]
        if recent < LEAST_POSTS:
            continue
        place = min(-np.log(chances[span]) * _CHANCE_STEPS, len(_CHANCES) - 2)
        step, part = int(place), place - int(place)
        evidence = 0.0
        for model in range(len(sums)):
            ratio = sums[model] - (1 - part) * _NORMALISERS[step, model]
            ratio -= part * _NORMALISERS[step + 1, model]
            evidence += np.exp(
                min(ratio / (1 + OVERDISPERSION * _WIDTHS[model] * chances[span]), 600)
            )
        total += evidence
        if evidence > best:
            best, best_span = evidence, span
    return max(float(np.log(total)), 0.0), best_span


@compiled
def term_surprise(
    posts: Ints, starts: Ints, terms: Ints, counts: Ints, chances: Floats
) -> tuple[Floats, Ints, Ints]:
    """Each post's most surprising term: its surprise, its key and its span."""
    surprises = np.zeros(len(posts))
    keys, spans = np.full(len(posts), -1, np.int64), np.zeros(len(posts), np.int64)
    for i in range(len(posts)):
        for term in terms[starts[posts[i]] : starts[posts[i] + 1]]:
            if term & DATED:
                continue
            row = counts[term >> FLAG_BITS & (len(counts) - 1)]
            for span in range(len(chances)):
                if row[span] >= LEAST_POSTS and row[span] > 1.5 * row[-1] * chances[span]:
                    surprise = count_surprise(row[span], row[-1], chances[span])
                    if surprise > surprises[i]:
                        surprises[i], keys[i], spans[i] = surprise, term, span
    return surprises, keys, spans
