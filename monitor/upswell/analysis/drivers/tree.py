"""A pruned decision tree, with every choice that looks at the target made inside the folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier

from upswell.analysis.comparison import Examples, Progress
from upswell.analysis.drivers.features import TopicGroups

OUTER_FOLDS, INNER_FOLDS = 5, 3
LEAST_CASES = 20  # of each class: an inner fold then still has the six that SMOTE needs
BALANCINGS = ("none", "random oversampling", "SMOTE")  # ties go to the simplest
_LEAF_SHARES = (0.01, 0.04)
_LEAST_LEAF = 10  # posts
_PRUNING = (0.001, 0.004, 0.015)  # bits that a split must gain, per post
# And in all. The best of many splits on noise seldom gains this much.
_LEAST_BITS = 10.0


@dataclass(frozen=True)
class Validation:
    """AUC on each outer fold."""

    chosen: list[float]  # with the balancing, too, chosen by the inner folds
    by_balancing: dict[str, list[float]]


@dataclass(frozen=True)
class Grower:
    groups: TopicGroups
    most_rules: int
    seed: int

    def validate(self, examples: Examples, progress: Progress) -> Validation:
        chosen, by_balancing = [], {name: list[float]() for name in BALANCINGS}
        folds = StratifiedKFold(OUTER_FOLDS, shuffle=True, random_state=self.seed)
        for done, (fit, check) in enumerate(folds.split(examples.features, examples.labels)):
            progress("Cross-validating", done, OUTER_FOLDS + 1)
            searches, unseen = self._searches(examples[fit]), examples[check]
            for name, search in searches.items():
                chances = search.predict_proba(unseen.features)[:, 1]
                by_balancing[name].append(float(roc_auc_score(unseen.labels, chances)))
            chosen.append(by_balancing[_best(searches)][-1])
        return Validation(chosen, by_balancing)

    def grow(self, examples: Examples) -> tuple[str, Pipeline]:
        """The best balancing, and its tuned pipeline, fitted on all the examples."""
        searches = self._searches(examples)
        return (name := _best(searches)), searches[name].best_estimator_

    def _searches(self, examples: Examples) -> dict[str, GridSearchCV]:
        samplers: list[Any] = [
            "passthrough",
            RandomOverSampler(random_state=self.seed),
            SMOTE(random_state=self.seed),
        ]
        tree = DecisionTreeClassifier(
            criterion="entropy", max_leaf_nodes=self.most_rules, random_state=self.seed
        )
        leaves = {max(_LEAST_LEAF, round(share * len(examples.labels))) for share in _LEAF_SHARES}
        pruning = {max(bits, _LEAST_BITS / len(examples.labels)) for bits in _PRUNING}
        grid = {
            "tree__ccp_alpha": sorted(pruning, reverse=True),
            "tree__min_samples_leaf": sorted(leaves, reverse=True),
        }
        folds = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=self.seed)
        searches = {}
        for name, sampler in zip(BALANCINGS, samplers, strict=True):
            # Scaled for SMOTE, whose neighbours would otherwise be chosen by the widest column.
            steps = {"groups": self.groups, "scale": MinMaxScaler(), "balance": sampler}
            pipeline = Pipeline([*steps.items(), ("tree", tree)])
            search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=folds, error_score="raise")
            searches[name] = search.fit(examples.features, examples.labels)
        return searches


def _best(searches: dict[str, GridSearchCV]) -> str:
    return list(searches)[int(np.argmax([search.best_score_ for search in searches.values()]))]
