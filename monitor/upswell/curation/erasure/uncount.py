"""Take erased posts out of the counts, so that every total still sums."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar
from upswell.pipeline.features import Featuriser
from upswell.pipeline.tally import negated, tally
from upswell.store import bulk, counts, erasure
from upswell.topics.model import Model


def uncount(
    connection: Connection,
    calendar: Calendar,
    featuriser: Featuriser,
    versions: Mapping[int, Model],
    counted: pl.DataFrame,
) -> None:
    for rows in _tallies(connection, featuriser, versions, counted):
        counts.add(connection, negated(rows))
    by_day = counted.group_by(day=calendar.days(pl.col("created_at")))
    counts.add_days(connection, by_day.agg(posts=-pl.len().cast(pl.Int64)))
    erasure.drop_empty_counts(connection, counted["week"].unique().to_list())


def _tallies(
    connection: Connection,
    featuriser: Featuriser,
    versions: Mapping[int, Model],
    counted: pl.DataFrame,
) -> Iterator[pl.DataFrame]:
    """Where the model that scored a post is gone, its whole share comes off its main topic."""
    rulers = {
        week.week: week.model_version
        for week in counts.all_weeks(connection)
        if week.model_version in versions and not (week.stale or week.expired)
    }
    ruler = pl.col("week").replace_strict(rulers, default=None, return_dtype=pl.Int64)
    for (version,), group in counted.group_by(ruler):
        for part in group.iter_slices(bulk.PAGE_ROWS):
            if model := versions.get(version):
                scores = model.score(featuriser.of(part).centred(model.mean))
                yield tally(part, scores.proportions, model.topic_ids)
            else:
                ids, column = np.unique(part["topic_id"].to_numpy(), return_inverse=True)
                yield tally(part, np.eye(len(ids), dtype=np.float32)[column], ids)
