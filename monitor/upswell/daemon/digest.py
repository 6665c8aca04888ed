"""The weekly digest of new, rising and falling topics."""

from datetime import date, datetime, time, timedelta
from typing import get_args

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar, day_number, moment_of
from upswell.daemon.feed import recall
from upswell.store import schema, topics
from upswell.store.database import Store
from upswell.views.rates import weekly_rates
from upswell.views.standings import Standings, standings
from upswell_alerts import outbox
from upswell_alerts.notification import Digest, DigestTopic, Rate
from upswell_alerts.settings import AlertSettings, NotifySettings, Weekday

_LISTED = 10
_NEWS = timedelta(days=7)  # after which a digest that could not go in time is dropped


def queue_digest(store: Store, settings: AlertSettings, now: datetime) -> bool:
    """True if one was queued. The outbox takes each week's once, so call it as often as needed."""
    if not settings.notify.digest or not settings.destinations():
        return False
    with store.read() as connection:
        week = standings(connection)
        if week is None or week.partial:
            return False
        due = _due(week.week, settings.notify, store.calendar)
        if not due <= now < due + _NEWS or moment_of(due) < recall(connection, now).watched_since:
            return False
        message = _digest(connection, week, store.calendar)
    with store.write() as connection:
        return bool(outbox.enqueue(connection, schema.outbox, settings, message, now=now))


def _due(week: date, notify: NotifySettings, calendar: Calendar) -> datetime:
    """The first digest day after the week's end."""
    wait = (get_args(Weekday).index(notify.digest_day) - week.weekday()) % 7
    day = week + timedelta(days=7 + wait)
    return datetime.combine(day, time(notify.digest_hour), calendar.zone)


def _digest(connection: Connection, week: Standings, calendar: Calendar) -> Digest:
    first = day_number(week.week)
    born = [
        topic.topic_id
        for topic in topics.read(connection).values()
        if topic.origin == "born" and first <= calendar.day(topic.created_at) < first + 7
    ]
    is_new = pl.col("topic_id").is_in(born)
    movers = week.movers().filter(~is_new)

    def listed(rows: pl.DataFrame) -> tuple[DigestTopic, ...]:
        return tuple(
            DigestTopic(
                topic_id=row["topic_id"],
                label=row["label"],
                posts=row["posts"],
                rate=Rate(value=row["rate"], low=row["low"], high=row["high"], unit=week.unit),
                change=row["change"],
            )
            for row in rows.head(_LISTED).iter_rows(named=True)
        )

    return Digest(
        week=week.week,
        posts=int(week.rows["posts"].sum()),
        orders=weekly_rates(connection, first_week=first)["orders"][0],
        new=listed(week.rows.filter(is_new)),
        rising=listed(movers.filter(pl.col("z") > 0)),
        falling=listed(movers.filter(pl.col("z") < 0)),
    )
