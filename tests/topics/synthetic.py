"""A corpus drawn from a known LDA, and the two online learners that are compared on it."""

import numpy as np
from gensim.models import LdaModel
from scipy.optimize import linear_sum_assignment

from upswell.arrays import unit
from upswell.topics.learning import DECAY, MINIBATCH
from upswell.topics.step import infer, word_probabilities

TOPICS, WORDS, ALPHA = 10, 600, 0.1


def corpus(seed, posts=12_000, length=20):
    rng = np.random.default_rng(seed)
    truth = rng.dirichlet(np.full(WORDS, 0.1), TOPICS)
    mixes = rng.dirichlet(np.full(TOPICS, ALPHA), posts)
    return truth, [np.flatnonzero(rng.multinomial(length, mix @ truth)) for mix in mixes]


def flat(posts):
    return np.cumsum([0, *map(len, posts)]), np.concatenate(posts).astype(np.int32)


def learned_by_the_step(posts, seed):
    counts = np.random.default_rng(seed).gamma(1, 0.05, (WORDS, TOPICS)).astype(np.float32)
    for first in range(0, len(posts), MINIBATCH):
        minibatch = posts[first : first + MINIBATCH]
        probabilities, counts = word_probabilities(counts), counts * np.float32(DECAY)
        priors = np.full((len(minibatch), TOPICS), ALPHA, np.float32)
        infer(*flat(minibatch), priors, probabilities, tally=counts)
    return word_probabilities(counts).T


def learned_by_gensim(posts, seed):
    names = {word: str(word) for word in range(WORDS)}
    model = LdaModel(
        id2word=names, num_topics=TOPICS, alpha=ALPHA, random_state=seed, eval_every=None
    )
    for first in range(0, len(posts), MINIBATCH):
        model.update([[(word, 1) for word in post] for post in posts[first : first + MINIBATCH]])
    return model.get_topics()


def recovery(truth, learned):
    """The mean cosine of each true topic with its partner."""
    alike = unit(truth) @ unit(learned).T
    return alike[linear_sum_assignment(-alike)].mean()
