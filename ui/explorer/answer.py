"""An answer as the dock shows it: sentences, charts and tables."""

from collections.abc import Sequence

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFrame, QLabel, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from ...core.analyses.selection.presentation import Selection, title_of
from ...core.model.result import Result
from ...core.render import profileviews
from ...processing.framework.resources import tr
from ..widgets import Grid, picture, text_label


class Answer(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.title, self.sentences, self.charts, self.tables = text_label(), text_label(), QVBoxLayout(), QTabWidget()
        self.headline = text_label()
        self.title.setStyleSheet("font-weight: bold")
        for label in (self.headline, self.sentences):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tables.setMinimumHeight(260)
        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.setContentsMargins(0, 0, 4, 0)
        layout.addWidget(self.title)
        layout.addWidget(self.headline)
        layout.addLayout(self.charts)
        layout.addWidget(self.sentences)
        layout.addWidget(self.tables)
        layout.addStretch()

    def say(self, text: str) -> None:
        """Show this in place of an answer."""
        self.title.hide()
        self.tables.hide()
        self.headline.setText(text)
        self.sentences.clear()
        self.draw([])

    def show_profile(self, profile: Result) -> None:
        self.title.setText(title_of(profile))
        self.title.show()
        first, *others = Selection.findings(profile)
        self.headline.setText(first)
        self.sentences.setText("\n".join(f"• {sentence}" for sentence in others))
        self.draw([])
        current = self.tables.currentIndex()
        while self.tables.count():
            self.tables.widget(0).deleteLater()
            self.tables.removeTab(0)
        for title, (headings, rows) in profileviews.lists(profile).items():
            grid = Grid(stretched=0)
            grid.fill(headings, rows)
            self.tables.addTab(grid, tr(title))
        self.tables.setCurrentIndex(current)
        self.tables.setVisible(bool(self.tables.count()))

    def draw(self, charts: Sequence[tuple[str, bytes]]) -> None:
        while item := self.charts.takeAt(0):
            item.widget().deleteLater()
        for caption, chart in charts:
            label = QLabel(pixmap=picture(chart, self.viewport().width() - 8))
            label.setMinimumWidth(1)
            self.charts.addWidget(text_label(caption))
            self.charts.addWidget(label)
