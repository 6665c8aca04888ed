"""A model's topics as the analyst sees them: named, merged, rid of noise, perhaps in themes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from upswell.analysis.online import train
from upswell.analysis.sample import Sample
from upswell.arrays import Floats
from upswell.pipeline.describe import describe
from upswell.pipeline.features import Featuriser
from upswell.records import FIRST_FIT_POSTS, UNASSIGNED, Topic
from upswell.store import counts, models, topics
from upswell.store.database import Store
from upswell.topics.model import Model
from upswell_connectors.errors import InputError


@dataclass(frozen=True)
class Subjects:
    """Each subject is one or more of the model's topics."""

    model: Model
    names: list[str]
    topic_ids: list[int | None]  # what each is counted as; None for a theme
    members: Floats  # (model topic, subject): 1 where the topic belongs to it

    def proportions(self, featuriser: Featuriser, posts: pl.DataFrame) -> Floats:
        """A row for each post. It sums to less than 1 where the post is partly noise."""
        corpus = featuriser.of(posts).centred(self.model.mean)
        return self.model.score(corpus).proportions @ self.members


def published(store: Store, source: str, themes: bool = False) -> Subjects:
    with store.read() as connection:
        arrays = models.published(connection)
        known, merges = topics.read(connection), counts.counted_as(connection)
    if not arrays:
        raise InputError(
            f"{source} has no topics yet: they need at least {FIRST_FIT_POSTS} posts. "
            "Run `upswell replay` first, or name another --state."
        )
    subjects = subjects_of(Model.from_arrays(arrays), known, merges, themes)
    if not subjects.names:
        raise InputError(f"Every topic of {source} is marked as noise. Restore some first.")
    if themes and None not in subjects.topic_ids:
        raise InputError(
            f"--themes: no topic of {source} has a theme. See `upswell topics --help`."
        )
    return subjects


def learned(sample: Sample, count: int | None, seed: int) -> Subjects:
    """Topics learned and labelled from the sample's text alone."""
    model = train(sample.featuriser, sample.posts, count, seed)
    if not len(model.topic_ids):
        raise InputError(
            f"{sample.source}: the posts hold no words to learn topics from. "
            "Name the column with their text: --map text=COLUMN."
        )
    known = {topic_id: Topic(topic_id, "learned", 0) for topic_id in model.topic_ids.tolist()}
    known |= {t.topic_id: t for t in describe(sample.featuriser, model, sample.posts, known)}
    return subjects_of(model, known, {})


def subjects_of(
    model: Model, known: Mapping[int, Topic], merges: Mapping[int, int], themes: bool = False
) -> Subjects:
    columns: dict[tuple[str, int | None], list[int]] = defaultdict(list)
    for column, topic_id in enumerate(model.topic_ids.tolist()):
        if (counted := merges.get(topic_id, topic_id)) != UNASSIGNED:
            theme = known[counted].theme if themes else None
            columns[(theme, None) if theme else (known[counted].title, counted)].append(column)
    members = np.zeros((len(model.topic_ids), len(columns)), np.float32)
    for subject, group in enumerate(columns.values()):
        members[group, subject] = 1
    uses = Counter(name for name, _ in columns)
    names = [f"{name} ({n})" if n and uses[name] > 1 else name for name, n in columns]
    return Subjects(model, names, [topic_id for _, topic_id in columns], members)
