"""When the LDA learns, when it publishes, and how topics are born, merged and retired."""

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.calendar import DAY
from upswell.pipeline.catalogue import Catalogue
from upswell.pipeline.describe import describe
from upswell.pipeline.features import Featuriser, authors_of
from upswell.pipeline.fitting import SETTLED_POSTS, fit
from upswell.pipeline.progress import Progress
from upswell.records import UNASSIGNED
from upswell.settings import TopicSettings
from upswell.store import counts, models, posts
from upswell.store import topics as topic_store
from upswell.store.database import Store
from upswell.topics import learning
from upswell.topics.model import Model
from upswell.topics.vocabulary import Vocabulary
from upswell.trends.drift import FitHistory
from upswell.trends.window import HISTORY, Window

LEARNED_PER_DAY = 2 * learning.MINIBATCH
_LEARNING_DELAY = DAY  # so that a source that delivers once a day is learned too
# A recount is worth its cost once the learner fits unseen posts this much better.
_WORTHWHILE_GAIN = 0.01
_WORTHWHILE_MOVES = 0.05
_CHEAP_RECOUNT = 50_000  # posts; with more, a merge waits for a publication that is due anyway
_DESCRIBE_EVERY_WEEKS = 8  # before the typical posts' text expires


class Modeller:
    """The learner moves continuously; counts come only from what it has the catalogue publish."""

    def __init__(
        self,
        store: Store,
        settings: TopicSettings,
        featuriser: Featuriser,
        progress: Progress,
        connection: Connection,
    ) -> None:
        self._store, self._settings, self._featuriser = store, settings, featuriser
        self._progress = progress
        self.catalogue = Catalogue(store, featuriser, connection)
        arrays = models.learner_snapshot(connection)
        nothing = Model.empty(np.zeros(featuriser.encoder.dimensions, np.float32))
        self.learner = self._saved = Model.from_arrays(arrays) if arrays else nothing
        self.vocabulary = Vocabulary.from_arrays(arrays) if arrays else Vocabulary()

    @property
    def settled(self) -> bool:
        return self._progress.next_fit_posts > SETTLED_POSTS

    def fit(self, protected: set[int]) -> None:
        """Fit the topics to the latest posts, and count the whole history with them."""
        progress, sample = self._progress, self._sample()
        first_id, seed = self.catalogue.next_id, [self._settings.seed, progress.next_fit_posts]
        model, self.vocabulary = fit(
            self._featuriser, self.learner, sample, self._settings.count, first_id, seed
        )
        for _ in range(int(np.sum(model.topic_ids >= first_id))):
            self.catalogue.add("learned", progress.now)
        self.learner = model
        while progress.next_fit_posts <= sample.height:
            progress.next_fit_posts *= 2
        progress.learned_until, progress.fit = progress.now, FitHistory()
        self._publish("fit", protected, sample)

    def learn(self, window: Window) -> None:
        """Learn from the posts of the days that have passed, once they fill a minibatch."""
        progress, published = self._progress, self.catalogue.model
        until = progress.now - _LEARNING_DELAY
        first, last = window.row_at(progress.learned_until), window.row_at(until)
        overdue = first < last and until - window.times[first] >= HISTORY // 2
        if published is None or (last - first < learning.MINIBATCH and not overdue):
            return
        rows = np.linspace(first, last - 1, min(last - first, LEARNED_PER_DAY)).astype(np.int64)
        with self._store.read() as connection:
            sample = posts.fetch(connection, window.keys(rows), posts.READABLE)
        features = self._featuriser.of(sample)
        lexicon, authors = self._featuriser.lexicon, authors_of(sample)
        self.learner = self.vocabulary.grow(self.learner, lexicon, features.words, authors)
        corpus = features.centred(published.mean)
        for part in np.array_split(
            np.arange(len(corpus)), max(1, round(len(corpus) / learning.MINIBATCH))
        ):
            minibatch = corpus.take(part)
            self.learner, fresh = learning.update(self.learner, minibatch)
            stale = published.score(minibatch)
            progress.compared += len(minibatch)
            progress.moved += int(np.sum(fresh.topic_ids != stale.topic_ids))
            progress.gain += float(np.sum(fresh.fit - stale.fit, dtype=np.float64))
            progress.fit.add(stale.fit, stale.topic_ids == UNASSIGNED)
        progress.learned_until = until

    def close_week(self, week: int, protected: set[int], window: Window) -> None:
        """Publish the learner if it has become a better ruler, or topics merge or retire."""
        progress, model = self._progress, self.catalogue.model
        if model is None:
            return
        retired = self._retire(week, protected)
        better = (
            progress.compared >= learning.MINIBATCH
            and progress.gain >= _WORTHWHILE_GAIN * progress.compared
            and progress.moved >= _WORTHWHILE_MOVES * progress.compared
        )
        merging = len(window) <= _CHEAP_RECOUNT and self._merged(protected)[1]
        if retired or better or merging:
            self._publish("learning", protected, self._sample())
        elif week // 7 % _DESCRIBE_EVERY_WEEKS == 0:
            self.catalogue.update(
                describe(self._featuriser, self.learner, self._sample(), self.catalogue.topics)
            )
        if progress.compared >= 4 * learning.MINIBATCH:  # judge the learner as it is now
            progress.compared, progress.moved, progress.gain = 0, 0, 0

    def snapshot(self) -> bytes | None:
        """The learner, if it has changed since the last call."""
        if self.learner is self._saved:
            return None
        self._saved = self.learner
        return models.pack(self.learner.to_arrays() | self.vocabulary.to_arrays())

    def _publish(self, reason: str, protected: set[int], sample: pl.DataFrame) -> None:
        catalogue, progress = self.catalogue, self._progress
        self.learner, merges = self._merged(protected)
        for topic_id, into in merges.items():
            catalogue.close(topic_id, into)
        catalogue.update(describe(self._featuriser, self.learner, sample, catalogue.topics))
        catalogue.propose(self.learner, reason, whole_history=reason == "fit")
        progress.compared, progress.moved, progress.gain = 0, 0, 0

    def _merged(self, protected: set[int]) -> tuple[Model, dict[int, int]]:
        topics, since = self.catalogue.topics.values(), self._progress.now - HISTORY
        # A merge would recount the weeks that show a young topic's rise under the older topic.
        kept = {t.topic_id for t in topics if t.origin == "born" and t.created_at > since}
        kept |= protected | self._curated()
        if self._settings.count:  # the user chose how many there are
            kept |= {t.topic_id for t in topics if t.origin == "learned"}
        return learning.merge_duplicates(self.learner, kept)

    def _retire(self, week: int, protected: set[int]) -> bool:
        since, topics = self._progress.now - HISTORY, self.catalogue.topics
        with self._store.read() as connection:
            recent = counts.read(connection, "", week - HISTORY // DAY, week).filter(
                pl.col("posts") > 0
            )
        if recent["posts"].sum() < 10 * len(self.learner.topic_ids):  # the whole stream is silent
            return False
        kept = protected | self._curated() | set(recent["topic_id"])
        silent = [
            t
            for t in self.learner.topic_ids.tolist()
            if t not in kept and topics[t].created_at < since
        ]
        for topic_id in silent:
            self.learner = self.learner.without(topic_id)
            self.catalogue.close(topic_id)
        return bool(silent)

    def _curated(self) -> set[int]:
        """Topics that the analyst has named, grouped or merged, which stay as they are."""
        with self._store.read() as connection:
            stored = topic_store.read(connection).values()
        touched = [t for t in stored if t.curated]
        return {t.topic_id for t in touched} | {t.counted_as for t in touched if t.counted_as}

    def _sample(self) -> pl.DataFrame:
        with self._store.read() as connection:
            return posts.latest(connection, self._progress.now, SETTLED_POSTS)
