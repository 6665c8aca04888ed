"""Mutes: which notifications are silenced, and until when by the wall clock."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from upswell.calendar import moment_of
from upswell.store.schema import mutes
from upswell_alerts.settings import Kind


@dataclass(frozen=True)
class StoredMute:
    """It silences notifications that match every one of the topic, kind and incident given."""

    id: int
    topic_id: int | None
    kind: Kind | None
    incident_id: str | None
    created_at: int
    expires_at: int | None
    reason: str | None


def add(
    connection: Connection,
    now: datetime,
    *,
    topic_id: int | None = None,
    kind: Kind | None = None,
    incident_id: str | None = None,
    until: datetime | None = None,
    reason: str | None = None,
) -> int:
    """Returns its id. It replaces any mute of the same subject, so that one can be shortened."""
    subject = {"topic_id": topic_id, "kind": kind, "incident_id": incident_id}
    if all(part is None for part in subject.values()):
        raise ValueError("a mute needs a topic, a kind or an incident")
    new_id: int = (connection.scalar(select(func.max(mutes.c.id))) or 0) + 1
    connection.execute(mutes.delete().filter_by(**subject))
    times = {"created_at": moment_of(now), "expires_at": moment_of(until) if until else None}
    connection.execute(mutes.insert(), {"id": new_id, "reason": reason} | subject | times)
    return new_id


def active(connection: Connection, now: datetime) -> list[StoredMute]:
    unexpired = mutes.c.expires_at.is_(None) | (mutes.c.expires_at > moment_of(now))
    rows = connection.execute(select(mutes).where(unexpired).order_by(mutes.c.id))
    return [StoredMute(**row._asdict()) for row in rows]


def remove(connection: Connection, mute_id: int) -> bool:
    """False if there is no such mute."""
    return bool(connection.execute(mutes.delete().where(mutes.c.id == mute_id)).rowcount)
