from datetime import timedelta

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


@pytest.fixture
def store(new_store, tmp_path):
    url = new_store().get("url", f"sqlite:///{tmp_path}/outbox.db")
    store = Store(url.replace("postgresql:", "postgresql+psycopg:"))
    yield store
    store.engine.dispose()
