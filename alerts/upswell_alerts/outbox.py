"""The durable outbox: one row for each message and destination, in the monitor's SQL store.

Every function works inside the caller's transaction, and none touches the network.
"""

import hashlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    exists,
    func,
    select,
)

from upswell_alerts.notification import Digest, Message, Notification
from upswell_alerts.routing import Mute, destinations_for
from upswell_alerts.settings import AlertSettings

Status = Literal["pending", "sent", "failed", "summarised", "muted"]
STATUSES: tuple[Status, ...] = get_args(Status)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A row as people see it. `error` is the last attempt's, and holds no secret."""

    key: str
    destination: str
    incident_id: str | None  # none for a digest or a summary
    status: Status
    attempts: int
    created_at: datetime
    next_attempt_at: datetime | None
    finished_at: datetime | None
    error: str | None


def outbox_table(metadata: MetaData) -> Table:
    """Declares the table. Times are microseconds since the epoch, by the wall clock."""
    return Table(
        "outbox",
        metadata,
        Column("key", String, primary_key=True),
        Column("destination", String, nullable=False),
        Column("incident_id", String),
        Column("payload", Text, nullable=False),
        Column("status", String, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("next_attempt_at", BigInteger, nullable=False),
        Column("finished_at", BigInteger),
        Column("error", Text),
        Index("ix_outbox_status", "status", "destination", "finished_at"),
        Index("ix_outbox_incident", "incident_id"),
    )


def enqueue(
    connection: Connection,
    table: Table,
    settings: AlertSettings,
    message: Notification | Digest,
    *,
    now: datetime,
    mutes: Iterable[Mute] = (),
) -> list[str]:
    """Routes a message and stores it. Returns the destinations for which it is newly pending.

    The same event of an incident, or the same week's digest, is stored only once.
    """
    names = destinations_for(settings, message)
    muted: set[str] = set()
    created_at = micros(now)
    if isinstance(message, Digest):
        identity: tuple[object, ...] = ("digest", message.week)
    else:
        identity = (message.incident_id, message.event, message.severity, micros(message.raised_at))
        earlier = connection.execute(
            select(table.c.destination, table.c.status, table.c.created_at).where(
                table.c.incident_id == message.incident_id
            )
        ).all()
        # An incident's rows are delivered by `created_at`, whatever the clock did meanwhile.
        created_at = max([created_at, *(row.created_at + 1 for row in earlier)])
        # Whoever heard of an incident hears how it goes on, even if its label or severity changes.
        told = {row.destination for row in earlier if row.status != "muted"}
        names |= told.intersection(settings.destinations())
        if any(mute.silences(message, now) for mute in mutes):
            muted = names
        elif message.event == "resolved" and earlier and not told:
            muted = names  # its opening was muted, so its end would be news of nothing
        if not names:
            _log.warning("Incident %s is not sent: no destination is set", message.incident_id)
    return [
        name
        for name in sorted(names)
        if insert_once(
            connection,
            table,
            key=key_for(name, *identity),
            destination=name,
            message=message,
            created_at=created_at,
            now=micros(now),
            muted=name in muted,
        )
        and name not in muted
    ]


def counts(connection: Connection, table: Table) -> dict[str, dict[Status, int]]:
    """Rows by destination and status, with zeros, for each destination that has any."""
    groups = (table.c.status, table.c.destination)
    totals: dict[str, dict[Status, int]] = {}
    for status, name, total in connection.execute(select(*groups, func.count()).group_by(*groups)):
        totals.setdefault(name, dict.fromkeys(STATUSES, 0))[status] = total
    return dict(sorted(totals.items()))


def oldest_pending(connection: Connection, table: Table) -> datetime | None:
    """When the longest-waiting message was queued."""
    oldest = select(func.min(table.c.created_at)).where(table.c.status == "pending")
    return _moment(connection.scalar(oldest))


def entries(
    connection: Connection, table: Table, *, status: Status | None = None, limit: int = 50
) -> list[Entry]:
    """The newest rows first."""
    query = select(table).order_by(table.c.created_at.desc(), table.c.key).limit(limit)
    if status is not None:
        query = query.where(table.c.status == status)
    return [
        Entry(
            key=row.key,
            destination=row.destination,
            incident_id=row.incident_id,
            status=row.status,
            attempts=row.attempts,
            created_at=_EPOCH + row.created_at * _MICROSECOND,
            next_attempt_at=_moment(row.next_attempt_at) if row.status == "pending" else None,
            finished_at=_moment(row.finished_at),
            error=row.error,
        )
        for row in connection.execute(query)
    ]


def retry_failed(
    connection: Connection, table: Table, settings: AlertSettings, *, now: datetime
) -> int:
    """Queues failed rows again, unless later news of their incident has gone. Returns how many."""
    later = table.alias()
    overtaken = exists().where(
        later.c.incident_id == table.c.incident_id,
        later.c.destination == table.c.destination,
        later.c.created_at > table.c.created_at,
        later.c.status.in_(("sent", "summarised")),
    )
    return connection.execute(
        table.update()
        .where(table.c.status == "failed", ~overtaken)
        .where(table.c.destination.in_(settings.destinations()))
        .values(status="pending", attempts=0, next_attempt_at=micros(now), finished_at=None)
    ).rowcount


def forget_quotes(connection: Connection, table: Table) -> None:
    """For erasure: drops the quotes of every undelivered row. Other rows have none."""
    undelivered = select(table.c.key, table.c.payload).where(
        table.c.status.in_(("pending", "failed")), table.c.incident_id.is_not(None)
    )
    for key, payload in connection.execute(undelivered).all():
        bare = without_quotes(Notification.model_validate_json(payload))
        connection.execute(table.update().where(table.c.key == key).values(payload=bare))


def prune(connection: Connection, table: Table, *, before: datetime) -> int:
    """For retention: deletes rows that finished before a time. Returns how many."""
    return connection.execute(table.delete().where(table.c.finished_at < micros(before))).rowcount


# The rest is shared with the dispatcher.


def insert_once(
    connection: Connection,
    table: Table,
    *,
    key: str,
    destination: str,
    message: Message,
    created_at: int,
    now: int,
    muted: bool = False,
) -> bool:
    from sqlalchemy.dialects import (
        postgresql,
        sqlite,
    )  # slow to import, and most commands only read

    dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
    statement = dialect.insert(table).on_conflict_do_nothing().returning(table.c.key)
    row = {
        "key": key,
        "destination": destination,
        "incident_id": message.incident_id if isinstance(message, Notification) else None,
        "payload": without_quotes(message) if muted else message.model_dump_json(),
        "status": "muted" if muted else "pending",
        "attempts": 0,
        "created_at": created_at,
        "next_attempt_at": now,
        "finished_at": now if muted else None,
    }
    return connection.execute(statement, row).first() is not None


def key_for(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:32]


def without_quotes(message: Message) -> str:
    """The payload of a row that will not be sent again."""
    return message.model_dump_json(exclude={"quotes"})


def micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def _moment(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else _EPOCH + microseconds * _MICROSECOND
