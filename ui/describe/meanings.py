"""A table of a column's values, in which the user says what each means."""

from collections.abc import Callable, Mapping

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QVBoxLayout, QWidget

from ...core.ingest.records.proposal import ANY_OTHER
from ...core.ingest.text.delimited import tidy_ids
from ...processing.framework.resources import tr
from ..widgets import Grid
from .parts import button, row


class Meanings(QWidget):
    """`make_box` makes the list of meanings for one value, set to the meaning that it is given."""

    changed = pyqtSignal()

    def __init__(self, title: str, make_box: Callable[[str], QComboBox]) -> None:
        super().__init__()
        self._title, self._make_box = title, make_box
        self.boxes: dict[str, QComboBox] = {}
        self.grid, self.typed = Grid(), QLineEdit()
        self.grid.setMinimumHeight(80)
        self.typed.setPlaceholderText(tr("A value that the first rows lack"))
        self.typed.returnPressed.connect(self._add_typed)
        self.add = button(tr("Add"), self._add_typed)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.grid)
        layout.addWidget(row(self.typed, self.add))
        self.fill({})

    def fill(self, meanings: Mapping[str, str]) -> None:
        shown = {"": tr("(empty)"), ANY_OTHER: tr("(any other)")}
        self.boxes = {value: self._make_box(meaning) for value, meaning in meanings.items()}
        self.grid.fill([tr("Value"), self._title], [[shown.get(value, value)] for value in meanings])
        self.grid.setColumnWidth(0, min(self.grid.columnWidth(0) + 12, 160))
        for number, box in enumerate(self.boxes.values()):
            box.currentTextChanged.connect(self.changed)
            self.grid.setCellWidget(number, 1, box)

    def meanings(self) -> dict[str, str]:
        return {
            value: box.currentText().strip() if box.isEditable() else box.currentData()
            for value, box in self.boxes.items()
        }

    def _add_typed(self) -> None:
        [value] = tidy_ids([self.typed.text().strip()])
        self.typed.clear()
        if not value:
            return
        if value not in self.boxes:
            meanings = self.meanings() | {value: ""}
            self.fill({own: meanings[own] for own in sorted(meanings, key=lambda own: own == ANY_OTHER)})
            self.changed.emit()
        self.grid.scrollToItem(self.grid.item(list(self.boxes).index(value), 0))
        self.boxes[value].setFocus()
