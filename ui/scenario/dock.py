"""The dock's frame: it opens a result, turns clicks into changes, and shows what they do."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingUtils,
    QgsProject,
)
from qgis.gui import QgsDockWidget, QgsFileWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QGridLayout, QPushButton, QScrollArea, QVBoxLayout, QWidget

from ...core.analyses.scenario.applying import apply, route_of
from ...core.analyses.scenario.changes import Headway, NewLine, Removal, Scenario
from ...core.analyses.scenario.changesfile import CHANGES, save_scenario
from ...core.analyses.scenario.opening import TimedResult
from ...core.analyses.scenario.picking import Picker
from ...core.analyses.scenario.presentation import CHANGED_LINES, WhatIf
from ...core.analyses.scenario.study import Outcome, Study
from ...core.analyses.scenario.tables import answers_of
from ...core.base.errors import InputError
from ...core.base.job import Job
from ...core.model.result import Result
from ...processing.framework.algorithm import explained
from ...processing.framework.resources import tr
from ..explorer.canvas import Canvas
from ..explorer.pointer import Pointer
from ..explorer.worker import Worker
from ..tasks import Tasks
from ..widgets import open_file, text_label
from .changelist import ChangeList
from .pen import Pen, Sketch

GROUP = "What if"
LEAST_WIDTH = 400


@dataclass(frozen=True)
class Opened:
    """A result with today's times. They are worked out once, so that each change needs only its own."""

    study: Study
    picker: Picker

    @classmethod
    def at(cls, folder: Path, job: Job) -> "Opened":
        result = TimedResult.at(folder)
        if not result.dataset.has_commuters:
            raise InputError(
                f'The result in {folder} has no commuters. Run "Test a scenario" from the Processing Toolbox, which times '
                "all riders' journeys."
            )
        return cls(Study.of(result, 0, job), Picker(result))

    def test(self, scenario: Scenario, job: Job) -> tuple[Outcome, Result]:
        return _with_figures(self.study.test(scenario, apply(scenario, [], self.study.result, job), job), job)


def _with_figures(outcome: Outcome, job: Job) -> tuple[Outcome, Result]:
    return outcome, answers_of(outcome, job).exact()


