import os
import shutil
import subprocess
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, select

from tests.alerts.examples import NOW
from tests.receivers import slack_server, smtp_server, webhook_server  # noqa: F401
from upswell_alerts import outbox
from upswell_alerts.dispatch import Dispatcher


class Store:
    """An outbox in a real database, with a clock that the test moves."""

    def __init__(self, url):
        self.engine = create_engine(url)
        self.table = outbox.outbox_table(MetaData())
        self.table.drop(self.engine, checkfirst=True)
        self.table.create(self.engine)
        self.now = NOW

    def call(self, function, *args, **kwargs):
        with self.engine.begin() as connection:
            return function(connection, self.table, *args, **kwargs)

    def enqueue(self, settings, message, **kwargs):
        return self.call(outbox.enqueue, settings, message, now=self.now, **kwargs)

    def rows(self):
        with self.engine.connect() as connection:
            return connection.execute(select(self.table).order_by("created_at", "key")).all()

    def dump(self):
        """Every stored value in full: a Row's own repr shortens long ones."""
        return str([tuple(row) for row in self.rows()])

    def statuses(self):
        return [row.status for row in self.rows()]

    def dispatcher(self, settings, **changes):
        given = {"read": self.engine.connect, "write": self.engine.begin, "clock": lambda: self.now}
        return Dispatcher(settings, self.table, **given | changes)

    def after(self, seconds, dispatcher):
        self.now += timedelta(seconds=seconds)
        dispatcher.deliver_due()


@pytest.fixture(scope="session")
def outbox_postgres_url():
    pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if initdb is None:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [Path(initdb).with_name(program), "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "upswell", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-o", f"-F -h '' -k {folder}", "-l", f"{folder}/log", "start")
        yield f"postgresql+psycopg://upswell@/postgres?host={folder}"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    if request.param == "sqlite":
        store = Store(f"sqlite:///{tmp_path}/outbox.db")
    else:
        store = Store(request.getfixturevalue("outbox_postgres_url"))
    yield store
    store.engine.dispose()
