"""Stored orders. A later total replaces an earlier one; a single order counts once."""

import polars as pl
from sqlalchemy import Connection, func, select

from upswell.store import bulk
from upswell.store.schema import order_ids, order_totals
from upswell.trends.orders import SEGMENTS, Total

_KEY = ("day", "days", *SEGMENTS)


def add(connection: Connection, orders: pl.DataFrame) -> None:
    if orders.is_empty():
        return
    orders = orders.with_columns(pl.col("day").cast(pl.Int64), pl.col(SEGMENTS).fill_null(""))
    totals = orders.filter(pl.col("order_id").is_null()).select(*_KEY, "orders")
    totals = totals.unique(_KEY, keep="last")
    bulk.upsert(connection, order_totals, totals, replace=["orders"])

    singles = orders.drop_nulls("order_id").unique("order_id", keep="first")
    query = select(order_ids).where(bulk.among(connection, [order_ids.c.order_id], singles))
    singles = singles.join(bulk.read(connection, query), on="order_id", how="anti")
    bulk.insert(connection, order_ids, singles.select("order_id").sort("order_id"))
    sums = singles.with_columns(days=0).group_by(_KEY).agg(pl.sum("orders"))
    bulk.upsert(connection, order_totals, sums, add=["orders"])


def totals(connection: Connection, first_day: int = 0, last_day: int = 10**6) -> list[Total]:
    query = select(order_totals).where(order_totals.c.day.between(first_day, last_day))
    return [Total(*row) for row in connection.execute(query.order_by(*order_totals.primary_key))]


def span(connection: Connection) -> tuple[int, int] | None:
    """The first and the last day that any orders are given for."""
    day = order_totals.c.day
    first, last = (connection.scalar(select(end(day))) for end in (func.min, func.max))
    return None if first is None or last is None else (first, last)
