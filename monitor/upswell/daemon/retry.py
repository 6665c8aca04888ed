"""Gives stored rejects a second pass: for a date whose day has come, or a setting now mended."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import groupby

import polars as pl
from sqlalchemy import Connection

from upswell.calendar import day_number
from upswell.pipeline.ingest import Ingester
from upswell.pipeline.privacy import Redacted
from upswell.settings import Settings
from upswell.store import orders, rejects, state
from upswell.store.database import Store
from upswell.store.rejects import StoredReject
from upswell.store.state import Overtaken
from upswell_connectors.records import SEGMENTS, Batch, Reject, retry

_PER_TRANSACTION = 2_000
_AUTHOR = "pseudonym "


def retry_rejects(
    store: Store,
    settings: Settings,
    now: datetime,
    source: str | None = None,
    day_first: bool | None = None,
) -> Counter[str]:
    """What became of them: a post's outcome, `orders` or `rejected`. The sum of posts read stays.

    Raises Overtaken if another process takes the same rejects meanwhile.
    """
    ingester, totals = Ingester(store, settings), Counter[str]()
    for held in _groups(store, source):
        first = next(iter(held.values()))
        order = _day_first(settings, first) if day_first is None else day_first
        given = (_as_read(key, reject) for key, reject in held.items())
        batch = retry(given, store.calendar.zone, now, order)
        totals["rejected"] += len(batch.rejects)
        if mended := sorted(held.keys() - {reject.position for reject in batch.rejects}):
            forget = partial(_forget, keys=mended, are_posts=first.kind == "post")
            totals.update(vars(ingester.ingest(_redacted(store, batch), now, also=forget)))
            totals["orders"] += batch.orders.height
    return totals


def _groups(store: Store, source: str | None) -> Iterator[dict[str, StoredReject]]:
    """By key. Each group is of one kind and from one source."""
    with store.read() as connection:
        keys = rejects.keys(connection, source)
    for start in range(0, len(keys), _PER_TRANSACTION):
        with store.read() as connection:
            held = rejects.by_key(connection, keys[start : start + _PER_TRANSACTION])
        for _, group in groupby(held.items(), lambda item: (item[1].kind, item[1].source)):
            yield dict(group)


def _day_first(settings: Settings, reject: StoredReject) -> bool | None:
    if mapping := settings.kafka.mappings.get(reject.source):
        return mapping.day_first
    if reject.source in settings.kafka.topics:
        return None
    return (settings.files.posts if reject.kind == "post" else settings.files.orders).day_first


def _as_read(key: str, reject: StoredReject) -> Reject:
    """Its key stands in for its position, to tell which ones fail again."""
    author = {} if reject.author is None else {"author": f"{_AUTHOR}{reject.author}"}
    if reject.kind == "post":
        return Reject("post", reject.source, key, reject.reason, reject.fields | author)
    return Reject("order", reject.source, key, reject.reason, reject.fields)


def _redacted(store: Store, batch: Batch) -> Redacted:
    """Its fields were redacted when it was rejected, and its authors keep their pseudonyms."""
    posts = batch.posts.with_columns(pl.col("author").str.strip_prefix(_AUTHOR).cast(pl.Int64))
    return Redacted(posts, _without_replaced_totals(store, batch.orders))


def _without_replaced_totals(store: Store, retried: pl.DataFrame) -> pl.DataFrame:
    """An old total must not overwrite the one that has been sent in its place."""
    if retried.is_empty():
        return retried
    with store.read() as connection:
        stored = {total[:-1] for total in orders.totals(connection)}
    rows = retried.select("order_id", "day", "days", pl.col(SEGMENTS).fill_null("")).iter_rows()
    new = [bool(single) or (day_number(day), *rest) not in stored for single, day, *rest in rows]
    return retried.filter(new)


def _forget(connection: Connection, keys: list[str], are_posts: bool) -> None:
    if rejects.remove(connection, keys) != len(keys):
        raise Overtaken("another process has changed these rejects; try again")
    if are_posts:
        state.add_outcomes(connection, {"rejected": -len(keys)})
