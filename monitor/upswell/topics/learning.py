"""The online LDA's updates. Each gives a new Model and leaves the old one as it was."""

from dataclasses import replace

import numpy as np

from upswell.arrays import unit
from upswell.text.corpus import NO_TERM, Corpus
from upswell.text.vectors import LENGTH
from upswell.topics.model import EVERYWHERE, Model, Scores
from upswell.topics.seeding import seed

MINIBATCH = 256
DECAY = 0.99  # for each whole minibatch: the model remembers about 25,000 posts
DUPLICATE_COSINE = 0.65  # closer centroids read as one subject in two wordings
_SEEDING_PASSES = 3
_LEAST_POSTS = 3


def update(model: Model, posts: Corpus, decay: float = DECAY) -> tuple[Model, Scores]:
    """Learn from one minibatch. Also gives the posts' scores from before it was learned."""
    kept = np.float32(decay ** (len(posts) / MINIBATCH))
    counts = model.counts * kept
    scores = model.score(posts, tally=counts)
    mine = (scores.topic_ids == model.topic_ids[:, None]).astype(np.float32)
    sums = model.sums * kept + mine @ (posts.vectors / np.float32(LENGTH))
    sums[model.narrow] = model.sums[model.narrow]  # a signature moves only with its incident
    sizes = model.sizes * kept + mine.sum(axis=1)
    return replace(model, counts=counts, sums=sums, sizes=sizes), scores


def refit(
    model: Model, posts: Corpus, topics: int, first_id: int, rng: np.random.Generator
) -> Model:
    """Fit the learned topics afresh, and add new ones up to `topics`. Ids keep their subjects."""
    narrow = model.only(model.narrow)
    learned = model.only(np.flatnonzero(model.reaches == EVERYWHERE))
    free = posts.vectors.any(axis=1)
    for column in range(len(narrow.topic_ids)):
        free &= ~narrow.signature(column).matches(posts)
    if not free.any():
        return model
    centroids = seed(unit(posts.vectors[free].astype(np.float32)), learned.centroids, topics, rng)
    ids = [*learned.topic_ids, *range(first_id, first_id + topics - len(learned.topic_ids))]
    fitted = replace(
        model,
        topic_ids=np.append(ids, narrow.topic_ids).astype(np.int64),
        counts=np.zeros((len(model.terms), len(ids) + len(narrow.topic_ids)), np.float32),
        sums=np.vstack([centroids, narrow.sums]),
        sizes=np.zeros(len(ids) + len(narrow.topic_ids), np.float32),
        reaches=np.append(np.full(len(ids), EVERYWHERE, np.float32), narrow.reaches),
        markers=np.append(np.full(len(ids), NO_TERM), narrow.markers),
        firm=np.append(np.zeros(len(ids), np.bool_), narrow.firm),
    )
    for _ in range(_SEEDING_PASSES):
        fitted, _ = update(fitted, posts, decay=1e-3 ** (MINIBATCH / len(posts)))
    return fitted


def merge_duplicates(model: Model, protected: set[int]) -> tuple[Model, dict[int, int]]:
    """Merge topics that say the same, the younger into the older. Gives who went where."""
    merges: dict[int, int] = {}
    while True:
        ids = model.topic_ids
        alike = model.centroids @ model.centroids.T
        alike[(ids[:, None] <= ids) | np.isin(ids, list(protected))[:, None]] = 0
        # A learned topic would lose its other posts to a narrow one's signature, or undo it.
        is_narrow = model.reaches > EVERYWHERE
        alike[~is_narrow[:, None] & is_narrow] = 0
        if alike.max(initial=0) < DUPLICATE_COSINE:
            break
        younger, older = (int(ids[i]) for i in np.unravel_index(alike.argmax(), alike.shape))
        model = model.merged(younger, older)
        merges = {gone: older if to == younger else to for gone, to in merges.items()}
        merges[younger] = older
    return model, merges


def without_spares(model: Model, first_id: int) -> Model:
    """Drop new topics (`first_id` on) that are empty or duplicates, and close up their ids."""
    model = model.only(np.flatnonzero((model.topic_ids < first_id) | (model.sizes >= _LEAST_POSTS)))
    model, _ = merge_duplicates(model, protected=set(range(first_id)))
    ids = model.topic_ids.copy()
    ids[ids >= first_id] = first_id + np.arange(np.sum(ids >= first_id))
    return replace(model, topic_ids=ids)
