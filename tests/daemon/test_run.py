"""The daemon's ordinary life, as a real process."""

import csv
import json
import re
import socket
import ssl
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from tests.broker import Broker
from tests.connectors.secure_proxy import PASSWORD, USER, SecureProxy
from tests.daemon.checks import (
    assert_same_results,
    events_heard,
    events_of,
    planted,
    webhook_settings,
)
from tests.daemon.process import Daemon, Feed
from tests.streams import Monitor, upswell
from upswell.store import rejects, schema, state
from upswell.store.rejects import StoredReject
from upswell_alerts import outbox
from upswell_alerts.notification import Probe


@pytest.mark.parametrize("batch_records", [23, 10_000])
def test_one_partition_gives_what_a_replay_gives(
    broker, tmp_path, new_store, stream, replayed, batch_records
):
    feed, store = Feed(broker), new_store()
    feed.send(stream.posts, stream.orders)
    settings = {"kafka": feed.settings, "store": store, "daemon": {"batch_records": batch_records}}
    with Daemon(tmp_path / "state", **settings) as daemon:
        daemon.wait_until_done(len(stream.posts))
        assert daemon.stop() == 0
    assert_same_results(Monitor(tmp_path / "state", store=store), replayed)
    assert daemon.logs("stopping") and daemon.logs("stopped")
    assert {line["part"] for line in daemon.logs("held up")} <= {"kafka"}  # it may answer slowly


def test_metrics_agree_with_the_commands_and_the_manual_after_a_restart(
    broker, tmp_path, stream, webhook_server
):
    feed, folder = Feed(broker), tmp_path / "state"
    Monitor(folder).replay(stream.posts[:1500], stream.orders)
    sent = [*stream.posts[1400:], b"{broken"]
    feed.send(sent)
    read = 1500 + len(sent)
    with Daemon(folder, kafka=feed.settings, **webhook_settings(webhook_server)) as daemon:
        first = daemon.wait_until_done(read)
        assert first.total("upswell_worker_posts_total") == len(sent)
        assert daemon.stop() == 0
        upswell("topics", "rename", 1, 'late "parcels" \\ {x}', "--state", folder)
        found = daemon.start().wait_until_done(read)
        status = json.loads(upswell("status", "--format", "json", "--state", folder).stdout)
        assert daemon.get("/nothing").status_code == 404

    assert found.total("upswell_worker_posts_total") == 0
    assert found.by("upswell_posts_total", "outcome") | {"read": read} == status["posts"]
    assert (status["posts"]["duplicate"], status["posts"]["rejected"]) == (100, 1)
    assert status["offsets"] == [{"topic": feed.posts, "partition": 0, "next_offset": len(sent)}]
    still_open = found.by("upswell_alerts_open", "kind")
    assert {kind: n for kind, n in still_open.items() if n} == status["alerts"]["open"] != {}
    assert found.total("upswell_topics") == status["topics"]

    week = datetime.fromtimestamp(found.total("upswell_week_start_timestamp_seconds"), UTC)
    exported = upswell("export", "rates", "--format", "csv", "--state", folder).stdout
    rows = [r for r in csv.DictReader(exported.splitlines()) if r["week"] == "2025-02-24"]
    assert week == datetime(2025, 2, 24, tzinfo=UTC)
    assert found.by("upswell_topic_posts_per_10k_orders", "topic_id") == pytest.approx(
        {row["topic_id"]: float(row["per_10k_orders"]) for row in rows}, abs=0.01
    )
    assert found.total("upswell_topic_info", topic_id="1", label='late "parcels" \\ {x}') == 1

    manual = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    described = set(re.findall(r"^\| `(upswell_\w+)`", manual, re.M))
    assert described == set(re.findall(r"^# TYPE (upswell_\w+)", found.text, re.M))


def test_it_waits_for_its_broker_and_its_topic_and_needs_no_orders(tmp_path, stream):
    broker = Broker(tmp_path / "broker")
    feed = Feed(broker, create=False)
    settings = {"kafka": feed.settings, "daemon": {"stall_seconds": 3}}
    try:
        with Daemon(tmp_path / "state", **settings) as daemon:
            daemon.wait_until(lambda: daemon.logs("held up") and daemon.answers("/healthz", 503))
            refusal = daemon.get("/readyz")
            assert refusal.status_code == 503
            assert broker.address in refusal.json()["problems"]["kafka"]
            assert daemon.metrics().total("upswell_kafka_up") == 0
            assert daemon.metrics().total("upswell_consumer_lag") is None

            broker.start()
            daemon.wait_until_ready()
            assert feed.posts in daemon.get("/healthz").json()["problems"]["topics"]
            broker.create_topic(feed.posts)
            feed.send(stream.posts[:300])
            found = daemon.wait_until_done(300)
    finally:
        broker.stop()
    exists = found.by("upswell_kafka_topic_exists", "kafka_topic")
    assert exists == {feed.posts: 1, feed.orders: 0}
    assert found.total("upswell_topic_posts") > 0
    assert found.total("upswell_topic_posts_per_10k_orders") is None


