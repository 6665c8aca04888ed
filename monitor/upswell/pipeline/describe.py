"""Give topics their labels, words and typical posts."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from upswell.arrays import Floats
from upswell.pipeline.features import Featuriser, authors_of
from upswell.records import Topic
from upswell.store.posts import keys_of
from upswell.text.vectors import cosines
from upswell.topics import labels
from upswell.topics.model import Model

TYPICAL_POSTS = 8


def label_for(
    featuriser: Featuriser,
    model: Model,
    typical: pl.DataFrame,
    direction: Floats,
    taken: Collection[str] = (),
    old: str = "",
) -> str:
    """A label for a group of posts, most typical first. Empty if they share no words."""
    typical, lexicon = typical.head(labels.POSTS_READ), featuriser.lexicon
    merits = labels.shortlist(lexicon, lexicon.split(typical["text"]), authors_of(typical), model)
    closeness = cosines(
        featuriser.of_texts(list(merits)).centred(model.mean).vectors, direction[None]
    )
    return labels.choose(merits, closeness[:, 0].tolist(), taken, old)


def describe(
    featuriser: Featuriser, model: Model, sample: pl.DataFrame, topics: Mapping[int, Topic]
) -> list[Topic]:
    """Describe each of the model's topics that has posts in the sample, the largest first."""
    features, authors = featuriser.of(sample), authors_of(sample)
    corpus = features.centred(model.mean)
    main, closeness = model.score(corpus).topic_ids, cosines(corpus.vectors, model.centroids)
    keys, texts = keys_of(sample), sample["text"].to_list()
    described: dict[int, Topic] = {}
    shortlists: dict[int, dict[str, float]] = {}
    for column in np.argsort(-model.sizes, kind="stable").tolist():
        topic = topics[int(model.topic_ids[column])]
        rows = np.flatnonzero(main == topic.topic_id)
        rows = rows[np.argsort(-closeness[rows, column], kind="stable")]
        different = {texts[row]: keys[row] for row in rows[: 4 * TYPICAL_POSTS].tolist()}
        typical = tuple(different.values())[:TYPICAL_POSTS] or topic.typical
        described[column] = replace(
            topic, words=tuple(labels.top_words(model, column)), typical=typical
        )
        # People know a narrow topic by its first label. Another's must fit more than its core.
        if len(rows) and (topic.origin == "learned" or not topic.label):
            rows = rows[: max(len(rows) * 3 // 4, 8)]
            rows = rows[:: -(-len(rows) // labels.POSTS_READ)]
            shortlists[column] = labels.shortlist(
                featuriser.lexicon, features.words.take(rows), authors[rows], model
            )
    candidates = [label for merits in shortlists.values() for label in merits]
    near = cosines(featuriser.of_texts(candidates).centred(model.mean).vectors, model.centroids)
    # A label stays with its topic until that topic's turn comes.
    for column, merits in shortlists.items():
        topic, mine, near = described[column], near[: len(merits), column], near[len(merits) :]
        taken = {other.label for other in described.values() if other is not topic}
        label = labels.choose(merits, mine.tolist(), taken, topic.label)
        described[column] = replace(topic, label=label or ", ".join(topic.words[:3]))
    return list(described.values())
