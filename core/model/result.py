"""A result, exact or fit to publish, and where a result folder keeps each. Opening one needs no QGIS."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import shapely

from ..base.database import identifier
from ..base.errors import InputError
from .facts import Summary
from .settings import DEFAULTS
from .table import Heading, Role, Table, headings

VERSION = 2
# Format 1 did not store its columns' headings.
LABELS_OF_VERSION_1 = Path(__file__).parents[2] / "resources" / "migrations" / "labels-1.json"
# The tables that are left out of the GeoPackage beyond so many rows.
MAY_BE_CSV_ALONE = {"matrix_estimated": 1_000_000, "link_half_hours": 200_000}
MAY_BE_CSV_ALONE |= {f"journey_matrix{cut}": 500_000 for cut in ("", "_by_mode", "_by_purpose", "_weekend")}
_REQUIRED = {
    "rows_read",
    "rows_kept",
    "rows_dropped",
    "cards",
    "working_days",
    "tables",
    "settings",
}
_GEOMETRY_TYPES = {"POINT": "Point", "LINESTRING": "LineString", "MULTIPOLYGON": "MultiPolygon"}
# The bytes of a GeoPackage geometry's bounding box, by the code in its header.
_ENVELOPE_BYTES = (0, 32, 48, 48, 64)


@dataclass(frozen=True)
class Files:
    """The file names of either the public or the exact result, relative to the result folder."""

    summary: str
    geopackage: str
    workbook: str
    project: str = ""
    matrices: str = ""
    long_tables: str = ""


PUBLIC = Files("summary.json", "results.gpkg", "tables.xlsx", "results.qgz", "matrices", "long-tables")
EXACT = Files(
    "private/complete.json",
    "private/complete.gpkg",
    "private/complete.xlsx",
    "private/complete.qgz",
    "private/matrices",
    "private/long-tables",
)


@dataclass(frozen=True)
class Result:
    summary: Summary
    tables: dict[str, Table]

    @property
    def is_exact(self) -> bool:
        return self.summary.get("exact", False)

    @property
    def has_commuters(self) -> bool:
        return "without_commuters" not in self.summary

    @property
    def files(self) -> Files:
        """The file names to write this result under. Those of an exact result are all inside private/."""
        return EXACT if self.is_exact else PUBLIC

    @property
    def min_cards(self) -> int:
        return 1 if self.is_exact else int(self.summary["settings"]["min_cards"])

    @property
    def missing(self) -> str:
        """The legend's text for an empty value."""
        return "No value" if self.min_cards == 1 else "Too few to show"


def write_summary(path: Path, result: Result) -> None:
    def about(table: Table) -> dict[str, Any]:
        columns = {name: vars(table.heading(name)) for name in table.rows}
        return {"title": table.title, "note": table.note, "columns": columns}

    summary = result.summary | {"tables": {name: about(table) for name, table in result.tables.items()}}
    path.write_text(json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False), encoding="utf-8")


def read_summary(folder: Path, files: Files = PUBLIC) -> Summary:
    try:
        summary = json.loads((folder / files.summary).read_bytes())
        if summary["version"] > VERSION:
            raise InputError(f"The result in {folder} comes from a newer Commuter Patterns. Update the plugin.")
        if summary.keys() >= _REQUIRED:
            return cast(Summary, summary | {"settings": DEFAULTS.by_name() | summary["settings"]})
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise InputError(f'{folder} holds no readable {files.summary}. Give a folder that "Analyse commuters" wrote.')


def has_exact(folder: Path) -> bool:
    """Return whether a folder holds an exact result. One that was handed on, or is of format 1, does not."""
    return (folder / EXACT.summary).exists()


def open_result(folder: Path, files: Files = PUBLIC, without: Collection[str] = ()) -> Result:
    """Read a result's summary and its GeoPackage's tables. A table that was written only as CSV is left out."""
    summary, path = read_summary(folder, files), folder / files.geopackage
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            stored = {name for (name,) in connection.execute("SELECT table_name FROM gpkg_contents")}
            tables = {
                name: _read_table(connection, name, about)
                for name, about in summary["tables"].items()
                if name not in without and (name in stored or name not in MAY_BE_CSV_ALONE)
            }
    except (sqlite3.Error, pd.errors.DatabaseError):
        raise InputError(f"{path} is missing, damaged or lacks a table. Run the analysis again.") from None
    return Result(summary, tables)


def _read_table(connection: sqlite3.Connection, name: str, about: dict[str, Any]) -> Table:
    rows = pd.read_sql(f"SELECT * FROM {identifier(name)} ORDER BY fid", connection).drop(columns="fid")  # nosec B608
    declared = dict(connection.execute("SELECT name, type FROM pragma_table_info(?)", [name]))
    kinds = {"INTEGER": "Int64", "REAL": "float64"}
    rows = rows.astype({column: kinds.get(declared[column], object) for column in rows})
    if "columns" in about:
        own = {
            column: Heading(one["label"], one["unit"], Role(one["role"])) for column, one in about["columns"].items()
        }
    else:
        own = headings(**json.loads(LABELS_OF_VERSION_1.read_bytes()))
    layer = "SELECT column_name, geometry_type_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
    for column, kind, srs_id in connection.execute(layer, [name]):
        geometry = shapely.from_wkb(np.array([_wkb(blob) for blob in rows.pop(column)], object))
        return Table(name, about["title"], rows, about["note"], geometry, _GEOMETRY_TYPES[kind], f"EPSG:{srs_id}", own)
    return Table(name, about["title"], rows, about["note"], headings=own)


def _wkb(blob: object) -> bytes | None:
    """Return a GeoPackage geometry without its header."""
    return blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :] if isinstance(blob, bytes) else None
