"""`upswell mute`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, TableOrJson, opened, pass_down
from upswell.cli.output import say, show_json, show_table
from upswell_connectors.errors import InputError

app = typer.Typer(help="Silence notifications for a time. Incidents are still detected and listed.")

Duration = Annotated[
    str, typer.Option("--for", metavar="TIME", help="Such as 90m, 12h, 7d, 2w, or forever.")
]
DEFAULT_DURATION = "7d"  # a mute that is forgotten must not hide next year's problem
_Kind = Literal["emerging", "rising", "volume", "campaign", "watchlist", "model_drift", "feed"]
_DURATION = re.compile(r"(\d{1,4}(?:\.\d+)?) *(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def expiry(duration: str, now: datetime) -> datetime | None:
    """None for ever."""
    given = duration.strip().lower()
    if given == "forever":
        return None
    if not (match := _DURATION.fullmatch(given)) or not float(match[1]):
        raise InputError(f"--for {duration!r} is no time. Write 90m, 12h, 7d, 2w or forever.")
    return now + timedelta(**{_UNITS[match[2][0]]: float(match[1])})


@app.callback(invoke_without_command=True)
def mute(
    context: typer.Context,
    format: TableOrJson = "table",
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    if not pass_down(context, state, config):
        list_mutes(format, state, config)


@app.command()
def add(
    topic: Annotated[int | None, typer.Option(metavar="ID", help="Alerts on this topic.")] = None,
    kind: Annotated[_Kind | None, typer.Option(help="Alerts of this kind.")] = None,
    alert: Annotated[str | None, typer.Option(metavar="ID", help="This one incident.")] = None,
    duration: Duration = DEFAULT_DURATION,
    reason: Annotated[str | None, typer.Option(help="A note for whoever finds it.")] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Mute the notifications that match all that is given. It replaces a mute of the same."""
    from upswell.curation.edits import tidy
    from upswell.store import incidents, mutes, topics

    if topic is None and kind is None and alert is None:
        raise InputError("Say what to mute: --topic, --kind or --alert.")
    now = datetime.now(UTC)
    until, reason = expiry(duration, now), tidy(reason, "reason") if reason else None
    with opened(state, config) as (store, _), store.write() as connection:
        if topic is not None and topic not in topics.read(connection):
            raise InputError(f"There is no topic {topic}. `upswell topics` lists them.")
        if alert is not None and all(i.id != alert for i in incidents.read(connection)):
            raise InputError(f"There is no alert {alert!r}. `upswell alerts` lists them.")
        number = mutes.add(
            connection,
            now,
            topic_id=topic,
            kind=kind,
            incident_id=alert,
            until=until,
            reason=reason,
        )
    end = f"{until.astimezone(store.calendar.zone):%Y-%m-%d %H:%M %Z}" if until else "it is removed"
    say(f"Mute {number} lasts until {end}.")


@app.command("list")
def list_mutes(
    format: TableOrJson = "table", state: State = DEFAULT_STATE, config: Config = None
) -> None:
    """List the mutes that are in force."""
    from upswell.store import mutes

    with opened(state, config) as (store, _), store.read() as connection:
        found = mutes.active(connection, datetime.now(UTC))

    def shown(moment: int | None) -> str | None:
        return store.calendar.local(moment).isoformat(timespec="seconds") if moment else None

    if format == "json":
        times = ("created_at", "expires_at")
        show_json([vars(m) | {name: shown(vars(m)[name]) for name in times} for m in found])
    elif found:
        rows = [
            (m.id, m.topic_id, m.kind, m.incident_id, shown(m.expires_at) or "forever", m.reason)
            for m in found
        ]
        show_table("", ("mute", "topic", "kind", "alert", "until", "reason"), rows)
    else:
        say("Nothing is muted.")


@app.command()
def remove(
    number: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="From `upswell mute list`.")],
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """End a mute now."""
    from upswell.store import mutes

    with opened(state, config) as (store, _), store.write() as connection:
        if not mutes.remove(connection, number):
            raise InputError(f"There is no mute {number}. `upswell mute list` lists them.")
    say(f"Removed mute {number}.")
