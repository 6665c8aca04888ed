"""Each disaster ends with the counts and incidents of an undisturbed run."""

import random
import resource
import time
from itertools import pairwise

import pytest

from tests.daemon.checks import assert_same_results, events_heard, events_of, webhook_settings
from tests.daemon.process import Daemon, Feed
from tests.postgres import PASSWORD
from tests.streams import Monitor

SMALL_BATCHES = {"batch_records": 11}


def read_so_far(daemon):
    return daemon.metrics().total("upswell_posts_total") or 0


@pytest.fixture
def ends_well(stream, replayed, webhook_server):
    def check(daemon, **settings):
        daemon.wait_until_done(len(stream.posts))
        assert_same_results(Monitor(daemon.state, **settings), replayed)
        daemon.wait_until(lambda: events_heard(webhook_server) == events_of(replayed))
        daemon.wait_until(lambda: daemon.answers("/healthz"))

    return check


def test_kill_9_at_twenty_random_moments(broker, tmp_path, stream, webhook_server, ends_well):
    feed, chance = Feed(broker), random.Random(0)
    settings = {"kafka": feed.settings, "daemon": SMALL_BATCHES} | webhook_settings(webhook_server)
    cuts = [0, *sorted(chance.sample(range(100, len(stream.posts)), 19)), len(stream.posts)]
    feed.send(orders=stream.orders)
    with Daemon(tmp_path / "state", **settings) as daemon:
        for life, (start, end) in enumerate(pairwise(cuts), 1):
            feed.send(stream.posts[start:end])  # so that every life has work to be killed in
            daemon.wait_until(lambda life=life: len(daemon.logs("leading")) == life, every=0.02)
            time.sleep(chance.uniform(0, 2.5))
            daemon.kill()
            daemon.start()
        ends_well(daemon)


def test_a_broker_restart(own_broker, tmp_path, stream, webhook_server, ends_well):
    feed = Feed(own_broker)
    feed.send(stream.posts[:2000], stream.orders)
    settings = {"kafka": feed.settings, "daemon": SMALL_BATCHES} | webhook_settings(webhook_server)
    with Daemon(tmp_path / "state", **settings) as daemon:
        daemon.wait_until(lambda: read_so_far(daemon))
        own_broker.stop()
        daemon.wait_until(lambda: daemon.answers("/readyz", 503))
        own_broker.start()
        feed.send(stream.posts[2000:])
        ends_well(daemon)


def test_a_database_restart(broker, own_postgres, tmp_path, stream, webhook_server, ends_well):
    feed, store = Feed(broker), {"url": own_postgres.create_database()}
    feed.send(stream.posts[:2000], stream.orders)
    settings = {"kafka": feed.settings, "store": store, "daemon": SMALL_BATCHES}
    with Daemon(tmp_path / "state", **settings, **webhook_settings(webhook_server)) as daemon:
        daemon.wait_until(lambda: read_so_far(daemon) > 300)
        own_postgres.stop()
        feed.send(stream.posts[2000:])
        daemon.wait_until(lambda: daemon.answers("/readyz", 503))
        found = daemon.metrics()
        assert (found.total("upswell_store_up"), found.total("upswell_posts_total")) == (0, None)
        own_postgres.start()
        ends_well(daemon, store=store)
    assert daemon.logs("recovered") and PASSWORD not in "".join(daemon.lines)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk(broker, tmp_path, stream, webhook_server, ends_well):
    feed = Feed(broker)
    feed.send(stream.posts[:1000], stream.orders)
    settings = {"kafka": feed.settings, "daemon": SMALL_BATCHES | {"stall_seconds": 3}}
    with Daemon(tmp_path / "state", **settings, **webhook_settings(webhook_server)) as daemon:
        daemon.wait_until(lambda: read_so_far(daemon) > 300)
        _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        # Writes past this point of any file fail, which cuts transactions off midway.
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100_000, most))
        feed.send(stream.posts[1000:])

        def refusal():
            answer = daemon.get("/healthz")
            return answer.status_code == 503 and answer.json()["problems"].get("ingest")

        assert "disk" in daemon.wait_until(refusal)
        assert daemon.metrics().total("upswell_failures_total", task="ingest") > 0
        assert read_so_far(daemon) < len(stream.posts)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
        ends_well(daemon)
