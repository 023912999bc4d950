"""The user's own layers under the maps. One that is missing, slow or offline is left out, and the run goes on."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar
from urllib.parse import quote

from osgeo import gdal
from qgis.core import (
    QgsMapLayer,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt, QThread
from qgis.PyQt.QtGui import QColor, QImage, QPainter

from ...core.base.job import POLL_SECONDS, Job
from . import osm

T = TypeVar("T")

# Tiles, and sources that name their provider as in wms://, are not opened by GDAL.
SERVICE = r"\{z\}|type=xyz|^(?!https?:|ftp:)\w\w+://"
OSM_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
# How long a run waits for a layer to open, for an extract to be read, and for all drawing of one layer.
OPEN_SECONDS, EXTRACT_SECONDS, DRAW_SECONDS = 8, 60, 20
# A layer that has drawn nothing after this long is taken to be offline.
FIRST_DRAW_SECONDS = 8
# The base is faded, so that the figures stand out on it.
OPACITY = 0.8


@dataclass
class Source:
    """`title` is for the log, and holds no address or key."""

    title: str
    layers: list[QgsMapLayer]
    credit: str = ""
    names: Sequence[QgsVectorLayer] = ()
    seconds_left: float = DRAW_SECONDS
    has_drawn: bool = False


@dataclass
class BaseMap:
    """The layers open in the background from the start, so that a long run has them ready when it draws."""

    opening: list[tuple[str, Future[Source], float]] = field(default_factory=list)
    own_credit: str = ""
    _sources: list[Source] = field(default_factory=list)
    _pictures: dict[tuple[Any, ...], QImage | None] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Sequence[Any], with_osm_tiles: bool, credit: str) -> "BaseMap":
        """`given` holds layers, paths and addresses, the uppermost first."""
        entries, opening = [*given, *[OSM_TILES] * with_osm_tiles], []
        for number, entry in enumerate(entries, 1):
            title = "OpenStreetMap's tiles" if number > len(given) else f"Layer {number} of BASEMAP"
            seconds: float = EXTRACT_SECONDS if _extract_behind(entry) else OPEN_SECONDS
            opening.append((title, _aside(partial(_open, title, entry, QThread.currentThread())), seconds))
        return cls(opening, credit)

    @property
    def credit(self) -> str:
        drawn = [source.credit for source in self._sources if source.has_drawn]
        return "; ".join(dict.fromkeys(filter(None, [self.own_credit, *drawn]))) if drawn else ""

    @property
    def names(self) -> list[QgsVectorLayer]:
        return [layer for source in self._sources if source.has_drawn for layer in source.names]

    def picture(self, settings: QgsMapSettings, job: Job) -> QImage | None:
        """Return the base under a map, or None if nothing of it shows there."""
        key = settings.extent().toString(), settings.outputSize().width(), settings.outputSize().height()
        if key not in self._pictures:
            self._finish_opening(job)
            drawn = [own for source in self._sources[::-1] if (own := self._drawn(source, settings, job))]
            self._pictures[key] = _stacked(drawn) if drawn else None
        return self._pictures[key]

    def _finish_opening(self, job: Job) -> None:
        for title, future, seconds in self.opening:
            if not _is_done(future, seconds, job):
                job.listener.warn(
                    f"{title} took over {seconds} s to open, and was left out. Give a local or smaller copy."
                )
            elif future.exception():
                job.listener.warn(f"{title} could not be opened, and was left out. Check its path or address.")
            else:
                self._sources.append(future.result())
        self.opening = []

    def _drawn(self, source: Source, settings: QgsMapSettings, job: Job) -> QImage | None:
        if source.seconds_left <= 0:
            return None
        own = QgsMapSettings(settings)
        own.setLayers(source.layers[::-1])
        own.setBackgroundColor(QColor(Qt.GlobalColor.transparent))
        image = QImage(own.outputSize(), QImage.Format.Format_ARGB32_Premultiplied)
        image.setDotsPerMeterX(dots := round(own.outputDpi() / 0.0254))
        image.setDotsPerMeterY(dots)
        image.fill(0)
        blank, rendering, began = image.copy(), list[Any](), time.monotonic()

        def render() -> None:
            painter = QPainter(image)
            rendering.append(QgsMapRendererCustomPainterJob(own, painter))
            rendering[0].renderSynchronously()
            painter.end()

        future = _aside(render)
        try:
            is_done = _is_done(future, source.seconds_left if source.has_drawn else FIRST_DRAW_SECONDS, job)
        finally:
            if rendering and not future.done():
                rendering[0].cancelWithoutBlocking()
                wait([future], 2)
        source.seconds_left -= time.monotonic() - began
        if not is_done or (image == blank and not source.has_drawn):
            why = "showed nothing of this city" if is_done else "was too slow"
            job.listener.warn(
                f"{source.title} {why}, so maps are drawn without it. Check its extent, or the connection."
            )
            source.seconds_left = 0
            return None
        source.has_drawn = True
        return image


def _open(title: str, entry: Any, thread: QThread) -> Source:
    if path := _extract_behind(entry):
        layers, names = osm.read_extract(path)
        source = Source(title, layers, osm.CREDIT, names)
    else:
        _try_with_gdal(entry)
        layer = _layer_for(entry)
        if layer is None or not layer.isValid():
            raise OSError
        is_osm = "openstreetmap.org" in layer.source() or entry == OSM_TILES
        credit = layer.serverProperties().attribution() or "; ".join(layer.metadata().rights())
        source = Source(title, [layer], osm.CREDIT if is_osm else credit)
    for layer in (*source.layers, *source.names):
        layer.moveToThread(thread)
    return source


def _try_with_gdal(entry: Any) -> None:
    """QGIS opens a file under a lock that all its layers share, so a file that hangs must hang here first."""
    is_layer = isinstance(entry, QgsMapLayer)
    source = entry.source() if is_layer else entry
    is_service = entry.providerType() not in ("gdal", "ogr") if is_layer else re.search(SERVICE, source)
    if not is_service:
        gdal.SetThreadLocalConfigOption("GDAL_HTTP_TIMEOUT", str(OPEN_SECONDS))
        with gdal.ExceptionMgr(useExceptions=True):
            gdal.OpenEx(source.partition("|")[0])


def _layer_for(entry: Any) -> Any:
    if isinstance(entry, QgsMapLayer):
        return entry.clone()
    if "type=xyz" in entry:
        return QgsRasterLayer(entry.removeprefix("wms://"), "", "wms")
    if "{z}" in entry:
        return QgsRasterLayer(f"type=xyz&zmax=19&url={quote(entry, safe=':/')}", "", "wms")
    context = QgsProcessingContext()
    layer = QgsProcessingUtils.mapLayerFromString(entry, context)
    return layer and context.takeResultLayer(layer.id())


def _extract_behind(entry: Any) -> Path | None:
    path = Path((entry.source() if isinstance(entry, QgsMapLayer) else entry).partition("|")[0])
    return path if path.suffix.lower() in osm.SUFFIXES and "{z}" not in str(path) else None


def _aside(work: Callable[[], T]) -> Future[T]:
    """Start work on a thread that nothing waits for, not even the end of the program."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _is_done(future: Future[Any], seconds: float, job: Job) -> bool:
    end = time.monotonic() + seconds
    while wait([future], POLL_SECONDS).not_done and time.monotonic() < end:
        job.check()
    return future.done()


def _stacked(pictures: Sequence[QImage]) -> QImage:
    both, whole = pictures[0], QImage(pictures[0].size(), QImage.Format.Format_RGB32)
    painter = QPainter(both)
    for picture in pictures[1:]:
        painter.drawImage(0, 0, picture)
    painter.end()
    whole.fill(Qt.GlobalColor.white)
    painter = QPainter(whole)
    painter.setOpacity(OPACITY)
    painter.drawImage(0, 0, both)
    painter.end()
    return whole
