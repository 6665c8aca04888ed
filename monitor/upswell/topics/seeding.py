"""Where topics start: spherical k-means on post vectors."""

import numpy as np

from upswell.arrays import Floats, unit

_POSTS_PER_TOPIC = 8  # fewer cannot tell a topic from a coincidence
_ROUNDS = 12
_TRIES = 16  # candidates for each new centroid


def topics_for(posts: int, wanted: int | None) -> int:
    """How many topics to seed. Those that turn out to duplicate each other are merged later."""
    return max(1, min(wanted or round((posts / 2) ** 0.5), posts // _POSTS_PER_TOPIC))


def seed(vectors: Floats, known: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` centroids for unit vectors. The first ones carry on from `known`, in order."""
    centroids = list(known)
    nearest = (vectors @ known.T).max(axis=1, initial=0)
    while len(centroids) < count:
        # Greedy k-means++. A candidate is the mean of a post's neighbours, since one short post
        # says little about where its subject lies.
        distances = np.maximum(1 - nearest.astype(np.float64), 1e-6) ** 2
        picked = vectors[rng.choice(len(vectors), _TRIES, p=distances / distances.sum())]
        closer = (picked @ vectors.T > np.maximum(nearest, 0.3)).astype(np.float32)
        candidates = unit(closer @ vectors + picked)
        reached = np.maximum(candidates @ vectors.T, nearest)
        best = int(reached.sum(axis=1).argmax())
        centroids.append(candidates[best])
        nearest = reached[best]
    result = np.array(centroids)
    for _ in range(_ROUNDS):
        members = (vectors @ result.T).argmax(axis=1) == np.arange(len(result))[:, None]
        result = unit(members.astype(np.float32) @ vectors + 1e-3 * result)
    return result
