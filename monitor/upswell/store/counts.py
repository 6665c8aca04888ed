"""Posts counted by week, topic and segment, and by day."""

from dataclasses import dataclass

import polars as pl
from sqlalchemy import Connection, select

from upswell.store import bulk, schema
from upswell.store.schema import counts, days, weeks

KEY = ("week", "field", "value", "topic_id")


@dataclass(frozen=True)
class Week:
    week: int
    model_version: int
    late_posts: int
    stale: bool
    expired: bool


def add(connection: Connection, tally: pl.DataFrame) -> None:
    """Add a tally, whose figures may be negative."""
    bulk.upsert(connection, counts, tally, add=["posts", "share"])


def clear(connection: Connection, first_week: int, last_week: int) -> None:
    connection.execute(counts.delete().where(counts.c.week.between(first_week, last_week)))


def read(
    connection: Connection, field: str = "", first_week: int = 0, last_week: int = 10**6
) -> pl.DataFrame:
    """`week`, `value`, `topic_id`, `posts` and `share`, with the analyst's merges applied."""
    query = select(*counts.c["week", "value", "topic_id", "posts", "share"]).where(
        counts.c.field == field, counts.c.week.between(first_week, last_week)
    )
    return (
        bulk.read(connection, query)
        .with_columns(pl.col("topic_id").replace(counted_as(connection)))
        .group_by("week", "value", "topic_id")
        .agg(pl.sum("posts"), pl.sum("share").clip(0))
        .sort("week", "value", "topic_id")
    )


def counted_as(connection: Connection) -> dict[int, int]:
    """Where the posts of each topic that the analyst merged or rejected are counted."""
    columns = schema.topics.c
    query = select(columns.topic_id, columns.counted_as).where(columns.counted_as.is_not(None))
    direct = {topic_id: target for topic_id, target in connection.execute(query)}
    final = dict(direct)
    for _ in direct:
        final = {topic_id: direct.get(target, target) for topic_id, target in final.items()}
    return final


def add_days(connection: Connection, posts_by_day: pl.DataFrame) -> None:
    bulk.upsert(connection, days, posts_by_day, add=["posts"])


def by_day(connection: Connection, first_day: int = 0, last_day: int = 10**6) -> dict[int, int]:
    return {
        day: posts
        for day, posts in connection.execute(
            select(days).where(days.c.day.between(first_day, last_day))
        )
    }


def all_weeks(connection: Connection) -> list[Week]:
    return [Week(*row) for row in connection.execute(select(weeks).order_by(weeks.c.week))]


def note_arrivals(connection: Connection, arrivals: pl.DataFrame, model_version: int) -> None:
    """Record that posts scored by a version have joined these weeks (`week`, `late_posts`)."""
    rows = arrivals.with_columns(model_version=model_version, stale=False, expired=False)
    bulk.upsert(connection, weeks, rows, add=["late_posts"])
    mixed = (weeks.c.week.in_(arrivals["week"].to_list()), weeks.c.model_version != model_version)
    connection.execute(weeks.update().where(*mixed, ~weeks.c.expired).values(stale=True))


def note_recount(connection: Connection, first_week: int, last_week: int, version: int) -> None:
    recounted = weeks.update().where(weeks.c.week.between(first_week, last_week))
    connection.execute(recounted.values(model_version=version, stale=False))
