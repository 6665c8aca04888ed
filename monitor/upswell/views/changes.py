"""The log of the analyst's changes."""

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import Calendar
from upswell.store import changes

_SCHEMA = {"change": int, "made_at": str, "summary": str, "wording": str, "undone_at": str}


def change_records(connection: Connection, calendar: Calendar) -> pl.DataFrame:
    """Oldest first. `wording` is what the analyst typed: a name, a theme, a reason or phrases."""

    def shown(moment: int | None) -> str | None:
        return None if moment is None else calendar.local(moment).isoformat(timespec="seconds")

    rows = [
        (c.id, shown(c.made_at), c.summary, "; ".join(c.detail.wording) or None, shown(c.undone_at))
        for c in changes.read(connection)
    ]
    return pl.DataFrame(rows, _SCHEMA, orient="row")
