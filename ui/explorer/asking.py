"""The page on which a gesture on the map becomes a question, and gets its answer."""

from functools import partial
from pathlib import Path
from typing import Any, cast

import shapely
from qgis.core import QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...core.analyses.selection import picking
from ...core.analyses.selection.profile import Profiler
from ...core.analyses.selection.question import Question
from ...core.base.job import Job
from ...core.disclosure.gate import disclose
from ...core.model.result import Result
from ...core.render import profileviews, views
from ...processing.framework.resources import tr
from ..tasks import Tasks
from .answer import Answer
from .canvas import Canvas
from .filters import FilterLists
from .opened import Opened
from .pointer import Pointer
from .saving import save_profile
from .worker import Worker

# Each gesture's button and hint, with what finds the things at a click.
GESTURES: dict[str, tuple[str, str, Any]] = {
    "area": ("Draw", "Drag round an area, or click its corners and end with a right click.", None),
    "zone": ("Zone", "Click a zone.", picking.zone_at),
    "place": ("Place", "Click a place, such as a hospital. The stops within a walk of it count.", picking.place_at),
    "line": ("Line", "Click a line.", picking.lines_at),
    "link": ("Link", "Click just to the right of a link, as its riders face.", picking.links_at),
    "stop": ("Stop", "Click a stop.", picking.stops_at),
}
OF_PLACES = ("area", "zone", "place")


