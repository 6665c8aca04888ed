"""Membership of the consumer group."""

from typing import Any

from kafka import ConsumerRebalanceListener
from kafka.errors import KafkaError


class Assignment(ConsumerRebalanceListener):  # type: ignore[misc]
    """Says when the consumer's positions must be read from the store again.

    The callbacks run on the I/O thread, where waiting for the store would stall heartbeats,
    so they only pause the new partitions.
    """

    def __init__(self) -> None:
        self.stale = True
        self._consumer: Any = None
        self._join: Any = None  # a future, until its outcome has been seen
        self._due = False

    def subscribe(self, consumer: Any, topics: list[str]) -> None:
        """kafka-python 3.0 joins inside `poll`, and discards a join that completes between two
        polls, so busy members would rebalance for ever. Here each runs to its end by itself.
        """
        self._consumer, self._due = consumer, True
        consumer._coordinator.ensure_active_group = self._put_off_join
        consumer.subscribe(topics, listener=self)

    def on_partitions_revoked(self, revoked: Any) -> None:
        self.stale = True

    def on_partitions_assigned(self, assigned: Any) -> None:
        for partition in assigned:
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)

    def joined(self) -> bool:
        """Whether the caller may use the consumer. Raises KafkaError, once, if a join failed."""
        if self._due:
            coordinator, self._due = self._consumer._coordinator, False
            coordinator.request_rejoin()
            self._join = coordinator._manager.call_soon(coordinator.ensure_active_group_async)
        if self._join is not None and self._join.is_done:
            error, self._join = self._join.exception, None
            if error:
                self._due = True
                if isinstance(error, KafkaError):
                    raise error
                raise KafkaError(f"the group's answer cannot be read ({type(error).__name__})")
        return self._join is None

    def _put_off_join(self, timeout_ms: float | None) -> bool:
        self.stale = self._due = True
        return False
