"""This worker's share of the partitions, and on the leader, any that the group has left unread.

A member that keeps its heartbeat but cannot reach the store holds its partitions for ever. A second
reader is safe, since offsets advance by compare-and-set.
"""

import time
from collections.abc import Sequence
from functools import partial

from upswell.daemon import clock
from upswell.daemon.logs import log
from upswell.store import state
from upswell.store.database import Store
from upswell_connectors.kafka import KafkaSource, Partition
from upswell_connectors.records import Batch, join_batches
from upswell_connectors.settings import KafkaSettings

_SESSIONS = 3  # the group has this long to move a dead member's partitions by itself
_COVER_POLL_S = 0.2
_HEAD_START_S = 1.5  # for an owner that is back, which could otherwise lose every race


class Reader:
    def __init__(self, store: Store, settings: KafkaSettings, shared: bool) -> None:
        self._store, self._shared = store, shared
        self._patience_s = _SESSIONS * settings.session_timeout_s
        self._open = partial(KafkaSource, settings, store.calendar.zone, self._offsets, clock.now)
        self.source = self._open(shared=shared)
        self._cover: KafkaSource | None = None
        self._covered: set[tuple[str, int]] = set()
        self._covering = False  # from when the head start is over, until they are caught up
        self._waiting: dict[tuple[str, int, int | None], float] = {}  # since when, at an offset
        self.stuck: list[tuple[str, int]] = []  # they have had messages for a while, all unread

    def poll(self, timeout_s: float, max_records: int) -> Batch:
        deadline = time.monotonic() + timeout_s
        while self._cover and self._covering:
            own = self.source.poll(0, max_records)
            covered = self._cover.poll(0 if own.spans else _COVER_POLL_S, max_records)
            if own.spans or covered.spans or time.monotonic() >= deadline:
                return join_batches([own, covered])
        return self.source.poll(timeout_s, max_records)

    def watch(self, partitions: Sequence[Partition], leading: bool) -> None:
        now, before = time.monotonic(), self._waiting
        places = ((p.topic, p.partition, p.stored) for p in partitions if p.lag)
        self._waiting = {place: before.get(place, now) for place in places}
        unread = {p[:2] for p, since in self._waiting.items() if now - since > self._patience_s}
        self.stuck = sorted(unread)
        if not (self._shared and leading):
            self._uncover()
        elif unread - self._covered:
            covered = self._covered | unread
            log.warning("reading partitions that the group left unread", partitions=sorted(covered))
            self._uncover()
            self._cover, self._covered = self._open(shared=False, only=covered), covered
        waits = [now - since for p, since in self._waiting.items() if p[:2] in self._covered]
        self._covering = bool(waits) and (self._covering or max(waits) > _HEAD_START_S)

    def rewind(self) -> None:
        """After a failure. If it was a race with a partition's owner, the owner is back."""
        self.source.rewind()
        self._uncover()
        self._waiting = {}

    def close(self) -> None:
        self._uncover()
        self.source.close()

    def _uncover(self) -> None:
        if self._cover:
            self._cover.close()
        self._cover, self._covered = None, set()

    def _offsets(self) -> dict[tuple[str, int], int]:
        with self._store.read() as connection:
            return state.offsets(connection)
