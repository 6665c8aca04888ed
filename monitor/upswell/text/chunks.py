"""Number the chunks of text between spaces, so that each is split into words only once."""

import numpy as np
import polars as pl

from upswell.arrays import Ints, compiled
from upswell.text.rows import Rows

_SPACE = 32
_FIRST_SLOTS = 1 << 14
_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Chunks:
    """Chunks are known by a 64-bit hash, and numbered in the order in which they are first met."""

    def __init__(self) -> None:
        self._hashes: Ints = np.empty(0, np.uint64)
        self._table = np.zeros((_FIRST_SLOTS, 2), np.uint64)

    def __len__(self) -> int:
        return len(self._hashes)

    def number(self, texts: pl.Series) -> tuple[Rows, pl.Series]:
        """Each text's chunks as numbers, and the spellings of those that are new."""
        data = texts.str.join(" ").cast(pl.Binary).item() + b" "
        ends = np.cumsum(texts.str.len_bytes().to_numpy().astype(np.int64) + 1)
        starts, edges, hashes = _cut(np.frombuffer(data, np.uint8), ends)
        numbers, new = _look_up(hashes, self._table, len(self))
        while len(numbers) < len(hashes):
            self._table = np.zeros((4 * len(self._table), 2), np.uint64)
            _look_up(self._hashes, self._table, 0)
            numbers, new = _look_up(hashes, self._table, len(self))
        self._hashes = np.append(self._hashes, hashes[new])
        spans = zip(edges[new].tolist(), edges[new + 1].tolist(), strict=True)
        spellings = pl.Series([data[first:last] for first, last in spans], dtype=pl.Binary)
        return Rows(starts, numbers), spellings.cast(pl.String)


@compiled
def _cut(data: Ints, ends: Ints) -> tuple[Ints, Ints, Ints]:
    """Each text's first chunk, and each chunk's first byte and hash. A chunk ends in a space."""
    spaces = 0
    for place in range(len(data)):
        spaces += data[place] == _SPACE
    starts = np.zeros(len(ends) + 1, np.int64)
    edges, hashes = np.zeros(spaces + 1, np.int64), np.empty(spaces, np.uint64)
    found, at, mixed = np.uint64(0), np.uint64(0), _FNV_START
    for text in range(len(ends)):
        while at < np.uint64(ends[text]):  # with no branch, since none could be foreseen
            byte = data[at]
            at += np.uint64(1)
            hashes[found], edges[found + np.uint64(1)] = mixed, at
            found += np.uint64(byte == _SPACE)
            mixed = _FNV_START if byte == _SPACE else (mixed ^ np.uint64(byte)) * _FNV_PRIME
        starts[text + 1] = found
    return starts, edges, hashes[: starts[-1]]


@compiled
def _look_up(hashes: Ints, table: Ints, known: int) -> tuple[Ints, Ints]:
    """Number each hash through an open-addressed table; also give where new ones first stand.

    Stops short once the table is half full.
    """
    numbers = np.empty(len(hashes), np.int32)
    new = np.empty(len(hashes), np.int64)
    added, mask = 0, len(table) - 1
    for i in range(len(hashes)):
        slot = np.int64(hashes[i] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
        while table[slot, 1] and table[slot, 0] != hashes[i]:
            slot = (slot + 1) & mask
        if not table[slot, 1]:
            if 2 * (known + added) >= len(table):
                return numbers[:i], new[:added]
            new[added] = i
            added += 1
            table[slot, 0], table[slot, 1] = hashes[i], known + added
        numbers[i] = np.int64(table[slot, 1]) - 1
    return numbers, new[:added]
