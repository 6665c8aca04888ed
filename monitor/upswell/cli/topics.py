"""`upswell topics`: list topics, or show one."""

from typing import Annotated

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
from upswell_connectors.errors import InputError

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

    from upswell.views.topics import topic_list

    with opened(state, config) as (store, _), store.read() as connection:
        rows = topic_list(connection, everything)
    if format in ("table", "csv"):
        rows = rows.with_columns(
            pl.col("words").list.head(6 if format == "table" else 99).list.join(", ")
        )
    if format != "table":
        show_rows([rows], format)
    elif rows.is_empty():
        tell("No topics yet. `upswell status` says why.")
    else:
        extra = [name for name in ("theme", "merged_into") if rows[name].count()] + [
            "status"
        ] * everything
        show_table(
            "",
            ("id", "topic", "posts", "share", "words", *extra),
            [
                (
                    r["topic_id"],
                    r["label"],
                    f"{r['posts']:,}",
                    f"{r['share_of_posts']:.1%}",
                    r["words"],
                    *map(r.get, extra),
                )
                for r in rows.iter_rows(named=True)
            ],
        )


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

    with opened(state, config) as (store, _), store.read() as connection:
        if not (topic := stored.read(connection).get(topic_id)):
            raise InputError(f"There is no topic {topic_id}. `upswell topics` lists them.")
        typical = posts.texts(connection, topic.typical)
        weeks = (
            weekly_rates(connection)
            .filter(topic_id=topic_id)
            .select(EXPORTED)
            .drop("topic_id", "label")
        )
    if format == "json":
        about = {
            "topic_id": topic_id,
            "label": topic.title,
            "status": topic.status,
            "theme": topic.theme,
        }
        show_json(
            about | {"words": topic.words, "typical_posts": typical, "weeks": weeks.to_dicts()}
        )
        return
    into = topic.merged_into or topic.counted_as
    say(f"Topic {topic_id}: {topic.title}", "bold")
    say(f"{topic.origin}, {topic.status}" + (f"; counted under topic {into}" if into else ""))
    say(f"Words: {', '.join(topic.words)}")
    say()
    show_table("", ("Typical posts",), [(text,) for text in typical[:5]])
    show_rows([weeks.tail(26)], "table")
