"""`upswell search`."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, RowFormat, State, opened
from upswell.cli.output import show_rows, tell
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    import polars as pl
    from sqlalchemy import Connection

_TABLE_POSTS = 50
_MOST_WORDS = 50
_MOST_CHARACTERS = 2_000
_VALUES_SHOWN = 12
Segment = Annotated[str | None, typer.Option(metavar="VALUE", help="Only this segment.")]


def search(
    phrases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORDS]...", help="All must be there. Quote a phrase."),
    ] = None,
    topics: Annotated[
        list[int] | None, typer.Option("--topic", metavar="ID", help="0 is the unassigned posts.")
    ] = None,
    theme: Annotated[str | None, typer.Option(metavar="NAME", help="A theme's topics.")] = None,
    week: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The week that has this day."),
    ] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first day.")
    ] = None,
    until: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The last day.")
    ] = None,
    channel: Segment = None,
    product: Segment = None,
    region: Segment = None,
    language: Segment = None,
    format: RowFormat = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Find counted posts by words, topic, week and segment: the posts behind any number."""
    from upswell.calendar import day_number
    from upswell.views.search import Query, found_posts

    phrases = [phrase for phrase in phrases or () if phrase.strip()]
    typed = " ".join(phrases)
    if len(typed.split()) > _MOST_WORDS or len(typed) > _MOST_CHARACTERS:
        raise InputError(f"Search for at most {_MOST_WORDS} words or {_MOST_CHARACTERS:,} letters.")
    if week and (since or until):
        raise InputError("Give --week, or --since and --until, but not both.")
    if since and until and since > until:
        raise InputError(f"--since {since.date()} is after --until {until.date()}. Swap them.")
    given = {"channel": channel, "product": product, "region": region, "language": language}
    with opened(state, config) as (store, _), store.read() as connection:
        first, last = (day_number(day.date()) if day else None for day in (since, until))
        if week:
            first = store.calendar.week(day_number(week.date()))
            last = first + 6
        segments = {f: _segment(connection, f, v) for f, v in given.items() if v is not None}
        query = Query(phrases, _topic_ids(connection, topics, theme), first, last, segments)
        pages = found_posts(connection, store.calendar, store.text.language, query)
        if format == "table":
            _show_newest(pages)
        else:
            show_rows(_filled(pages), format)


def _topic_ids(
    connection: "Connection", ids: list[int] | None, theme: str | None
) -> list[int] | None:
    from upswell.store import topics
    from upswell.views.themes import members
    from upswell.views.topics import find_topic

    stored = topics.read(connection)
    for topic_id in filter(None, ids or ()):
        if (into := find_topic(stored, topic_id).counted_as) is not None:
            tell(f"Topic {topic_id}'s posts are counted under topic {into}.")
    if theme is None:
        return ids or None
    if ids:
        raise InputError("Give --topic or --theme, but not both.")
    themes = {name.casefold(): own for name, own in members(connection).items()}
    if theme.strip().casefold() not in themes:
        raise InputError(f"There is no theme {theme!r}. `upswell topics themes` lists them.")
    return themes[theme.strip().casefold()]


def _segment(connection: "Connection", field: str, typed: str) -> str:
    """The value as it is stored, since each spelling has its own row in the rates."""
    from upswell.store import counts

    known: list[str] = counts.read(connection, field)["value"].unique().sort().to_list()
    alike = [value for value in known if value.casefold() == typed.strip().casefold()]
    if typed in known or len(alike) == 1:
        return typed if typed in known else alike[0]
    some = ", ".join((alike or known)[:_VALUES_SHOWN]) or "none"
    tell(f"No post has the {field} {typed!r}. Values in use: {some}.")
    return typed


def _filled(pages: Iterator["pl.DataFrame"]) -> Iterator["pl.DataFrame"]:
    """The pages that have rows, or else one that gives the columns."""
    empty = True
    for page in pages:
        if page.height:
            empty = False
            yield page
    if empty:
        yield page


def _show_newest(pages: Iterator["pl.DataFrame"]) -> None:
    import polars as pl

    shown = next(pages)
    total = shown.height
    for page in pages:
        shown, total = pl.concat([shown, page]).tail(_TABLE_POSTS), total + page.height
    when = pl.col("created_at").str.head(16).str.replace("T", " ")
    text = pl.col("text").fill_null("(expired)")
    if total:
        show_rows([shown.tail(_TABLE_POSTS).select("id", when, "topic_id", text)], "table")
    rest = f" These are the last {_TABLE_POSTS}; --format csv gives all." * (total > _TABLE_POSTS)
    tell(f"Posts found: {total:,}.{rest}")
