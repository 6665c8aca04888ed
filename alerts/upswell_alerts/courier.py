"""Delivers one destination's rows: read, send with no transaction open, record."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError
from sqlalchemy import Connection, Table, Update, bindparam, select

from upswell_alerts import pacing
from upswell_alerts.channels.attempt import Channel, DeliveryError
from upswell_alerts.notification import MESSAGE
from upswell_alerts.outbox import insert_once, key_for, micros, without_quotes
from upswell_alerts.pacing import SECOND, Pending
from upswell_alerts.settings import NotifySettings

Transaction = Callable[[], AbstractContextManager[Connection]]
Clock = Callable[[], datetime]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Storage:
    table: Table
    read: Transaction
    write: Transaction


class Courier:
    def __init__(
        self, name: str, channel: Channel, notify: NotifySettings, storage: Storage, clock: Clock
    ) -> None:
        self._name = name
        self._channel = channel
        self._notify = notify
        self._storage = storage
        self._clock = clock
        self._table = table = storage.table
        self._waiting = (table.c.status == "pending") & (table.c.destination == name)
        self._backlog = select(table).where(self._waiting).order_by(table.c.created_at, table.c.key)
        self._lock = threading.Lock()
        self._quiet_until = 0
        # An outcome that the store has not taken yet. Nothing more is sent until it has, or a
        # full disk would repeat one message for ever.
        self._unrecorded: list[Update] = []

    def step(self) -> float | None:
        """Does one thing that is due. Returns the seconds to the next, or None if nothing waits.

        Raises whatever the store raises.
        """
        with self._lock:
            self._record()
            now = micros(self._clock())
            if now < self._quiet_until:
                return (self._quiet_until - now) / SECOND
            pending, sent_at = self._load(now)
            if not pending:
                return 0 if self._unrecorded else None
            step = pacing.next_step(pending, sent_at, self._notify)
            if now < step.at:
                return (step.at - now) / SECOND
            if len(step.rows) > 1:
                self._summarise(step.rows, now)
            else:
                self._send(step.rows[0])
                self._record()
            return 0

    def _load(self, now: int) -> tuple[list[Pending], Sequence[int]]:
        columns = self._table.c
        with self._storage.read() as connection:
            rows = connection.execute(self._backlog).all()
            if not rows:
                return [], []
            sent_at = connection.scalars(
                select(columns.finished_at)
                .where(columns.status == "sent", columns.destination == self._name)
                .where(columns.finished_at > now - pacing.storm_window(self._notify))
                .order_by(columns.finished_at)
            ).all()
        pending = []
        for row in rows:
            try:
                message = MESSAGE.validate_json(row.payload)
            except ValidationError:
                error = "the stored message cannot be read"
                self._note(row.key, status="failed", finished_at=now, error=error)
            else:
                pending.append(
                    Pending(row.key, message, row.attempts, row.created_at, row.next_attempt_at)
                )
        return pending, sent_at

    def _summarise(self, rows: Sequence[Pending], now: int) -> None:
        summary = pacing.summarise(rows)
        folded = [{"folded": row.key, "payload": without_quotes(row.message)} for row in rows]
        with self._storage.write() as connection:
            waiting = set(connection.scalars(select(self._table.c.key).where(self._waiting)))
            if not waiting.issuperset(row.key for row in rows):
                return  # this process was paused, and another has dealt with them
            connection.execute(
                self._table.update()
                .where(self._table.c.key == bindparam("folded"))
                .values(status="summarised", finished_at=now),
                folded,
            )
            insert_once(
                connection,
                self._table,
                key=key_for(*(row.key for row in rows)),
                destination=self._name,
                message=summary,
                created_at=rows[0].created_at - 1,  # sorts before any row that it leaves pending
                now=now,
            )

    def _send(self, row: Pending) -> None:
        failure = None
        try:
            self._channel.send(row.message, row.key, self._clock())
        except DeliveryError as error:
            failure = error
        except Exception as error:  # one message that cannot be laid out must not hold up the rest
            text = f"the message could not be prepared ({type(error).__name__})"
            failure = DeliveryError(text, permanent=True)
        now = micros(self._clock())
        self._quiet_until = now + round(self._channel.gap_seconds * SECOND)
        attempts = row.attempts + 1
        if failure is None:
            _log.info("Sent %s to %s", row.key, self._name)
            sent = {"status": "sent", "payload": without_quotes(row.message), "error": None}
            self._note(row.key, attempts=attempts, finished_at=now, **sent)
        elif failure.permanent or attempts >= pacing.MAX_ATTEMPTS:
            _log.error("Gave up sending %s to %s: %s", row.key, self._name, failure)
            failed = {"status": "failed", "error": str(failure)}
            self._note(row.key, attempts=attempts, finished_at=now, **failed)
        else:
            _log.warning("Will try %s to %s again: %s", row.key, self._name, failure)
            retry_at = now + pacing.backoff(attempts)
            self._note(row.key, attempts=attempts, next_attempt_at=retry_at, error=str(failure))
            if failure.retry_after_seconds is not None:
                self._pause(now + round(failure.retry_after_seconds * SECOND))

    def _pause(self, until: int) -> None:
        """Retry-After speaks for the whole destination. The rows carry it across a restart."""
        self._quiet_until = max(self._quiet_until, until)
        early = self._table.update().where(self._waiting, self._table.c.next_attempt_at < until)
        self._unrecorded.append(early.values(next_attempt_at=until))

    def _note(self, key: str, **values: object) -> None:
        """What another process has settled meanwhile stands."""
        row = self._table.update().where(self._table.c.key == key, self._waiting)
        self._unrecorded.append(row.values(values))

    def _record(self) -> None:
        if self._unrecorded:
            with self._storage.write() as connection:
                for statement in self._unrecorded:
                    connection.execute(statement)
            self._unrecorded.clear()
