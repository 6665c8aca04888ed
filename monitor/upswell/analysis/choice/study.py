"""The study from end to end: read, describe, compare on the last fifth, predict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

import numpy as np
import polars as pl

from upswell.analysis.choice.chooser import Chooser
from upswell.analysis.choice.columns import Columns
from upswell.analysis.choice.purchases import encode
from upswell.analysis.choice.reading import PurchaseTable
from upswell.analysis.choice.shortlists import build_shortlists
from upswell.analysis.classifiers import Classifier, standard_classifiers
from upswell.analysis.comparison import Examples, Fold, Progress, compare
from upswell.analysis.scores import Score, score
from upswell.arrays import Floats
from upswell_connectors.errors import InputError

MIN_PURCHASES = 200  # fewer leave under 40 to test on
MAX_STUDIED = 50_000  # bounds fitting time; older purchases are still customers' history
# Shares of the studied purchases. Each fold fits on all before one cut and checks up to the next;
# everything after the last cut is held out.
CUTS = (0.35, 0.5, 0.65, 0.8)


@dataclass(frozen=True)
class ChoiceResult:
    """What the study found."""

    purchases: int
    skipped: int  # rows with no customer or no SKU
    customers: int
    customers_with_posts: int
    skus: int
    columns: Columns
    unused_columns: tuple[str, ...]
    training: int
    held_out: int
    held_out_from: datetime
    shortlisted: float  # share of held-out purchases on their shortlist: no model can do better
    models: list[Score]  # best in cross-validation first, then the vote
    baselines: list[Score]
    chosen: str  # the model or baseline that led in cross-validation; it makes the predictions
    predictions: pl.DataFrame  # customer, sku

    @property
    def vote_gain(self) -> float:
        """The vote's held-out accuracy, less that of the most accurate single model."""
        return self.models[-1].accuracy - max(model.accuracy for model in self.models[:-1])


def study_choice(
    table: PurchaseTable,
    topic_mix: pl.DataFrame | None = None,
    *,
    seed: int = 0,
    classifiers: Sequence[Classifier] | None = None,
    progress: Progress = lambda step, done, total: None,
) -> ChoiceResult:
    """Compare models of the next purchase, and predict each customer's.

    `topic_mix` has a row a post: `customer`, `created_at` and a proportion for each topic. A
    purchase sees only the posts before it. Raises `InputError` if there is too little to study.
    """
    count = len(table.frame)
    if count < MIN_PURCHASES:
        raise InputError(
            f"{table.path} has {count} purchases; the study needs at least {MIN_PURCHASES}. "
            "Export a longer period."
        )
    progress("Building histories", 0, 1)
    purchases = encode(table, topic_mix)
    first = max(0, count - MAX_STUDIED)
    studied = count - first
    cuts = _cuts(table, purchases.day[first:count])
    split = cuts[-1]
    _check_choices(table, first, first + split)

    shortlists = build_shortlists(purchases, first)
    known = Examples(shortlists.features[:studied], purchases.sku[first:count])
    training, held_out = known[:split], known[split:]
    folds: list[Fold] = [(np.arange(a), np.arange(a, b)) for a, b in pairwise(cuts)]
    comparison = compare(
        classifiers or standard_classifiers(seed),
        training,
        held_out,
        folds,
        wrap=Chooser,
        progress=progress,
    )

    progress("Predicting", 1, 1)
    rules = {"same as last time": shortlists.last, "recent favourite": shortlists.favourite}
    checked = slice(cuts[0], split)
    baselines = [
        replace(
            score(name, guesses[split:studied], held_out.labels, training.labels),
            cross_validated=float(np.mean(guesses[checked] == known.labels[checked])),
        )
        for name, guesses in rules.items()
    ]
    chosen = max(comparison.scores + baselines, key=lambda each: each.cross_validated or 0).name
    if chosen in rules:
        upcoming = rules[chosen][studied:]
    else:
        upcoming = comparison.predict(known, shortlists.features[studied:])
    return ChoiceResult(
        purchases=count,
        skipped=table.skipped,
        customers=len(purchases.next_customers),
        customers_with_posts=0 if topic_mix is None else topic_mix["customer"].n_unique(),
        skus=len(purchases.sku_names),
        columns=table.columns,
        unused_columns=table.unused,
        training=split,
        held_out=studied - split,
        held_out_from=table.frame["created_at"][first + split],
        shortlisted=float((held_out.labels == held_out.features[:, :, 0].T).any(axis=0).mean()),
        models=comparison.scores,
        baselines=baselines,
        chosen=chosen,
        predictions=pl.DataFrame(
            {"customer": purchases.next_customers, "sku": np.take(purchases.sku_names, upcoming)}
        ),
    )


def _cuts(table: PurchaseTable, days: Floats) -> list[int]:
    """Row numbers that divide the purchases without parting those made at the same moment."""
    wanted = days[(np.array(CUTS) * len(days)).astype(int)]
    cuts = sorted(set(np.searchsorted(days, wanted).tolist()) - {0})
    if len(cuts) < 2:
        raise InputError(
            f"{table.path}: column {table.columns.time!r} has too few different times to split "
            "into earlier and later purchases. Export a longer period, or exact times."
        )
    return cuts


def _check_choices(table: PurchaseTable, first: int, split: int) -> None:
    training = table.frame[first:split]
    if training["sku"].n_unique() < 2:
        raise InputError(
            f"{table.path}: column {table.columns.sku!r} is {training['sku'][0]!r} throughout the "
            "training period, so there is no choice to learn. Name another column with --sku."
        )
    for name, column in (("sku", table.columns.sku), ("customer", table.columns.customer)):
        if table.frame[name].is_unique().all():
            raise InputError(
                f"{table.path}: no value of column {column!r} occurs twice, so there is no history "
                f"to learn from. Name another column with --{name}."
            )
