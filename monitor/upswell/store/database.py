"""Open a state, bring it up to date, and hand out transactions."""

import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError

from upswell.calendar import Calendar
from upswell.settings import Settings, TextSettings, TimeSettings
from upswell.store import schema
from upswell_connectors.errors import InputError

FORMAT = "0001"  # the newest migration
SQLITE_FILE = "upswell.db"
_SQLITE_PRAGMAS = (
    "busy_timeout = 120000",
    "page_size = 16384",
    "journal_mode = WAL",
    "synchronous = NORMAL",  # a power cut may undo the last batch, and its offsets with it
    "cache_size = -12000",
    "journal_size_limit = 67108864",
)
# A server that has gone silent is noticed within a minute. The URL's own options win.
_POSTGRES_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
    "client_encoding": "utf8",
}
_STRAY_AT = re.compile(r"://[^:/]*:[^@]*@.*@")  # the password's end would be shown as the host


@dataclass(frozen=True)
class Store:
    """A state, with the settings that were fixed when it was made."""

    engine: Engine
    calendar: Calendar
    text: TextSettings
    secret: bytes
    _writing: threading.Lock  # SQLite's own lock is polled, which lets one thread starve another

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one snapshot and blocks no writer."""
        with _transaction(self.engine, write=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that waits for its turn, and commits unless the block raises."""
        with self._writing, _transaction(self.engine, write=True) as connection:
            connection.execute(select(schema.state.c.id).with_for_update())
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def open_store(folder: Path, settings: Settings, application: str = "upswell") -> Store:
    """Create or migrate the state. Raises InputError if the settings contradict it."""
    file = sqlite_file(folder, settings)
    engine = _sqlite(file) if file else _postgres(_url(folder, settings), application)
    try:
        return _open(engine, settings)
    except BaseException:
        engine.dispose()
        raise


def sqlite_file(folder: Path, settings: Settings) -> Path | None:
    """The state's file, made if need be. None for PostgreSQL."""
    url = _url(folder, settings)
    if url.get_backend_name() in ("postgresql", "postgres"):
        return None
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("store.url must be postgresql://user@host/database or sqlite:///file.")
    file = Path(str(url.database))
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)  # SQLite gives its log the same mode
    except OSError as error:
        raise InputError(f"Cannot keep the state in {file.parent}: {error.strerror}.") from error
    return file


def _open(engine: Engine, settings: Settings) -> Store:
    with _transaction(engine, write=False) as connection:
        found = _format(connection)
    if found != FORMAT:
        with _transaction(engine, write=True) as connection:
            _migrate(connection, settings)
    with _transaction(engine, write=False) as connection:
        row = connection.execute(select(schema.state)).one()
    time = TimeSettings(zone=row.zone, week_start=row.week_start)
    text = TextSettings(language=row.language, encoder=row.encoder)
    _agree("time", settings.time, time, "replay into a new --state folder")
    _agree("text", settings.text, text, "run `upswell rebuild` with the new setting")
    return Store(engine, Calendar(time.zone, time.week_start), text, row.secret, threading.Lock())


def _agree(section: str, given: Any, stored: Any, remedy: str) -> None:
    for key in sorted(given.model_fields_set):
        asked, has = str(getattr(given, key)), str(getattr(stored, key))
        if asked != has:
            raise InputError(
                f"{section}.{key} is {asked!r}, but this state was made with {has!r}. "
                f"Set it back, or {remedy}."
            )


def _url(folder: Path, settings: Settings) -> URL:
    if not settings.store.url:
        return URL.create("sqlite", database=str(folder / SQLITE_FILE))
    given = settings.store.url.get_secret_value().strip()
    if _STRAY_AT.search(given):
        raise InputError("store.url has an @ after its password began. Write it as %40.")
    try:
        return make_url(given)
    except (ArgumentError, ValueError):
        raise InputError("store.url is no URL. Write postgresql://user@host/database.") from None


def _sqlite(file: Path) -> Engine:
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(url, hide_parameters=True, connect_args={"isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres(url: URL, application: str) -> Engine:
    options = {**_POSTGRES_OPTIONS, **url.query, "application_name": application}
    try:
        return create_engine(
            url.set(drivername="postgresql+psycopg", query=options),
            hide_parameters=True,
            paramstyle="format",
            pool_pre_ping=True,
        )
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs the `postgres` extra: pip install '.[postgres]'"
        ) from error


@contextmanager
def _transaction(engine: Engine, write: bool) -> Iterator[Connection]:
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
        elif not write:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield connection


def _format(connection: Connection) -> str | None:
    if not connection.dialect.has_table(connection, "alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(connection: Connection, settings: Settings) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    if connection.dialect.name == "postgresql":  # workers may start together
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('upswell'))")
    found = _format(connection)
    if found and found > FORMAT:
        raise InputError(f"This state has format {found}, from a later Upswell. Upgrade Upswell.")
    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", "upswell.store:migrations")
    command.upgrade(alembic, FORMAT)
    if found is None:
        fixed = settings.time.model_dump(mode="json") | settings.text.model_dump()
        first = {"id": 1, "synthetic": False, "batch": 0, "model_version": 0, "revision": 0}
        connection.execute(schema.state.insert(), first | fixed | {"secret": secrets.token_bytes()})
