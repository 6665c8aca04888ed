"""Several real workers on one consumer group and one PostgreSQL."""

import signal
from contextlib import ExitStack

import polars as pl

from tests.daemon.checks import events_heard, events_of, planted, webhook_settings
from tests.daemon.process import Daemon, Feed
from tests.streams import Monitor
from upswell.store import state


def leads(worker):
    return worker.metrics().total("upswell_leader") == 1


def weekly_posts(monitor):
    return monitor.rates().group_by("week").agg(pl.sum("posts"), pl.first("orders")).sort("week")


def test_workers_join_die_and_pause_and_the_counts_hold(
    broker, postgres_url, tmp_path, stream, replayed, webhook_server
):
    feed, posts = Feed(broker, partitions=6), stream.posts
    settings = webhook_settings(webhook_server) | {
        "kafka": feed.settings,
        "store": {"url": postgres_url},
        "daemon": {"lease_seconds": 4, "batch_records": 11},
    }
    monitor, sent = Monitor(tmp_path / "state", store=settings["store"]), 0

    def send(until):
        nonlocal sent
        feed.send(posts[sent:until])
        sent = until

    def read_by(worker):
        return worker.metrics().total("upswell_worker_posts_total") or 0

    def leader_among(*workers):
        return workers[0].wait_until(lambda: next(filter(leads, workers), None))

    with ExitStack() as running:

        def worker():
            return running.enter_context(Daemon(tmp_path / "state", **settings))

        feed.send(orders=stream.orders)
        first = leader_among(worker())
        send(200)
        second, third = (w.wait_until_ready() for w in (worker(), worker()))
        while not (read_by(second) and read_by(third)):  # until the group has spread the work
            assert sent < 1000, [w.lines for w in (first, second, third)]
            send(sent + 12)
            first.wait_until_done(sent)
        first.wait_until_done(sent)
        everyone = [w.metrics() for w in (first, second, third)]
        for name in ("upswell_posts_total", "upswell_worker_posts_total"):
            assert sum(found.total(name) or 0 for found in everyone) == sent
        assert [found.total("upswell_topic_info") is not None for found in everyone] == [1, 0, 0]

        send(1300)
        third.kill()
        first.wait_until_done(sent)

        third.start().wait_until_ready()
        send(1700)
        first.kill()
        paused = leader_among(second, third)
        other = third if paused is second else second
        paused.wait_until_done(sent)

        already = read_by(paused)
        send(2200)  # the problem begins among these
        paused.wait_until(lambda: read_by(paused) > already, every=0.02)
        paused.process.send_signal(signal.SIGSTOP)
        leader_among(other).wait_until_done(sent)
        paused.process.send_signal(signal.SIGCONT)
        assert not leads(paused)
        send(len(posts))
        other.wait_until_done(len(posts))
        other.wait_until(lambda: events_heard(webhook_server) == events_of(monitor))
        assert paused.logs("no longer leading")

        assert other.stop() == 0
        leader_among(paused).wait_until_done(len(posts))

    assert monitor.read(state.outcomes) == replayed.read(state.outcomes)
    assert weekly_posts(monitor).equals(weekly_posts(replayed))
    assert len(planted(monitor)) == 1
