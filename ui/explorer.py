"""The dock that explores a result folder: by segment, and zone by zone."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY, QgsProject, QgsRectangle
from qgis.gui import QgsDockWidget, QgsFileWidget, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import QSize, Qt, QTimer
from qgis.PyQt.QtGui import QIcon, QPainter, QPixmap
from qgis.PyQt.QtSvg import QSvgRenderer
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QListView,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..core.base.errors import InputError
from ..core.model.table import Table
from ..core.render import charts, views
from ..core.render.framing import frame_for
from ..processing.framework.resources import tr
from ..processing.outputs import geopackage, results
from .widgets import Grid, text_label

PICTURE = QSize(270, 91)
GROUP = "Commuter explorer"


class Explorer(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Commuter Patterns"), iface.mainWindow())
        self.setObjectName("CommuterPatternsExplorer")
        self.canvas = iface.mapCanvas()
        self.summary: dict[str, Any] = {}
        self.tables: dict[str, Table] = {}
        self.zone: int | None = None
        self.layer_ids: list[str] = []

        self.folder, self.count, self.segments = QgsFileWidget(), QComboBox(), QListWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.count.addItem(tr("Shade zones by homes"), "residents")
        self.count.addItem(tr("Shade zones by workplaces"), "workers")
        self.segments.setViewMode(QListView.ViewMode.IconMode)
        self.segments.setMovement(QListView.Movement.Static)
        self.segments.setResizeMode(QListView.ResizeMode.Adjust)
        self.segments.setSpacing(7)
        self.segments.setIconSize(PICTURE)
        self.pick, self.tool = (
            QPushButton(tr("Click a zone on the map"), checkable=True),
            QgsMapToolEmitPoint(self.canvas),
        )
        self.tool.setButton(self.pick)
        self.status, self.outward, self.inward = text_label(tr("Choose a result folder.")), Grid(), Grid()

        self.setWidget(QWidget())
        layout, lists = QVBoxLayout(self.widget()), QHBoxLayout()
        for widget, stretch in (
            (self.folder, 0),
            (self.count, 0),
            (self.segments, 3),
            (self.pick, 0),
            (self.status, 0),
        ):
            layout.addWidget(widget, stretch)
        lists.addWidget(self.outward)
        lists.addWidget(self.inward)
        layout.addLayout(lists, 1)
        self.widget().setMinimumWidth(PICTURE.width() + 60)

        self.folder.fileChanged.connect(self._load)
        self.count.currentIndexChanged.connect(self.redraw)
        self.segments.currentRowChanged.connect(self.redraw)
        self.pick.clicked.connect(self._toggle_picking)
        self.tool.canvasClicked.connect(self.choose_zone)
        self.closed.connect(self._leave)
        self.opened.connect(self.redraw)

    def show_folder(self, folder: Path) -> None:
        self.folder.blockSignals(True)
        self.folder.setFilePath(str(folder))
        self.folder.blockSignals(False)
        self._load(str(folder))

    def choose_zone(self, point: QgsPointXY) -> None:
        if self.tables:
            place = self._transform().transform(point, Qgis.TransformDirection.Reverse)
            self.zone = views.zone_at(self.tables, place.x(), place.y())
            self.redraw()

    def redraw(self) -> None:
        self._remove_layers()
        if not self.tables:
            return
        segment = max(self.segments.currentRow(), 0)
        density = views.density_view(self.tables, self.count.currentData(), segment)
        if self.zone is None:
            flows = [views.routes_view(self.tables, self.summary, segment)]
            self.status.setText(flows[0][1].note)
        else:
            flows = [views.zone_view(self.tables, self.zone, segment, outward) for outward in (True, False)]
            name = self.tables["zones"].rows["zone_name"][self.zone]
            text = tr("{}. Flows of under {} commuters, and some others, are withheld.")
            self.status.setText(text.format(name, self.summary["settings"]["min_cards"]))
        for position, (grid, title) in enumerate(
            ((self.outward, tr("Residents work in")), (self.inward, tr("Workers live in")))
        ):
            grid.setVisible(self.zone is not None)
            grid.fill([title, "n"], [] if self.zone is None else flows[position][0].rows.to_numpy().tolist())
        project = QgsProject.instance()
        group = project.layerTreeRoot().insertGroup(0, tr(GROUP))
        for table, theme in (*flows, density):
            layer = geopackage.memory_layer(table, theme)
            layer.setOpacity(0.6 if theme.shape == "area" else 1)
            layer.setCustomProperty("skipMemoryLayersCheck", 1)
            group.addLayer(project.addMapLayer(layer, False))
            self.layer_ids.append(layer.id())

    def _load(self, folder: str) -> None:
        self.summary, self.tables, self.zone = {}, {}, None
        self.segments.clear()
        self._remove_layers()
        try:
            summary, tables = results.open_results(Path(folder), views.TABLES)
        except InputError as error:
            self.status.setText(str(error))
            return
        self.segments.addItem(tr("Everyone ({:,})").format(summary["commuters"]))
        self.segments.item(0).setSizeHint(QSize(PICTURE.width(), 2 * self.fontMetrics().height()))
        for row in tables["segments"].rows.itertuples() if summary["segments"] else ():
            picture = charts.week(tables["segment_hours"].rows, row.segment, summary["settings"]["day_start_hour"])
            self.segments.addItem(
                QListWidgetItem(_icon(picture), f"{row.segment} · {row.segment_name} ({row.share:.0%})")
            )
        self.summary, self.tables = summary, tables
        if not QgsProject.instance().count():
            QgsProject.instance().setCrs(QgsCoordinateReferenceSystem(tables["zones"].crs))
        self.segments.setCurrentRow(0)
        bounds = frame_for(tables, views.density_view(tables, "residents", 0)[1]).bounds
        # After QGIS has zoomed to the first layers of an empty project by itself.
        QTimer.singleShot(0, lambda: self._zoom(QgsRectangle(*bounds)))

    def _zoom(self, extent: QgsRectangle) -> None:
        if self.tables:
            self.canvas.setExtent(self._transform().transformBoundingBox(extent))
            self.canvas.refresh()

    def _transform(self) -> QgsCoordinateTransform:
        crs = QgsCoordinateReferenceSystem(self.tables["zones"].crs)
        return QgsCoordinateTransform(crs, self.canvas.mapSettings().destinationCrs(), QgsProject.instance())

    def _toggle_picking(self, on: bool) -> None:
        if on:
            self.canvas.setMapTool(self.tool)
        else:
            self.canvas.unsetMapTool(self.tool)
            self.zone = None
            self.redraw()

    def _leave(self) -> None:
        self.canvas.unsetMapTool(self.tool)
        self._remove_layers()

    def _remove_layers(self) -> None:
        project = QgsProject.instance()
        project.removeMapLayers([layer_id for layer_id in self.layer_ids if project.mapLayer(layer_id)])
        self.layer_ids = []
        group = project.layerTreeRoot().findGroup(tr(GROUP))
        if group and not group.children():
            group.parent().removeChildNode(group)
        self.canvas.refresh()


def _icon(svg: bytes) -> QIcon:
    picture = QPixmap(PICTURE * 2)
    picture.fill(Qt.GlobalColor.white)
    painter = QPainter(picture)
    QSvgRenderer(svg).render(painter)
    painter.end()
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
