"""Excel workbooks, as chunks of named columns."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator

import polars as pl

from upswell_connectors.errors import InputError
from upswell_connectors.limits import BATCH_ROWS, MAX_WORKBOOK_BYTES
from upswell_connectors.sources import Source, printable
from upswell_connectors.tables import (
    HEADER_ROWS,
    IsHeader,
    Table,
    column_names,
    fullest_row,
    table_of,
)

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_BYTES_PER_CELL = 16


def workbook(source: Source, is_header: IsHeader, report: Callable[[str], None]) -> Iterator[Table]:
    """Every visible sheet that has a header, or else the first that has any cells."""
    sheets = _sheets(source)
    headers = {}
    for name, sheet in sheets.items():
        top = enumerate(sheet.head(HEADER_ROWS).rows())
        if (
            number := next((n for n, row in top if is_header(column_names(row))), None)
        ) is not None:
            headers[name] = number
    if sheets and not headers:
        first = next(iter(sheets))
        headers[first] = fullest_row(sheets[first].head(HEADER_ROWS).rows())
    for name, sheet in sheets.items():
        if name not in headers:
            report(f"{source.name}: passed over sheet {name!r}, which lacks the columns needed")
            continue
        names = column_names(sheet.row(headers[name]))
        unit = f"sheet {printable(name)} row" if len(sheets) > 1 else "row"
        for start in range(headers[name] + 1, sheet.height + 1, BATCH_ROWS):
            rows = [list(row[: len(names)]) for row in sheet.slice(start, BATCH_ROWS).rows()]
            yield table_of(names, rows, unit, range(start + 1, start + 1 + len(rows)), {})


def _sheets(source: Source) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        if zipfile.is_zipfile(source.path):
            _check_size(source)
        book = fastexcel.read_excel(source.head(MAX_WORKBOOK_BYTES))
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        ]
        shown = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
        return {sheet.name: sheet.to_polars().fill_null("") for sheet in shown}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{source.name}: this is not a workbook that can be read. Unpack it if it is a zip "
            "archive, remove any password, or save it as CSV."
        ) from error


def _check_size(source: Source) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away can exhaust the memory."""
    with zipfile.ZipFile(source.path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        for name in archive.namelist():
            with archive.open(name) as part:
                if extent := _EXTENT.search(part.read(4096)):
                    width = sum((c - 64) * 26**n for n, c in enumerate(extent[1][::-1]))
                    size = max(size, width * int(extent[2]) * _BYTES_PER_CELL)
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{source.name}: the workbook would take over {MAX_WORKBOOK_BYTES:,} bytes unpacked. "
            "Delete any stray cells far from the table, or save it as CSV."
        )
