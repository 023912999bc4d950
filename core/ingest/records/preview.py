"""The first rows of a file as a format reads them. Only the file's beginning is opened, whatever its size."""

import csv
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...base import database
from ...base.errors import InputError
from ...base.job import Job
from ...model.legs import Kind
from ...model.settings import DEFAULTS
from ..text.delimited import Head, encoding_named, read_head, tidy_id
from ..text.files import TableFile, find_records, tables_in
from .batches import Batch, Shape, parquet_head, with_time_styles
from .formats import parse_format
from .rowcounts import VOCABULARIES
from .scanning import explained
from .times import EARLIEST, LATEST
from .translation import Translation

SHOWN = ("kind", "card_id", "board_time", "board_stop", "alight_time", "alight_stop", "route", "mode", "card_type")


@dataclass(frozen=True)
class Preview:
    """The first rows as they will be read. `time_formats` has several entries if those rows fit more than one."""

    rows: pd.DataFrame
    time_formats: list[str]

    def stop_uses(self) -> pd.Series:
        return pd.concat(self.rows[name] for name in ("board_stop", "alight_stop") if name in self.rows).value_counts()


def first_rows(entries: list[str], encoding: str, header: bool) -> tuple[TableFile, Head]:
    file = replace(tables_in(find_records(entries)[0])[0], encoding=encoding_named(encoding))
    if not file.is_parquet:
        return file, read_head(file, (), header=header)
    with tempfile.TemporaryDirectory() as scratch:
        return file, parquet_head(file, Job(Path(scratch)))


def preview(file: TableFile, head: Head, document: dict[str, Any]) -> Preview:
    shape = Shape(parse_format(document)[0], head.names)
    if missing := shape.lacks():
        raise InputError(f"Choose a column for {', '.join(missing)}.")
    shape = with_time_styles(shape, head, file)
    translation = Translation(shape, [styles[0] for styles in shape.styles], DEFAULTS)
    columns = translation.columns()
    for name in columns.keys() & {"board_time", "alight_time"}:
        seconds = f"({columns[name]})"
        columns[name] = (
            f"CASE WHEN {seconds} BETWEEN {EARLIEST} AND {LATEST} THEN make_timestamp({seconds} * 1000000)::VARCHAR END"
        )
    columns |= {name: tidy_id(f"({columns[name]})") for name in columns.keys() & VOCABULARIES}
    values = ", ".join(f"{columns[name]} AS {database.identifier(name)}" for name in SHOWN if name in columns)
    with tempfile.TemporaryDirectory() as scratch, database.connect() as connection, explained(Batch(shape, [file])):
        with (sample := Path(scratch) / "head.csv").open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, lineterminator="\n").writerows(head.rows)
        rows = connection.sql(
            f"SELECT {values} FROM {translation.prepared(shape.table_sql([sample], parallel=False))}"  # nosec B608
        ).df()
    rows["kind"] = [Kind(kind).name.lower().replace("_", " ") for kind in rows["kind"]]
    return Preview(rows, [str(style) for style in shape.styles[0]])
