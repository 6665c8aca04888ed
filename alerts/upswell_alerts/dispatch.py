"""Empties the outbox in the background, with one thread for each destination."""

import logging
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import Table

from upswell_alerts.courier import Clock, Courier, Storage, Transaction
from upswell_alerts.destinations import channels_for
from upswell_alerts.outbox import micros
from upswell_alerts.settings import AlertSettings

POLL_SECONDS = 2.0  # finds rows that another process queued; `wake` is for this one's

_log = logging.getLogger(__name__)


class Dispatcher:
    """Delivers at least once, and in order within an incident. Run one at a time on a store.

    `read` and `write` each return a context manager that yields a Connection, as `engine.connect`
    and `engine.begin` do. They are called from several threads, and never held during a send.
    """

    def __init__(
        self,
        settings: AlertSettings,
        table: Table,
        *,
        read: Transaction,
        write: Transaction,
        clock: Clock = lambda: datetime.now(UTC),
    ) -> None:
        self._storage = Storage(table, read, write)
        self._clock = clock
        self._couriers = {
            name: Courier(name, channel, settings.notify, self._storage, clock)
            for name, channel in channels_for(settings).items()
        }
        self._stopping = threading.Event()
        self._threads: list[tuple[threading.Thread, threading.Event]] = []

    def start(self) -> None:
        """Returns at once, without touching the store. May follow `stop`."""
        if self._threads:
            return
        self._stopping = threading.Event()
        threading.Thread(target=self._tidy, args=(self._stopping,), daemon=True).start()
        for name in self._couriers:
            woken = threading.Event()
            thread = threading.Thread(
                target=self._run,
                args=(name, woken, self._stopping),
                name=f"upswell-{name}",
                daemon=True,
            )
            self._threads.append((thread, woken))
            thread.start()

    def wake(self) -> None:
        """Call after committing new rows, to send them without waiting for the next poll."""
        for _, woken in self._threads:
            woken.set()

    def stop(self, grace_seconds: float = 2) -> None:
        """Gives sends in progress a moment to finish. One that does not stays pending."""
        self._stopping.set()
        self.wake()
        deadline = time.monotonic() + grace_seconds
        for thread, _ in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._threads = []

    def deliver_due(self) -> None:
        """Without threads: sends what is due by the clock, one destination after another."""
        self._fail_orphans()
        for courier in self._couriers.values():
            while courier.step() == 0:
                pass

    def _run(self, name: str, woken: threading.Event, stopping: threading.Event) -> None:
        failing = False
        while not stopping.is_set():
            try:
                delay = self._couriers[name].step()
                failing = False
            except Exception as error:
                if not failing:  # only its type: a database's error quotes its parameters
                    _log.warning("Delivery to %s awaits the store (%s)", name, type(error).__name__)
                delay, failing = None, True
            woken.wait(POLL_SECONDS if delay is None else min(delay, POLL_SECONDS))
            woken.clear()

    def _tidy(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            with suppress(Exception):  # the couriers say that the store is away
                return self._fail_orphans()
            stopping.wait(POLL_SECONDS)

    def _fail_orphans(self) -> None:
        table = self._storage.table
        with self._storage.write() as connection:
            connection.execute(
                table.update()
                .where(table.c.status == "pending", table.c.destination.not_in(self._couriers))
                .values(
                    status="failed",
                    finished_at=micros(self._clock()),
                    error="the destination is no longer configured",
                )
            )
