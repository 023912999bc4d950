"""Tables as a workbook, or one as CSV. A user's text is never written as a formula."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from ..base.errors import InputError
from ..base.job import Job
from ..model.result import PUBLIC
from ..model.table import SHARE, Table

SHEET_ROWS = 1_000_000
# A longer matrix is of no use in a sheet, and takes long to write there.
MATRIX_ROWS = 50_000
LONG_TABLE_CELLS = 100_000
# Other programs read these, so they keep their plain column names.
FOR_MACHINES = ("zone_segments", "survey")


def as_text(cells: Any) -> Any:
    """Put an apostrophe before any text that a spreadsheet would run as a formula. Numbers are left alone."""
    return cells.replace(r"^(?![+-]?[\d.]+$)([=+\-@\t\r])", r"'\1", regex=True)


def fits_workbook(table: Table) -> bool:
    return table.rows.size <= LONG_TABLE_CELLS if table.is_long else not table.matrix or len(table.rows) <= MATRIX_ROWS


def write_spreadsheet(path: Path, tables: Sequence[Table], job: Job | None = None) -> None:
    if path.suffix.lower() == ".csv":
        as_text(tables[0].rows).to_csv(path, index=False, encoding="utf-8-sig")
        return
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path.name} must end in .xlsx or .csv. Rename the output.")
    # The workbook is built in memory, since XlsxWriter would hide a full disk behind an error of its own.
    workbook = io.BytesIO()
    book = xlsxwriter.Workbook(workbook, {"in_memory": True})
    styles = {
        "header": book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"}),
        "share": book.add_format({"num_format": "0.0%"}),
    }
    if len(tables) > 1:
        listed = [(table.name, table.title, table.note + _where_else(table)) for table in tables]
        contents = Table("contents", "", pd.DataFrame(listed, columns=["sheet", "table", "note"]))
        _write_sheet(book.add_worksheet(contents.name), contents, contents.rows, styles)
    for table in filter(fits_workbook, tables):
        if job:
            job.check()
        for page, start in enumerate(range(0, max(len(table.rows), 1), SHEET_ROWS), 1):
            sheet = book.add_worksheet(table.name + (f" {page}" if start else ""))
            _write_sheet(sheet, table, table.rows[start : start + SHEET_ROWS], styles)
    book.close()
    path.write_bytes(workbook.getbuffer())


def _where_else(table: Table) -> str:
    folder = PUBLIC.matrices if table.matrix else PUBLIC.long_tables
    return "" if fits_workbook(table) else f" It is too long for a sheet: see the folder {folder}."


def _write_sheet(sheet: Any, table: Table, rows: pd.DataFrame, styles: dict[str, Any]) -> None:
    sheet.freeze_panes(1, 0)
    labelled = not table.matrix and table.name not in FOR_MACHINES
    for position, (name, column) in enumerate(rows.reset_index(drop=True).items()):
        values = column.dropna()
        is_number = column.dtype.kind in "iuf"
        widest = 0 if is_number or values.empty else values[:200].astype(str).str.len().max()
        style = styles["share"] if table.heading(str(name)).unit == SHARE else None
        sheet.set_column(position, position, min(max(widest + 2, 14), 90), style)
        sheet.write_string(0, position, str(table.heading(str(name))) if labelled else name, styles["header"])
        write = sheet.write_number if is_number else sheet.write_string
        for row, value in zip(values.index, (values if is_number else values.astype(str)).tolist(), strict=True):
            write(row + 1, position, value)
