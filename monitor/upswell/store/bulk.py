"""Move frames in and out of SQL quickly. All that differs between the databases is here."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import orjson
import polars as pl
from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    func,
    literal,
    select,
    tuple_,
)

_DTYPES = {int: pl.Int64, float: pl.Float64, str: pl.String, bytes: pl.Binary, bool: pl.Boolean}
PAGE_ROWS = 20_000
_STATEMENT_ROWS = 1024


def read(connection: Connection, query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    with connection.execute(query) as result:
        return _frame(result.cursor.fetchall(), query)


def pages(
    connection: Connection, query: Select[*tuple[Any, ...]], order: Sequence[Column[Any]]
) -> Iterator[pl.DataFrame]:
    """Read a query in order, a page at a time. The last page is short, and may be empty."""
    # SQLite's own cursor streams, and spares the cost of a Row for each.
    own_cursor = connection.dialect.name == "sqlite"
    options = {} if own_cursor else {"yield_per": PAGE_ROWS}
    with connection.execute(query.order_by(*order), execution_options=options) as result:
        source = result.cursor if own_cursor else result
        while len(rows := source.fetchmany(PAGE_ROWS)) == PAGE_ROWS:
            yield _frame(rows, query)
    yield _frame(rows, query)


def _frame(rows: Sequence[Any], query: Select[*tuple[Any, ...]]) -> pl.DataFrame:
    return pl.DataFrame(
        pl.Series(
            name,
            list(map(itemgetter(index), rows)),
            dtype=_DTYPES[column.type.python_type],
            strict=not isinstance(column.type, Boolean),  # SQLite gives 0 and 1
        )
        for index, (name, column) in enumerate(query.selected_columns.items())
    )


def insert(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    """Insert rows whose keys are new."""
    if rows.is_empty():
        return
    # Binding a null costs more than binding a value.
    rows = rows.select(column for column in rows if column.null_count() < rows.height)
    if connection.dialect.name == "sqlite":
        _run(connection, _insertion(table, rows), rows)
        return
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {table.name} ({_names(rows.columns)}) FROM STDIN") as copy:
        for row in rows.iter_rows():
            copy.write_row(row)


def upsert(
    connection: Connection,
    table: Table,
    rows: pl.DataFrame,
    *,
    add: Sequence[str] = (),
    replace: Sequence[str] = (),
) -> None:
    """Insert rows with distinct keys. Where one exists, add to or replace its columns."""
    updates = [f'"{name}" = {table.name}."{name}" + excluded."{name}"' for name in add]
    updates += [f'"{name}" = excluded."{name}"' for name in replace]
    action = f"UPDATE SET {', '.join(updates)}" if updates else "NOTHING"
    conflict = f" ON CONFLICT ({_names(table.primary_key.columns.keys())}) DO {action}"
    _run(connection, _insertion(table, rows) + conflict, rows)


def update(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    """Set the given columns of the rows that have the given keys."""
    keys = table.primary_key.columns.keys()
    place = {name: f'"{name}" = given.column{n}' for n, name in enumerate(rows.columns, 1)}
    sets = ", ".join(clause for name, clause in place.items() if name not in keys)
    matches = " AND ".join(f"{table.name}.{place[name]}" for name in keys)
    _run(
        connection,
        f"UPDATE {table.name} SET {sets} FROM (VALUES {{}}) AS given WHERE {matches}",
        rows,
    )


def among(
    connection: Connection, columns: Sequence[Column[Any]], rows: pl.DataFrame
) -> ColumnElement[bool]:
    """The condition that `columns` equal one of the rows, however many there are."""
    names = [column.name for column in columns]
    if connection.dialect.name == "postgresql":
        arrays = (literal(rows[column.name].to_list(), ARRAY(column.type)) for column in columns)
        given = select(func.unnest(*arrays).table_valued(*names).render_derived())
    elif len(columns) == 1:
        given = select(_json_rows(rows[names[0]].to_list()))
    else:
        each = _json_rows(rows.select(names).rows())
        given = select(*(func.json_extract(each, f"$[{n}]") for n in range(len(names))))
    return tuple_(*columns).in_(given)


def listed(connection: Connection, numbers: pl.Series) -> ColumnElement[int]:
    """The one column of a table that holds these whole numbers, to join on."""
    if connection.dialect.name == "postgresql":
        array = literal(numbers.to_list(), ARRAY(BigInteger))
        return func.unnest(array).table_valued("value").render_derived().c.value
    return _json_rows(numbers.to_list())


def _json_rows(values: list[Any]) -> ColumnElement[Any]:
    return func.json_each(orjson.dumps(values).decode()).table_valued("value").c.value


def _insertion(table: Table, rows: pl.DataFrame) -> str:
    return f"INSERT INTO {table.name} ({_names(rows.columns)}) VALUES {{}}"


def _names(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _run(connection: Connection, statement: str, rows: pl.DataFrame) -> None:
    """Many rows to a statement: a row at a time, each would wait for the GIL or the network."""
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    values: list[object] = [None] * (rows.height * rows.width)
    for index, column in enumerate(rows):
        values[index :: rows.width] = column.to_list()
    done = 0
    while left := rows.height - done:
        size = min(1 << (left.bit_length() - 1), _STATEMENT_ROWS)  # few sizes, so all are cached
        marks = ",".join([f"({','.join([mark] * rows.width)})"] * size)
        part = tuple(values[done * rows.width : (done + size) * rows.width])
        connection.exec_driver_sql(statement.format(marks), part)
        done += size
