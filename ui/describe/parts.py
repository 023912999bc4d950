"""Small widgets and layouts that the dialog's tabs share."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from qgis.PyQt.QtGui import QWheelEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...processing.framework.resources import tr

Fields = Sequence[tuple[str, QWidget]]


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Let the wheel scroll a table of lists, without changing the one under the pointer."""
        event.ignore()


def combo(items: Iterable[str] = (), hint: str | None = None) -> QComboBox:
    """A list that long items do not widen. With a `hint`, it also takes typed text."""
    box = _Combo()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    box.addItems(list(items))
    if hint is not None:
        box.setEditable(True)
        box.setCompleter(None)
        box.lineEdit().setPlaceholderText(hint)
    return box


def choice(titles: Mapping[str, str], chosen: str = "") -> QComboBox:
    """A list of titles, each with its name as data."""
    box = combo()
    for name, title in titles.items():
        box.addItem(tr(title), name)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box


def button(title: str, action: Callable[[], object]) -> QPushButton:
    """A button that Enter in some other field does not press."""
    made = QPushButton(title, autoDefault=False)
    made.clicked.connect(lambda: action())
    return made


def forms(*columns: Fields) -> QWidget:
    """Forms side by side. A field without a title takes its form's whole width."""
    widget = QWidget()
    layout = QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(18)
    for fields in columns:
        form = QFormLayout()
        form.setSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field in fields:
            form.addRow(*((title, field) if title else (field,)))
        layout.addLayout(form, 1)
    return widget


def row(*widgets: QWidget) -> QWidget:
    """Widgets side by side, of which buttons keep their size."""
    widget = QWidget()
    layout = QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for own in widgets:
        layout.addWidget(own, 0 if own.inherits("QAbstractButton") else 1)
    return widget


def lay_out_editor(editor: QDialog, *widgets: QWidget) -> None:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(editor.accept)
    buttons.rejected.connect(editor.reject)
    editor.finished.connect(editor.deleteLater)
    layout = QVBoxLayout(editor)
    for widget in widgets:
        layout.addWidget(widget)
    layout.addWidget(buttons)
    # The editor must grow as lines are added.
    layout.addStrut(editor.fontMetrics().averageCharWidth() * 85)
    layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)


class Lines(QWidget):
    """Lines of fields, one below the other."""

    def __init__(self) -> None:
        super().__init__()
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)

    def add(self, *fields: QWidget) -> None:
        self.layout().addWidget(row(*fields))
