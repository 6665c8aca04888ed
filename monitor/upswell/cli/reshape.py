"""`upswell topics define` and `split`: the changes that make new topics."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.edits import show_change
from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened
from upswell.cli.output import say, show_json, show_table, tell
from upswell.cli.topics import TopicId

if TYPE_CHECKING:
    from upswell.curation.outcome import Outcome
    from upswell.store.database import Store

Preview = Annotated[
    bool, typer.Option("--preview", "--dry-run", help="Show the result, and change nothing.")
]
_SOURCES_SHOWN = 4


def define(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call it.")],
    phrases: Annotated[
        list[str] | None,
        typer.Option("--phrase", metavar="WORDS", help="How customers put it. Give two or three."),
    ] = None,
    examples: Annotated[
        list[str] | None,
        typer.Option("--example", metavar="ID", help="A post that belongs, from `upswell search`."),
    ] = None,
    theme: Annotated[str | None, typer.Option(help="A theme to put it in.")] = None,
    reach: Annotated[
        float | None,
        typer.Option(min=0.2, max=0.95, help="How alike a post must be. Lower takes in more."),
    ] = None,
    preview: Preview = False,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Make a topic of your own from phrases or example posts, and count all weeks again."""
    from upswell.curation.define import Definition, define

    wanted = Definition(name, phrases or ([] if examples else [name]), examples or [], theme, reach)
    with opened(state, config) as (store, _):
        outcome = define(store, datetime.now(UTC), wanted, dry_run=preview)
        _show(store, outcome, format)


def split(
    topic_id: TopicId,
    parts: Annotated[int, typer.Option("--parts", "--into", help="How many parts.")] = 2,
    around: Annotated[
        list[str] | None,
        typer.Option("--around", metavar="WORDS", help="A phrase that one part starts from."),
    ] = None,
    preview: Preview = False,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Split a topic into new ones, and count all weeks again."""
    from upswell.curation.split import Division, split

    with opened(state, config) as (store, settings):
        wanted = Division(topic_id, parts, around or [], settings.topics.seed)
        outcome = split(store, datetime.now(UTC), wanted, dry_run=preview)
        _show(store, outcome, format)
    if outcome.change:
        tell(f"A mute or a route that names topic {topic_id} does not cover its parts.")


def _show(store: "Store", outcome: "Outcome", format: str) -> None:
    from upswell.store import topics
    from upswell.views.rates import titles

    if format == "json":
        show_json(asdict(outcome) | {"change": outcome.change and outcome.change.id})
        return
    with store.read() as connection:
        names = titles(topics.read(connection))
    defined = outcome.reach is not None
    for topic in outcome.topics:
        say(f"Topic {topic.topic_id}: {topic.label}", "bold")
        reach = f", at a reach of {outcome.reach:.2f}" if defined else ""
        say(f"It takes {topic.posts:,} of the {outcome.sample_posts:,} posts read{reach}.")
        if topic.posts:
            say(f"Words: {', '.join(topic.words)}")
        if defined and topic.taken_from:
            say(f"Most came from: {_listed(topic.taken_from, names)}")
        if defined and topic.kept_by:
            say(f"Others match but stay in: {_listed(topic.kept_by, names)}. Merge to count them.")
        rows = [("typical", text) for text in topic.typical]
        rows += [("middling", text) for text in topic.middling]
        rows += [("at the edge", text) for text in topic.least_typical if defined]
        rows += [("just outside", text) for text in topic.left_out if defined]
        say()
        show_table("", ("", "posts"), rows)
    if outcome.change:
        show_change(outcome.change)
    else:
        say("This was a preview. Nothing has changed.")


def _listed(posts: dict[int, int], names: dict[int, str]) -> str:
    most = list(posts.items())[:_SOURCES_SHOWN]
    return ", ".join(f"{names[topic_id]} (topic {topic_id}: {n:,})" for topic_id, n in most)
