"""Evaluation: walk event time tick by tick, learning topics and raising incidents.

What happens at a tick follows from the posts before it and the orders of the days that had ended.
It does not depend on how they were batched, on how far ingest has run ahead, or on a restart.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.arrays import Ints
from upswell.calendar import DAY, TICK, WEEK, tick_start
from upswell.pipeline import flagged, loader
from upswell.pipeline.features import Featuriser
from upswell.pipeline.fitting import SETTLED_POSTS
from upswell.pipeline.handover import Handover
from upswell.pipeline.ledger import Ledger
from upswell.pipeline.modeller import Modeller
from upswell.pipeline.periodic import Periodic
from upswell.pipeline.problems import Problems
from upswell.pipeline.progress import Progress
from upswell.records import FIRST_FIT_POSTS, IncidentEvent
from upswell.settings import Settings
from upswell.store import incidents, models, orders, posts, state
from upswell.store.database import Store
from upswell.store.state import Overtaken
from upswell.trends import chance, scan
from upswell.trends.chance import Exposure
from upswell.trends.orders import OrderBook
from upswell.trends.window import HISTORY, Window

# Called inside the evaluate transaction, to queue notifications with the incidents they tell of.
Announce = Callable[[Connection, Sequence[IncidentEvent]], None]
_ORDER_DAYS = (HISTORY + 4 * WEEK) // DAY


class Evaluator:
    """Its memory is a cache of the store: after a failure, or another's commit, it reloads."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        announce: Announce | None = None,
        handover: Handover | None = None,
    ) -> None:
        self._store, self._settings, self._announce = store, settings, announce
        self._featuriser = Featuriser(store.text)
        self._handover = handover
        self._held: Evaluation | None = None

    def advance(self, watermark: int, lazily: bool = False) -> None:
        """Evaluate every tick that ends by this event time.

        Done `lazily`, mere progress is left for a later commit, which spares a wait for the lock.
        """
        more = True
        while more:
            with suppress(Overtaken):  # another process has made progress: go on from there
                more = self.step(watermark, lazily)

    def step(self, watermark: int, lazily: bool = False) -> bool:
        """Do one bounded piece of `advance`, and commit it. True if there is more to do."""
        with self.evaluation() as evaluation:
            until = tick_start(watermark)
            return evaluation is not None and evaluation.step(until, self._handover, lazily)

    def catch_up(self) -> None:
        """Evaluate as far as the stored posts reach: for the end of a file, or an idle feed.

        The newest tick stays open, since more posts may yet fall in it; but not if that would
        leave a short stream with no topics at all.
        """
        with self._store.read() as connection:
            reached = posts.time_reached(connection)
        if reached is None:
            return
        self.advance(reached)
        with self._store.read() as connection:
            modelled = state.read(connection).model_version > 0
            enough = posts.count(connection, most=FIRST_FIT_POSTS) >= FIRST_FIT_POSTS
        if enough and not modelled:
            self.advance(reached + TICK)

    @contextmanager
    def evaluation(self) -> Iterator["Evaluation | None"]:
        """The current evaluation, or None if there are no posts. Its commit may raise Overtaken."""
        held, self._held = self._held, None
        with self._store.read() as connection:
            current = state.read_for(connection, self._store.text)
            if current.batch and (held is None or held.revision != current.revision):
                held = Evaluation(
                    self._store, self._settings, self._featuriser, self._announce, connection
                )
        yield held
        self._held = held


