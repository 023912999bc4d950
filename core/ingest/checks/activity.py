"""Boardings on each day by line, stop, mode and hour, in which a gap in the export shows."""

import threading

import numpy as np

from ...base.arrays import Array, remainder
from ...model.calendar import service_day
from ...model.dataset import Dataset
from ...model.legs import HOUR, Legs

# The days off around the first and the last working day belong to the period too.
MARGIN_DAYS = 3


class Activity:
    """Counts boardings by day. Partitions add their clean legs from any thread, so duplicate rows count once."""

    def __init__(self, dataset: Dataset) -> None:
        working = dataset.calendar.working_days
        self._dataset = dataset
        self.days = np.arange(working[0] - MARGIN_DAYS, working[-1] + MARGIN_DAYS + 1) if working else np.arange(0)
        sizes = {"route": len(dataset.routes), "stop": len(dataset.stops), "mode": len(dataset.modes), "hour": 24}
        # The unknown has the first row, and the days outside the period share the last column.
        self._counts = {kind: np.zeros((size + 1, len(self.days) + 1), np.int64) for kind, size in sizes.items()}
        self._lock = threading.Lock()

    def add(self, legs: Legs) -> None:
        days = len(self.days)
        day = service_day(legs.board_time, self._dataset.settings) - (self.days[0] if days else 0)
        column = np.minimum(day.astype(np.uint32), days).astype(np.int64) + days + 1
        codes = {"route": legs.route, "stop": self._dataset.stops.group_of(legs.board_stop), "mode": legs.mode}
        for kind, code in (codes | {"hour": remainder(legs.board_time // HOUR, 24)}).items():
            counts = np.bincount(
                np.multiply(code, days + 1, dtype=np.int64) + column, minlength=self._counts[kind].size
            )
            with self._lock:
                self._counts[kind] += counts.reshape(self._counts[kind].shape)

    def by(self, kind: str, days: Array) -> Array:
        """Return boardings with a column for each day, and a row for each "route", "stop" group, "mode" or "hour"."""
        return self._counts[kind][1:, np.searchsorted(self.days, days)]

    def totals(self, days: Array) -> Array:
        return self.by("hour", days).sum(axis=0)
