"""The monitor's online LDA, trained on a frame of posts instead of a stream."""

import numpy as np
import polars as pl

from upswell.pipeline.features import Featuriser, authors_of
from upswell.pipeline.fitting import SETTLED_POSTS, fit
from upswell.records import FIRST_FIT_POSTS
from upswell.topics import learning
from upswell.topics.model import Model
from upswell.topics.vocabulary import Vocabulary


def train(featuriser: Featuriser, posts: pl.DataFrame, count: int | None, seed: int) -> Model:
    """Fit afresh each time the posts double, then learn from the rest in minibatches.

    This is the monitor's schedule, less what needs a clock: no births, and no daily thinning.
    Without a `count` the model settles on its own, as the monitor does.
    """
    model = Model.empty(np.zeros(featuriser.encoder.dimensions, np.float32))
    vocabulary, fitted, due = Vocabulary(), 0, FIRST_FIT_POSTS
    while due <= min(posts.height, SETTLED_POSTS):
        next_id = int(model.topic_ids.max(initial=0)) + 1
        model, vocabulary = fit(featuriser, model, posts.head(due), count, next_id, [seed, due])
        fitted, due = due, 2 * due
    for part in posts[fitted:].iter_slices(learning.MINIBATCH):
        features = featuriser.of(part)
        model = vocabulary.grow(model, featuriser.lexicon, features.words, authors_of(part))
        model, _ = learning.update(model, features.centred(model.mean))
    return model if count else learning.merge_duplicates(model, set())[0]
