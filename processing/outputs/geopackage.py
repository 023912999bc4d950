"""A result's GeoPackage, and layers of its tables."""

import errno
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsCoordinateTransformContext, QgsMemoryProviderUtils, QgsVectorFileWriter, QgsVectorLayer

from ...core.base.errors import InputError
from ...core.base.job import Job
from ...core.model.maps import Theme
from ...core.model.result import MAY_BE_CSV_ALONE
from ...core.model.table import Table
from ...core.render.layerrows import fill_layers
from ..maps import styles
from .features import features_of, layout_of
from .stylestore import save_styles


def write_geopackage(path: Path, tables: Sequence[Table], themes: Sequence[Theme], job: Job) -> None:
    """Write the tables to a GeoPackage, with their styles inside the file so that they show wherever it is opened."""
    tables = list(filter(fits_geopackage, tables))
    for table in tables:
        job.check()
        _create_layer(path, table)
    fill_layers(path, tables, job)
    # While one layer is open, the others share its reading of the file, which is most of the time to open them.
    for table, layer in [(table, _read_back(path, table)) for table in tables]:
        if table.geometry is not None:
            save_styles(layer, table, themes)


def fits_geopackage(table: Table) -> bool:
    """Return False for a table that is so long that it is written only as CSV."""
    return len(table.rows) <= MAY_BE_CSV_ALONE.get(table.name, len(table.rows))


def _create_layer(path: Path, table: Table) -> None:
    """Add an empty layer to a file, making the file if need be."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", table.name
    options.layerOptions = [f"DESCRIPTION={table.title}. {table.note}"]
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    writer = QgsVectorFileWriter.create(str(path), *layout_of(table), QgsCoordinateTransformContext(), options)
    if writer.hasError() or not writer.flushBuffer():
        raise OSError(f"{path.name} could not be written: {writer.errorMessage()}")


def _read_back(path: Path, table: Table) -> QgsVectorLayer:
    """Open a layer that was just written. QGIS does not report a failure to create one."""
    try:
        return open_layer(path, table.name)
    except InputError:
        raise OSError(errno.ENOSPC, "Only a part could be written", path.name) from None


def open_layer(geopackage: Path, name: str, title: str = "", subset: str = "") -> QgsVectorLayer:
    """Open a layer of a GeoPackage for reading, without its stored style, which takes longer to load than it does."""
    # The subset goes in the source, since setting it afterwards makes QGIS reopen the file for writing.
    source = f"{geopackage}|layername={name}" + (f"|subset={subset}" if subset else "")
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    # Otherwise QGIS opens the file once more for each layer, to see whether it could write to it.
    options.forceReadOnly = True
    layer = QgsVectorLayer(source, title or name, "ogr", options)
    if not layer.isValid():
        raise InputError(f"{geopackage} has no readable layer {name}. Run the analysis again.")
    return layer


def memory_layer(table: Table, theme: Theme | None) -> QgsVectorLayer:
    layer = QgsMemoryProviderUtils.createMemoryLayer(table.language((theme or table).title), *layout_of(table))
    layer.dataProvider().addFeatures(features_of(table))
    layer.updateExtents()
    styles.apply(layer, table, [theme] if theme else [])
    return layer
