"""From the broker to Slack, a mailbox and a webhook."""

import json

from kafka import TopicPartition

from tests.daemon.checks import events_heard, events_of, webhook_settings
from tests.daemon.process import Daemon, Feed
from tests.receivers import HANG, REVOKED, SECRET_PATH, Reply, SlackServer, email_text, slack_texts
from tests.streams import Monitor, upswell
from upswell.store import state


def settled(daemon, **statuses):
    found = daemon.metrics()
    return all(found.total("upswell_outbox_messages", status=s) == n for s, n in statuses.items())


def test_an_incident_reaches_slack_and_email_once(
    broker, tmp_path, stream, replayed, slack_server, smtp_server
):
    feed, folder, events = Feed(broker), tmp_path / "state", events_of(replayed)
    feed.send(stream.posts, stream.orders)
    to = {"slack": {"webhook_url": slack_server.url}, "email": smtp_server.settings()}
    with Daemon(folder, kafka=feed.settings, notify={"storm_limit": 100}, **to) as daemon:
        daemon.wait_until(lambda: settled(daemon, sent=2 * len(events), pending=0))
        assert daemon.stop() == 0
        feed.send(stream.posts[-200:])  # a restart, and a scraper that resends
        shown = daemon.start().wait_until_done(len(stream.posts) + 200).text
        assert settled(daemon, sent=2 * len(events), pending=0)
        assert daemon.stop() == 0

    assert len(slack_server.messages) == len(smtp_server.messages) == len(events)
    alert = replayed.alerts("emerging", "rising")[0]
    in_slack = " ".join(text for m in slack_server.messages for text in slack_texts(m))
    in_email = " ".join(email_text(letter) for letter in smtp_server.messages)
    for text in (in_slack, in_email):
        assert alert["label"] in text and "per 10,000 orders" in text
        assert alert["quotes"][0][:20] in text
    log = "".join(daemon.lines)
    assert alert["id"] in [line["id"] for line in daemon.logs("incident opened")]
    assert alert["label"] not in log and alert["quotes"][0][:20] not in log
    stored = b"".join(file.read_bytes() for file in folder.iterdir())
    assert SECRET_PATH not in log + shown and SECRET_PATH.encode() not in stored


def test_failing_destinations_hold_up_nothing_and_show_in_status(
    broker, tmp_path, stream, replayed, slack_server, webhook_server
):
    feed, folder, events = Feed(broker), tmp_path / "state", events_of(replayed)
    webhook_server.replies += [Reply(429, headers={"Retry-After": 1}), Reply(500)]
    slack_server.default = REVOKED
    feed.send(stream.posts, stream.orders)
    with SlackServer() as hanging:
        hanging.default = HANG
        slack = {"webhook_url": slack_server.url, "webhooks": {"slow": hanging.url}}
        settings = webhook_settings(webhook_server) | {"slack": slack | {"timeout_seconds": 5}}
        settings["notify"] |= {"default_to": ["slack", "slack.slow", "webhook"]}
        with Daemon(folder, kafka=feed.settings, **settings) as daemon:
            daemon.wait_until_done(len(stream.posts))
            each = len(events)
            daemon.wait_until(lambda: settled(daemon, sent=each, failed=each, pending=each))
            assert events_heard(webhook_server) == events
            assert "upswell notify outbox" in upswell("status", "--state", folder).stdout
            listed = upswell("notify", "outbox", "--status", "failed", "--format", "json",
                             "--state", folder)  # fmt: skip
            assert all("404" in entry["error"] for entry in json.loads(listed.stdout))

            slack_server.default = hanging.default = Reply()
            retried = upswell("notify", "retry", "--state", folder, env=daemon.env)
            assert f"Queued {each} again" in retried.stdout
            daemon.wait_until(lambda: settled(daemon, sent=3 * each))
        assert len(slack_server.messages) == len(hanging.messages) == each


def test_lost_offsets_and_a_silent_feed_reach_the_engineer(
    broker, tmp_path, stream, webhook_server
):
    feed, folder, posts = Feed(broker), tmp_path / "state", stream.posts
    settings = {"kafka": feed.settings} | webhook_settings(webhook_server)
    feed.send(posts[:10])
    with Daemon(folder, **settings) as daemon:
        daemon.wait_until_done(10)
    feed.send(posts[10:20])
    feed.send(posts[20:30])
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(feed.posts, 0): 20})

    quick = {"silence_minutes": 0.05, "grace_minutes": 0.01}
    with Daemon(folder, **settings, feed=quick) as daemon:

        def heard(label):
            return next((m for m in webhook_server.messages if m["label"] == label), None)

        gap = daemon.wait_until(lambda: heard(f"offsets lost in {feed.posts}"))
        assert "offsets 10 to 19 were deleted" in gap["summary"]
        assert daemon.wait_until_done(20).total("upswell_offset_gaps_total") == 1
        silence, more = daemon.wait_until(lambda: heard("no new posts")), iter(posts[30:])
        assert silence["kind"] == "feed"

        def ends_as_posts_come():
            feed.send([next(more)])
            return (silence["incident_id"], "resolved") in events_heard(webhook_server)

        daemon.wait_until(ends_as_posts_come)
    lost = [a for a in Monitor(folder).alerts("feed") if a["label"].startswith("offsets")]
    assert [alert["status"] for alert in lost] == ["open"]


def test_a_daemon_that_can_no_longer_store_says_so_and_why(
    broker, tmp_path, stream, webhook_server
):
    feed, monitor = Feed(broker), Monitor(tmp_path / "state")
    quick = {"daemon": {"stall_seconds": 8}, "feed": {"grace_minutes": 0.01}}
    feed.send(stream.posts[:10])
    with Daemon(
        monitor.folder, kafka=feed.settings, **quick, **webhook_settings(webhook_server)
    ) as daemon:
        daemon.wait_until_done(10)

        def all_resolved():
            return all(alert["status"] == "resolved" for alert in monitor.alerts("feed"))

        daemon.wait_until(all_resolved)  # a slow start may have been a stall
        with monitor.store.write() as connection:
            state.update(connection, language="de")  # as a rebuild does
        feed.send(stream.posts[10:20])

        def heard():
            told = (m["summary"] for m in webhook_server.messages if "stopped" in m["label"])
            return any("restart" in summary for summary in told)

        daemon.wait_until(heard)
        daemon.kill()
        daemon.start().wait_until_done(20)
        daemon.wait_until(all_resolved)
