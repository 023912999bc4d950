"""Maps as pictures, by QGIS's own renderer, from the same layers that the project shows."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QBuffer, QIODevice, QSize, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from ...core.base.job import Job
from ...core.model.maps import Theme
from ...core.model.table import Table
from ...core.render.framing import Frame, frame_for, ground_table
from ...core.render.page import DrawMap, MapPicture
from .basemap import BaseMap
from .stacking import Surroundings, themed_layer

DPI = 170
# A map gets a place name for so many pixels of its width.
PIXELS_A_NAME = 110


@contextmanager
def map_drawer(
    geopackage: Path, tables: Mapping[str, Table], themes: Sequence[Theme], job: Job, base: BaseMap | None = None
) -> Iterator[DrawMap]:
    """Yield the function that the report calls to draw a map, so that only the maps it shows are drawn."""
    held, base = [Surroundings(geopackage, tables, is_stored=False)], base or BaseMap()
    # A map's layers and its renderer must outlive its drawing, and be let go on the thread that made them.
    in_use, painters = list[object](), ThreadPoolExecutor(job.threads)

    def begin(settings: QgsMapSettings, under: QImage | None) -> Future[bytes]:
        image = _ground(settings)
        painter = QPainter(image)
        if under:
            painter.drawImage(0, 0, under)
        renderer = QgsMapRendererCustomPainterJob(settings, painter)
        renderer.prepare()
        in_use.append(renderer)

        def finish() -> bytes:
            try:
                job.check()
                renderer.renderPrepared()
            finally:
                painter.end()
            return png_of(image)

        return painters.submit(finish)

    def draw(name: str, width: int, aspect: float = 0) -> MapPicture:
        job.check()
        theme = next(theme for theme in themes if theme.name == name)
        frame = frame_for(tables, theme)
        settings = map_settings(tables, frame, width, aspect)
        under, layer = base.picture(settings, job), themed_layer(geopackage, tables[theme.table], theme)
        names = [*held[0].names(frame, width // PIXELS_A_NAME, theme), *base.names]
        layers = held[0].stack(theme, layer, names, has_base=under is not None)
        settings.setLayers(layers)
        in_use.append(layers)
        credit = base.credit if under else ""
        return MapPicture(theme, begin(settings, under), settings.visibleExtent().width(), frame.note, credit)

    try:
        yield draw
    finally:
        painters.shutdown()
        in_use.clear()
        # The report's template holds `draw` in a cycle of references, which would keep the layers' file open.
        held.clear()


def map_settings(tables: Mapping[str, Table], frame: Frame, width: int, aspect: float = 0) -> QgsMapSettings:
    """Without an `aspect` of its height to its width, a map takes the frame's, within limits."""
    extent, settings = QgsRectangle(*frame.bounds), QgsMapSettings()
    settings.setDestinationCrs(QgsCoordinateReferenceSystem(ground_table(tables).crs))
    settings.setOutputSize(QSize(width, round(width * (aspect or min(max(extent.height() / extent.width(), 0.5), 1)))))
    settings.setOutputDpi(DPI)
    settings.setExtent(extent)
    settings.setBackgroundColor(QColor(Qt.GlobalColor.transparent))
    settings.setExpressionContext(QgsExpressionContext([QgsExpressionContextUtils.mapSettingsScope(settings)]))
    labelling = settings.labelingEngineSettings()
    labelling.setFlag(Qgis.LabelingFlag.UsePartialCandidates, False)
    settings.setLabelingEngineSettings(labelling)
    return settings


def png_of(image: QImage) -> bytes:
    png = QBuffer()
    png.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(png, "PNG", 70)
    return bytes(png.data())


def _ground(settings: QgsMapSettings) -> QImage:
    image = QImage(settings.outputSize(), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    image.setDotsPerMeterX(round(DPI / 0.0254))
    image.setDotsPerMeterY(round(DPI / 0.0254))
    return image
