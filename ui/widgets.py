"""Small pieces that the dialog and the dock share. A user's text is always shown as plain text."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QPainter, QPixmap
from qgis.PyQt.QtSvg import QSvgRenderer
from qgis.PyQt.QtWidgets import QAbstractItemView, QHeaderView, QLabel, QTableWidget, QTableWidgetItem


def text_label(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


class Grid(QTableWidget):
    """A read-only table. Its `stretched` column takes the room that the others leave, and shortens what does not fit."""

    def __init__(self, stretched: int | None = None) -> None:
        super().__init__()
        self._stretched = stretched
        self.setWordWrap(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setStretchLastSection(stretched is None)

    def fill(self, names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        listed = list(rows)
        self.setRowCount(0)
        self.setColumnCount(len(names))
        self.setRowCount(len(listed))
        self.setHorizontalHeaderLabels(list(names))
        for row, values in enumerate(listed):
            for column, value in enumerate(values[: len(names)]):
                self.setItem(row, column, item := QTableWidgetItem(str(value)))
                if column == self._stretched:
                    item.setToolTip(f"<p>{html.escape(str(value))}</p>")
        self.resizeColumnsToContents()
        if self._stretched is not None:
            self.horizontalHeader().setSectionResizeMode(self._stretched, QHeaderView.ResizeMode.Stretch)


def picture(svg: bytes, width: int) -> QPixmap:
    """Draw a chart so many points wide, at twice that resolution for sharp screens."""
    renderer = QSvgRenderer(svg)
    pixmap = QPixmap(renderer.defaultSize() * (2 * width / renderer.defaultSize().width()))
    pixmap.fill(Qt.GlobalColor.white)
    painter = QPainter(pixmap)
    renderer.render(painter)
    painter.end()
    pixmap.setDevicePixelRatio(2)
    return pixmap


def open_file(path: Path | str) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))
