"""Published model versions and the learner, stored as named arrays and never as pickles."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from upswell.store.schema import learner, models

Arrays = dict[str, NDArray[Any]]


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _unpack(blob: bytes | None) -> Arrays | None:
    return dict(np.load(io.BytesIO(blob), allow_pickle=False)) if blob else None


def published(connection: Connection) -> Arrays | None:
    return _unpack(connection.scalar(select(models.c.arrays).where(models.c.arrays.is_not(None))))


def publish(
    connection: Connection, version: int, at: int, reason: str, topic_ids: list[int], arrays: bytes
) -> None:
    connection.execute(models.update().where(models.c.arrays.is_not(None)).values(arrays=None))
    about = {"version": version, "published_at": at, "reason": reason, "topic_ids": topic_ids}
    connection.execute(models.insert(), about | {"arrays": arrays})


def withdraw(connection: Connection) -> None:
    """Leave no published model and no learner, so that the next fit starts from nothing."""
    connection.execute(models.update().values(arrays=None))
    connection.execute(learner.delete())


def topics_by_version(connection: Connection) -> dict[int, list[int]]:
    return {
        version: ids
        for version, ids in connection.execute(select(*models.c["version", "topic_ids"]))
    }


def learner_snapshot(connection: Connection) -> Arrays | None:
    return _unpack(connection.scalar(select(learner.c.arrays)))


def save_learner(connection: Connection, arrays: bytes) -> None:
    connection.execute(learner.delete())
    connection.execute(learner.insert(), {"id": 1, "arrays": arrays})
