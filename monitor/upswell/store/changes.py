"""The analyst's changes: their log, and the columns of `topics` that they set."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, func, select

from upswell.store.schema import changes, topics

AnalystsColumn = Literal["name", "theme", "counted_as"]
Action = Literal[AnalystsColumn, "mute", "define", "split", "erase"]


@dataclass(frozen=True)
class Detail:
    """What was done, and what undoing it needs."""

    action: Action
    topic_ids: list[int] = field(default_factory=list)  # changed, or made
    before: list[Any] = field(default_factory=list)  # for each topic; for a split, the whole
    wording: list[str] = field(default_factory=list)  # what the analyst typed


@dataclass(frozen=True)
class Change:
    """Its summary names topics by id and quotes no one, so that erasure never has to touch it."""

    id: int
    made_at: int
    summary: str
    detail: Detail
    undone_at: int | None = None


def add(connection: Connection, made_at: int, summary: str, detail: Detail) -> Change:
    change = Change(last_id(connection) + 1, made_at, summary, detail)
    row = {"id": change.id, "made_at": made_at, "summary": summary, "undo": asdict(detail)}
    connection.execute(changes.insert(), row)
    return change


def read(connection: Connection) -> list[Change]:
    """Oldest first."""
    rows = connection.execute(select(changes).order_by(changes.c.id))
    return [Change(r.id, r.made_at, r.summary, Detail(**r.undo), r.undone_at) for r in rows]


def last_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(changes.c.id))) or 0


def save(connection: Connection, change: Change) -> None:
    values = {"undo": asdict(change.detail), "undone_at": change.undone_at}
    connection.execute(changes.update().where(changes.c.id == change.id).values(values))


def set_column(
    connection: Connection, topic_id: int, column: AnalystsColumn, value: str | int | None
) -> None:
    connection.execute(topics.update().where(topics.c.topic_id == topic_id).values({column: value}))
