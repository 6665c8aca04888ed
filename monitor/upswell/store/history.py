"""The tables behind the dashboards' SQL views. PostgreSQL only."""

import hashlib
from collections import defaultdict

import polars as pl
from sqlalchemy import Connection, Numeric, Table, func, select

from upswell.calendar import Calendar
from upswell.store import bulk, counts, schema
from upswell.store.schema import history_rates, history_segments, history_topics, history_weeks


def stamps(connection: Connection, calendar: Calendar) -> dict[int, str]:
    """For each week with posts or orders, a hash that changes whenever its inputs do."""
    inputs: dict[int, list[object]] = defaultdict(list)
    for week in counts.all_weeks(connection):
        inputs[week.week].append(week.model_version)
    tally, totals = schema.counts.c, schema.order_totals.c
    for week, *figures in connection.execute(
        select(*tally["week", "topic_id", "posts", "share"])
        .where(tally.week.in_(list(inputs)), tally.field == "")
        .order_by(tally.week, tally.topic_id)
    ):
        inputs[week].append(figures)
    row_hash = func.hashtext(func.row(*totals).cast(totals.channel.type)).cast(Numeric)
    for day, checksum in connection.execute(
        select(totals.day, func.sum(row_hash)).group_by(totals.day).order_by(totals.day)
    ):
        inputs[calendar.week(day)].append(checksum)
    merges = sorted(counts.counted_as(connection).items())
    return {
        week: hashlib.sha256(repr((merges, parts)).encode()).hexdigest()
        for week, parts in inputs.items()
    }


def saved_stamps(connection: Connection) -> dict[int, str]:
    return {week: stamp for week, stamp in connection.execute(select(history_weeks))}


def save(
    connection: Connection,
    first_week: int,
    stamps: dict[int, str],
    rates: pl.DataFrame,
    segments: pl.DataFrame,
    topics: pl.DataFrame,
) -> None:
    """Replace the rates from a week on, and every topic's segments and standing."""
    connection.execute(history_rates.delete().where(history_rates.c.week >= first_week))
    for table in (history_segments, history_topics, history_weeks):
        connection.execute(table.delete())
    _insert(connection, history_rates, rates)
    _insert(connection, history_segments, segments)
    _insert(connection, history_topics, topics)
    _insert(
        connection, history_weeks, pl.DataFrame({"week": stamps.keys(), "stamp": stamps.values()})
    )


def _insert(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    known = rows.select(name for name in rows.columns if name in table.c)
    bulk.insert(connection, table, known.cast({pl.Date: pl.Int32}))
