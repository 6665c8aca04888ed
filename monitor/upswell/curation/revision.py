"""Change the published model from outside the daemon, without stopping it.

An evaluator's commit is fenced by every other commit, and a busy daemon makes one each second, so
a recount of the whole history would never get its turn. A revision is fenced only by what its
recount rests on. It edits the learner as it stands under the lock, and the daemon then reloads.
"""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection

from upswell.pipeline.catalogue import Catalogue
from upswell.pipeline.features import Featuriser
from upswell.store import changes, counts, models, state
from upswell.store.database import Store
from upswell.store.models import Arrays
from upswell.store.state import Overtaken
from upswell.topics.model import Model
from upswell_connectors.errors import InputError

_ATTEMPTS = 6
_Result = TypeVar("_Result")


class Revision:
    """Draft the change in `catalogue`, then `commit`."""

    def __init__(self, store: Store, featuriser: Featuriser) -> None:
        self.store, self.featuriser = store, featuriser
        with store.read() as connection:
            self.catalogue = Catalogue(store, featuriser, connection)
            self.now = state.read(connection).evaluated_until or 0  # in event time
            self._last_change = changes.last_id(connection)
            self._weeks = _rulers(connection)

    @property
    def model(self) -> Model:
        if self.catalogue.model is None:
            raise InputError("There are no topics yet. `upswell status` says why.")
        return self.catalogue.model

    def publish(
        self, edit: Callable[[Model], Model], reason: str, also: Callable[[Connection], _Result]
    ) -> _Result:
        """Make one edit to the published model and to the learner, and count all weeks again."""
        self.catalogue.propose(edit(self.model), reason, whole_history=True)
        return self.commit(lambda held: held | edit(Model.from_arrays(held)).to_arrays(), also)

    def commit(
        self,
        edit_learner: Callable[[Arrays], Arrays],
        also: Callable[[Connection], _Result],
        *,
        dry_run: bool = False,
    ) -> _Result:
        """One transaction for the draft, its counts, the learner and `also`. Raises Overtaken."""
        recounts = self.catalogue.recounts(self.now) if self.catalogue.drafting else []
        with self.store.write() as connection:
            current = state.read(connection)
            if (
                current.model_version != self.catalogue.version
                or changes.last_id(connection) != self._last_change
                or not self._weeks <= _rulers(connection)
            ):
                raise Overtaken("The topics kept changing while this was prepared. Try again.")
            self.catalogue.save(connection, recounts, self.now)
            if learner := models.learner_snapshot(connection):
                models.save_learner(connection, models.pack(edit_learner(learner)))
            result = also(connection)
            state.update(connection, revision=current.revision + 1)
            if dry_run:
                connection.rollback()
        return result


def revise(store: Store, attempt: Callable[[Revision], _Result]) -> _Result:
    """Try again, from the start, if another process publishes first."""
    featuriser = Featuriser(store.text)
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(Revision(store, featuriser))
        except Overtaken:
            continue
    return attempt(Revision(store, featuriser))


def _rulers(connection: Connection) -> set[tuple[int, int, bool]]:
    return {(week.week, week.model_version, week.expired) for week in counts.all_weeks(connection)}
