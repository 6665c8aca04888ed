"""`upswell demo --kafka`, and the daemon that reads it."""

import json

from tests.daemon.process import Daemon, Feed, environment
from tests.streams import Monitor, upswell
from upswell.store import state
from upswell_connectors.kafka_clients import used_topics
from upswell_connectors.settings import KafkaSettings


def demo(feed, folder, **options):
    env = environment(kafka=feed.settings)
    return upswell("demo", "--kafka", "--weeks", 6, "--state", folder, env=env, **options)


def test_the_daemons_state_is_called_synthetic(broker, tmp_path):
    feed = Feed(broker, create=False)
    produced = int(demo(feed, tmp_path).stdout.split()[1].replace(",", ""))
    with Daemon(tmp_path, kafka=feed.settings) as daemon:
        daemon.wait_until_done(produced)
    assert json.loads(upswell("status", "--format", "json", "--state", tmp_path).stdout)[
        "synthetic"
    ]
    assert any("synthetic" in line["event"] for line in daemon.logs())


def test_generated_posts_join_neither_a_used_topic_nor_a_used_state(broker, tmp_path, stream):
    feed, monitor = Feed(broker), Monitor(tmp_path / "state")
    feed.send(stream.posts[:1])
    assert feed.posts in demo(feed, monitor.folder, status=2).stderr
    assert not monitor.read(state.read).synthetic

    feed = Feed(broker)
    monitor.replay(stream.posts[:1])
    assert "already holds data" in demo(feed, monitor.folder, status=2).stderr
    assert used_topics(KafkaSettings(**feed.settings)) == []
