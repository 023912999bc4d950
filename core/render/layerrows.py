"""Fill the empty layers of a GeoPackage through SQLite, which is many times faster than QGIS."""

import errno
import sqlite3
import struct
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import Array
from ..base.database import identifier
from ..base.job import Job
from ..model.table import Table

BLOCK_ROWS = 100_000
# Older builds of SQLite take no more in one statement.
MOST_VALUES = 999


def fill_layers(path: Path, tables: Sequence[Table], job: Job) -> None:
    try:
        with closing(sqlite3.connect(path)) as connection, connection:
            for table in tables:
                _fill(connection, table, job)
    except sqlite3.Error as error:
        # A layer is missing only if there was no room to create it.
        is_full = any(words in str(error) for words in ("full", "I/O", "no such table"))
        raise OSError(errno.ENOSPC if is_full else errno.EIO, str(error), path.name) from None


def _fill(connection: sqlite3.Connection, table: Table, job: Job) -> None:
    """GDAL's triggers count and index the rows one by one, with functions that only it has. So they are set aside."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    triggers = dict(connection.execute(query, [table.name]))
    for name in triggers:
        connection.execute(f"DROP TRIGGER {identifier(name)}")
    rows = table.rows
    if table.geometry is not None:
        rows = rows.assign(geom=pd.Series(_indexed_blobs(connection, table), rows.index, object))
    for start in range(0, len(rows), BLOCK_ROWS):
        job.check()
        columns = [_plain(column) for _, column in rows[start : start + BLOCK_ROWS].items()]
        _insert(connection, f"{identifier(table.name)} ({', '.join(map(identifier, rows))})", columns)
    connection.execute("UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?", [len(rows), table.name])
    for statement in triggers.values():
        connection.execute(statement)


def _insert(connection: sqlite3.Connection, target: str, columns: Sequence[Array]) -> None:
    """Insert many rows with each statement, which takes half the time of one with each."""
    values = np.empty((len(columns[0]), len(columns)), object)
    for position, column in enumerate(columns):
        values[:, position] = column
    each = max(MOST_VALUES // len(columns), 1)
    whole = len(values) // each * each
    for rows, count in ((values[:whole], each), (values[whole:], 1)):
        marks = ", ".join([f"({', '.join('?' * len(columns))})"] * count)
        connection.executemany(f"INSERT INTO {target} VALUES {marks}", rows.reshape(-1, count * len(columns)).tolist())  # nosec B608


def _plain(column: pd.Series) -> Array:
    # SQLite stores NaN as NULL by itself.
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
    return column.to_numpy() if is_plain else column.to_numpy(object, na_value=None)


def _indexed_blobs(connection: sqlite3.Connection, table: Table) -> list[bytes | None]:
    """Return a layer's shapes as a GeoPackage stores them, and fill in its extent and its spatial index."""
    shapes = np.where(shapely.is_empty(table.geometry), None, table.geometry)
    rows = np.flatnonzero(~shapely.is_missing(shapes))
    if len(rows):
        if table.geometry_type == "MultiPolygon":
            parts, owner = shapely.get_parts(shapes, return_index=True)
            shapely.multipolygons(parts, indices=owner, out=shapes)
        extent = [*shapely.total_bounds(shapes).tolist(), table.name]
        connection.execute(
            "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? WHERE table_name = ?", extent
        )
        boxes = shapely.bounds(shapes[rows])[:, [0, 2, 1, 3]]
        _insert(connection, identifier(f"rtree_{table.name}_geom"), [rows + 1, *boxes.T])
    header = struct.pack("<2sBBi", b"GP", 0, 1, int(table.crs.removeprefix("EPSG:")))
    return [blob and header + blob for blob in shapely.to_wkb(shapes, output_dimension=2)]
