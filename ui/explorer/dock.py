"""The explorer's frame: which result it shows, exact or as published, and its two pages."""

from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsProject
from qgis.gui import QgsDockWidget, QgsFileWidget
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QCheckBox, QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from ...core.model.result import has_exact
from ...core.render.findings import main_maps
from ...core.render.framing import frame_for, ground_table
from ...processing.framework.resources import tr
from ...processing.outputs.loading import result_behind, switch_figures
from ..tasks import Tasks
from ..widgets import text_label
from .asking import AskPage
from .canvas import Canvas
from .maps import MapsPage
from .opened import Opened
from .worker import Worker

LEAST_WIDTH = 440


class Explorer(QgsDockWidget):
    def __init__(self, iface: Any, tasks: Tasks) -> None:
        super().__init__(tr("Commuter Patterns"), iface.mainWindow())
        self.setObjectName("CommuterPatternsExplorer")
        self.canvas, self.worker = Canvas(iface.mapCanvas()), Worker(self)
        self.opened_result: Opened | None = None
        self.folder, self.published = QgsFileWidget(), QCheckBox(tr("Show as published"))
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.which, self.pages = text_label(tr("Choose a result folder.")), QTabWidget(enabled=False)
        self.ask, self.maps = AskPage(iface, self.canvas, tasks), MapsPage(self.canvas)
        self.pages.addTab(self.ask, tr("Ask"))
        self.pages.addTab(self.maps, tr("Maps"))

        self.setWidget(QWidget())
        layout, top = QVBoxLayout(self.widget()), QHBoxLayout()
        top.addWidget(self.folder, 1)
        top.addWidget(self.published)
        layout.addLayout(top)
        layout.addWidget(self.which)
        layout.addWidget(self.pages, 1)
        self.widget().setMinimumWidth(LEAST_WIDTH)

        self.folder.fileChanged.connect(lambda folder: self.show_folder(Path(folder)))
        self.published.clicked.connect(lambda published: self._open(Path(self.folder.filePath()), published, False))
        self.pages.currentChanged.connect(self._turn_page)
        self.worker.refused.connect(self.which.setText)
        self.closed.connect(self._leave)
        self.opened.connect(self._turn_page)
        QgsProject.instance().layersAdded.connect(self._notice_layers)

    @property
    def is_busy(self) -> bool:
        return self.worker.is_busy or self.ask.worker.is_busy

    def show_folder(self, folder: Path, published: bool = False) -> None:
        self.folder.blockSignals(True)
        self.folder.setFilePath(str(folder))
        self.folder.blockSignals(False)
        self._open(folder, published, True)

    def remove(self) -> None:
        QgsProject.instance().layersAdded.disconnect(self._notice_layers)
        self.close()
        for worker in (self.worker, self.ask.worker):
            worker.stop()

    def _open(self, folder: Path, published: bool, is_new: bool) -> None:
        """Nothing of the last result stays on show meanwhile. One that is not new keeps its map and its question."""
        self.opened_result = None
        self._leave()
        self.pages.setEnabled(False)
        self.ask.answer.say("")
        self.which.setText(tr("Opening…"))
        self.worker.start(lambda _: Opened.at(folder, published), lambda opened: self._show(opened, is_new))

    def _show(self, opened: Opened, is_new: bool) -> None:
        result, project = opened.result, QgsProject.instance()
        self.published.setChecked(not result.is_exact)
        self.published.setEnabled(has_exact(opened.folder))
        exact = tr("Exact figures. They can expose a rider, so keep them private.")
        self.which.setText(exact if result.is_exact else tr("As published, without small counts."))
        self.canvas.crs = QgsCoordinateReferenceSystem(ground_table(result.tables).crs)
        if not project.count():
            project.setCrs(self.canvas.crs)
        switch_figures(project, opened.folder, result)
        for page in (self.ask, self.maps):
            page.take(opened, is_new)
        if not opened.profiler:
            self.pages.setCurrentWidget(self.maps)
        self.opened_result = opened
        self.pages.setEnabled(True)
        self._turn_page()
        if is_new:
            bounds = frame_for(result.tables, opened.themes[main_maps(result)[0]]).bounds
            # The zoom is deferred, so that it comes after QGIS's own zoom to the first layers of an empty project.
            QTimer.singleShot(0, lambda: self.canvas.zoom(bounds))

    def _turn_page(self) -> None:
        for page in (self.ask, self.maps):
            page.leave()
        if self.opened_result and self.isVisible():
            self.pages.currentWidget().redraw()

    def _leave(self) -> None:
        for page in (self.ask, self.maps):
            page.leave()
        self.canvas.clear()

    def _notice_layers(self, layers: list[Any]) -> None:
        """Follow an analysis that loads its maps, such as one from the Toolbox."""
        if self.isVisible() and (folder := next(filter(None, map(result_behind, layers)), None)):
            self.show_folder(folder)
