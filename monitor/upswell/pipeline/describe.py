"""Give topics their labels, words and typical posts."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from upswell.arrays import Floats, Ints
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

    def usage(keys: Ints) -> Floats:
        slots = model.slots(keys)
        used = np.zeros(len(keys))
        used[slots >= 0] = model.counts[slots[slots >= 0]].sum(axis=1)
        return used / max(float(model.sizes.sum()), 1)

    typical = typical.head(labels.POSTS_READ)
    lexicon = featuriser.lexicon
    merits = labels.shortlist(lexicon, lexicon.split(typical["text"]), authors_of(typical), usage)
    if not merits:
        return old
    candidates = featuriser.of_texts(list(merits)).centred(model.mean)
    return labels.choose(
        merits, cosines(candidates.vectors, direction[None])[:, 0].tolist(), taken, old
    )


def describe(
    featuriser: Featuriser, model: Model, sample: pl.DataFrame, topics: Mapping[int, Topic]
) -> list[Topic]:
    """Describe each of the model's topics that has posts in the sample, the largest first."""
    corpus = featuriser.of(sample).centred(model.mean)
    main, closeness = model.score(corpus).topic_ids, cosines(corpus.vectors, model.centroids)
    current = {topic_id: topics[topic_id].label for topic_id in model.topic_ids.tolist()}
    described = []
    for column in np.argsort(-model.sizes, kind="stable").tolist():
        topic = topics[int(model.topic_ids[column])]
        rows = np.flatnonzero(main == topic.topic_id)
        if topic.origin != "learned" and topic.label:  # people know it by its incident's label
            described.append(replace(topic, words=tuple(labels.top_words(model, column))))
            continue
        if not len(rows):
            continue
        typical = sample[rows[np.argsort(-closeness[rows, column], kind="stable")]]
        # The label must fit the whole topic, not only its core.
        spread = typical.head(max(typical.height * 3 // 4, 8))
        spread = spread.gather_every(-(-spread.height // labels.POSTS_READ))
        taken = {label for other, label in current.items() if other != topic.topic_id}
        words = tuple(labels.top_words(model, column))
        label = label_for(featuriser, model, spread, model.centroids[column], taken, topic.label)
        current[topic.topic_id] = label = label or ", ".join(words[:3])
        shown = typical.unique("text", keep="first", maintain_order=True).head(TYPICAL_POSTS)
        described.append(replace(topic, label=label, words=words, typical=keys_of(shown)))
    return described
