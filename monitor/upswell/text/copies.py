"""Tell copies from customers who happen to say the same thing. When in doubt, count."""

from collections import defaultdict

import numpy as np
import polars as pl

from upswell.arrays import Flags, Ints, compiled
from upswell.calendar import DAY
from upswell.text.redaction import LINK
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon, Role

REPEAT_SPAN = 7 * DAY  # one person's same words count once in this long
FLOOD_SPAN = 2 * DAY
FLOOD_ALLOWANCE = 4  # different people's copies that still count: one too few for an alert
# Strangers do write "site down" or "where is my order" alike. They do not write this much alike.
LONG_WORDS = 14
_LONG_WORDS_WITH_LINK = 6
_RETWEET = r"^\s*RT @user\b"


def fingerprint(posts: pl.DataFrame, lexicon: Lexicon, words: Rows) -> pl.DataFrame:
    """Add `wording`, `long`, `retweet` and `copy_key`, which is equal for possible copies.

    Letter case, punctuation, numbers, handles and links make no difference to a wording.
    """
    hashes, lengths = _wordings(words.starts, words.values, lexicon.roles, lexicon.keys)
    wording, length, text = pl.col("wording"), pl.col("length"), pl.col("text")
    linked = text.str.contains(LINK, literal=True)
    long = (length >= LONG_WORDS) | (linked & (length >= _LONG_WORDS_WITH_LINK))
    return posts.with_columns(wording=hashes, length=lengths).with_columns(
        long=long,
        retweet=text.str.contains(_RETWEET),
        copy_key=pl.when(long).then(wording).otherwise(wording.xor(pl.col("author"))),
    )


def copies(posts: pl.DataFrame, earlier: pl.DataFrame) -> Flags:
    """Which of these fingerprinted posts to set apart, given the counted ones before them."""
    apart: Flags = posts["retweet"].to_numpy().copy()
    key = pl.col("copy_key")
    columns = ("copy_key", "created_at", "author")
    counted: dict[int, list[tuple[int, int | None]]] = defaultdict(list)
    for copy_key, at, author in earlier.select(columns).iter_rows():
        counted[copy_key].append((at, author))
    twinned = key.is_not_null() & (key.is_duplicated() | key.is_in(list(counted)))
    suspects = posts.with_row_index().filter(twinned & ~pl.col("retweet"))
    for row, copy_key, at, author in suspects.select("index", *columns).iter_rows():
        twins = counted[copy_key]
        repeat = author is not None and any(
            who == author and abs(at - when) < REPEAT_SPAN for when, who in twins
        )
        if repeat or sum(abs(at - when) < FLOOD_SPAN for when, _ in twins) >= FLOOD_ALLOWANCE:
            apart[row] = True
        else:
            twins.append((at, author))
    return apart


@compiled
def _wordings(starts: Ints, words: Ints, roles: Ints, keys: Ints) -> tuple[Ints, Ints]:
    hashes = np.zeros(len(starts) - 1, np.int64)
    lengths = np.zeros(len(starts) - 1, np.int64)
    for post in range(len(hashes)):
        mixed = np.uint64(0)
        for word in words[starts[post] : starts[post + 1]]:
            if roles[word] != Role.BREAK and roles[word] != Role.NUMBER:
                mixed = (mixed ^ np.uint64(keys[word])) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(32)
                lengths[post] += 1
        hashes[post] = np.int64(mixed)
    return hashes, lengths
