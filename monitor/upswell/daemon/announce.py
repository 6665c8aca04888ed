"""Turns what happened to incidents into messages in the outbox."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from upswell.records import TOPIC_KINDS, IncidentEvent, Topic
from upswell.store import counts, mutes, posts, schema, topics
from upswell.store.database import Store
from upswell.text import sentiment
from upswell.views.alerts import quotes
from upswell.views.segments import incident_segment
from upswell_alerts import outbox
from upswell_alerts.notification import Notification, Rate, Segment
from upswell_alerts.routing import Mute
from upswell_alerts.settings import AlertSettings

_TONE_POSTS = 30


def announce(
    connection: Connection,
    events: Sequence[IncidentEvent],
    settings: AlertSettings,
    store: Store,
    now: datetime,
) -> None:
    """Call it in the transaction that stores the incidents."""
    known, merged = topics.read(connection), counts.counted_as(connection)
    in_force = mutes.active(connection, now)
    for event in events:
        own = event.incident.topic_id
        # A topic that the analyst merged goes by the one it joined. A mute of either holds.
        shown = merged.get(own or 0) or own
        silenced = [
            Mute(shown if m.topic_id == own else m.topic_id, m.kind, m.incident_id)
            for m in in_force
        ]
        message = _notification(connection, event, known.get(shown or 0), store)
        outbox.enqueue(connection, schema.outbox, settings, message, now=now, mutes=silenced)


def _notification(
    connection: Connection, event: IncidentEvent, topic: Topic | None, store: Store
) -> Notification:
    incident, calendar = event.incident, store.calendar
    rate = segment = None
    if incident.unit and incident.rate is not None:
        rate = Rate(value=incident.rate, low=incident.low, high=incident.high, unit=incident.unit)
    if incident.segment_field and incident.segment_value and incident_segment(connection, incident):
        segment = Segment(field=incident.segment_field, value=incident.segment_value)
    # Only a topic can be praise. A watchlist hit is no less urgent for being polite.
    judged = incident.kind in TOPIC_KINDS and store.text.language == sentiment.LANGUAGE
    texts = posts.texts(connection, incident.evidence[:_TONE_POSTS]) if judged else []
    return Notification(
        incident_id=incident.id,
        event=event.event,
        kind=incident.kind,
        severity=incident.severity,
        topic_id=topic.topic_id if topic else incident.topic_id,
        label=_label(incident.label, topic),
        theme=topic.theme if topic else None,
        summary=incident.summary,
        started_at=calendar.local(incident.started_at),
        raised_at=calendar.local(event.at),
        observed=incident.observed,
        expected=incident.expected,
        authors=incident.authors,
        rate=rate,
        posts_change=incident.posts_change,
        orders_change=incident.orders_change,
        segment=segment,
        tone=sentiment.tone(texts) if texts else "unknown",
        quotes=tuple(quotes(connection, incident)),
    )


def _label(own: str, topic: Topic | None) -> str:
    """The incident's own words stay beside the analyst's name: routes may match either."""
    name = topic.name if topic else None
    return f"{name}: {own}" if name and name != own else own
