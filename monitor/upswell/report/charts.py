"""The report's charts, as plain Plotly dicts, and its sparklines."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import Any

import polars as pl
from markupsafe import Markup

from upswell.calendar import Calendar
from upswell.report import wording
from upswell.report.blocks import Figure
from upswell.trends.rates import PER
from upswell.views.review import Alert, Profile
from upswell.views.trend import Trend

SPARK_WEEKS = 12
_BLUE, _PALE_BLUE, _BAND = "#14668f", "#a9c9db", "rgba(20,102,143,0.13)"
_RED, _GREY, _INK = "#c2372e", "#7d8996", "#16232e"
_WEEK_MS = 7 * 24 * 3600 * 1000
_MIDWEEK = timedelta(days=3.5)  # a week's point stands at its middle, among its alerts
_TIME_AXIS = {
    "type": "date",
    "showgrid": False,
    "showline": True,
    "ticks": "outside",
    "tickcolor": "#d5dbe1",
    "tickangle": 0,
}


def rate_chart(
    profile: Profile, trend: Trend, alerts: Sequence[Alert], calendar: Calendar, weeks: int
) -> Figure:
    """A topic's last weeks: its rate and interval, its alerts, and where the model changed."""
    rows = profile.weeks.tail(weeks)
    rows = rows.slice(rows["posts"].is_not_null().arg_max() or 0)
    start = _midnight(rows["week"][0])
    steps = {"x0": _stamp(start), "dx": _WEEK_MS, "xperiod0": _stamp(start), "xperiod": _WEEK_MS}
    rate, low, high = (_rounded(rows[name]) for name in ("rate", "low", "high"))
    share = trend.unit == "share_of_posts"
    figure = "%{y:.1%} of posts" if share else "%{y:,.3~r} per 10,000 orders"
    traces: list[dict[str, Any]] = [
        *_band(start, low, high),
        steps
        | {
            "y": rate,
            "customdata": rows["posts"].to_list(),
            "cliponaxis": False,
            "mode": "lines+markers",
            "line": {"color": _BLUE, "width": 2},
            "marker": {"size": 5 if rows.height <= 30 else 3},
            "hovertemplate": Markup(
                f"Week of %{{x|%-d %b %Y}}<br>{figure}<br>Posts: %{{customdata:,}}<extra></extra>"
            ),
        },
    ]
    mine = [a for a in alerts if _local(calendar, a.incident.raised_at) >= start]
    if mine:
        marker = {"symbol": "triangle-down", "size": 11, "color": _RED}
        traces.append(_marks(mine, calendar, [0.96] * len(mine), marker))
    if changes := [week for week in trend.model_changes() if week > rows["week"][0]]:
        traces.append(
            {
                "name": "model",
                "x": changes,
                "y": [0] * len(changes),
                "yaxis": "y2",
                "mode": "markers",
                "cliponaxis": False,
                "marker": {"symbol": "diamond", "size": 7, "color": _GREY},
                "hovertemplate": Markup("The model changed here<extra></extra>"),
            }
        )
    top = 1.15 * max(filter(None, high), default=1)
    layout = {
        "showlegend": False,
        "xaxis": _time_axis(start, rows["week"][-1]),
        "yaxis": {"range": [0, top], "nticks": 6, "tickformat": ".2~%" if share else ",~r"},
        "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False},
        "shapes": [_span(a, calendar, rows["week"][-1]) for a in mine],
    }
    return Figure(f"{profile.title}: {wording.UNITS[trend.unit]}, by week", traces, layout, 220)


def timeline(trend: Trend, week: date, alerts: Sequence[Alert], calendar: Calendar) -> Figure:
    """All posts by week, above a lane of alerts for each kind."""
    weeks = trend.weeks
    start = _midnight(weeks["week"][0])
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "x0": _stamp(start + _MIDWEEK),
            "dx": _WEEK_MS,
            "width": 0.8 * _WEEK_MS,
            "y": weeks["posts"].to_list(),
            "customdata": [
                wording.day(first) + " (part of it)" * partial
                for first, partial in weeks.select("week", "partial").iter_rows()
            ],
            "marker": {
                "color": [_BLUE if w == week else _PALE_BLUE for w in weeks["week"]],
                "opacity": [0.45 if partial else 1 for partial in weeks["partial"]],
            },
            "hovertemplate": Markup("Week of %{customdata}<br>%{y:,} posts<extra></extra>"),
        }
    ]
    if trend.unit == "per_10k_orders":
        traces.append(_following_orders(weeks, start))
    kinds = sorted({a.incident.kind for a in alerts})
    lanes = [kinds.index(a.incident.kind) for a in alerts]
    colours = [_RED if a.incident.status == "open" and not a.muted else _GREY for a in alerts]
    sizes = [13 if a.incident.severity == "critical" else 9 for a in alerts]
    marker = {"color": colours, "size": sizes, "opacity": 1, "line": {"color": "#fff", "width": 1}}
    traces.append(_marks(alerts, calendar, lanes, marker))
    height = 200 + 28 * len(kinds)
    split = 28 * len(kinds) / (height - 40)
    layout = {
        "showlegend": False,
        "xaxis": _time_axis(start, weeks["week"][-1]) | {"anchor": "free", "position": 0},
        "yaxis": {"domain": [split + 0.04 * bool(kinds), 1], "nticks": 5, "tickformat": ",~r"},
        "yaxis2": {
            "domain": [0, split or 0.01],
            "visible": bool(kinds),
            "range": [len(kinds) - 0.5, -0.5],
            "tickvals": list(range(len(kinds))),
            "ticktext": [kind.replace("_", " ").capitalize() for kind in kinds],
        },
    }
    return Figure("Posts by week, and when each alert was raised", traces, layout, height)


