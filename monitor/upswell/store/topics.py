"""Stored topics. The monitor and the analyst each write their own columns."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from upswell.records import PostKey, Topic
from upswell.store.schema import topics

_ANALYSTS = ("name", "theme", "counted_as")


def read(connection: Connection) -> dict[int, Topic]:
    found = {}
    for row in connection.execute(select(topics).order_by(topics.c.topic_id)):
        values = row._asdict()
        values |= {"words": tuple(row.words), "typical": tuple(PostKey(*k) for k in row.typical)}
        found[row.topic_id] = Topic(**values)
    return found


def save(connection: Connection, changed: Iterable[Topic]) -> None:
    for topic in changed:
        values = {name: value for name, value in vars(topic).items() if name not in _ANALYSTS}
        mine = topics.update().where(topics.c.topic_id == topic.topic_id)
        if not connection.execute(mine, values).rowcount:
            connection.execute(topics.insert(), vars(topic))
