"""The classifiers that a comparison tries, each with the settings to tune over."""

from dataclasses import dataclass
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC


@dataclass(frozen=True)
class Classifier:
    """A scikit-learn pipeline that ends in a step called `model`, and the values to try for it."""

    name: str
    pipeline: Pipeline
    grid: dict[str, list[Any]]


def standard_classifiers(seed: int) -> list[Classifier]:
    """Six families, with grids small enough for some 100,000 rows in minutes on one core."""
    forest = RandomForestClassifier(n_estimators=60, max_samples=0.3, random_state=seed)
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.06, max_iter=120, early_stopping=False, random_state=seed
    )
    network = MLPClassifier((32,), learning_rate_init=0.003, tol=1e-3, random_state=seed)
    # An exact kernel SVM takes time quadratic in the rows; this approximation is linear.
    kernel = Nystroem(n_components=100, random_state=seed)
    svm = Pipeline([("scale", StandardScaler()), ("kernel", kernel), ("model", LinearSVC())])
    return [
        Classifier("multinomial logit", _scaled(LogisticRegression(C=float("inf"))), {}),
        Classifier("regularised logit", _scaled(LogisticRegression()), {"C": [0.001, 0.03, 1.0]}),
        Classifier("random forest", _scaled(forest), {"min_samples_leaf": [5, 25]}),
        Classifier("gradient boosting", _scaled(boosting), {"max_leaf_nodes": [8, 24]}),
        Classifier("neural network", _scaled(network), {"alpha": [0.003, 0.1]}),
        Classifier("SVM", svm.set_params(model__random_state=seed), {"C": [0.1, 1.0]}),
    ]


def _scaled(model: Any) -> Pipeline:
    return Pipeline([("scale", StandardScaler()), ("model", model)])
