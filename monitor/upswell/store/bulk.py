"""Move frames in and out of SQL quickly. All that differs between the databases is here."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

import orjson
import polars as pl
from sqlalchemy import (
    ARRAY,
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
        _run(connection, _insertion(connection, table, rows), rows)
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
    """Insert rows. Where a key exists, add to some of its columns and replace others."""
    updates = [f'"{name}" = {table.name}."{name}" + excluded."{name}"' for name in add]
    updates += [f'"{name}" = excluded."{name}"' for name in replace]
    action = f"UPDATE SET {', '.join(updates)}" if updates else "NOTHING"
    conflict = f" ON CONFLICT ({_names(table.primary_key.columns.keys())}) DO {action}"
    _run(connection, _insertion(connection, table, rows) + conflict, rows)


def update(connection: Connection, table: Table, rows: pl.DataFrame) -> None:
    """Set the given columns of the rows that have the given keys."""
    keys = table.primary_key.columns.keys()
    values = [name for name in rows.columns if name not in keys]
    sets, matches = ([f'"{n}" = {_mark(connection)}' for n in names] for names in (values, keys))
    statement = f"UPDATE {table.name} SET {', '.join(sets)} WHERE {' AND '.join(matches)}"
    _run(connection, statement, rows.select(*values, *keys))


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


def _json_rows(values: list[Any]) -> ColumnElement[Any]:
    return func.json_each(orjson.dumps(values).decode()).table_valued("value").c.value


def _insertion(connection: Connection, table: Table, rows: pl.DataFrame) -> str:
    marks = ", ".join([_mark(connection)] * rows.width)
    return f"INSERT INTO {table.name} ({_names(rows.columns)}) VALUES ({marks})"


def _names(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _mark(connection: Connection) -> str:
    return "?" if connection.dialect.name == "sqlite" else "%s"


def _run(connection: Connection, statement: str, rows: pl.DataFrame) -> None:
    if rows.height:
        connection.exec_driver_sql(statement, list(zip(*(c.to_list() for c in rows), strict=True)))
