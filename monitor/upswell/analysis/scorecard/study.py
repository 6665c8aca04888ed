"""The scorecard from end to end: split, fit each method at each count, judge, recommend."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
import polars as pl

from upswell.analysis.comparison import Progress, fitting
from upswell.analysis.sample import Sample
from upswell.analysis.scorecard import measures
from upswell.analysis.scorecard.advice import Advice, recommend
from upswell.analysis.scorecard.documents import Documents, Reader
from upswell.analysis.scorecard.judge import Card, Judge
from upswell.analysis.scorecard.methods import METHODS, ONLINE, Fitted, from_subjects, online_lda
from upswell.analysis.subjects import Subjects
from upswell.arrays import Ints
from upswell.pipeline.features import authors_of
from upswell.pipeline.fitting import SETTLED_POSTS
from upswell.settings import MOST_TOPICS
from upswell.topics.seeding import topics_for
from upswell_connectors.errors import InputError

LIVE, PUBLISHED = "live model", "published model"
LEAST_POSTS = 100
TRAINING_SHARE = 0.8
RESAMPLED_SHARE = 0.8  # without replacement: repeated posts would be clusters to HDBSCAN
MOST_ASKED = MOST_TOPICS - 100  # all that `topics.count` allows
_LEAST_WORDS = 20
_LEAST_LABELLED = 10
_COMPARED = (0.5, 1, 2)  # multiples of the count that the monitor would start from
_ONLINE_ONLY = (0.25, 0.75, 1.5, 3)  # it is cheap, and it is the one to be advised on

Pool = Literal["author", "day"]
Method = Callable[[Documents, Any, int], Fitted]


@dataclass(frozen=True)
class Plan:
    """What to compare. Anything left out is chosen from the posts."""

    methods: Sequence[str] = tuple(METHODS)
    counts: Sequence[int] = ()
    labels: str | None = None
    pool: Pool | None = None
    live_count: int | None = None  # the `topics.count` setting
    seed: int = 0


@dataclass(frozen=True)
class Scorecard:
    source: str
    posts: int
    training: int
    held_out: int
    held_out_from: datetime | None  # None where the posts have no times, and were split at random
    words: int
    labels: int | None  # how many different ones
    pool: Pool | None
    baseline_perplexity: float | None
    models: list[Card]
    recommendation: Advice
    notes: tuple[str, ...]


def study_topics(
    sample: Sample,
    plan: Plan,
    published: Subjects | None = None,
    progress: Progress = lambda step, done, total: None,
) -> Scorecard:
    """Raises InputError if the posts cannot support the plan."""
    sample.require(LEAST_POSTS)
    cut = int(TRAINING_SHARE * len(sample))
    labels = _labels(sample, plan.labels, cut) if plan.labels else None
    kinds = None if labels is None else labels.drop_nulls().n_unique()
    reader = Reader.of(sample.featuriser, sample.posts[:cut])
    if len(reader.words) < _LEAST_WORDS:
        raise InputError(
            f"{sample.source}: only {len(reader.words)} words are used by several people, too few "
            "for topics. Give more posts, or name their text with --map text=COLUMN."
        )
    training = replace(reader.read(sample.posts[:cut]), pools=_pools(sample, plan.pool, cut))
    held_out = reader.read(sample.posts[cut:])
    kept = np.random.default_rng(plan.seed).permutation(cut)[: int(RESAMPLED_SHARE * cut)]
    resample = training.take(np.sort(kept))
    runs = _runs(plan, cut, resample, kinds)
    judge = Judge(training, held_out, None if labels is None else labels[cut:], plan.seed)

    def run(name: str, method: Method, count: int | None) -> Card:
        began = time.process_time()
        fitted = method(training, count, plan.seed)
        seconds = time.process_time() - began
        again = (method(training, count, plan.seed ^ 1), method(resample, count, plan.seed))
        top = measures.top_words(fitted.weights)
        seeds, resamples = (measures.stability(top, measures.top_words(f.weights)) for f in again)
        card = judge.card(name, count, fitted)
        return replace(card, seed_stability=seeds, resample_stability=resamples, seconds=seconds)

    cards = []
    with fitting():
        if published:
            card = judge.card(PUBLISHED, None, from_subjects(published, reader))
            cards.append(replace(card, seen_held_out=True))
        for done, (name, method, count) in enumerate(runs):
            progress(f"{name}, {count} topics" if count else name, done, len(runs))
            cards.append(run(name, method, count))
    first_held_out = sample.calendar.local(sample.posts["created_at"][cut])
    return Scorecard(
        source=sample.source,
        posts=len(sample),
        training=cut,
        held_out=len(held_out),
        held_out_from=first_held_out if sample.timed else None,
        words=len(reader.words),
        labels=kinds,
        pool=plan.pool,
        baseline_perplexity=(baseline := judge.baseline_perplexity()),
        models=cards,
        recommendation=recommend([card for card in cards if card.name == ONLINE], baseline),
        notes=sample.notes,
    )


def _runs(
    plan: Plan, posts: int, smallest: Documents, labels: int | None
) -> list[tuple[str, Method, int | None]]:
    """The live model, the online LDA at many counts, and the other methods at a few."""
    documents, words = smallest.pooled().shape
    most = min(topics_for(posts, MOST_ASKED), documents, words - 1)
    if max([2, *plan.counts]) > most:
        pooled = f", in {documents:,} documents after --pool {plan.pool}," if plan.pool else ""
        raise InputError(
            f"--topics {max([2, *plan.counts])}: {posts:,} training posts{pooled} with {words:,} "
            f"words in common support {most} topics at most. Ask for fewer, or give more posts."
        )
    usual = topics_for(min(posts, SETTLED_POSTS), None)
    compared = [round(usual * factor) for factor in _COMPARED]
    finer = [round(usual * factor) for factor in _COMPARED + _ONLINE_ONLY]
    for counts in (compared, finer) if labels else ():
        counts[int(np.abs(np.log(np.divide(counts, labels or 1))).argmin())] = labels or 1
    runs: list[tuple[str, Method, int | None]] = [(LIVE, online_lda, plan.live_count)]
    for key, (name, method) in METHODS.items():
        if key in plan.methods or name == ONLINE:
            wanted = plan.counts or (finer + compared if name == ONLINE else compared)
            runs += [(name, method, n) for n in np.unique(np.clip(wanted, 2, most)).tolist()]
    return runs


def _labels(sample: Sample, name: str, cut: int) -> pl.Series:
    labels = sample.answers(name, "--labels")
    held_out = labels[cut:].drop_nulls()
    if len(held_out) < _LEAST_LABELLED:
        problem = (
            f"labels only {len(held_out)} of the held-out posts, and {_LEAST_LABELLED} are needed"
        )
    elif held_out.n_unique() == 1:
        problem = f"has one class in the held-out posts, {held_out[0]!r}"
    elif labels.drop_nulls().is_unique().all():
        problem = "has a different value for every post"
    else:
        return labels
    raise InputError(f"--labels: column {name!r} {problem}. Name a column that groups the posts.")


def _pools(sample: Sample, pool: Pool | None, cut: int) -> Ints | None:
    posts = sample.posts[:cut]
    if pool is None:
        return None
    if pool == "author" and posts["author"].count():
        return authors_of(posts)
    if pool == "day" and sample.timed:
        return posts.select(sample.calendar.days(pl.col("created_at"))).to_series().to_numpy()
    field = "author" if pool == "author" else "created_at"
    raise InputError(
        f"--pool {pool}: the posts of {sample.source} have no {field}. "
        f"Name its column with --map {field}=COLUMN, or leave --pool out."
    )
