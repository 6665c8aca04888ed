"""Changes that leave the model as it is: names, themes, merges, noise and mutes.

Each works inside the caller's write transaction, and is logged in it.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection

from upswell.calendar import moment_of
from upswell.records import UNASSIGNED, Topic
from upswell.store import changes, mutes, topics
from upswell.store.changes import AnalystsColumn, Change, Detail
from upswell.views.topics import find_topic, standing
from upswell_connectors.errors import InputError

LONGEST_NAME = 120  # characters; it must fit a message's header


def rename(connection: Connection, now: datetime, topic_id: int, name: str | None) -> Change:
    """With no name, the topic goes back to the label that the monitor gives it."""
    if name is None:
        return _set(connection, now, "Took the name off {}", [topic_id], "name", None)
    return _set(connection, now, "Renamed {}", [topic_id], "name", tidy(name, "name"))


def group(connection: Connection, now: datetime, ids: Sequence[int], theme: str | None) -> Change:
    if theme is None:
        return _set(connection, now, "Cleared the theme of {}", ids, "theme", None)
    stored = topics.read(connection)
    for topic in (find_topic(stored, topic_id) for topic_id in ids):
        if topic.counted_as is not None:  # its posts would never reach the theme
            require_active(topic, "group")
    return _set(connection, now, "Set the theme of {}", ids, "theme", theme_for(connection, theme))


def merge(connection: Connection, now: datetime, ids: Sequence[int], into: int) -> Change:
    stored = topics.read(connection)
    refuse_cycles(stored, dict.fromkeys(ids, into))
    require_active(find_topic(stored, into), "merge into")
    return _set(connection, now, f"Merged {{}} into topic {into}", ids, "counted_as", into)


def reject(connection: Connection, now: datetime, ids: Sequence[int]) -> Change:
    """The topics keep collecting their posts, which are counted as unassigned."""
    return _set(connection, now, "Rejected {} as noise", ids, "counted_as", UNASSIGNED)


def mute(
    connection: Connection, now: datetime, topic_id: int, until: datetime | None, reason: str | None
) -> Change:
    require_active(find_topic(topics.read(connection), topic_id), "mute")
    reason = None if reason is None else tidy(reason, "reason")
    before = clear_mute(connection, now, topic_id)
    mutes.add(connection, now, topic_id=topic_id, until=until, reason=reason)
    summary = f"Muted topic {topic_id}" + (f" until {until:%Y-%m-%d %H:%M %Z}" if until else "")
    detail = Detail("mute", [topic_id], [before], [reason] if reason else [])
    return changes.add(connection, moment_of(now), summary, detail)


def unmute(connection: Connection, now: datetime, topic_id: int) -> Change:
    find_topic(topics.read(connection), topic_id)
    if (before := clear_mute(connection, now, topic_id)) is None:
        raise InputError(f"Topic {topic_id} is not muted.")
    detail = Detail("mute", [topic_id], [before])
    return changes.add(connection, moment_of(now), f"Unmuted topic {topic_id}", detail)


def clear_mute(
    connection: Connection, now: datetime, topic_id: int
) -> tuple[int | None, str | None] | None:
    """Remove the mute of a whole topic. Gives its expiry and its reason, if there was one."""
    for held in mutes.active(connection, now):
        if (held.topic_id, held.kind, held.incident_id) == (topic_id, None, None):
            mutes.remove(connection, held.id)
            return held.expires_at, held.reason
    return None


def tidy(text: str, what: str) -> str:
    """One line of what the analyst typed."""
    text = " ".join(text.split())
    if not text:
        raise InputError(f"The {what} is empty. Give it some words.")
    if len(text) > LONGEST_NAME:
        raise InputError(f"The {what} has {len(text):,} characters. Keep it to {LONGEST_NAME}.")
    if any("\ud800" <= character <= "\udfff" or character < " " for character in text):
        raise InputError(f"The {what} holds characters that are not text. Type it again.")
    return text


def theme_for(connection: Connection, typed: str) -> str:
    """A theme keeps the spelling that it was first given."""
    typed = tidy(typed, "theme")
    known = {t.theme.casefold(): t.theme for t in topics.read(connection).values() if t.theme}
    return known.get(typed.casefold(), typed)


def require_active(topic: Topic, verb: str) -> None:
    status, into = standing(topic)
    if status != "active":
        why = f"it is merged into topic {into}" if into else f"it is {status}"
        remedy = "`upswell topics log` shows the change to undo."
        remedy = "`upswell topics` lists the active ones." if topic.counted_as is None else remedy
        raise InputError(f"Cannot {verb} topic {topic.topic_id}: {why}. {remedy}")


def refuse_cycles(stored: Mapping[int, Topic], new: Mapping[int, int | None]) -> None:
    targets = {topic_id: topic.counted_as for topic_id, topic in stored.items()} | dict(new)
    for start in new:
        at = targets[start]
        for _ in targets:
            if at == start:
                raise InputError(
                    f"Topic {start} would be counted under itself. Merge it into another topic, "
                    "or undo the earlier merge: `upswell topics log` shows it."
                )
            at = targets.get(at) if at else None


def named(ids: Sequence[int]) -> str:
    *first, last = ids
    return f"topics {', '.join(map(str, first))} and {last}" if first else f"topic {last}"


def _set(
    connection: Connection,
    now: datetime,
    summary: str,
    ids: Sequence[int],
    column: AnalystsColumn,
    value: str | int | None,
) -> Change:
    stored, ids = topics.read(connection), list(dict.fromkeys(ids))
    before = [getattr(find_topic(stored, topic_id), column) for topic_id in ids]
    for topic_id in ids:
        changes.set_column(connection, topic_id, column, value)
    detail = Detail(column, ids, before, [value] if isinstance(value, str) else [])
    return changes.add(connection, moment_of(now), summary.format(named(ids)), detail)
