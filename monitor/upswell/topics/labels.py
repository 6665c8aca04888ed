"""Name a topic with a phrase that its customers really wrote and that others seldom do."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from upswell.arrays import Ints, compiled
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon, Role, pair_key, word_key
from upswell.topics.model import Model
from upswell.topics.ranking import ranked

POSTS_READ = 80
TOP_WORDS = 10
_MOST_WORDS = 3  # small words aside
_MOST_SMALL_WORDS = 2
_WORDS_READ = 80  # of each post: its subject comes early
_SHORTLIST = 16
# Stems that may set a topic apart, and yet tell a reader nothing when they stand alone.
_VAGUE = [
    word_key(stem)
    for stem in """again back come done exact final go good guy happen help know look make need now
    other say see take thing think time today tri use want way well work""".split()
]
_AND = " / "
_LENGTH_BONUS = np.array([0, 1.0, 3.2, 4.5])  # a phrase says more, but far fewer people share it


def top_words(model: Model, column: int) -> list[str]:
    """The topic's terms by relevance: frequent in it, and rare elsewhere."""
    best, _ = ranked(model.counts, column, "relevance", TOP_WORDS)
    return [model.spellings[slot] for slot in best]


def shortlist(lexicon: Lexicon, words: Rows, authors: Ints, model: Model) -> dict[str, float]:
    """Candidate labels from a topic's posts, with their merit.

    A candidate needs several authors, so that it neither describes nor reveals one person.
    """
    found = _phrases(words.starts, words.values, lexicon.roles, lexicon.keys, lexicon.negation_keys)
    phrase, first, last, length = found[:, :4].T
    _, sample, which = np.unique(phrase, return_index=True, return_inverse=True)
    people = np.unique(authors, return_inverse=True)[1][
        np.searchsorted(words.starts, first, "right") - 1
    ]
    users = np.bincount(np.unique(which * len(words) + people) // len(words), minlength=len(sample))
    # A phrase is as telling as its most telling word. A one-word phrase's hash is that word's key.
    keys = found[sample, 4:]
    own = users[np.searchsorted(phrase[sample], keys).clip(max=len(sample) - 1)] * np.isin(
        keys, phrase
    )
    lift = (
        own / len(words) / (model.usage(keys.ravel().astype(np.uint32)).reshape(keys.shape) + 0.002)
    )
    merits = users**0.8 * _LENGTH_BONUS[length[sample]] * np.log(lift.max(axis=1, initial=1.05))
    merits[np.isin(phrase[sample], _VAGUE)] *= 0.1
    merits[users < (3 if len(words) >= 8 else 2)] = 0
    chosen = {}
    for best in np.argsort(-merits, kind="stable")[:_SHORTLIST]:
        if merits[best] > 0:
            spans = zip(first[which == best], last[which == best], strict=True)
            spellings = Counter(tuple(words.values[a : b + 1].tolist()) for a, b in spans)
            chosen[lexicon.join(spellings.most_common(1)[0][0])] = float(merits[best])
    return chosen


def choose(
    merits: dict[str, float], closeness: Sequence[float], taken: Collection[str], old: str
) -> str:
    """The best free candidate, given how close each lies to the topic. A fair label stays.

    One word seldom says enough, so it is joined by the next best that has something else to say.
    """
    scores = {
        label: merit * max(close, 0.05) ** 2
        for (label, merit), close in zip(merits.items(), closeness, strict=True)
    }
    free = scores.keys() - {label.partition(_AND)[0] for label in taken}
    best = max(sorted(free), key=lambda label: scores[label], default="")
    if not best or scores.get(old.partition(_AND)[0], 0) >= 0.7 * scores[best]:
        return old
    others = [
        label for label in scores if best[:4] not in label and scores[label] >= 0.15 * scores[best]
    ]
    if " " in best or not others:
        return best
    return best + _AND + max(others, key=lambda label: scores[label])


@compiled
def _phrases(starts: Ints, words: Ints, roles: Ints, keys: Ints, negations: Ints) -> Ints:
    """Each run of one to three words: its hash, first and last place, length and word keys."""
    found, count = np.zeros((_MOST_WORDS * len(words), 4 + _MOST_WORDS), np.int64), 0
    stems = np.zeros(_MOST_WORDS, np.int64)
    for post in range(len(starts) - 1):
        end = min(starts[post + 1], starts[post] + _WORDS_READ)
        for first in range(starts[post], end):
            stems[:], length, phrase = 0, 0, 0
            for last in range(first, min(first + _MOST_WORDS + _MOST_SMALL_WORDS, end)):
                role, key = roles[words[last]], keys[words[last]]
                if (
                    role == Role.BREAK
                    or length == _MOST_WORDS
                    or (not length and role != Role.WORD)
                ):
                    break
                if role == Role.SMALL:
                    continue
                if key in stems:
                    break
                stems[length], phrase = key, pair_key(phrase, key) if length else key
                length += 1
                if key not in negations:
                    found[count, 0], found[count, 1] = phrase, first
                    found[count, 2], found[count, 3] = last, length
                    found[count, 4:] = stems
                    count += 1
    return found[:count]
