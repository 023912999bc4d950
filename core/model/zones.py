"""Zones and regions, be they a user's polygons or hexagons, and the zone that each stop lies in."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely

from ..base.arrays import UNKNOWN, Array, best_of_runs
from ..base.geodesy import Plane
from ..base.grid import coordinate_names
from ..base.hexagons import Hexagons
from .figures import Column, Shapes, label
from .stops import Stops
from .table import Table

# Stands for every known place that lies in no zone.
OUTSIDE = "(outside)"


@dataclass(frozen=True)
class Zones:
    """A set of zones or regions, sorted by id, on the city's plane.

    `of_feature` gives the zone of each feature of the user's layer, or -1.

    A hexagon of records that hold only coordinates exists because somebody rode there. So it is not `public`, and is
    listed only with a figure that can be shown. It is `settled` if it has so many commuters that one always can.
    """

    kind: str
    ids: Array
    names: Array
    geometry: Array
    plane: Plane
    of_feature: Array = field(default_factory=lambda: np.zeros(0, int))
    public: Array | bool = True
    settled: Array | bool = True

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def square_km(self) -> Array:
        return self.plane.square_km(self.geometry)

    def containing(self, xy: Array) -> Array:
        """Return the zone of each point, or -1. On a border, or where zones overlap, the smallest zone is chosen."""
        known = np.flatnonzero(np.isfinite(xy).all(axis=1))
        zone, point = shapely.STRtree(shapely.points(xy[known])).query(self.geometry, "intersects")
        order = np.lexsort([zone, point])
        best = order[best_of_runs(point[order], -shapely.area(self.geometry).round(-1)[zone[order]])]
        found = np.full(len(xy), UNKNOWN)
        found[known[point[best]]] = zone[best]
        return found


def zones_of_tables(whole: Table, published: Table, plane: Plane) -> Zones:
    """Return the zones of a result's table. A hexagon that the published table does not list is marked as not public."""
    ids, names = (whole.rows[name].to_numpy(object) for name in ("zone_id", "zone_name"))
    public = whole.rows["zone_id"].isin(published.rows["zone_id"]).to_numpy()
    return Zones("", ids, names, np.asarray(whole.geometry), plane, public=public)


def zones_of_stops(zones: Zones, stops: Stops) -> Array:
    """Return each stop's zone, or `len(zones)` for a stop in none.

    An extra last entry does the same for the code -1.
    """
    zone = zones.containing(stops.xy)
    return np.append(np.where(zone == UNKNOWN, len(zones), zone), len(zones))


def hexagon_names(hexagons: Hexagons, stops: Stops) -> Array:
    """Name each hexagon after its stop nearest the centre, or by the centre's coordinates if it has only grid cells."""
    names = coordinate_names(*stops.plane.lon_lat(hexagons.centres).T)
    named = np.flatnonzero(stops.is_placed & ~stops.is_cell)
    named = named[np.argsort(hexagons.of_point[named], kind="stable")]
    cell = hexagons.of_point[named]
    nearest = best_of_runs(cell, -np.hypot(*(stops.xy[named] - hexagons.centres[cell]).T))
    names[cell[nearest]] = stops.name[named[nearest]]
    return names


def zone_labels(zones: Zones) -> dict[str, Column]:
    return {"zone_id": label("Zone", zones.ids), "zone_name": label("Zone name", zones.names)}


def zone_shapes(zones: Zones) -> Shapes:
    return Shapes("MultiPolygon", zones.plane.crs, zones.geometry)
