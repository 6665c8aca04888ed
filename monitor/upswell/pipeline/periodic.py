"""The tests that wait for a day or a week to end: topics week to week, volume, and model drift."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from upswell.arrays import Flags, Floats
from upswell.calendar import DAY, WEEK
from upswell.pipeline import evidence
from upswell.pipeline.evidence import Period
from upswell.pipeline.ledger import Ledger
from upswell.pipeline.problems import Problems
from upswell.pipeline.progress import Progress
from upswell.records import TOPIC_KINDS, UNASSIGNED, Incident
from upswell.store import counts
from upswell.store.database import Store
from upswell.trends import volume, weekly
from upswell.trends.chance import Exposure
from upswell.trends.drift import FitHistory
from upswell.trends.orders import LONGEST_LAG_DAYS, OrderBook, filled
from upswell.trends.window import Window

ORDERS_WAIT_DAYS = 2  # after they were due
# The scan spends most of the false alarms that the user allows. These take a share each.
_WEEKLY_ALARMS = 0.05
_VOLUME_ALARMS = 0.02
_STILL_NEWS_DAYS = 14
_VOLUME_CALM = 3 * DAY
_DRIFT_LASTS = 2 * WEEK
_MOST_CHANNELS = 12


class Periodic:
    def __init__(
        self,
        store: Store,
        progress: Progress,
        ledger: Ledger,
        problems: Problems,
        alarms_per_month: float,
    ) -> None:
        self._store, self._progress, self._ledger, self._problems = (
            store,
            progress,
            ledger,
            problems,
        )
        self._alarms_per_day = alarms_per_month / 30

    def run(
        self, window: Window, book: OrderBook, known: dict[int, float], exposure: Exposure
    ) -> None:
        """Run each test whose period has ended and whose orders are in, or will not come."""
        progress, today = self._progress, self._store.calendar.day(window.now)

        def ready(first: int, last: int) -> bool:
            overdue = today > last + book.period_days + ORDERS_WAIT_DAYS
            complete = all(day in known for day in range(first, last + 1))
            return today > last and (complete or overdue or not known)

        while ready(day := progress.next_volume_day, day):
            if (
                len(window)
                and today - day <= _STILL_NEWS_DAYS
                and (day in known or not exposure.known)
            ):
                self._test_volume(day, window, known, exposure)
            progress.next_volume_day += 1
        while ready(week := progress.next_week, week + 6):
            if len(window) and today - week - 7 <= _STILL_NEWS_DAYS:
                period = Period(*map(self._store.calendar.midnight, (week, week + 7)))
                for topic_id, rise in self._rises(week, known):
                    self._problems.report_week(
                        topic_id, rise.observed, rise.expected, period, window, exposure
                    )
            progress.next_week += 7

    def _rises(self, week: int, known: dict[int, float]) -> Iterator[tuple[int, weekly.Rise]]:
        first, calendar = week - 7 * weekly.BASELINE_WEEKS, self._store.calendar
        with self._store.read() as connection:
            overall, by_channel = (counts.read(connection, f, first, week) for f in ("", "channel"))
            versions = {row.week: row.model_version for row in counts.all_weeks(connection)}
        ids = overall.filter(pl.col("topic_id") != UNASSIGNED)["topic_id"].unique().sort().to_list()
        if not ids or week not in versions:
            return
        table = _by_topic_week_and_channel(overall, by_channel, [*ids, UNASSIGNED], first)
        starts = range(first, week + 1, 7)
        usable = np.tile(
            [versions.get(start) == versions[week] for start in starts], (len(ids) + 1, 1)
        )
        usable[-1] = False  # unassigned posts have no subject to report
        for incident in self._ledger.since(calendar.midnight(first), *TOPIC_KINDS):
            if incident.topic_id in ids:
                began, ended = (
                    calendar.day(at)
                    for at in (incident.started_at, incident.resolved_at or self._progress.now)
                )
                usable[ids.index(incident.topic_id)] &= [
                    not began - 6 <= s <= ended for s in starts
                ]
        orders = filled(known, first - LONGEST_LAG_DAYS, week + 6)
        for rise in weekly.rises(table, orders, usable, _WEEKLY_ALARMS * 7 * self._alarms_per_day):
            if ids[rise.topic] not in self._ledger.troubled_topics():
                yield ids[rise.topic], rise

    def _test_volume(
        self, day: int, window: Window, known: dict[int, float], exposure: Exposure
    ) -> None:
        calendar, first = self._store.calendar, day - volume.BASELINE_DAYS
        with self._store.read() as connection:
            by_day = counts.by_day(connection, first, day)
        posts = np.array([by_day.get(n, 0) for n in range(first, day + 1)], np.float64)
        usable = _fed(posts) & [n in known or not exposure.known for n in range(first, day + 1)]
        for incident in self._ledger.since(calendar.midnight(first), "volume"):
            began, ended = (
                calendar.day(at) - first
                for at in (incident.started_at, incident.trail["last_seen"])
            )
            usable[max(began, 0) : max(ended, 0)] = False
        orders = filled(known if exposure.known else {}, first, day)
        surge = volume.surge(posts, orders, usable, _VOLUME_ALARMS * self._alarms_per_day)
        end = calendar.midnight(day + 1)
        for incident in self._ledger.open_ones("volume"):
            if surge:
                self._ledger.update(replace(incident, trail={"last_seen": end}))
            elif end - incident.trail["last_seen"] >= _VOLUME_CALM:
                self._ledger.resolve(incident, window.now)
            return
        if surge:
            self._open_volume(
                surge, Period(calendar.midnight(day + 1 - surge.days), end), window, exposure
            )

    def _open_volume(
        self, surge: volume.Surge, period: Period, window: Window, exposure: Exposure
    ) -> None:
        rows = np.arange(window.row_at(period.start), window.row_at(period.end))
        ours = window.weights[rows][self._problems.explained(window, rows)].sum()
        told = self._ledger.since(period.start, "volume")
        if ours >= (surge.observed - surge.expected) / 3 or any(
            i.trail["last_seen"] > period.start for i in told
        ):
            return
        fell = exposure.known and (1 + surge.posts_change) * (1 + surge.orders_change) < 1
        if not exposure.known:
            what = "Posts rose across topics, and there are no orders to set them against"
        elif fell:
            what = f"Orders fell {-surge.orders_change:.0%} and posts did not follow"
        else:
            what = f"Posts rose {surge.posts_change:.0%} across topics and orders did not follow"
        incident = Incident(
            kind="volume",
            started_at=period.start,
            raised_at=window.now,
            label="orders fell" if fell else "all posts rose",
            summary=f"{what}: {evidence.in_words(surge.observed, surge.expected, period)}",
            observed=surge.observed,
            expected=round(surge.expected, 2),
            trail={"last_seen": period.end},
        )
        if exposure.known:
            incident = evidence.with_rate(incident, period, window, exposure)
            incident = replace(incident, orders_change=surge.orders_change)
        self._ledger.open(replace(incident, posts_change=surge.posts_change))

    def check_drift(self) -> None:
        progress, ledger = self._progress, self._ledger
        for incident in ledger.open_ones("model_drift"):
            if progress.now - incident.raised_at >= _DRIFT_LASTS:
                ledger.resolve(incident, progress.now)
            return
        if drift := progress.fit.drift():
            progress.fit = FitHistory()
            if any(incident.severity == "critical" for incident in ledger.open_ones(*TOPIC_KINDS)):
                return  # one large problem has changed the mix, and people know of it
            summary = (
                f"The topics describe new posts less well: the {drift.measure} went from "
                f"{drift.before:.2f} to {drift.now:.2f}. If it lasts, run `upswell rebuild`."
            )
            now = progress.now
            ledger.open(
                Incident("model_drift", now, now, "topics fit less well", summary, severity="info")
            )


def _fed(posts: Floats) -> Flags:
    """The days on which the feed ran. In a busy stream, a day with next to nothing is a gap."""
    busy = np.flatnonzero(posts)
    started = np.arange(len(posts)) > (
        busy[0] if len(busy) else len(posts)
    )  # the first may be partial
    usual = np.median(posts[started]) if started.any() else 0
    fed: Flags = started & (posts >= (usual / 5 if usual >= 10 else 0))
    return fed


def _by_topic_week_and_channel(
    overall: pl.DataFrame, by_channel: pl.DataFrame, ids: list[int], first: int
) -> Floats:
    """Channel 0 takes the posts that have none, and those of all but the largest channels."""
    sizes = (
        by_channel.group_by("value").agg(pl.sum("posts")).sort("posts", "value", descending=True)
    )
    channels = {value: n for n, value in enumerate(sizes["value"].head(_MOST_CHANNELS), 1)}
    rows = {topic_id: n for n, topic_id in enumerate(ids)}
    table = np.zeros((len(ids), weekly.BASELINE_WEEKS + 1, len(channels) + 1))
    for week, _, topic_id, posts, _ in overall.iter_rows():
        table[rows[topic_id], (week - first) // 7, 0] = posts
    for week, value, topic_id, posts, _ in by_channel.iter_rows():
        if value in channels:
            table[rows[topic_id], (week - first) // 7, [0, channels[value]]] += (-posts, posts)
    return table[:, :, table.any(axis=(0, 1))]
