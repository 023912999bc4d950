"""Rules for rows that one column does not tell apart, or that are read from other columns."""

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QDialog, QListWidget, QVBoxLayout, QWidget

from ...core.ingest.records.batches import TIME_COLUMNS
from ...core.ingest.records.formats import Source
from ...core.ingest.records.proposal import MAX_ROW_VALUES, Rule, distinct_in
from ...core.ingest.text.delimited import Head
from ...processing.framework.resources import tr
from ..widgets import text_label
from .parts import Lines, button, choice, combo, forms, lay_out_editor, row
from .sources import SourceBox, source_text
from .titles import KINDS, ROLES


def rule_text(rule: Rule) -> str:
    tests = [
        tr("{} is {}").format(name, tr(" or ").join(value or tr("(empty)") for value in values))
        for name, values in rule.when.items()
    ]
    own = [f"{tr(ROLES[role])}: {source_text(source) or tr('nothing')}" for role, source in rule.columns.items()]
    return f"{tr(' and ').join(tests) or tr('Any row')}  →  {'; '.join([tr(KINDS[rule.kind]), *own])}"


class Rules(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.rules: list[Rule] = []
        self._head = Head((), [])
        self.list = QListWidget()
        self.add = button(tr("Add a rule…"), lambda: self._edit(len(self.rules)))
        self.edit = button(tr("Change…"), lambda: self._edit(self.list.currentRow()))
        self.up, self.remove = button(tr("Move up"), self._move_up), button(tr("Remove"), self._remove)
        self.list.itemDoubleClicked.connect(self.edit.click)
        self.list.currentRowChanged.connect(self._enable)
        hint = tr(
            "Add a rule where the kind of row depends on several columns, or where some rows use other columns. The "
            "first rule that fits decides. A row that fits none is read as under Columns."
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (text_label(hint), self.list, row(self.add, self.edit, self.up, self.remove, QWidget())):
            layout.addWidget(widget)
        self._enable()

    def start(self, head: Head) -> None:
        self._head, self.rules = head, []
        self._list(-1)

    def _edit(self, number: int) -> None:
        def keep() -> None:
            self.rules[number : number + 1] = [editor.rule()]
            self._list(number)

        editor = RuleEditor(self, self._head, self.rules[number] if number < len(self.rules) else Rule())
        editor.accepted.connect(keep)
        editor.open()

    def _move_up(self) -> None:
        number = self.list.currentRow()
        self.rules.insert(number - 1, self.rules.pop(number))
        self._list(number - 1)

    def _remove(self) -> None:
        del self.rules[self.list.currentRow()]
        self._list(-1)

    def _list(self, current: int) -> None:
        self.list.clear()
        self.list.addItems([rule_text(rule) for rule in self.rules])
        self.list.setCurrentRow(current)
        self._enable()
        self.changed.emit()

    def _enable(self) -> None:
        for widget, first in ((self.edit, 0), (self.remove, 0), (self.up, 1)):
            widget.setEnabled(self.list.currentRow() >= first)


class RuleEditor(QDialog):
    def __init__(self, parent: QWidget, head: Head, rule: Rule) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("A rule for some rows"))
        self._head = head
        self.tests: list[tuple[QComboBox, QComboBox]] = []
        self.columns: list[tuple[QComboBox, SourceBox]] = []
        self._tests, self._columns, self.kind = Lines(), Lines(), choice(KINDS, rule.kind)
        for name, values in rule.when.items():
            for value in values:
                self._add_test(name, value)
        for role, source in rule.columns.items():
            self._add_column(role, source)
        self._add_test("", "")
        self._add_column("", Source())
        fields = [
            ("", text_label(tr("Choose a column and its value. Name a column twice to allow either value."))),
            (tr("When"), self._tests),
            (tr("The row is"), self.kind),
            ("", text_label(tr("If these rows use other columns, say which. No column means no value."))),
            (tr("And read"), self._columns),
        ]
        lay_out_editor(self, forms(fields))

    def rule(self) -> Rule:
        when: dict[str, list[str]] = {}
        for column, value in self.tests:
            if name := column.currentText():
                when.setdefault(name, []).append(value.currentText().strip())
        columns = {role.currentData(): box.source() for role, box in self.columns if role.currentData()}
        return Rule(self.kind.currentData(), when, columns)

    def _add_test(self, name: str, value: str) -> None:
        def list_values(chosen: str) -> None:
            values.clear()
            values.addItems(distinct_in(self._head, chosen)[:MAX_ROW_VALUES] if chosen else [])

        column, values = combo(["", *self._head.names]), combo(hint=tr("(empty)"))
        column.currentTextChanged.connect(list_values)
        column.setCurrentText(name)
        values.setCurrentText(value)
        column.currentTextChanged.connect(self._keep_spares)
        self.tests.append((column, values))
        self._tests.add(column, forms([(tr("is"), values)]))

    def _add_column(self, name: str, source: Source) -> None:
        role = choice({"": ""} | {own: title for own, title in ROLES.items() if own not in TIME_COLUMNS}, name)
        box = SourceBox()
        box.offer(self._head.names)
        box.set_source(source)
        role.currentIndexChanged.connect(self._keep_spares)
        self.columns.append((role, box))
        self._columns.add(role, forms([(tr("from"), box)]))

    def _keep_spares(self) -> None:
        if self.tests[-1][0].currentText():
            self._add_test("", "")
        if self.columns[-1][0].currentData():
            self._add_column("", Source())
