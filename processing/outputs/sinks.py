"""A layer output, wherever the user sends it."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsFeatureSink, QgsProcessingUtils, QgsVectorLayer

from ...core.model.maps import Theme
from ...core.model.table import Table
from ..framework.call import Call
from ..framework.destinations import layer_file_named, sent_to
from .features import features_of, layout_of
from .loading import Styler, released
from .stylestore import save_styles

BLOCK_ROWS = 10_000


def write_sink(call: Call, name: str, table: Table, themes: Sequence[Theme] = ()) -> str | None:
    """Write a layer output, styled both in its file and, for a temporary layer, when it is loaded."""
    if target := layer_file_named(call.parameters.get(name)):
        destination = _replace_file(call, name, target, table, themes)
    elif not (destination := _add_layer(call, name, table, themes)):
        return None
    if table.note:
        call.feedback.pushInfo(table.note)
    if call.context.willLoadLayerOnCompletion(destination):
        own = [theme for theme in themes if theme.table == table.name]
        call.context.layerToLoadOnCompletionDetails(destination).setPostProcessor(Styler(table, own))
    return destination


def _replace_file(call: Call, name: str, target: Path, table: Table, themes: Sequence[Theme]) -> str:
    """Write a layer output that is a file of its own, to replace any earlier file once the run has succeeded.

    The layer is made in GDAL's memory and copied from there. QGIS would remove the earlier file first, and most of its
    formats do not report a full disk.
    """
    given, folder = call.parameters[name], f"/vsimem/{uuid.uuid4().hex}"
    call.publishing.enter_context(released(call.context.project(), target))
    staging = call.stage(target)
    gdal.Mkdir(folder, 0o700)
    try:
        sink, made = QgsProcessingUtils.createFeatureSink(
            f"{folder}/{target.name}", call.context, *layout_of(table), sent_to(given, target).createOptions
        )
        _fill(sink, table, target, call.check)
        del sink
        for part in gdal.ReadDirRecursive(folder):
            if not part.endswith("/"):
                staging.path(part).write_bytes(_bytes_of(f"{folder}/{part}"))
    finally:
        gdal.RmdirRecursive(folder)
    # QGIS may have added the ending that it prefers, as .geojson to .json.
    target = target.with_name(Path(made).name)
    if (layer := QgsVectorLayer(str(staging.path(target.name)), table.name, "ogr")).isValid():
        save_styles(layer, table, themes)
    call.check()
    return str(call.algorithm.parameterAsOutputLayer({name: sent_to(given, target)}, name, call.context))


def _bytes_of(path: str) -> bytes:
    file = gdal.VSIFOpenL(path, "rb")
    try:
        return bytes(gdal.VSIFReadL(1, gdal.VSIStatL(path).size, file) or b"")
    finally:
        gdal.VSIFCloseL(file)


def _add_layer(call: Call, name: str, table: Table, themes: Sequence[Theme]) -> str:
    """Write a temporary layer, or one in a database or GeoPackage.

    Return its destination, or "" if it is not wanted.
    """
    sink, destination = call.algorithm.parameterAsSink(call.parameters, name, call.context, *layout_of(table))
    if sink is None:
        return ""
    # A layer that is written in place is finished in spite of a cancel, since a part of it would pass as the whole.
    is_temporary = call.context.temporaryLayerStore().mapLayer(destination) is not None
    _fill(sink, table, destination, call.check if is_temporary else lambda: None)
    del sink
    if (layer := QgsProcessingUtils.mapLayerFromString(destination, call.context)) is not None:
        save_styles(layer, table, themes)
    return str(destination)


def _fill(sink: QgsFeatureSink, table: Table, destination: object, check: Callable[[], None]) -> None:
    def add(rows: slice) -> bool:
        check()
        shapes = None if table.geometry is None else table.geometry[rows]
        return bool(sink.addFeatures(features_of(replace(table, rows=table.rows.iloc[rows], geometry=shapes))))

    blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(table.rows), BLOCK_ROWS))
    if not all(map(add, blocks)) or not sink.flushBuffer():
        raise OSError(f"{destination} could not be written: {sink.lastError()}")
