import threading
import time

import pytest
from sqlalchemy import select

from upswell.daemon.lease import Lease
from upswell.settings import Settings
from upswell.store import leases, schema
from upswell.store.database import open_store


@pytest.fixture
def store(tmp_path, postgres_url):
    store = open_store(tmp_path, Settings(store={"url": postgres_url}), leases.WORKER)
    yield store
    store.close()


def expire(store):
    with store.write() as connection:
        connection.execute(schema.leases.update().values(expires_at=0))


def test_one_holder_at_a_time(store):
    assert [leases.take(store, name, 60) for name in "aba"] == [True, False, True]
    expire(store)
    assert [leases.take(store, name, 60) for name in "ba"] == [True, False]
    leases.release(store, "a")
    assert not leases.take(store, "c", 60)
    leases.release(store, "b")
    assert leases.take(store, "c", 60)


def test_a_long_write_does_not_hold_up_a_renewal(store):
    with store.write():
        assert leases.take(store, "a", 60)


def test_the_databases_word_outranks_a_workers_own_clock(store):
    suspended, successor = Lease(store, 60), Lease(store, 60)
    suspended.renew()
    expire(store)
    successor.renew()
    with store.read() as connection:
        assert suspended.held
        assert [lease.confirmed(connection) for lease in (suspended, successor)] == [False, True]


@pytest.mark.parametrize("in_copy", [False, True])
def test_a_worker_paused_in_a_write_is_evicted_once_another_waits(store, in_copy):
    def write():
        with store.write() as connection:
            connection.execute(schema.state.update().values(batch=7))

    with store.engine.connect() as paused:
        paused.execute(schema.state.update().values(revision=99))
        if in_copy:
            paused.connection.driver_connection.pgconn.exec_(b"COPY days FROM STDIN")
        assert leases.evict_stalled(store, 0) == 0  # it is in nobody's way
        waiting = threading.Thread(target=write)
        waiting.start()
        while waiting.is_alive():
            assert leases.evict_stalled(store, 600) == 0
            leases.evict_stalled(store, 0.2)
            time.sleep(0.05)
        paused.invalidate()
    with store.read() as connection:
        assert connection.execute(select(*schema.state.c["batch", "revision"])).one() == (7, 0)
