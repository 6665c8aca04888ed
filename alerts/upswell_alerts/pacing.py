"""What a destination should do next: wait, send one row, or fold a storm into a summary. No I/O.

Times are microseconds since the epoch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from upswell_alerts.notification import SEVERITY_RANK, Digest, Message, Notification, Summary
from upswell_alerts.settings import NotifySettings

SECOND = 1_000_000
GATHER_SECONDS = 30  # lets a burst finish arriving, so that it makes one summary and not several
FIRST_BACKOFF_SECONDS = 2
MAX_BACKOFF_SECONDS = 300  # a repaired destination hears within five minutes
MAX_ATTEMPTS = 870  # three days at that pace: an outage may last a long weekend
SUMMARY_INCIDENTS = 200  # keeps a summary's JSON near 100 kB, within receivers' usual limits


@dataclass(frozen=True)
class Pending:
    key: str
    message: Message
    attempts: int
    created_at: int
    next_attempt_at: int


@dataclass(frozen=True)
class Step:
    """At time `at`, send the one row or summarise the several."""

    at: int
    rows: Sequence[Pending]


def next_step(pending: Sequence[Pending], sent_at: Sequence[int], notify: NotifySettings) -> Step:
    """`pending` is not empty; `sent_at` covers the storm window. Both come oldest first."""
    steps = [Step(row.next_attempt_at, [row]) for row in pending if isinstance(row.message, Digest)]
    alerts = [row for row in pending if not isinstance(row.message, Digest)]
    if alerts:
        # A summary may speak of any incident, so nothing overtakes it.
        summaries = [row for row in alerts if isinstance(row.message, Summary)]
        head = min(summaries or _first_of_each(alerts), key=lambda row: row.next_attempt_at)
        limit = notify.storm_limit
        crowded = summaries or len(alerts) > limit or len(sent_at) >= limit
        at = max(head.next_attempt_at, _storm_hold(alerts, sent_at, notify))
        steps.append(Step(at, alerts if crowded else [head]))
    return min(steps, key=lambda step: step.at)


def summarise(rows: Sequence[Pending]) -> Summary:
    latest = {alert.incident_id: alert for row in rows for alert in _alerts_in(row)}
    gravest = sorted(
        latest.values(),
        key=lambda alert: (
            alert.event == "resolved",
            alert.tone == "positive",
            -SEVERITY_RANK[alert.severity],
            -(alert.observed or 0),
        ),
    )
    return Summary(
        total=sum(row.message.total if isinstance(row.message, Summary) else 1 for row in rows),
        alerts=tuple(alert.without_quotes() for alert in gravest[:SUMMARY_INCIDENTS]),
    )


def backoff(attempts: int) -> int:
    return min(FIRST_BACKOFF_SECONDS << (attempts - 1), MAX_BACKOFF_SECONDS) * SECOND


def storm_window(notify: NotifySettings) -> int:
    return round(notify.storm_window_minutes * 60 * SECOND)


def _storm_hold(alerts: Sequence[Pending], sent_at: Sequence[int], notify: NotifySettings) -> int:
    """Past the limit, one more message may go soon. The next waits, unless it is critical."""
    limit = notify.storm_limit
    if len(sent_at) < limit:
        return 0
    gathered = alerts[0].created_at + GATHER_SECONDS * SECOND
    if len(sent_at) == limit or any(
        alert.severity == "critical" and alert.event != "resolved"
        for row in alerts
        for alert in _alerts_in(row)
    ):
        return gathered
    return sent_at[-limit - 1] + storm_window(notify)


def _first_of_each(rows: Sequence[Pending]) -> list[Pending]:
    first: dict[str, Pending] = {}
    for row in rows:
        for alert in _alerts_in(row):
            first.setdefault(alert.incident_id, row)
    return list(first.values())


def _alerts_in(row: Pending) -> tuple[Notification, ...]:
    if isinstance(row.message, Summary):
        return row.message.alerts
    return (row.message,) if isinstance(row.message, Notification) else ()
