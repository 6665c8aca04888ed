"""A real PostgreSQL on loopback, and a store of either kind. Tests skip where it is absent."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.broker import free_port

PASSWORD = "pg-s3cret-pw"


def program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = shutil.which("initdb") or max(debian, default=None)
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    return Path(initdb).resolve().with_name(name)


class Postgres:
    """Keeps its port and its data from one start to the next. `upswell` is its superuser."""

    def __init__(self):
        pytest.importorskip("psycopg")
        program("initdb")
        self.port = free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._running = False

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="upswell-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        login = ("-U", "upswell", "-A", "scram-sha-256", "--pwfile", "password")
        self._run("initdb", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        return self.start()

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-F -h 127.0.0.1 -p {self.port} -k ''"
        self._run("pg_ctl", "-o", options, "-l", "log", "start")
        self._running = True
        return self

    def stop(self):
        """As a crash would: the next start recovers from the log."""
        if self._running:
            self._run("pg_ctl", "-m", "immediate", "stop")
            self._running = False

    def url(self, database="postgres", user="upswell", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """The URL of a new, empty database."""
        import psycopg

        name = f"test_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, name, *arguments):
        command = [program(name), "-D", self._folder / "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


@pytest.fixture(scope="session")
def postgres():
    """Shared by all tests: use `postgres_url`, and `own_postgres` to stop or restart one."""
    with Postgres() as server:
        yield server


@pytest.fixture
def own_postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.create_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def new_store(request):
    """Runs a test on each database. Each call gives the [store] section of an empty state:

    `Monitor(tmp_path / "state", store=new_store())`
    """
    if request.param == "sqlite":
        return dict
    server = request.getfixturevalue("postgres")
    return lambda: {"url": server.create_database()}
