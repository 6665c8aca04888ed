"""Narrow topics: born of a find that no topic explains, and redrawn as their posts come in."""

from dataclasses import replace

import numpy as np

from upswell.arrays import Ints
from upswell.pipeline.describe import TYPICAL_POSTS, label_for
from upswell.pipeline.features import Featuriser, authors_of
from upswell.pipeline.modeller import Modeller
from upswell.pipeline.recount import Movable
from upswell.settings import MOST_TOPICS
from upswell.store import posts
from upswell.store.database import Store
from upswell.text.corpus import NO_TERM, Signature
from upswell.topics.labels import top_words
from upswell.topics.model import Model
from upswell.trends.neighbours import sharp_outline
from upswell.trends.surprise import LEAST_POSTS
from upswell.trends.window import Window

_MOST_READ = 300
_ROUNDING = 0.01  # of a cosine, so that no post at the very edge is left out of a recount


class Births:
    def __init__(self, store: Store, featuriser: Featuriser, modeller: Modeller) -> None:
        self._store, self._featuriser, self._modeller = store, featuriser, modeller

    def is_narrow(self, topic_id: int | None) -> bool:
        model = self._modeller.catalogue.model
        return model is not None and topic_id in model.topic_ids[model.narrow].tolist()

    def give_birth(self, signature: Signature, rows: Ints, window: Window) -> int | None:
        """The new topic's id, or None if the model is full."""
        if len(self._modeller.learner.topic_ids) >= MOST_TOPICS:
            return None
        topic = self._modeller.catalogue.add("born", window.now)
        self.draw(topic.topic_id, signature, rows, window)
        return topic.topic_id

    def draw(self, topic_id: int, signature: Signature, rows: Ints, window: Window) -> None:
        """Make a topic of the posts that are like these, and have its history recounted."""
        if signature.term == NO_TERM:
            sharp, inside = sharp_outline(window, signature.direction, int(rows.min()))
            if len(inside) >= LEAST_POSTS:
                signature, rows = sharp, inside
        modeller, catalogue = self._modeller, self._modeller.catalogue
        model, members = catalogue.model, window.take(rows)
        assert model is not None
        with self._store.read() as connection:
            group = posts.fetch(connection, window.keys(rows[:_MOST_READ]), posts.READABLE)
        # Only the learner takes in its new words. In the published model they would move other
        # posts too, and every post would need recounting.
        lexicon = self._featuriser.lexicon
        learner = modeller.vocabulary.grow(
            modeller.learner, lexicon, lexicon.split(group["text"]), authors_of(group)
        )
        modeller.learner = learner = learner.with_topic(topic_id, members, signature)
        movable = _movable(model, topic_id, signature, window)
        catalogue.propose(model.with_topic(topic_id, members, signature), "birth", movable=movable)
        topic, words = catalogue.topics[topic_id], top_words(learner, learner.column(topic_id))
        taken = {
            t.label for t in catalogue.topics.values() if t.status == "active" and t is not topic
        }
        label = label_for(self._featuriser, model, group, signature.direction, taken, topic.label)
        typical = posts.keys_of(group.head(TYPICAL_POSTS))
        label = label or ", ".join(words[:3])
        catalogue.update([replace(topic, label=label, words=tuple(words), typical=typical)])


def _movable(model: Model, topic_id: int, signature: Signature, window: Window) -> Movable:
    """A narrow topic can only gain or lose the posts inside its new signature or its old one."""
    edges = [signature]
    if topic_id in model.topic_ids:
        edges.append(model.signature(model.column(topic_id)))
    held = window.corpus(window.start, window.end)
    near = np.any([replace(s, reach=s.reach - _ROUNDING).matches(held) for s in edges], axis=0)
    return Movable(window.keys(window.start + np.flatnonzero(near)), window.sampled_ticks())
