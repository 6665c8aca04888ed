"""Tunes classifiers by cross-validation, adds their majority vote, and scores all on held-out rows.

It knows nothing of what the rows mean. The caller chooses the folds, and can wrap every pipeline
to change how it is fitted: to rebalance classes inside the folds, say.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from upswell.analysis.classifiers import Classifier
from upswell.analysis.scores import Score, score
from upswell.arrays import Ints

VOTE = "majority vote"

Progress = Callable[[str, int, int], None]  # the current step, steps done, steps in all
Fold = tuple[NDArray[np.intp], NDArray[np.intp]]  # the rows to fit on and the rows to check on


@dataclass(frozen=True)
class Examples:
    """Features, one entry along the first axis for each label. Labels are numbered from 0."""

    features: NDArray[Any]
    labels: Ints

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Examples":
        return Examples(self.features[rows], self.labels[rows])


@dataclass(frozen=True)
class Tuned:
    """An unfitted estimator with its settings, and how it did in cross-validation."""

    name: str
    estimator: Any
    settings: dict[str, Any]
    cross_validated: float
    out_of_fold: Ints


@dataclass(frozen=True)
class Comparison:
    """The outcome. Every ranking and choice in it comes from cross-validation alone."""

    scores: list[Score]  # the single models, best first, then the vote
    ranked: list[Tuned]
    chosen: str  # the best single model, or the vote if that did better

    def predict(self, known: Examples, features: NDArray[Any]) -> Ints:
        """Refit the chosen model on `known` and predict for `features`."""
        voters = self.ranked if self.chosen == VOTE else self.ranked[:1]
        return vote([_fit_predict(voter.estimator, known, features) for voter in voters])


def compare(
    classifiers: Sequence[Classifier],
    training: Examples,
    held_out: Examples,
    folds: Sequence[Fold],
    *,
    wrap: Callable[[Pipeline], Any] = lambda pipeline: pipeline,
    metric: Callable[[Ints, Ints], float] = accuracy_score,
    progress: Progress = lambda step, done, total: None,
) -> Comparison:
    """Tune each classifier for `metric` on `folds` of `training`, then score it on `held_out`.

    `wrap` turns a pipeline into the estimator that is cloned, fitted and asked to predict.
    """
    checked = np.concatenate([training.labels[rows] for _, rows in folds])
    steps = sum(len(ParameterGrid(classifier.grid)) + 1 for classifier in classifiers)
    done = iter(range(steps))

    def cross_validate(classifier: Classifier, settings: dict[str, Any]) -> Tuned:
        progress(f"Tuning {classifier.name}", next(done), steps)
        pipeline = clone(classifier.pipeline)
        pipeline["model"].set_params(**settings)
        estimator = wrap(pipeline)
        predicted = np.concatenate(
            [_fit_predict(estimator, training[fit], training.features[on]) for fit, on in folds]
        )
        return Tuned(classifier.name, estimator, settings, metric(checked, predicted), predicted)

    def tune(classifier: Classifier) -> Tuned:
        trials = (cross_validate(classifier, each) for each in ParameterGrid(classifier.grid))
        return max(trials, key=lambda trial: trial.cross_validated)

    ranked = sorted(map(tune, classifiers), key=lambda tuned: -tuned.cross_validated)
    vote_validated = metric(checked, vote([tuned.out_of_fold for tuned in ranked]))

    predictions, scores = [], []
    for tuned in ranked:
        progress(f"Testing {tuned.name}", next(done), steps)
        predictions.append(_fit_predict(tuned.estimator, training, held_out.features))
        result = score(tuned.name, predictions[-1], held_out.labels, training.labels)
        scores.append(
            replace(result, cross_validated=tuned.cross_validated, settings=tuned.settings)
        )
    result = score(VOTE, vote(predictions), held_out.labels, training.labels)
    scores.append(replace(result, cross_validated=vote_validated))
    chosen = VOTE if vote_validated > ranked[0].cross_validated else ranked[0].name
    return Comparison(scores, ranked, chosen)


def vote(predictions: Sequence[Ints]) -> Ints:
    """Each row's commonest prediction. A tie goes to the earliest model among those that tie."""
    ballots = np.array(predictions)
    support = (ballots[:, None] == ballots[None, :]).sum(axis=1)
    return np.asarray(ballots[support.argmax(axis=0), np.arange(ballots.shape[1])])


def _fit_predict(estimator: Any, known: Examples, features: NDArray[Any]) -> Ints:
    with fitting():
        return np.asarray(clone(estimator).fit(known.features, known.labels).predict(features))


@contextmanager
def fitting() -> Iterator[None]:
    # One thread gives the same figures whatever the cores, and does not stall on a busy machine.
    with threadpool_limits(1), warnings.catch_warnings():
        # A fit that stopped early is judged like any other, by its score.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "n_components > n_samples")
        yield
