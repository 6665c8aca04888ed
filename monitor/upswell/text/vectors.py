"""A vector for each post, so that posts on one subject in different words lie close together."""

import importlib.util
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl
from safetensors.numpy import load_file
from tokenizers import CompiledTokenizer, Tokenizer

from upswell.arrays import Floats, Ints, compiled
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon, Role

# Centred vectors are whole numbers of this length. Their dot products are then exact,
# so no result depends on how posts were batched, and a vector takes one byte a dimension.
LENGTH = 400
_DIRECTION_STEPS = 4096
# Names and typos break into many pieces and would outweigh the words that say what happened.
_LONG_WORD_DAMPING = 0.25


class Encoder(Protocol):
    name: str
    dimensions: int
    slow: bool  # too slow to run again at each recount, so its vectors are stored with the posts

    def encode(self, texts: pl.Series, words: Rows) -> Floats:
        """One row a post, of any length; zeros for a post with nothing to go on."""


@cache
def _wordllama() -> tuple[CompiledTokenizer, Ints, Floats]:
    """Its vectors come as bytes with a scale each, so that the common ones stay in the cache."""
    # Found, not imported: importing wordllama reconfigures logging for the whole process.
    spec = importlib.util.find_spec("wordllama")
    assert spec is not None and spec.origin is not None
    folder = Path(spec.origin).parent
    tokenizer = Tokenizer.from_file(str(folder / "tokenizers/l2_supercat_tokenizer_config.json"))
    table = load_file(folder / "weights/l2_supercat_256.safetensors")["embedding.weight"]
    return tokenizer.compile(), *_as_bytes(table.astype(np.float32))


class StaticEncoder:
    """Sums WordLlama's sub-word vectors over a post's words. A repeated word counts once."""

    name = "wordllama"
    dimensions = 256
    slow = False

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._tokenizer, self._table, self._scales = _wordllama()
        self._forget()

    def _forget(self) -> None:
        self._words = self._lexicon.words
        self._pieces = Rows.empty()
        self._weights: Floats = np.empty(0, np.float32)  # one for each of `_pieces.values`

    def encode(self, texts: pl.Series, words: Rows) -> Floats:
        if self._words is not self._lexicon.words:
            self._forget()
        if len(self._words) > len(self._pieces):
            self._learn(len(self._pieces))
        pieces = self._pieces
        return _pool(
            words.starts, words.values, pieces.starts, pieces.values, self._weights, self._table
        )

    def _learn(self, first: int) -> None:
        roles = self._lexicon.roles[first:].tolist()
        lists = [
            self._tokenizer.encode(word.removeprefix("#"), add_special_tokens=False).ids
            if role != Role.BREAK
            else []
            for word, role in zip(self._words[first:], roles, strict=True)
        ]
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        new = Rows.of_lengths(lengths, np.fromiter(chain.from_iterable(lists), np.int32))
        scales = self._scales[new.values]
        damping = _damping(new.starts, new.values, scales, self._table)
        self._weights = np.append(self._weights, scales * np.repeat(damping, lengths))
        self._pieces = self._pieces.followed_by(new)


@compiled
def _as_bytes(table: Floats) -> tuple[Ints, Floats]:
    rounded, scales = np.empty(table.shape, np.int8), np.empty(len(table), np.float32)
    for piece in range(len(table)):
        largest = np.float32(1e-9)
        for d in range(table.shape[1]):
            largest = max(largest, abs(table[piece, d]))
        scales[piece] = scale = largest / np.float32(127)
        for d in range(table.shape[1]):
            rounded[piece, d] = np.int32(np.rint(table[piece, d] / scale))
    return rounded, scales


@compiled
def _damping(starts: Ints, pieces: Ints, scales: Floats, table: Ints) -> Floats:
    factors, total = np.empty(len(starts) - 1, np.float32), np.empty(table.shape[1], np.float32)
    for word in range(len(factors)):
        total[:] = 0
        for at in range(starts[word], starts[word + 1]):
            piece, scale = pieces[at], scales[at]
            for d in range(len(total)):
                total[d] += scale * table[piece, d]
        square = np.float32(1e-12)
        for d in range(len(total)):
            square += total[d] * total[d]
        factors[word] = square ** (-_LONG_WORD_DAMPING / 2)
    return factors


@compiled
def _pool(
    starts: Ints, words: Ints, piece_starts: Ints, pieces: Ints, weights: Floats, table: Ints
) -> Floats:
    sums = np.zeros((len(starts) - 1, table.shape[1]), np.float32)
    last_user = np.full(len(piece_starts), -1, np.int32)
    for post in range(len(sums)):
        for place in range(starts[post], starts[post + 1]):
            word = words[place]
            if last_user[word] == post:
                continue
            last_user[word] = post
            for at in range(piece_starts[word], piece_starts[word + 1]):
                piece, weight = pieces[at], weights[at]
                for d in range(table.shape[1]):
                    sums[post, d] += weight * table[piece, d]
    return sums


@compiled
def centre(vectors: Floats, mean: Floats) -> Ints:
    """Normalise, take away what all posts share, and round to whole numbers of length LENGTH."""
    out = np.zeros(vectors.shape, np.int8)
    moved = np.empty(len(mean), np.float32)
    for post in range(len(vectors)):
        vector, square = vectors[post], np.float32(0)
        for d in range(len(mean)):
            square += vector[d] * vector[d]
        if square == 0:
            continue
        scale, square = np.float32(1) / np.sqrt(square), np.float32(1e-6)
        for d in range(len(mean)):
            moved[d] = vector[d] * scale - mean[d]
        for d in range(len(mean)):
            square += moved[d] * moved[d]
        scale, row = np.float32(LENGTH) / np.sqrt(square), out[post]
        for d in range(len(mean)):
            row[d] = np.int32(
                min(max(np.rint(moved[d] * scale), np.float32(-127)), np.float32(127))
            )
    return out


def cosines(vectors: Ints, directions: Floats) -> Floats:
    """Cosine of each centred vector with each unit direction, the same in any batch."""
    products = _products(vectors, np.rint(directions * _DIRECTION_STEPS).astype(np.int16))
    products *= np.float32(1 / (_DIRECTION_STEPS * LENGTH))
    return products


@compiled
def dot(vector: Ints, other: Ints) -> int:
    total = np.int32(0)
    for d in range(len(other)):
        total = np.int32(total + np.int32(vector[d]) * np.int32(other[d]))
    return int(total)


@compiled
def _products(vectors: Ints, directions: Ints) -> Floats:
    products = np.empty((len(vectors), len(directions)), np.float32)
    for post in range(len(vectors)):
        for k in range(len(directions)):
            products[post, k] = dot(vectors[post], directions[k])
    return products
