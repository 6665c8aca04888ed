"""Gives stored rejects a second pass through the rules."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from upswell_connectors.cells import clean_column
from upswell_connectors.ids import Occurrences
from upswell_connectors.mapping import POST_FIELDS
from upswell_connectors.orders import streamed_orders
from upswell_connectors.posts import Posts
from upswell_connectors.raw import BEYOND_RETRY, Raw
from upswell_connectors.records import Batch, Reject, join_batches
from upswell_connectors.rules import Rules


def revalidate(
    rejects: Iterable[Reject], zone: ZoneInfo, now: datetime, day_first: bool | None
) -> Batch:
    rules = Rules(zone, now, day_first)
    posts, orders, failed = Posts(), [], []
    seen = Occurrences()
    for reject in rejects:
        if reject.reason.startswith(BEYOND_RETRY):
            failed.append(reject)
            continue
        raw = Raw(reject.source, "", [0])
        for name, value in reject.fields.items():
            standard = reject.kind == "order" or name in POST_FIELDS
            (raw.columns if standard else raw.metadata)[name] = clean_column([value])
        if reject.kind == "order":
            orders.append(streamed_orders(raw, rules))
            again = orders[-1].rejects
        else:
            again = [] if posts.add(raw, rules, seen) else posts.rejects[-1:]
        failed += [replace(reject, reason=still.reason) for still in again]
    return replace(join_batches([posts.batch(), *orders]), rejects=failed)
