"""One pass over the stored posts, to find the copies of those being erased and their rare words."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.arrays import Ints
from upswell.pipeline.features import authors_of
from upswell.store import posts
from upswell.text.copies import fingerprint
from upswell.text.rows import Rows
from upswell.text.tokens import Lexicon, Role
from upswell.topics.vocabulary import AUTHORS_TO_ADMIT

ERASED = "[erased]"
_RETWEET = r"^\s*RT @user\b:?\s*"
_CUT_SHORT = r"\s*(?:…|\.\.\.)$"
_OPENING = 40  # characters: what a retweet that was cut short must have kept
_COLUMNS = (*posts.KEY, "author", "topic_id", "text")


@dataclass(frozen=True, eq=False)
class Traces:
    """What only the erased posts would explain."""

    lexicon: Lexicon
    terms: Ints  # of theirs, that too few other authors use to be admitted to the vocabulary
    words: frozenset[str]  # of theirs, that no counted post is left to spell so

    def found_in(self, text: str) -> bool:
        words = self.lexicon.split(pl.Series([text]))
        rare = np.isin(self.lexicon.terms(words).values, self.terms).any()
        return bool(rare) or not self.words.isdisjoint(_spelled(self.lexicon, words.values))

    def blank(self, typed: str) -> str:
        """Take their own words out of something that the analyst typed."""
        pieces = typed.split(" ")
        words = self.lexicon.split(pl.Series(pieces))
        clean = (self.words.isdisjoint(_spelled(self.lexicon, numbers)) for numbers in words)
        return " ".join(p if keep else ERASED for p, keep in zip(pieces, clean, strict=True))


@dataclass(frozen=True, eq=False)
class Survey:
    traces: Traces
    copies: pl.DataFrame  # the keys of set-apart repeats and retweets, which go with them
    alike: pl.DataFrame  # the keys of other posts in the same long wording, which stay
    users: pl.DataFrame  # the keys of the few other posts that use the rare terms


def survey(connection: Connection, lexicon: Lexicon, erased: pl.DataFrame) -> Survey:
    erased = erased.drop_nulls("text")
    theirs, words = _fingerprinted(lexicon, erased)
    terms, unspelled = np.unique(lexicon.terms(words).values), _spelled(lexicon, words.values)
    users, alike = _uses(lexicon, theirs, words, terms[:0]), [theirs.clear()]
    for page in posts.pages(connection, _COLUMNS) if erased.height else ():
        others = page.drop_nulls("text").join(erased, on=posts.KEY, how="anti")
        others, words = _fingerprinted(lexicon, others, theirs)
        alike.append(others.join(theirs.filter(pl.col("length") > 0), on="wording", how="semi"))
        counted = others["topic_id"].is_not_null()
        others, words = others.filter(counted), words.take(counted.arg_true().to_numpy())
        if unspelled:
            unspelled -= _spelled(lexicon, words.values)
        users = pl.concat([users, _uses(lexicon, others, words, terms)])
        common = users.select(pl.col("person").n_unique().over("term") >= AUTHORS_TO_ADMIT)
        terms = np.setdiff1d(terms, users["term"].filter(common.to_series()).unique().to_numpy())
        users = users.filter(~common.to_series())
    copies, staying = _copies(theirs, pl.concat(alike))
    traces = Traces(lexicon, terms, frozenset(unspelled))
    return Survey(traces, copies, staying, users.select(posts.KEY).unique())


def _fingerprinted(
    lexicon: Lexicon, rows: pl.DataFrame, originals: pl.DataFrame | None = None
) -> tuple[pl.DataFrame, Rows]:
    """A retweet takes the wording of what it repeats."""
    retweet, texts = rows["text"].str.contains(_RETWEET), rows["text"].str.replace(_RETWEET, "")
    if originals is not None and (cut := retweet & texts.str.contains(_CUT_SHORT)).any():
        whole = {text[:_OPENING]: text for text in originals["text"] if len(text) > _OPENING}
        for row, start in zip(
            cut.arg_true(), texts.filter(cut).str.replace(_CUT_SHORT, ""), strict=True
        ):
            if (text := whole.get(start[:_OPENING], "")).startswith(start):
                texts[row] = text
    words = lexicon.split(texts)
    printed = fingerprint(rows.with_columns(texts), lexicon, words)
    return printed.with_columns(retweet=retweet), words


def _spelled(lexicon: Lexicon, numbers: Ints) -> set[str]:
    used = np.flatnonzero(np.bincount(numbers))
    used = used[lexicon.roles[used] >= Role.NUMBER]
    return {lexicon.language.plain(lexicon.words[n]).removeprefix("#") for n in used.tolist()}


def _uses(lexicon: Lexicon, rows: pl.DataFrame, words: Rows, wanted: Ints) -> pl.DataFrame:
    terms = lexicon.terms(words)
    used = pl.Series(terms.values).is_in(wanted.tolist()).to_numpy()
    people = rows.select(*posts.KEY, person=authors_of(rows))
    return people.select(pl.all().gather(terms.owners()[used]), term=terms.values[used])


def _copies(theirs: pl.DataFrame, alike: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Other people's copies go only with the first post of a wording, never with another copy."""
    both = pl.concat([theirs.with_columns(theirs=True), alike.with_columns(theirs=False)])
    firsts = both.filter(~pl.col("retweet")).sort(posts.KEY).unique("wording", keep="first")
    originated = pl.col("wording").is_in(firsts.filter("theirs")["wording"].implode())
    own = theirs.select("wording", "author", own=True).unique()
    alike = alike.join(own, on=["wording", "author"], how="left")
    copied = pl.col("own").is_not_null() | (originated & (pl.col("long") | pl.col("retweet")))
    goes = pl.col("topic_id").is_null() & copied
    staying = alike.filter(~goes, "long")
    return alike.filter(goes).select(posts.KEY), staying.select(posts.KEY).sort(posts.KEY)
