"""Maps as pictures, by QGIS's own renderer, from the same layers that the project shows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QBuffer, QIODevice, QSize
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from ...core.base.job import Job
from ...core.model.maps import SELECTED, Theme
from ...core.model.table import Table
from ...core.render.framing import Frame, frame_for, ground_table
from ...core.render.page import DrawMap, MapPicture
from ..outputs.geopackage import open_layer
from . import styles

DPI = 170


def themed_layer(geopackage: Path, table: Table, theme: Theme) -> QgsVectorLayer:
    subset = "" if theme.segment is None else f'"segment" = {theme.segment}'
    layer = open_layer(geopackage, table.name, theme.title, subset)
    styles.apply(layer, table, [theme])
    return layer


def ground_layer(geopackage: Path, tables: Mapping[str, Table]) -> QgsVectorLayer:
    """The zones in plain grey, to give flows and points their bearings."""
    layer = open_layer(geopackage, ground_table(tables).name, "Zones")
    styles.apply(layer, ground_table(tables), [])
    layer.renderer().setSymbol(styles.ground())
    return layer


def region_layers(geopackage: Path, tables: Mapping[str, Table]) -> list[QgsVectorLayer]:
    return plain_layers(geopackage, tables, "regions", "Regions")


def plain_layers(geopackage: Path, tables: Mapping[str, Table], name: str, title: str = "") -> list[QgsVectorLayer]:
    """Return the layer of a table that has no map of its own, or none if the result lacks it."""
    if name not in tables:
        return []
    layer = open_layer(geopackage, name, title)
    styles.apply(layer, tables[name], [])
    return [layer]


def stack(
    theme: Theme, layer: QgsVectorLayer, regions: list[QgsVectorLayer], ground: QgsVectorLayer
) -> list[QgsVectorLayer]:
    """Return a map's layers from the top down. Only maps of areas get region borders, which would look like flows."""
    return [*regions, layer] if theme.shape == "area" else [layer, ground]


@contextmanager
def map_drawer(geopackage: Path, tables: Mapping[str, Table], themes: Sequence[Theme], job: Job) -> Iterator[DrawMap]:
    """Yield the function that the report calls to draw a map, so that only the maps it shows are drawn."""
    ground, regions = ground_layer(geopackage, tables), region_layers(geopackage, tables)
    selected = plain_layers(geopackage, tables, SELECTED)

    def draw(name: str, width: int) -> MapPicture:
        job.check()
        theme = next(theme for theme in themes if theme.name == name)
        layers = stack(theme, themed_layer(geopackage, tables[theme.table], theme), regions, ground)
        return _draw(theme, [*selected, *layers], frame_for(tables, theme), width)

    try:
        yield draw
    finally:
        # The report's template holds `draw` in a cycle of references, which would keep the layers' file open.
        ground, regions, selected = None, [], []


def _draw(theme: Theme, layers: list[QgsVectorLayer], frame: Frame, width: int) -> MapPicture:
    extent = QgsRectangle(*frame.bounds)
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(layers[0].crs())
    settings.setOutputSize(QSize(width, round(width * min(max(extent.height() / extent.width(), 0.5), 1))))
    settings.setOutputDpi(DPI)
    settings.setExtent(extent)
    settings.setBackgroundColor(QColor("white"))
    settings.setExpressionContext(QgsExpressionContext([QgsExpressionContextUtils.mapSettingsScope(settings)]))
    labelling = settings.labelingEngineSettings()
    labelling.setFlag(Qgis.LabelingFlag.UsePartialCandidates, False)
    settings.setLabelingEngineSettings(labelling)
    image = QImage(settings.outputSize(), QImage.Format.Format_RGB32)
    image.setDotsPerMeterX(round(DPI / 0.0254))
    image.setDotsPerMeterY(round(DPI / 0.0254))
    painter = QPainter(image)
    QgsMapRendererCustomPainterJob(settings, painter).renderSynchronously()
    painter.end()
    png = QBuffer()
    png.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(png, "PNG", 70)
    return MapPicture(theme, bytes(png.data()), settings.visibleExtent().width(), frame.note)
