"""What a state holds, and what became of every post."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from upswell.calendar import DAY, Calendar, date_of
from upswell.records import FIRST_FIT_POSTS, LEAST_HISTORY, LEAST_HISTORY_POSTS, UNASSIGNED
from upswell.store import (
    arrivals,
    counts,
    incidents,
    mutes,
    orders,
    posts,
    rejects,
    schema,
    state,
    topics,
)
from upswell_alerts import outbox


def status(connection: Connection, calendar: Calendar) -> dict[str, Any]:
    """The JSON of `upswell status`."""
    current, outcomes = state.read(connection), state.outcomes(connection)
    first, last = posts.first_time(connection), posts.last_time(connection)
    order_days = orders.span(connection)
    tally = counts.read(connection)
    raised = incidents.read(connection)
    messages = outbox.counts(connection, schema.outbox)
    notes = _notes(outcomes["counted"], (last or 0) - (first or 0), current, bool(order_days))
    notes += [i.summary for i in raised if i.kind == "feed" and i.status == "open"]
    if failed := sum(rows["failed"] for rows in messages.values()):
        notes.append(f"Messages that failed: {failed:,}. `upswell notify outbox` says why.")

    def shown(moment: int | None) -> str | None:
        return None if moment is None else calendar.local(moment).isoformat()

    return {
        "posts": {"read": sum(outcomes.values()), **outcomes},
        "unassigned": tally.filter(topic_id=UNASSIGNED)["posts"].sum(),
        "first_post": shown(first),
        "last_post": shown(last),
        "evaluated_until": shown(current.evaluated_until),
        "orders": {
            "first_day": date_of(order_days[0]).isoformat() if order_days else None,
            "last_day": date_of(order_days[1]).isoformat() if order_days else None,
            "rejected": rejects.count_by_kind(connection).get("order", 0),
        },
        "unit": "per_10k_orders" if order_days else "share_of_posts",
        "topics": active_topics(connection),
        "model_version": current.model_version,
        "alerts": {
            "raised": len(raised),
            "open": dict(Counter(i.kind for i in raised if i.status == "open")),
        },
        "outbox": messages,
        "mutes": len(mutes.active(connection, datetime.now(UTC))),
        "last_stored": shown(arrivals.last_stored(connection)),
        "offsets": [
            {"topic": topic, "partition": partition, "next_offset": offset}
            for (topic, partition), offset in sorted(state.offsets(connection).items())
        ],
        "zone": calendar.zone.key,
        "week_start": calendar.week_start,
        "synthetic": current.synthetic,
        "notes": notes,
    }


def active_topics(connection: Connection) -> int:
    known = topics.read(connection).values()
    return sum(topic.status == "active" and topic.counted_as is None for topic in known)


def _notes(counted: int, history: int, current: state.State, has_orders: bool) -> list[str]:
    if not counted:
        return ["No posts yet. Try `upswell demo`, `upswell replay FILE` or `upswell run`."]
    notes = []
    if current.synthetic:
        notes.append("These posts are synthetic: they come from the demo's generated retailer.")
    if not current.model_version:
        notes.append(
            f"Topics are first learned at {FIRST_FIT_POSTS} posts. Until then none has one."
        )
    if counted < LEAST_HISTORY_POSTS or history < LEAST_HISTORY:
        notes.append(
            "This is too little for alerts on topics, which need at least "
            f"{LEAST_HISTORY_POSTS} posts over {LEAST_HISTORY // DAY} days. The counts stand."
        )
    if not has_orders:
        notes.append("There are no orders, so topics are measured by their share of posts.")
    return notes
