"""The ingest transaction: posts, counts, orders, rejects and offsets, all or nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.calendar import moment_of
from upswell.pipeline.features import Features, Featuriser
from upswell.pipeline.handover import Handover
from upswell.pipeline.privacy import Redacted
from upswell.pipeline.tally import tally
from upswell.settings import Settings
from upswell.store import counts, incidents, models, orders, posts, rejects, state, tombstones
from upswell.store.database import Store
from upswell.text.copies import copies, fingerprint
from upswell.text.corpus import Corpus
from upswell.text.watchlist import Watchlist
from upswell.topics.model import Model, Scores


@dataclass(frozen=True)
class Outcome:
    """What became of a batch's posts."""

    counted: int = 0
    duplicate: int = 0
    campaign: int = 0
    rejected: int = 0


@dataclass(frozen=True, eq=False)
class _Scored:
    posts: pl.DataFrame
    features: Features
    watched: pl.DataFrame  # `row` and `subject` of each watchlist hit
    corpus: Corpus
    scores: Scores


@dataclass(frozen=True, eq=False)
class _Stored:
    counted: pl.DataFrame
    corpus: Corpus
    copies: int


class Ingester:
    """Scores posts with the published model and stores them. Any number may share a store."""

    def __init__(self, store: Store, settings: Settings, handover: Handover | None = None) -> None:
        self._store, self._handover = store, handover
        self._featuriser = Featuriser(store.text)
        self._watchlist = Watchlist(settings.detection.watchlist, self._featuriser.lexicon)
        self._version = 0
        self._model = Model.empty(np.zeros(self._featuriser.encoder.dimensions, np.float32))

    def ingest(
        self, batch: Redacted, now: datetime, also: Callable[[Connection], None] | None = None
    ) -> Outcome:
        """Raises Overtaken if the batch's offsets are stale. `also` joins the transaction."""
        scored = self._score(batch.posts) if batch.posts.height else None
        with self._store.write() as connection:
            if also:
                also(connection)
            state.advance_offsets(connection, batch.spans)
            orders.add(connection, batch.orders)
            erased = tombstones.erased_rejects(connection, self._store.secret, batch.rejects)
            kept = [reject for reject, gone in zip(batch.rejects, erased, strict=True) if not gone]
            rejects.add(connection, kept, moment_of(now))
            stored = self._add_posts(connection, scored, moment_of(now)) if scored else None
            counted, apart = (stored.counted.height, stored.copies) if stored else (0, 0)
            rejected = sum(reject.kind == "post" for reject in batch.rejects)
            outcome = Outcome(counted, batch.posts.height - counted - apart, apart, rejected)
            state.add_outcomes(connection, vars(outcome))
        if stored and self._handover:
            self._handover.put(stored.counted, stored.corpus, self._model.mean)
        return outcome

    def _score(self, incoming: pl.DataFrame) -> _Scored:
        """The slow part, done before the store is locked."""
        with self._store.read() as connection:
            self._follow_model(connection)
        calendar, features = self._store.calendar, self._featuriser.of(incoming)
        incoming = fingerprint(incoming, self._featuriser.lexicon, features.words)
        incoming = self._featuriser.with_vectors(incoming, features)
        incoming = incoming.with_columns(day=calendar.days(pl.col("created_at")))
        incoming = incoming.with_columns(week=calendar.week(pl.col("day"))).with_row_index("row")
        hits = self._watchlist.hits(features.words)
        watched = [(row, phrase) for phrase, rows in hits.items() for row in rows.tolist()]
        frame = pl.DataFrame(watched, {"row": pl.UInt32, "subject": pl.String}, orient="row")
        corpus = features.centred(self._model.mean)
        return _Scored(incoming, features, frame, corpus, self._model.score(corpus))

    def _follow_model(self, connection: Connection) -> bool:
        version = state.read_for(connection, self._store.text).model_version
        if version == self._version or not (arrays := models.published(connection)):
            return False
        self._version, self._model = version, Model.from_arrays(arrays)
        return True

    def _add_posts(self, connection: Connection, scored: _Scored, now: int) -> _Stored | None:
        corpus, scores = scored.corpus, scored.scores
        if self._follow_model(connection):  # published while this batch was being scored
            corpus = scored.features.centred(self._model.mean)
            scores = self._model.score(corpus)
        current = state.read(connection)
        new = scored.posts.with_columns(topic_id=scores.topic_ids, batch=current.batch + 1)
        erased = tombstones.erased(connection, self._store.secret, new)
        new = new.filter(~(posts.resent(connection, new) | erased))
        if new.is_empty():
            return None
        apart = pl.Series(copies(new, posts.twins(connection, new)))
        new = new.with_columns(pl.when(~apart).then(pl.col("topic_id", "copy_key")))
        counted, copied = new.filter(~apart), new.filter(apart)
        posts.insert(connection, new)
        state.add_batch(connection, current.batch + 1, now, new["created_at"])
        _flag(
            connection, "campaign", copied.with_columns(subject=pl.col("wording").cast(pl.String))
        )
        _flag(connection, "watchlist", scored.watched.join(counted, on="row"))
        if counted.height:
            proportions = scores.proportions[counted["row"].to_numpy()]
            counts.add(connection, tally(counted, proportions, self._model.topic_ids))
            self._note_arrivals(connection, counted, current.evaluated_until)
        return _Stored(counted, corpus, copied.height)

    def _note_arrivals(
        self, connection: Connection, counted: pl.DataFrame, evaluated: int | None
    ) -> None:
        calendar = self._store.calendar
        open_week = calendar.week(calendar.day(evaluated)) if evaluated else 0
        days = counted.group_by("week", "day").len("posts")
        counts.add_days(connection, days.select("day", "posts"))
        late = pl.col("posts").filter(pl.col("week") < open_week).sum()
        counts.note_arrivals(connection, days.group_by("week").agg(late_posts=late), self._version)


def _flag(connection: Connection, kind: str, flagged: pl.DataFrame) -> None:
    incidents.add_flags(
        connection, flagged.select(*posts.KEY, "subject", "batch", kind=pl.lit(kind))
    )
