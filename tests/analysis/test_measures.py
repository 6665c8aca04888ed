from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from upswell.analysis.scorecard import measures
from upswell.analysis.scorecard.advice import recommend
from upswell.analysis.scorecard.judge import Card


def test_coherence_matches_a_calculation_by_hand():
    # In 5 posts, words a, b and c occur 4, 3 and 2 times; ab 3 times, ac and bc once each.
    posts = [[1, 1, 0], [1, 1, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1]]
    coherence = measures.Coherence(csr_matrix(posts))
    ab = log(0.6 / (0.8 * 0.6)) / -log(0.6)
    ac = log(0.2 / (0.8 * 0.4)) / -log(0.2)
    bc = log(0.2 / (0.6 * 0.4)) / -log(0.2)
    assert coherence.npmi([[0, 1, 2]]) == pytest.approx((ab + ac + bc) / 3)
    assert coherence.umass([[0, 1, 2]]) == pytest.approx((log(3 / 4) + log(1 / 4) + log(1 / 3)) / 3)
    assert coherence.npmi([[0, 1], [0, 2], [2]]) == pytest.approx((ab + ac) / 2)
    assert coherence.npmi([]) is None


def test_perplexity_is_of_the_hidden_words_among_those_not_shown():
    weights = np.array([[0.5, 0.25, 0.25, 0], [0, 0, 0.5, 0.5]])
    shown, hidden = csr_matrix([[1, 0, 0, 0]] * 2), csr_matrix([[0, 1, 0, 0]] * 2)
    mix = np.array([[1.0, 0], [0, 0]])  # the second post has no topic: all words are as likely
    found = measures.perplexity(mix, weights, shown, hidden, np.full(4, 0.25))
    assert found == pytest.approx((2 * 3) ** 0.5)


def test_top_words_leave_out_mere_smoothing():
    assert measures.top_words(np.array([[0.1, 0.5, 0.1, 0.3], [0.25] * 4])) == [[1, 3], []]


def test_diversity_and_exclusivity_fall_when_topics_share_words():
    assert measures.diversity([[0, 1], [1, 2]]) == 3 / 4
    weights = np.array([[2.0, 2, 0], [0, 1, 1]])
    assert measures.exclusivity(weights, [[0, 1], [1, 2]]) == pytest.approx((1 + 0.5) / 2)


topics = st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=4), min_size=1, max_size=5)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(topics, topics)
def test_stability_ignores_the_order_of_topics_and_of_the_two_fits(first, second):
    assert measures.stability(first, first[::-1]) == 1
    assert measures.stability(first, second) == pytest.approx(measures.stability(second, first))


def test_a_topic_without_a_partner_lowers_stability():
    assert measures.stability([[0, 1], [2, 3]], [[3, 2]]) == 0.5


def test_accuracy_matches_topics_to_labels_one_to_one_and_counts_no_topic_as_wrong():
    labels = np.array([0, 0, 0, 0, 1, 1, 2, 2])
    assert measures.agreement(np.array([5, 5, 6, 6, 7, 7, -1, -1]), labels).accuracy == 0.5
    assert measures.agreement(np.full(8, -1), labels).accuracy == 0
    assert measures.agreement(2 - labels, labels).nmi == pytest.approx(1)


def card(topics, npmi, coverage=1.0, ami=None):
    return Card("online", topics, topics, None, npmi, None, None, None, coverage, {}, [], ami=ami)


def test_the_advice_is_the_fewest_topics_as_good_as_the_best_that_cover_the_posts():
    cards = [card(5, 0.3, coverage=0.6), card(10, 0.1), card(20, 0.198), card(40, 0.2)]
    advice = recommend(cards, None)
    assert advice.topics == 20
    assert "40 has the best coherence" in advice.reasons[0]


def test_labels_outrank_coherence_and_the_edge_of_the_range_is_pointed_out():
    advice = recommend([card(10, 0.3, ami=0.5), card(20, 0.1, ami=0.7)], None)
    assert advice.topics == 20
    assert "most tried" in advice.reasons[-1]


def test_labels_that_no_count_agrees_with_do_not_decide():
    advice = recommend([card(10, 0.1, ami=0.03), card(20, 0.3, ami=0.01), card(40, 0, ami=0)], None)
    assert advice.topics == 20
    assert "little to do" in advice.reasons[-1]