class ScenarioDock(QgsDockWidget):
    def __init__(self, iface: Any, tasks: Tasks) -> None:
        super().__init__(tr("What if"), iface.mainWindow())
        self.setObjectName("CommuterPatternsScenario")
        self.tasks, self.canvas, self.worker = tasks, Canvas(iface.mapCanvas(), GROUP), Worker(self)
        self.opened_result: Opened | None = None
        self.answer: Result | None = None
        self.pen, self.pointer = Pen(self.canvas.map, self._snap), Pointer(self.canvas.map)
        self.picked = Sketch(self.canvas.map)
        self._lay_out()

        self.folder.fileChanged.connect(lambda folder: self.show_folder(Path(folder)))
        self._attach(
            self.draw,
            self.pen,
            tr("Click each stop in turn, and end with a right click. A click between stops bends the line."),
        )
        self._attach(self.pick, self.pointer, tr("Click a line. Click again for the next one that runs there."))
        self.pen.drawn.connect(self._add_line)
        self.pointer.clicked.connect(self._pick_line)
        self.line.currentIndexChanged.connect(self._show_picked)
        self.cut.clicked.connect(lambda: self.changes.add(Removal(self.line.currentText())))
        self.retime.clicked.connect(
            lambda: self.changes.add(Headway(self.line.currentText(), "", self.changes.headway.value()))
        )
        self.changes.changed.connect(self._test)
        self.changes.refused.connect(self.status.setText)
        self.worker.refused.connect(self.status.setText)
        self.map.activated.connect(self._draw)
        self.save.clicked.connect(self._choose_folder)
        self.closed.connect(self._leave)
        self.opened.connect(self._draw)

    def show_folder(self, folder: Path) -> None:
        self.folder.blockSignals(True)
        self.folder.setFilePath(str(folder))
        self.folder.blockSignals(False)
        self.opened_result = None
        self._forget_answer()
        self._leave()
        self.changes.clear()
        self.tools.setEnabled(False)
        self.status.setText(tr("Timing today's commutes…"))
        self.worker.start(lambda job: Opened.at(folder, job), self._take)

    def remove(self) -> None:
        """Close the dock and wait for its work to end, as is needed before the plugin is unloaded."""
        self.close()
        self._leave()
        self.worker.stop()

    def save_in(self, parent: Path) -> None:
        """Run the whole scenario, with all journeys and the report. Each gets a new folder, so that none replaces another."""
        output = next(own for number in itertools.count(1) if not (own := parent / f"scenario-{number}").exists())
        try:
            save_scenario(path := Path(QgsProcessingUtils.generateTempFilename(CHANGES)), self.changes.scenario())
        except OSError as error:
            self.tasks.say(explained(error), Qgis.MessageLevel.Critical, {})
            return

        def offer(results: dict[str, Any]) -> None:
            buttons = {tr("Open the report"): lambda: open_file(results["REPORT"])}
            self.tasks.say(tr("The scenario is in {}.").format(output), Qgis.MessageLevel.Success, buttons)

        self.tasks.run(
            "scenario", {"RESULT": self.folder.filePath(), "SCENARIO": str(path), "OUTPUT": str(output)}, offer
        )

    def _lay_out(self) -> None:
        self.folder, self.status = QgsFileWidget(), text_label(tr("Choose a result that was made with a timetable."))
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.draw, self.pick = (
            QPushButton(text, checkable=True) for text in (tr("Draw a new line"), tr("Pick a line"))
        )
        self.cut, self.retime = (QPushButton(text, enabled=False) for text in (tr("Cut it"), tr("Set its headway")))
        self.line, self.map, self.changes = QComboBox(), QComboBox(), ChangeList()
        self.save, self.findings = QPushButton(tr("Save with a report…"), enabled=False), text_label()
        self.findings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.findings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tools, scroll = QWidget(enabled=False), QScrollArea(widgetResizable=True)
        scroll.setWidget(self.findings)
        grid = QGridLayout(self.tools)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.draw, 0, 0, 1, 4)
        for column, widget in enumerate((self.pick, self.line, self.cut, self.retime)):
            grid.addWidget(widget, 1, column)
        grid.addWidget(self.changes, 2, 0, 1, 4)
        self.setWidget(QWidget(minimumWidth=LEAST_WIDTH))
        layout = QVBoxLayout(self.widget())
        for part in (self.folder, self.tools, self.status, self.map, scroll, self.save):
            layout.addWidget(part, part is scroll)

    def _attach(self, button: QPushButton, tool: Any, hint: str) -> None:
        def switch(on: bool) -> None:
            (self.canvas.map.setMapTool if on else self.canvas.map.unsetMapTool)(tool)
            if on:
                self.status.setText(hint)

        tool.setButton(button)
        button.clicked.connect(switch)

    def _take(self, opened: Opened) -> None:
        self.opened_result, picker = opened, opened.picker
        self.canvas.crs = QgsCoordinateReferenceSystem(picker.plane.crs)
        if not QgsProject.instance().count():
            QgsProject.instance().setCrs(self.canvas.crs)
        self.line.clear()
        self.line.addItems(picker.line_names)
        self.line.setCurrentIndex(-1)
        self.tools.setEnabled(True)
        self.status.setText(tr("Draw a line, or pick one to change."))
        if self.isVisible():
            self.canvas.zoom(shapely.total_bounds(picker.courses))
        self._draw()

    def _reach(self, point: QgsGeometry, aside: QgsGeometry) -> tuple[Any, float]:
        """Return a click's place on the city's plane, and how many metres off it may be."""
        place = self.canvas.on_plane(point)
        return shapely.get_coordinates(place)[0], place.distance(self.canvas.on_plane(aside))

    def _snap(self, point: QgsGeometry, aside: QgsGeometry) -> QgsPointXY:
        stop = self.opened_result.picker.stop_near(*self._reach(point, aside)) if self.opened_result else None
        to_map = QgsCoordinateTransform(
            self.canvas.crs, self.canvas.map.mapSettings().destinationCrs(), QgsProject.instance()
        )
        return point.asPoint() if stop is None else to_map.transform(QgsPointXY(*stop))

    def _add_line(self, drawn: QgsGeometry) -> None:
        if opened := self.opened_result:
            course = opened.picker.plane.lon_lat(shapely.get_coordinates(self.canvas.on_plane(drawn)))
            taken = {line.name for line in self.changes.scenario().new_lines}
            name = next(own for number in itertools.count(1) if (own := tr("New line {}").format(number)) not in taken)
            try:
                line = NewLine(name, course.round(7).tolist())
                route_of(opened.study.result.day, line)
            except InputError as error:
                self.status.setText(str(error))
            else:
                self.canvas.map.unsetMapTool(self.pen)
                self.changes.add(line)

    def _pick_line(self, point: QgsGeometry, aside: QgsGeometry) -> None:
        near = self.opened_result.picker.lines_near(*self._reach(point, aside)) if self.opened_result else []
        following = near.index(self.line.currentIndex()) + 1 if self.line.currentIndex() in near else 0
        self.line.setCurrentIndex(near[following % len(near)] if near else -1)

    def _show_picked(self, line: int) -> None:
        self.picked.clear()
        for button in (self.cut, self.retime):
            button.setEnabled(line >= 0)
        if line >= 0 and self.opened_result:
            self.picked.show(QgsGeometry.fromWkt(self.opened_result.picker.courses[line].wkt), self.canvas.crs)

    def _test(self) -> None:
        """The last answer goes at once, so that a change which is refused never stands beside another's map."""
        self._forget_answer()
        self.picked.clear()
        self._draw()
        scenario = self.changes.scenario()
        if (opened := self.opened_result) and self.changes.changes:
            self.status.setText(tr("Timing the commutes…"))
            self.worker.start(lambda job: opened.test(scenario, job), self._show)
        else:
            self.worker.drop()
            self.status.setText(tr("Draw a line, or pick one to change."))

    def _forget_answer(self) -> None:
        self.answer = None
        self.findings.clear()
        self.save.setEnabled(False)

    def _show(self, tested: tuple[Outcome, Result]) -> None:
        """The map comes first. What each new line does by itself takes longer, and is added to the findings later."""
        outcome, answer = tested
        if not outcome.lines_are_scored:
            self.worker.start(lambda job: _with_figures(outcome.with_lines_scored(job), job)[1], self._tell)
        self.answer, shown = answer, self.map.currentData()
        self.map.clear()
        for theme in WhatIf.maps(answer):
            self.map.addItem(answer.language(theme.title), theme.name)
        self.map.setCurrentIndex(max(self.map.findData(shown), 0))
        self._tell(answer)
        self.status.setText(tr("Exact figures. They can expose a rider, so keep them private."))
        self.save.setEnabled(True)
        self._draw()

    def _tell(self, answer: Result) -> None:
        self.findings.setText("\n\n".join(map(answer.language, WhatIf.findings(answer))))

    def _draw(self) -> None:
        if not self.opened_result or not self.isVisible():
            return
        views: list[Any] = [(table, None) for table in self.opened_result.picker.tables]
        if answer := self.answer:
            theme = WhatIf.maps(answer)[self.map.currentIndex()]
            views = [(answer.tables[CHANGED_LINES], None), *views, (answer.tables[theme.table], theme)]
        self.canvas.show(views, True)

    def _choose_folder(self) -> None:
        start = str(Path(self.folder.filePath()).parent)
        if parent := QFileDialog.getExistingDirectory(self, tr("Where to make the scenario's folder"), start):
            self.save_in(Path(parent))

    def _leave(self) -> None:
        for tool in (self.pen, self.pointer):
            self.canvas.map.unsetMapTool(tool)
        self.picked.clear()
        self.canvas.clear()
