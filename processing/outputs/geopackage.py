"""A result's GeoPackage, and layers of its tables."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransformContext,
    QgsMemoryProviderUtils,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core.base.errors import InputError
from ...core.model.maps import Theme
from ...core.model.table import Table
from ..maps import styles
from .features import features_of, layout_of
from .stylestore import save_styles


def write_geopackage(path: Path, tables: Sequence[Table], themes: Sequence[Theme]) -> None:
    """Each table with its styles inside the file, so that they show wherever it is opened."""
    for table in tables:
        _write_table(path, table)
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
    writer = QgsVectorFileWriter.create(str(path), *layout_of(table), QgsCoordinateTransformContext(), options)
    if writer.hasError() or not writer.addFeatures(features_of(table)) or not writer.flushBuffer():
        raise OSError(f"{path.name} could not be written: {writer.errorMessage()}")


def _read_back(path: Path, table: Table) -> QgsVectorLayer:
    """Most of a layer reaches the disk as it is closed, and QGIS does not tell if that fails."""
    with suppress(InputError):
        if len((layer := open_layer(path, table.name)).allFeatureIds()) == len(table.rows):
            return layer
    raise OSError(errno.ENOSPC, "Only a part could be written", path.name)


def open_layer(geopackage: Path, name: str, title: str = "", subset: str = "") -> QgsVectorLayer:
    """Without its stored style, which takes longer to load than the layer."""
    # A subset that is set afterwards makes QGIS reopen the file for writing.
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
