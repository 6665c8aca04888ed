"""Which destinations hear of a message, and which messages are muted."""

import re
from dataclasses import dataclass
from datetime import datetime

import Stemmer

from upswell_alerts.notification import SEVERITY_RANK, Digest, Notification
from upswell_alerts.settings import AlertSettings, Kind, Route


@dataclass(frozen=True)
class Mute:
    """Silences notifications that match every field given, until `expires_at` by the wall clock."""

    topic_id: int | None = None
    kind: Kind | None = None
    incident_id: str | None = None
    expires_at: datetime | None = None

    def __post_init__(self) -> None:
        if self.topic_id is None and self.kind is None and self.incident_id is None:
            raise ValueError("a mute needs a topic, a kind or an incident")
        if self.expires_at is not None and self.expires_at.utcoffset() is None:
            raise ValueError("a mute's expiry needs a time zone")

    def is_active(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at

    def silences(self, alert: Notification, now: datetime) -> bool:
        return (
            self.is_active(now)
            and self.topic_id in (None, alert.topic_id)
            and self.kind in (None, alert.kind)
            and self.incident_id in (None, alert.incident_id)
        )


def destinations_for(settings: AlertSettings, message: Notification | Digest) -> set[str]:
    """Every matching route's destinations, or else the default ones.

    Empty only when no destination is configured, or for a digest that is turned off.
    """
    notify = settings.notify
    if isinstance(message, Digest):
        return set(notify.digest_to or _defaults(settings)) if notify.digest else set()
    routed = {name for route in notify.routes if _matches(route, message) for name in route.to}
    return routed or set(_defaults(settings))


def _defaults(settings: AlertSettings) -> tuple[str, ...]:
    configured = settings.destinations()
    unnamed = tuple(name for name in configured if "." not in name)
    return settings.notify.default_to or unnamed or configured


def _matches(route: Route, alert: Notification) -> bool:
    return (
        (not route.kinds or alert.kind in route.kinds)
        and SEVERITY_RANK[alert.severity] >= SEVERITY_RANK[route.min_severity]
        and alert.tone in route.tones
        and _matches_segment(route, alert)
        and _matches_subject(route, alert)
    )


def _matches_segment(route: Route, alert: Notification) -> bool:
    if not route.segments:
        return True
    return alert.segment is not None and any(
        _same(field, alert.segment.field) and _same(value, alert.segment.value)
        for field, values in route.segments.items()
        for value in values
    )


def _matches_subject(route: Route, alert: Notification) -> bool:
    if not (route.topics or route.themes or route.words):
        return True
    label = _stems(alert.label)
    return (
        alert.topic_id in route.topics
        or any(_same(theme, alert.theme or "") for theme in route.themes)
        or any(_stems(phrase) in label for phrase in route.words)
    )


def _same(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def _stems(text: str) -> str:
    """Stems between spaces, so that `in` finds "refund" in "refunded" but not "app" in "apple"."""
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join(Stemmer.Stemmer('english').stemWords(words))} "
