"""Excess commuting: how much of it the pattern of homes and jobs does not force."""

from typing import TypedDict

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from ..base import geodesy
from ..base.arrays import Array
from ..base.hexagons import SIZES, Hexagons
from ..base.job import Job
from ..base.messages import say
from ..model.figures import Figures, label, mean
from ..model.result import Result
from ..model.settings import Setting
from ..riders.commuters import ENDS
from .contract import Analysis
from .places.estimation import WITHIN_DISC

MAX_ZONES = Setting(
    "max_excess_zones",
    2500,
    "Most zones for excess commuting",
    "More are merged into hexagons, since the work grows with their square.",
    (10, 6000),
)
MEANINGS = {
    "minimum": say("If the same jobs were shared out so that everyone travelled as little as possible"),
    "observed": say("As people live and work now"),
    "random": say("If distance played no part in who takes which job"),
    "maximum": say("If the same jobs were shared out so that everyone travelled as far as possible"),
}


class Facts(TypedDict, total=False):
    commute_km: dict[str, float | None]
    excess_share: float | None
    capacity_used_share: float | None


class ExcessCommuting(Analysis):
    TITLE = "Excess commuting"
    IN_APPENDIX = True
    TABLES = ("excess_commuting",)
    NEEDS = ("given_zones",)

    def finish(self, job: Job) -> list[Figures]:
        zones, limit = self.subject.zones, MAX_ZONES.of(self.dataset.settings)
        home, work = (self.subject.by_zone(end).row for end in ENDS)
        inside = np.maximum(home, work) < len(zones)
        means = [np.nan] * len(MEANINGS)
        area, kind = np.median(zones.square_km), zones.kind
        if inside.any():
            used, zone = np.unique(np.append(home[inside], work[inside]), return_inverse=True)
            centres, areas = shapely.get_coordinates(shapely.centroid(zones.geometry[used])), zones.square_km[used]
            if len(used) > limit:
                grids = (Hexagons.covering(centres, metres) for metres in (*SIZES, 10**7))
                hexagons = next(grid for grid in grids if len(grid.centres) <= limit)
                zone = hexagons.of_point[zone]
                centres = hexagons.centres
                areas = zones.plane.square_km(hexagons.polygons())
                area, kind = (
                    np.median(areas),
                    say("{hexagons}, since the zones in use are more than MAX_EXCESS_ZONES", hexagons=hexagons.kind),
                )
            points = geodesy.positions(*zones.plane.lon_lat(centres).T) / 1000
            km = cdist(points, points)
            np.fill_diagonal(km, WITHIN_DISC * np.sqrt(areas / np.pi))
            means = list(commute_bounds(zone[: len(zone) // 2], zone[len(zone) // 2 :], km, job).values())

        cells = self.subject.by(np.zeros(len(home), int), 1).cells(inside).take(np.zeros(len(MEANINGS), int))
        columns = {
            "measure": label("Measure", list(map(str.capitalize, MEANINGS))),
            "commute_km": mean("Mean commute", cells, means, 4, "km"),
            "meaning": label("Meaning", list(MEANINGS.values())),
        }
        note = say(
            "By {kind}, of median area {area:.2g} km². Distances run straight between their centres; within one, "
            "it is the mean distance across a disc of its area. Larger zones raise the minimum and so lower the "
            "excess: compare only figures from like zones.",
            kind=kind,
            area=area,
        )
        return [Figures("excess_commuting", self.TITLE, columns, note, listed_by=["commute_km"])]

    @staticmethod
    def facts(result: Result) -> Facts:
        rows = result.tables["excess_commuting"].rows
        if len(rows) < len(MEANINGS):
            return {"commute_km": dict.fromkeys(MEANINGS)}
        least, observed, _, greatest = means = rows["commute_km"].tolist()
        surplus, scope = max(observed - least, 0), greatest - least
        return {
            "commute_km": dict(zip(MEANINGS, means, strict=True)),
            "excess_share": round(surplus / observed, 4),
            "capacity_used_share": round(min(surplus / scope, 1), 4) if scope > 1e-9 else None,
        }


def commute_bounds(home: Array, work: Array, km: Array, job: Job) -> dict[str, float]:
    """Return the minimum, observed, random and maximum mean commute, given each commuter's home and work zone.

    The minimum and the maximum are solutions of the transportation problem.
    """
    from ot import emd2

    homes, jobs = (np.bincount(zone, minlength=len(km)).astype(float) for zone in (home, work))
    costs = km[np.ix_(homes > 0, jobs > 0)]
    homes, jobs = homes[homes > 0], jobs[jobs > 0]
    # The solver wants costs that are not negative, so the greatest is found as the least shortfall from the top.
    least, shortfall = job.map(
        lambda cost: emd2(homes, jobs, cost, numItermax=10**9) / len(home), [costs, costs.max() - costs]
    )
    means = least, km[home, work].mean(), homes @ costs @ jobs / len(home) ** 2, costs.max() - shortfall
    return dict(zip(MEANINGS, map(float, means), strict=True))


ANALYSIS = ExcessCommuting
