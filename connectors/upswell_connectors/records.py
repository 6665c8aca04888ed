"""What the connectors hand over: the record contract, and its column-wise form."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date as Date
from datetime import datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from upswell_connectors.limits import MAX_ID_CHARS, MAX_ORDERS, MAX_TEXT_CHARS

Kind = Literal["post", "order"]
SEGMENTS = ("channel", "product", "region")

POST_SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "created_at": pl.Int64(),  # microseconds since the epoch, UTC
        "text": pl.String(),
        "author": pl.String(),
        "channel": pl.String(),
        "product": pl.String(),
        "region": pl.String(),
        "language": pl.String(),
        "rating": pl.Float64(),
        "metadata": pl.String(),  # a JSON object of the fields that the user named
    }
)
ORDER_SCHEMA = pl.Schema(
    {
        "order_id": pl.String(),  # null for a total
        "created_at": pl.Int64(),  # null for a total
        "day": pl.Date(),  # in the configured zone
        "days": pl.Int64(),  # 1, or 7 for the week that starts on `day`
        "orders": pl.Int64(),
        "channel": pl.String(),
        "product": pl.String(),
        "region": pl.String(),
    }
)
_NO_POSTS = pl.DataFrame(schema=POST_SCHEMA)
_NO_ORDERS = pl.DataFrame(schema=ORDER_SCHEMA)


class Post(BaseModel):
    """A review, post or message. Its JSON is read with no mapping."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(min_length=1, max_length=MAX_ID_CHARS)
    created_at: AwareDatetime
    text: str = Field(min_length=1, max_length=MAX_TEXT_CHARS)
    author: str | None = None
    channel: str | None = None
    product: str | None = None
    region: str | None = None
    language: str | None = None
    rating: float | None = None
    metadata: dict[str, str] = {}


class Order(BaseModel):
    """A total (`date`, `orders`) or a single order (`order_id`, `created_at`)."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    date: Date | None = None
    days: Literal[1, 7] = 1
    orders: int | None = Field(default=None, ge=0, le=MAX_ORDERS)
    order_id: str | None = Field(default=None, min_length=1, max_length=MAX_ID_CHARS)
    created_at: AwareDatetime | None = None
    channel: str | None = None
    product: str | None = None
    region: str | None = None

    @model_validator(mode="after")
    def _total_or_single(self) -> Self:
        given = [v is not None for v in (self.date, self.orders, self.order_id, self.created_at)]
        if given not in ([True, True, False, False], [False, False, True, True]):
            raise ValueError("give either date and orders, or order_id and created_at")
        return self


@dataclass(frozen=True)
class Reject:
    """A record that could not be used. `fields` is raw: redact it before storing it."""

    kind: Kind
    source: str
    position: str
    reason: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Span:
    """The offsets of one partition that a batch covers."""

    topic: str
    partition: int
    start: int | None  # where the read began; None if the store had no offset
    end: int  # the next offset to read
    latest: int | None = None  # the event time reached, in microseconds


@dataclass(frozen=True)
class Gap:
    """A stored offset that the broker no longer has, and where reading went on."""

    topic: str
    partition: int
    expected: int
    resumed: int

    def __str__(self) -> str:
        place = f"{self.topic} partition {self.partition}"
        if self.resumed > self.expected:
            return (
                f"{place}: offsets {self.expected} to {self.resumed - 1} were deleted "
                "before they were read"
            )
        return (
            f"{place}: offset {self.expected} is past the end, so the topic was recreated "
            f"or cut short; reading again from offset {self.resumed}"
        )


@dataclass(frozen=True, eq=False)
class Batch:
    """Validated records in input order, and what became of the others."""

    posts: pl.DataFrame = field(default_factory=_NO_POSTS.clone)
    orders: pl.DataFrame = field(default_factory=_NO_ORDERS.clone)
    rejects: list[Reject] = field(default_factory=list)
    spans: tuple[Span, ...] = ()
    skipped: int = 0  # records that are no post at all, such as a like
    gaps: tuple[Gap, ...] = ()


def join_batches(batches: Iterable[Batch]) -> Batch:
    """Put batches end to end."""
    parts = list(batches)
    return Batch(
        posts=_stack([part.posts for part in parts], _NO_POSTS),
        orders=_stack([part.orders for part in parts], _NO_ORDERS),
        rejects=[reject for part in parts for reject in part.rejects],
        spans=tuple(span for part in parts for span in part.spans),
        skipped=sum(part.skipped for part in parts),
        gaps=tuple(gap for part in parts for gap in part.gaps),
    )


def _stack(frames: list[pl.DataFrame], empty: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([frame for frame in frames if frame.height] or [empty.clone()])


def retry(
    rejects: Iterable[Reject], zone: ZoneInfo, now: datetime, day_first: bool | None = None
) -> Batch:
    """Validate stored rejects again. Those that still fail keep their source and position."""
    from upswell_connectors.rejects import revalidate  # the rules themselves import this module

    return revalidate(rejects, zone, now, day_first)
