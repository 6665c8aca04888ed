"""`upswell topics`: list topics, or show one and its words."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from upswell.cli.options import (
    DEFAULT_STATE,
    Config,
    RowFormat,
    State,
    TableOrJson,
    opened,
    pass_down,
)
from upswell.cli.output import say, show_json, show_rows, show_table, tell

app = typer.Typer()
TopicId = Annotated[int, typer.Argument(metavar="ID", help="A topic's id, from `upswell topics`.")]


@app.callback(invoke_without_command=True)
def topics(
    context: typer.Context,
    everything: Annotated[
        bool, typer.Option("--all", help="Merged and retired topics too.")
    ] = False,
    format: RowFormat = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """List the topics, largest first."""
    if pass_down(context, state, config):
        return
    import polars as pl

    from upswell.store import mutes
    from upswell.views.topics import topic_list

    with opened(state, config) as (store, _), store.read() as connection:
        rows, held = topic_list(connection, everything), mutes.active(connection, datetime.now(UTC))
    muted = [
        mute.topic_id for mute in held if mute.topic_id and not (mute.kind or mute.incident_id)
    ]
    rows = rows.with_columns(muted=pl.col("topic_id").is_in(muted))
    if format in ("table", "csv"):
        words = pl.col("words").list.head(6) if format == "table" else pl.col("words")
        rows = rows.with_columns(words.list.join(", "))
    if format != "table":
        show_rows([rows], format)
    elif rows.is_empty():
        tell("No topics yet. `upswell status` says why.")
    else:
        rows = rows.with_columns(muted=pl.when("muted").then(pl.lit("yes")))
        extra = [name for name in ("theme", "muted", "merged_into") if rows[name].count()]
        extra += ["status"] * everything
        shown = rows.select("topic_id", "label", "posts", "share_of_posts", "words", *extra)
        cells = [
            (topic_id, label, f"{posts:,}", f"{share:.1%}", *rest)
            for topic_id, label, posts, share, *rest in shown.iter_rows()
        ]
        show_table("", ("id", "topic", "posts", "share", "words", *extra), cells)


@app.command()
def show(
    topic_id: TopicId,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Show a topic's words, typical posts and weekly rates."""
    from upswell.store import posts
    from upswell.store import topics as stored
    from upswell.views.rates import EXPORTED, weekly_rates
    from upswell.views.topics import find_topic, standing

    with opened(state, config) as (store, _), store.read() as connection:
        topic = find_topic(stored.read(connection), topic_id)
        typical = posts.texts(connection, topic.typical)
        weeks = (
            weekly_rates(connection)
            .filter(topic_id=topic_id)
            .select(EXPORTED)
            .drop("topic_id", "label")
        )
    status, into = standing(topic)
    if format == "json":
        about = {"topic_id": topic_id, "label": topic.title, "status": status, "theme": topic.theme}
        more = {"words": topic.words, "typical_posts": typical, "weeks": weeks.to_dicts()}
        show_json(about | {"origin": topic.origin, "merged_into": into} | more)
        return
    say(f"Topic {topic_id}: {topic.title}", "bold")
    theme = f"; theme: {topic.theme}" if topic.theme else ""
    say(f"{topic.origin}, {status}" + (f" into topic {into}" if into else "") + theme)
    say(f"Words: {', '.join(topic.words)}")
    say()
    show_table("", ("Typical posts",), [(text,) for text in typical[:5]])
    show_rows([weeks.tail(26)], "table")


@app.command()
def words(
    topic_id: TopicId,
    rank: Annotated[
        Literal["probability", "relevance", "lift", "frex", "score"],
        typer.Option(case_sensitive=False, help="How to order them."),
    ] = "relevance",
    top: Annotated[int, typer.Option(min=1, help="How many.")] = 20,
    format: RowFormat = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Rank a topic's words and phrases."""
    from upswell.views.words import ranked_words

    with opened(state, config) as (store, _), store.read() as connection:
        show_rows([ranked_words(connection, topic_id, rank, top)], format)
