"""The settings of a format that concern the whole file."""

from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QLineEdit, QWidget

from ...processing.framework.resources import tr
from .parts import choice, combo, forms

DATUM_TITLES = {"wgs84": "WGS 84, as from GPS", "gcj02": "GCJ-02, as on Chinese maps", "bd09": "BD-09, as on Baidu"}
ENCODINGS = ("utf-8", "gb18030", "utf-16", "cp1252", "shift_jis", "euc_kr")


class Options(QObject):
    # The file must be opened again.
    text_changed = pyqtSignal()
    changed = pyqtSignal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._named = {tr("Tab"): "\t", tr("Space"): " "}
        self.encoding = combo(ENCODINGS, "utf-8")
        self.delimiter = combo(["", ",", ";", "|", *self._named], tr("Found by itself"))
        self.header = QCheckBox(tr("The file has column names"), checked=True)
        self.time_format = combo(hint=tr("Found by itself"))
        self.time_zone = QLineEdit(placeholderText=tr("Only for times in UTC, such as America/New_York"))
        self.utc = QCheckBox(tr("The times are in UTC, and do not say so"))
        self.datum = choice(DATUM_TITLES)
        self.stops_optional = QCheckBox(tr("Accept records without stops: their commuters get no places"))
        self.files = QLineEdit(placeholderText=tr("Any, or a pattern such as *2025*.csv"))
        self.description = QLineEdit(placeholderText=tr("Kept in the format file, for its readers"))
        for signal in (self.encoding.currentTextChanged, self.delimiter.currentTextChanged, self.header.toggled):
            signal.connect(self.text_changed)
        for signal in (
            *(self.time_format.currentTextChanged, self.datum.currentIndexChanged),
            *(self.time_zone.editingFinished, self.files.editingFinished),
            *(self.utc.toggled, self.stops_optional.toggled),
        ):
            signal.connect(self.changed)

    def tab(self, for_records: bool) -> QWidget:
        text = [(tr("Encoding"), self.encoding), (tr("Separator"), self.delimiter), ("", self.header)]
        text += [(tr("File names"), self.files), (tr("Note"), self.description)]
        rest = [(tr("Time zone"), self.time_zone), ("", self.utc), (tr("Coordinates"), self.datum)]
        tab = forms(text, [*rest, ("", self.stops_optional)])
        self.stops_optional.setVisible(for_records)
        return tab

    def text_settings(self) -> dict[str, Any]:
        typed = self.delimiter.currentText()
        settings = {"encoding": self.encoding.currentText().strip() or "utf-8", "header": self.header.isChecked()}
        return settings | ({"delimiter": self._named.get(typed, typed)} if typed else {})

    def settings(self) -> dict[str, Any]:
        optional = {
            "description": self.description.text().strip(),
            "files": self.files.text().strip(),
            "time_format": self.time_format.currentText().strip(),
            "time_zone": self.time_zone.text().strip(),
            "utc": self.utc.isChecked(),
            "datum": self.datum.currentData() if self.datum.currentIndex() else "",
            "stops_optional": self.stops_optional.isChecked(),
        }
        return self.text_settings() | {name: value for name, value in optional.items() if value}

    def offer_time_formats(self, formats: list[str]) -> None:
        self.time_format.blockSignals(True)
        self.time_format.clear()
        self.time_format.addItems(["", *formats])
        self.time_format.blockSignals(False)
