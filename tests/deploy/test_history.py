"""The SQL views show the figures of `upswell export rates`, however the state came to be."""

from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.streams import MONDAY, Monitor, retailer
from upswell.store import schema
from upswell.views.history import refresh
from upswell.views.rates import EXPORTED
from upswell.views.standings import standings


@pytest.fixture
def monitor(tmp_path, postgres_url):
    monitor = Monitor(tmp_path / "state", store={"url": postgres_url})
    yield monitor
    monitor.store.close()


def view(monitor, query):
    with monitor.store.read() as connection:
        return pl.read_database(query, connection, infer_schema_length=None)


def assert_current(monitor):
    refresh(monitor.store)
    expected = monitor.rates().select(EXPORTED)
    shown = view(monitor, "SELECT * FROM dashboard.rates ORDER BY week, topic_id")
    assert_frame_equal(shown.select(EXPORTED), expected, check_dtypes=False)
    assert not refresh(monitor.store)


def test_sqlite_keeps_no_history(tmp_path):
    monitor = Monitor(tmp_path / "state").replay(retailer().posts[:30])
    assert not refresh(monitor.store)


def test_an_empty_state_has_no_history(monitor):
    assert not refresh(monitor.store)
    monitor.replay(orders=retailer().orders)
    refresh(monitor.store)
    assert view(monitor, "SELECT * FROM dashboard.rates").is_empty()


def test_history_follows_new_posts_late_posts_restated_orders_and_merges(monitor):
    stream = retailer(weeks=10, posts_per_week=120)
    late, prompt = stream.posts[200:230], stream.posts[:200] + stream.posts[230:]
    for part in (prompt[:15], prompt[15:700], prompt[700:-150], prompt[-150:-40], prompt[-40:]):
        assert_current(monitor.replay(part))
    assert_current(monitor.replay(orders=stream.orders))
    assert_current(monitor.replay(late))
    day = (MONDAY + timedelta(weeks=6, days=2)).isoformat()
    restated = [o | {"orders": o["orders"] * 2} for o in stream.orders if str(o["date"]) == day]
    assert restated
    assert_current(monitor.replay(orders=restated))

    with monitor.store.write() as connection:
        topics = schema.topics
        connection.execute(topics.update().where(topics.c.topic_id == 2).values(counted_as=1))
        connection.execute(topics.update().where(topics.c.topic_id == 1).values(name="Both"))
    assert_current(monitor)
    assert view(monitor, "SELECT shown_as FROM dashboard.topics WHERE topic_id = 2").item() == 1
    expected = monitor.read(standings).rows.drop("z").sort("topic_id")
    shown = view(monitor, "SELECT * FROM dashboard.standings ORDER BY topic_id")
    assert_frame_equal(shown.select(expected.columns), expected, check_dtypes=False)
