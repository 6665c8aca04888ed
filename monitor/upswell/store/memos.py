"""Small facts that the daemon keeps across restarts, as JSON."""

from typing import Any

from sqlalchemy import Connection, select

from upswell.store.schema import memos


def read(connection: Connection, name: str) -> Any:
    """None if there is no such memo."""
    return connection.scalar(select(memos.c.value).where(memos.c.name == name))


def save(connection: Connection, name: str, value: object) -> None:
    connection.execute(memos.delete().where(memos.c.name == name))
    connection.execute(memos.insert(), {"name": name, "value": value})
