"""On which weekdays commuters come in, for the whole city and for each workplace zone."""

import numpy as np

from ..base.arrays import Array
from ..base.job import Job
from ..base.messages import fixed, say
from ..model.bands import ramp_bands, values_of
from ..model.calendar import weekday
from ..model.colours import DENSITY
from ..model.figures import Figures, count, label, mean, ratio
from ..model.maps import Theme, theme_of
from ..model.result import Result
from ..model.settings import WEEKDAYS
from ..model.table import SHARE
from ..model.zones import zone_labels, zone_shapes
from ..riders.attendance import days_a_week, days_at_work
from ..riders.commutes import WORK
from .contract import Analysis, Subject
from .part import Part

NOTE = say(
    "The share of commuters seen travelling to or from their workplace. One who came by other means is not seen."
)


class WeekdayAttendance(Analysis):
    TITLE = "Part-week work"
    TABLES = ("zone_attendance", "attendance")
    NEEDS = ("legs", "given_zones")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.days: dict[int, Array] = {}

    def add(self, part: Part) -> None:
        card, day = days_at_work(part.workdays, np.maximum(*part.ends) == WORK)
        cells = np.bincount(card * 7 + weekday(day), minlength=7 * len(part.commuters["n_day"]))
        self.days[part.index] = cells.reshape(-1, 7).astype(np.uint8)

    def finish(self, job: Job) -> list[Figures]:
        zones, jobs = self.subject.zones, self.subject.by_zone("work_stop")
        held = np.bincount(weekday(np.array(self.dataset.calendar.working_days)), minlength=7)
        weekdays = np.flatnonzero(held)
        days = np.concatenate([self.days[index] for index in sorted(self.days)])[self.commuters.position]
        by_zone = {
            **zone_labels(zones),
            "workers": count("Commuters working here", jobs.cells()),
            "days_a_week": jobs.mean("Days a week", days_a_week(self.commuters.columns, self.dataset), 1),
        }
        for number in weekdays:
            name, present = WEEKDAYS[number], days[:, number] / held[number]
            by_zone[f"{name.lower()}_share"] = jobs.mean(
                say("{name} share", name=fixed(name)), present, 2, SHARE, part=1
            )

        everyone = self.subject.by(np.zeros(len(days), int), 1).cells().take(np.zeros_like(weekdays))
        shares = ratio(days.sum(axis=0, dtype=int), held * len(days))[weekdays]
        by_weekday = {
            "weekday": label("Weekday", np.array(WEEKDAYS, object)[weekdays]),
            "days": label("Days", held[weekdays]),
            "attendance_share": mean("Share who come in", everyone, shares, 4, SHARE, part=1),
        }
        title = say("Attendance by workplace zone")
        return [
            Figures("attendance", "Attendance by weekday", by_weekday, NOTE, always=True),
            Figures("zone_attendance", title, by_zone, NOTE, zones.public, ["workers"], shapes=zone_shapes(zones)),
        ]

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table, title = result.tables["zone_attendance"], say("Days at work, by workplace zone")
        bands = ramp_bands(values_of(table.rows, "days_a_week"), DENSITY[1:], (0.1, 0.35, 0.65, 0.9))
        unit = say("mean days a week")
        return [
            theme_of(table, "attendance", title, "days_a_week", unit, bands, empty=["workers"], missing=result.missing)
        ]


ANALYSIS = WeekdayAttendance
