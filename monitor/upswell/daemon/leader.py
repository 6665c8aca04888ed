"""What only the holder of the lease does: evaluate, and send messages."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from sqlalchemy import Connection

from upswell.calendar import SECOND, tick_start
from upswell.daemon import clock
from upswell.daemon.announce import announce
from upswell.daemon.health import Health
from upswell.daemon.intake import Survey
from upswell.daemon.lease import Lease
from upswell.daemon.logs import log
from upswell.daemon.metrics import Instruments
from upswell.pipeline.evaluate import Evaluator
from upswell.pipeline.handover import Handover
from upswell.records import IncidentEvent
from upswell.settings import Settings
from upswell.store import schema, state
from upswell.store.database import Store
from upswell.store.state import Overtaken
from upswell_alerts.dispatch import Dispatcher

_SETTLED = 3 * SECOND  # with nothing to read, after which the stream is taken to have ended


class Leader:
    """`keep_lease` and `evaluate` may run at the same time, each on one thread."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        health: Health,
        instruments: Instruments,
        stopping: threading.Event,
        handover: Handover,
    ) -> None:
        self._store, self._alerts = store, settings.alerts
        self._health, self._instruments, self._stopping = health, instruments, stopping
        self.lease = Lease(store, settings.daemon.lease_seconds)
        self._dispatcher = Dispatcher(
            self._alerts, schema.outbox, read=self._read_as_leader, write=store.write
        )
        self._new_evaluator = partial(Evaluator, store, settings, self._announce, handover=handover)
        self._leading = False
        self._evaluator: Evaluator | None = None
        self._done: tuple[object, ...] = ()
        self._events: list[IncidentEvent] = []

    def keep_lease(self) -> None:
        try:
            if not self._stopping.is_set():
                self.lease.renew()
        finally:
            if self.lease.held != self._leading:
                self._leading = not self._leading
                log.info("leading" if self._leading else "no longer leading")
                if self._leading:
                    self._dispatcher.start()
                else:
                    self._dispatcher.stop(grace_seconds=0)

    def resign(self) -> None:
        self._dispatcher.stop()
        self.lease.release()

    def evaluate(self, survey: Survey | None) -> None:
        if not self.lease.held:
            self._evaluator, self._done = None, ()
        elif survey and survey.watermark:
            position = survey.position
            settled = position.idle >= _SETTLED
            work = (tick_start(survey.watermark), position.batch, position.revision, settled)
            if work != self._done:
                self._advance(survey.watermark, position.batch if settled else None)
                self._done = work
        self._health.progressed("evaluate")

    def _advance(self, watermark: int, last_batch: int | None) -> None:
        if self._evaluator is None:
            self._evaluator = self._new_evaluator()
        more = True
        while more:
            if self._stopping.is_set() or not self.lease.held:
                raise Overtaken("this worker no longer leads")
            self._events = []
            with self._instruments.step_seconds.time():
                more = self._evaluator.step(watermark)
            self._health.progressed("evaluate")
            self.tell(self._events)
        if last_batch is not None:
            with self._store.read() as connection:
                current = state.read(connection)
            if current.batch == last_batch and not current.model_version:
                self._evaluator.catch_up()  # a short stream gets its topics, as in a replay

    def tell(self, events: Sequence[IncidentEvent]) -> None:
        """Once they are committed. Labels are customers' words, and stay out of the log."""
        for event, _, incident in events:
            log.info(f"incident {event}", id=incident.id, kind=incident.kind)
        if events:
            self._dispatcher.wake()

    def _announce(self, connection: Connection, events: Sequence[IncidentEvent]) -> None:
        announce(connection, events, self._alerts, self._store, clock.now())
        self._events += events

    @contextmanager
    def _read_as_leader(self) -> Iterator[Connection]:
        """Each message is read just before it is sent, so a deposed leader sends one at most."""
        with self._store.read() as connection:
            if not self.lease.confirmed(connection):
                raise Overtaken("this worker no longer leads")
            yield connection
