"""What a message says, apart from how a channel lays it out. It reports, and claims no cause."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from upswell_alerts.inert import inert
from upswell_alerts.notification import (
    Digest,
    DigestTopic,
    Message,
    Notification,
    Probe,
    Rate,
    Summary,
)
from upswell_alerts.settings import Kind, Severity

Accent = Severity | Literal["good"]

LABEL_CHARS = 80
SENTENCE_CHARS = 400
QUOTE_CHARS = 320
LISTED = 10  # lines in one list; ten of the longest fit a Slack section's 3,000 characters
STEADY = 0.05  # a smaller change in all posts or orders is called steady

_KINDS: dict[Kind, str] = {
    "emerging": "Emerging topic",
    "rising": "Rising topic",
    "volume": "Overall volume",
    "campaign": "Repeated posts",
    "watchlist": "Watchlist match",
    "model_drift": "Model drift",
    "feed": "Feed fault",
}


@dataclass(frozen=True)
class Card:
    """Every string is inert. `subject` holds no customers' text at all, so it may be a header."""

    subject: str
    status: str
    accent: Accent
    title: str
    lead: str
    facts: tuple[tuple[str, str], ...] = ()
    lists: tuple[tuple[str, tuple[str, ...]], ...] = ()
    quotes: tuple[str, ...] = ()
    footer: str = ""


def card_for(message: Message) -> Card:
    match message:
        case Notification():
            return _alert(message)
        case Digest():
            return _digest(message)
        case Summary():
            return _summary(message)
        case Probe():
            lead = f"Alerts for the destination “{message.destination}” will arrive here."
            return Card("Test message", "Test", "info", "Upswell can reach you", lead)


def dashboard_link(message: Message, dashboard_url: str | None) -> str | None:
    if dashboard_url is None:
        return None
    if isinstance(message, Notification) and message.topic_id:  # 0 is the unassigned posts
        return f"{dashboard_url}/d/upswell-topic?var-topic={message.topic_id}"
    return f"{dashboard_url}/d/upswell-overview"


def _alert(alert: Notification) -> Card:
    incident = re.sub(r"[^A-Za-z0-9_:-]", "-", alert.incident_id[:64])
    names = f"topic {alert.topic_id}, " * bool(alert.topic_id) + f"incident {incident}"
    facts = {
        "Since": _time(alert.started_at),
        "Observed": _observed(alert),
        "Rate": _rate(alert.rate, interval=True),
        "Against the baseline": _sides(alert),
        "Concentrated in": alert.segment
        and f"{inert(alert.segment.field, 40)}: {inert(alert.segment.value, LABEL_CHARS)}",
        "Theme": inert(alert.theme or "", LABEL_CHARS),
        "Tone": alert.tone != "unknown" and alert.tone.capitalize(),
    }
    return Card(
        subject=f"{_status(alert)}: {_KINDS[alert.kind].lower()} ({names})",
        status=_status(alert),
        accent="good" if alert.event == "resolved" or alert.tone == "positive" else alert.severity,
        title=_title(alert),
        lead=inert(alert.summary, SENTENCE_CHARS),
        facts=tuple((name, value) for name, value in facts.items() if value),
        quotes=tuple(filter(None, (inert(quote, QUOTE_CHARS) for quote in alert.quotes))),
        footer=f"{alert.event.capitalize()} {_time(alert.raised_at)} · {names}",
    )


def _status(alert: Notification) -> str:
    if alert.event == "resolved":
        return "Resolved"
    if alert.tone == "positive":
        return "Praise"
    if alert.event == "escalated":
        return f"Escalated ({alert.severity})"
    return alert.severity.capitalize()


def _title(alert: Notification) -> str:
    label = inert(alert.label, LABEL_CHARS)
    return f"{_KINDS[alert.kind]}: {label}" if label else _KINDS[alert.kind]


def _observed(alert: Notification) -> str:
    if alert.observed is None:
        return ""
    text = _number(alert.observed)
    if alert.kind not in ("model_drift", "feed"):  # those two measure other things than posts
        text = _count(alert.observed, "post")
    if alert.authors:
        text += f" from {_count(alert.authors, 'author')}"
    if alert.expected is None:
        return text
    expected = _number(alert.expected) if alert.expected >= 0.01 else "almost none"
    return f"{text}, against {expected} expected"


