"""`upswell backup` and `upswell restore`."""

from pathlib import Path
from typing import Annotated

import typer

from upswell.cli.options import DEFAULT_STATE, Config, State, opened
from upswell.cli.output import say
from upswell_connectors.errors import InputError


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder for the copy.")],
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Copy the state as of one moment. Safe while the daemon runs.

    The copy is a state in its own right, from PostgreSQL too: any command takes it as --state.
    """
    from upswell.store.backup import back_up, is_empty

    with opened(state, config) as (store, _):
        with store.read() as connection:
            if is_empty(connection):  # or a mistyped --state would give good-looking backups
                raise InputError("This state holds nothing to back up. Check --state or store.url.")
        file = back_up(store, folder)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


def restore(
    folder: Annotated[Path, typer.Argument(help="A backup, or any SQLite state.")],
    state: State = DEFAULT_STATE,
    config: Config = None,
) -> None:
    """Fill an empty state from a backup. Also moves a SQLite state to PostgreSQL.

    Stop the daemon first. When it starts again, it reads Kafka from the backup's offsets.
    """
    from upswell.store import backup

    with opened(state, config) as (store, _):
        backup.restore(folder, store)
    say(f"Restored {folder}. Repeat any erasure made since that backup.")