def test_nested_json_over_tls_and_scram(own_broker, tmp_path, stream):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    feed, folder = Feed(own_broker), tmp_path / "state"
    # Thirty posts in one tick, which must get their topics as they would in a replay.
    texts = [post["text"] for post in stream.posts[:30]]
    feed.send([{"r": {"said": text, "on": "2025-01-06T09:00:00Z"}} for text in texts])
    with SecureProxy(own_broker.port, tls, "SCRAM-SHA-512") as proxy:
        kafka = feed.settings | {
            "bootstrap_servers": proxy.address,
            "security_protocol": "SASL_SSL",
            "ssl_cafile": str(tmp_path / "ca.pem"),
            "sasl_mechanism": "SCRAM-SHA-512",
            "sasl_username": USER,
            "sasl_password": PASSWORD,
            "mappings": {feed.posts: {"text": "r.said", "created_at": "r.on"}},
        }
        with Daemon(folder, kafka=kafka) as daemon:
            daemon.wait_until(lambda: daemon.metrics().total("upswell_topics"))
            assert daemon.metrics().total("upswell_posts_total", outcome="counted") == 30
    assert PASSWORD not in "".join(daemon.lines)


def test_a_second_daemon_and_a_taken_port_are_refused(broker, tmp_path):
    with Daemon(tmp_path / "state", kafka=Feed(broker).settings) as daemon:
        daemon.wait_until_ready()
        second = upswell("run", "--state", daemon.state, env=daemon.env, status=2)
        assert "Another `upswell run` is already using" in second.stderr
        other = upswell("run", "--state", tmp_path / "other", env=daemon.env, status=2)
        assert f"port {daemon.port}" in other.stderr and "http.port" in other.stderr
        daemon.wait_until_ready()


def test_sigterm_stops_it_while_it_waits_for_its_database(broker, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute_server:  # accepts, and never answers
        url = f"postgresql://upswell:s3cret@127.0.0.1:{mute_server.getsockname()[1]}/upswell"
        with Daemon(tmp_path, kafka=Feed(broker).settings, store={"url": url}) as daemon:
            daemon.wait_until(lambda: daemon.logs("held up"))
            assert "store" in daemon.get("/readyz").json()["problems"]["start"]
            assert daemon.stop() == 0
    assert "s3cret" not in "".join(daemon.lines)


def test_a_replay_and_curation_beside_the_daemon_lose_nothing(
    broker, tmp_path, new_store, stream, webhook_server
):
    feed, store, folder = Feed(broker), new_store(), tmp_path / "state"
    settings = {"kafka": feed.settings, "store": store, "daemon": {"batch_records": 23}}
    monitor, posts = Monitor(folder, store=store), stream.posts
    with Daemon(folder, **settings, **webhook_settings(webhook_server)) as daemon:
        daemon.wait_until_ready()
        sending = threading.Thread(target=feed.send, args=(posts[:1200], stream.orders))
        sending.start()
        monitor.replay(posts[:1200], stream.orders)
        sending.join()
        daemon.wait_until_done(2400)
        feed.send(posts[1200:])
        upswell("topics", "define", "crushed", "--phrase", "box was crushed",
                "--state", folder, env=daemon.env)  # fmt: skip
        daemon.wait_until_done(1200 + len(posts))
        daemon.wait_until(lambda: events_heard(webhook_server) == events_of(monitor))
        assert daemon.answers("/healthz")
    outcomes = monitor.read(state.outcomes)
    assert outcomes["duplicate"] == 1200
    assert monitor.rates()["posts"].sum() == outcomes["counted"]
    assert len(planted(monitor)) == 1


def test_the_leader_expires_old_rejects_and_messages(broker, tmp_path, new_store):
    monitor = Monitor(tmp_path / "state", store=(store := new_store()))
    long_ago, email = datetime(2020, 1, 1, tzinfo=UTC), {"destination": "email", "muted": True}
    with monitor.store.write() as connection:
        rejects.add(connection, [StoredReject("post", "posts", "1", "empty", None, {})], 0)
        at = dict.fromkeys(("created_at", "now"), outbox.micros(long_ago))
        message = Probe(destination="email")
        outbox.insert_once(connection, schema.outbox, key="k", message=message, **email, **at)
    with Daemon(monitor.folder, kafka=Feed(broker).settings, store=store) as daemon:
        [expired] = daemon.wait_until(lambda: daemon.logs("expired"))
    assert (expired["rejects"], expired["messages"]) == (1, 1)
    assert monitor.read(rejects.newest) == monitor.read(outbox.entries, schema.outbox) == []
