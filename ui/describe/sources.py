"""Choose where a value comes from: a column, several joined, a part of one, or a constant."""

from collections.abc import Sequence

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QDialog, QHBoxLayout, QLineEdit, QToolButton, QWidget

from ...core.ingest.records.formats import Source
from ...processing.framework.resources import tr
from ..widgets import text_label
from .parts import Lines, combo, forms, lay_out_editor


def source_text(source: Source) -> str:
    if source.value is not None:
        return tr("always “{}”").format(source.value)
    names = (tr(" or ") if source.any_of else " + ").join(source.columns)
    if source.any_of and len(source.columns) == 1:
        names = tr("{}, if there").format(names)
    return tr("{}, cut by {}").format(names, source.pattern) if source.pattern else names


class SourceBox(QWidget):
    """A list of the file's columns, with a button for any other source."""

    changed = pyqtSignal()

    def __init__(self, is_time: bool = False) -> None:
        super().__init__()
        self.is_time = is_time
        self.names: Sequence[str] = ()
        self._sources = [Source()]
        self.list, self.more = combo([""]), QToolButton(text="…")
        self.more.setToolTip(
            tr("Join a date and a clock") if is_time else tr("Join columns, cut one, or give a constant")
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.list, 1)
        layout.addWidget(self.more)
        self.list.currentIndexChanged.connect(self._announce)
        self.more.clicked.connect(self._edit)

    def offer(self, names: Sequence[str]) -> None:
        self.names = names
        self.list.clear()
        self._sources = [Source(), *(Source((name,)) for name in names)]
        self.list.addItems(["", *names])

    def source(self) -> Source:
        return self._sources[max(self.list.currentIndex(), 0)]

    def set_source(self, source: Source) -> None:
        if source not in self._sources:
            self._sources.append(source)
            self.list.addItem(source_text(source))
        self.list.setCurrentIndex(self._sources.index(source))

    def _announce(self) -> None:
        self.list.setToolTip(self.list.currentText())
        self.changed.emit()

    def _edit(self) -> None:
        editor = SourceEditor(self)
        editor.accepted.connect(lambda: self.set_source(editor.source()))
        editor.open()


class SourceEditor(QDialog):
    def __init__(self, box: SourceBox) -> None:
        super().__init__(box)
        self.setWindowTitle(tr("Where the value comes from"))
        source = box.source()
        self._names, self._is_time = box.names, box.is_time
        self.columns: list[QComboBox] = []
        self._lines, self.problem = Lines(), text_label()
        self.any_of = QCheckBox(tr("Do not join them: take the first that a file has"), checked=source.any_of)
        self.pattern, self.value = QLineEdit(source.pattern), QLineEdit(source.value or "")
        self.pattern.setPlaceholderText(tr("A regular expression: line (.+) keeps 12 of “line 12”"))
        self.value.setPlaceholderText(tr("Such as bus, in place of any column"))
        for name in (*source.columns, ""):
            self._add_column(name)
        fields = [(tr("Date, then clock") if box.is_time else tr("Columns to join"), self._lines), (" ", self.any_of)]
        if box.is_time:
            # Times are read from whole cells.
            for unused in (self.pattern, self.value):
                unused.setParent(self)
                unused.hide()
        else:
            fields += [(tr("Keep only a part"), self.pattern), (tr("Or the same for every row"), self.value)]
        lay_out_editor(self, forms(fields), self.problem)
        self.value.textChanged.connect(self._enable)
        self._enable()

    def source(self) -> Source:
        if value := self.value.text().strip():
            return Source(value=value)
        names = tuple(filter(None, (box.currentText().strip() for box in self.columns)))
        return Source(names, self.pattern.text(), any_of=self.any_of.isChecked()) if names else Source()

    def accept(self) -> None:
        source = self.source()
        if source.pattern and "(" not in source.pattern:
            self.problem.setText(tr("Put round brackets round the part to keep."))
        elif self._is_time and not source.any_of and len(source.columns) > 2:
            self.problem.setText(tr("A time has at most two columns: the date and the clock."))
        else:
            super().accept()

    def _add_column(self, name: str = "") -> None:
        box = combo(["", *self._names], tr("Another column, if any") if self.columns else "")
        box.setCurrentText(name)
        box.currentTextChanged.connect(self._keep_a_spare)
        self.columns.append(box)
        self._lines.add(box)

    def _keep_a_spare(self) -> None:
        if self.columns[-1].currentText():
            self._add_column()

    def _enable(self) -> None:
        for widget in (self._lines, self.any_of, self.pattern):
            widget.setEnabled(not self.value.text().strip())
