"""What can be sent. Each record is stored in the outbox as JSON, and is the webhook's body."""

import math
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from upswell_alerts.settings import Kind, Severity, Tone

Event = Literal["opened", "escalated", "resolved"]
Unit = Literal["per_10k_orders", "share_of_posts"]

SEVERITY_RANK: dict[Severity, int] = {"info": 0, "warning": 1, "critical": 2}
MAX_QUOTES = 3

# JSON has no NaN or infinity, and to a reader both mean "unknown".
Number = Annotated[
    float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)
]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class Rate(_Record):
    """A rate and its 95% interval. A share of posts is a fraction from 0 to 1."""

    value: Number
    low: Number = None
    high: Number = None
    unit: Unit = "per_10k_orders"


class Segment(_Record):
    field: str
    value: str


class Notification(_Record):
    """One event in an incident's life.

    Give text as it is, redacted but not escaped. Times are shown with the offset they carry.
    """

    type: Literal["alert"] = "alert"
    incident_id: str
    event: Event = "opened"
    kind: Kind
    severity: Severity = "warning"
    topic_id: int | None = None
    label: str = ""
    theme: str | None = None
    summary: str
    started_at: AwareDatetime
    raised_at: AwareDatetime  # event time of this event; part of the idempotency key
    observed: Number = None
    expected: Number = None
    authors: int | None = None
    rate: Rate | None = None
    posts_change: Number = None  # all posts against the baseline: 0.25 is a rise of 25%
    orders_change: Number = None
    segment: Segment | None = None
    tone: Tone = "unknown"
    quotes: Annotated[tuple[str, ...], AfterValidator(lambda quotes: quotes[:MAX_QUOTES])] = ()

    def without_quotes(self) -> Self:
        return self.model_copy(update={"quotes": ()})


class DigestTopic(_Record):
    topic_id: int
    label: str
    posts: int
    rate: Rate | None = None
    change: Number = None  # the rate against its baseline: -0.4 is a fall of 40%


class Digest(_Record):
    """A week's movers, most notable first. Each destination gets one digest for each `week`."""

    type: Literal["digest"] = "digest"
    week: date  # its first day
    posts: int | None = None
    orders: int | None = None
    new: tuple[DigestTopic, ...] = ()
    rising: tuple[DigestTopic, ...] = ()
    falling: tuple[DigestTopic, ...] = ()


class Summary(_Record):
    """Stands for `total` notifications. `alerts` holds each incident's latest, gravest first."""

    type: Literal["summary"] = "summary"
    total: int
    alerts: tuple[Notification, ...]


class Probe(_Record):
    """The test message."""

    type: Literal["test"] = "test"
    destination: str


Message = Notification | Digest | Summary | Probe
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