def _following_orders(weeks: pl.DataFrame, start: datetime) -> dict[str, Any]:
    """Each week's posts at the median rate, so that a sale is seen to explain its own bars."""
    expected = weeks.select(pl.col("orders") * pl.median("rate") / PER)
    return {
        "name": "orders",
        "x0": _stamp(start + _MIDWEEK),
        "dx": _WEEK_MS,
        "y": _rounded(expected.to_series()),
        "customdata": weeks["orders"].to_list(),
        "mode": "lines+markers",
        "line": {"color": _INK, "width": 1.5, "dash": "dot"},
        "marker": {"size": 4},
        "hovertemplate": Markup(
            "%{customdata:,} orders<br>%{y:,.0f} posts at the usual rate<extra></extra>"
        ),
    }


def sparkline(profile: Profile, week: date) -> dict[str, str]:
    """SVG paths in a box of 100 by 24: the rate, the area down to zero, and the last week's dot."""
    rates = profile.weeks.filter(pl.col("week") <= week)["rate"].tail(SPARK_WEEKS).to_list()
    top, step = max(filter(None, rates), default=1), 100 / max(len(rates) - 1, 1)
    paths = {"area": "", "line": "", "dot": ""}
    for run in _known_runs(rates):
        points = [f"{n * step:.0f} {24 - 24 * rates[n] / top:.1f}" for n in run]
        paths["line"] += (line := f"M{'L'.join(points)}h0")
        paths["area"] += f"{line}V24H{run[0] * step:.0f}z"
        if run[-1] == len(rates) - 1:
            paths["dot"] = f"M{points[-1]}h0"
    return paths


def _known_runs(values: Sequence[float | None]) -> list[list[int]]:
    runs = groupby(range(len(values)), key=lambda n: values[n] is not None)
    return [list(run) for known, run in runs if known]


def _band(
    start: datetime, low: list[float | None], high: list[float | None]
) -> list[dict[str, Any]]:
    """A shape for each run of known weeks: Plotly would fill straight across a gap."""
    traces = []
    for run in _known_runs(high):
        alone = len(run) == 1  # then it is drawn as wide as its week
        first = start + timedelta(weeks=run[0]) + _MIDWEEK * (not alone)
        edge = {"x0": _stamp(first), "dx": _WEEK_MS, "mode": "lines", "line": {"width": 0}}
        lows, highs = ([side[n] for n in run * (1 + alone)] for side in (low, high))
        traces += [
            edge | {"y": lows, "hoverinfo": "skip"},
            edge | {"y": highs, "hoverinfo": "skip", "fill": "tonexty", "fillcolor": _BAND},
        ]
    return traces


def _marks(
    alerts: Sequence[Alert], calendar: Calendar, heights: Sequence[float], marker: dict[str, Any]
) -> dict[str, Any]:
    return {
        "name": "alert",
        "x": [_stamp(_local(calendar, a.incident.raised_at)) for a in alerts],
        "y": list(heights),
        "yaxis": "y2",
        "text": [wording.shortened(a.label, 60) for a in alerts],
        "mode": "markers",
        "marker": marker,
        "cliponaxis": False,
        "hovertemplate": Markup("<b>%{text}</b><br>Raised %{x|%-d %b %Y, %H:%M}<extra></extra>"),
    }


def _span(alert: Alert, calendar: Calendar, last_week: date) -> dict[str, Any]:
    incident = alert.incident
    end = _midnight(last_week) + timedelta(weeks=1)
    return {
        "x0": _stamp(_local(calendar, incident.started_at)),
        "x1": _stamp(_local(calendar, incident.resolved_at) if incident.resolved_at else end),
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "layer": "below",
        "fillcolor": "rgba(194,55,46,0.08)",
        "line": {"width": 0},
    }


def _time_axis(start: datetime, last_week: date) -> dict[str, Any]:
    end = _midnight(last_week) + timedelta(weeks=1)
    weeks = (end - start).days // 7
    # At most five labels, which a phone has room for.
    ticks = (
        {"tick0": last_week, "dtick": -(-weeks // 4) * _WEEK_MS, "tickformat": "%-d %b"}
        if weeks <= 40
        else {"dtick": "M3" if weeks <= 53 else "M6", "tickformat": "%b %Y"}
    )
    return _TIME_AXIS | ticks | {"range": [_stamp(start), _stamp(end)]}


def _rounded(values: pl.Series) -> list[float | None]:
    return values.round_sig_figs(5).to_list()


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _local(calendar: Calendar, moment: int) -> datetime:
    return calendar.local(moment).replace(tzinfo=None)  # Plotly knows no zones


def _stamp(when: datetime) -> str:
    return when.isoformat(" ", "minutes")
