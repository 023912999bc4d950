"""Zones and regions: a user's polygons, or hexagons, with the zone that each stop lies in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ..engine.job import Guess, Job
from ..engine.runs import UNKNOWN, Array, best_of_runs
from ..errors import InputError
from ..records.delimited import amounts, describe_columns, find_column, tidy_ids
from ..records.stops import Stops
from .geodesy import Plane, centre_of
from .grid import coordinate_names
from .hexagons import SIZES, Hexagons
from .withholding import everyone

ID_NAMES = ("zone_id", "taz", "taz_id", "zone", "region_id", "id", "code", "geoid", "adcode", "name", "nombre")
LABEL_NAMES = ("zone_name", "region_name", "name", "region", "nombre", "名称")
HOMES_SHOWN = 0.9
MAX_ZONES, MAX_FEATURES = 200_000, 2_000_000


@dataclass(frozen=True)
class Features:
    """A user's layer: its attributes as text, and shapely geometries in WGS 84."""

    source: str
    fields: pd.DataFrame
    geometry: Array

    def field_named(self, name: str, parameter: str) -> str:
        if found := find_column(self.fields.columns, [name]):
            return found
        raise InputError(
            f"{self.source} has no field {name}: {describe_columns(self.fields.columns)}. Give one of those as {parameter}."
        )

    def amounts(self, name: str, parameter: str, usual_names: Sequence[str] = ()) -> Array:
        """The numbers in the field that the user named, or else in one that is plainly named."""
        found = self.field_named(name or find_column(self.fields.columns, usual_names) or usual_names[0], parameter)
        values = amounts(self.fields[found], f"The field {found} of {self.source}").to_numpy()
        if not np.isfinite(values).any():
            raise InputError(f"The field {found} of {self.source} holds no numbers. Give another as {parameter}.")
        return values

    def plane(self) -> Plane:
        """For work that has no stops to centre on."""
        return Plane(*centre_of(*shapely.get_coordinates(self.geometry).T))

    def points(self, plane: Plane) -> Array:
        return plane.xy(*self.centres())

    def centres(self) -> tuple[Array, Array]:
        """Longitudes and latitudes; NaN for a feature without geometry."""
        centres = shapely.centroid(self.geometry)
        centres[shapely.is_empty(centres)] = None
        return shapely.get_x(centres), shapely.get_y(centres)

    def polygons(self, plane: Plane) -> Array:
        """Valid polygons on the city's plane; empty for a feature that has none."""
        shapes = plane.project(self.geometry)
        # UTM has no coordinates for the far side of the earth.
        shapes[shapely.is_missing(shapes) | ~np.isfinite(shapely.length(shapes))] = shapely.Polygon()
        broken = ~shapely.is_valid(shapes) | (shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION)
        # A buffer of nothing drops the stray lines and points that a repair leaves.
        shapes[broken] = shapely.buffer(shapely.make_valid(shapes[broken]), 0)
        if not shapely.area(shapes).any():
            raise InputError(
                f"{self.source} holds no polygons near the stops. Give a polygon layer, and check its CRS."
            )
        return shapes


@dataclass(frozen=True)
class Zones:
    """Sorted by id, on the city's plane. `of_feature` gives the zone of each feature of the user's layer, or -1."""

    kind: str
    ids: Array
    names: Array
    geometry: Array
    plane: Plane
    of_feature: Array = field(default_factory=lambda: np.zeros(0, int))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def square_km(self) -> Array:
        return self.plane.square_km(self.geometry)

    def containing(self, xy: Array) -> Array:
        """One zone for each point, or -1. On a border, or where zones overlap, the smallest takes it."""
        known = np.flatnonzero(np.isfinite(xy).all(axis=1))
        zone, point = shapely.STRtree(shapely.points(xy[known])).query(self.geometry, "intersects")
        order = np.lexsort([zone, point])
        best = order[best_of_runs(point[order], -shapely.area(self.geometry).round(-1)[zone[order]])]
        found = np.full(len(xy), UNKNOWN)
        found[known[point[best]]] = zone[best]
        return found


