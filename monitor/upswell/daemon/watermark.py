"""How far in event time it is safe to evaluate. No I/O."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from upswell.calendar import MINUTE, SECOND, TICK, tick_start
from upswell_connectors.kafka import Partition

ORDERS_WAIT = 300 * SECOND
LEAST_IDLE = MINUTE  # a producer's pause just before a tick's end must not close it
_REMEMBERED = 10  # positions, about a second apart


@dataclass(frozen=True)
class Position:
    """The store, and then the broker: what `partitions` has not yet seen is newer than the rest."""

    at: int  # by the wall clock
    batch: int
    revision: int
    evaluated_until: int | None
    reached: int | None  # by all stored posts
    stored_at: int | None  # of the last new post, by the wall clock
    latest: Mapping[tuple[str, int], int]  # the event time of each partition
    partitions: Sequence[Partition]
    unscanned: bool = False  # posts have been stored since the last tick was evaluated

    @property
    def lag(self) -> int:
        return sum(partition.lag for partition in self.partitions)

    @property
    def idle(self) -> int:
        """For how long there has been nothing to read."""
        return 0 if self.lag or self.stored_at is None else self.at - self.stored_at

    def short_of(self, earlier: "Position") -> set[tuple[str, int]]:
        """The partitions that are not yet stored up to the ends that they had then."""
        ends = {(p.topic, p.partition): p.end for p in earlier.partitions}
        return {
            key
            for p in self.partitions
            if p.lag and p.end - p.lag < ends.get(key := (p.topic, p.partition), p.end)
        }


class Watermark:
    """A busy partition is never quite caught up, so passing an end that it had lately will do."""

    def __init__(self, posts_topics: Collection[str]) -> None:
        self._posts_topics = posts_topics
        self._recent: deque[Position] = deque(maxlen=_REMEMBERED)
        self._orders_in_at: int | None = None

    def at(self, now: Position) -> int | None:
        """None while nothing is known to be complete."""
        self._recent.append(now)
        if not any(p.topic in self._posts_topics for p in now.partitions):
            return None
        with_orders = [
            then
            for then in self._recent
            if all(topic in self._posts_topics for topic, _ in now.short_of(then))
        ]
        if with_orders or self._orders_in_at is None:
            self._orders_in_at = now.at
        usable = self._recent if now.at - self._orders_in_at >= ORDERS_WAIT else with_orders
        mark = max((self._complete_until(then, now) for then in usable), default=0)
        if not mark:
            return None
        # A post may be dated up to a day ahead. It takes a whole partition to pass the clock.
        mark = min(mark, max([now.at, *now.latest.values()]))
        if now.unscanned and now.idle >= TICK and mark < (closed := now.evaluated_until or 0):
            return closed + TICK  # the last posts were late, and wait for a next tick
        tick_end = tick_start(mark) + TICK
        over = mark == now.reached and now.idle >= max(tick_end - mark, LEAST_IDLE)
        return tick_end if over else mark

    def _complete_until(self, then: Position, now: Position) -> int:
        behind = (key for key in now.short_of(then) if key[0] in self._posts_topics)
        return min([then.reached or 0, *(now.latest.get(key, 0) for key in behind)])
