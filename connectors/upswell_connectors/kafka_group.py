"""Membership of the consumer group."""

import threading
from typing import Any

from kafka import ConsumerRebalanceListener
from kafka.errors import KafkaError

_JOIN_POLL_MS = 100


class Assignment(ConsumerRebalanceListener):  # type: ignore[misc]
    """Says when the consumer's positions must be read from the store again.

    The callbacks run on the I/O thread, where waiting for the store would stall heartbeats,
    so they only pause the new partitions.
    """

    def __init__(self) -> None:
        self.stale = True
        self._consumer: Any = None
        self._joining = self._closed = False
        self._joiner: threading.Thread | None = None
        self._error: KafkaError | None = None

    def subscribe(self, consumer: Any, topics: list[str]) -> None:
        self._consumer, self._joining = consumer, True
        consumer.subscribe(topics, listener=self)

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.stale = self._joining = True
        # Or kafka-python 3.0 abandons a join that new partitions began, if it outlasts one poll.
        self._consumer._coordinator.request_rejoin()

    def on_partitions_assigned(self, assigned: Any) -> None:
        for partition in assigned:
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)
        self.stale, self._joining = True, False

    def joined(self, wait_s: float) -> bool:
        """Whether the caller may use the consumer. Raises the KafkaError that ended a join.

        kafka-python 3.0 discards a join that completes between two polls and starts another, so
        members with work to do between polls would rebalance for ever. A thread therefore has
        the consumer to itself, polling without a pause, until the join is over.
        """
        if self._joiner is None and self._joining:
            self._joiner = threading.Thread(target=self._join, name="kafka-join", daemon=True)
            self._joiner.start()
        if self._joiner:
            self._joiner.join(wait_s)
            if self._joiner.is_alive():
                return False
            self._joiner, error, self._error = None, self._error, None
            if error:
                raise error
        return not self._joining

    def _join(self) -> None:
        try:
            while self._joining and not self._closed:
                self._consumer.poll(_JOIN_POLL_MS)
        except KafkaError as error:
            self._error = error

    def close(self) -> None:
        self._closed = True
        if self._joiner:
            self._joiner.join(5)
