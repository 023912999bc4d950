"""The dialog "Describe my records", which makes a format file from a look at the first rows."""

import json
from pathlib import Path
from typing import Any

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from ..core.base.errors import InputError
from ..core.ingest.records import proposal
from ..core.ingest.records.preview import Preview, first_rows, preview
from ..core.ingest.stops.stopfields import choose_field
from ..core.ingest.stops.stoptable import StopTable
from ..core.ingest.text.delimited import Head
from ..core.ingest.text.files import TableFile
from ..processing.framework.resources import tr
from ..processing.inputs import reading
from .widgets import Grid, text_label

ROWS_SHOWN = 50
ROLES = {
    "card_id": "Card",
    "board_time": "Time, or boarding time",
    "board_stop": "Stop, or boarding stop",
    "alight_time": "Alighting time",
    "alight_stop": "Alighting stop",
    "route": "Route",
    "mode": "Mode",
    "card_type": "Card type",
    "board_lat": "Latitude",
    "board_lon": "Longitude",
}
KINDS = {
    "ride": "A ride",
    "entry": "An entry",
    "exit": "An exit",
    "transfer_entry": "An entry after a transfer",
    proposal.ROUTE_IN_STOP: "A ride, with its route in the stop column",
    "no_travel": "No travel",
}


class DescribeDialog(QDialog):
    analysis_wanted = pyqtSignal(dict)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Describe my records"))
        self.resize(1040, 780)
        self.opened: tuple[TableFile, Head] | None = None
        self.stop_table: StopTable | None = None
        self.stop_problem = ""

        self.files, self.stops = QgsFileWidget(), QgsFileWidget()
        self.files.setStorageMode(QgsFileWidget.StorageMode.GetMultipleFiles)
        self.encoding, self.time_format, self.time_zone = QComboBox(), QComboBox(), QLineEdit()
        self.encoding.addItems(["utf-8", "gb18030", "utf-16", "cp1252", "shift_jis", "euc_kr"])
        self.header = QCheckBox(tr("The file has column names"), checked=True)
        self.columns = {role: QComboBox() for role in ROLES}
        self.date, self.kind_column = QComboBox(), QComboBox()
        self.time_format.setEditable(True)
        self.time_format.lineEdit().setPlaceholderText(tr("Found by itself"))
        self.time_zone.setPlaceholderText(tr("Only for times in UTC, such as America/New_York"))
        self.raw, self.kinds, self.parsed = Grid(), Grid(), Grid()
        self.status, self.matches = text_label(tr("Choose your record files.")), text_label()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.save = buttons.addButton(tr("Save the format…"), QDialogButtonBox.ButtonRole.ActionRole)
        self.go_on = buttons.addButton(tr("Save and analyse…"), QDialogButtonBox.ButtonRole.ActionRole)
        self._lay_out(buttons)
        self._allow_saving(False)

        for signal in (self.files.fileChanged, self.encoding.currentTextChanged, self.header.toggled):
            signal.connect(self.open_files)
        for box in (*self.columns.values(), self.date, self.time_format):
            box.currentTextChanged.connect(self.refresh)
        self.time_zone.editingFinished.connect(self.refresh)
        self.kind_column.currentTextChanged.connect(self.list_kinds)
        self.stops.fileChanged.connect(self.open_stops)
        self.save.clicked.connect(self.save_format)
        self.go_on.clicked.connect(self.save_and_analyse)
        buttons.rejected.connect(self.reject)

    def open_files(self) -> None:
        self.opened = None
        try:
            file, head = first_rows(self._paths(), self.encoding.currentText(), self.header.isChecked())
        except (InputError, OSError) as error:
            self.raw.fill([], [])
            self._refuse(error)
            return
        self.raw.fill(head.names, head.rows[:ROWS_SHOWN])
        proposed = proposal.propose(head)
        choices = [(box, proposed.columns.get(role, "")) for role, box in self.columns.items()]
        for box, choice in (*choices, (self.date, proposed.date), (self.kind_column, proposed.kind_column)):
            box.clear()
            box.addItems(["", *head.names])
            box.setCurrentText(choice)
        self.opened = file, head
        self.list_kinds()

    def list_kinds(self) -> None:
        column = self.kind_column.currentText()
        kinds = proposal.kinds_in(self.opened[1], column) if self.opened and column else {}
        self.kinds.fill([tr("Value"), tr("Such a row is")], [[value] for value in kinds])
        for row, kind in enumerate(kinds.values()):
            box = QComboBox()
            for name, title in KINDS.items():
                box.addItem(tr(title), name)
            box.setCurrentIndex(box.findData(kind))
            box.currentIndexChanged.connect(self.refresh)
            self.kinds.setCellWidget(row, 1, box)
        self.kinds.resizeColumnsToContents()
        self.refresh()

    def open_stops(self) -> None:
        self.stop_table, self.stop_problem = None, ""
        try:
            self.stop_table = reading.stops_in(self.stops.filePath()) if self.stops.filePath() else None
        except (InputError, OSError) as error:
            self.stop_problem = str(error)
        self.refresh()

    def description(self) -> proposal.Description:
        rows = range(self.kinds.rowCount())
        return proposal.Description(
            {role: box.currentText() for role, box in self.columns.items()},
            self.date.currentText(),
            self.kind_column.currentText(),
            {self.kinds.item(row, 0).text(): self.kinds.cellWidget(row, 1).currentData() for row in rows},
            self.time_format.currentText().strip(),
            self.time_zone.text().strip(),
            self.encoding.currentText(),
            self.header.isChecked(),
        )

    def refresh(self) -> None:
        if not self.opened:
            return
        try:
            found = preview(*self.opened, self.description().document())
        except InputError as error:
            self._refuse(error)
            return
        rows = found.rows.fillna("")
        self.parsed.fill([name.replace("_", " ") for name in rows.columns], rows[:ROWS_SHOWN].to_numpy().tolist())
        readable = int((rows["board_time"] != "").sum())
        status = tr("{} of the first {} rows have a readable time.").format(readable, len(rows))
        if len(found.time_formats) > 1:
            status += " " + tr(
                "These rows fit several time formats. Choose one, or leave it to be settled by the whole file."
            )
            self._offer_time_formats(found.time_formats)
        self.status.setText(status)
        self.matches.setText(self.stop_problem or self._match_text(found))
        self._allow_saving(readable > 0)

    def save_format(self) -> str:
        suggested = str(Path(self._paths()[0]).with_name("format.json"))
        path, _ = QFileDialog.getSaveFileName(self, tr("Save the format"), suggested, "JSON (*.json)")
        if not path:
            return ""
        try:
            text = json.dumps(self.description().document(), indent=2, ensure_ascii=False)
            Path(path).write_text(text, encoding="utf-8")
        except OSError as error:
            self.status.setText(str(error))
            return ""
        self.status.setText(tr("Saved as {}. Give it as the format of the records.").format(path))
        return str(path)

    def save_and_analyse(self) -> None:
        if path := self.save_format():
            parameters: dict[str, Any] = {"RECORDS": self._paths(), "FORMAT": path}
            self.analysis_wanted.emit(parameters | ({"STOPS": self.stops.filePath()} if self.stop_table else {}))
            self.accept()

    def _paths(self) -> list[str]:
        return list(QgsFileWidget.splitFilePaths(self.files.filePath()))

    def _match_text(self, found: Preview) -> str:
        uses = found.stop_uses()
        if not self.stop_table or uses.empty:
            return ""
        try:
            fields, matched, _ = choose_field(self.stop_table, uses)
        except InputError as error:
            return str(error)
        template = tr("{} of the {} stops named in these rows are found, by the field {}.")
        return template.format(matched, uses.sum(), " + ".join(fields))

    def _offer_time_formats(self, formats: list[str]) -> None:
        self.time_format.blockSignals(True)
        self.time_format.clear()
        self.time_format.addItems(["", *formats])
        self.time_format.blockSignals(False)

    def _refuse(self, error: Exception) -> None:
        self.parsed.fill([], [])
        self.status.setText(str(error))
        self.matches.clear()
        self._allow_saving(False)

    def _allow_saving(self, allowed: bool) -> None:
        self.save.setEnabled(allowed)
        self.go_on.setEnabled(allowed)

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        def group(title: str, *forms: list[tuple[str, QWidget]]) -> QGroupBox:
            box = QGroupBox(tr(title))
            side_by_side = QHBoxLayout(box)
            for fields in forms:
                form = QFormLayout()
                for name, widget in fields:
                    form.addRow(*((tr(name), widget) if name else (widget,)))
                side_by_side.addLayout(form, 1)
            return box

        roles = [(ROLES[role], box) for role, box in self.columns.items()]
        times = [("Date, if in its own column", self.date), ("Time format", self.time_format)]
        zone = ("Time zone", self.time_zone)
        taps = [("Column for the kind of row", self.kind_column), ("", self.kinds)]
        self.kinds.setMaximumHeight(170)
        layout = QVBoxLayout(self)
        inputs = [("Records", self.files), ("Stops", self.stops)]
        layout.addWidget(group("1. The files", inputs, [("Encoding", self.encoding), ("", self.header)]))
        layout.addWidget(self.raw, 1)
        layout.addWidget(group("2. What the columns hold", [*roles[:5], *times], [*roles[5:], zone], taps))
        layout.addWidget(text_label(tr("3. As they will be read")))
        for widget, stretch in ((self.parsed, 1), (self.status, 0), (self.matches, 0), (buttons, 0)):
            layout.addWidget(widget, stretch)
