"""On which weekdays commuters come in, for the whole city and for each workplace zone."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..model.calendar import weekday
from ..model.dataset import Dataset
from ..model.settings import WEEKDAYS
from ..model.table import Table
from ..riders.attendance import days_a_week, days_at_work
from ..riders.commuters import Commuters
from ..riders.commutes import WORK
from .homes_and_workplaces import HomesAndJobs
from .part import Part
from .withholding import everyone


class Attendance:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.days: dict[int, Array] = {}

    def add(self, part: Part) -> None:
        card, day = days_at_work(part.workdays, np.maximum(*part.ends) == WORK)
        cells = np.bincount(card * 7 + weekday(day), minlength=7 * len(part.commuters["n_day"]))
        self.days[part.index] = cells.reshape(-1, 7).astype(np.uint8)

    def tables(self, commuters: Commuters, counted: HomesAndJobs) -> list[Table]:
        dataset, zones = self.dataset, counted.zones
        days = np.concatenate([self.days[index] for index in sorted(self.days)])[commuters.position]
        held = np.bincount(weekday(np.array(dataset.calendar.working_days)), minlength=7)
        total = everyone(len(commuters), dataset.settings.min_cards)
        rows = pd.DataFrame({"zone_id": zones.ids, "zone_name": zones.names, "workers": counted.jobs.published()[:-1]})
        a_week = days_a_week(commuters.columns, dataset)
        rows["days_a_week"] = counted.jobs.mean(a_week)[:-1].round(1)
        by_weekday = []
        for number in np.flatnonzero(held):
            present = days[:, number] / held[number]
            rows[f"{WEEKDAYS[number].lower()}_share"] = counted.jobs.mean(present)[:-1].round(2)
            by_weekday.append((WEEKDAYS[number], held[number], total.mean(present)[0].round(4)))
        note = "The share of commuters seen travelling to or from their workplace. One who came by other means is not seen."
        return [
            Table(
                "attendance",
                "Attendance by weekday",
                pd.DataFrame(by_weekday, columns=["weekday", "days", "attendance_share"]),
                note,
            ),
            Table(
                "zone_attendance",
                "Attendance by workplace zone",
                rows,
                note,
                zones.geometry,
                "MultiPolygon",
                zones.plane.crs,
            ),
        ]