class AskPage(QWidget):
    opened: Opened

    def __init__(self, iface: Any, canvas: Canvas, tasks: Tasks) -> None:
        super().__init__()
        self.iface, self.canvas, self.tasks = iface, canvas, tasks
        self.worker, self.pointer, self.gesture = Worker(self), Pointer(canvas.map), ""
        self.picked: dict[str, Any] = {}
        self.choices: list[picking.Choice] = []
        self.profile: Result | None = None
        self.buttons = {
            name: QToolButton(text=tr(title), toolTip=tr(hint), checkable=True)
            for name, (title, hint, _) in GESTURES.items()
        }
        self.selection = QToolButton(
            text=tr("Selected"), toolTip=tr("Take the selected features of the active layer as the area.")
        )
        self.end, self.others, self.filters, self.answer = (
            QComboBox(),
            QComboBox(visible=False),
            FilterLists(),
            Answer(),
        )
        self.others.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.end.addItem(tr("Who works there"), "work")
        self.end.addItem(tr("Who lives there"), "home")
        self.combine = QCheckBox(
            tr("Combine"), toolTip=tr("Keep the last area, line or stop when you click another kind.")
        )
        self.map, self.clear, self.save = QComboBox(), QPushButton(tr("Clear")), QPushButton(tr("Save…"))

        layout = QVBoxLayout(self)
        for row in (
            list(self.buttons.values()),
            [self.selection, self.end, self.combine],
            [self.filters],
            [self.others],
            [self.answer],
            [self.map, self.clear, self.save],
        ):
            layout.addLayout(line := QHBoxLayout(), row == [self.answer])
            for widget in row:
                line.addWidget(widget, isinstance(widget, QComboBox))

        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._start_gesture, name))
        self.pointer.clicked.connect(self._click)
        self.pointer.drawn.connect(lambda outline: self._pick({"area": self.canvas.on_plane(outline)}))
        self.pointer.deactivated.connect(partial(self._mark_gesture, ""))
        self.selection.clicked.connect(self._take_selection)
        self.others.activated.connect(lambda position: self._pick(self.choices[position].fields, self.choices))
        for signal in (self.end.activated, self.filters.changed):
            signal.connect(self.redraw)
        self.map.activated.connect(self._draw)
        self.clear.clicked.connect(self._start_again)
        self.save.clicked.connect(self._ask_where_to_save)
        self.worker.refused.connect(self._refuse)

    def take(self, opened: Opened, is_new: bool) -> None:
        self.opened, self.profile = opened, None
        if is_new:
            self.picked = {}
            self.others.hide()
            if opened.profiler:
                self.filters.offer(opened.profiler.index)
        has_places = bool(opened.profiler) and opened.result.has_commuters
        has_links = bool(opened.profiler and opened.profiler.index.network)
        for name, button in self.buttons.items():
            button.setEnabled(
                has_places if name in OF_PLACES else bool(opened.profiler) if name == "stop" else has_links
            )
        for widget in (self.selection, self.end):
            widget.setEnabled(has_places)
        self.filters.setEnabled(bool(opened.profiler))

    def leave(self) -> None:
        self.worker.drop()
        self.canvas.map.unsetMapTool(self.pointer)

    def question(self) -> Question | None:
        fields = self.picked | self.filters.chosen()
        return Question(**fields, end=self.end.currentData()) if fields and self.opened.profiler else None

    def redraw(self) -> None:
        if not (question := self.question()):
            self.worker.drop()
            self._refuse(
                self.opened.why_no_questions
                or tr("Press a button above and point at the map, or choose from the lists.")
            )
            return
        opened = self.opened

        def answer(job: Job) -> Result:
            answers = cast(Profiler, opened.profiler).answer(question, job, to_publish=not opened.result.is_exact)
            return answers.exact() if opened.result.is_exact else disclose(answers)

        self.answer.setEnabled(False)
        self.worker.start(answer, partial(self._show, question))

    def save_to(self, parent: Path) -> None:
        if (question := self.question()) and self.profile:
            save_profile(self.tasks, question, self.profile, self.opened.folder, parent)

    def _show(self, question: Question, profile: Result) -> None:
        """The charts take longer than the answer, so they follow it."""
        self.profile, result = profile, self.opened.result
        self.map.clear()
        for name, title in profileviews.maps_of_places(profile).items():
            self.map.addItem(title, name)
        self.answer.show_profile(profile)
        self._draw()
        self.worker.start(lambda _: profileviews.pictures(profile, result, question.line), self.answer.draw)

    def _refuse(self, text: str) -> None:
        self.profile = None
        self.map.clear()
        self.answer.say(text)
        self._draw()

    def _draw(self) -> None:
        opened = self.opened
        if self.profile:
            shown = profileviews.layers(self.profile, self.map.currentData())
        else:
            shown = views.map_views(opened.result, opened.themes, views.first_map(opened.result), 0)
        # The network lies just above the areas, so that there is always something to click.
        self.canvas.show([*shown[:-1], *opened.network, *shown[-1:]], opened.result.is_exact)
        self.answer.setEnabled(True)
        for widget in (self.map, self.save):
            widget.setEnabled(self.profile is not None)

    def _start_gesture(self, name: str, on: bool) -> None:
        self.canvas.map.unsetMapTool(self.pointer)
        if on:
            self.pointer.draws = name == "area"
            self.canvas.map.setMapTool(self.pointer)
            self._mark_gesture(name)
            if not self.profile:
                self.answer.say(tr(GESTURES[name][1]))

    def _mark_gesture(self, name: str) -> None:
        self.gesture = name
        for own, button in self.buttons.items():
            button.setChecked(own == name)

    def _click(self, point: QgsGeometry, aside: QgsGeometry) -> None:
        here, index = self.canvas.on_plane(point), cast(Profiler, self.opened.profiler).index
        if choices := GESTURES[self.gesture][2](index, here, here.distance(self.canvas.on_plane(aside))):
            self.others.clear()
            self.others.addItems(
                [
                    tr("{} of {} here: {}").format(number, len(choices), own.title)
                    for number, own in enumerate(choices, 1)
                ]
            )
            self._pick(choices[0].fields, choices)
        else:
            self.iface.statusBarIface().showMessage(tr("There is none where you clicked."), 3000)

    def _take_selection(self) -> None:
        layer = self.iface.activeLayer()
        features = layer.selectedFeatures() if isinstance(layer, QgsVectorLayer) else []
        if shapes := [self.canvas.on_plane(own.geometry(), layer.crs()) for own in features if own.hasGeometry()]:
            self._pick({"area": shapely.union_all(shapes), "area_name": tr("the selection of {}").format(layer.name())})
        else:
            self._refuse(tr("Choose a layer in the Layers panel, and select some of its features first."))

    def _pick(self, fields: dict[str, Any], choices: list[picking.Choice] | None = None) -> None:
        self.choices = choices or []
        self.others.setVisible(len(self.choices) > 1)
        if not self.combine.isChecked():
            self.picked = {}
            self.filters.choose("line", None)
        if "line" in fields:
            self.filters.choose("line", fields["line"])
        else:
            self.picked |= {"area_name": ""} | fields if "area" in fields else fields
        self.redraw()

    def _start_again(self) -> None:
        self.take(self.opened, is_new=True)
        self.redraw()

    def _ask_where_to_save(self) -> None:
        title = tr("Where to make the profile's folder")
        if parent := QFileDialog.getExistingDirectory(self, title, str(self.opened.folder.parent)):
            self.save_to(Path(parent))
