import pytest
from sqlalchemy.exc import DBAPIError

from tests.streams import Monitor
from upswell.daemon.health import Health
from upswell.daemon.logs import describe
from upswell.daemon.metrics import Instruments
from upswell.store.state import Overtaken


class Clock:
    now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def health(clock):
    health = Health(100, Instruments(), clock)
    assert not health.ready
    health.started()
    return health


def test_health_ends_when_progress_does(health, clock):
    clock.now = 100
    assert health.ready
    clock.now = 101
    assert (health.stalled, health.ready) == (["ingest"], False)
    health.progressed("ingest")
    assert health.ready


def test_a_long_evaluation_step_is_given_time_and_a_failing_one_is_not(health, clock):
    clock.now = 500
    health.progressed("ingest")
    with health.attempt("evaluate"):
        raise Overtaken("by a replay")
    assert health.stalled == []
    with health.attempt("evaluate"):
        raise OSError("No space left on device")
    assert (health.stalled, health.problems) == (
        ["evaluate"],
        {"evaluate": "No space left on device"},
    )


def test_a_stall_is_an_outage_with_its_cause_unless_kafka_explains_it(health, clock):
    health.report("partitions", "Messages wait unread in posts partition 3")
    assert health.outages == {}
    clock.now = 1001
    assert health.outages == {
        "ingest": "Messages wait unread in posts partition 3",
        "evaluate": "It makes no progress",
    }
    with health.attempt("ingest"):
        raise OSError("No space left on device")
    with health.attempt("ingest"):
        pass  # a poll that brought nothing
    assert health.outages["ingest"] == "No space left on device"
    health.report("kafka", "no answer")
    assert health.outages == {"kafka": "no answer"}


def test_an_unknown_error_is_placed_and_not_quoted():
    with pytest.raises(ValueError) as raised:
        int("what a customer wrote")
    assert describe(raised.value).startswith("ValueError at test_health.py:")


def test_a_databases_error_is_given_without_its_row(tmp_path, postgres_url):
    store = Monitor(tmp_path / "state", store={"url": postgres_url}).store
    with pytest.raises(DBAPIError, match="wrote") as raised, store.write() as connection:
        connection.exec_driver_sql("INSERT INTO posts (text) VALUES ('what a customer wrote')")
    assert "violates not-null" in describe(raised.value) and "wrote" not in describe(raised.value)
