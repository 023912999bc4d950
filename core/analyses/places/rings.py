"""Rings round a centre, for a city that has no regions."""

from itertools import pairwise

import numpy as np
import shapely

from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.geodesy import centre_of, metres_between, positions
from ...base.messages import say
from ...model.settings import listed
from ...model.stops import Stops
from ...model.zones import Zones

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
    """Return rings of the given radii in km as zones.

    Without a `centre`, they go round the middle of the workplaces.
    """
    known = work_stop[work_stop != UNKNOWN]
    lon, lat = centre or (
        centre_of(stops.lon[known], stops.lat[known]) if len(known) >= 100 else (stops.plane.lon, stops.plane.lat)
    )
    bearings = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)
    middle = stops.plane.xy(np.array([lon]), np.array([lat]))

    def disc(km: float) -> shapely.Polygon:
        spokes = 1000 * km * np.column_stack([np.sin(bearings), np.cos(bearings)])
        # Distances on the map plane differ slightly from those on the ground, so each spoke is corrected.
        tips = positions(*stops.plane.lon_lat(middle + spokes).T)
        metres = metres_between(tips, positions(np.array([lon]), np.array([lat])))
        return shapely.Polygon(middle + spokes * (1000 * km / metres)[:, None])

    discs = [disc(km) for km in radii]
    rings = np.array([discs[0], *(outer.difference(inner) for inner, outer in pairwise(discs))])
    outer_names = (say("{inner:g} to {outer:g} km", inner=inner, outer=outer) for inner, outer in pairwise(radii))
    names = np.array([say("Within {radii:g} km", radii=radii[0]), *outer_names], object)
    ids = np.array([f"{number:02}" for number in range(1, len(radii) + 1)], object)
    return Zones(
        say("rings round latitude {lat:.4f}, longitude {lon:.4f}", lat=lat, lon=lon), ids, names, rings, stops.plane
    )
