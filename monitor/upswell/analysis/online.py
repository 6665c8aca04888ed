"""The monitor's online LDA, trained on a frame of posts instead of a stream."""

from dataclasses import replace

import numpy as np
import polars as pl

from upswell.pipeline.features import Featuriser, authors_of
from upswell.pipeline.modeller import SETTLED_POSTS
from upswell.records import FIRST_FIT_POSTS
from upswell.topics import learning
from upswell.topics.model import Model
from upswell.topics.seeding import topics_for
from upswell.topics.vocabulary import Vocabulary


def train(featuriser: Featuriser, posts: pl.DataFrame, count: int | None, seed: int) -> Model:
    """Fit afresh each time the posts double, then learn from the rest in minibatches.

    This is the monitor's schedule, less what needs a clock: no births, and no daily thinning.
    Without a `count` the model settles on its own, as the monitor does.
    """
    model = Model.empty(np.zeros(featuriser.encoder.dimensions, np.float32))
    vocabulary, fitted, due = Vocabulary(), 0, FIRST_FIT_POSTS
    while due <= min(posts.height, SETTLED_POSTS):
        first, vocabulary = posts.head(due), Vocabulary()
        features = featuriser.of(first)
        model = replace(model, mean=features.mean())
        model = vocabulary.grow(model, featuriser.lexicon, features.words, authors_of(first))
        next_id = int(model.topic_ids.max(initial=0)) + 1
        rng = np.random.default_rng([seed, due])
        corpus = features.centred(model.mean)
        model = learning.refit(model, corpus, topics_for(due, count), next_id, rng)
        if not count:
            model = learning.without_spares(model, next_id)
        fitted, due = due, 2 * due
    for part in posts[fitted:].iter_slices(learning.MINIBATCH):
        features = featuriser.of(part)
        model = vocabulary.grow(model, featuriser.lexicon, features.words, authors_of(part))
        model, _ = learning.update(model, features.centred(model.mean))
    return model if count else learning.merge_duplicates(model, set())[0]
