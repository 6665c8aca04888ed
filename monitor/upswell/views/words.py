"""A topic's words and phrases, in the order that the reader asks for."""

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.store import counts, models, topics
from upswell.topics.model import Model
from upswell.topics.ranking import Rank, ranked
from upswell.views.topics import find_topic
from upswell_connectors.errors import InputError


def ranked_words(connection: Connection, topic_id: int, rank: Rank, most: int) -> pl.DataFrame:
    """`word`, its value, and its decayed count. The topics counted under this one are included."""
    find_topic(topics.read(connection), topic_id)
    arrays, merged = models.published(connection), counts.counted_as(connection)
    ids = arrays["topic_ids"].tolist() if arrays else []
    if not arrays or topic_id not in ids:
        raise InputError(f"Topic {topic_id} has left the model. `upswell topics` lists the rest.")
    model = Model.from_arrays(arrays)
    mine = np.array([topic_id in (other, merged.get(other)) for other in ids])
    table = np.column_stack([model.counts[:, mine].sum(axis=1), model.counts[:, ~mine]])
    rows, values = ranked(table, 0, rank, most)
    spelled = pl.Series([model.spellings[row] for row in rows], dtype=pl.String)
    return pl.DataFrame(
        {"word": spelled, rank: values, "count": table[rows, 0].astype(float).round(1)}
    )
