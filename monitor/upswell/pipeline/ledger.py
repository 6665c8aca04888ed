"""The incidents in hand, and what has happened to them since the last commit."""

from collections.abc import Iterable
from dataclasses import replace

from upswell.records import TOPIC_KINDS, Incident, IncidentEvent
from upswell_alerts.settings import Kind


class Ledger:
    def __init__(self, incidents: Iterable[Incident]) -> None:
        self._incidents = {incident.id: incident for incident in incidents}
        self._changed: set[str] = set()
        self._events: list[IncidentEvent] = []

    def __getitem__(self, incident_id: str) -> Incident:
        return self._incidents[incident_id]

    def since(self, moment: int, *kinds: Kind) -> list[Incident]:
        """Those that are open, or were resolved after a moment; oldest first."""
        held = (i for i in self._incidents.values() if i.kind in kinds)
        recent = (i for i in held if i.resolved_at is None or i.resolved_at > moment)
        return sorted(recent, key=lambda incident: (incident.raised_at, incident.id))

    def open_ones(self, *kinds: Kind) -> list[Incident]:
        return self.since(2**62, *kinds)

    def troubled_topics(self) -> set[int]:
        return {incident.topic_id for incident in self.open_ones(*TOPIC_KINDS) if incident.topic_id}

    def open(self, incident: Incident) -> None:
        self.update(incident)
        self._events.append(IncidentEvent("opened", incident.raised_at, incident))

    def escalate(
        self, incident: Incident, at: int, *, observed: float, expected: float, summary: str
    ) -> None:
        """The stored figures stay as they were raised; the event carries the new ones."""
        incident = replace(incident, severity="critical", escalated_at=at)
        self.update(incident)
        news = replace(incident, observed=observed, expected=expected, summary=summary)
        self._events.append(IncidentEvent("escalated", at, replace(news, authors=None, rate=None)))

    def resolve(self, incident: Incident, at: int) -> None:
        incident = replace(incident, status="resolved", resolved_at=at)
        self.update(incident)
        self._events.append(IncidentEvent("resolved", at, incident))

    def update(self, incident: Incident) -> None:
        self._incidents[incident.id] = incident
        self._changed.add(incident.id)

    def take_changes(self, forget_before: int) -> tuple[list[Incident], list[IncidentEvent]]:
        changes = (
            [self._incidents[incident_id] for incident_id in sorted(self._changed)],
            self._events,
        )
        self._changed, self._events = set(), []
        self._incidents = {
            incident.id: incident
            for incident in self._incidents.values()
            if incident.resolved_at is None or incident.resolved_at >= forget_before
        }
        return changes
