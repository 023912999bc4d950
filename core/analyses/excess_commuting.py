"""Excess commuting: how much of it the pattern of homes and jobs does not force."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial.distance import cdist

from ..base import geodesy
from ..base.arrays import Array
from ..base.hexagons import SIZES, Hexagons
from ..base.job import Job
from ..model.settings import Settings
from ..model.table import Table
from .homes_and_workplaces import HomesAndJobs

# The mean distance between two random points of a disc, over its radius.
WITHIN_DISC = 128 / (45 * np.pi)
MEANINGS = {
    "minimum": "If the same jobs were shared out so that everyone travelled as little as possible",
    "observed": "As people live and work now",
    "random": "If distance played no part in who takes which job",
    "maximum": "If the same jobs were shared out so that everyone travelled as far as possible",
}


@dataclass(frozen=True)
class Excess:
    table: Table
    facts: dict[str, Any]


def commute_bounds(home: Array, work: Array, km: Array, job: Job) -> dict[str, float]:
    """Mean commutes for commuters with these zones. The least and the greatest solve the transportation problem."""
    from ot import emd2

    homes, jobs = (np.bincount(zone, minlength=len(km)).astype(float) for zone in (home, work))
    costs = km[np.ix_(homes > 0, jobs > 0)]
    homes, jobs = homes[homes > 0], jobs[jobs > 0]
    # The solver wants costs that are not negative, so the greatest is found as the least shortfall from the top.
    least, shortfall = job.map(
        lambda cost: emd2(homes, jobs, cost, numItermax=10**9) / len(home), [costs, costs.max() - costs]
    )
    means = least, km[home, work].mean(), homes @ costs @ jobs / len(home) ** 2, costs.max() - shortfall
    return {name: float(mean) for name, mean in zip(MEANINGS, means, strict=True)}


def excess_commuting(counted: HomesAndJobs, settings: Settings, job: Job) -> Excess | None:
    """None where too few commuters have both ends in a zone."""
    zones = counted.zones
    inside = np.maximum(counted.homes.cell_of, counted.jobs.cell_of) < len(zones)
    if inside.sum() < settings.min_cards:
        return None
    used, zone = np.unique(np.append(counted.homes.cell_of[inside], counted.jobs.cell_of[inside]), return_inverse=True)
    centres = shapely.get_coordinates(shapely.centroid(zones.geometry[used]))
    areas, kind = zones.square_km[used], zones.kind
    if len(used) > settings.max_excess_zones:
        grids = (Hexagons.covering(centres, metres) for metres in (*SIZES, 10**7))
        hexagons = next(grid for grid in grids if len(grid.centres) <= settings.max_excess_zones)
        kind = f"{hexagons}, since the {len(used):,} zones are more than MAX_EXCESS_ZONES"
        zone, centres, areas = hexagons.of_point[zone], hexagons.centres, zones.plane.square_km(hexagons.polygons())
    points = geodesy.positions(*zones.plane.lon_lat(centres).T) / 1000
    km = cdist(points, points)
    np.fill_diagonal(km, WITHIN_DISC * np.sqrt(areas / np.pi))
    means = commute_bounds(zone[: len(zone) // 2], zone[len(zone) // 2 :], km, job)

    surplus, scope = means["observed"] - means["minimum"], means["maximum"] - means["minimum"]
    facts: dict[str, Any] = {
        "commute_km": {name: round(mean, 4) for name, mean in means.items()},
        "excess_share": round(max(surplus, 0) / means["observed"], 4),
        "capacity_used_share": round(max(surplus, 0) / scope, 4) if scope > 1e-9 else None,
    }
    rows = pd.DataFrame(
        {
            "measure": map(str.capitalize, means),
            "commute_km": facts["commute_km"].values(),
            "meaning": MEANINGS.values(),
        }
    )
    note = (
        f"By {kind}, of median area {np.median(areas):.2g} km². Distances run straight between their centres; within one, "
        "it is the mean distance across a disc of its area. Larger zones raise the minimum and so lower the excess: "
        "compare only figures from like zones."
    )
    return Excess(Table("excess_commuting", "Excess commuting", rows, note), facts)
