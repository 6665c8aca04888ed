"""Phrases that are worth an alert from the first post."""

import numpy as np
import polars as pl

from upswell.arrays import Ints
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon


class Watchlist:
    """Matches whole words in order, in any letter case and with any ending."""

    def __init__(self, phrases: list[str], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        words = lexicon.split(pl.Series(phrases, dtype=pl.String))
        self._phrases = {p: lexicon.keys[w] for p, w in zip(phrases, words, strict=True)}

    def hits(self, words: Rows) -> dict[str, Ints]:
        """The posts that hold each phrase."""
        if not self._phrases:
            return {}
        keys, owners = self._lexicon.keys[words.values], words.owners()
        found = {}
        for phrase, wanted in self._phrases.items():
            places = np.flatnonzero(keys[: max(len(keys) - len(wanted) + 1, 0)] == wanted[0])
            for step in range(1, len(wanted)):
                onward = places + step
                places = places[(keys[onward] == wanted[step]) & (owners[onward] == owners[places])]
            found[phrase] = np.unique(owners[places])
        return found
