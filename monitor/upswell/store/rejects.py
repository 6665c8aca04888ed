"""Records that could not be used, kept so that nothing is lost."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import orjson
from sqlalchemy import Connection, func, select

from upswell.store.schema import rejects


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


def newest(connection: Connection, limit: int | None = None) -> list[StoredReject]:
    columns = rejects.c["kind", "source", "position", "reason", "author", "fields"]
    place = (rejects.c.source, func.length(rejects.c.position), rejects.c.position)
    query = select(*columns).order_by(rejects.c.stored_at.desc(), *place).limit(limit)
    return [StoredReject(*row) for row in connection.execute(query)]
