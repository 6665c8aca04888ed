"""Topics and incidents, as every layer knows them. Times are those of `calendar`."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from upswell.calendar import DAY
from upswell_alerts.notification import Event, Unit
from upswell_alerts.settings import Kind, Severity

UNASSIGNED = 0  # the topic id of posts that fit no topic
TOPIC_KINDS: tuple[Kind, ...] = ("emerging", "rising")
# With less than this there is no baseline, and so no topic alert.
LEAST_HISTORY = 3 * DAY
LEAST_HISTORY_POSTS = 100
FIRST_FIT_POSTS = 20
REPORT_FILE = "report.html"  # in the state folder; it quotes posts
OUTCOMES = ("counted", "duplicate", "campaign", "rejected")


class PostKey(NamedTuple):
    created_at: int
    id: str


@dataclass(frozen=True)
class Topic:
    topic_id: int
    origin: Literal["learned", "born", "defined"]
    created_at: int
    status: Literal["active", "merged", "retired"] = "active"
    merged_into: int | None = None
    label: str = ""
    words: tuple[str, ...] = ()
    typical: tuple[PostKey, ...] = ()
    name: str | None = None
    theme: str | None = None
    counted_as: int | None = None

    @property
    def title(self) -> str:
        return self.name or self.label or f"topic {self.topic_id}"

    @property
    def curated(self) -> bool:
        """Whether the analyst has defined, named, grouped, merged or rejected it."""
        touched = self.name or self.theme or self.counted_as is not None
        return bool(touched) or self.origin == "defined"


@dataclass(frozen=True)
class Incident:
    """One problem. Its figures and evidence are those of the moment it was raised."""

    kind: Kind
    started_at: int
    raised_at: int
    label: str
    summary: str
    id: str = ""
    status: Literal["open", "resolved"] = "open"
    severity: Severity = "warning"
    escalated_at: int | None = None
    resolved_at: int | None = None
    topic_id: int | None = None
    observed: float | None = None
    expected: float | None = None
    authors: int | None = None
    rate: float | None = None
    low: float | None = None
    high: float | None = None
    unit: Unit | None = None
    posts_change: float | None = None
    orders_change: float | None = None
    segment_field: str | None = None
    segment_value: str | None = None
    evidence: tuple[PostKey, ...] = ()
    trail: dict[str, Any] = field(default_factory=dict)  # JSON, private to its detector

    def __post_init__(self) -> None:
        if not self.id:  # from its content, so that the same stream gives the same ids
            content = repr((self.kind, self.raised_at, self.label, self.evidence[:1])).encode()
            object.__setattr__(self, "id", hashlib.sha256(content).hexdigest()[:10])


class IncidentEvent(NamedTuple):
    event: Event
    at: int
    incident: Incident
