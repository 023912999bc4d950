"""The lists that narrow a question: the line, the segment, the card type and the hours."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QGridLayout, QWidget

from ...core.analyses.selection.index import Index
from ...core.model.periods import HALF_HOURS, Periods
from ...processing.framework.resources import tr


class FilterLists(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.lists = {field: QComboBox(maxVisibleItems=25) for field in ("line", "hours", "segment", "card_type")}
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for position, box in enumerate(self.lists.values()):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.activated.connect(self.changed)
            layout.addWidget(box, *divmod(position, 2))

    def offer(self, index: Index) -> None:
        dataset, periods = index.dataset, Periods.of(index.dataset.settings)
        lines = sorted(set(index.lines[:-1][index.head["by_line"][0, :-1] > 0]), key=_by_number)
        edges = periods.clock(np.searchsorted(periods.of_half_hour, np.arange(len(periods.names) + 1)))
        hours = periods.clock(np.arange(0, HALF_HOURS + 1, 2))
        spans = [f"{start}-{end}" for own in (edges, hours) for start, end in pairwise(own) if start != end]
        segments = enumerate(dataset.segments.get("segment_names", []), 1)
        self._fill("line", tr("Any line"), ((tr("Line {}").format(name), name) for name in lines))
        self._fill("hours", tr("Any time"), ((tr("Boarding {}").format(span), span) for span in spans))
        self._fill("segment", tr("Any segment"), ((f"{number} · {name}", number) for number, name in segments))
        self._fill("card_type", tr("Any card type"), ((name, name) for name in dataset.card_types))

    def chosen(self) -> dict[str, Any]:
        return {field: box.currentData() for field, box in self.lists.items() if box.currentIndex() > 0}

    def choose(self, field: str, value: Any) -> None:
        self.lists[field].setCurrentIndex(max(self.lists[field].findData(value), 0))

    def _fill(self, field: str, anything: str, items: Iterable[tuple[str, Any]]) -> None:
        box = self.lists[field]
        box.clear()
        for text, value in ((anything, None), *items):
            box.addItem(text, value)
        box.setEnabled(box.count() > 1)


def _by_number(name: str) -> str:
    """Sort line 9 before line 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
