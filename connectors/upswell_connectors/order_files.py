"""What only a whole file can say about its orders: their period, and which rows add up."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import time
from itertools import pairwise

from upswell_connectors.errors import InputError
from upswell_connectors.numerals import decimal_mark_of_counts
from upswell_connectors.orders import (
    WHOLE,
    OrderRow,
    check_orders,
    order_batch,
    total_day,
)
from upswell_connectors.raw import PARTIAL, Raw
from upswell_connectors.records import Batch, Reject
from upswell_connectors.rules import Rules
from upswell_connectors.times import parse_time

Part = tuple[str, ...]  # the time of day, then the value of each column that is summed over
Total = tuple[OrderRow, tuple[str, ...]]  # a row without its count, and those columns' names


def settle_totals(chunks: Iterable[Raw], rules: Rules) -> Rules:
    """Find a file's decimal mark, and whether its totals are daily or weekly."""
    counts, dates, source = set(), set(), ""
    for raw in chunks:
        source = raw.source
        columns = map(raw.column, ("orders", "days", "order_id"))
        for written, count, days, order_id in zip(raw.times(), *columns, strict=True):
            if count and not order_id:
                counts.add(count)
                if not days:
                    dates.add(written)
    days_seen = set()
    for written in dates:
        with suppress(ValueError):
            days_seen.add(total_day(written, rules))
    steps = [(later - day).days for day, later in pairwise(sorted(days_seen))]
    if steps and all(28 <= step <= 31 for step in steps):
        raise InputError(
            f"{source}: the totals are a month apart, and weekly rates need finer ones. "
            "Export daily or weekly totals, or single orders."
        )
    # By majority, so that a short first week or one mistyped date does not make the rest daily.
    weekly = 2 * sum(step % 7 == 0 for step in steps) > len(steps) and 7 in steps
    return replace(rules, decimal_mark=decimal_mark_of_counts(counts), days=7 if weekly else 1)


class OrderFiles:
    """Passes single orders on as they come, and sums each file's totals at its end."""

    def __init__(self) -> None:
        # Kept from file to file, since each store may have sent its own.
        self._counts: dict[Total, dict[Part, int | None]] = defaultdict(dict)
        self._rows: dict[Total, dict[Part, tuple[Raw, int]]] = defaultdict(dict)
        self._last_id: str | None = None

    def add(self, raw: Raw, rules: Rules) -> Batch:
        if rules.days == 7:  # so that a rejected total is still a week's when it is retried
            raw.columns["days"] = [days or "7" for days in raw.column("days")]
        orders, faults = check_orders(raw, rules)
        parts = tuple(sorted({name for plan in raw.plans for name in plan.parts}))
        written, singles, skipped = raw.times(), [], raw.skipped
        for row, order_id in enumerate(raw.column("order_id")):
            order = orders.get(row)
            if row in faults and parts and not order_id:  # alone, it must never pass for the total
                faults[row] = f"{PARTIAL}: {faults[row]}"
            if order_id and order_id == self._last_id:  # a further line item
                faults.pop(row, None)
                skipped += 1
            elif order and not order.order_id:
                clock = parse_time(written[row], rules.zone, rules.day_first).timetz()
                hour = "" if clock.replace(tzinfo=None) == time.min else str(clock)
                part = (hour, *(raw.unmapped[name][row].lower() for name in parts))
                total = (order._replace(orders=0), parts)
                self._add_part(total, part, None if row in faults else order.orders, raw, row)
            elif order and row not in faults:
                singles.append(order)
                self._last_id = order_id
        rejects = [raw.reject("order", row, faults[row]) for row in sorted(faults)]
        return order_batch(singles, rejects, skipped)

    def _add_part(self, total: Total, part: Part, count: int | None, raw: Raw, row: int) -> None:
        if earlier := self._rows[total].get(part):
            if count is None:
                return
            _refuse_if_distinct(*earlier, raw, row)
        self._rows[total][part] = raw, row
        self._counts[total][part] = count

    def finish_file(self) -> Batch:
        """The totals of the file just read. One with a rejected part is unknown, not smaller."""
        totals: list[OrderRow] = []
        rejects: list[Reject] = []
        for total, rows in self._rows.items():
            counts = self._counts[total]
            parts = [part for part in counts if WHOLE.isdisjoint(part)] or list(counts)
            known = [count for part in parts if (count := counts[part]) is not None]
            if len(known) == len(parts):
                totals.append(total[0]._replace(orders=sum(known)))
                continue
            reason = (
                f"{PARTIAL}: another row for {total[0].day} was rejected; mend it and load again"
            )
            rejects += [
                raw.reject("order", row, reason)
                for part, (raw, row) in rows.items()
                if counts[part] is not None
            ]
        for total in self._rows:
            if not total[1]:  # with nothing to sum over, the next file's total replaces this one
                del self._counts[total]
        self._rows.clear()
        self._last_id = None
        return order_batch(totals, rejects)


def _refuse_if_distinct(first: Raw, first_row: int, second: Raw, second_row: int) -> None:
    parts = {name for plan in second.plans for name in plan.parts}
    for name, values in second.unmapped.items():
        earlier = first.unmapped[name][first_row] if name in first.unmapped else ""
        if name not in parts and values[second_row] != earlier:
            raise InputError(
                f"{second.source}: {first.position(first_row)} and {second.position(second_row)} "
                f"are totals for the same date and segment that differ in {name!r}. If they add "
                f"up, give --orders-map 'region={name}' (or channel, or product), or rename the "
                "column to 'store'. If one corrects the other, remove the old row."
            )
