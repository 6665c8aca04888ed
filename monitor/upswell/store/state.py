"""The state's one row of cursors, and the tally of what became of every post."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import polars as pl
from sqlalchemy import Connection, func, select

from upswell.records import OUTCOMES
from upswell.settings import TextSettings
from upswell.store import bulk, schema
from upswell_connectors.records import Span


class Rebuilt(Exception):
    """The state no longer has the language or the encoder that this process started with."""


class Overtaken(Exception):
    """Another process got there first. Nothing was stored: drop memory and reload."""


@dataclass(frozen=True)
class State:
    language: str
    encoder: str
    synthetic: bool
    batch: int
    model_version: int
    revision: int
    progress: dict[str, Any] | None
    evaluated_until: int | None


def read(connection: Connection) -> State:
    query = select(*(schema.state.c[field.name] for field in fields(State)))
    return State(*connection.execute(query).one())


def read_for(connection: Connection, text: TextSettings) -> State:
    """For a process that scores posts: it must not go on with what a rebuild has replaced."""
    current = read(connection)
    if (current.language, current.encoder) != (text.language, text.encoder):
        raise Rebuilt("the state was rebuilt with another language or encoder; restart Upswell")
    return current


def update(connection: Connection, **values: object) -> None:
    connection.execute(schema.state.update().values(values))


def wipe(connection: Connection) -> None:
    """Empty the state. Its revision moves on, so that no evaluator carries on from memory."""
    for table in schema.metadata.sorted_tables:
        if table is not schema.state:
            connection.execute(table.delete())
    nothing = {"progress": None, "evaluated_until": None}
    update(connection, batch=0, model_version=0, revision=schema.state.c.revision + 1, **nothing)


def outcomes(connection: Connection) -> dict[str, int]:
    stored = connection.execute(select(schema.outcomes))
    return dict.fromkeys(OUTCOMES, 0) | {outcome: posts for outcome, posts in stored}


def add_outcomes(connection: Connection, posts: Mapping[str, int]) -> None:
    rows = pl.DataFrame({"outcome": list(posts), "posts": list(posts.values())})
    bulk.upsert(connection, schema.outcomes, rows, add=["posts"])


def add_batch(connection: Connection, batch: int, stored_at: int, times: pl.Series) -> None:
    span = {"earliest": times.min(), "latest": times.max()}
    connection.execute(schema.batches.insert(), {"batch": batch, "stored_at": stored_at} | span)
    update(connection, batch=batch)


def earliest_since(connection: Connection, batch: int) -> int | None:
    """The time of the oldest post stored after a batch."""
    query = select(func.min(schema.batches.c.earliest)).where(schema.batches.c.batch > batch)
    earliest: int | None = connection.scalar(query)
    return earliest


def offsets(connection: Connection) -> dict[tuple[str, int], int]:
    rows = connection.execute(select(schema.offsets))
    return {(row.topic, row.partition): row.next_offset for row in rows}


def advance_offsets(connection: Connection, spans: tuple[Span, ...]) -> None:
    """Compare and set: a read that did not begin at the stored offset is stale."""
    stored = offsets(connection) if spans else {}
    table = schema.offsets
    for span in spans:
        partition = (span.topic, span.partition)
        if stored.get(partition) != span.start:
            raise Overtaken(f"{span.topic} partition {span.partition} was read by another worker")
        values = {"next_offset": span.end} | ({"latest": span.latest} if span.latest else {})
        if partition in stored:
            mine = (table.c.topic == span.topic, table.c.partition == span.partition)
            connection.execute(table.update().where(*mine).values(values))
        else:
            connection.execute(
                table.insert(), {"topic": span.topic, "partition": span.partition} | values
            )
        stored[partition] = span.end
