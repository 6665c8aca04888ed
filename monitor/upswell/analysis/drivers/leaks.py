"""Finds a column that gives the target away, such as a second copy of the rating."""

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from upswell.analysis.drivers.traits import Trait
from upswell.analysis.drivers.tree import INNER_FOLDS, LEAST_CASES
from upswell.arrays import Flags, Floats
from upswell_connectors.errors import InputError

GIVEN_AWAY = 0.95  # AUC from one column alone, which no fact about customers reaches


def refuse_leak(trait: Trait, cases: Flags, target: str) -> None:
    """A column may tell by its values, or merely by being filled in."""
    known = trait.values.is_not_null().to_numpy()
    if trait.numeric:
        columns = trait.values.rank("dense").to_numpy()[:, None]
    else:
        columns = np.column_stack([known, *(rows for _, rows in trait.groups())])
    auc = max(_auc(columns, cases), _auc(columns[known], cases[known]), _auc(known[:, None], cases))
    if auc >= GIVEN_AWAY:
        raise InputError(
            f"Column {trait.name!r} gives the target ({target}) away: alone it predicts it with "
            f"AUC {auc:.2f}, so the rules would say nothing else. "
            f"Leave it out with --ignore {trait.name!r}."
        )


def _auc(columns: Floats | Flags, cases: Flags) -> float:
    if min(cases.sum(), (~cases).sum()) < LEAST_CASES:
        return 0
    tree = DecisionTreeClassifier(max_leaf_nodes=32, min_samples_leaf=5, random_state=0)
    folds = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=0)
    return float(cross_val_score(tree, columns, cases, scoring="roc_auc", cv=folds).mean())
