"""Which words and phrases the model knows: a set that grows with the stream, up to a bound."""

from collections import Counter
from itertools import pairwise

import numpy as np
import orjson
import polars as pl
from gensim.models.phrases import Phrases

from upswell.arrays import Floats, Ints
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon, Role, pair_key, word_key
from upswell.topics.model import Model

MOST_TERMS = 20_000
AUTHORS_TO_ADMIT = 3  # keeps out typos, and words that would point at one person
_MOST_WAITING = 100_000
# gensim counts in Python, and a phrase worth knowing is in many posts: so it sees every third post,
# or as many long ones as make this many words for each post.
_PHRASE_STRIDE, _PHRASE_WORDS = 3, 12
_PHRASE_POSTS = 4
_PHRASE_NPMI = 0.35  # "still waiting" passes; "order today" does not
_MOST_PHRASE_COUNTS = 60_000
_SIGHTINGS = {"term": pl.UInt32, "author": pl.Int64}


class Vocabulary:
    """Words that wait for admission are known only by their keys, and never spelled out."""

    def __init__(self) -> None:
        self._waiting = pl.DataFrame(schema=_SIGHTINGS)
        self._phrases = Phrases(
            min_count=_PHRASE_POSTS,
            threshold=_PHRASE_NPMI,
            scoring="npmi",
            max_vocab_size=_MOST_PHRASE_COUNTS,
            delimiter=" ",
        )

    def grow(self, model: Model, lexicon: Lexicon, words: Rows, authors: Ints) -> Model:
        """Admit what these posts have earned. The least used terms make room."""
        spelled = self._admit_words(model, lexicon, words, authors)
        known = dict(zip(model.terms.tolist(), model.spellings, strict=True)) | spelled
        spelled |= self._admit_phrases(known, lexicon, words)
        if not spelled:
            return model
        spelled = dict(list(spelled.items())[: MOST_TERMS // 2])
        kept = np.argsort(-model.counts.sum(axis=1), kind="stable")[: MOST_TERMS - len(spelled)]
        return model.with_terms(
            np.append(model.terms[kept], list(spelled)),
            [*(model.spellings[slot] for slot in kept), *spelled.values()],
        )

    def _admit_words(
        self, model: Model, lexicon: Lexicon, words: Rows, authors: Ints
    ) -> dict[int, str]:
        keys = lexicon.keys[words.values].astype(np.uint32)
        unknown = (lexicon.roles[words.values] == Role.WORD) & (model.slots(keys) < 0)
        seen = pl.DataFrame([keys[unknown], authors[words.owners()[unknown]]], _SIGHTINGS)
        waiting = pl.concat([self._waiting, seen]).unique(maintain_order=True)
        earned = waiting.select(pl.len().over("term") >= AUTHORS_TO_ADMIT).to_series()
        self._waiting = waiting.filter(~earned).tail(_MOST_WAITING)
        admitted = np.isin(keys, waiting["term"].filter(earned).unique().to_numpy()) & unknown
        spelled: dict[int, str] = {}
        for number, _ in Counter(words.values[admitted].tolist()).most_common():
            word = lexicon.language.plain(lexicon.words[number])
            spelled.setdefault(int(lexicon.keys[number]), word)
        return spelled

    def _admit_phrases(
        self, known: dict[int, str], lexicon: Lexicon, words: Rows
    ) -> dict[int, str]:
        if len(words) > 100:
            stride = max(_PHRASE_STRIDE, len(words.values) // len(words) // _PHRASE_WORDS)
            words = words.take(np.arange(0, len(words), stride))
        familiar = np.isin(lexicon.keys[words.values], list(known))
        clauses = list(lexicon.clauses(words, familiar))
        self._phrases.add_vocab(clauses)
        self._phrases.min_reduce = (
            1  # gensim raises it at each pruning, and would never learn again
        )
        spelled = {}
        pairs = (pair for clause in clauses for pair in pairwise(clause))
        for first, second in dict.fromkeys(pairs):
            if first != second and self._phrases.score_candidate(first, second, [])[0]:
                keys = word_key(first), word_key(second)
                if (key := pair_key(*keys)) not in known:
                    spelled[key] = f"{known[keys[0]]} {known[keys[1]]}"
        return spelled

    def to_arrays(self) -> dict[str, Ints | Floats]:
        counted = orjson.dumps([self._phrases.corpus_word_count, self._phrases.vocab])
        return {
            "waiting_terms": self._waiting["term"].to_numpy(),
            "waiting_authors": self._waiting["author"].to_numpy(),
            "phrase_counts": np.frombuffer(counted, np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Ints | Floats]) -> "Vocabulary":
        vocabulary = cls()
        waiting = [arrays["waiting_terms"], arrays["waiting_authors"]]
        vocabulary._waiting = pl.DataFrame(waiting, _SIGHTINGS)
        phrases = vocabulary._phrases
        phrases.corpus_word_count, phrases.vocab = orjson.loads(arrays["phrase_counts"].tobytes())
        return vocabulary
