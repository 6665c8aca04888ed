from datetime import timedelta

from tests.alerts.examples import NOW, alert, digest, teams
from upswell_alerts import outbox
from upswell_alerts.routing import Mute
from upswell_alerts.settings import AlertSettings


def test_the_same_event_or_week_is_stored_once(store):
    assert store.enqueue(teams(), alert()) == store.enqueue(teams(), digest()) == ["slack"]
    store.now += timedelta(hours=1)
    assert store.enqueue(teams(), alert(observed=50)) == store.enqueue(teams(), digest()) == []
    assert store.call(outbox.counts) == {
        "slack": {"pending": 2, "sent": 0, "failed": 0, "summarised": 0, "muted": 0}
    }
    assert store.call(outbox.oldest_pending) == NOW


def test_rows_share_the_callers_transaction(store):
    with store.engine.connect() as connection:
        assert outbox.enqueue(connection, store.table, teams(), alert(), now=NOW) == ["slack"]
        connection.rollback()
    assert store.rows() == []


def test_whoever_heard_of_an_incident_hears_its_end(store):
    settings = teams(routes=[{"to": "slack.ops", "min_severity": "critical"}])
    assert store.enqueue(settings, alert(severity="critical")) == ["slack.ops"]
    assert "slack.ops" in store.enqueue(settings, alert(event="resolved", severity="info"))


def test_a_muted_alert_is_recorded_and_its_end_stays_quiet(store):
    mutes = [Mute(topic_id=12, expires_at=NOW + timedelta(days=1))]
    assert store.enqueue(teams(), alert(), mutes=mutes) == []
    assert "boots" not in store.rows()[0].payload
    store.now += timedelta(days=2)
    assert store.enqueue(teams(), alert(event="resolved"), mutes=mutes) == []
    assert store.enqueue(teams(), alert("a2"), mutes=mutes) == ["slack"]
    assert [e.incident_id for e in store.call(outbox.entries, status="muted")] == ["a1", "a1"]


def test_with_no_destination_the_log_says_so(store, caplog):
    assert store.enqueue(AlertSettings(), alert()) == []
    assert "a1 is not sent: no destination is set" in caplog.text


def test_erasure_drops_waiting_quotes_and_keeps_the_alert(store):
    store.enqueue(teams(), alert())
    store.enqueue(teams(), digest())
    assert "boots" in store.dump()
    store.call(outbox.forget_quotes)
    assert "boots" not in store.dump()
    assert store.statuses() == ["pending", "pending"]


def test_pruning_spares_what_is_still_to_send(store):
    store.enqueue(teams(), alert("a1"))
    store.enqueue(teams(), alert("a2"), mutes=[Mute(incident_id="a2")])
    assert store.call(outbox.prune, before=NOW) == 0
    assert store.call(outbox.prune, before=NOW + timedelta(days=1)) == 1
    assert store.statuses() == ["pending"]
