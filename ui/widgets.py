"""Small pieces that the dialog and the dock share. A user's text is always shown as plain text."""

from collections.abc import Iterable, Sequence

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAbstractItemView, QLabel, QTableWidget, QTableWidgetItem


def text_label(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


class Grid(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(True)

    def fill(self, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        listed = list(rows)
        self.setRowCount(0)
        self.setColumnCount(len(names))
        self.setRowCount(len(listed))
        self.setHorizontalHeaderLabels(list(names))
        for row, values in enumerate(listed):
            for column, value in enumerate(values[: len(names)]):
                self.setItem(row, column, QTableWidgetItem(str(value)))
        self.resizeColumnsToContents()
