"""`upswell topics rename`, `merge`, `reject`, `theme`, `mute`, `unmute`, `log` and `undo`."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from upswell.cli.mute import DEFAULT_DURATION, Duration, expiry
from upswell.cli.options import DEFAULT_STATE, Config, RowFormat, State, opened
from upswell.cli.output import TABLE_ROWS, say, show_rows, tell
from upswell.cli.topics import TopicId
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.store.changes import Change

TopicIds = Annotated[list[int], typer.Argument(metavar="ID...", help="Topics' ids.")]


def rename(
    topic_id: TopicId,
    name: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Its new name.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to its own label.")] = False,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Give a topic a name that learning will not change."""
    from upswell.curation import edits

    if bool(name) == clear:
        raise InputError("Give the new name, or --clear.")
    _make(state, config, edits.rename, topic_id, " ".join(name) if name else None)


def merge(
    ids: TopicIds,
    into: Annotated[
        int | None, typer.Option(metavar="ID", help="The topic that stays; by default, the last.")
    ] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Count topics under another, in every week."""
    from upswell.curation import edits

    if into is None:
        *ids, into = ids
    if not ids:
        raise InputError("Name the topic that stays: `upswell topics merge 4 --into 7`.")
    _make(state, config, edits.merge, ids, into)


def reject(ids: TopicIds, state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Reject topics as noise: their posts count as unassigned, and raise no alerts."""
    from upswell.curation import edits

    _make(state, config, edits.reject, ids)


def theme(
    ids: TopicIds,
    name: Annotated[str | None, typer.Option("--name", metavar="THEME", help="The theme.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Take them out of their theme.")] = False,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Group topics into a theme, which has rates of its own and can be routed."""
    from upswell.curation import edits

    if (name is not None) == clear:
        raise InputError("Give --name THEME, or --clear.")
    _make(state, config, edits.group, ids, name)


def mute(
    topic_id: TopicId,
    duration: Duration = DEFAULT_DURATION,
    reason: Annotated[str | None, typer.Option(help="Why, for the log.")] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Send no notifications about a topic. It is still counted, and its alerts are still listed."""
    from upswell.curation import edits

    _make(state, config, edits.mute, topic_id, expiry(duration, datetime.now(UTC)), reason)


def unmute(topic_id: TopicId, state: State = DEFAULT_STATE, config: Config = None) -> None:
    """Send a muted topic's notifications again."""
    from upswell.curation import edits

    _make(state, config, edits.unmute, topic_id)


def log(format: RowFormat = "table", state: State = DEFAULT_STATE, config: Config = None) -> None:
    """List every change, oldest first."""
    from upswell.views.changes import change_records

    with opened(state, config) as (store, _), store.read() as connection:
        rows = change_records(connection, store.calendar)
    if format != "table":
        show_rows([rows], format)
    elif rows.is_empty():
        tell("Nothing has been changed.")
    else:
        show_rows([rows.tail(TABLE_ROWS)], format)


def undo(
    change_id: Annotated[
        int | None,
        typer.Argument(metavar="[CHANGE]", help="From `topics log`; by default, the latest."),
    ] = None,
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Undo a change."""
    from upswell.curation.undo import undo

    with opened(state, config) as (store, _):
        change = undo(store, datetime.now(UTC), change_id)
    say(f"Undid change {change.id}: {change.summary}.")


def show_change(change: "Change") -> None:
    wording = f": {change.detail.wording[0]}" if change.detail.wording else ""
    say(f"{change.summary}{wording}. `upswell topics undo {change.id}` undoes it.")


def _make(state: Path, config: Path | None, edit: Callable[..., "Change"], *what: object) -> None:
    with opened(state, config) as (store, _), store.write() as connection:
        change = edit(connection, datetime.now(UTC), *what)
    show_change(change)
