"""One table's page: its files, its first rows, the tabs that describe it, and the rows as they will be read."""

from collections.abc import Mapping

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from ...core.base.errors import InputError
from ...core.ingest.records.batches import TIME_COLUMNS
from ...core.ingest.records.formats import Source
from ...core.ingest.records.preview import Preview, first_rows
from ...core.ingest.records.proposal import Description
from ...core.ingest.text.delimited import Head
from ...core.ingest.text.files import TableFile
from ...processing.framework.resources import tr
from ..widgets import Grid, text_label
from .options import Options
from .parts import Fields, combo
from .sources import SourceBox

ROWS_SHOWN = 50
TABS_HEIGHT = 225


class Page(QWidget):
    """`is_readable` says whether the description reads the first rows, and so can be saved."""

    changed = pyqtSignal()

    def __init__(self, roles: Mapping[str, str], invitation: str) -> None:
        super().__init__()
        self.roles, self._invitation = roles, invitation
        self.opened: tuple[TableFile, Head] | None = None
        self.is_readable = False
        self._names: tuple[str, ...] = ()
        self.files, self.options, self.date = QgsFileWidget(), Options(self), combo()
        self.files.setStorageMode(QgsFileWidget.StorageMode.GetMultipleFiles)
        self.columns = {role: SourceBox(is_time=role in TIME_COLUMNS) for role in roles}
        self.raw, self.tabs, self.parsed = Grid(), QTabWidget(), Grid()
        self.status, self.advice = text_label(invitation), text_label()
        self.advice.hide()
        for grid in (self.raw, self.parsed):
            grid.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for signal in (self.files.fileChanged, self.options.text_changed):
            signal.connect(self.open_files)
        for signal in (self.options.changed, self.date.currentTextChanged):
            signal.connect(self.refresh)
        for box in self.columns.values():
            box.changed.connect(self.refresh)

    def paths(self) -> list[str]:
        return list(filter(None, QgsFileWidget.splitFilePaths(self.files.filePath())))

    def open_files(self) -> None:
        self.opened = None
        self.raw.fill([], [])
        if not self.paths():
            self._refuse(self._invitation)
            return
        try:
            file, head = first_rows(self.paths(), self.options.text_settings())
        except (InputError, OSError) as error:
            self._refuse(f"{error} {tr('The encoding and the separator are under File and times.')}")
            return
        self.raw.fill(head.names, head.rows[:ROWS_SHOWN])
        # The user's choices still hold for a file with the same columns.
        if head.names != self._names:
            self._names = head.names
            self._start(head)
        self.opened = file, head
        self.refresh()

    def description(self) -> Description:
        columns = {role: box.source() for role, box in self.columns.items()}
        return Description(columns, self.date.currentText(), settings=self.options.settings())

    def refresh(self) -> None:
        if not self.opened:
            return
        try:
            found = self._preview(*self.opened)
        except InputError as error:
            self._refuse(str(error))
            return
        rows = found.rows.fillna("")
        self.parsed.fill([self._heading(name) for name in rows.columns], rows[:ROWS_SHOWN].to_numpy().tolist())
        readable = int((rows["board_time"] != "").sum())
        status = tr("{} of the first {} rows have a readable time.").format(readable, len(rows))
        if len(found.time_formats) > 1:
            status += " " + tr(
                "These rows fit several time formats. Choose one, or leave it to be settled by the whole file."
            )
            self.options.offer_time_formats(found.time_formats)
        self._say(status, self._advice(found), readable > 0)

    def _propose(self, head: Head) -> Description:
        raise NotImplementedError

    def _preview(self, file: TableFile, head: Head) -> Preview:
        raise NotImplementedError

    def _advice(self, found: Preview) -> str:
        raise NotImplementedError

    def _heading(self, name: str) -> str:
        return name.replace("_", " ")

    def _start(self, head: Head) -> Description:
        """Fill the fields with a proposal for new columns, and return it."""
        proposed = self._propose(head)
        for role, box in self.columns.items():
            box.offer(head.names)
            box.set_source(proposed.columns.get(role, Source()))
        self.date.clear()
        self.date.addItems(["", *head.names])
        self.date.setCurrentText(proposed.date)
        return proposed

    def _refuse(self, reason: str) -> None:
        self.parsed.fill([], [])
        self._say(reason, "", False)

    def _say(self, status: str, advice: str, is_readable: bool) -> None:
        self.status.setText(status)
        self.advice.setText(advice)
        self.advice.setVisible(bool(advice))
        self.is_readable = is_readable
        self.changed.emit()

    def _fields(self, *roles: str) -> Fields:
        return [(tr(self.roles[role]), self.columns[role]) for role in roles]

    def _time_fields(self) -> Fields:
        return [(tr("Date, if in its own column"), self.date), (tr("Time format"), self.options.time_format)]

    def _lay_out(self, inputs: QWidget, tabs: Mapping[str, QWidget]) -> None:
        for title, content in tabs.items():
            content.layout().setContentsMargins(8, 6, 8, 6)
            self.tabs.addTab(content, title)
        self.tabs.setMaximumHeight(max(TABS_HEIGHT, self.tabs.minimumSizeHint().height()))
        layout = QVBoxLayout(self)
        layout.setSpacing(4)
        reading = text_label(tr("The rows as they will be read"))
        for widget in (inputs, self.raw, self.tabs, reading, self.parsed, self.status, self.advice):
            layout.addWidget(widget, int(isinstance(widget, Grid)))
