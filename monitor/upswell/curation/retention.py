"""Drop customers' text after a set time in the store, and keep the aggregates."""

from dataclasses import dataclass
from datetime import datetime

from upswell.calendar import DAY, WEEK, moment_of
from upswell.store import expiry, posts, state
from upswell.store.database import Store
from upswell.trends.window import HISTORY

BASELINE = HISTORY + WEEK  # before the evaluation cursor; a recount takes whole weeks
_ROWS_PER_TRANSACTION = 5_000  # ingest waits for each


@dataclass(frozen=True)
class Expired:
    posts: int
    rejects: int


def expire(store: Store, keep_text_days: int, now: datetime) -> Expired:
    """Safe beside ingest and evaluation, and safe to interrupt: the next call carries on."""
    stored_before = max(moment_of(now) - keep_text_days * DAY, 0)
    return Expired(_expire_posts(store, stored_before), _drop_rejects(store, stored_before))


def _expire_posts(store: Store, stored_before: int) -> int:
    with store.read() as connection:
        cursor, since = state.read(connection).evaluated_until, posts.first_time(connection)
    if cursor is None or since is None:
        return 0
    calendar, expired = store.calendar, 0
    until = calendar.midnight(calendar.week(calendar.day(cursor - BASELINE)))
    while True:
        with store.read() as connection:
            due = expiry.due(connection, stored_before, since, until, _ROWS_PER_TRANSACTION)
        if due.is_empty():
            return expired
        with store.write() as connection:
            expired += expiry.strip(connection, due)
            if expiry.mark_weeks(connection, due["week"].unique().to_list()):
                # A recount under way took these weeks for whole, and would lose their posts.
                state.update(connection, revision=state.read(connection).revision + 1)
        since = due["created_at"][-1]


def _drop_rejects(store: Store, stored_before: int) -> int:
    dropped = 0
    while True:
        with store.write() as connection:
            some = expiry.drop_rejects(connection, stored_before, _ROWS_PER_TRANSACTION)
        dropped += some
        if some < _ROWS_PER_TRANSACTION:
            return dropped
