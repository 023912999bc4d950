"""The map tool with which one draws a line from stop to stop."""

from collections.abc import Callable
from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ..explorer.pointer import CLICK_PIXELS


class Sketch:
    """A line that is drawn over the map, and belongs to no layer."""

    def __init__(self, canvas: Any) -> None:
        self._canvas = canvas
        self._band: Any = None

    def show(self, geometry: QgsGeometry, crs: Any = None) -> None:
        if self._band is None:
            self._band = QgsRubberBand(self._canvas, Qgis.GeometryType.Line)
            self._band.setColor(QColor(0, 114, 178, 200))
            self._band.setWidth(3)
        self._band.setToGeometry(geometry, crs or self._canvas.mapSettings().destinationCrs())

    def clear(self) -> None:
        if self._band is not None:
            self._canvas.scene().removeItem(self._band)
            self._band = None


class Pen(QgsMapTool):
    """Each click adds a corner, and a right click or a double click ends the line.

    `snap` is given a point and another `CLICK_PIXELS` away, and returns the stop within that reach, or the point itself.
    """

    drawn = pyqtSignal(QgsGeometry)

    def __init__(self, canvas: Any, snap: Callable[[QgsGeometry, QgsGeometry], QgsPointXY]) -> None:
        super().__init__(canvas)
        self._snap, self._sketch = snap, Sketch(canvas)
        self._corners: list[QgsPointXY] = []

    def canvasMoveEvent(self, event: Any) -> None:
        if self._corners:
            self._sketch.show(QgsGeometry.fromPolylineXY([*self._corners, self._snapped(event)]))

    def canvasReleaseEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._finish()
        elif event.button() == Qt.MouseButton.LeftButton and (corner := self._snapped(event)) not in self._corners[-1:]:
            self._corners.append(corner)
            self._sketch.show(QgsGeometry.fromPolylineXY(self._corners))

    def canvasDoubleClickEvent(self, _: Any) -> None:
        self._finish()

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._forget()

    def deactivate(self) -> None:
        self._forget()
        super().deactivate()

    def _snapped(self, event: Any) -> QgsPointXY:
        point = event.mapPoint()
        aside = point.project(CLICK_PIXELS * self.canvas().mapUnitsPerPixel(), 0)
        return self._snap(QgsGeometry.fromPointXY(point), QgsGeometry.fromPointXY(aside))

    def _forget(self) -> None:
        self._corners = []
        self._sketch.clear()

    def _finish(self) -> None:
        corners = self._corners
        self._forget()
        if len(corners) > 1:
            self.drawn.emit(QgsGeometry.fromPolylineXY(corners))
