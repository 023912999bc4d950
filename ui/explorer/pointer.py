"""The map tool with which one clicks a thing or draws an area."""

from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

CLICK_PIXELS = 12


class Pointer(QgsMapTool):
    """A click gives its point and another that is `CLICK_PIXELS` away.

    While it `draws`, dragging gives the outline that was traced, and so do clicks on corners that end in a right click.
    """

    clicked = pyqtSignal(QgsGeometry, QgsGeometry)
    drawn = pyqtSignal(QgsGeometry)

    def __init__(self, canvas: Any) -> None:
        super().__init__(canvas)
        self.draws = False
        self._corners: list[QgsPointXY] = []
        self._pressed_at: Any = None
        self._is_tracing = False
        self._band: Any = None

    def canvasPressEvent(self, event: Any) -> None:
        if self.draws and event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.pixelPoint()
            self._corners.append(event.mapPoint())

    def canvasMoveEvent(self, event: Any) -> None:
        if self._pressed_at is not None and len(self._corners) == 1:
            self._is_tracing = (event.pixelPoint() - self._pressed_at).manhattanLength() > CLICK_PIXELS
        if self._is_tracing:
            self._corners.append(event.mapPoint())
        if self._corners:
            if self._band is None:
                self._band = QgsRubberBand(self.canvas(), Qgis.GeometryType.Polygon)
                self._band.setColor(QColor(215, 25, 28, 70))
            self._band.setToGeometry(QgsGeometry.fromPolygonXY([[*self._corners, event.mapPoint()]]))

    def canvasReleaseEvent(self, event: Any) -> None:
        self._pressed_at = None
        if not self.draws and event.button() == Qt.MouseButton.LeftButton:
            point = event.mapPoint()
            aside = point.project(CLICK_PIXELS * self.canvas().mapUnitsPerPixel(), 0)
            self.clicked.emit(QgsGeometry.fromPointXY(point), QgsGeometry.fromPointXY(aside))
        elif self._is_tracing or event.button() == Qt.MouseButton.RightButton:
            self._finish()

    def canvasDoubleClickEvent(self, _: Any) -> None:
        self._finish()

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.forget()

    def deactivate(self) -> None:
        self.forget()
        super().deactivate()

    def forget(self) -> None:
        self._corners, self._pressed_at, self._is_tracing = [], None, False
        if self._band is not None:
            self.canvas().scene().removeItem(self._band)
            self._band = None

    def _finish(self) -> None:
        corners = self._corners
        self.forget()
        if len(corners) > 2:
            self.drawn.emit(QgsGeometry.fromPolygonXY([corners]))
