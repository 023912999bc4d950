"""The page that describes a table of vehicles' positions or stop visits."""

from ...core.ingest.records.preview import Preview, preview_positions
from ...core.ingest.records.proposal import Description, propose_positions
from ...core.ingest.text.delimited import Head
from ...core.ingest.text.files import TableFile
from ...processing.framework.resources import tr
from .page import Page
from .parts import forms
from .titles import POSITION_ROLES


class PositionsPage(Page):
    def __init__(self) -> None:
        invitation = tr(
            "For records that name a vehicle and no stop. Choose files that say where each vehicle was, and when."
        )
        super().__init__(POSITION_ROLES, invitation)
        columns = forms(
            [*self._fields("vehicle", "board_time"), *self._time_fields()],
            self._fields("board_lat", "board_lon", "board_stop", "alight_time"),
        )
        tabs = {tr("Columns"): columns, tr("File and times"): self.options.tab(for_records=False)}
        self._lay_out(forms([(tr("Positions"), self.files)]), tabs)

    def _propose(self, head: Head) -> Description:
        return propose_positions(head)

    def _preview(self, file: TableFile, head: Head) -> Preview:
        return preview_positions(file, head, self.description().document())

    def _advice(self, found: Preview) -> str:
        return tr("The vehicles must be named as in the records. The analysis also needs the stops, or a timetable.")

    def _heading(self, name: str) -> str:
        return tr("departure") if name == "alight_time" else name.removeprefix("board_")
