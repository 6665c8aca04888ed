"""What enters the outbox: announcements of incidents, and the weekly digest."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from sqlalchemy import select

from tests.streams import Monitor
from upswell.daemon.announce import announce
from upswell.daemon.digest import queue_digest
from upswell.daemon.feed import FeedWatch
from upswell.records import IncidentEvent
from upswell.store import backup, incidents, mutes, schema
from upswell_alerts.notification import MESSAGE

NOW = datetime(2025, 3, 3, 9, tzinfo=UTC)  # the Monday after the stream
HOOKS = {"webhook_url": "http://127.0.0.1/all", "webhooks": {"payments": "http://127.0.0.1/pay"}}


@pytest.fixture
def monitor(replayed, tmp_path):
    routes = [{"to": "slack.payments", "themes": "money"}]
    monitor = Monitor(tmp_path / "state", slack=HOOKS, notify={"routes": routes})
    backup.restore(replayed.folder, monitor.store)
    return monitor


@pytest.fixture
def incident(monitor):
    """The stream's planted problem."""
    return next(i for i in monitor.read(incidents.read) if "gift" in i.label)


def queued(monitor):
    query = select(schema.outbox).order_by(schema.outbox.c.created_at)
    rows = monitor.read(lambda connection: connection.execute(query).all())
    return [(row.destination, row.status, MESSAGE.validate_json(row.payload)) for row in rows]


def tell(monitor, incident, now=NOW):
    with monitor.store.write() as connection:
        event = IncidentEvent("opened", incident.raised_at, incident)
        announce(connection, [event], monitor.settings.alerts, monitor.store, now)
    return queued(monitor)[-1]


def edit_topic(monitor, topic_id, **values):
    with monitor.store.write() as connection:
        connection.execute(schema.topics.update().filter_by(topic_id=topic_id).values(values))


def test_a_message_carries_the_incident_and_the_analysts_words(monitor, incident):
    edit_topic(monitor, incident.topic_id, name="Gift cards", theme="Money")
    to, status, message = tell(monitor, incident)
    assert (to, status, message.label) == (
        "slack.payments",
        "pending",
        f"Gift cards: {incident.label}",
    )
    assert (message.observed, message.rate.value) == (incident.observed, incident.rate)
    assert len(message.quotes) == 3 and message.tone in ("negative", "neutral")


def test_a_mute_holds_until_it_expires_and_follows_a_merge(monitor, incident):
    edit_topic(monitor, incident.topic_id, counted_as=1)
    with monitor.store.write() as connection:
        mutes.add(connection, NOW, topic_id=1, until=NOW + timedelta(days=1))
    _, status, message = tell(monitor, incident)
    assert (status, message.topic_id) == ("muted", 1)
    assert tell(monitor, replace(incident, id="later"), NOW + timedelta(days=1))[1] == "pending"


def test_the_digest_goes_once_at_its_hour(monitor, incident):
    FeedWatch(monitor.store, monitor.settings).begin(NOW - timedelta(days=2))
    moments = (NOW + timedelta(minutes=minutes) for minutes in (-1, 0, 5))
    sent = [queue_digest(monitor.store, monitor.settings.alerts, now) for now in moments]
    assert sent == [False, True, False]
    [(to, _, digest)] = queued(monitor)
    week = monitor.rates().filter(week=date(2025, 2, 24))
    assert (to, digest.week) == ("slack", date(2025, 2, 24))
    assert (digest.posts, digest.orders) == (week["posts"].sum(), week["orders"][0])
    problem = incident.topic_id
    listed = next(topic for topic in digest.new + digest.rising if topic.topic_id == problem)
    assert listed.rate.value == week.filter(topic_id=problem)["per_10k_orders"].item()
    assert all(topic.change < 0 for topic in digest.falling)


@pytest.mark.parametrize(("began", "asked"), [(1, 1), (-2, 8)])
def test_no_digest_of_a_week_from_before_the_first_start_or_long_past(monitor, began, asked):
    FeedWatch(monitor.store, monitor.settings).begin(NOW + timedelta(days=began))
    assert not queue_digest(monitor.store, monitor.settings.alerts, NOW + timedelta(days=asked))
