"""`upswell rejects`."""

from typing import Annotated, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened, pass_down
from upswell.cli.output import say, show_json, show_table, tell

app = typer.Typer(help="List records that could not be used, and try them again.")

Format = Annotated[Literal["table", "json", "jsonl"], typer.Option(help="For people, or JSON.")]
Source = Annotated[str | None, typer.Option(help="Only those from this file or Kafka topic.")]
Limit = Annotated[
    int | None,
    typer.Option(min=1, max=10**9, help="How many to show: 20 in a table, and all in JSON."),
]
_TABLE_ROWS = 20
_SHOWN_CHARS = 80


@app.callback(invoke_without_command=True)
def rejects(
    context: typer.Context,
    source: Source = None,
    limit: Limit = None,
    format: Format = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    if not pass_down(context, state, config):
        list_rejects(source, limit, format, state, config)
    elif source and context.default_map and context.invoked_subcommand:
        context.default_map[context.invoked_subcommand]["source"] = source


@app.command("list")
def list_rejects(
    source: Source = None,
    limit: Limit = None,
    format: Format = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """List rejects, newest first, redacted, each with its place and reason."""
    from upswell.store import rejects

    if format == "table":
        limit = limit or _TABLE_ROWS
    with opened(state, config) as (store, _), store.read() as connection:
        found, reasons = rejects.newest(connection, limit, source), rejects.reasons(connection)
    records = [{k: v for k, v in vars(reject).items() if k != "author"} for reject in found]
    if format == "json":
        show_json(records)
    elif format == "jsonl":
        for record in records:
            show_json(record, indent=None)
    elif not found:
        say(f"Nothing from {source} has been rejected." if source else "Nothing has been rejected.")
    else:
        groups = [(*g, f"{n:,}") for g, n in reasons.most_common() if source in (None, g[1])]
        show_table("Rejects", ("kind", "source", "reason", "records"), groups[:_TABLE_ROWS])
        rows = [
            (r.source, r.position, r.reason, r.fields.get("text", "")[:_SHOWN_CHARS]) for r in found
        ]
        show_table(f"The newest {len(rows)}", ("source", "position", "reason", "text"), rows)


@app.command()
def retry(
    source: Source = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read a date like 01/02/2025."),
    ] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Put rejects through the rules again, and count those that pass. Safe beside the daemon.

    This mends dates that were ambiguous or in the future. Anything else must be sent again.
    """
    from datetime import UTC, datetime

    from upswell.daemon.retry import retry_rejects

    with opened(state, config) as (store, settings):
        became = retry_rejects(store, settings, datetime.now(UTC), source, day_first)
    words = {"orders": "order records stored", "rejected": "still rejected"}
    results = [f"{count:,} {words.get(name, name)}" for name, count in became.items() if count]
    say(f"Retried {became.total():,}: {', '.join(results)}." if results else "Nothing to retry.")
    if became["counted"]:
        tell("They are in the rates now. The daemon, or the next replay, evaluates them.")
