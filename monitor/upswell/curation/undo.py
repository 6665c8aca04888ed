"""Undo a logged change. The id of a topic that is undone is never given to another."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, cast

from sqlalchemy import Connection

from upswell.calendar import SECOND, moment_of
from upswell.curation.edits import clear_mute, refuse_cycles
from upswell.store import changes, mutes, topics
from upswell.store.changes import AnalystsColumn, Change
from upswell.store.database import Store
from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    from upswell.curation.revision import Revision

_OF_THE_MODEL = ("define", "split")


def undo(store: Store, now: datetime, change_id: int | None = None) -> Change:
    """By default, the latest change that stands."""
    with store.write() as connection:
        change = _chosen(connection, change_id)
        if change.detail.action not in _OF_THE_MODEL:
            _restore(connection, now, change)
            return _mark(connection, now, change)
    from upswell.curation.revision import revise  # slow to import, and a name does not need it

    return revise(store, partial(_unmake, now, change))


def _chosen(connection: Connection, change_id: int | None) -> Change:
    log = changes.read(connection)
    standing = [c for c in log if c.undone_at is None and c.detail.action != "erase"]
    if change_id is None and not standing:
        raise InputError("There is nothing to undo.")
    change = standing[-1] if change_id is None else {c.id: c for c in log}.get(change_id)
    if change is None:
        raise InputError(f"There is no change {change_id}. `upswell topics log` lists them.")
    if change not in standing:
        why = "is already undone" if change.undone_at else "is an erasure, which is final"
        raise InputError(f"Change {change.id} {why}.")
    for later in reversed(standing):
        if later.id > change.id and _rests_on(later, change):
            raise InputError(
                f"Change {later.id} ({later.summary}) rests on change {change.id}. Undo it first."
            )
    return change


def _rests_on(later: Change, change: Change) -> bool:
    mine, theirs = change.detail, later.detail
    if mine.action in _OF_THE_MODEL:
        return theirs.action == "split" and theirs.before[0] in mine.topic_ids
    return theirs.action == mine.action and not set(mine.topic_ids).isdisjoint(theirs.topic_ids)


def _restore(connection: Connection, now: datetime, change: Change) -> None:
    action = change.detail.action
    before = dict(zip(change.detail.topic_ids, change.detail.before, strict=True))
    if action == "counted_as":
        refuse_cycles(topics.read(connection), before)
    for topic_id, value in before.items():
        if action != "mute":
            changes.set_column(connection, topic_id, cast(AnalystsColumn, action), value)
            continue
        clear_mute(connection, now, topic_id)
        if value:
            expires_at, reason = value
            until = expires_at and datetime.fromtimestamp(expires_at / SECOND, UTC)
            mutes.add(connection, now, topic_id=topic_id, until=until, reason=reason)


def _unmake(now: datetime, change: Change, revision: "Revision") -> Change:
    from upswell.curation.split import joined

    catalogue, ids = revision.catalogue, change.detail.topic_ids
    with revision.store.read() as connection:
        _chosen(connection, change.id)
    if not set(ids) <= set(revision.model.topic_ids.tolist()):
        raise InputError(f"Change {change.id} is beyond undoing: a rebuild has retired its topics.")
    for topic in catalogue.topics.values():
        if topic.counted_as in ids or (topic.topic_id in ids and topic.counted_as):
            raise InputError(
                f"Topic {topic.topic_id} is merged into topic {topic.counted_as}. Undo that "
                "first: `upswell topics log` shows it."
            )
    mark = partial(_mark, now=now, change=change)
    if change.detail.action == "define":
        catalogue.close(ids[0])
        return revision.publish(lambda model: model.without(ids[0]), "undo", mark)
    whole, reach = change.detail.before
    for part in ids:
        catalogue.close(part, merged_into=whole)
    catalogue.update([replace(catalogue.topics[whole], status="active")])
    return revision.publish(partial(joined, ids=ids, topic_id=whole, reach=reach), "undo", mark)


def _mark(connection: Connection, now: datetime, change: Change) -> Change:
    """The entry is read again, since an erasure may have reworded it."""
    change = replace(_chosen(connection, change.id), undone_at=moment_of(now))
    changes.save(connection, change)
    return change
