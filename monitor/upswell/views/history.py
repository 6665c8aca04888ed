"""Hands the weekly figures to Grafana, which reads them through SQL views on PostgreSQL."""

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar, date_of
from upswell.records import UNASSIGNED
from upswell.store import counts, history, topics
from upswell.store.database import Store
from upswell.views.rates import weekly_rates
from upswell.views.segments import topic_segments
from upswell.views.standings import standings

# Whether a week's orders are whole depends on its neighbours, and the first's on the month after.
_NEIGHBOURS = 2
_OPENING_WEEKS = 5
_SEGMENT_WEEKS = 4  # in one week alone, most segments of a small topic would be folded
_SEGMENTS_SHOWN = 12  # of each field, for each topic


def refresh(store: Store) -> bool:
    """Bring the dashboards' tables up to date, from the first week that has changed.

    False if there was nothing to do, as on SQLite, which Grafana cannot read.
    """
    if store.engine.dialect.name != "postgresql":
        return False
    with store.read() as connection:
        stamps, saved = history.stamps(connection, store.calendar), history.saved_stamps(connection)
        if stamps == saved:
            return False
        first_week = _first_to_restate(connection, stamps, saved)
        rates = weekly_rates(connection, first_week=first_week)
        segments, standing = _segments(connection, store.calendar), _topics(connection)
    with store.write() as connection:
        if history.saved_stamps(connection) != saved:  # another process has refreshed meanwhile
            return False
        history.save(connection, first_week, stamps, rates, segments, standing)
    return True


def _first_to_restate(connection: Connection, stamps: dict[int, str], saved: dict[int, str]) -> int:
    changed = min(week for week in stamps | saved if stamps.get(week) != saved.get(week))
    before = [w.week for w in counts.all_weeks(connection) if w.week < changed]
    return before[-_NEIGHBOURS] if len(before) >= _OPENING_WEEKS else 0


def _segments(connection: Connection, calendar: Calendar) -> pl.DataFrame:
    weeks = [date_of(w.week) for w in counts.all_weeks(connection)[-_SEGMENT_WEEKS:]]
    if not weeks:
        return pl.DataFrame()
    rows = topic_segments(connection, calendar, weeks[0], weeks[-1], most=_SEGMENTS_SHOWN)
    return rows.with_columns(since=weeks[0])


def _topics(connection: Connection) -> pl.DataFrame:
    ids = pl.DataFrame({"topic_id": [UNASSIGNED, *topics.read(connection)]}, {"topic_id": pl.Int64})
    rows = ids.with_columns(shown_as=pl.col("topic_id").replace(counts.counted_as(connection)))
    if latest := standings(connection):
        movers = latest.movers().select("topic_id").with_row_index("mover", offset=1)
        dated = latest.rows.with_columns(week=latest.week, unit=pl.lit(latest.unit))
        rows = rows.join(dated, on="topic_id", how="left").join(movers, on="topic_id", how="left")
    return rows.fill_nan(None)
