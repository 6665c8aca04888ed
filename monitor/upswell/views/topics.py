"""The list of topics."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from sqlalchemy import Connection

from upswell.records import Topic
from upswell.store import counts, topics
from upswell_connectors.errors import InputError

_SCHEMA: dict[str, Any] = {
    "topic_id": int, "label": str, "posts": int, "share_of_posts": float, "words": list[str],
    "theme": str, "origin": str, "status": str, "merged_into": int,
}  # fmt: skip


def find_topic(all_topics: Mapping[int, Topic], topic_id: int) -> Topic:
    if topic_id not in all_topics:
        raise InputError(f"There is no topic {topic_id}. `upswell topics` lists them.")
    return all_topics[topic_id]


def standing(topic: Topic) -> tuple[str, int | None]:
    """Active, merged, retired or noise, by the monitor or the analyst; and what it merged into."""
    if topic.counted_as is None:
        return topic.status, topic.merged_into
    return ("merged", topic.counted_as) if topic.counted_as else ("noise", None)


def topic_list(connection: Connection, everything: bool = False) -> pl.DataFrame:
    """Topics with their posts over all weeks, largest first. By default, the active ones."""
    sizes = dict(counts.read(connection).group_by("topic_id").agg(pl.sum("posts")).iter_rows())
    total = max(sum(sizes.values()), 1)
    rows = []
    for t in topics.read(connection).values():
        (status, into), size = standing(t), sizes.get(t.topic_id, 0)
        if everything or status == "active":
            about = (list(t.words), t.theme, t.origin, status, into)
            rows.append((t.topic_id, t.title, size, size / total, *about))
    return pl.DataFrame(rows, _SCHEMA, orient="row").sort(-pl.col("posts"), "topic_id")
