"""Records that could not be used, kept so that nothing is lost."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVarTuple

import orjson
from sqlalchemy import Connection, Select, func, select

from upswell.store.schema import rejects

_COLUMNS = rejects.c["kind", "source", "position", "reason", "author", "fields"]
_PLACE = (rejects.c.source, func.length(rejects.c.position), rejects.c.position)
_Row = TypeVarTuple("_Row")


@dataclass(frozen=True)
class StoredReject:
    """Its fields and reason are redacted, and its author is a pseudonym."""

    kind: str
    source: str
    position: str
    reason: str
    author: int | None
    fields: dict[str, str]

    @property
    def key(self) -> str:
        content = orjson.dumps(
            [self.source, self.position, self.fields], option=orjson.OPT_SORT_KEYS
        )
        return hashlib.sha256(content).hexdigest()[:16]


def add(connection: Connection, new: Sequence[StoredReject], stored_at: int) -> None:
    """The same record from the same place is kept once."""
    for first in range(0, len(new), 1000):
        rows = {reject.key: reject for reject in new[first : first + 1000]}
        for key in connection.scalars(select(rejects.c.key).where(rejects.c.key.in_(rows))):
            del rows[key]
        if rows:
            stamped = [vars(r) | {"key": key, "stored_at": stored_at} for key, r in rows.items()]
            connection.execute(rejects.insert(), stamped)


def count_by_kind(connection: Connection) -> dict[str, int]:
    query = select(rejects.c.kind, func.count()).group_by(rejects.c.kind)
    return {kind: count for kind, count in connection.execute(query)}


def newest(
    connection: Connection, limit: int | None = None, source: str | None = None
) -> list[StoredReject]:
    query = select(*_COLUMNS).order_by(rejects.c.stored_at.desc(), *_PLACE).limit(limit)
    return [StoredReject(*row) for row in connection.execute(_from(query, source))]


def reasons(connection: Connection) -> Counter[tuple[str, str, str]]:
    """Rejects by kind, source and the words of their reason before its first colon."""
    groups = (rejects.c.kind, rejects.c.source, rejects.c.reason)
    found: Counter[tuple[str, str, str]] = Counter()
    for kind, source, reason, count in connection.execute(
        select(*groups, func.count()).group_by(*groups)
    ):
        found[kind, source, reason.partition(":")[0]] += count
    return found


def keys(connection: Connection, source: str | None = None) -> Sequence[str]:
    """In the order in which they were read."""
    query = select(rejects.c.key).order_by(rejects.c.stored_at, *_PLACE)
    return connection.scalars(_from(query, source)).all()


def by_key(connection: Connection, wanted: Sequence[str]) -> dict[str, StoredReject]:
    """Those that are still held, in the order given."""
    rows = connection.execute(select(*_COLUMNS, rejects.c.key).where(rejects.c.key.in_(wanted)))
    held = {row.key: StoredReject(*tuple(row)[:-1]) for row in rows}
    return {key: held[key] for key in wanted if key in held}


def remove(connection: Connection, unwanted: Sequence[str]) -> int:
    return connection.execute(rejects.delete().where(rejects.c.key.in_(unwanted))).rowcount


def _from(query: Select[*_Row], source: str | None) -> Select[*_Row]:
    return query if source is None else query.where(rejects.c.source == source)
