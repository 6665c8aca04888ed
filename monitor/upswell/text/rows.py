"""Lists of integers of differing lengths, held in two arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from upswell.arrays import Ints, compiled


@dataclass(frozen=True)
class Rows:
    """One list for each post, or for each word, end to end."""

    starts: Ints
    values: Ints

    @classmethod
    def empty(cls) -> "Rows":
        return cls(np.zeros(1, np.int64), np.empty(0, np.int32))

    @classmethod
    def of_lengths(cls, lengths: Ints, values: Ints) -> "Rows":
        return cls(np.concatenate(([0], np.cumsum(lengths, dtype=np.int64))), values)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[Ints]:
        return (self.values[a:b] for a, b in zip(self.starts, self.starts[1:], strict=False))

    def take(self, rows: Ints) -> "Rows":
        return Rows(*_take(self.starts, self.values, rows.astype(np.int64)))

    def followed_by(self, *others: "Rows") -> "Rows":
        parts = (self, *others)
        offsets = accumulate(len(part.values) for part in parts)
        later = (part.starts[1:] + offset for part, offset in zip(others, offsets, strict=False))
        values = np.concatenate([part.values for part in parts])
        return Rows(np.concatenate([self.starts, *later]), values)

    def expanded(self, meanings: "Rows") -> "Rows":
        """With each value replaced by the row of `meanings` that it numbers."""
        taken = meanings.take(self.values)
        return Rows(taken.starts[self.starts], taken.values)

    def owners(self) -> Ints:
        """The row that each value belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


@compiled
def _take(starts: Ints, values: Ints, rows: Ints) -> tuple[Ints, Ints]:
    new_starts = np.zeros(len(rows) + 1, np.int64)
    for i, row in enumerate(rows):
        new_starts[i + 1] = new_starts[i] + starts[row + 1] - starts[row]
    taken = np.empty(new_starts[-1], values.dtype)
    for i, row in enumerate(rows):
        for step in range(new_starts[i + 1] - new_starts[i]):
            taken[new_starts[i] + step] = values[starts[row] + step]
    return new_starts, taken
