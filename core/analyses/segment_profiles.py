"""What each segment is like (the paper's Figure 3 and Table 6)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.job import Job
from ..base.messages import say
from ..model.calendar import weekday
from ..model.figures import Cells, Column, Figures, Grouping, amount, count, derived, label, mean, ratio
from ..model.result import Result
from ..model.settings import WEEKDAYS
from ..model.table import SHARE, Role, Table, clock, headings
from ..riders.indicators import INDICATOR_LABELS
from ..riders.segments.documents import WORDS, Documents
from ..riders.segments.selection import REPEATS
from .contract import Analysis

BLOCK_ROWS = 16_384
# About how far one commuter's usual departure lies from the others'.
DEPARTURE_MINUTES = 60


class SegmentProfiles(Analysis):
    TITLE = "Segments"
    TABLES = ("segments", "segment_hours", "segment_curve")
    NEEDS = ("segments",)

    def finish(self, job: Job) -> list[Figures]:
        segments = self.subject.by(self.commuters["segment"] - 1, len(self.subject.segments))
        figures = [self._profiles(segments), self._hours(segments, job)]
        if curve := self.dataset.segments["segment_curve"]:
            note = say(
                "Perplexity is that of commuters left out of the fit; lower is better. Stability is the agreement "
                "between fits on separate halves: 1 is identical, 0 is chance, and under {repeats} the segments do "
                "not repeat.",
                repeats=REPEATS,
            )
            own = headings(k="Segments (K)", stability="Stability (adjusted Rand index)")
            table = Table("segment_curve", "Choosing the number of segments", pd.DataFrame(curve), note, headings=own)
            figures.append(Figures.given(table, Role.CITYWIDE))
        return figures

    def _profiles(self, segments: Grouping) -> Figures:
        commuters = self.commuters

        def median(title: str, name: str, part: float | None = None) -> Column:
            medians = pd.Series(commuters[name]).groupby(segments.row).median()
            return mean(title, segments.cells(np.isfinite(commuters[name])), medians, 0, "min", part)

        def departures(end: str) -> dict[str, Column]:
            return {
                f"_{end}": median("", f"{end}_departure", DEPARTURE_MINUTES),
                f"{end}_departure": derived(
                    say("First departure") if end == "first" else say("Last departure"),
                    lambda rows: clock(rows[f"_{end}"].to_numpy()),
                ),
                f"{end}_spread": median(
                    say("Spread of first") if end == "first" else say("Spread of last"), f"{end}_spread"
                ),
            }

        columns = {
            "segment": label("Segment", np.arange(1, segments.rows + 1)),
            "segment_name": label("Segment name", self.subject.segments),
            "commuters": count("Commuters", segments.cells()),
            "share": derived("Share", lambda rows: rows["commuters"] / len(commuters), 4, SHARE),
            "daily_journeys": segments.mean("Journeys a day", commuters["n_trip"] / commuters["n_day"], 2),
            **{name: segments.mean(INDICATOR_LABELS[name], commuters[name], 3) for name in ("e_time", "e_place")},
            **departures("first"),
            **departures("last"),
            "commute_km": segments.mean("Mean commute", commuters["commute_km"], 2, "km"),
            "commute_minutes": segments.mean("Mean time on transit", commuters["commute_minutes"], 1, "min"),
        }
        if student := self.dataset.type_codes(["student"]):
            students = segments.cells(np.isin(commuters["card_type"], student))

            def in_segment(rows: pd.DataFrame) -> pd.Series:
                return ratio(rows["_students"], rows["commuters"]).clip(upper=1)

            def of_all(rows: pd.DataFrame) -> pd.Series:
                return (rows["_students"] / rows["_all"].clip(lower=1)).clip(upper=1)

            columns |= {
                "_students": count("", students),
                "_all": count("", Cells(*(np.full(len(students), own.sum()) for own in students.columns().values()))),
                "student_share": derived("Students in it", in_segment, 4, SHARE),
                "share_of_students": derived("Share of all student commuters", of_all, 4, SHARE),
            }
        note = say(
            "Departures are the median commuter's; a spread is the range that holds the middle half of their days."
        )
        return Figures("segments", self.TITLE, columns, note, always=True)

    def _hours(self, segments: Grouping, job: Job) -> Figures:
        documents = Documents.of_commuters(self.commuters)

        def of_block(rows: slice) -> Array:
            counts = documents.take(rows).counts().astype(float)
            member = (segments.row[rows] == np.arange(segments.rows)[:, None]).astype(float)
            departs = np.minimum(counts, 1)
            return np.array([member @ counts, member @ departs, (member * segments.keys[rows]) @ departs], np.int64)

        segment, day, hour = np.unravel_index(np.arange(segments.rows * WORDS), (segments.rows, 7, 24))
        days = np.bincount(weekday(np.array(self.dataset.calendar.working_days)), minlength=7)[day]
        departures, *cells = np.sum(job.map(of_block, documents.blocks(BLOCK_ROWS)), axis=0).reshape(3, -1)
        columns = {
            "segment": label("Segment", segment + 1),
            "weekday": label("Weekday", np.array(WEEKDAYS, object)[day]),
            "hour": label("Hour", hour),
            "_departures": amount("", Cells(*cells), departures / np.maximum(days, 1), 3),
            "_commuters": count("", segments.cells().take(segment)),
            "departure_rate": derived(
                "Departures per 100 commuters", lambda rows: 100 * rows["_departures"] / rows["_commuters"], 1
            ),
        }
        note = say("Departures in each hour for every 100 of a segment's commuters, on an average such weekday.")
        return Figures("segment_hours", "When each segment travels", columns, note, always=days > 0)

    @staticmethod
    def findings(result: Result) -> list[str]:
        summary, rows = result.summary, result.tables["segments"].rows.dropna(subset="commuters")
        if summary["segments"] < 2 or rows.empty:
            return []
        largest = rows.loc[rows["commuters"].idxmax()]
        is_firm = (summary["segment_stability"] or 0) >= (1 + REPEATS) / 2
        return [
            say(
                "By when they travel, commuters fall into {segments} groups, here called segments. "
                "The largest is “{segment_name}”, with "
                "{share:.0%} of them.",
                segments=summary["segments"],
                segment_name=largest["segment_name"],
                share=largest["share"],
            )
            + ("" if is_firm else say(" The lines between them are not sharp."))
        ]


def save_profiles(path: Path, result: Result) -> None:
    """Write each segment's name and published departure rates as JSON.

    The fitted topics are not saved, because one rider's unusual hour would show in them.
    """
    segments = []
    for segment, name in enumerate(result.summary["segment_names"], 1):
        hours = result.tables["segment_hours"].rows.query(f"segment == {segment}")
        rates = hours["departure_rate"].astype(object).where(hours["departure_rate"].notna(), None)
        by_weekday = rates.groupby(hours["weekday"], sort=False).agg(list).to_dict()
        segments.append({"name": name, "departures_per_100": by_weekday})
    document = {"kind": "commuter_patterns segments", "version": 1, "segments": segments}
    path.write_text(json.dumps(document), encoding="utf-8")


ANALYSIS = SegmentProfiles
