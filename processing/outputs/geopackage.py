"""A result's GeoPackage, and layers of its tables."""

import errno
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsMemoryProviderUtils, QgsVectorFileWriter, QgsVectorLayer

from ...core.base.database import identifier
from ...core.base.errors import InputError
from ...core.model.maps import Theme
from ...core.model.table import Role, Table
from ...core.render.spreadsheet import SHEET_ROWS
from ..maps import styles
from .features import features_of, layout_of
from .stylestore import save_styles


def write_geopackage(path: Path, tables: Sequence[Table], themes: Sequence[Theme]) -> None:
    """Write the tables to a GeoPackage, with their styles inside the file so that they show wherever it is opened."""
    tables = list(filter(fits_geopackage, tables))
    for table in tables:
        _write_table(path, table)
    _fill_plain_tables(path, [table for table in tables if table.geometry is None])
    for table in tables:
        layer = _read_back(path, table)
        if table.geometry is not None:
            save_styles(layer, table, themes)


def _write_table(path: Path, table: Table) -> None:
    """Add a layer to a file, making the file if need be."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", table.name
    options.layerOptions = [f"DESCRIPTION={table.title}. {table.note}"]
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    features = [] if table.geometry is None else features_of(table)
    writer = QgsVectorFileWriter.create(str(path), *layout_of(table), QgsCoordinateTransformContext(), options)
    if writer.hasError() or not writer.addFeatures(features) or not writer.flushBuffer():
        raise OSError(f"{path.name} could not be written: {writer.errorMessage()}")


def fits_geopackage(table: Table) -> bool:
    """Return False for an estimated matrix that is too long for a spreadsheet, which is written only as CSV."""
    return not table.matrix or len(table.rows) <= SHEET_ROWS or table.heading(table.matrix[-1]).role != Role.DERIVED


def _fill_plain_tables(path: Path, tables: Sequence[Table]) -> None:
    """Insert the rows of tables without geometry through SQLite, which is twenty times faster than QGIS."""
    try:
        with closing(sqlite3.connect(path)) as connection, connection:
            for table in tables:
                _insert_rows(connection, table)
    except sqlite3.Error as error:
        code = errno.ENOSPC if "full" in str(error) or "I/O" in str(error) else errno.EIO
        raise OSError(code, str(error), path.name) from None


def _insert_rows(connection: sqlite3.Connection, table: Table) -> None:
    """Fill a table without the triggers by which GDAL counts rows one by one. They make it ten times slower."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = ?"
    triggers = dict(connection.execute(query, [table.name]))
    for name in triggers:
        connection.execute(f"DROP TRIGGER {identifier(name)}")
    columns = (column.astype(object).where(column.notna(), None).tolist() for _, column in table.rows.items())
    values = f"({', '.join(map(identifier, table.rows))}) VALUES ({', '.join('?' * len(table.rows.columns))})"
    connection.executemany(f"INSERT INTO {identifier(table.name)} {values}", zip(*columns, strict=True))  # nosec B608
    set_count = "UPDATE gpkg_ogr_contents SET feature_count = ? WHERE table_name = ?"
    connection.execute(set_count, [len(table.rows), table.name])
    for statement in triggers.values():
        connection.execute(statement)


def _read_back(path: Path, table: Table) -> QgsVectorLayer:
    """Open a layer that was just written, and raise an error if it is incomplete.

    Most of a layer reaches the disk as it is closed, and QGIS does not report a failure then.
    """
    with suppress(InputError):
        layer = open_layer(path, table.name)
        if table.geometry is None or len(layer.allFeatureIds()) == len(table.rows):
            return layer
    raise OSError(errno.ENOSPC, "Only a part could be written", path.name)


def open_layer(geopackage: Path, name: str, title: str = "", subset: str = "") -> QgsVectorLayer:
    """Open a layer of a GeoPackage without its stored style, which takes longer to load than the layer."""
    # The subset goes in the source, since setting it afterwards makes QGIS reopen the file for writing.
    source = f"{geopackage}|layername={name}" + (f"|subset={subset}" if subset else "")
    layer = QgsVectorLayer(source, title or name, "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
    if not layer.isValid():
        raise InputError(f"{geopackage} has no readable layer {name}. Run the analysis again.")
    return layer


def memory_layer(table: Table, theme: Theme) -> QgsVectorLayer:
    layer = QgsMemoryProviderUtils.createMemoryLayer(theme.title, *layout_of(table))
    layer.dataProvider().addFeatures(features_of(table))
    layer.updateExtents()
    styles.apply(layer, table, [theme])
    return layer
