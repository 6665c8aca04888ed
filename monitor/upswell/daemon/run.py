"""Puts the daemon together: the ingest thread, the scheduled jobs and the HTTP server."""

import gc
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, timedelta
from pathlib import Path

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from prometheus_client import disable_created_metrics
from sqlalchemy.exc import OperationalError

from upswell.curation.retention import expire
from upswell.daemon import clock, logs
from upswell.daemon.collector import StateCollector
from upswell.daemon.digest import queue_digest
from upswell.daemon.feed import FeedWatch
from upswell.daemon.health import Health
from upswell.daemon.intake import Intake
from upswell.daemon.leader import Leader
from upswell.daemon.logs import describe, log
from upswell.daemon.metrics import TASKS, Instruments
from upswell.daemon.server import serving
from upswell.pipeline.handover import Handover
from upswell.pipeline.ingest import Ingester
from upswell.records import REPORT_FILE
from upswell.settings import Settings
from upswell.store import leases, schema, state
from upswell.store.database import Store, open_store, sqlite_file
from upswell.views import history
from upswell_alerts import outbox
from upswell_connectors.records import Gap

OUTBOX_DAYS = 30
_EVALUATE_AGAIN_S = 5.0
_HISTORY_REST = 20  # times the last refresh's length, which grows with the volume of posts
_STOP_WAIT_S = 4.0  # for the batch in hand; one that is cut off is read again


def run(folder: Path, settings: Settings, stop_signal: Callable[[], threading.Event]) -> None:
    """Returns once the event from `stop_signal` is set. It is asked for when the work begins.

    A job may still be running then. End the process: every write is a transaction.
    """
    logs.configure()
    disable_created_metrics()  # type: ignore[no-untyped-call]
    instruments = Instruments()
    health = Health(settings.daemon.stall_seconds, instruments)
    with ExitStack() as stack:
        if file := sqlite_file(folder, settings):
            stack.enter_context(leases.sole_daemon(file))
        port = stack.enter_context(serving(settings.http, instruments.registry, health))
        log.info("starting", host=settings.http.host, port=port, topics=settings.kafka.topics)
        if not settings.alerts.destinations():
            log.warning("no Slack, email or webhook is set: alerts will be stored and not sent")
        store = _await_store(folder, settings, health)
        stack.callback(store.close)
        with store.read() as connection:
            if state.read(connection).synthetic:
                log.warning("this is the demo's synthetic state: give real posts another")
        worker = Worker(store, folder, settings, health, instruments)
        gc.freeze()  # or each full collection would walk every import
        stopping = stop_signal()
        with worker.running():
            while not stopping.is_set():  # not wait(): a signal handler cannot take its lock
                time.sleep(0.2)
            log.info("stopping")
    log.info("stopped")


def _await_store(folder: Path, settings: Settings, health: Health) -> Store:
    while True:
        try:
            store = open_store(folder, settings, leases.WORKER)
        except OperationalError as error:
            health.report("start", describe(error))
            time.sleep(1)
        else:
            return store


class Worker:
    def __init__(
        self,
        store: Store,
        folder: Path,
        settings: Settings,
        health: Health,
        instruments: Instruments,
    ) -> None:
        self._store, self._settings, self._health = store, settings, health
        self._folder, self._stopping = folder, threading.Event()
        self._feed = FeedWatch(store, settings)
        handover = Handover()
        ingester = Ingester(store, settings, handover)
        self._leader = Leader(store, settings, health, instruments, self._stopping, handover)
        self._intake = Intake(
            store, settings, health, instruments, self._leader.lease, ingester, self._report_gaps
        )
        instruments.registry.register(
            StateCollector(store, settings, health, self._intake, self._leader.lease)
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        settings = self._settings
        scheduler = BackgroundScheduler(
            timezone=UTC,
            # A thread for each, so that none waits for another.
            executors={task: ThreadPoolExecutor(1) for task in TASKS if task != "ingest"},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )

        def every(seconds: float, task: str, work: Callable[[], None]) -> None:
            def job() -> None:
                with self._health.attempt(task):
                    work()

            first = clock.now()
            scheduler.add_job(job, "interval", seconds=seconds, next_run_time=first, executor=task)

        def as_leader(seconds: float, task: str, work: Callable[[], None]) -> None:
            def once_leading() -> None:
                while not self._leader.lease.held:  # so that a new leader does it at once
                    if self._stopping.wait(1):
                        return
                work()

            every(seconds, task, once_leading)

        every(settings.daemon.lease_seconds / 5, "lease", self._leader.keep_lease)
        every(1, "evaluate", self._evaluate)
        as_leader(min(15, 15 * settings.feed.grace_minutes), "feed", self._check_feed)
        as_leader(120, "digest", self._queue_digest)
        as_leader(10, "history", self._refresh_history)
        as_leader(3600, "retention", self._expire)
        reader = threading.Thread(target=self._read, name="ingest", daemon=True)
        reader.start()
        scheduler.start()
        try:
            yield
        finally:
            self._stopping.set()
            scheduler.shutdown(wait=False)
            # On a thread, since a store that hangs must not hold up the stop.
            resigning = threading.Thread(target=self._resign, daemon=True)
            resigning.start()
            deadline = time.monotonic() + _STOP_WAIT_S
            for thread in (reader, resigning):
                thread.join(max(0, deadline - time.monotonic()))

    def _read(self) -> None:
        with self._health.attempt("feed"):
            self._feed.begin(clock.now())
        self._intake.run(self._stopping)

    def _resign(self) -> None:
        with suppress(OperationalError):  # then the lease just runs out
            self._leader.resign()

    def _report_gaps(self, gaps: Sequence[Gap]) -> None:
        for gap in gaps:
            log.error("offsets lost", detail=str(gap))
        self._leader.tell(self._feed.report_gaps(gaps, clock.now()))

    def _evaluate(self) -> None:
        if "evaluate" in self._health.problems:  # each attempt loads weeks of posts again
            self._stopping.wait(_EVALUATE_AGAIN_S)
        self._leader.evaluate(self._intake.survey)
        self._health.report("evaluate", None)
        # Ingest waits for this while it reads a backlog, so the next second is too late.
        while self._intake.backlog and not self._stopping.wait(0.02):
            self._leader.evaluate(self._intake.survey)

    def _check_feed(self) -> None:
        survey, outages = self._intake.survey, self._health.outages
        if outages or "start" not in self._health.problems:
            position = survey.position if survey else None
            self._leader.tell(self._feed.check(position, outages, clock.now()))

    def _queue_digest(self) -> None:
        up_to_date = self._intake.survey is not None and not self._intake.backlog
        if up_to_date and queue_digest(self._store, self._settings.alerts, clock.now()):
            log.info("digest queued")

    def _refresh_history(self) -> None:
        started = time.monotonic()
        history.refresh(self._store)
        self._stopping.wait(_HISTORY_REST * (time.monotonic() - started))

    def _expire(self) -> None:
        now, days = clock.now(), self._settings.privacy.keep_text_days
        expired = expire(self._store, days, now)
        with self._store.write() as connection:  # failed messages hold quotes
            before = now - timedelta(days=min(days, OUTBOX_DAYS))
            messages = outbox.prune(connection, schema.outbox, before=before)
        if expired.posts:  # the last replay's report quotes them
            (self._folder / REPORT_FILE).unlink(missing_ok=True)
        if expired.posts or expired.rejects or messages:
            log.info("expired", posts=expired.posts, rejects=expired.rejects, messages=messages)
