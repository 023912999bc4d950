"""The menu, the toolbar button and what each entry does."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QMenu, QMessageBox, QToolButton

from ..core.model.settings import SAMPLE_FEED, SAMPLE_HOLIDAY, SAMPLE_INPUTS
from ..processing import installing
from ..processing.framework.resources import icon, tr
from .tasks import TITLE, Tasks
from .widgets import open_file


class Desktop:
    def __init__(self, iface: Any) -> None:
        self.iface, self.tasks = iface, Tasks(iface)
        self.explorer: Any = None
        self.scenarios: Any = None
        self.windows: list[Any] = []
        self.last_analysis: dict[str, Any] = {}
        self.menu = QMenu(TITLE, iface.mainWindow())
        self.menu.setIcon(icon())
        for title, action in (
            (tr("Try the sample city"), self.try_sample_city),
            (tr("Describe my records…"), self.describe),
            (tr("Analyse my data…"), self.analyse),
            (tr("Explore results…"), self.explore),
            (tr("Test a change of service…"), self.test_change),
            (tr("Compare periods…"), self.compare),
            (tr("Pack a result to hand on…"), self.pack),
        ):
            self.menu.addAction(title).triggered.connect(lambda _=False, action=action: self.with_packages(action))
        self.menu.addAction(tr("Check the installation")).triggered.connect(self.check_installation)
        self.menu.addAction(tr("Help")).triggered.connect(self.help)
        iface.pluginMenu().addMenu(self.menu)
        button = QToolButton()
        button.setIcon(icon())
        button.setToolTip(TITLE)
        button.setMenu(self.menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.button = iface.addToolBarWidget(button)
        # The check is delayed, so that looking for the packages does not hold up QGIS's start.
        self.check = QTimer(self.menu)
        self.check.setSingleShot(True)
        self.check.timeout.connect(self.point_out_missing)
        self.check.start(500)
        self.loading: Thread | None = None
        self.retry: Callable[[], None] = self.explore
        self.waiting = QTimer(self.menu, singleShot=True, timeout=lambda: self.retry())

    def remove(self) -> None:
        self.check.stop()
        self.waiting.stop()
        if self.loading:
            self.loading.join()
        self.tasks.stop()
        for dock in filter(None, (self.explorer, self.scenarios)):
            dock.remove()
            self.iface.removeDockWidget(dock)
        for window in self.windows:
            if not sip.isdeleted(window):
                window.close()
        self.iface.removeToolBarIcon(self.button)
        self.iface.pluginMenu().removeAction(self.menu.menuAction())
        for widget in (self.explorer, self.scenarios, self.button, self.menu):
            if widget:
                widget.deleteLater()

    def point_out_missing(self) -> None:
        if missing := installing.lacking():
            text = tr("{} Python packages are missing.").format(len(missing))
            buttons = {tr("Install…"): lambda: self.with_packages(self._say_ready)}
            self.tasks.say(text, Qgis.MessageLevel.Warning, buttons)

    def with_packages(self, action: Callable[[], Any]) -> None:
        """Run `action` now, or else offer to install the missing packages and run it once they are installed."""
        missing = installing.lacking()
        if not missing:
            action()
            return
        question = tr(
            "Commuter Patterns needs these Python packages:\n{}\n\nDownload them from the Python Package Index now? They "
            "go into a folder of the plugin's own in your QGIS profile, and change nothing else."
        ).format(", ".join(missing))
        yes = QMessageBox.StandardButton.Yes
        if not self.tasks.running and QMessageBox.question(self.iface.mainWindow(), TITLE, question) == yes:
            self.tasks.stop()
            self.tasks.run("installpackages", {}, lambda _: action(), endless=True)

    def try_sample_city(self) -> None:
        city, result = installing.data_folder() / "sample-city", installing.data_folder() / "sample-result"
        inputs = {name: str(city / file) for name, file in (SAMPLE_INPUTS | {"TIMETABLE": SAMPLE_FEED}).items()}
        inputs |= {
            "EQUITY_FIELDS": "income",
            "HOLIDAYS": SAMPLE_HOLIDAY,
            "TITLE": tr("Commuters in the sample city"),
            "OUTPUT": str(result),
        }
        self.tasks.run("sampledata", {"OUTPUT": str(city)}, lambda _: self.tasks.run("analyse", inputs, self._show))

    def describe(self) -> None:
        from .describe import DescribeDialog

        dialog = DescribeDialog(self.iface.mainWindow())
        dialog.analysis_wanted.connect(self.analyse)
        self._open(dialog)

    def analyse(self, parameters: dict[str, Any] | None = None) -> None:
        from .analyseform import AnalyseForm

        form = AnalyseForm(self.iface.mainWindow(), parameters or self.last_analysis)

        def run(parameters: dict[str, Any]) -> None:
            self.last_analysis = parameters
            self.tasks.run("analyse", parameters, finish, refused=form.refuse)

        def finish(results: dict[str, Any]) -> None:
            form.close()
            self._show(results)

        form.run_wanted.connect(run)
        form.all_settings_wanted.connect(self.analyse_with_all_settings)
        self._open(form)

    def analyse_with_all_settings(self, parameters: dict[str, Any]) -> None:
        form = self._open_form("analyse", parameters)
        form.algorithmFinished.connect(lambda succeeded, results: self._offer(results) if succeeded else None)

    def test_change(self) -> None:
        from .scenario import ScenarioDock

        if self.scenarios is None:
            self.scenarios = ScenarioDock(self.iface, self.tasks)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.scenarios)
        folder = self._explored_as("RESULT").get("RESULT")
        # Both docks draw on the map, so only one is open at a time.
        if self.explorer:
            self.explorer.close()
        self.scenarios.setUserVisible(True)
        if folder:
            self.scenarios.show_folder(Path(folder))

    def compare(self) -> None:
        self._open_form("compareperiods", self._explored_as("AFTER"))

    def explore(self, folder: Path | None = None, published: bool = False) -> None:
        if not self.loading:
            # The explorer's modules take a second to load, which would freeze the window.
            self.loading = Thread(target=import_module, args=(".explorer", __package__))
            self.loading.start()
        if self.loading.is_alive():
            self.retry = partial(self.explore, folder, published)
            self.waiting.start(30)
            return
        from .explorer import Explorer

        if self.explorer is None:
            self.explorer = Explorer(self.iface, self.tasks)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.explorer)
        if self.scenarios:
            self.scenarios.close()
        self.explorer.setUserVisible(True)
        if folder:
            self.explorer.show_folder(folder, published)

    def pack(self) -> None:
        self._open_form("packresult", self._explored_as("RESULT"))

    def check_installation(self) -> None:
        def show(results: dict[str, Any]) -> None:
            box = QMessageBox(self.iface.mainWindow())
            box.setWindowTitle(tr("The installation"))
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setText(results["TEXT"])
            box.addButton(QMessageBox.StandardButton.Close)
            copy = box.addButton(tr("Copy for a bug report"), QMessageBox.ButtonRole.ActionRole)
            copy.clicked.connect(lambda: QgsApplication.clipboard().setText(results["TEXT"]))
            self._open(box)

        self.tasks.run("checkinstallation", {}, show)

    def help(self) -> None:
        from .manual import Manual

        self._open(Manual(self.iface.mainWindow()))

    def _explored_as(self, parameter: str) -> dict[str, Any]:
        folder = self.explorer.folder.filePath() if self.explorer else ""
        return {parameter: folder} if folder else {}

    def _open(self, window: Any) -> None:
        window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._show_window(window)

    def _open_form(self, name: str, parameters: dict[str, Any]) -> Any:
        """Processing deletes its own forms, and keeps one that is closed during a run until that run ends."""
        import processing

        form = processing.createAlgorithmDialog(f"commuters:{name}", parameters)
        self._show_window(form)
        return form

    def _show_window(self, window: Any) -> None:
        self.windows = [*(other for other in self.windows if not sip.isdeleted(other)), window]
        # From QGIS 4.2 a form lies in a dock or a dialog, which only showWidget raises.
        getattr(window, "showWidget", window.show)()

    def _show(self, results: dict[str, Any]) -> None:
        self.explore(Path(results["OUTPUT"]))
        self._offer(results, is_explored=True)

    def _offer(self, results: dict[str, Any], is_explored: bool = False) -> None:
        buttons: dict[str, Callable[[], Any]] = {
            tr("Open the brief"): lambda: open_file(results["BRIEF"]),
            tr("Open the report"): lambda: open_file(results["REPORT"]),
        }
        if not (is_explored or (self.explorer and self.explorer.isVisible())):
            buttons |= {
                tr("Explore"): lambda: self.explore(Path(results["OUTPUT"])),
                tr("Show as published"): lambda: self.explore(Path(results["OUTPUT"]), published=True),
            }
        if results["COMMUTERS"] is None:
            found = tr("The records cannot show commuters, so the maps show all {:,} cards.").format(results["CARDS"])
        else:
            found = tr("{:,} of {:,} cards commute.").format(results["COMMUTERS"], results["CARDS"])
        text = f"{found} {tr('The figures are exact, so keep them private.')}"
        self.tasks.clear_messages()
        self.tasks.say(text, Qgis.MessageLevel.Success, buttons)

    def _say_ready(self) -> None:
        buttons = {tr("Try the sample city"): self.try_sample_city}
        self.tasks.say(tr("The packages are installed."), Qgis.MessageLevel.Success, buttons)
