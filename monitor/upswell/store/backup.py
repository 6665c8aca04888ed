"""Copy a whole state as of one moment. A backup is a SQLite state, whatever it was taken from."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import JSON, Connection, Table, select

from upswell.settings import Settings, StoreSettings, TextSettings, TimeSettings
from upswell.store import bulk, leases, orders, schema, state
from upswell.store.database import SQLITE_FILE, Store, open_store
from upswell_connectors.errors import InputError

_ROWS_AT_ONCE = 1_000
# The lease is of the running workers, and the leader makes Grafana's tables afresh.
_COPIED = [t for t in schema.metadata.sorted_tables if not t.name.startswith(("leases", "history"))]


def is_empty(connection: Connection) -> bool:
    read = any(state.outcomes(connection).values()) or state.offsets(connection)
    return not (read or orders.span(connection))


def back_up(store: Store, folder: Path) -> Path:
    """Blocks no writer. The file appears only once it is whole, and never replaces another."""
    file = folder / SQLITE_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(folder.glob(f"{SQLITE_FILE}*")):
            raise InputError(f"{folder} already holds a state. Name a new folder.")
        scratch = tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    with scratch:
        draft = Path(scratch.name) / SQLITE_FILE
        if store.engine.dialect.name == "sqlite":
            with store.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        else:
            with closing(_open_folder(draft.parent)) as copy:
                _copy(store, copy)
        draft.chmod(0o600)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.rename(file)
    return file


def restore(folder: Path, store: Store) -> None:
    """Fill an empty state from a backup, or from any SQLite state."""
    if not (folder / SQLITE_FILE).is_file():
        raise InputError(f"{folder} holds no {SQLITE_FILE}. Name a folder from `upswell backup`.")
    if leases.daemon_is_running(store):  # it would go on with the empty state's pseudonyms
        raise InputError("`upswell run` is using the state to restore into. Stop it first.")
    with closing(_open_folder(folder)) as backup:
        _copy(backup, store)


def _open_folder(folder: Path) -> Store:
    """Whatever store the environment names."""
    plain = Settings.model_construct(
        store=StoreSettings(), time=TimeSettings(), text=TextSettings()
    )
    return open_store(folder, plain)


def _copy(source: Store, target: Store) -> None:
    with source.read() as reading, target.write() as writing:
        if not is_empty(writing):
            raise InputError(
                "The state to restore into holds data. Give a new --state or database."
            )
        for table in _COPIED:
            writing.execute(table.delete())
            _copy_table(reading, writing, table)


def _copy_table(reading: Connection, writing: Connection, table: Table) -> None:
    if any(isinstance(column.type, JSON) for column in table.c):
        query = select(table).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in reading.execute(query).partitions():
            writing.execute(table.insert(), [row._asdict() for row in rows])
    else:
        for page in bulk.pages(reading, select(table), list(table.primary_key)):
            bulk.insert(writing, table, page)
