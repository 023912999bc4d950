"""The window round the two pages, which saves their formats and hands them to the analysis."""

import json
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QTabWidget, QVBoxLayout, QWidget

from ...processing.framework.resources import tr
from ..widgets import text_label
from .page import Page
from .parts import button, row
from .positions import PositionsPage
from .records import RecordsPage


class DescribeDialog(QDialog):
    analysis_wanted = pyqtSignal(dict)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Describe my records"))
        self.resize(1180, 680)
        self.records, self.positions, self.pages = RecordsPage(), PositionsPage(), QTabWidget()
        self.pages.addTab(self.records, tr("Records"))
        self.pages.addTab(self.positions, tr("Vehicles' positions (optional)"))
        self.save = button(tr("Save the format…"), lambda: self.save_format(self.pages.currentWidget()))
        self.go_on = button(tr("Save and analyse…"), self.save_and_analyse)
        self.obstacle = text_label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        for own in (self.save, self.go_on):
            buttons.addButton(own, QDialogButtonBox.ButtonRole.ActionRole)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.pages, 1)
        layout.addWidget(row(self.obstacle, buttons))
        for signal in (self.records.changed, self.positions.changed, self.pages.currentChanged):
            signal.connect(self._allow_saving)
        self._allow_saving()

    def save_format(self, page: Page, taken: str = "") -> str:
        """Ask where to save a page's format, and return the path or "". `taken` holds the other page's format."""
        # A field that still has the focus has not been checked.
        page.refresh()
        if not page.is_readable:
            return ""
        title, name = tr("Save the format of the records"), "format.json"
        saved = tr("Saved as {}. Give it as the format of the records.")
        if page is self.positions:
            title, name = tr("Save the format of the positions"), "vehicles-format.json"
            saved = tr("Saved as {}. Give it as the format of the positions, VEHICLES_FORMAT.")
        path, _ = QFileDialog.getSaveFileName(self, title, str(Path(page.paths()[0]).with_name(name)), "JSON (*.json)")
        if not path:
            return ""
        self.pages.setCurrentWidget(page)
        if taken and Path(path) == Path(taken):
            page.status.setText(tr("That file holds the format of the records. Give this one another name."))
            return ""
        try:
            text = json.dumps(page.description().document(), indent=2, ensure_ascii=False)
            Path(path).write_text(text, encoding="utf-8")
        except OSError as error:
            page.status.setText(str(error))
            return ""
        page.status.setText(saved.format(path))
        return str(path)

    def save_and_analyse(self) -> None:
        if not (path := self.save_format(self.records)):
            return
        parameters: dict[str, Any] = {"RECORDS": self.records.paths(), "FORMAT": path}
        if self.records.stop_table:
            parameters["STOPS"] = self.records.stops.filePath()
        if self.positions.paths():
            if not (path := self.save_format(self.positions, taken=path)):
                return
            parameters |= {"VEHICLES": self.positions.paths(), "VEHICLES_FORMAT": path}
        self.analysis_wanted.emit(parameters)
        self.accept()

    def _allow_saving(self) -> None:
        current = self.pages.currentWidget()
        positions_fit = self.positions.is_readable or not self.positions.paths()
        self.save.setEnabled(current.is_readable)
        self.go_on.setEnabled(self.records.is_readable and positions_fit)
        if current is self.records:
            self.obstacle.setText("" if positions_fit else tr("To analyse, describe the positions or clear them."))
        else:
            self.obstacle.setText("" if self.records.is_readable else tr("To analyse, describe the records too."))
