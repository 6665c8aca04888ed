"""Who may lead: one process on SQLite, by a file lock; one worker on PostgreSQL, by a lease.

The lease runs on the database's clock. Each change to it is one statement that commits by itself,
so that neither a long write nor a paused worker can hold it up.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, text

from upswell.store.database import Store
from upswell_connectors.errors import InputError

WORKER = "upswell run"  # the daemon's application_name
_COMMAND_STALL_SECONDS = 300  # a command may think for longer inside a transaction
_NOW = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

_TAKE = text(f"""
    INSERT INTO leases VALUES ('leader', :holder, {_NOW} + :micros)
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
    WHERE leases.holder = excluded.holder OR leases.expires_at <= {_NOW}
""")
_HOLDER = text(f"SELECT holder FROM leases WHERE name = 'leader' AND expires_at > {_NOW}")
_RELEASE = text("DELETE FROM leases WHERE name = 'leader' AND holder = :holder")
# idle_in_transaction_session_timeout would miss a client that stops in the middle of a COPY.
_EVICT = text(f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
      AND extract(epoch FROM clock_timestamp() - state_change) > CASE application_name
        WHEN '{WORKER}' THEN :seconds WHEN 'upswell' THEN {_COMMAND_STALL_SECONDS} END
      AND pid IN (
        SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock'
      )
""")


@contextmanager
def sole_daemon(file: Path) -> Iterator[None]:
    """Hold a SQLite state against other daemons. The system frees the lock if this one dies."""
    with closing(sqlite3.connect(f"{file.resolve()}.lock", timeout=1)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(
                f"Another `upswell run` is already using {file}. Stop it, or give this one another "
                "--state. Several workers need PostgreSQL: set store.url."
            ) from None
        yield


def daemon_is_running(store: Store) -> bool:
    if store.engine.dialect.name == "postgresql":
        with store.read() as connection:
            return holder(connection) is not None
    try:
        with sole_daemon(Path(str(store.engine.url.database))):
            return False
    except InputError:
        return True


def take(store: Store, holder: str, seconds: float) -> bool:
    """Take or renew the lease. False if another holds it."""
    with _at_once(store) as connection:
        taken = connection.execute(_TAKE, {"holder": holder, "micros": round(seconds * 1e6)})
        return bool(taken.rowcount)


def holder(connection: Connection) -> str | None:
    name: str | None = connection.scalar(_HOLDER)
    return name


def release(store: Store, holder: str) -> None:
    with _at_once(store) as connection:
        connection.execute(_RELEASE, {"holder": holder})


def evict_stalled(store: Store, seconds: float) -> int:
    """End each session of Upswell's that has gone quiet while others wait for its lock."""
    with _at_once(store) as connection:
        return len(connection.execute(_EVICT, {"seconds": seconds}).all())


def _at_once(store: Store) -> Connection:
    return store.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
