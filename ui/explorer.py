"""The dock that explores a result folder: map by map, by segment, and zone by zone."""

from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY, QgsProject, QgsRectangle
from qgis.gui import QgsDockWidget, QgsFileWidget, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import QSize, Qt, QTimer
from qgis.PyQt.QtGui import QIcon, QPainter, QPixmap
from qgis.PyQt.QtSvg import QSvgRenderer
from qgis.PyQt.QtWidgets import (
    QCheckBox,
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
from ..core.model.maps import Theme
from ..core.model.result import EXACT, PUBLIC, Result, has_exact, open_result
from ..core.render import charts, views
from ..core.render.findings import all_themes, main_maps
from ..core.render.framing import frame_for, ground_table
from ..processing.framework.resources import tr
from ..processing.outputs import geopackage
from ..processing.outputs.loading import group_name, switch_figures
from .widgets import Grid, text_label

PICTURE = QSize(270, 91)
GROUP = "Commuter explorer"


class Explorer(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Commuter Patterns"), iface.mainWindow())
        self.setObjectName("CommuterPatternsExplorer")
        self.canvas = iface.mapCanvas()
        self.result: Result | None = None
        self.themes: dict[str, Theme] = {}
        self.zone: int | None = None
        self.layer_ids: list[str] = []

        self.folder, self.map, self.segments = QgsFileWidget(), QComboBox(), QListWidget()
        self.published, self.which = QCheckBox(tr("Show as published")), text_label("")
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.segments.setViewMode(QListView.ViewMode.IconMode)
        self.segments.setMovement(QListView.Movement.Static)
        self.segments.setResizeMode(QListView.ResizeMode.Adjust)
        self.segments.setSpacing(7)
        self.segments.setIconSize(PICTURE)
        self.pick = QPushButton(tr("Click a zone on the map"), checkable=True)
        self.tool = QgsMapToolEmitPoint(self.canvas)
        self.tool.setButton(self.pick)
        self.status, self.outward, self.inward = text_label(tr("Choose a result folder.")), Grid(), Grid()

        self.setWidget(QWidget())
        layout, lists = QVBoxLayout(self.widget()), QHBoxLayout()
        for widget in (self.folder, self.which, self.published, self.map, self.segments, self.pick, self.status):
            layout.addWidget(widget, 3 if widget is self.segments else 0)
        lists.addWidget(self.outward)
        lists.addWidget(self.inward)
        layout.addLayout(lists, 1)
        self.widget().setMinimumWidth(PICTURE.width() + 60)

        self.folder.fileChanged.connect(self._load)
        self.published.clicked.connect(self._switch)
        self.map.activated.connect(self.redraw)
        self.segments.currentRowChanged.connect(self.redraw)
        self.pick.clicked.connect(self._toggle_picking)
        self.tool.canvasClicked.connect(self.choose_zone)
        self.closed.connect(self._leave)
        self.opened.connect(self.redraw)

    def show_folder(self, folder: Path, published: bool = False) -> None:
        self.folder.blockSignals(True)
        self.folder.setFilePath(str(folder))
        self.folder.blockSignals(False)
        self._load(str(folder), published)

    def choose_zone(self, point: QgsPointXY) -> None:
        if self.result and self.result.has_commuters:
            place = self._transform(self.result).transform(point, Qgis.TransformDirection.Reverse)
            self.zone = views.zone_at(self.result, place.x(), place.y())
            self.redraw()

    def redraw(self) -> None:
        self._remove_layers()
        if not (result := self.result):
            return
        segment = max(self.segments.currentRow(), 0)
        chosen = views.map_view(result, self.themes[self.map.currentData()], segment)
        if self.zone is None:
            has_flows = chosen[1].name in views.DENSITY_COUNTS
            flows = [views.map_view(result, self.themes[f"routes_{segment}"], segment)] if has_flows else []
            self.status.setText([*flows, chosen][0][1].note)
        else:
            flows = [views.zone_view(result, self.zone, segment, outward) for outward in (True, False)]
            left_out = tr(". Flows of under {} commuters are left out.").format(result.min_cards)
            hidden = left_out if result.min_cards > 1 else ""
            self.status.setText(result.tables["zones"].rows["zone_name"][self.zone] + hidden)
        grids = ((self.outward, tr("Residents work in")), (self.inward, tr("Workers live in")))
        for position, (grid, title) in enumerate(grids):
            grid.setVisible(self.zone is not None)
            grid.fill([title, "n"], [] if self.zone is None else flows[position][0].rows.to_numpy().tolist())
        project = QgsProject.instance()
        group = project.layerTreeRoot().insertGroup(0, self._group_name(result.is_exact))
        for table, theme in (*flows, chosen):
            layer = geopackage.memory_layer(table, theme)
            layer.setOpacity(0.6 if theme.shape == "area" else 1)
            layer.setCustomProperty("skipMemoryLayersCheck", 1)
            group.addLayer(project.addMapLayer(layer, False))
            self.layer_ids.append(layer.id())

    def _load(self, folder: str, published: bool = False) -> None:
        self.zone = None
        if result := self._open(Path(folder), published):
            if not QgsProject.instance().count():
                QgsProject.instance().setCrs(QgsCoordinateReferenceSystem(ground_table(result.tables).crs))
            self.segments.setCurrentRow(0)
            bounds = frame_for(result.tables, self.themes[main_maps(result)[0]]).bounds
            # The zoom is deferred, so that it comes after QGIS's own zoom to the first layers of an empty project.
            QTimer.singleShot(0, lambda: self._zoom(QgsRectangle(*bounds)))

    def _switch(self, published: bool) -> None:
        """Switch between the exact and the public figures, keeping the same map, segment and zone."""
        shown, segment = self.map.currentData(), self.segments.currentRow()
        zone = self.result.tables["zones"].rows["zone_id"][self.zone] if self.result and self.zone is not None else None
        if result := self._open(Path(self.folder.filePath()), published):
            ids = list(ground_table(result.tables).rows["zone_id"])
            self.zone = ids.index(zone) if zone in ids else None
            self.map.setCurrentIndex(max(self.map.findData(shown), 0))
            self.segments.setCurrentRow(segment)

    def _open(self, folder: Path, published: bool) -> Result | None:
        self.result = None
        for listed in (self.segments, self.map, self.which):
            listed.clear()
        self._remove_layers()
        try:
            result = open_result(folder, EXACT if has_exact(folder) and not published else PUBLIC)
        except InputError as error:
            self.status.setText(str(error))
            return None
        self.published.setChecked(not result.is_exact)
        self.published.setEnabled(has_exact(folder))
        exact = tr("Exact figures. They can expose a rider, so keep them private.")
        public = tr("As published, without small counts.")
        self.which.setText(exact if result.is_exact else public)
        self.themes = {theme.name: theme for theme in all_themes(result)}
        for theme in (theme for theme in self.themes.values() if theme.segment is None):
            self.map.addItem(theme.title, theme.name)

        summary = result.summary
        self.segments.addItem(tr("Everyone ({:,})").format(summary.get("commuters", summary["cards"])))
        self.pick.setEnabled(result.has_commuters)
        self.segments.item(0).setSizeHint(QSize(PICTURE.width(), 2 * self.fontMetrics().height()))
        for row in result.tables["segments"].rows.itertuples() if summary.get("segments") else ():
            day_start_hour = summary["settings"]["day_start_hour"]
            picture = charts.week(result.tables["segment_hours"].rows, row.segment, day_start_hour)
            share = f" ({row.share:.0%})" if row.share > 0 else ""
            self.segments.addItem(QListWidgetItem(_icon(picture), f"{row.segment} · {row.segment_name}{share}"))
        switch_figures(QgsProject.instance(), folder, result)
        self.result = result
        return result

    def _zoom(self, extent: QgsRectangle) -> None:
        if self.result:
            self.canvas.setExtent(self._transform(self.result).transformBoundingBox(extent))
            self.canvas.refresh()

    def _group_name(self, exact: bool) -> str:
        return group_name(Path(tr(GROUP)), exact)

    def _transform(self, result: Result) -> QgsCoordinateTransform:
        crs = QgsCoordinateReferenceSystem(ground_table(result.tables).crs)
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
        for group in (project.layerTreeRoot().findGroup(self._group_name(exact)) for exact in (True, False)):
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
