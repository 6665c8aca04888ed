from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.analysis.shoppers import SKUS, START, at_random, loyal, purchases, save
from upswell.analysis.choice import study
from upswell.analysis.choice.purchases import encode
from upswell.analysis.choice.reading import read_purchases
from upswell.analysis.choice.shortlists import build_shortlists
from upswell.analysis.classifiers import Classifier, standard_classifiers
from upswell_connectors.errors import InputError

LOGIT, BOOSTING = (standard_classifiers(0)[n] for n in (1, 3))


def run(frame, folder, topic_mix=None, classifier=LOGIT):
    table = read_purchases(save(frame, folder))
    return study.study_choice(table, topic_mix, classifiers=[classifier])


def accuracies(result):
    return [score.accuracy for score in (result.models[0], *result.baselines)]


@pytest.fixture(scope="module")
def daily_table(tmp_path_factory):
    """Dates without times, so that many purchases share a moment."""
    frame = purchases(loyal, 150, 10).with_columns(
        pl.col("created_at").str.head(10), price=pl.int_range(pl.len()) % 7
    )
    return read_purchases(save(frame, tmp_path_factory.mktemp("daily")))


@settings(derandomize=True, deadline=None, max_examples=10)
@given(day=st.integers(1, 6), seed=st.integers(0, 99))
def test_features_ignore_what_is_bought_at_the_same_moment_or_later(daily_table, day, seed):
    moment = START + timedelta(days=day)
    earlier = pl.col("created_at") < moment
    before, after = daily_table.frame.filter(earlier), daily_table.frame.filter(~earlier)
    outcome = pl.col("sku", "product:brand", "offer:price").shuffle(seed)
    changed = replace(daily_table, frame=pl.concat([before, after.with_columns(outcome)]))
    ours, theirs = (build_shortlists(encode(table)).features for table in (daily_table, changed))
    known = (daily_table.frame["created_at"] <= moment).sum()
    np.testing.assert_array_equal(ours[:known], theirs[:known])
    assert not np.array_equal(ours, theirs)


def test_loyal_customers_get_their_usual_sku(tmp_path):
    frame = purchases(loyal)
    result = run(frame, tmp_path)
    model, last, _ = accuracies(result)
    same = frame.select(pl.col("sku") == pl.col("sku").shift().over("customer"))["sku"]
    assert last == pytest.approx(same.tail(120).mean())
    assert model > last + 0.1
    assert (result.training, result.held_out) == (480, 120)
    assert result.held_out_from == START + timedelta(hours=480)
    right = [sku == f"s{int(name[1:]) % SKUS}" for name, sku in result.predictions.rows()]
    assert len(right) == 40
    assert sum(right) >= 38


def test_a_rule_of_thumb_predicts_when_no_model_beats_it(tmp_path):
    scramble = FunctionTransformer(lambda features: np.sin(1e5 * features))
    poor = Classifier(
        "guessing", Pipeline([("scramble", scramble), ("model", LogisticRegression())]), {}
    )
    result = run(purchases(loyal), tmp_path, classifier=poor)
    assert result.chosen == "recent favourite"
    assert sum(sku == f"s{int(name[1:]) % SKUS}" for name, sku in result.predictions.rows()) >= 36


def test_a_habit_that_the_rules_of_thumb_miss_is_learnt(tmp_path):
    def alternating(customer, earlier, hour, rng):
        return (customer + len(earlier) % 2) % SKUS

    model, *rules = accuracies(run(purchases(alternating), tmp_path, classifier=BOOSTING))
    assert model > 0.95 > 0.1 > max(rules)


def test_random_choices_score_as_chance_even_with_a_price_that_names_the_sku(tmp_path):
    frame = purchases(at_random).with_columns(price=pl.col("sku").str.tail(1))
    assert accuracies(run(frame, tmp_path, classifier=BOOSTING))[0] < 0.27


def test_customer_columns_help_with_new_customers(tmp_path):
    def regional(customer, earlier, hour, rng):
        return customer % 3 if rng.random() < 0.8 else rng.randrange(SKUS)

    frame = purchases(regional, customers=2000)
    without = accuracies(run(frame.drop("region"), tmp_path))[0]
    assert accuracies(run(frame, tmp_path))[0] > without + 0.25


def test_a_promotion_seen_in_earlier_purchases_helps(tmp_path):
    def tempted(customer, earlier, hour, rng):
        return hour // 10 % SKUS if rng.random() < 0.7 else rng.randrange(SKUS)

    frame = purchases(tempted, 1000)
    promoted = pl.format("s{}", pl.int_range(pl.len()) // 10 % SKUS) == pl.col("sku")
    told = accuracies(run(frame.with_columns(promotion=promoted), tmp_path, classifier=BOOSTING))
    assert told[0] > accuracies(run(frame, tmp_path, classifier=BOOSTING))[0] + 0.05


def posts_naming_the_sku(frame, offset):
    return frame.select(
        "customer",
        pl.col("created_at").str.to_datetime(time_zone="Europe/Paris") + offset,
        *((pl.col("sku") == f"s{n}").cast(pl.Float32).alias(f"topic {n}") for n in range(SKUS)),
    )


def test_posts_count_only_if_written_before_the_purchase(tmp_path):
    frame = purchases(at_random, customers=2000)
    before, with_it = (posts_naming_the_sku(frame, timedelta(seconds=s)) for s in (-1, 0))
    assert accuracies(run(frame, tmp_path, before))[0] > 0.75
    assert accuracies(run(frame, tmp_path, with_it))[0] < 0.27


def test_a_topic_mix_that_matches_nobody_is_refused(tmp_path):
    frame = purchases(loyal)
    posts = posts_naming_the_sku(frame, timedelta(0)).with_columns(customer=pl.lit("stranger"))
    with pytest.raises(InputError, match="No author of a post matches"):
        run(frame, tmp_path, posts)


def test_purchases_too_old_to_study_are_still_history(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "MAX_STUDIED", 300)
    frame = purchases(loyal)
    lapsed = frame.head(3).with_columns(customer=pl.lit("lapsed"), sku=pl.lit("rare"))
    result = run(pl.concat([lapsed, frame]), tmp_path)
    assert (result.training, result.held_out) == (240, 60)
    assert dict(result.predictions.rows())["lapsed"] == "rare"
