"""The list of topics."""

from typing import Any

import polars as pl
from sqlalchemy import Connection

from upswell.store import counts, topics

_SCHEMA: dict[str, Any] = {
    "topic_id": int, "label": str, "posts": int, "share_of_posts": float, "words": list[str],
    "theme": str, "origin": str, "status": str, "merged_into": int,
}  # fmt: skip


def topic_list(connection: Connection, everything: bool = False) -> pl.DataFrame:
    """Topics with their posts over all weeks, largest first. By default, the active ones."""
    sizes = dict(counts.read(connection).group_by("topic_id").agg(pl.sum("posts")).iter_rows())
    total = max(sum(sizes.values()), 1)
    rows = []
    for t in topics.read(connection).values():
        status = t.status if t.counted_as is None else "merged" if t.counted_as else "noise"
        size, into = sizes.get(t.topic_id, 0), t.counted_as or t.merged_into
        if everything or status == "active":
            rows.append(
                (
                    t.topic_id,
                    t.title,
                    size,
                    size / total,
                    list(t.words),
                    t.theme,
                    t.origin,
                    status,
                    into,
                )
            )
    return pl.DataFrame(rows, _SCHEMA, orient="row").sort(-pl.col("posts"), "topic_id")
