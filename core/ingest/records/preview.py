"""The first rows of a file as a format reads them. Only the file's beginning is opened, whatever its size."""

import csv
import tempfile
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ...base import database
from ...base.errors import InputError
from ...base.job import Job
from ...model.legs import Kind
from ...model.settings import DEFAULTS
from ..text.delimited import Head, read_head, tidy_id
from ..text.files import TableFile, find_records, tables_in
from .batches import Batch, Shape, parquet_head, with_time_styles
from .formats import Layout, Source, parse_format
from .proposal import POSITION_COLUMNS
from .scanning import explained
from .times import EARLIEST, LATEST
from .translation import Translation

SHOWN = (
    *("kind", "card_id", "board_time", "board_stop", "board_lat", "board_lon"),
    *("alight_time", "alight_stop", "alight_lat", "alight_lon"),
    *("route", "mode", "card_type", "vehicle", "trip", "direction", "party", "sequence"),
)
CODED = ("card_type", "mode")
NEEDED = {
    "card_id": "the card",
    "board_time": "the time",
    "board_stop (or board_lat and board_lon)": "the stop (or the latitude and longitude, or the vehicle)",
}
NEEDED_IN_POSITIONS = {
    "card_id": "the vehicle",
    "board_time": "the time",
    "board_stop (or board_lat and board_lon)": "the latitude and longitude (or the stop)",
}


@dataclass(frozen=True)
class Preview:
    """The first rows as they will be read. `time_formats` has several entries if those rows fit more than one.

    `codes` holds the card types and the modes as the agency writes them.
    """

    rows: pd.DataFrame
    time_formats: list[str]
    codes: dict[str, list[str]]
    has_places: bool

    def stop_uses(self) -> pd.Series:
        return self.rows.filter(["board_stop", "alight_stop"]).melt()["value"].value_counts()


def first_rows(entries: list[str], settings: dict[str, Any]) -> tuple[TableFile, Head]:
    """Open the first table with a format's `encoding`, `delimiter` and `header`."""
    layout = parse_format(settings)[0]
    file = replace(tables_in(find_records(entries)[0])[0], encoding=layout.encoding)
    if not file.is_parquet:
        return file, read_head(file, (), layout.delimiter, layout.header)
    with tempfile.TemporaryDirectory() as scratch:
        return file, parquet_head(file, Job(Path(scratch)))


def preview(file: TableFile, head: Head, document: dict[str, Any]) -> Preview:
    return _read(file, head, parse_format(document)[0], NEEDED)


def preview_positions(file: TableFile, head: Head, document: dict[str, Any]) -> Preview:
    """Read vehicles' positions. As in a run, the vehicle takes the place of the card."""
    layout = parse_format(document)[0]
    unread = {name: Source() for name in layout.columns if name not in POSITION_COLUMNS}
    columns = layout.columns | unread | {"card_id": layout.columns["vehicle"], "vehicle": Source()}
    found = _read(file, head, replace(layout, columns=columns), NEEDED_IN_POSITIONS)
    return replace(found, rows=found.rows.drop(columns="kind").rename(columns={"card_id": "vehicle"}))


def _read(file: TableFile, head: Head, layout: Layout, needed: dict[str, str]) -> Preview:
    if not fnmatch(file.name.lower(), layout.files.lower()):
        raise InputError(f"{file.name} does not fit the file names {layout.files}. Change them, or leave them empty.")
    shape = Shape(layout, head.names)
    if missing := shape.lacks():
        raise InputError(f"Choose a column for {', and for '.join(needed.get(name, name) for name in missing)}.")
    shape = with_time_styles(shape, head, file)
    translation = Translation(shape, [styles[0] for styles in shape.styles], DEFAULTS)
    coded = list(filter(shape.has, CODED))
    columns = _shown(translation) | {f"code_{name}": translation.text(name) for name in coded}
    values = ", ".join(f"({sql})::VARCHAR AS {database.identifier(name)}" for name, sql in columns.items())
    with tempfile.TemporaryDirectory() as scratch, database.connect() as connection, explained(Batch(shape, [file])):
        _refuse_bad_patterns(layout, connection)
        with (sample := Path(scratch) / "head.csv").open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, lineterminator="\n").writerows(head.rows)
        rows = connection.sql(
            f"SELECT {values} FROM {translation.prepared(shape.table_sql([sample], parallel=False))}"  # nosec B608
        ).df()
    rows["kind"] = [Kind(int(kind)).name.lower().replace("_", " ") for kind in rows["kind"]]
    codes = {name: list(rows.pop(f"code_{name}").dropna().unique()) for name in coded}
    return Preview(rows, [str(style) for style in shape.styles[0]], codes, shape.has_places)


def _refuse_bad_patterns(layout: Layout, connection: database.Connection) -> None:
    groups = [layout.columns, *(rule.columns for rule in layout.rules)]
    for pattern in sorted({source.pattern for columns in groups for source in columns.values() if source.pattern}):
        try:
            connection.execute("SELECT regexp_matches('', ?)", [pattern]).fetchall()
        except duckdb.Error:
            raise InputError(f"The pattern {pattern} fails. Give a regular expression such as line (.+)") from None


def _shown(translation: Translation) -> dict[str, str]:
    """SQL for each column that the file has. Coordinates stay as they are, since a cell of the grid says little."""
    read = translation.columns()
    columns = {"kind": read["kind"]}
    for name in filter(translation.shape.has, SHOWN[1:]):
        if name.endswith("_time"):
            seconds = f"({read[name]})"
            columns[name] = (
                f"CASE WHEN {seconds} BETWEEN {EARLIEST} AND {LATEST} THEN make_timestamp({seconds} * 1000000) END"
            )
        elif name.endswith(("_lat", "_lon")):
            columns[name] = f"read_{name}"
        elif name in CODED:
            columns[name] = tidy_id(f"({read[name]})")
        elif name == "party":
            columns[name] = f"coalesce({read[name]}, 1)"
        else:
            columns[name] = read[name] if name == "sequence" else translation.text(name)
    return columns
