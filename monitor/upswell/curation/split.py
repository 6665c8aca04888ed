"""Split a topic into parts, and join them again.

The parts are of the same kind as the whole. Those of a learned topic go on learning, since narrow
ones would take their neighbours' posts and drop their own outliers. Their origin is "defined", so
the monitor never merges them back. Their counts sum to the whole's, so joining them restores it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

import numpy as np
from sqlalchemy import Connection

from upswell.arrays import Floats, Ints, unit
from upswell.calendar import moment_of
from upswell.curation.define import require_room, seed_corpus
from upswell.curation.edits import named, require_active, tidy
from upswell.curation.outcome import SAMPLE_POSTS, Outcome, introduce
from upswell.curation.revision import Revision, revise
from upswell.records import Topic
from upswell.store import changes, search
from upswell.store.changes import Change, Detail
from upswell.store.database import Store
from upswell.text.corpus import OUT_OF_REACH, Corpus
from upswell.text.vectors import cosines
from upswell.topics.model import EVERYWHERE, Model
from upswell.topics.seeding import seed
from upswell.views.topics import find_topic
from upswell_connectors.errors import InputError

MOST_PARTS = 12
_LEAST_POSTS = 5  # in each part
_TRIES = 5
_STRAYS = 0.02  # of a narrow topic's posts, which its parts need not reach


@dataclass(frozen=True)
class Division:
    topic_id: int
    parts: int = 2
    around: Sequence[str] = ()  # phrases that the first parts start from
    seed: int = 0


def split(store: Store, now: datetime, wanted: Division, *, dry_run: bool = False) -> Outcome:
    around = [tidy(phrase, "phrase") for phrase in wanted.around]
    wanted = replace(wanted, around=around, parts=max(wanted.parts, len(around)))
    if not 2 <= wanted.parts <= MOST_PARTS:
        raise InputError(f"A topic splits into 2 to {MOST_PARTS} parts, not {wanted.parts}.")
    return revise(store, partial(_split, now, wanted, dry_run))


def _split(now: datetime, wanted: Division, dry_run: bool, revision: Revision) -> Outcome:
    catalogue, model = revision.catalogue, revision.model
    whole = find_topic(catalogue.topics, wanted.topic_id)
    require_active(whole, "split")
    require_room(model, wanted.parts - 1)
    if merged := [t.topic_id for t in catalogue.topics.values() if t.counted_as == whole.topic_id]:
        raise InputError(
            f"Topic {whole.topic_id} also counts {named(merged)}. Undo that merge first: "
            "`upswell topics log` shows it."
        )
    with revision.store.read() as connection:
        sample = search.spread(connection, SAMPLE_POSTS, whole.topic_id)
    corpus = revision.featuriser.of(sample).centred(model.mean)
    known = unit(seed_corpus(revision, list(wanted.around)).vectors.astype(np.float32))
    groups = _groups(corpus, known, wanted)
    ids = list(range(catalogue.next_id, catalogue.next_id + wanted.parts))
    edit = partial(_divided, topic_id=whole.topic_id, ids=ids, posts=corpus, groups=groups)
    reach = float(model.reaches[model.column(whole.topic_id)])

    def log(connection: Connection) -> Change:
        detail = Detail("split", ids, [whole.topic_id, reach], list(wanted.around))
        summary = f"Split topic {whole.topic_id} into {named(ids)}"
        return changes.add(connection, moment_of(now), summary, detail)

    parts = [Topic(topic_id, "defined", revision.now, theme=whole.theme) for topic_id in ids]
    made = introduce(revision, edit(model), parts, sample, corpus)
    catalogue.close(whole.topic_id)
    change = None if dry_run else revision.publish(edit, "split", log)
    return Outcome(made, sample.height, change=change)


def _groups(posts: Corpus, known: Floats, wanted: Division) -> Ints:
    """Each post's part: the tightest of a few k-means runs that leaves no part nearly empty."""
    vectors, rng = unit(posts.vectors.astype(np.float32)), np.random.default_rng(wanted.seed)
    runs = []
    for _ in range(_TRIES if len(posts) >= _LEAST_POSTS * wanted.parts else 0):
        closeness = vectors @ seed(vectors, known, wanted.parts, rng).T
        groups = closeness.argmax(axis=1)
        if np.bincount(groups, minlength=wanted.parts).min() >= _LEAST_POSTS:
            runs.append((closeness.max(axis=1).sum(), groups))
    if not runs:
        raise InputError(
            f"Topic {wanted.topic_id}'s {len(posts):,} stored posts do not make {wanted.parts} "
            f"different parts of {_LEAST_POSTS} or more. Ask for fewer parts, or other phrases."
        )
    best: Ints = max(runs, key=lambda run: run[0])[1]
    return best


def _divided(model: Model, topic_id: int, ids: list[int], posts: Corpus, groups: Ints) -> Model:
    column, rest = model.column(topic_id), model.without(topic_id)
    shares = np.bincount(groups) / len(groups)
    slots = model.slots(posts.terms.values)
    used = np.tile(shares, (len(model.terms), 1))  # one post's worth, for a term the sample lacks
    np.add.at(used, (slots[slots >= 0], groups[posts.terms.owners()][slots >= 0]), 1)
    counts = model.counts[:, [column]] * used / used.sum(axis=1, keepdims=True)
    sums = np.array([posts.vectors[groups == k].sum(axis=0, dtype=float) for k in range(len(ids))])
    sums *= np.linalg.norm(model.sums[column]) / np.linalg.norm(sums.sum(axis=0))
    sums += shares[:, None] * (model.sums[column] - sums.sum(axis=0))
    reaches = np.full(len(ids), model.reaches[column])
    if EVERYWHERE < reaches[0] < OUT_OF_REACH:
        near = cosines(posts.vectors, model.centroids[[column]])[:, 0] >= reaches[0]
        for k, closeness in enumerate(cosines(posts.vectors, unit(sums)).T):
            if (mine := near & (groups == k)).any():
                reaches[k] = np.quantile(closeness[mine], _STRAYS)
    return replace(
        rest,
        topic_ids=np.append(rest.topic_ids, ids),
        counts=np.column_stack([rest.counts, counts.astype(np.float32)]),
        sums=np.vstack([rest.sums, sums.astype(np.float32)]),
        sizes=np.append(rest.sizes, (model.sizes[column] * shares).astype(np.float32)),
        reaches=np.append(rest.reaches, reaches),
        markers=np.append(rest.markers, [model.markers[column]] * len(ids)),
        firm=np.append(rest.firm, [model.firm[column]] * len(ids)),
    )


def joined(model: Model, ids: Sequence[int], topic_id: int, reach: float) -> Model:
    """The model with these parts as one topic again, and with what they have learned since."""
    for part in ids[1:]:
        model = model.merged(part, ids[0])
    whole = model.topic_ids == ids[0]
    return replace(
        model,
        topic_ids=np.where(whole, topic_id, model.topic_ids),
        reaches=np.where(whole, np.float32(reach), model.reaches),
    )
