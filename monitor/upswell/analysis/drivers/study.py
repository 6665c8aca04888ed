"""The study from end to end: score the posts, validate and grow the tree, describe it."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from upswell.analysis.classifiers import standard_classifiers
from upswell.analysis.comparison import Examples, Progress, compare, fitting
from upswell.analysis.drivers import associations
from upswell.analysis.drivers.evidence import Evidence, Question
from upswell.analysis.drivers.features import GROUP_SIZES, Feature, Share, TopicGroups, columns_of
from upswell.analysis.drivers.rules import Node, Rule, read_tree, rules_of
from upswell.analysis.drivers.tree import INNER_FOLDS, OUTER_FOLDS, Grower
from upswell.analysis.scores import Score
from upswell.analysis.subjects import Subjects

MOST_RULES = 12


@dataclass(frozen=True)
class Drivers:
    """What the study found. A negative post is one for which the target holds."""

    auc: float
    auc_by_fold: list[float]
    source: str
    target: str
    posts: int
    negative_share: float
    columns: list[str]
    balancing: str
    auc_by_balancing: dict[str, float]
    settings: dict[str, float]
    rules: list[Rule]
    tree: Node
    groups: dict[str, list[str]]
    topics: list[associations.TopicRisk]
    prevalence: list[associations.Difference]
    together: list[associations.Pair]
    models: list[Score]  # empty unless the comparison was asked for
    notes: list[str]


def study_drivers(
    evidence: Evidence,
    question: Question,
    subjects: Subjects,
    *,
    most_rules: int = MOST_RULES,
    grouped: bool = True,
    compared: bool = False,
    progress: Progress = lambda step, done, total: None,
) -> Drivers:
    sample, cases, names = evidence.sample, evidence.cases, subjects.names
    mix = subjects.proportions(sample.featuriser, sample.posts)
    traits = evidence.traits + ([evidence.length] if evidence.length else [])
    others = [column for trait in traits for column in columns_of(trait)]
    columns = np.column_stack([100 * mix.astype(float), *(values for _, values in others)])
    examples = Examples(columns, cases.astype(np.int64))
    grouping = TopicGroups(len(names), GROUP_SIZES if grouped else ())
    grower = Grower(grouping, most_rules, question.seed)
    with fitting():
        validation = grower.validate(examples, progress)
        progress("Growing the tree", OUTER_FOLDS, OUTER_FOLDS + 1)
        balancing, pipeline = grower.grow(examples)

    groups = pipeline["groups"].groups_
    features: list[Feature] = [Share(f"“{name}”") for name in names]
    features += [feature for feature, _ in others] + [Share(name) for name in groups]
    tree, leaves = read_tree(pipeline, features, columns, cases)
    main_topics = np.where(mix.max(axis=1) >= associations.MENTION, mix.argmax(axis=1), -1)
    return Drivers(
        auc=fmean(validation.chosen),
        auc_by_fold=validation.chosen,
        source=sample.source,
        target=str(question.target),
        posts=len(sample),
        negative_share=float(cases.mean()),
        columns=[trait.name for trait in traits],
        balancing=balancing,
        auc_by_balancing={name: fmean(aucs) for name, aucs in validation.by_balancing.items()},
        settings={key: getattr(pipeline["tree"], key) for key in ("ccp_alpha", "min_samples_leaf")},
        rules=rules_of(leaves, cases, evidence.traits, main_topics, names),
        tree=tree,
        groups={name: [names[n] for n in members] for name, members in groups.items()},
        topics=[
            associations.topic_risk(
                names[n], [name for name in groups if n in groups[name]], mix[:, n], cases
            )
            for n in pipeline["groups"].ranked_
        ],
        prevalence=associations.prevalence(names, mix, evidence.traits),
        together=associations.together(names, mix, cases),
        models=_compare(examples, grouping, question.seed, progress) if compared else [],
        notes=evidence.notes,
    )


def _compare(examples: Examples, groups: TopicGroups, seed: int, progress: Progress) -> list[Score]:
    """Other classifiers on a random fifth. Unbalanced, they would never predict a rare class."""
    rows = np.arange(len(examples.labels))
    fit, check = train_test_split(rows, test_size=0.2, stratify=examples.labels, random_state=seed)
    training = examples[fit]
    folds = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=seed)
    first = [("groups", groups), ("balance", RandomOverSampler(random_state=seed))]
    return compare(
        standard_classifiers(seed),
        training,
        examples[check],
        list(folds.split(training.features, training.labels)),
        wrap=lambda pipeline: Pipeline([*first, *pipeline.steps]),
        metric=balanced_accuracy_score,
        progress=progress,
    ).scores
