"""Long tables for transport models: each zone's commuters by segment, and the home-to-work matrix."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN
from ..base.job import Job
from ..base.messages import say
from ..model.figures import Figures, Grouping, count, label
from ..model.result import Result
from ..model.table import Role, Table
from ..model.zones import OUTSIDE
from ..riders.commuters import ENDS, with_everyone
from .contract import Analysis, whole
from .places.estimation import MAX_ESTIMATED_ZONES, estimate_matrix

MATRIX_COLUMNS = ("home_zone", "work_zone", "commuters")


class Matrix(Analysis):
    TITLE = "Home-to-work matrix"
    IN_APPENDIX = True
    TABLES = ("matrix", "matrix_estimated", "zone_segments")
    NEEDS = ("given_zones",)

    def finish(self, job: Job) -> list[Figures]:
        return [self._pairs(), self._margins(), *([self._zone_segments()] if self.subject.segments else [])]

    def _pairs(self) -> Figures:
        subject, ids = self.subject, np.append(self.subject.zones.ids, OUTSIDE)
        commuters, segment = with_everyone(self.commuters, bool(subject.segments))
        home, work = (subject.zone_of_stop[commuters[end]] for end in ENDS)
        is_placed = np.isfinite(commuters["commute_km"])
        sizes = len(subject.segments) + 1, len(ids), len(ids)
        pair = np.where(is_placed, np.ravel_multi_index((segment, home, work), sizes), UNKNOWN)
        keys, pairs = Grouping.by(pair, commuters["card_key"])
        segment, home, work = np.unravel_index(keys, sizes)
        columns = {
            "segment": label("Segment", segment),
            "home_zone": label("Home zone", ids[home]),
            "work_zone": label("Work zone", ids[work]),
            "commuters": count("Commuters", pairs.cells()),
        }
        return Figures("matrix", self.TITLE, columns, self._note, listed_by=["commuters"], matrix=MATRIX_COLUMNS)

    def _note(self, rows: pd.DataFrame) -> str:
        shown = int(rows["commuters"][rows["segment"] == 0].sum())
        return say(
            "Segment 0 is everyone, and shows {shown:,} commuters ({share:.0%}). Any others have an unknown end, "
            "or are in pairs of zones with too few to show.",
            shown=shown,
            share=min(shown / max(len(self.commuters), 1), 1),
        )

    def _margins(self) -> Figures:
        """Build the matrix's margins: the homes and workplaces of the commuters for whom both are known.

        There is a row for each zone, then one for places outside the zones, and one for the total.
        """
        zones, km = self.subject.zones, self.commuters["commute_km"]
        keys, is_placed = np.tile(self.commuters["card_key"], 2), np.tile(np.isfinite(km), 2)
        homes, jobs = (
            Grouping(np.append(self.subject.by_zone(end).row, np.full(len(km), len(zones) + 1)), keys, len(zones) + 2)
            for end in ENDS
        )
        columns = {
            "zone_id": label("", np.append(zones.ids, [OUTSIDE, ""])),
            "geometry": label("", np.append(zones.geometry, [None, None])),
            "homes": count("", homes.cells(is_placed)),
            "jobs": count("", jobs.cells(is_placed)),
            "km": homes.mean("", np.tile(km, 2), 2),
        }
        public = np.append(np.broadcast_to(zones.public, len(zones)), [False, True])
        return Figures("_margins", "", columns, "", public, ["homes", "jobs"])

    def _zone_segments(self) -> Figures:
        subject, segments = self.subject, len(self.subject.segments)
        zone, segment = np.divmod(np.arange(len(subject.zones) * segments), segments)
        homes, jobs = (
            subject.by(subject.by_zone(end).row * segments + self.commuters["segment"] - 1, len(zone)) for end in ENDS
        )
        columns = {
            "zone_id": label("Zone", subject.zones.ids[zone]),
            "segment": label("Segment", segment + 1),
            "residents": count("Resident commuters", homes.cells()),
            "workers": count("Commuters working here", jobs.cells()),
        }
        note = say("A zone and segment with no commuters to show has no row.")
        title = say("Each zone's commuters by segment")
        return Figures("zone_segments", title, columns, note, listed_by=["residents", "workers"])

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        matrix, margins = result.tables["matrix"], result.tables["_margins"].rows
        shown = matrix.rows.loc[matrix.rows["segment"] == 0, list(MATRIX_COLUMNS)].reset_index(drop=True)
        if result.min_cards == 1:
            rows, note = shown, say("Every pair of zones is shown, so nothing needed estimating.")
        elif len(margins) > MAX_ESTIMATED_ZONES:
            rows, note = (
                shown[:0],
                say(
                    "Empty, because there are over {most:,} zones. Give larger ones.",
                    most=MAX_ESTIMATED_ZONES,
                ),
            )
        else:
            rows = estimate_matrix(shown, margins[:-1], whole(margins["homes"].iloc[-1]) or 0, margins["km"].iloc[-1])
            note = say(
                "An estimate, made from published figures alone. It keeps the pairs of zones that can be shown, and "
                "spreads each zone's other commuters by distance. Trust sums over many zones, and no single small "
                "cell."
            )
        own = {name: replace(matrix.heading(name), role=Role.DERIVED) for name in MATRIX_COLUMNS}
        rows = rows.astype({"commuters": float})
        title = say("Estimated home-to-work matrix")
        return [Table("matrix_estimated", title, rows, note, headings=own, matrix=MATRIX_COLUMNS)]


ANALYSIS = Matrix