class Evaluation:
    """All that is held in memory between two commits."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        featuriser: Featuriser,
        announce: Announce | None,
        connection: Connection,
    ) -> None:
        self._store, self._detection, self._announce = store, settings.detection, announce
        self.featuriser = featuriser
        current = state.read(connection)
        self.revision = current.revision
        self.progress = (
            Progress.from_json(current.progress) if current.progress else self._start(connection)
        )
        self.modeller = Modeller(store, settings.topics, featuriser, self.progress, connection)
        self.ledger = Ledger(incidents.read(connection, self.progress.now - HISTORY))
        self._problems = Problems(store, featuriser, self.modeller, self.ledger)
        alarms = self._detection.false_alarms_per_month
        self._periodic = Periodic(store, self.progress, self.ledger, self._problems, alarms)
        self._window: Window | None = None
        self._committed = self.progress.to_json()

    def _start(self, connection: Connection) -> Progress:
        now = tick_start(posts.first_time(connection) or 0)
        day = self._store.calendar.day(now)
        return Progress(now, day, day, self._store.calendar.week(day))

    def step(self, until: int, handover: Handover | None, lazily: bool) -> bool:
        progress = self.progress
        with self._store.read() as connection:
            batch = state.read(connection).batch
            self._review_flags(connection, batch)
            posts_seen = self._posts_seen(connection)
            due = until > progress.now and not self._fit_is_due(posts_seen)
            if due:
                rows, reached, late = self._load(connection, until, handover)
                days = (
                    self._store.calendar.day(progress.now) - _ORDER_DAYS,
                    self._store.calendar.day(reached),
                )
                book = OrderBook(orders.totals(connection, *days))
        if due:
            progress.batch = batch
            self._walk(rows, reached, late, book, posts_seen)
        elif self._fit_is_due(posts_seen):  # older posts were loaded
            self.refit()
        flagged.close_quiet(self.ledger, progress.now)
        self.commit(lazily)
        return progress.now < until

    def refit(self) -> None:
        self.modeller.fit(self.ledger.troubled_topics())
        self._window = None  # its vectors were centred on the old mean

    def commit(self, lazily: bool = False) -> None:
        """The evaluate transaction, with the publish transaction inside it if there is a draft."""
        progress, catalogue = self.progress, self.modeller.catalogue
        recounts = catalogue.recounts(progress.now)
        changed, events = self.ledger.take_changes(forget_before=progress.now - HISTORY)
        if lazily and not (recounts or changed):
            return
        position, learner = progress.to_json(), self.modeller.snapshot()
        if position == self._committed and not (recounts or learner or changed):
            return
        with self._store.write() as connection:
            if state.read(connection).revision != self.revision:
                raise Overtaken("another process has evaluated this state")
            catalogue.save(connection, recounts, progress.now)
            if learner:
                models.save_learner(connection, learner)
            incidents.save(connection, changed)
            incidents.drop_flags(connection, progress.now - 2 * flagged.SPAN, progress.flags_batch)
            if self._announce and events:
                self._announce(connection, events)
            state.update(
                connection,
                revision=self.revision + 1,
                progress=position,
                evaluated_until=progress.now,
            )
        self.revision, self._committed = self.revision + 1, position

    def _review_flags(self, connection: Connection, batch: int) -> None:
        seen = self.progress.flags_batch
        if batch > seen:
            flags, news = (
                incidents.flags_to_review(connection, seen),
                self.progress.now - loader.LATE_NEWS,
            )
            flagged.review(self.ledger, flags, seen, news, self._detection.watchlist_posts)
            self.progress.flags_batch = batch

    def _posts_seen(self, connection: Connection) -> int:
        if self.modeller.settled:
            return 0
        return posts.count(connection, posts.between(0, self.progress.now), most=SETTLED_POSTS)

    def _fit_is_due(self, posts_seen: int) -> bool:
        return not self.modeller.settled and posts_seen >= self.progress.next_fit_posts

    def _load(
        self, connection: Connection, until: int, handover: Handover | None
    ) -> tuple[pl.DataFrame, int, Ints]:
        """Load the posts ahead. Gives them, the time they reach, and the rows that came late."""
        now, batch, model = self.progress.now, self.progress.batch, self.modeller.catalogue.model
        if model is None:
            return *next(loader.whole_ticks(connection, now, until)), np.empty(0, np.int64)
        window = loader.refreshed(connection, self._window, self.featuriser, model.mean, now, batch)
        if handover and (ready := handover.get(connection, now, until, model.mean)):
            rows, reached = ready[0], until
            window.append(*ready)
        else:
            rows, reached = next(loader.whole_ticks(connection, now, until))
            loader.load(window, self.featuriser, model.mean, rows)
        self._window = window
        return rows, reached, loader.late_rows(window, batch)

    def _walk(
        self, rows: pl.DataFrame, reached: int, late: Ints, book: OrderBook, posts_seen: int
    ) -> None:
        progress, calendar = self.progress, self._store.calendar
        today, known, exposure = None, {}, None
        for now, arrivals in self._ticks(rows, reached, bool(len(late))):
            progress.now, posts_seen = now, posts_seen + arrivals
            day = calendar.day(now)
            window = self._window
            if window is not None:
                if day != today or exposure is None:
                    today, known = day, book.known(day)
                    exposure = Exposure.on(day, known, calendar)
                first = window.end
                window.move_to(now)
                self._scan(
                    window,
                    np.append(late, np.arange(max(first, window.start), window.end)),
                    exposure,
                )
                late = late[:0]
                if self.modeller.catalogue.drafting:
                    self.commit()
                self._periodic.run(window, book, known, exposure)
            if day > progress.next_day:
                self._close_day(day)
            if self._fit_is_due(posts_seen):
                self.refit()
                return
            if self.modeller.catalogue.drafting:
                self.commit()
        progress.now = reached
        if self._window is not None:
            self._window.move_to(reached)

    def _ticks(self, rows: pl.DataFrame, reached: int, any_late: bool) -> list[tuple[int, int]]:
        """The end of each tick that has posts to scan or closes a day, with its number of posts."""
        calendar = self._store.calendar
        days = range(calendar.day(self.progress.now) + 1, calendar.day(reached) + 1)
        ticks = {tick_start(calendar.midnight(day) + TICK - 1): 0 for day in days}
        if any_late and reached > self.progress.now:
            ticks[self.progress.now + TICK] = 0
        if rows.height:
            ends = (pl.col("created_at") // TICK + 1) * TICK
            ticks |= dict(rows.group_by(ends).agg(pl.sum("weight").round().cast(int)).iter_rows())
        return sorted(ticks.items())

    def _scan(self, window: Window, new: Ints, exposure: Exposure) -> None:
        new = new[new >= window.start]
        if not len(new):
            return
        chances = chance.chances(window, exposure)
        if chances.min() < 1:
            bar = scan.threshold(window, self._detection.false_alarms_per_month)
            explained = partial(self._problems.explained, window)
            for find in scan.scan(window, new, chances, bar, explained):
                self._problems.report(find, window, exposure)
        self._problems.escalate(window, new)

    def _close_day(self, today: int) -> None:
        progress, window, week = self.progress, self._window, self._store.calendar.week(today)
        if window is not None and len(window):
            self._problems.close_day(window)
            self.modeller.learn(window)
            self._periodic.check_drift()
            if week > progress.next_day:
                self.modeller.close_week(week - 7, self.ledger.troubled_topics(), window)
        progress.next_day = today
