"""Homes and workplaces by region, or by distance from a centre (the paper's Table 5)."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array
from ..base.errors import InputError
from ..base.geodesy import centre_of, metres_between, positions
from ..model.settings import listed
from ..model.stops import Stops
from ..model.table import Table
from ..model.zones import Zones
from .homes_and_workplaces import HomesAndJobs

RING_POINTS = 720


def ring_radii(text: str) -> list[float]:
    try:
        radii = sorted({float(item.lower().removesuffix("km")) for item in listed(text)})
        if all(0 < radius <= 1000 for radius in radii):
            return radii
    except ValueError:
        pass
    raise InputError(f'RING_KM is "{text}". Give distances in km, from above 0 to 1000, such as 3, 6.5, 10.')


def ring_zones(radii: list[float], centre: tuple[float, float] | None, stops: Stops, work_stop: Array) -> Zones:
    """Without a `centre`, the rings go round the middle of the workplaces."""
    known = work_stop[work_stop != UNKNOWN]
    lon, lat = centre or (
        centre_of(stops.lon[known], stops.lat[known]) if len(known) >= 100 else (stops.plane.lon, stops.plane.lat)
    )
    bearings = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)
    middle = stops.plane.xy(np.array([lon]), np.array([lat]))

    def disc(km: float) -> shapely.Polygon:
        spokes = 1000 * km * np.column_stack([np.sin(bearings), np.cos(bearings)])
        # The plane's metres are not quite the ground's.
        metres = metres_between(
            positions(*stops.plane.lon_lat(middle + spokes).T), positions(np.array([lon]), np.array([lat]))
        )
        return shapely.Polygon(middle + spokes * (1000 * km / metres)[:, None])

    discs = [disc(km) for km in radii]
    rings = np.array([discs[0], *(outer.difference(inner) for inner, outer in pairwise(discs))])
    names = np.array(
        [f"Within {radii[0]:g} km", *(f"{inner:g} to {outer:g} km" for inner, outer in pairwise(radii))], object
    )
    ids = np.array([f"{number:02}" for number in range(1, len(radii) + 1)], object)
    return Zones(f"rings round latitude {lat:.4f}, longitude {lon:.4f}", ids, names, rings, stops.plane)


def region_layer(counted: HomesAndJobs, commuters: int) -> Table:
    """With a last row, without geometry, for all that lies outside the regions."""
    regions = counted.zones
    rows = pd.DataFrame({"region_id": [*regions.ids, None], "region_name": [*regions.names, "Outside or unknown"]})
    for name, share, counts in (
        ("residents", "resident_share", counted.homes),
        ("workers", "worker_share", counted.jobs),
    ):
        rows[name] = counts.published()
        rows[share] = np.where(counts.shown, counts.cards / max(commuters, 1), np.nan).round(4)
    rows = rows.assign(**counted.balance())
    keep = len(rows) - bool((rows[["residents", "workers"]].iloc[-1].fillna(1) == 0).all())
    geometry = np.append(regions.geometry, None)
    return Table(
        "regions",
        "Homes and workplaces by region",
        rows[:keep],
        counted.note(commuters),
        geometry[:keep],
        "MultiPolygon",
        regions.plane.crs,
    )
