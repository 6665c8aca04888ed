"""The weekly, volume and drift tests, on counts drawn from known rates."""

import numpy as np
import pytest

from upswell.trends.drift import FitHistory
from upswell.trends.volume import surge
from upswell.trends.weekly import rises

FLAT_ORDERS = np.full(7 + 49, 1000.0)
EVERY_WEEK = np.ones((10, 7), bool)


def weekly_counts(seed, last_week=1.0):
    """Ten topics, seven weeks, two channels. Only topic 0 lives mainly in channel 1."""
    means = np.tile([50.0, 10.0], (10, 7, 1))
    means[0] = [2, 60]
    means[:, -1] *= last_week
    return np.random.default_rng(seed).poisson(means).astype(float)


def risen(counts, orders=FLAT_ORDERS, usable=EVERY_WEEK):
    return [rise.topic for rise in rises(counts, orders, usable, alpha=0.01)]


def lifted(topic, lift):
    return np.where(np.arange(10)[:, None] == topic, lift, 1.0)


def test_a_topic_that_triples_is_found_and_steady_ones_are_not():
    assert all(risen(weekly_counts(seed, lifted(3, 3))) == [3] for seed in range(20))
    assert sum(len(risen(weekly_counts(seed))) for seed in range(200)) <= 2


def test_all_topics_rising_together_is_no_topics_rise():
    assert risen(weekly_counts(0, 3.0)) == []


def test_a_shift_in_the_channel_mix_is_no_rise():
    assert risen(weekly_counts(0, np.array([1.0, 4.0]))) == []


def test_complaints_that_trail_a_sale_are_no_rise():
    orders = FLAT_ORDERS.copy()
    orders[-12:-5] *= 3
    assert risen(weekly_counts(0, lifted(3, 3)), orders) == []


def test_an_incidents_weeks_stay_out_of_the_baseline():
    counts, usable = weekly_counts(0, lifted(3, 3)), EVERY_WEEK.copy()
    counts[3, 3:6] *= 3
    assert risen(counts) == []
    usable[3, 3:6] = False
    assert risen(counts, usable=usable) == [3]


def daily(posts_lift=1.0, orders_lift=1.0, posts=200.0):
    weekdays = np.resize([1.3, 1.1, 1, 1, 1, 0.6, 0.6], 43)
    means, orders = posts * weekdays, np.full(43, 5000.0)
    means[-1] *= posts_lift
    orders[-1] *= orders_lift
    return np.random.default_rng(0).poisson(means).astype(float), orders, np.ones(43, bool), 1e-4


def test_volume_says_which_side_moved():
    publicity, collapse = surge(*daily(posts_lift=2)), surge(*daily(orders_lift=0.4))
    assert (publicity.posts_change, publicity.orders_change) == pytest.approx((1, 0), abs=0.25)
    assert (collapse.posts_change, collapse.orders_change) == pytest.approx((0, -0.6), abs=0.15)


def test_a_sale_a_busy_monday_and_a_thin_stream_are_no_surge():
    assert surge(*daily(2.5, 2.5)) is None
    assert surge(*daily()) is None
    assert surge(*daily(posts_lift=1.5, posts=4)) is None


@pytest.mark.parametrize(
    ("fit", "unassigned", "measure"),
    [(0.6, 0.02, None), (0.5, 0.02, "fit"), (0.6, 0.2, "unassigned share")],
)
def test_drift_in_the_models_fit(fit, unassigned, measure):
    rng, history = np.random.default_rng(0), FitHistory()
    history.add(rng.normal(0.6, 0.15, 4000), rng.random(4000) < 0.02)
    assert history.drift() is None
    history.add(rng.normal(fit, 0.15, 1000), rng.random(1000) < unassigned)
    assert getattr(history.drift(), "measure", None) == measure
