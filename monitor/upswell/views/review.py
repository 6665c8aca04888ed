"""A week in review: all that the report says, before it is laid out."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar, date_of, day_number
from upswell.records import UNASSIGNED, Incident, Topic
from upswell.store import counts, incidents, mutes, posts, samples, topics
from upswell.text import sentiment
from upswell.views.alerts import quotes
from upswell.views.rates import titles
from upswell.views.segments import incident_segment, topic_segments
from upswell.views.standings import Standings, standings
from upswell.views.themes import theme_standings
from upswell.views.trend import Trend, trend
from upswell_alerts.notification import SEVERITY_RANK
from upswell_alerts.settings import Tone
from upswell_connectors.errors import InputError

DETAIL_WEEKS = 4  # segments and sentiment: one week has too few posts
SAMPLED_POSTS = 25
HIGHLIGHTS = 6
_LEAST_SAMPLE = 5
_SEGMENT_VALUES = 5
_EXAMPLES = 4
_TEXT = (*posts.KEY, "text")
_NO_STANDING = dict.fromkeys(("posts", "rate", "low", "high", "usual", "change", "z"))


@dataclass(frozen=True)
class Alert:
    incident: Incident
    topic_id: int | None  # with the analyst's merges applied
    label: str
    muted: bool  # or its topic was rejected as noise
    current: bool  # it was open in the week, or has been since


@dataclass(frozen=True)
class Highlight:
    alert: Alert
    quotes: list[str]
    segment: tuple[str, str] | None
    tone: Tone


@dataclass(frozen=True, eq=False)
class Profile:
    """A topic, or the unassigned posts, which have no `topic`."""

    topic_id: int
    title: str
    topic: Topic | None
    standing: Mapping[str, Any]  # its row of `Standings`; all null if the week lacks the topic
    weeks: pl.DataFrame
    includes: list[str]  # the topics whose posts are counted under it
    muted: bool
    segments: Sequence[Mapping[str, Any]]
    tones: list[Tone]
    examples: list[str]
    typical: bool  # or else the examples were drawn by lot


@dataclass(frozen=True, eq=False)
class Review:
    standings: Standings
    trend: Trend
    themes: pl.DataFrame
    alerts: list[Alert]  # newest first
    highlights: list[Highlight]  # gravest first
    profiles: dict[int, Profile]  # largest first
    restated: list[counts.Week]


def review(
    connection: Connection, calendar: Calendar, language: str, now: datetime, day: date | None
) -> Review | None:
    """Of the week that holds a day, or else the latest whole week. None if nothing is counted."""
    weeks = counts.all_weeks(connection)
    asked = day and date_of(calendar.week(day_number(day)))
    week = standings(connection, asked)
    if week is None:
        if asked and weeks:
            raise InputError(
                f"No posts are counted in the week of {asked}. "
                f"Choose a week from {date_of(weeks[0].week)} to {date_of(weeks[-1].week)}."
            )
        return None
    history = trend(connection, week.unit, asked or date_of(weeks[-1].week))
    known, silenced = topics.read(connection), mutes.active(connection, now)
    english = language == sentiment.LANGUAGE
    alerts = _alerts(connection, calendar, known, silenced, history, week.week, bool(asked))
    muted = {m.topic_id for m in silenced if m.kind is None and m.incident_id is None}
    orders = history.weeks.filter(week=week.week)["orders"][0]
    return Review(
        standings=week,
        trend=history,
        themes=theme_standings(connection, week, orders),
        alerts=alerts,
        highlights=_highlights(connection, alerts, english),
        profiles=_profiles(connection, calendar, known, muted, history, week, english),
        restated=[w for w in weeks if w.late_posts],
    )


def _alerts(
    connection: Connection,
    calendar: Calendar,
    known: Mapping[int, Topic],
    silenced: Sequence[mutes.StoredMute],
    history: Trend,
    week: date,
    closed: bool,
) -> list[Alert]:
    start, since = (calendar.midnight(day_number(d)) for d in (history.weeks["week"][0], week))
    end = calendar.midnight(day_number(week) + 7)
    merged, found = counts.counted_as(connection), []
    for i in reversed(incidents.read(connection, open_since=start)):
        if closed and i.raised_at > end:
            continue
        topic_id = merged.get(i.topic_id, i.topic_id) if i.topic_id else None
        muted = topic_id == UNASSIGNED or any(
            m.topic_id in (None, i.topic_id, topic_id)
            and m.kind in (None, i.kind)
            and m.incident_id in (None, i.id)
            for m in silenced
        )
        # A new topic is its incident, so the analyst's name for the one goes for the other.
        name = known[i.topic_id].name if i.kind == "emerging" and i.topic_id else None
        current = i.resolved_at is None or i.resolved_at >= since
        found.append(Alert(i, topic_id, name or i.label, muted, current))
    return found


def _highlights(connection: Connection, alerts: list[Alert], english: bool) -> list[Highlight]:
    def gravity(alert: Alert) -> tuple[bool, int, bool, float]:
        i = alert.incident
        excess = (i.observed or 0) - (i.expected or 0)
        return i.status != "open", -SEVERITY_RANK[i.severity], not alert.topic_id, -excess

    found = []
    for alert in sorted((a for a in alerts if a.current and not a.muted), key=gravity)[:HIGHLIGHTS]:
        incident = alert.incident
        texts = posts.texts(connection, incident.evidence[:SAMPLED_POSTS]) if english else []
        segment = incident_segment(connection, incident)
        found.append(Highlight(alert, quotes(connection, incident), segment, sentiment.tone(texts)))
    return sorted(found, key=lambda highlight: highlight.tone == "positive")


def _profiles(
    connection: Connection,
    calendar: Calendar,
    known: Mapping[int, Topic],
    muted: Collection[int | None],
    history: Trend,
    week: Standings,
    english: bool,
) -> dict[int, Profile]:
    first = week.week - timedelta(weeks=DETAIL_WEEKS - 1)
    recent = history.topics.filter(pl.col("week").is_between(first, week.week))
    sizes = dict(recent.group_by("topic_id").agg(pl.sum("posts")).iter_rows())
    start, end = calendar.midnight(day_number(first)), calendar.midnight(day_number(week.week) + 7)
    drawn = samples.by_topic(connection, start, end, sizes, SAMPLED_POSTS)
    sampled = dict(drawn.group_by("topic_id").agg("text").iter_rows())
    keys = posts.key_frame({key for topic in known.values() for key in topic.typical})
    texts = {(at, id_): t for at, id_, t in posts.fetch(connection, keys, _TEXT).iter_rows()}
    segments = defaultdict(list)
    by_segment = topic_segments(connection, calendar, first, week.week, most=_SEGMENT_VALUES)
    for row in by_segment.iter_rows(named=True):
        segments[row["topic_id"]].append(row)
    standing = {row["topic_id"]: row for row in week.rows.iter_rows(named=True)}
    names, merged, found = titles(dict(known)), counts.counted_as(connection), []
    for weeks in history.topics.partition_by("topic_id"):
        topic_id = weeks["topic_id"][0]
        topic, sample = known.get(topic_id), sampled.get(topic_id, [])
        if not weeks["posts"].sum() and not (topic and topic_id in standing):
            continue
        typical = [texts[key] for key in (topic.typical if topic else ()) if key in texts]
        found.append(
            Profile(
                topic_id=topic_id,
                title=names[topic_id],
                topic=topic,
                standing=standing.get(topic_id, _NO_STANDING),
                weeks=weeks,
                includes=[names[source] for source, into in merged.items() if into == topic_id],
                muted=topic_id in muted,
                segments=segments[topic_id],
                tones=sentiment.tones(sample) if english and len(sample) >= _LEAST_SAMPLE else [],
                examples=list(dict.fromkeys(typical or sample))[:_EXAMPLES],
                typical=bool(typical),
            )
        )
    found.sort(key=lambda p: -sizes.get(p.topic_id, 0))
    found.sort(key=lambda p: (p.standing["posts"] is None, -(p.standing["posts"] or 0)))
    return {profile.topic_id: profile for profile in found}
