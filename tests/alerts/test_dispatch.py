import logging
import threading
from contextlib import contextmanager
from datetime import timedelta
from email.utils import format_datetime

import pytest

from tests.alerts.examples import NOW, SIGNING_SECRET, alert, digest, hooked, teams
from tests.receivers import DRIP, HANG, REVOKED, Reply, email_text, slack_texts
from upswell_alerts import outbox, pacing
from upswell_alerts.settings import AlertSettings


def slack_only(server, **keys):
    return AlertSettings(slack={"webhook_url": server.url, **keys})


def events(server):
    return [(message["incident_id"], message["event"]) for message in server.messages]


def test_an_incident_reaches_each_channel_once(store, slack_server, smtp_server, webhook_server):
    settings = hooked(
        webhook_server, slack={"webhook_url": slack_server.url}, email=smtp_server.settings()
    )
    for _restart in range(2):
        store.enqueue(settings, alert())
        store.after(60, store.dispatcher(settings))
    [slack], [letter], [hook] = slack_server.messages, smtp_server.messages, webhook_server.messages
    for quote in alert().quotes:
        assert f"“{quote}”" in slack_texts(slack)
        assert quote in email_text(letter)
        assert quote in hook["quotes"]
    assert store.statuses() == ["sent"] * 3
    assert "boots" not in store.dump()


@pytest.mark.parametrize(
    "retry_after", ["120", format_datetime(NOW + timedelta(seconds=120), True)]
)
def test_429_pauses_the_whole_destination_even_across_a_restart(store, slack_server, retry_after):
    settings = slack_only(slack_server)
    slack_server.replies.append(Reply(429, "rate_limited", {"Retry-After": retry_after}))
    store.enqueue(settings, alert("a1"))
    store.enqueue(settings, alert("a2"))
    store.after(0, store.dispatcher(settings))
    restarted = store.dispatcher(settings)
    store.after(119, restarted)
    assert len(slack_server.requests) == 1
    store.after(1, restarted)
    store.after(1, restarted)
    assert store.statuses() == ["sent", "sent"]


def test_slack_gets_one_message_a_second(store, slack_server):
    settings = slack_only(slack_server)
    dispatcher = store.dispatcher(settings)
    for name in "abc":
        store.enqueue(settings, alert(name))
    for seconds, expected in [(0, 1), (0.9, 1), (0.1, 2), (1, 3)]:
        store.after(seconds, dispatcher)
        assert len(slack_server.messages) == expected


def test_500_backs_off_under_one_key_and_holds_only_its_own_incident(store, webhook_server):
    settings = hooked(webhook_server)
    dispatcher = store.dispatcher(settings)
    webhook_server.replies.extend([Reply(500)] * 3)
    store.enqueue(settings, alert("a1"))
    store.enqueue(settings, alert("a1", event="resolved"))
    for seconds, attempts in [(0, 1), (1.9, 1), (0.1, 2), (3.9, 2), (0.1, 3)]:
        store.after(seconds, dispatcher)
        assert len(webhook_server.requests) == attempts
    assert len({request.headers["Idempotency-Key"] for request in webhook_server.requests}) == 1
    store.enqueue(settings, alert("a2"))
    store.after(0, dispatcher)
    store.after(8, dispatcher)
    assert events(webhook_server) == [("a2", "opened"), ("a1", "opened"), ("a1", "resolved")]


def test_an_endless_outage_ends_as_a_visible_failure(store, webhook_server, monkeypatch):
    monkeypatch.setattr(pacing, "MAX_ATTEMPTS", 12)
    webhook_server.default = Reply(503)
    store.enqueue(hooked(webhook_server), alert())
    dispatcher = store.dispatcher(hooked(webhook_server))
    for _ in range(14):
        store.after(300, dispatcher)
    assert [(row.status, row.attempts) for row in store.rows()] == [("failed", 12)]


@pytest.mark.parametrize("stall", [HANG, DRIP])
def test_a_hanging_server_is_cut_off_and_tried_again(store, slack_server, stall):
    slack_server.default = stall
    hasty = slack_only(slack_server, timeout_seconds=0.2)
    store.enqueue(hasty, alert())
    store.after(0, store.dispatcher(hasty))
    [row] = store.rows()
    assert (row.status, row.error) == ("pending", "no complete answer within 0.2 s")
    slack_server.default = Reply()
    store.after(2, store.dispatcher(slack_only(slack_server)))
    assert store.statuses() == ["sent"]


def test_a_revoked_webhook_fails_at_once_and_can_be_retried(store, slack_server):
    settings = slack_only(slack_server)
    dispatcher = store.dispatcher(settings)
    slack_server.default = REVOKED
    store.enqueue(settings, alert())
    store.after(0, dispatcher)
    store.after(3600, dispatcher)
    [entry] = store.call(outbox.entries, status="failed")
    assert "HTTP 404: the webhook is revoked" in entry.error
    assert len(slack_server.requests) == store.call(outbox.counts)["slack"]["failed"] == 1
    slack_server.default = Reply()
    assert store.call(outbox.retry_failed, settings, now=store.now) == 1
    store.after(0, dispatcher)
    assert len(slack_server.messages) == 1


def test_a_retry_never_reopens_what_was_reported_resolved(store, webhook_server):
    settings = hooked(webhook_server)
    webhook_server.replies.append(REVOKED)
    store.enqueue(settings, alert())
    store.enqueue(settings, alert(event="resolved"))
    store.after(0, store.dispatcher(settings))
    assert store.statuses() == ["failed", "sent"]
    assert store.call(outbox.retry_failed, settings, now=store.now) == 0


