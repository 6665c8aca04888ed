"""Draw the signature of a subject from a few phrases or example posts. No I/O."""

import numpy as np

from upswell.arrays import Flags, Floats, Ints, unit
from upswell.text.corpus import NO_TERM, Corpus, Signature
from upswell.text.tokens import PAIR
from upswell.text.vectors import cosines
from upswell.trends.neighbours import direction_of

_NEIGHBOURS = 30  # of each seed: they bring in the other words that customers use for it
_LEAST_NEIGHBOURS = 3
_LEAST_REACH = 0.3  # further out, posts have nothing in common
_CORE_POSTS = 10
_REACH_OF_CORE = 0.55  # long posts lie further from any subject than short ones do
_UNTRIED_REACH = 0.55  # with no posts to go by, only what is plainly alike
_UNTRIED_WEIGHT = 0.5
_ECHO = 0.5  # of a phrase's words, the rarer ones counting for more


def signature_of(phrases: Corpus, examples: Corpus, posts: Corpus) -> Signature:
    """Only posts that echo a phrase can widen it: vectors alone put "battered" near "battery"."""
    echoes = [_echoing(posts, own[own & PAIR == 0]) for own in phrases.terms]
    seeds = unit(np.vstack([phrases.vectors, examples.vectors]).astype(np.float32))
    pulls, tried = [], False
    for n, closeness in enumerate(cosines(posts.vectors, seeds).T):
        near = np.flatnonzero(
            (closeness >= _LEAST_REACH) & (echoes[n] if n < len(echoes) else True)
        )
        near = near[np.argsort(-closeness[near], kind="stable")[:_NEIGHBOURS]]
        if len(near) >= _LEAST_NEIGHBOURS:
            pulls.append(seeds[n] + direction_of(posts.vectors[near]))
            tried = True
        else:
            pulls.append(_UNTRIED_WEIGHT * seeds[n])
    direction = unit(np.sum(pulls, axis=0))
    closeness = cosines(posts.vectors, direction[None])[:, 0]
    reach = _reach(closeness, np.any(echoes, axis=0)) if tried else _UNTRIED_REACH
    # A phrase of one or two words is itself a term. One can claim its posts however far they lie.
    whole = [int(own[-1]) for own in phrases.terms if len(own) in (1, 3)]
    missed = posts.take(np.flatnonzero(closeness < reach))
    term = max(whole, key=lambda term: int(missed.having(term).sum()), default=NO_TERM)
    return Signature(direction, reach, term, firm=True)


def _reach(closeness: Floats, echoing: Flags) -> float:
    """Out from the core, and further for as long as most posts echo a phrase."""
    reach = max(_REACH_OF_CORE * float(np.sort(closeness)[-_CORE_POSTS:].mean()), _LEAST_REACH)
    beyond = np.flatnonzero((closeness < reach) & (closeness >= _LEAST_REACH))
    beyond = beyond[np.argsort(-closeness[beyond], kind="stable")]
    gains = np.cumsum(np.where(np.broadcast_to(echoing, closeness.shape)[beyond], 1, -1))
    return float(closeness[beyond[gains.argmax()]]) if gains.max(initial=0) > 0 else reach


def _echoing(posts: Corpus, words: Ints) -> Flags:
    having = np.array([posts.having(int(word)) for word in words]).reshape(len(words), len(posts))
    rarity = np.log((len(posts) + 1) / (having.sum(axis=1) + 0.5))
    echoing: Flags = rarity @ having > _ECHO * rarity.sum()
    return echoing
