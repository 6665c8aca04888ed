"""One fit of the topics to a sample of posts."""

from dataclasses import replace

import numpy as np
import polars as pl

from upswell.pipeline.features import Featuriser, authors_of
from upswell.topics import learning
from upswell.topics.model import Model
from upswell.topics.seeding import topics_for
from upswell.topics.vocabulary import Vocabulary

# Topics are fitted afresh each time the posts double, up to here; from then on they only learn.
SETTLED_POSTS = 5120


def fit(
    featuriser: Featuriser,
    model: Model,
    sample: pl.DataFrame,
    count: int | None,
    first_id: int,
    seed: list[int],
) -> tuple[Model, Vocabulary]:
    """The model's topics keep their ids, and new ones are numbered from `first_id`."""
    features, vocabulary = featuriser.of(sample), Vocabulary()
    model = replace(model, mean=features.mean())
    model = vocabulary.grow(model, featuriser.lexicon, features.words, authors_of(sample))
    wanted, rng = topics_for(sample.height, count), np.random.default_rng(seed)
    model = learning.refit(model, features.centred(model.mean), wanted, first_id, rng)
    return model if count else learning.without_spares(model, first_id), vocabulary
