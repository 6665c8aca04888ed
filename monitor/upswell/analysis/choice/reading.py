"""Reads a purchase file into a typed table."""

import re
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

import polars as pl
import polars.selectors as cs

from upswell.analysis.choice.columns import Columns, find_keys, find_roles
from upswell_connectors.cells import authors, unusable_ids
from upswell_connectors.errors import InputError
from upswell_connectors.files import parse_numbers, parse_times, read_table

NO_OFFER = ["", "0", "n", "no", "f", "false", "none", "null", "na", "n/a", "-"]
_FOUND_BY_NAME = Columns()
_PATTERN = re.compile(r"\*|\^.*\$", re.S)
_UTC = ZoneInfo("UTC")


@dataclass(frozen=True)
class PurchaseTable:
    """Purchases in time order: `customer`, `created_at`, `sku`, and the others as `role:name`."""

    path: Path
    frame: pl.DataFrame
    columns: Columns
    unused: tuple[str, ...]  # columns with no role
    skipped: int  # rows that name no customer or no SKU, such as guest checkouts


def with_role(role: str) -> cs.Selector:
    """Selects a table's `product`, `customer` or `offer` columns."""
    return cs.starts_with(f"{role}:")


def read_purchases(
    path: Path,
    columns: Columns = _FOUND_BY_NAME,
    zone: ZoneInfo = _UTC,
    day_first: bool | None = None,
) -> PurchaseTable:
    """Read `path`, finding the roles that `columns` leaves empty. Raises `InputError`."""
    cells = read_table(path)
    # Polars would take a header such as * or ^a$ for a pattern.
    cells.columns = [f"{name} " if _PATTERN.fullmatch(name) else name for name in cells.columns]
    try:
        columns = find_keys(cells.columns, columns)
        usable = _usable_rows(cells, columns)
        times = _times(cells[columns.time], usable, zone, day_first)
        rows = cells.with_columns(times).filter(usable)
        rows = rows.sort(columns.time, columns.customer, columns.sku, maintain_order=True)
        others = rows.drop(columns.time, columns.customer, columns.sku)
        numeric = {values.name for values in others if _is_numeric(values)}
        columns = find_roles(rows, columns, numeric)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

    def typed(name: str) -> pl.Series:
        return parse_numbers(rows[name]) if name in numeric else rows[name]

    frame = pl.DataFrame(
        {"customer": rows[columns.customer], "created_at": rows[columns.time]}
        | {"sku": rows[columns.sku]}
        | {f"product:{name}": rows[name] for name in columns.product_columns}
        | {f"customer:{name}": typed(name) for name in columns.customer_columns}
        | {f"offer:{name}": _offer(typed(name)) for name in columns.offer_columns}
    )
    unused = tuple(name for name in cells.columns if name not in columns.named)
    return PurchaseTable(path, frame, columns, unused, len(cells) - len(rows))


def _usable_rows(cells: pl.DataFrame, columns: Columns) -> pl.Series:
    usable = pl.Series(authors(cells[columns.customer].fill_null("").to_list())).is_not_null()
    for name in (columns.customer, columns.sku):
        if rows := unusable_ids(cells[name].fill_null("").to_list()):
            usable[rows] = False
        if not usable.any():
            raise InputError(
                f"no purchase has a usable id in column {name!r}. Export the ids as text, or name "
                "another column with --customer or --sku."
            )
    return usable


def _times(
    cells: pl.Series, usable: pl.Series, zone: ZoneInfo, day_first: bool | None
) -> pl.Series:
    times = parse_times(cells, zone, day_first).cast(pl.Datetime("us", "UTC"))
    if len(unread := (times.is_null() & usable).arg_true()):
        raise InputError(
            f"purchase {unread[0] + 1}, column {cells.name!r}: {(cells[unread[0]] or '')[:40]!r} "
            "is not a time. Write it like 2025-01-31 14:05, or name another column with --time."
        )
    return times


def _is_numeric(values: pl.Series) -> bool:
    """Whether most of the different values are numbers, so that a stray "unknown" is allowed."""
    distinct = values.drop_nulls().unique()
    return 2 * parse_numbers(distinct).count() > len(distinct)


def _offer(values: pl.Series) -> pl.Series:
    """A number as it is, and text as 1 or 0. An empty price is unknown; an empty offer is none."""
    if values.dtype == pl.String:
        return (~values.fill_null("").str.to_lowercase().is_in(NO_OFFER)).cast(pl.Float64)
    return values if "price" in values.name.lower() else values.fill_null(0)
