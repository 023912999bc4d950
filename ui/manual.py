"""The manual that comes with the plugin, in a window."""

from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtWidgets import QDialog, QPushButton, QTextBrowser, QVBoxLayout, QWidget

from ..processing.framework.resources import ROOT, tr


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Commuter Patterns manual"))
        self.resize(1000, 760)
        self.page = QTextBrowser()
        self.page.setSource(QUrl.fromLocalFile(str(ROOT / "docs" / "first-analysis.md")))
        contents = QPushButton(tr("All pages"))
        contents.clicked.connect(lambda: self.page.setSource(QUrl.fromLocalFile(str(ROOT / "README.md"))))
        layout = QVBoxLayout(self)
        layout.addWidget(self.page)
        layout.addWidget(contents)
