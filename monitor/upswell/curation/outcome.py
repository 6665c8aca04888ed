"""What a definition or a split would make, or has made."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from upswell.curation.revision import Revision
from upswell.pipeline.describe import describe
from upswell.records import Topic
from upswell.store.changes import Change
from upswell.text.corpus import Corpus
from upswell.text.vectors import cosines
from upswell.topics.model import Model

SAMPLE_POSTS = 20_000
_SHOWN = 4


@dataclass(frozen=True)
class NewTopic:
    """Its figures are those of the sample that it was drawn from."""

    topic_id: int
    label: str
    words: tuple[str, ...]
    posts: int
    taken_from: dict[int, int]  # posts, by the topic that they had; the most first
    kept_by: dict[int, int]  # posts that match it, by the other narrow topic that keeps them
    typical: list[str]
    middling: list[str]
    least_typical: list[str]
    left_out: list[str]  # the nearest posts that it does not take


@dataclass(frozen=True)
class Outcome:
    topics: list[NewTopic]
    sample_posts: int
    reach: float | None = None
    change: Change | None = None  # none for a preview


def introduce(
    revision: Revision, model: Model, new: list[Topic], sample: pl.DataFrame, corpus: Corpus
) -> list[NewTopic]:
    """Put the model's new topics in the catalogue, with labels, and say what each collects."""
    catalogue, ids = revision.catalogue, {topic.topic_id for topic in new}
    catalogue.update(new)
    described = describe(revision.featuriser, model, sample, catalogue.topics)
    catalogue.update(topic for topic in described if topic.topic_id in ids)
    main, found = model.score(corpus).topic_ids, []
    for topic in (catalogue.topics[topic_id] for topic_id in sorted(ids)):
        closeness = cosines(corpus.vectors, model.centroids[[model.column(topic.topic_id)]])
        rows = np.argsort(-closeness[:, 0], kind="stable")
        inside = main[rows] == topic.topic_id
        members, others = sample[rows[inside]], sample[rows[~inside]]
        texts = members["text"].unique(maintain_order=True).to_list()
        kept = np.isin(main, np.setdiff1d(model.topic_ids[model.narrow], list(ids)))
        kept &= model.signature(model.column(topic.topic_id)).matches(corpus)
        typical, rest = texts[:_SHOWN], texts[_SHOWN:]
        middle, edge = rest[:-_SHOWN], rest[-_SHOWN:]
        found.append(
            NewTopic(
                topic.topic_id,
                topic.title,
                topic.words,
                members.height,
                dict(Counter(members["topic_id"]).most_common()),
                dict(Counter(main[kept].tolist()).most_common()),
                typical,
                middle[len(middle) // 2 :][:_SHOWN],
                edge,
                others["text"].unique(maintain_order=True).head(_SHOWN).to_list(),
            )
        )
    return found