def test_a_storm_becomes_one_summary_and_the_digest_stays_whole(store, slack_server):
    settings = slack_only(slack_server)
    for number in range(30):
        store.enqueue(settings, alert(f"a{number}"))
    store.enqueue(settings, digest())
    dispatcher = store.dispatcher(settings)
    for _ in range(4):
        store.after(1, dispatcher)
    assert sorted(message["text"] for message in slack_server.messages) == [
        "Summary · 30 notifications in one",
        "Weekly digest · Week of 2 March 2026",
    ]
    assert store.call(outbox.counts)["slack"]["summarised"] == 30


def test_the_backlog_of_an_outage_becomes_one_summary(store, webhook_server):
    settings = hooked(webhook_server)
    dispatcher = store.dispatcher(settings)
    webhook_server.default = Reply(500)
    for number in range(14):
        store.enqueue(settings, alert(f"a{number}"))
        store.after(3600, dispatcher)
    store.enqueue(settings, alert("a0", event="resolved"))
    webhook_server.default = Reply()
    store.after(300, dispatcher)
    [summary] = webhook_server.messages
    assert (summary["total"], len(summary["alerts"])) == (15, 14)
    assert summary["alerts"][-1]["event"] == "resolved"


def test_a_steady_storm_is_held_but_a_critical_alert_gets_through(store, webhook_server):
    settings = hooked(webhook_server, notify={"storm_limit": 2})
    dispatcher = store.dispatcher(settings)
    for number in range(20):
        store.enqueue(settings, alert(f"a{number}"))
        store.after(10, dispatcher)
    assert [message.get("total", 1) for message in webhook_server.messages] == [1, 1, 3]
    store.enqueue(settings, alert("grave", severity="critical"))
    store.after(0, dispatcher)
    summary = webhook_server.messages[-1]
    assert (summary["total"], summary["alerts"][0]["incident_id"]) == (16, "grave")


def test_a_store_that_cannot_record_does_not_repeat_the_message(store, webhook_server):
    settings = hooked(webhook_server)
    refusals = threading.Semaphore(0)
    repaired = threading.Event()

    @contextmanager
    def write():
        if webhook_server.messages and not repaired.is_set():
            refusals.release()
            raise OSError("disk full")
        with store.engine.begin() as connection:
            yield connection

    store.enqueue(settings, alert("a1"))
    store.enqueue(settings, alert("a1", event="resolved"))
    dispatcher = store.dispatcher(settings, write=write)
    dispatcher.start()
    for _ in range(3):
        assert refusals.acquire(timeout=30)
        dispatcher.wake()
    assert len(webhook_server.messages) == 1
    repaired.set()
    dispatcher.wake()
    webhook_server.wait_for(2)
    dispatcher.stop(30)
    assert events(webhook_server) == [("a1", "opened"), ("a1", "resolved")]


def test_a_hanging_channel_holds_no_other_no_connection_and_no_stop(
    store, slack_server, smtp_server
):
    slack_server.default = HANG
    settings = AlertSettings(
        slack={"webhook_url": slack_server.url, "timeout_seconds": 300},
        email=smtp_server.settings(),
    )
    holders = set()

    @contextmanager
    def transaction():
        holders.add(threading.current_thread().name)
        with store.engine.begin() as connection:
            yield connection
        holders.remove(threading.current_thread().name)

    dispatcher = store.dispatcher(settings, read=transaction, write=transaction)
    store.enqueue(settings, alert("a1"))
    dispatcher.start()
    slack_server.wait_for_requests(1)
    assert "upswell-slack" not in holders
    store.enqueue(settings, alert("a2"))
    dispatcher.wake()
    assert len(smtp_server.wait_for(2)) == 2
    dispatcher.stop(0.1)
    assert store.call(outbox.counts)["slack"]["pending"] == 2


def test_rows_that_cannot_go_fail_visibly_and_hold_up_nothing(store, webhook_server):
    settings = hooked(webhook_server)
    store.enqueue(settings, alert("damaged"))
    with store.engine.begin() as connection:
        connection.execute(store.table.update().values(payload="{"))
    store.enqueue(teams(), alert("orphan"))
    store.enqueue(settings, alert("fine"))
    store.after(0, store.dispatcher(settings))
    assert {row.incident_id: (row.status, row.error) for row in store.rows()} == {
        "damaged": ("failed", "the stored message cannot be read"),
        "orphan": ("failed", "the destination is no longer configured"),
        "fine": ("sent", None),
    }


def test_no_secret_reaches_a_log_or_the_store(store, webhook_server, caplog):
    caplog.set_level(logging.DEBUG)
    settings = hooked(webhook_server)
    echo = webhook_server.url
    webhook_server.replies.extend([Reply(500, echo), Reply(307, echo, {"Location": echo})])
    store.enqueue(settings, alert())
    dispatcher = store.dispatcher(settings)
    store.after(0, dispatcher)
    store.after(2, dispatcher)
    assert len(webhook_server.requests) == 2
    assert "HTTP 307: redirects are not followed" in caplog.text
    for secret in ("s3cretT0ken", SIGNING_SECRET):
        assert secret not in caplog.text + store.dump()


@pytest.mark.parametrize("waiting", [1, 30])
def test_a_dispatcher_that_was_paused_undoes_nothing_of_its_successors(
    store, webhook_server, waiting
):
    settings = hooked(webhook_server)
    for number in range(waiting):
        store.enqueue(settings, alert(f"a{number}"))

    @contextmanager
    def read_then_pause():
        with store.engine.connect() as connection:
            yield connection
        if not webhook_server.messages:
            store.enqueue(settings, alert("later"))
            store.after(1, store.dispatcher(settings))
            webhook_server.default = REVOKED

    store.after(1, store.dispatcher(settings, read=read_then_pause))
    assert set(store.statuses()) <= {"sent", "summarised"}
    assert len(webhook_server.requests) == len(webhook_server.messages) + (waiting == 1)
