"""Name a topic with a phrase that its customers really wrote and that others seldom do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from upswell.arrays import Floats, Ints
from upswell.text.tokens import Lexicon, Role, Rows
from upswell.topics.model import Model

POSTS_READ = 80
TOP_WORDS = 10
_MOST_WORDS = 3  # small words aside
_MOST_SMALL_WORDS = 2
_WORDS_READ = 80  # of each post: its subject comes early
_SHORTLIST = 12
_LENGTH_BONUS = (0, 1.0, 2.4, 3.2)  # a phrase says more than a word, but far fewer people share it
_RELEVANCE = 0.6  # Sievert and Shirley's weight of probability against lift

_Phrase = tuple[int, ...]


def top_words(model: Model, column: int) -> list[str]:
    """The topic's terms by relevance: frequent in it, and rare elsewhere."""
    own = model.counts[:, column] + 1e-9
    relevance = np.log(own) - (1 - _RELEVANCE) * np.log(model.counts.sum(axis=1) + 1)
    best = np.argsort(-relevance, kind="stable")[:TOP_WORDS]
    return [model.spellings[slot] for slot in best if own[slot] >= 0.5]


def shortlist(
    lexicon: Lexicon, words: Rows, authors: Ints, usage: Callable[[Ints], Floats]
) -> dict[str, float]:
    """Candidate labels from a topic's posts, with their merit.

    `usage` gives the share of all posts that use each term. A candidate needs several authors, so
    that it neither describes nor reveals one person.
    """
    users: dict[_Phrase, set[int]] = defaultdict(set)
    spellings: dict[_Phrase, list[_Phrase]] = defaultdict(list)
    for numbers, author in zip(words, authors.tolist(), strict=True):
        for phrase, spelling in _phrases(lexicon, numbers[:_WORDS_READ]):
            users[phrase].add(author)
            spellings[phrase].append(spelling)
    least = 3 if len(words) >= 8 else 2
    shared = [phrase for phrase, people in users.items() if len(people) >= least]
    keys = np.array(sorted({key for phrase in shared for key in phrase}), np.uint32)
    lift = {
        key: len(users.get((key,), ())) / len(words) / (used + 0.002)
        for key, used in zip(keys.tolist(), usage(keys).tolist(), strict=True)
    }
    merits = {}
    for phrase in shared:
        telling = np.log(max(*(lift[key] for key in phrase), 1.05))
        merits[phrase] = len(users[phrase]) ** 0.8 * _LENGTH_BONUS[len(phrase)] * telling
    best = sorted(merits, key=lambda phrase: -merits[phrase])[:_SHORTLIST]
    return {_spell(lexicon, spellings[phrase]): float(merits[phrase]) for phrase in best}


def choose(
    merits: dict[str, float], closeness: Sequence[float], taken: Collection[str], old: str
) -> str:
    """The best free candidate, given how close each lies to the topic. A fair label stays."""
    scores = {
        label: merit * max(close, 0.05) ** 2
        for (label, merit), close in zip(merits.items(), closeness, strict=True)
        if label not in taken
    }
    best = max(scores, key=lambda label: scores[label], default=old)
    return old if scores.get(old, 0) >= 0.7 * scores.get(best, 0) else best


def _phrases(lexicon: Lexicon, numbers: Ints) -> Iterator[tuple[_Phrase, _Phrase]]:
    """Each run of one to three words: its stems' keys, and its words as they were written."""
    words, roles, keys = (
        numbers.tolist(),
        lexicon.roles[numbers].tolist(),
        lexicon.keys[numbers].tolist(),
    )
    for first in range(len(words)):
        if roles[first] != Role.WORD:
            continue
        phrase: _Phrase = ()
        for last in range(first, min(first + _MOST_WORDS + _MOST_SMALL_WORDS, len(words))):
            if roles[last] == Role.BREAK or len(phrase) == _MOST_WORDS:
                break
            if roles[last] != Role.SMALL:
                phrase += (keys[last],)
                if keys[last] not in lexicon.negation_keys:
                    yield phrase, tuple(words[first : last + 1])


def _spell(lexicon: Lexicon, spellings: list[_Phrase]) -> str:
    numbers, _ = Counter(spellings).most_common(1)[0]
    return lexicon.join(numbers)
