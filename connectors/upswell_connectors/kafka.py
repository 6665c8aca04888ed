"""Reads posts and orders from Kafka. The offsets that count are in the caller's store."""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import (
    KafkaError,
    LogTruncationError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from upswell_connectors.kafka_clients import (
    CONNECT_TIMEOUT_MS,
    KafkaUnavailable,
    connection_options,
    open_client,
    pass_empty_markers,
    produce,
    unavailable,
)
from upswell_connectors.kafka_group import Assignment
from upswell_connectors.kafka_messages import Decoder, Key
from upswell_connectors.records import Batch, Gap, Span
from upswell_connectors.settings import KafkaSettings

__all__ = ["KafkaSource", "KafkaUnavailable", "Partition", "produce"]

_SLICE_S = 0.1  # the longest wait between looks at the clock
# The waiting is done here: kafka-python spins when a broker answers empty fetches at once.
# A poll costs about 2 ms, and a message takes two: one to ask for it and one to collect it.
_FIRST_NAP_S, _LONGEST_NAP_S, _NAP_GROWTH = 0.001, 0.4, 1.5
_CHECK_EVERY_S = 2.0  # poll() alone says nothing when the broker is away
_RETRY_AFTER_S = 1.0
_RECONNECT_AFTER_S = 30.0  # the cluster may have come back at other addresses
_ERROR_SHOWN_S = 10.0  # longer than a retry takes, so that a lasting error does not flicker
_ORDERS_PATIENCE_S = 5.0  # for orders that do not come, while posts are held back
_READING = {
    "enable_auto_commit": False,
    "auto_offset_reset": "none",  # a lost offset must raise, to be reported
    "isolation_level": "read_committed",
    "allow_auto_create_topics": False,
    "metadata_max_age_ms": 2_000,  # how soon a new topic or partition is seen
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 8 << 20,  # an answer is read to its end, while other partitions wait
}


@dataclass(frozen=True)
class Partition:
    """One partition's offsets at the broker and in the store."""

    topic: str
    partition: int
    first: int
    end: int  # the offset after the last committed message or marker
    stored: int | None

    @property
    def lag(self) -> int:
        """Offsets left to store. Zero means caught up."""
        lost = self.stored is None or not self.first <= self.stored <= self.end
        return self.end - (self.first if lost else self.stored or 0)


class KafkaSource:
    """Use it from one thread, and store each batch (or call `rewind`) before the next poll.

    With `shared`, the partitions are divided among the group's processes. Without it this
    process reads them all (or `only` some), so a restart need not wait for its old session to end.
    Broker faults never raise: see `problem`. Whatever `stored_offsets` raises passes through.
    """

    def __init__(
        self,
        settings: KafkaSettings,
        zone: ZoneInfo,
        stored_offsets: Callable[[], Mapping[Key, int]],
        clock: Callable[[], datetime],
        *,
        shared: bool = True,
        only: Collection[Key] | None = None,
    ) -> None:
        self._settings, self._stored_offsets, self._clock = settings, stored_offsets, clock
        self._shared, self._only = shared, only
        self._options = connection_options(settings)
        self._decoder = Decoder(settings, zone)
        self._consumer: Any = None
        # Offsets are asked for on a second connection, where they do not queue behind fetches.
        self._probe: Any = None
        self._cluster: Any = None
        self._assignment = Assignment()
        self._next: dict[Key, int | None] = {}  # what the store holds once all batches are stored
        self._gaps: list[Gap] = []
        self._orders_first: dict[Key, int] = {}  # posts are paused until these ends are reached
        self._truncated: set[Key] = set()
        self._down: str | None = "Kafka has not been contacted yet"
        self._nap_s = _FIRST_NAP_S
        self._error = ""
        self._error_at = self._checked_at = self._answered_at = self._moved_at = float("-inf")

    @property
    def reachable(self) -> bool:
        """Whether the broker answered when it was last asked."""
        return self._down is None

    @property
    def missing_topics(self) -> list[str]:
        if self._cluster is None:
            return []
        return [t for t in self._settings.topics if not self._cluster.partitions(t)]

    @property
    def problem(self) -> str | None:
        """Why reading is held up, in words for users. A missing topic holds up no other."""
        if self._cluster and (forbidden := self._cluster.forbidden_topics):
            return (
                f"Kafka does not let this user read {', '.join(forbidden)}; grant it access, or "
                "correct kafka.posts_topics or kafka.orders_topics"
            )
        recent = time.monotonic() - self._error_at < _ERROR_SHOWN_S
        return self._down or (self._error if recent else None)

    def poll(self, timeout_s: float, max_records: int) -> Batch:
        """The next messages, or an empty batch. While the broker is away it takes 3 s longer."""
        deadline = time.monotonic() + timeout_s
        while True:
            if time.monotonic() - self._checked_at >= _CHECK_EVERY_S:
                self._check()
            if not self.reachable or time.monotonic() - self._error_at < _RETRY_AFTER_S:
                time.sleep(min(_SLICE_S, max(0.0, deadline - time.monotonic())))
            elif batch := self._read(max_records):
                self._nap_s = _FIRST_NAP_S
                return batch
            else:
                time.sleep(max(0.0, min(deadline - time.monotonic(), self._nap_s)))
                self._nap_s = min(_NAP_GROWTH * self._nap_s, _LONGEST_NAP_S)
            if time.monotonic() >= deadline:
                return Batch()

    def rewind(self) -> None:
        """Go back to the stored offsets, after a batch could not be stored."""
        self._assignment.stale = True

    def mirror(self) -> None:
        """Copy the stored offsets to Kafka for lag tools, without waiting for an answer."""
        if self.reachable and not self._assignment.stale:
            stored = self._stored_offsets()
            offsets = {
                TopicPartition(*key): OffsetAndMetadata(stored[key], "", -1)
                for key in self._next
                if key in stored
            }
            with suppress(KafkaError):
                (self._consumer if self._shared else self._probe).commit_async(offsets)

    def partitions(self) -> list[Partition] | None:
        """Every partition of every topic that exists, as of now. None if the broker is away."""
        stored = self._stored_offsets()  # first, or another worker could store past the end
        if not self.reachable and time.monotonic() - self._checked_at < _CHECK_EVERY_S:
            return None
        if (bounds := self._check()) is None:
            return None
        return [Partition(*key, *bounds[key], stored.get(key)) for key in sorted(bounds)]

    def close(self) -> None:
        """Leave the group, so that others take over at once."""
        clients, self._consumer, self._probe = (self._consumer, self._probe), None, None
        for client in filter(None, clients):
            with suppress(KafkaError):
                client.close(autocommit=False, timeout_ms=1_000)
        self._cluster, self._next = None, {}
        self._down = self._down or "The connection to Kafka is closed"

    def _connect(self) -> None:
        settings, options = self._settings, self._options | _READING
        session_ms = round(settings.session_timeout_s * 1000)
        fetching = {
            # A client with a group fetches nothing while the group's coordinator is away or
            # refuses it. So a lone reader leaves the group to the probe, which mirrors offsets.
            "group_id": settings.group_id if self._shared else None,
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": session_ms // 6,
            # Also how long a rebalance waits for a member that never rejoins: 5 minutes by default.
            "max_poll_interval_ms": 8 * session_ms,
            # Some brokers answer with a whole backlog, which would be refused and asked for again.
            "receive_message_max_bytes": 2**31 - 1,
        }
        self._probe, self._cluster = open_client(
            KafkaConsumer, options | {"group_id": settings.group_id}
        )
        self._cluster.await_topics_quietly()
        self._cluster.refresh(settings.topics)
        self._consumer, cluster = open_client(KafkaConsumer, options | fetching)
        cluster.await_topics_quietly()
        pass_empty_markers(self._consumer)
        self._assignment = Assignment()
        if self._shared:
            self._assignment.subscribe(self._consumer, settings.topics)

    def _check(self) -> dict[Key, tuple[int, int]] | None:
        """Connect if need be, and ask for each partition's first and end offsets."""
        try:
            if self._consumer is None:
                self._connect()
            bounds = self._bounds()
        except (KafkaError, KafkaUnavailable) as error:
            cause = unavailable(self._options, error) if isinstance(error, KafkaError) else error
            self._down = str(cause)
            if not self._consumer or time.monotonic() - self._answered_at > _RECONNECT_AFTER_S:
                self.close()
            return None
        finally:
            self._checked_at = time.monotonic()
        self._down, self._answered_at = None, self._checked_at
        past_end = any((self._next.get(key) or 0) > end for key, (_, end) in bounds.items())
        if past_end or (not self._shared and self._wanted(bounds) != self._next.keys()):
            self._assignment.stale = True
        return bounds

    def _wanted(self, existing: Collection[Key]) -> set[Key]:
        return {key for key in existing if self._only is None or key in self._only}

    def _bounds(self) -> dict[Key, tuple[int, int]]:
        partitions = [
            TopicPartition(topic, number)
            for topic in self._settings.topics
            for number in self._cluster.partitions(topic)
        ]
        if not partitions:
            self._cluster.refresh(self._settings.topics)  # to learn whether the broker answers
        firsts = self._probe.beginning_offsets(partitions, CONNECT_TIMEOUT_MS)
        ends = self._probe.end_offsets(partitions, CONNECT_TIMEOUT_MS)
        return {key: (firsts[key], ends[key]) for key in partitions}

    def _read(self, max_records: int) -> Batch | None:
        try:
            if not self._assignment.joined():
                return None
            if self._assignment.stale and not self._seek_to_stored():
                return None
            self._resume_posts()
            polled = self._consumer.poll(0, max_records)
            if self._assignment.stale or not polled.keys() <= self._next.keys():
                self.rewind()
                self._assignment.joined()  # the other members are waiting
                return None
            # Positions pass over markers and compacted offsets, which no message accounts for.
            ends = {key: self._consumer.position(key, timeout_ms=0) for key in self._next}
        except (KafkaError, KeyError) as error:  # KeyError: a partition was taken away meanwhile
            self._after_error(error)
            return None
        if self._assignment.stale or None in ends.values():
            self.rewind()
            return None
        moved = {key: end for key, end in ends.items() if end != (self._next[key] or 0)}
        if not moved and not polled and not self._gaps:
            return None
        batch = self._decoder.decode(polled, self._clock())
        spans = tuple(
            Span(key[0], key[1], self._next[key], ends[key], self._decoder.latest(key))
            for key in sorted(moved.keys() | polled.keys())
        )
        gaps, self._gaps = tuple(self._gaps), []
        self._next |= moved
        self._moved_at = time.monotonic()
        return replace(batch, spans=spans, gaps=gaps)

    def _after_error(self, error: Exception) -> None:
        self.rewind()
        if isinstance(error, LogTruncationError):
            self._truncated.update(error.divergent_offsets)
        elif not isinstance(error, OffsetOutOfRangeError | NoOffsetForPartitionError | KeyError):
            self._error, self._error_at = str(unavailable(self._options, error)), time.monotonic()
        time.sleep(_SLICE_S)

    def _seek_to_stored(self) -> bool:
        assignment = self._assignment
        assignment.stale = False  # first, so that a rebalance from here on is not missed
        done = False
        try:
            stored = self._stored_offsets()
            self._next, self._gaps = {}, []
            self._decoder.forget()
            if (bounds := self._check()) is None:
                return False
            if not self._shared:
                self._consumer.assign(list(self._wanted(bounds)))
                assignment.stale = False
            for key in self._consumer.assignment():
                self._seek(key, stored.get(key), *bounds[key])
            self._pause_posts(bounds)
            done = True
        except ValueError:  # the partition has just gone to another process
            return False
        finally:
            if not done:
                assignment.stale = True
        return True

    def _pause_posts(self, bounds: Mapping[Key, tuple[int, int]]) -> None:
        """A backlog of posts cannot be evaluated without its orders, so those are read first."""
        posts = {key for key in self._next if key[0] in self._settings.posts_topics}
        self._orders_first = {
            key: bounds[key][1]
            for key in self._next.keys() - posts
            if Partition(*key, *bounds[key], self._next[key]).lag
        }
        self._moved_at = time.monotonic()
        if self._orders_first:
            self._consumer.pause(*posts)

    def _resume_posts(self) -> None:
        if self._orders_first and (
            all((self._next.get(key) or 0) >= end for key, end in self._orders_first.items())
            or time.monotonic() - self._moved_at > _ORDERS_PATIENCE_S
        ):
            self._orders_first = {}
            self._consumer.resume(*self._consumer.paused())

    def _seek(self, key: Key, stored: int | None, first: int, end: int) -> None:
        offset = first if stored is None else stored
        if not first <= offset <= end or key in self._truncated:
            self._gaps.append(Gap(*key, expected=offset, resumed=first))
            self._truncated.discard(key)
            offset = first
        self._consumer.seek(key, offset)
        self._consumer.resume(key)
        self._next[key] = stored
