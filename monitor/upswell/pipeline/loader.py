"""Keep the scan's window in step with the store. The window is only a cache of stored posts."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from sqlalchemy import Connection

from upswell.arrays import Floats, Ints
from upswell.calendar import DAY, tick_start
from upswell.pipeline.features import Featuriser
from upswell.store import bulk, posts, state
from upswell.text.copies import fingerprint
from upswell.trends.window import HISTORY, Window, thinned

LATE_NEWS = 2 * DAY  # a post that arrives later than this only restates its week
_CHEAP_RELOAD = 20_000  # posts
_COLUMNS = (*posts.READABLE, "batch")


def whole_ticks(connection: Connection, start: int, end: int) -> Iterator[tuple[pl.DataFrame, int]]:
    """Counted posts in pieces of bounded size, each with the tick boundary that it reaches."""
    held: list[pl.DataFrame] = []
    for page in posts.pages(connection, _COLUMNS, posts.WITH_TEXT, posts.between(start, end)):
        rows = thinned(pl.concat([*held, page.with_columns(weight=1.0)]))
        held = [rows]
        if page.height == bulk.PAGE_ROWS:  # its last tick may go on in the next page
            reached = tick_start(rows["created_at"][-1])
            done = rows["created_at"] < reached
            held = [rows.filter(~done)]
            if done.any():
                yield rows.filter(done), reached
    yield held[0], end


def load(window: Window, featuriser: Featuriser, mean: Floats, rows: pl.DataFrame) -> None:
    if rows.height:
        features = featuriser.of(rows)
        window.append(fingerprint(rows, featuriser.lexicon, features.words), features.centred(mean))


def refreshed(
    connection: Connection,
    window: Window | None,
    featuriser: Featuriser,
    mean: Floats,
    now: int,
    seen_batch: int,
) -> Window:
    """The window at `now`, including any posts that were stored late since a batch."""
    start = now - HISTORY
    if window is None:
        window = Window(len(mean))
    else:
        start = _reload_from(connection, window, seen_batch)
        window.rewind(start)
    for rows, _ in whole_ticks(connection, start, now) if start < now else ():
        load(window, featuriser, mean, rows)
    window.move_to(now)
    return window


def _reload_from(connection: Connection, window: Window, seen_batch: int) -> int:
    now, earliest = window.now, state.earliest_since(connection, seen_batch)
    if earliest is None or earliest >= now:
        return now
    start = max(tick_start(earliest), now - HISTORY)
    if start < now - LATE_NEWS and len(window) > _CHEAP_RELOAD:
        # A few stragglers change no baseline, and are not worth loading weeks of posts again.
        stragglers = posts.count(
            connection, posts.between(start, now - LATE_NEWS), posts.stored_after(seen_batch)
        )
        if stragglers < len(window) // 100:
            return now - LATE_NEWS
    return start


def late_rows(window: Window, seen_batch: int) -> Ints:
    """Recent posts that missed their own tick, and are scanned with the next."""
    first = window.row_at(window.now - LATE_NEWS)
    return first + np.flatnonzero(window.batches[first : window.end] > seen_batch)
