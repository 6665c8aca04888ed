"""Printing. Customers' text stays text: no markup, no escape codes, no spreadsheet formulas."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from upswell_connectors.errors import InputError

if TYPE_CHECKING:
    import polars as pl
    from rich.console import Console

# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_NUMBER = re.compile(r"[-+]?[\d.,]+%?|[\d.,]+%? to [\d.,]+%?|new|")
_FORMULA = r"^\s*[-=+@＝＋－＠]|^[\t\r]"
_PIPE_WIDTH = 140
TABLE_ROWS = 200


def plain(text: object) -> str:
    return "" if text is None else _UNPRINTABLE.sub(" ", str(text))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    console().print(plain(text), style=style, soft_wrap=True)


def tell(text: str) -> None:
    """A note or an error, on standard error."""
    print("\n".join(plain(line) for line in text.split("\n")), file=sys.stderr)


def confirm(question: str, otherwise: str) -> None:
    """Raises InputError unless the answer is yes."""
    tell(f"{question} [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(f"{otherwise} Answer y, or give --yes.")


def show_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are aligned right."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    cells = [[plain(value) for value in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        column = [row[index] for row in cells]
        numeric = all(_NUMBER.fullmatch(cell) for cell in column)
        short = numeric or all(len(cell) <= 16 for cell in column)
        table.add_column(
            Text(plain(header)),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=max(map(len, column), default=0) if short else None,
        )
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title, "bold")
    console().print(table)
    say()


def show_json(value: object, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent, default=str))


def spreadsheet_safe(rows: "pl.DataFrame") -> "pl.DataFrame":
    """Put an apostrophe before any cell or header that a spreadsheet would run as a formula."""
    import polars as pl

    def guarded(text: pl.Expr) -> pl.Expr:
        risky = text.str.contains(_FORMULA) & ~text.str.contains(r"^-\d+(\.\d+)?$")
        return pl.when(risky).then("'" + text).otherwise(text).name.keep()

    headers = pl.DataFrame({"header": rows.columns}).select(guarded(pl.col("header"))).to_series()
    return rows.with_columns(guarded(pl.col(pl.String))).rename(
        dict(zip(rows.columns, headers, strict=True))
    )


def show_rows(pages: Iterable["pl.DataFrame"], format: str) -> None:
    """Write pages of rows as they come. A table shows the first few, and says so."""
    for number, page in enumerate(pages):
        if format == "table":
            page = page.select(
                column for column in page if column.null_count() < page.height or not page.height
            )
            rows = ([cell(value) for value in row] for row in page.head(TABLE_ROWS).iter_rows())
            show_table("", page.columns, rows)
            if page.height > TABLE_ROWS:
                tell(f"These are the first {TABLE_ROWS} rows. Use --format csv for all of them.")
            return
        if format == "csv":
            text = spreadsheet_safe(page).write_csv(include_header=number == 0)
        elif format == "jsonl":
            text = page.write_ndjson()
        else:
            text = ("[" if number == 0 else "," * bool(page.height)) + page.write_json()[1:-1]
        # Bytes, so that a file is UTF-8 whatever the terminal is.
        sys.stdout.buffer.write(_without_escapes(text, format).encode())
    if format == "json":
        sys.stdout.buffer.write(b"]\n")


def _without_escapes(text: str, format: str) -> str:
    if format != "csv" or not sys.stdout.isatty():
        return text
    return "\n".join(plain(line) for line in text.split("\n"))


def cell(value: object) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if value.is_integer() or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 0.001 else f"{value:.4f}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    """Gives a function that takes a description, how much is done, and the total if known."""
    from rich import progress

    errors = console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns,
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total
        )
