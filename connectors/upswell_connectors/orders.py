"""The rules for orders, shared by every file format, Kafka and retries."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import NamedTuple

import polars as pl

from upswell_connectors import cells
from upswell_connectors.limits import MAX_ID_CHARS, MAX_ORDERS
from upswell_connectors.numerals import parse_number
from upswell_connectors.raw import PARTIAL, Raw
from upswell_connectors.records import ORDER_SCHEMA, SEGMENTS, Batch, Reject
from upswell_connectors.rules import Rules, quote
from upswell_connectors.times import local_day, parse_time, to_micros

WHOLE = frozenset({"all", "total", "totals", "grand total", "overall"})


class OrderRow(NamedTuple):
    """A row of ORDER_SCHEMA."""

    order_id: str | None
    created_at: int | None
    day: date
    days: int
    orders: int
    channel: str | None
    product: str | None
    region: str | None


def check_orders(raw: Raw, rules: Rules) -> tuple[dict[int, OrderRow], dict[int, str]]:
    """The rows that have a usable time, and the reason for each row that must be rejected."""
    written = raw.times()
    times, faults = rules.check_times(written)
    ids, counts = raw.column("order_id"), raw.column("orders")
    bad_ids = set(cells.unusable_ids(ids))
    segments = list(zip(*(_segments(raw, name) for name in SEGMENTS), strict=True))
    spans, date_is = raw.column("days"), raw.column("date_is")
    today = local_day(to_micros(rules.now, rules.zone), rules.zone)
    orders = {}
    for row, micros in enumerate(times):
        if date_is[row] and faults.get(row, "").startswith("future"):
            del faults[row]  # this week has begun, though it ends days ahead
        if row in faults:
            continue
        if ids[row]:
            day = local_day(micros, rules.zone)
            orders[row] = OrderRow(ids[row], micros, day, 1, 1, *segments[row])
            if row in bad_ids or len(ids[row]) > MAX_ID_CHARS:
                faults[row] = f"no order id: {quote(ids[row])} is blank, rounded or too long"
            continue
        days = 7 if spans[row] == "7" else 1 if spans[row] else rules.days
        day = total_day(written[row], rules) - timedelta(days=days - 1 if date_is[row] else 0)
        count = parse_number(counts[row], rules.decimal_mark)
        if fault := _count_fault(counts[row], count):
            faults[row], count = fault, 0
        elif spans[row] not in ("", "1", "7"):
            faults[row] = f"bad period: days is {quote(spans[row])}, and must be 1 or 7"
        elif day > today:
            faults[row] = f"future-dated: {quote(written[row])} has not begun"
        orders[row] = OrderRow(None, None, day, days, int(count or 0), *segments[row])
    return orders, faults | raw.faults


def total_day(value: str, rules: Rules) -> date:
    """Midnight names its own date in any zone; other times fall on the configured zone's day."""
    written = parse_time(value, rules.zone, rules.day_first)
    if written.tzinfo is None or written.time() == time.min or not 1 < written.year < 9999:
        return written.date()
    return written.astimezone(rules.zone).date()


def _segments(raw: Raw, name: str) -> list[str | None]:
    values = raw.column(name)
    spellings = {v: None if v.lower() in WHOLE else cells.segment(name, v) for v in set(values)}
    return list(map(spellings.__getitem__, values))


def _count_fault(value: str, count: float | None) -> str | None:
    if not value:
        return "no count: there is neither a number of orders nor an order id"
    if count is None and parse_number(value, ".") is not None:
        return f"bad count: the mark in {quote(value)} could be decimal or thousands; remove it"
    if count is None or not count.is_integer() or not 0 <= count <= MAX_ORDERS:
        return f"bad count: {quote(value)} is not a whole number from 0 to {MAX_ORDERS:,}"
    return None


def streamed_orders(raw: Raw, rules: Rules) -> Batch:
    """Validate orders that arrive one by one, so that the parts of a total cannot be summed."""
    orders, faults = check_orders(raw, rules)
    for name in {name for plan in raw.plans for name in plan.parts}:
        for row, value in enumerate(raw.unmapped[name]):
            if value and value.lower() not in WHOLE and row in orders and not orders[row].order_id:
                faults[row] = (
                    f"{PARTIAL}: totals for each {name!r} would replace one another; "
                    "map it to channel, product or region, or send their sum"
                )
    valid = [order for row, order in orders.items() if row not in faults]
    return order_batch(valid, [raw.reject("order", n, faults[n]) for n in sorted(faults)])


def order_batch(rows: Sequence[OrderRow], rejects: list[Reject], skipped: int = 0) -> Batch:
    if not rows:
        return Batch(rejects=rejects, skipped=skipped)
    columns = zip(ORDER_SCHEMA.items(), zip(*rows, strict=True), strict=True)
    frame = pl.DataFrame([pl.Series(name, values, kind) for (name, kind), values in columns])
    return Batch(orders=frame, rejects=rejects, skipped=skipped)
