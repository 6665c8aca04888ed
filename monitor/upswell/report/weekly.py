"""The weekly report."""

from datetime import date, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from upswell.calendar import Calendar, date_of, day_number
from upswell.report import charts, wording
from upswell.report.blocks import Table
from upswell.report.page import render, write_html
from upswell.settings import Settings
from upswell.store.database import Store
from upswell.text import sentiment
from upswell.views.review import DETAIL_WEEKS, Review, review
from upswell.views.segments import LEAST_PEOPLE
from upswell.views.standings import COMPARED_WEEKS
from upswell.views.status import status
from upswell.views.trend import MOST_WEEKS

_MOST_MOVERS = 8
_MOST_ALERTS = 500
_HIGHLIGHT_WEEKS = 16
_OUTCOMES = {
    "counted": ("Counted", "In the rates, each under one topic"),
    "duplicate": ("Duplicates", "Sent again with the same id and time"),
    "campaign": ("Set apart", "Repeats, retweets and copy-paste floods"),
    "rejected": ("Rejected", "Unusable, such as a post with no date"),
}


def write_report(
    path: Path, store: Store, settings: Settings, now: datetime, day: date | None = None
) -> None:
    """Report on the week that holds a day, or else on the latest whole week."""
    with store.read() as connection:
        state = status(connection, store.calendar)
        week = review(connection, store.calendar, store.text.language, now, day)
    page = render(
        "report.html",
        ["report.js"],
        review=week,
        state=state,
        outcomes=_OUTCOMES,
        method=_method(store, settings, state, week),
        written=wording.day(now.astimezone(store.calendar.zone)),
        version=version("upswell"),
        say=wording,
        **(_about_the_week(week, state, store) if week else _about_nothing(state)),
    )
    write_html(path, page)


def _about_nothing(state: dict[str, Any]) -> dict[str, Any]:
    lead = "No posts have been counted."
    return {"title": "Nothing to report yet", "lead": lead, "notices": state["notes"]}


def _about_the_week(week: Review, state: dict[str, Any], store: Store) -> dict[str, Any]:
    calendar, unit = store.calendar, week.standings.unit
    muted = [topic_id for topic_id, profile in week.profiles.items() if profile.muted]
    movers = week.standings.movers().filter(~pl.col("topic_id").is_in(muted))
    week_end = calendar.midnight(day_number(week.standings.week) + 7)
    alerts = week.alerts[:_MOST_ALERTS]
    # A note that names a command is for whoever runs Upswell, and not for the report's readers.
    notices = [note for note in state["notes"] if "`" not in note]
    if unit != state["unit"]:
        notices.append(
            "This week's orders are missing or incomplete, "
            "so topics are measured by their share of posts."
        )

    def chart(topic_id: int, weeks: int = MOST_WEEKS) -> object:
        mine = [alert for alert in alerts if alert.topic_id == topic_id]
        return charts.rate_chart(week.profiles[topic_id], week.trend, mine, calendar, weeks)

    return {
        "title": wording.title(week),
        "lead": wording.lead(week, movers, week_end),
        "notices": notices,
        "unit": unit,
        "movers": movers.head(_MOST_MOVERS).to_dicts(),
        "alerts": alerts,
        "timeline": charts.timeline(week.trend, week.standings.week, alerts, calendar),
        "chart": chart,
        "recent_chart": partial(chart, weeks=_HIGHLIGHT_WEEKS),
        "sparkline": partial(charts.sparkline, week=week.standings.week),
        "spark_weeks": min(
            charts.SPARK_WEEKS, (week.trend.weeks["week"] <= week.standings.week).sum()
        ),
        "week_end": week_end,
        "when": partial(_when, calendar),
        "tone_of": sentiment.overall,
        "english": store.text.language == sentiment.LANGUAGE,
        "restated": [(date_of(w.week), w.late_posts) for w in week.restated],
        "compared_weeks": COMPARED_WEEKS,
        "detail_weeks": DETAIL_WEEKS,
        "least_people": LEAST_PEOPLE,
    }


def _when(calendar: Calendar, moment: int) -> str:
    local = calendar.local(moment)
    return f"{wording.day(local)}, {local:%H:%M}"


def _method(store: Store, settings: Settings, state: dict[str, Any], week: Review | None) -> Table:
    """Only settings that shape the figures are named: the others may hold secrets."""
    detection = settings.detection
    model = f"version {state['model_version']}, with {wording.count(state['topics'], 'topic')}"
    if week:
        counted_by = week.trend.weeks.filter(week=week.standings.week)["model_version"][0]
        if counted_by != state["model_version"]:
            model += f"; this week was counted by version {counted_by}"
    rows = {
        "Topic model": f"Online LDA, {model}" if state["model_version"] else "None yet",
        "Topics at the start": settings.topics.count or "Chosen from the data",
        "Seed": settings.topics.seed,
        "Language and encoder": f"{store.text.language}, {Path(store.text.encoder).name}",
        "Weeks": f"From {state['week_start'].capitalize()}, {state['zone']}",
        "False alarms allowed": f"{detection.false_alarms_per_month:g} a month",
        "Watchlist": wording.count(len(detection.watchlist), "phrase"),
        "Text is kept for": wording.count(settings.privacy.keep_text_days, "day"),
    }
    return Table(("Setting", "Value"), list(rows.items()), "Model and settings")