def _rate(rate: Rate | None, *, interval: bool = False) -> str:
    if rate is None or rate.value is None:
        return ""
    share = rate.unit == "share_of_posts"

    def show(value: float) -> str:
        return f"{_number(100 * value)}%" if share else _number(value)

    text = f"{show(rate.value)} {'of posts' if share else 'per 10,000 orders'}"
    if interval and rate.low is not None and rate.high is not None:
        text += f" (95% interval {show(rate.low)} to {show(rate.high)})"
    return text + "; orders are unknown" if share and interval else text


def _sides(alert: Notification) -> str:
    """A rate moves with its posts or with its orders, so say what each did."""
    changes = {"all posts": alert.posts_change, "orders": alert.orders_change}
    moves = [f"{name} {_moved(change)}" for name, change in changes.items() if change is not None]
    return "; ".join(moves).capitalize()


def _moved(change: float) -> str:
    if abs(change) < STEADY:
        return f"held steady ({round(100 * change):+d}%)"
    return f"{'rose' if change > 0 else 'fell'} {abs(change):,.0%}"


def _digest(digest: Digest) -> Card:
    week = f"{digest.week.day} {digest.week:%B %Y}"
    groups = {"New": digest.new, "Rising": digest.rising, "Falling": digest.falling}
    tally = ", ".join(f"{len(topics)} {name.lower()}" for name, topics in groups.items())
    totals = {"Posts": digest.posts, "Orders": digest.orders}
    return Card(
        subject=f"Weekly digest: week of {week}",
        status="Weekly digest",
        accent="info",
        title=f"Week of {week}",
        lead=f"Topics: {tally}." if any(groups.values()) else "No topic is new, rising or falling.",
        facts=tuple((name, f"{total:,}") for name, total in totals.items() if total is not None),
        lists=tuple(
            (name, _shortened([_mover(topic) for topic in topics]))
            for name, topics in groups.items()
            if topics
        ),
    )


def _mover(topic: DigestTopic) -> str:
    change = "" if topic.change is None else _moved(topic.change)
    figures = ", ".join(filter(None, (_count(topic.posts, "post"), _rate(topic.rate), change)))
    return f"{inert(topic.label, LABEL_CHARS)} (topic {topic.topic_id}): {figures}"


def _summary(summary: Summary) -> Card:
    still_open = [alert for alert in summary.alerts if alert.event != "resolved"]
    resolved = [alert for alert in summary.alerts if alert.event == "resolved"]
    return Card(
        subject=f"Summary of {summary.total:,} notifications",
        status="Summary",
        accent=still_open[0].severity if still_open else "good",
        title=f"{summary.total:,} notifications in one",
        lead="They came too fast, or waited too long, to send one by one.",
        lists=tuple(
            (name, _shortened([_brief(alert) for alert in alerts]))
            for name, alerts in (("Open", still_open), ("Resolved", resolved))
            if alerts
        ),
        footer="The command “upswell alerts” lists every incident.",
    )


def _brief(alert: Notification) -> str:
    parts = (_status(alert), _title(alert), _observed(alert), f"since {_time(alert.started_at)}")
    return " · ".join(filter(None, (*parts, f"incident {inert(alert.incident_id, 24)}")))


def _shortened(lines: list[str]) -> tuple[str, ...]:
    more = len(lines) - LISTED
    return (*lines[:LISTED], f"and {more:,} more") if more > 0 else tuple(lines)


def _count(number: float, noun: str) -> str:
    return f"{_number(number)} {noun}{'' if number == 1 else 's'}"


def _number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    if abs(value) >= 1:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value:.2g}" if abs(value) >= 0.001 or value == 0 else "under 0.001"


def _time(moment: datetime) -> str:
    offset = f"{moment:%z}"
    zone = f"UTC{offset[:3]}:{offset[3:5]}" if moment.utcoffset() else "UTC"
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M} {zone}"
