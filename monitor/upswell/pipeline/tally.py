"""Turn scored posts into rows of the counts table."""

import numpy as np
import polars as pl

from upswell.arrays import Floats, Ints, compiled
from upswell.records import UNASSIGNED
from upswell.store import counts
from upswell.store.posts import SEGMENTS
from upswell.store.schema import SHARE_STEPS


def tally(posts: pl.DataFrame, proportions: Floats, topic_ids: Ints) -> pl.DataFrame:
    """Count posts by `week`, `topic_id` and segment. `proportions` has a column for each id."""
    fields = [name for name in SEGMENTS if posts[name].null_count() < posts.height]
    parts = [
        posts.lazy()
        .group_by("week", "topic_id", value=pl.col(field) if field else pl.lit(""))
        .agg(posts=pl.len().cast(pl.Int64))
        .drop_nulls("value")
        .select(
            "week",
            pl.lit(field).alias("field"),
            "value",
            "topic_id",
            "posts",
            share=pl.lit(0, pl.Int64),
        )
        for field in ("", *fields)
    ]
    weeks, groups = np.unique(posts["week"].to_numpy(), return_inverse=True)
    shares = _sum_shares(groups, len(weeks), proportions)
    week, column = np.nonzero(shares)
    ids = np.append(topic_ids, UNASSIGNED)
    shared = pl.LazyFrame(
        {"week": weeks[week], "topic_id": ids[column], "share": shares[week, column]}
    )
    blank = pl.lit("")
    parts.append(
        shared.select(
            "week",
            blank.alias("field"),
            blank.alias("value"),
            "topic_id",
            pl.lit(0, pl.Int64).alias("posts"),
            "share",
        )
    )
    return _summed(pl.concat(parts))


def combined(*tallies: pl.DataFrame) -> pl.DataFrame:
    return _summed(pl.concat(part.lazy() for part in tallies))


def negated(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(-pl.col("posts", "share"))


def _summed(rows: pl.LazyFrame) -> pl.DataFrame:
    return rows.group_by(counts.KEY).sum().sort(counts.KEY).collect(engine="in-memory")


@compiled
def _sum_shares(groups: Ints, count: int, proportions: Floats) -> Ints:
    """The last column takes the posts that have no proportions."""
    sums = np.zeros((count, proportions.shape[1] + 1), np.int64)
    for post in range(len(groups)):
        row, total = sums[groups[post]], np.int32(0)
        for k in range(proportions.shape[1]):
            steps = np.int32(proportions[post, k] * np.float32(SHARE_STEPS) + np.float32(0.5))
            row[k] += steps
            total += steps
        if total == 0:
            row[-1] += SHARE_STEPS
    return sums
