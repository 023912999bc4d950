"""The list of a scenario's changes, with the settings of the one that is selected."""

from dataclasses import replace
from typing import Any, TypeAlias

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QGridLayout, QLabel, QLineEdit, QListWidget, QPushButton, QWidget

from ...core.analyses.scenario.changes import Headway, NewLine, Removal, Scenario
from ...core.analyses.scenario.defaults import HEADWAY, KMH
from ...core.base.errors import InputError
from ...processing.framework.resources import tr

Change: TypeAlias = Removal | Headway | NewLine


class ChangeList(QWidget):
    changed = pyqtSignal()
    refused = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.changes: list[Change] = []
        self.list, self.undo = QListWidget(wordWrap=True), QPushButton(tr("Take it back"))
        self.headway, self.kmh = _number(HEADWAY, tr(" min")), _number(KMH, tr(" km/h"))
        self.hours = QLineEdit(placeholderText=tr("All day, or 6-9, 16-19"))
        self.list.setMaximumHeight(7 * self.fontMetrics().height())
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list, 0, 0, 1, 4)
        for column, (title, widget) in enumerate(
            ((tr("Headway"), self.headway), (tr("Speed"), self.kmh), (tr("Hours"), self.hours))
        ):
            layout.addWidget(QLabel(title), 1, column)
            layout.addWidget(widget, 2, column)
        layout.addWidget(self.undo, 2, 3)

        self.list.currentRowChanged.connect(self._show_selected)
        self.headway.valueChanged.connect(self._edit)
        self.kmh.valueChanged.connect(self._edit)
        self.hours.editingFinished.connect(self._edit)
        self.undo.clicked.connect(lambda: self._list([own for own in self.changes if own is not self._selected]))
        self._show_selected()

    def scenario(self) -> Scenario:
        def of(kind: type) -> tuple[Any, ...]:
            return tuple(change for change in self.changes if isinstance(change, kind))

        return Scenario(headways=of(Headway), remove_lines=of(Removal), new_lines=of(NewLine))

    def add(self, change: Change) -> None:
        """A change for the whole day replaces the earlier ones of its line."""
        line = getattr(change, "line", None)
        self._list(
            [*(own for own in self.changes if isinstance(own, NewLine) or own.line != line or own.hours), change]
        )

    def clear(self) -> None:
        self.changes = []
        self.list.clear()

    @property
    def _selected(self) -> Change | None:
        return self.changes[row] if 0 <= (row := self.list.currentRow()) < len(self.changes) else None

    def _list(self, changes: list[Change], selected: int | None = None) -> None:
        self.changes = changes
        self.list.clear()
        self.list.addItems([own.title for own in changes])
        self.list.setCurrentRow(len(changes) - 1 if selected is None else selected)
        self.changed.emit()

    def _show_selected(self) -> None:
        change = self._selected
        headway = getattr(change, "headway", getattr(change, "minutes", None))
        for box, value in ((self.headway, headway), (self.kmh, getattr(change, "kmh", None))):
            box.setEnabled(value is not None)
            box.blockSignals(True)
            box.setValue(value or box.value())
            box.blockSignals(False)
        self.hours.setText(change.hours if change else "")
        for widget in (self.hours, self.undo):
            widget.setEnabled(change is not None)

    def _edit(self) -> None:
        if not (change := self._selected):
            return
        typed = {"headway": self.headway.value(), "minutes": self.headway.value(), "kmh": self.kmh.value()}
        values: dict[str, Any] = {name: value for name, value in typed.items() if hasattr(change, name)}
        try:
            edited = replace(change, **values, hours=self.hours.text().strip())
        except InputError as error:
            self.refused.emit(str(error))
            return
        # The list is changed in place, since filling it anew would take the focus from the box that is being typed in.
        self.changes[self.list.currentRow()] = edited
        self.list.currentItem().setText(edited.title)
        if edited != change:
            self.changed.emit()


def _number(setting: Any, suffix: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=1, suffix=suffix, keyboardTracking=False)
    box.setRange(*setting.limits)
    box.setValue(setting.default)
    return box
