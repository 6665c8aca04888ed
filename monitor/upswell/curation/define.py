"""Define a topic from a few phrases or example posts. It is narrow, so learning never moves it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.calendar import moment_of
from upswell.curation.edits import theme_for, tidy
from upswell.curation.outcome import SAMPLE_POSTS, Outcome, introduce
from upswell.curation.revision import Revision, revise
from upswell.curation.signature import signature_of
from upswell.records import Topic
from upswell.settings import MOST_TOPICS
from upswell.store import changes, search
from upswell.store.changes import Change, Detail
from upswell.store.database import Store
from upswell.text.corpus import Corpus
from upswell.topics.model import Model
from upswell_connectors.errors import InputError

MOST_SEEDS = 50


@dataclass(frozen=True)
class Definition:
    name: str
    phrases: Sequence[str] = ()
    example_ids: Sequence[str] = ()
    theme: str | None = None
    reach: float | None = None  # the least cosine; by default it is drawn from the posts


def define(store: Store, now: datetime, wanted: Definition, *, dry_run: bool = False) -> Outcome:
    phrases = [tidy(phrase, "phrase") for phrase in wanted.phrases]
    wanted = replace(wanted, name=tidy(wanted.name, "name"), phrases=phrases)
    if not 0 < len(phrases) + len(wanted.example_ids) <= MOST_SEEDS:
        raise InputError(f"Give from 1 to {MOST_SEEDS} of --phrase and --example.")
    return revise(store, partial(_define, now, wanted, dry_run))


def _define(now: datetime, wanted: Definition, dry_run: bool, revision: Revision) -> Outcome:
    model, featuriser = revision.model, revision.featuriser
    require_room(model, 1)
    with revision.store.read() as connection:
        examples = _examples(connection, wanted.example_ids)
        sample = search.spread(connection, SAMPLE_POSTS)
        theme = None if wanted.theme is None else theme_for(connection, wanted.theme)
    seeds = seed_corpus(revision, [*wanted.phrases, *examples])
    phrases, exemplars = np.split(np.arange(len(seeds)), [len(wanted.phrases)])
    corpus = featuriser.of(sample).centred(model.mean)
    signature = signature_of(seeds.take(phrases), seeds.take(exemplars), corpus)
    if wanted.reach is not None:
        signature = replace(signature, reach=wanted.reach)
    members = corpus.take(np.flatnonzero(signature.matches(corpus)))
    topic = Topic(
        revision.catalogue.next_id, "defined", revision.now, name=wanted.name, theme=theme
    )

    def edit(model: Model) -> Model:
        return model.with_topic(topic.topic_id, members if len(members) else seeds, signature)

    def log(connection: Connection) -> Change:
        summary = f"Defined topic {topic.topic_id}" + " from example posts" * bool(examples)
        detail = Detail("define", [topic.topic_id], wording=[wanted.name, *wanted.phrases])
        return changes.add(connection, moment_of(now), summary, detail)

    made = introduce(revision, edit(model), [topic], sample, corpus)
    change = None if dry_run else revision.publish(edit, "define", log)
    return Outcome(made, sample.height, round(signature.reach, 3), change)


def require_room(model: Model, more: int) -> None:
    if len(model.topic_ids) + more > MOST_TOPICS:
        raise InputError(f"A model holds at most {MOST_TOPICS} topics. Undo a split or definition.")


def seed_corpus(revision: Revision, texts: list[str]) -> Corpus:
    seeds = revision.featuriser.of_texts(texts).centred(revision.model.mean)
    for text, terms in zip(texts, seeds.terms, strict=True):
        if not len(terms):
            raise InputError(f"{text!r} has no word that names a subject. Give one that does.")
    return seeds


def _examples(connection: Connection, ids: Sequence[str]) -> list[str]:
    found = search.with_ids(connection, ids).drop_nulls("text").unique(["id", "text"])
    for post_id in ids:
        if (count := found.filter(pl.col("id") == post_id).height) != 1:
            why = f"{count} posts have it. Give its words as a --phrase"
            why = why if count else "no stored text has that id. `upswell search` shows ids"
            raise InputError(f"--example {post_id}: {why}.")
    return found.sort("id")["text"].to_list()
