"""Stored incidents, and the flagged posts that some are made from."""

from collections.abc import Iterable

import polars as pl
from sqlalchemy import Connection, select

from upswell.records import Incident, PostKey
from upswell.store import bulk
from upswell.store.schema import flags, incidents


def read(connection: Connection, open_since: int = 0) -> list[Incident]:
    """Incidents that were open at a moment or have been since, oldest first."""
    columns = incidents.c
    query = select(incidents).where(
        columns.resolved_at.is_(None) | (columns.resolved_at >= open_since)
    )
    found = []
    for row in connection.execute(query.order_by(columns.raised_at, columns.id)):
        values = row._asdict()
        values["evidence"] = tuple(PostKey(*key) for key in row.evidence)
        found.append(Incident(**values))
    return found


def save(connection: Connection, changed: Iterable[Incident]) -> None:
    for incident in changed:
        mine = incidents.update().where(incidents.c.id == incident.id)
        if not connection.execute(mine, vars(incident)).rowcount:
            connection.execute(incidents.insert(), vars(incident))


def add_flags(connection: Connection, rows: pl.DataFrame) -> None:
    bulk.insert(connection, flags, rows)


def flags_to_review(connection: Connection, after_batch: int) -> pl.DataFrame:
    """Every flag still held on each subject that has been flagged since a batch."""
    subjects = select(flags.c.subject).where(flags.c.batch > after_batch)
    query = select(flags).where(flags.c.subject.in_(subjects))
    return bulk.read(connection, query.order_by(*flags.primary_key))


def drop_flags(connection: Connection, before: int, up_to_batch: int) -> None:
    connection.execute(
        flags.delete().where(flags.c.created_at < before, flags.c.batch <= up_to_batch)
    )
