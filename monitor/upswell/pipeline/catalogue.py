"""The published topics, and the next version while it is being drafted."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Connection

from upswell.calendar import WEEK
from upswell.pipeline.features import Featuriser
from upswell.pipeline.recount import EVER, Movable, Recount, Shortcut
from upswell.records import Topic
from upswell.store import counts, models, state, topics
from upswell.store.database import Store
from upswell.topics.model import Model
from upswell.trends.window import HISTORY


@dataclass(frozen=True, eq=False)
class _Draft:
    reason: str
    whole_history: bool
    movable: Movable | None  # None if any post can move


class Catalogue:
    """`model` is the draft if there is one, and otherwise the published version."""

    def __init__(self, store: Store, featuriser: Featuriser, connection: Connection) -> None:
        self._store, self._featuriser = store, featuriser
        self.version = state.read(connection).model_version
        arrays = models.published(connection)
        self.model = self._published = Model.from_arrays(arrays) if arrays else None
        self.topics = topics.read(connection)
        self._changed: set[int] = set()
        self._draft: _Draft | None = None

    @property
    def drafting(self) -> bool:
        return self._draft is not None

    @property
    def next_id(self) -> int:
        return max(self.topics, default=0) + 1

    def add(self, origin: Literal["learned", "born", "defined"], now: int) -> Topic:
        topic = Topic(self.next_id, origin, now)
        self.update([topic])
        return topic

    def update(self, changed: Iterable[Topic]) -> None:
        for topic in changed:
            self.topics[topic.topic_id] = topic
            self._changed.add(topic.topic_id)

    def close(self, topic_id: int, merged_into: int | None = None) -> None:
        """Mark a topic that has left the model. Its id and its history stay."""
        status: Literal["merged", "retired"] = "retired" if merged_into is None else "merged"
        self.update([replace(self.topics[topic_id], status=status, merged_into=merged_into)])

    def propose(
        self,
        model: Model,
        reason: str,
        *,
        whole_history: bool = False,
        movable: Movable | None = None,
    ) -> None:
        """Make this the next version. Several proposals before one commit are published as one."""
        if earlier := self._draft:
            whole_history |= earlier.whole_history
            movable = movable | earlier.movable if movable and earlier.movable else None
        self.model, self._draft = model, _Draft(reason, whole_history, movable)

    def recounts(self, now: int) -> list[Recount]:
        """Rescore for the draft, and for any week that late posts have left with two rulers."""
        if self.model is None:
            return []
        with self._store.read() as connection:
            weeks = counts.all_weeks(connection)
        first, work = EVER, []
        if draft := self._draft:
            calendar = self._store.calendar
            # Whole weeks that the scan's window covers, which take in the weekly baseline.
            first = 0 if draft.whole_history else calendar.week(calendar.day(now - HISTORY + WEEK))
            first = max([first, *(week.week + 7 for week in weeks if week.expired)])
            shortcut = None
            one_ruler = all(
                week.model_version == self.version for week in weeks if week.week >= first
            )
            if draft.movable is not None and self._published and one_ruler:
                shortcut = Shortcut(self._published, draft.movable, now)
            work.append(Recount(self._store, self._featuriser, self.model, (first, EVER), shortcut))
        for week in weeks:
            if week.stale and not week.expired and week.week < first:
                work.append(
                    Recount(self._store, self._featuriser, self.model, (week.week, week.week))
                )
        return work

    def save(self, connection: Connection, recounts: list[Recount], now: int) -> None:
        """The publish transaction: the version, its counts and its topics switch together."""
        if self._draft and self.model:
            self.version += 1
            ids, arrays = self.model.topic_ids.tolist(), models.pack(self.model.to_arrays())
            models.publish(connection, self.version, now, self._draft.reason, ids, arrays)
            state.update(connection, model_version=self.version)
        for recount in recounts:
            recount.apply(connection, self.version)
        topics.save(connection, (self.topics[topic_id] for topic_id in sorted(self._changed)))
        self._published, self._draft, self._changed = self.model, None, set()
