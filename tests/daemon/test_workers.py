"""Several real workers on one consumer group and one PostgreSQL."""

import signal
from contextlib import ExitStack

import polars as pl
import pytest

from tests.daemon.checks import events_heard, events_of, planted, webhook_settings
from tests.daemon.process import Daemon, Feed
from tests.streams import Monitor
from upswell.store import state

COVERING = "reading partitions that the group left unread"


class Crew:
    """On a slow machine the lease can move by itself, so the leader is looked up each time."""

    def __init__(self, feed, folder, running, settings):
        self.feed, self.folder, self._running = feed, folder, running
        self.settings = settings | {"kafka": feed.settings}
        self.group = feed.settings["group_id"]
        self.awake, self.sent = [], 0

    def wait_until(self, condition, **options):
        return self.awake[0].wait_until(condition, **options)

    def members(self):
        """Once the group is made of the workers that are awake."""

        def settled():
            members = self.feed.broker.members(self.group)
            return len(members) == len(self.awake) and members

        return self.wait_until(settled)

    def start(self):
        self.awake.append(self._running.enter_context(Daemon(self.folder, **self.settings)))
        return self.awake[-1].wait_until_ready()

    def halt(self, worker, how):
        self.awake.remove(worker)
        worker.process.send_signal(how)

    def send(self, posts, until):
        self.feed.send(posts[self.sent : until])
        self.sent = until

    def total(self, name):
        return sum(worker.metrics(name).total(name) or 0 for worker in self.awake)

    def done(self):
        """Gives the leader, once all that was sent is read and evaluated."""
        return self.wait_until(
            lambda: next((w for w in self.awake if w.metrics().done(self.sent)), None)
        )


@pytest.fixture
def crew(broker, postgres_url, tmp_path, webhook_server):
    settings = webhook_settings(webhook_server) | {
        "store": {"url": postgres_url},
        "daemon": {"lease_seconds": 6, "batch_records": 11},
    }
    with ExitStack() as running:
        yield Crew(Feed(broker, partitions=6), tmp_path / "state", running, settings)


def weekly_posts(monitor):
    return monitor.rates().group_by("week").agg(pl.sum("posts"), pl.first("orders")).sort("week")


def test_the_group_hands_a_killed_workers_partitions_to_another(crew, broker, stream):
    survivor = crew.start()
    before = crew.members()
    killed = crew.start()
    [member] = crew.members() - before
    crew.send(stream.posts, 60)
    crew.done()
    killed.wait_until(lambda: killed.metrics().total("upswell_worker_posts_total"))

    crew.halt(killed, signal.SIGKILL)
    broker.expire(crew.group, member)
    crew.members()
    covers = len(survivor.logs(COVERING))
    crew.send(stream.posts, 120)
    crew.done()
    assert len(survivor.logs(COVERING)) == covers
    assert survivor.metrics().total("upswell_posts_total", outcome="duplicate") == 0


def test_workers_join_die_and_pause_and_the_counts_hold(crew, stream, replayed, webhook_server):
    monitor, posts = Monitor(crew.folder, store=crew.settings["store"]), stream.posts
    crew.feed.send(orders=stream.orders)
    crew.start()
    crew.send(posts, 200)
    crew.start()
    crew.start()
    crew.members()
    crew.send(posts, 500)
    leader = crew.done()
    for name in ("upswell_posts_total", "upswell_worker_posts_total"):
        crew.wait_until(lambda name=name: crew.total(name) == crew.sent)
    assert all(worker.metrics().total("upswell_worker_posts_total") for worker in crew.awake)
    crew.wait_until(
        lambda: sum(bool(w.metrics().total("upswell_topic_info")) for w in crew.awake) == 1
    )

    crew.send(posts, 1300)
    crew.halt(next(worker for worker in crew.awake if worker is not leader), signal.SIGKILL)
    leader = crew.done()

    crew.start()
    crew.send(posts, 1700)
    crew.halt(leader, signal.SIGKILL)
    paused = crew.done()

    crew.send(posts, 2200)  # the problem begins among these
    crew.wait_until(lambda: crew.total("upswell_posts_total") > 1700, every=0.02)
    crew.halt(paused, signal.SIGSTOP)
    other = crew.done()
    paused.process.send_signal(signal.SIGCONT)
    crew.awake.append(paused)
    assert paused.metrics().total("upswell_leader") == 0
    paused.wait_until(lambda: paused.logs("no longer leading"))
    crew.send(posts, len(posts))
    crew.done()
    crew.wait_until(lambda: events_heard(webhook_server) == events_of(monitor))

    crew.awake.remove(other)
    assert other.stop() == 0
    assert crew.done() is paused
    assert monitor.read(state.outcomes) == replayed.read(state.outcomes)
    assert weekly_posts(monitor).equals(weekly_posts(replayed))
    assert len(planted(monitor)) == 1
