"""Tables as a workbook, or one as CSV. A user's text is never written as a formula."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from ..base.errors import InputError
from ..model.table import Table, is_share, label

SHEET_ROWS = 1_000_000
# Other programs read these, so they keep their plain column names.
FOR_MACHINES = ("matrix", "zone_segments", "survey")


def write_spreadsheet(path: Path, tables: Sequence[Table]) -> None:
    if path.suffix.lower() == ".csv":
        rows = tables[0].rows.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        rows.to_csv(path, index=False, encoding="utf-8-sig")
        return
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path.name} must end in .xlsx or .csv. Rename the output.")
    # XlsxWriter would turn a full disk into an error of its own.
    workbook = io.BytesIO()
    with xlsxwriter.Workbook(workbook, {"in_memory": True}) as book:
        styles = {
            "header": book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"}),
            "share": book.add_format({"num_format": "0.0%"}),
        }
        if len(tables) > 1:
            contents = pd.DataFrame(
                [(table.name, table.title, table.note) for table in tables], columns=["sheet", "table", "note"]
            )
            _write_sheet(book.add_worksheet("contents"), contents, True, styles)
        for table in tables:
            for page, start in enumerate(range(0, max(len(table.rows), 1), SHEET_ROWS), 1):
                sheet = book.add_worksheet(table.name + (f" {page}" if start else ""))
                _write_sheet(sheet, table.rows[start : start + SHEET_ROWS], table.name not in FOR_MACHINES, styles)
    path.write_bytes(workbook.getbuffer())


def _write_sheet(sheet: Any, rows: pd.DataFrame, labelled: bool, styles: dict[str, Any]) -> None:
    sheet.freeze_panes(1, 0)
    for position, (name, column) in enumerate(rows.reset_index(drop=True).items()):
        values = column.dropna()
        is_number = column.dtype.kind in "iuf"
        widest = 0 if is_number or values.empty else values[:200].astype(str).str.len().max()
        sheet.set_column(
            position, position, min(max(widest + 2, 14), 90), styles["share"] if is_share(str(name)) else None
        )
        sheet.write_string(0, position, label(str(name)) if labelled else name, styles["header"])
        write = sheet.write_number if is_number else sheet.write_string
        for row, value in zip(values.index, (values if is_number else values.astype(str)).tolist(), strict=True):
            write(row + 1, position, value)
