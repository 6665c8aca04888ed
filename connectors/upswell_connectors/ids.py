"""Stable ids for posts that have none."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray


class Occurrences:
    """Numbers the repeats of each post in one file, in eight bytes a post."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []  # sorted, each under half the one before

    def number(self, keys: NDArray[np.uint64]) -> list[int]:
        """For each key, how often it has come before."""
        order = np.argsort(keys, kind="stable")
        run = keys[order]
        counts = np.arange(len(run)) - np.searchsorted(run, run)
        for earlier in self._runs:
            counts += np.searchsorted(earlier, run, "right") - np.searchsorted(earlier, run)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs.append(run)
        numbers = np.empty_like(counts)
        numbers[order] = counts
        return list(numbers.tolist())


def digest(content: str) -> bytes:
    return blake2b(content.encode(), digest_size=8).digest()


def derive_ids(contents: list[str], scopes: list[int], seen: Occurrences) -> list[str]:
    """A hash of each content, and its occurrence number among those of the same scope."""
    digests = list(map(digest, contents))
    keys = np.frombuffer(b"".join(digests), np.uint64) + np.array(scopes, np.uint64)
    return [f"{d.hex()}-{n}" for d, n in zip(digests, seen.number(keys), strict=True)]
