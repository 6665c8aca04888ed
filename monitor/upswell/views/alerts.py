"""Incidents as users' scripts read them."""

from typing import Any

from sqlalchemy import Connection

from upswell.calendar import Calendar
from upswell.records import Incident
from upswell.store import incidents, posts
from upswell.views.segments import incident_segment

QUOTES = 3


def quotes(connection: Connection, incident: Incident) -> list[str]:
    """Its most typical posts that are still stored, each different from the others."""
    return list(dict.fromkeys(posts.texts(connection, incident.evidence[: 4 * QUOTES])))[:QUOTES]


def _segment(connection: Connection, incident: Incident) -> dict[str, str] | None:
    shown = incident_segment(connection, incident)
    return dict(zip(("field", "value"), shown, strict=True)) if shown else None


def alert_records(connection: Connection, calendar: Calendar) -> list[dict[str, Any]]:
    """The Alert record of each incident, oldest first."""

    def shown(moment: int | None) -> str | None:
        return None if moment is None else calendar.local(moment).isoformat()

    return [
        {
            "id": i.id,
            "kind": i.kind,
            "raised_at": shown(i.raised_at),
            "topic_id": i.topic_id,
            "label": i.label,
            "status": i.status,
            "severity": i.severity,
            "summary": i.summary,
            "started_at": shown(i.started_at),
            "escalated_at": shown(i.escalated_at),
            "resolved_at": shown(i.resolved_at),
            "observed": i.observed,
            "expected": i.expected,
            "authors": i.authors,
            "rate": i.unit and {"value": i.rate, "low": i.low, "high": i.high, "unit": i.unit},
            "posts_change": i.posts_change,
            "orders_change": i.orders_change,
            "segment": _segment(connection, i),
            "quotes": quotes(connection, i),
            "post_ids": [key.id for key in i.evidence],
        }
        for i in incidents.read(connection)
    ]
