"""Split posts into words, and turn words into terms.

A *term* is a stem, or two stems that follow each other in a clause once small words are left out:
"my refund hasn't been received" has `refund`, `not`, `receiv`, `refund not` and `not receiv`.
A term is known by a 32-bit key that depends on its spelling alone, so keys need no dictionary.
"""

import zlib
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import count, groupby
from operator import itemgetter

import numpy as np
import polars as pl

from upswell.arrays import Flags, Ints, compiled
from upswell.text.chunks import Chunks
from upswell.text.language import DATE_STEMS, Language
from upswell.text.redaction import PLACEHOLDERS
from upswell.text.rows import Rows

# Scripts without spaces give a token a character, so their two-character words become pairs.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}\x{{FE0F}}]]"
_CLAUSE_ENDS = ".!?;:,()\n。、"
_TOKEN = (
    rf"{PLACEHOLDERS}|#?{_LETTER}+(?:'{_LETTER}+)?|[{_UNSPACED}]\p{{M}}*"
    rf"|\p{{Extended_Pictographic}}|[{_CLAUSE_ENDS}]"
)
# The low bits of a key. A dated term holds a month or a digit: versions and dates come and go.
PAIR, DATED, FLAG_BITS = 1, 2, 2
LONGEST_WORD = 40  # characters; anything longer is a hash or a key held down
# The cache starts afresh past either, so memory stays flat.
CACHED_WORDS, _CACHED_CHUNK_WORDS = 120_000, 600_000


class Role(IntEnum):
    BREAK = 0  # punctuation and placeholders: no phrase runs across one
    SMALL = 1  # part of a post's vector, but no term
    NUMBER = 2  # a term only in a pair, as in "error 500"
    WORD = 3


def word_key(stem: str) -> int:
    dated = stem in DATE_STEMS or (not stem.isalpha() and any(map(str.isdigit, stem)))
    return zlib.crc32(stem.encode()) & ~(PAIR | DATED) | DATED * dated


@compiled
def pair_key(first: int, second: int) -> int:
    mixed = (first * 0x2545F491 + second * 0x1B873593 + 0x632BE5AB) & 0x7FFFFFFFFFFFFFF
    return (mixed ^ (mixed >> 29)) & 0xFFFFFFFC | (first | second) & DATED | PAIR


class Lexicon:
    """A cache of all that follows from a word's spelling. Not thread-safe.

    Word numbers from `split` hold until the next call, which may empty the cache.
    """

    def __init__(self, language: Language) -> None:
        self.language = language
        self.negation_keys = np.array(
            [word_key(stem) for stem in language.stems(sorted(language.negations))], np.int64
        )
        self._empty()

    def _empty(self) -> None:
        self.words: list[str] = []
        self.stems: list[str] = []
        self.roles = np.empty(0, np.int8)
        self.keys = np.empty(0, np.int64)
        self._numbers: dict[str, int] = {}
        self._chunks, self._chunk_words = Chunks(), Rows.empty()

    def split(self, texts: pl.Series) -> Rows:
        """Each text's words in order, as numbers into `words`, `stems`, `roles` and `keys`."""
        held = len(self._chunks) + len(self._chunk_words.values)
        if len(self.words) > CACHED_WORDS or held > _CACHED_CHUNK_WORDS:
            self._empty()
        chunks, new = self._chunks.number(texts)
        if len(new):
            self._chunk_words = self._chunk_words.followed_by(self._words_in(new))
        return chunks.expanded(self._chunk_words)

    def terms(self, words: Rows) -> Rows:
        """Each post's distinct term keys, in the order of their first use."""
        return Rows(*_terms(words.starts, words.values, self.roles, self.keys))

    def clauses(self, words: Rows, familiar: Flags) -> Iterator[list[str]]:
        """The stems of each run of `familiar` words, with small words left out."""
        roles = self.roles[words.values]
        ends = (roles != Role.SMALL) & ~(familiar & (roles == Role.WORD))
        clause = np.cumsum(ends) + words.owners()
        kept = ~ends & (roles == Role.WORD)
        stems = zip(clause[kept].tolist(), words.values[kept].tolist(), strict=True)
        for _, run in groupby(stems, key=itemgetter(0)):
            yield [self.stems[number] for _, number in run]

    def join(self, numbers: Iterable[int]) -> str:
        """Words as running text: with spaces, except in scripts that have none."""
        text = ""
        for word in (self.words[number] for number in numbers):
            runs_on = _is_unspaced(word) and _is_unspaced(text[-1:])
            text += word if runs_on or not text else f" {word}"
        return text

    def _words_in(self, chunks: pl.Series) -> Rows:
        tokens = normalise(chunks).str.extract_all(_TOKEN)
        words, known = tokens.explode(empty_as_null=False).to_list(), self._numbers
        if new := [word for word in dict.fromkeys(words) if word not in known]:
            self._add(new)
        numbers = np.fromiter(map(known.__getitem__, words), np.int32, len(words))
        return Rows.of_lengths(tokens.list.len().to_numpy(), numbers)

    def _add(self, words: list[str]) -> None:
        plain = [self.language.plain(word).removeprefix("#") for word in words]
        stems = self.language.stems(plain)
        self._numbers.update(zip(words, count(len(self.words))))
        self.words += words
        self.stems += stems
        self.roles = np.append(self.roles, np.array([self._role(w) for w in plain], np.int8))
        self.keys = np.append(self.keys, [word_key(stem) for stem in stems])

    def _role(self, word: str) -> Role:
        if word[0] in _CLAUSE_ENDS + "[@" or len(word) > LONGEST_WORD:
            return Role.BREAK
        if word in self.language.small_words or (len(word) == 1 and "a" <= word <= "z"):
            return Role.SMALL
        return Role.NUMBER if word.isdigit() else Role.WORD


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(pl.Series([word]).str.contains(f"[{_UNSPACED}]").item())


def normalise(texts: pl.Series) -> pl.Series:
    """Lower case, with one spelling for characters that look alike."""
    unusual = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    if not unusual.is_empty():
        mended = texts[unusual].str.replace_all("[’´`]", "'").str.normalize("NFKC")
        texts = texts.clone().scatter(unusual, mended)
    return texts.str.to_lowercase()


@compiled
def _terms(starts: Ints, numbers: Ints, roles: Ints, keys: Ints) -> tuple[Ints, Ints]:
    out_starts = np.zeros(len(starts), np.int64)
    out = np.empty(2 * len(numbers), np.uint32)
    last_user = np.full(4096, -1, np.int64)  # by low key bits: most terms need no search
    end = 0
    for post in range(len(starts) - 1):
        previous = -1
        for number in numbers[starts[post] : starts[post + 1]]:
            role, key = roles[number], keys[number]
            if role == Role.BREAK:
                previous = -1
            if role < Role.NUMBER:
                continue
            pair = pair_key(previous, key) if previous >= 0 else -1
            for term in (key if role == Role.WORD else -1, pair):
                if term < 0 or (
                    last_user[term & 4095] == post and term in out[out_starts[post] : end]
                ):
                    continue
                last_user[term & 4095] = post
                out[end] = term
                end += 1
            previous = key
        out_starts[post + 1] = end
    return out_starts, out[:end].copy()
