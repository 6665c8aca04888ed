"""Kafka messages as a batch, by the same mapping and rules as files."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from statistics import median_low
from typing import Any
from zoneinfo import ZoneInfo

from upswell_connectors.json_records import parse_values, to_raw
from upswell_connectors.mapping import Mapper
from upswell_connectors.orders import streamed_orders
from upswell_connectors.posts import Posts
from upswell_connectors.records import Batch, join_batches
from upswell_connectors.rules import Rules
from upswell_connectors.settings import FieldMapping, KafkaSettings

Key = tuple[str, int]  # topic and partition
_RECENT_POSTS = 5  # their median stands two misdated posts


class Decoder:
    """Validates messages, and follows the event time that each partition has reached."""

    def __init__(self, settings: KafkaSettings, zone: ZoneInfo) -> None:
        self._zone = zone
        self._mappers = {
            topic: Mapper(
                "post" if topic in settings.posts_topics else "order",
                settings.mappings.get(topic, FieldMapping()),
            )
            for topic in settings.topics
        }
        self._recent: dict[Key, deque[int]] = defaultdict(lambda: deque(maxlen=_RECENT_POSTS))

    def decode(self, polled: Mapping[Key, Sequence[Any]], now: datetime) -> Batch:
        posts, orders = Posts(), []
        for (topic, partition), messages in polled.items():
            mapper = self._mappers[topic]
            filled = [message for message in messages if message.value is not None]
            posts.skipped += len(messages) - len(filled)  # tombstones
            values = parse_values([message.value for message in filled])
            offsets = [message.offset for message in filled]
            raw = to_raw(values, offsets, mapper, topic, f"partition {partition} offset")
            rules = Rules(self._zone, now, mapper.mapping.day_first)
            if mapper.kind == "post":
                self._recent[topic, partition].extend(posts.add(raw, rules)[-_RECENT_POSTS:])
            else:
                orders.append(streamed_orders(raw, rules))
        return join_batches([posts.batch(), *orders]) if orders else posts.batch()

    def latest(self, key: Key) -> int | None:
        """None until a second post vouches for the first, and for orders."""
        recent = self._recent[key]
        return median_low(recent) if len(recent) > 1 else None

    def forget(self) -> None:
        self._recent.clear()
