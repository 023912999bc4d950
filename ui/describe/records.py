"""The page that describes the fare records."""

from dataclasses import replace

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QWidget

from ...core.base.errors import InputError
from ...core.ingest.records.preview import Preview, preview
from ...core.ingest.records.proposal import Description, kinds_in, propose
from ...core.ingest.stops.stopfields import choose_field
from ...core.ingest.stops.stoptable import StopTable
from ...core.ingest.text.delimited import Head
from ...core.ingest.text.files import TableFile
from ...processing.framework.resources import tr
from ...processing.inputs import reading
from ..widgets import text_label
from .codes import CARD_TYPES, MODES, Codes
from .meanings import Meanings
from .page import Page
from .parts import choice, combo, forms
from .rules import Rules
from .titles import ROLES, VALUE_KINDS


class RecordsPage(Page):
    def __init__(self) -> None:
        super().__init__(ROLES, tr("Choose your record files."))
        self.stop_table: StopTable | None = None
        self._stop_problem = ""
        self.stops, self.kind_column, self.rules = QgsFileWidget(), combo(), Rules()
        self.kinds = Meanings(tr("Such a row is"), lambda kind: choice(VALUE_KINDS, kind))
        self.card_types, self.modes = Codes(CARD_TYPES), Codes(MODES)
        for widget in (self.kinds, self.card_types, self.modes, self.rules):
            widget.changed.connect(self.refresh)
        self.kind_column.currentTextChanged.connect(self.list_kinds)
        self.stops.fileChanged.connect(self.open_stops)
        self.kinds.setEnabled(False)
        self._lay_out(forms([(tr("Records"), self.files)], [(tr("Stops"), self.stops)]), self._tabs())

    def list_kinds(self) -> None:
        column = self.kind_column.currentText()
        self.kinds.fill(kinds_in(self.opened[1], column) if self.opened and column else {})
        self.kinds.setEnabled(bool(column))
        self.refresh()

    def open_stops(self) -> None:
        self.stop_table, self._stop_problem = None, ""
        try:
            self.stop_table = reading.stops_in(self.stops.filePath()) if self.stops.filePath() else None
        except (InputError, OSError) as error:
            self._stop_problem = str(error)
        self.refresh()

    def description(self) -> Description:
        return replace(
            super().description(),
            kind_column=self.kind_column.currentText(),
            kinds=self.kinds.meanings(),
            rules=self.rules.rules,
            codes={"card_types": self.card_types.meanings(), "modes": self.modes.meanings()},
        )

    def _propose(self, head: Head) -> Description:
        return propose(head)

    def _start(self, head: Head) -> Description:
        proposed = super()._start(head)
        self.kind_column.clear()
        self.kind_column.addItems(["", *head.names])
        self.kind_column.setCurrentText(proposed.kind_column)
        self.kinds.fill(proposed.kinds)
        self.rules.start(head)
        self.card_types.forget()
        self.modes.forget()
        return proposed

    def _preview(self, file: TableFile, head: Head) -> Preview:
        found = preview(file, head, self.description().document())
        self.card_types.list_seen(found.codes.get("card_type", []))
        self.modes.list_seen(found.codes.get("mode", []))
        return found

    def _advice(self, found: Preview) -> str:
        if found.has_places:
            return self._stop_problem or self._match_text(found)
        if "vehicle" in found.rows:
            text = tr(
                "These records name a vehicle and no stop, so the analysis needs VEHICLES: the table that you give "
                "under Vehicles' positions."
            )
        elif "trip" in found.rows:
            text = tr("These records name a trip and no stop, so the analysis needs a TIMETABLE with those trips.")
        else:
            text = tr("These records have no stops, so their commuters will have no homes or workplaces.")
        return f"{text} {self._stop_problem}".strip()

    def _match_text(self, found: Preview) -> str:
        uses = found.stop_uses()
        if not self.stop_table or uses.empty:
            return ""
        try:
            fields, matched, _ = choose_field(self.stop_table, uses)
        except InputError as error:
            return str(error)
        template = tr("{} of the {} stops named in these rows are found, by the field {}.")
        return template.format(matched, uses.sum(), " + ".join(fields))

    def _tabs(self) -> dict[str, QWidget]:
        card_hint = tr(
            "The card types, once Card type is chosen under Columns. Students are reported apart, and seniors never commute."
        )
        mode_hint = tr(
            "The modes, once Mode is chosen under Columns. On a metro or a train, riders can change lines behind the gates."
        )
        return {
            tr("Columns"): forms(
                [
                    *self._fields("card_id", "board_time", "board_stop", "alight_time", "alight_stop"),
                    *self._time_fields(),
                ],
                self._fields("route", "mode", "card_type", "vehicle", "board_lat", "board_lon"),
                [(tr("Column for the kind of row"), self.kind_column), ("", self.kinds)],
            ),
            tr("More columns"): forms(
                self._fields("alight_lat", "alight_lon", "sequence"), self._fields("trip", "direction", "party")
            ),
            tr("Card types and modes"): forms(
                [("", text_label(card_hint)), ("", self.card_types)], [("", text_label(mode_hint)), ("", self.modes)]
            ),
            tr("Special rows"): self.rules,
            tr("File and times"): self.options.tab(for_records=True),
        }
