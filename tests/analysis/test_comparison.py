from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from upswell.analysis.classifiers import standard_classifiers
from upswell.analysis.comparison import VOTE, Examples, compare, vote
from upswell.analysis.scores import score


def ring(count, seed):
    """Class 1 lies far from the centre, which no straight line can show."""
    points = np.random.default_rng(seed).normal(size=(count, 2))
    return Examples(points, (np.hypot(*points.T) > 1.5).astype(int))


TRAINING, HELD_OUT = ring(300, 0), ring(200, 1)
FOLDS = list(StratifiedKFold(2).split(TRAINING.features, TRAINING.labels))


def test_plain_rows_are_compared_and_the_winner_predicts():
    steps = []
    result = compare(
        standard_classifiers(0), TRAINING, HELD_OUT, FOLDS, progress=lambda *s: steps.append(s)
    )
    accuracy = {model.name: model.accuracy for model in result.scores}
    assert len(accuracy) == 7
    assert min(accuracy["SVM"], accuracy[VOTE]) > 0.9 > 0.8 > accuracy["multinomial logit"]
    assert result.chosen == max(result.scores, key=lambda model: model.cross_validated).name
    assert np.mean(result.predict(TRAINING, HELD_OUT.features) == HELD_OUT.labels) > 0.9
    assert [done for _, done, _ in steps] == list(range(steps[0][2]))


def test_held_out_labels_decide_nothing():
    def decisions(held_out):
        result = compare(standard_classifiers(0)[1::4], TRAINING, held_out, FOLDS)
        return result.chosen, [(s.name, s.settings, s.cross_validated) for s in result.scores]

    assert decisions(HELD_OUT) == decisions(Examples(HELD_OUT.features, 1 - HELD_OUT.labels))


def test_a_wrapper_can_rebalance_inside_the_folds():
    def rare_class_found(**options):
        result = compare(standard_classifiers(0)[:1], TRAINING, HELD_OUT, FOLDS, **options)
        return result.scores[0].sensitivity["small"]

    def smote(pipeline):
        return make_pipeline(SMOTE(random_state=0), *(step for _, step in pipeline.steps))

    assert rare_class_found(wrap=smote, metric=balanced_accuracy_score) > rare_class_found() + 0.2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=7))
def test_the_vote_goes_to_the_majority_and_a_tie_to_the_best_model(ballots):
    winner = Counter(ballots).most_common(1)[0][0]  # ties stay in order of first appearance
    assert vote([np.array([ballot]) for ballot in ballots]).tolist() == [winner]


def test_scores_match_a_hand_calculation():
    truth, predicted = np.array([0, 0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 0, 1, 1, 0, 0, 0])
    result = score("x", predicted, truth, training=np.array([1, 1, 1, 0, 0]))
    chance = (4 * 6 + 2 * 2) / 64
    assert result.accuracy == 0.5
    assert (result.low, result.high) == pytest.approx((0.2152, 0.7848), abs=1e-4)
    assert result.kappa == pytest.approx((0.5 - chance) / (1 - chance))
    assert result.sensitivity == {"large": 0.5, "medium": 0.75, "small": 0.0}


def test_what_cannot_be_measured_is_none():
    result = score("x", np.array([0, 0]), np.array([0, 0]), training=np.array([0, 0, 1]))
    assert result.kappa is None
    assert result.sensitivity == {"large": 1.0, "medium": None, "small": None}
