"""The posts behind a number: counted posts by words, topic, period and segment."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
from sqlalchemy import ColumnElement, Connection

from upswell.calendar import Calendar
from upswell.store import counts, posts, search
from upswell.views.posts import counted_posts

_SYMBOL = re.compile(r"[^\w'’-]|_|^\W|\W$")  # what the model's words leave out
_FIRST_DAY, _LAST_DAY = -(10**5), 10**6  # beyond any post, and within the calendar
_Filter = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass(frozen=True)
class Query:
    """A post must meet all that is given."""

    phrases: Sequence[str] = ()
    topic_ids: Collection[int] | None = None  # with the topics that are counted under them
    first_day: int | None = None
    last_day: int | None = None
    segments: Mapping[str, str] = field(default_factory=dict)


def found_posts(
    connection: Connection, calendar: Calendar, language: str, query: Query
) -> Iterator[pl.DataFrame]:
    """Pages in time order, as `counted_posts` gives them. Some may be empty."""
    first = _FIRST_DAY if query.first_day is None else query.first_day
    last = _LAST_DAY if query.last_day is None else query.last_day
    days = (min(max(day, _FIRST_DAY), _LAST_DAY) for day in (first, last + 1))
    conditions = [posts.between(*map(calendar.midnight, days))]
    conditions += [search.in_segment(*segment) for segment in query.segments.items()]
    if query.topic_ids is not None:
        merged = counts.counted_as(connection)
        under = [topic_id for topic_id, into in merged.items() if into in query.topic_ids]
        conditions.append(search.in_topics([*query.topic_ids, *under]))
    if not query.phrases:
        return counted_posts(connection, calendar, *conditions)
    hints, exact = _matcher(connection, language, query.phrases)
    return map(exact, counted_posts(connection, calendar, posts.WITH_TEXT, *conditions, *hints))


def _matcher(
    connection: Connection, language: str, phrases: Sequence[str]
) -> tuple[list[ColumnElement[bool]], _Filter]:
    """Conditions that spare most posts from being read, and the exact test of the rest."""
    from upswell.text.language import Language
    from upswell.text.tokens import Lexicon, normalise
    from upswell.text.watchlist import Watchlist  # these three compile, which is slow

    lexicon = Lexicon(Language(language))
    typed = normalise(pl.Series(phrases, dtype=pl.String)).to_list()
    literals = [piece for phrase in typed for piece in phrase.split() if _SYMBOL.search(piece)]
    words = lexicon.split(pl.Series(typed))
    worded = [phrase for phrase, numbers in zip(typed, words, strict=True) if len(numbers)]
    letters = list(literals)
    if language in ("en", "none"):  # other stemmers also change the inside of a word
        # A stem differs from its words in its last two letters at most, but "not" is also "n't".
        stems = {lexicon.stems[number] for number in words.values.tolist()} - {"not"}
        letters += [stem[:-2] if len(stem) > 2 else stem[:1] for stem in sorted(stems)]
    watchlist = Watchlist(worded, lexicon)

    def exact(page: pl.DataFrame) -> pl.DataFrame:
        for literal in literals:
            page = page.filter(normalise(page["text"]).str.contains(literal, literal=True))
        if worded and page.height:
            hits = watchlist.hits(lexicon.split(page["text"])).values()
            page = page[sorted(set.intersection(*(set(rows.tolist()) for rows in hits)))]
        return page

    return [search.may_hold(connection, some) for some in letters], exact
