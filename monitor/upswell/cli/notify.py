"""`upswell notify`."""

from typing import Annotated, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened, pass_down
from upswell.cli.output import say, show_json, show_table
from upswell_connectors.errors import InputError

app = typer.Typer(help="Test Slack, email and the webhook, and see what was sent.")


@app.callback(no_args_is_help=True)
def notify(context: typer.Context, state: State = DEFAULT_STATE, config: Config = None) -> None:
    pass_down(context, state, config)


@app.command()
def test(state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Send a test message to each destination. The exit status is 1 if any fails."""
    from datetime import UTC, datetime

    from upswell.settings import load_settings
    from upswell_alerts.destinations import send_test_messages

    outcomes = send_test_messages(load_settings(config).alerts, datetime.now(UTC))
    if not outcomes:
        raise InputError("No destination is set. Set slack.webhook_url, email.to or webhook.url.")
    for name, error in outcomes.items():
        say(f"{name}: failed: {error}" if error else f"{name}: sent")
    if any(outcomes.values()):
        raise typer.Exit(1)


@app.command()
def outbox(
    status: Annotated[
        Literal["pending", "sent", "failed", "summarised", "muted"] | None,
        typer.Option(help="Only messages with this status."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many to show.")] = 50,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """List messages, newest first, each with its status and last error."""
    from datetime import datetime

    from upswell.store import schema
    from upswell_alerts import outbox

    with opened(state, config) as (store, _), store.read() as connection:
        entries = outbox.entries(connection, schema.outbox, status=status, limit=limit)

    def shown(value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(store.calendar.zone).isoformat(timespec="seconds")
        return value

    records = [{name: shown(value) for name, value in vars(e).items()} for e in entries]
    if format == "json":
        show_json(records)
    elif records:
        names = ("created_at", "destination", "incident_id", "status", "attempts", "error")
        headers = ("queued", "to", "alert", "status", "attempts", "last error")
        show_table("", headers, ([record[name] for name in names] for record in records))
    else:
        say(f"No message is {status}." if status else "The outbox is empty.")


@app.command()
def retry(state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Queue failed messages again, for the daemon to send."""
    from datetime import UTC, datetime

    from upswell.store import schema
    from upswell_alerts import outbox

    with opened(state, config) as (store, settings), store.write() as connection:
        queued = outbox.retry_failed(
            connection, schema.outbox, settings.alerts, now=datetime.now(UTC)
        )
        left = sum(rows["failed"] for rows in outbox.counts(connection, schema.outbox).values())
    say(f"Queued {queued:,} again.")
    if left:
        say(f"{left:,} stay failed: later news has gone, or these settings lack the destination.")
