"""`upswell alerts`."""

from typing import Annotated, Any, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import cell, say, show_json, show_table
from upswell_connectors.errors import InputError


def alerts(
    incident: Annotated[
        str | None, typer.Argument(help="An alert's id, to see it in full.")
    ] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Leave out resolved ones.")] = False,
    format: Annotated[
        Literal["table", "json", "jsonl"], typer.Option(help="A table for people, or JSON.")
    ] = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """List incidents, oldest first, or show one with its evidence."""
    from upswell.views.alerts import alert_records

    with opened(state, config) as (store, _), store.read() as connection:
        records = alert_records(connection, store.calendar)
    if incident and not (records := [r for r in records if r["id"] == incident]):
        raise InputError(f"There is no alert {incident!r}. `upswell alerts` lists them.")
    records = [record for record in records if record["status"] == "open" or not only_open]
    if format == "json":
        show_json(records)
    elif format == "jsonl":
        for record in records:
            show_json(record, indent=None)
    elif incident and records:
        _show_one(records[0])
    else:
        from upswell.cli.tables import show_alerts

        show_alerts("", records)


def _show_one(alert: dict[str, Any]) -> None:
    say(f"{alert['kind']}: {alert['label']}", "bold")
    say(alert["summary"])
    say()
    names = (
        "status",
        "severity",
        "topic_id",
        "started_at",
        "raised_at",
        "escalated_at",
        "resolved_at",
        "authors",
    )
    facts = {name.replace("_", " "): alert[name] for name in names}
    if rate := alert["rate"]:
        per_order = rate["unit"] == "per_10k_orders"
        value, low, high = (
            cell(rate[k]) if per_order else f"{rate[k]:.1%}" for k in ("value", "low", "high")
        )
        facts["rate"] = (
            f"{value} {'per 10k orders' if per_order else 'of posts'} (95%: {low} to {high})"
        )
    if segment := alert["segment"]:
        facts["mostly in"] = f"{segment['field']} {segment['value']}"
    show_table(
        "", ("Incident", alert["id"]), [fact for fact in facts.items() if fact[1] is not None]
    )
    if alert["quotes"]:
        show_table("", ("Typical posts",), [(quote,) for quote in alert["quotes"]])