def zones_from(layer: Features, id_field: str, plane: Plane, job: Job, parameter: str = "ZONE_ID_FIELD") -> Zones:
    """Features that share an id are one zone."""
    shapes = layer.polygons(plane)
    name = layer.field_named(id_field, parameter) if id_field else _id_field(layer.fields)
    ids = np.array(tidy_ids(layer.fields[name]) if name else np.arange(1, len(shapes) + 1).astype(str), object)
    if (ids == "").any():
        raise InputError(
            f"{np.sum(ids == ''):,} features of {layer.source} have no {name}. Fill it in, or give another {parameter}."
        )
    if not id_field and not (name and find_column([name], ID_NAMES)):
        job.note(
            f"The features of {layer.source} are identified by {name or 'their order'}. {parameter} chooses a field."
        )
    if not id_field:
        why = "It is the likeliest field that is filled in." if name else "No field tells them apart."
        job.guess(Guess(f"The ids in {layer.source}", name or "Their order", why, parameter))
    usable = shapely.area(shapes) > 0
    if not usable.all():
        job.note(f"{np.sum(~usable):,} features of {layer.source} have no area and were left out.")
    unique, first, zone = np.unique(ids[usable], return_index=True, return_inverse=True)
    geometry = shapes[usable][first]
    for shared in np.flatnonzero(np.bincount(zone) > 1):
        geometry[shared] = shapely.union_all(shapes[usable][zone == shared])
    if len(unique) < usable.sum():
        job.note(f"Features of {layer.source} that share a value of {name} were merged into one zone.")
    label = find_column(layer.fields.columns, LABEL_NAMES)
    names = np.array(layer.fields[label].fillna("").astype(str), object)[usable][first] if label else unique
    of_feature = np.full(len(ids), UNKNOWN)
    of_feature[usable] = zone
    return Zones(layer.source, unique, np.where(names == "", unique, names), geometry, plane, of_feature)


def zones_of_stops(zones: Zones, stops: Stops) -> Array:
    """Each stop's zone. Outside them all, and for the unknown stop, it is the number after the last zone."""
    zone = zones.containing(stops.xy)
    return np.append(np.where(zone == UNKNOWN, len(zones), zone), len(zones))


def require_overlap(zones: Zones, stops: Stops) -> None:
    if (zones.containing(stops.xy) == UNKNOWN).all():
        middle = zones.plane.lon_lat(
            np.median(shapely.get_coordinates(shapely.centroid(zones.geometry)), axis=0)[None]
        )[0]
        raise InputError(
            f"No stop lies in {zones.kind}. The stops are round latitude {stops.plane.lat:.2f}, longitude "
            f"{stops.plane.lon:.2f}, and its polygons round {middle[1]:.2f}, {middle[0]:.2f}. Check that both are of "
            "one city, that each has the right CRS, and that latitude and longitude are not swapped."
        )


def hexagon_zones(stops: Stops, home_stop: Array, work_stop: Array, min_cards: int) -> Zones:
    """The smallest hexagons at which nine in ten homes can be shown, or else those that show the most."""
    located = home_stop[home_stop != UNKNOWN]
    most = -1
    for metres in SIZES:
        tried = Hexagons.covering(stops.xy, metres)
        homes = everyone(len(located), min_cards).divide(tried.of_point[located])
        if (shown := homes.cards[homes.shown].sum()) > most:
            most, hexagons = shown, tried
        if shown >= HOMES_SHOWN * len(located):
            break
    # A cell of the grid exists only because somebody rode there, so alone it must not put a hexagon on the map.
    count = len(hexagons.centres)
    kept = np.bincount(hexagons.of_point[stops.is_placed & ~stops.is_cell], minlength=count) > 0
    for ends in (located, work_stop[work_stop != UNKNOWN]):
        kept |= np.bincount(hexagons.of_point[ends], minlength=count) >= min_cards
    if not kept.any():
        hexagons, kept = (
            Hexagons.covering(stops.plane.xy(np.array([stops.plane.lon]), np.array([stops.plane.lat])), SIZES[-1]),
            np.array([True]),
        )
        names = np.array(["Centre"], object)
    else:
        names = hexagon_names(hexagons, stops)
    ids = np.array([f"H{number:0{len(str(kept.sum()))}}" for number in range(1, kept.sum() + 1)], object)
    return Zones(str(hexagons), ids, names[kept], hexagons.polygons()[kept], stops.plane)


def hexagon_names(hexagons: Hexagons, stops: Stops) -> Array:
    """Each is named after the stop nearest its centre, or by the centre itself where it has only cells of the grid."""
    names = coordinate_names(*stops.plane.lon_lat(hexagons.centres).T)
    named = np.flatnonzero(stops.is_placed & ~stops.is_cell)
    named = named[np.argsort(hexagons.of_point[named], kind="stable")]
    cell = hexagons.of_point[named]
    nearest = best_of_runs(cell, -np.hypot(*(stops.xy[named] - hexagons.centres[cell]).T))
    names[cell[nearest]] = stops.name[named[nearest]]
    return names


def _id_field(fields: pd.DataFrame) -> str | None:
    """A plainly named field, even one with gaps for the user to fill; or else any that tells the features apart."""
    share = (fields.notna() & (fields != "")).mean()
    filled = list(fields.columns[share == 1])
    return (
        find_column(filled, ID_NAMES)
        or find_column(fields.columns[share > 0.5], ID_NAMES)
        or next((name for name in filled if fields[name].is_unique), None)
    )
