import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.topics import synthetic
from upswell.topics.step import SWEEPS, infer


def plain_cvb0(words, prior, probabilities):
    rows = probabilities[words].astype(np.float64)
    gamma = rows * prior
    gamma /= gamma.sum(axis=1, keepdims=True)
    for _ in range(SWEEPS):
        for i in range(len(words)):
            weights = rows[i] * (gamma.sum(axis=0) - gamma[i] + prior)
            gamma[i] = weights / weights.sum()
    mass = gamma.sum(axis=0) + prior
    return mass / mass.sum(), gamma


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 8))
def test_the_compiled_step_agrees_with_plain_numpy(seed, topics, count):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.ones(40), topics).T.astype(np.float32, order="C")
    priors = rng.uniform(0.02, 1, (count, topics)).astype(np.float32)
    posts = [rng.choice(41, rng.integers(0, 15), replace=False) - 1 for _ in range(count)]
    tally, expected_tally = np.zeros((40, topics), np.float32), np.zeros((40, topics))

    proportions = infer(*synthetic.flat(posts), priors, probabilities, tally)

    for post, prior, got in zip(posts, priors, proportions, strict=True):
        expected, gamma = plain_cvb0(post[post >= 0], prior, probabilities)
        expected_tally[post[post >= 0]] += gamma
        np.testing.assert_allclose(got, expected, atol=1e-4)
        alone = infer(*synthetic.flat([post]), prior[None], probabilities)
        assert (alone[0] == got).all()
    np.testing.assert_allclose(tally, expected_tally, atol=1e-4)


def test_it_recovers_a_synthetic_corpus_at_least_as_well_as_gensim():
    ours, theirs = [], []
    for seed in range(3):
        truth, posts = synthetic.corpus(seed)
        ours.append(synthetic.recovery(truth, synthetic.learned_by_the_step(posts, seed)))
        theirs.append(synthetic.recovery(truth, synthetic.learned_by_gensim(posts, seed)))
    assert np.mean(ours) >= np.mean(theirs)
    assert np.mean(ours) > 0.7
