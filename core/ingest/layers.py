"""A user's layers, and the zones that their polygons make."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array
from ..base.errors import InputError
from ..base.geodesy import Plane, centre_of
from ..base.job import Job
from ..base.messages import say
from ..model.stops import Stops
from ..model.zones import Zones
from .text.delimited import amounts, describe_columns, find_column, tidy_ids

ID_NAMES = ("zone_id", "taz", "taz_id", "zone", "region_id", "id", "code", "geoid", "adcode", "name", "nombre")
LABEL_NAMES = ("zone_name", "region_name", "name", "region", "nombre", "名称")
MAX_ZONES, MAX_FEATURES = 200_000, 2_000_000


@dataclass(frozen=True)
class Features:
    """A user's layer: its attributes, and shapely geometries in WGS 84."""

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
        values = amounts(_without_bounds(self.fields[found]), f"The field {found} of {self.source}").to_numpy()
        if not np.isfinite(values).any():
            raise InputError(f"The field {found} of {self.source} holds no numbers. Give another as {parameter}.")
        return values

    def plane(self) -> Plane:
        """Return a plane centred on this layer, for work that has no stops to centre on."""
        return Plane(*centre_of(*shapely.get_coordinates(self.geometry).T))

    def points(self, plane: Plane) -> Array:
        return plane.xy(*self.centres())

    def centres(self) -> tuple[Array, Array]:
        """Return the longitude and latitude of each feature's centroid, or NaN for one without geometry."""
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


def zones_from(layer: Features, id_field: str, plane: Plane, job: Job, parameter: str = "ZONE_ID_FIELD") -> Zones:
    """Turn a polygon layer into zones. Features that share an id are merged into one zone."""
    shapes = layer.polygons(plane)
    name = layer.field_named(id_field, parameter) if id_field else _id_field(layer.fields)
    ids = np.array(tidy_ids(layer.fields[name]) if name else np.arange(1, len(shapes) + 1).astype(str), object)
    if (ids == "").any():
        raise InputError(
            f"{np.sum(ids == ''):,} features of {layer.source} have no {name}. Fill it in, or give another {parameter}."
        )
    if not id_field and not (name and find_column([name], ID_NAMES)):
        job.note(
            "The features of {source} are identified by {field}. {parameter} chooses a field.",
            source=layer.source,
            field=name or say("their order"),
            parameter=parameter,
        )
    if not id_field:
        why = say("It is the likeliest field that is filled in.") if name else say("No field tells them apart.")
        job.guess(say("The ids in {source}", source=layer.source), name or say("Their order"), why, parameter)
    usable = shapely.area(shapes) > 0
    if not usable.all():
        job.note(
            "{count:,} features of {source} have no area and were left out.", count=np.sum(~usable), source=layer.source
        )
    unique, first, zone = np.unique(ids[usable], return_index=True, return_inverse=True)
    geometry = shapes[usable][first]
    for shared in np.flatnonzero(np.bincount(zone) > 1):
        geometry[shared] = shapely.union_all(shapes[usable][zone == shared])
    if len(unique) < usable.sum():
        job.note(
            "Features of {source} that share a value of {name} were merged into one zone.",
            source=layer.source,
            name=name,
        )
    label = find_column(layer.fields.columns, LABEL_NAMES)
    names = np.array(layer.fields[label].fillna("").astype(str), object)[usable][first] if label else unique
    of_feature = np.full(len(ids), UNKNOWN)
    of_feature[usable] = zone
    return Zones(layer.source, unique, np.where(names == "", unique, names), geometry, plane, of_feature)


def require_overlap(zones: Zones, stops: Stops) -> None:
    if (zones.containing(stops.xy) == UNKNOWN).all():
        centroids = shapely.get_coordinates(shapely.centroid(zones.geometry))
        middle = zones.plane.lon_lat(np.median(centroids, axis=0)[None])[0]
        raise InputError(
            f"No stop lies in {zones.kind}. The stops are round latitude {stops.plane.lat:.2f}, longitude "
            f"{stops.plane.lon:.2f}, and its polygons round {middle[1]:.2f}, {middle[0]:.2f}. Check that both are of "
            "one city, that each has the right CRS, and that latitude and longitude are not swapped."
        )


def _without_bounds(values: pd.Series) -> pd.Series:
    """The US census writes its highest and lowest classes as 250,000+ and 2,500-. Each counts as its bound."""
    if pd.api.types.is_numeric_dtype(values.infer_objects()):
        return values
    text = values.astype(str)
    is_bound = text.str.fullmatch(r"\d{1,3}(,\d{3})+[+-]")
    return values.astype(object).mask(is_bound, text.str.replace("[,+-]", "", regex=True))


def _id_field(fields: pd.DataFrame) -> str | None:
    """Guess the zones' id field: one with a usual name, even if it has gaps, or else any whose values are unique."""
    share = (fields.notna() & (fields != "")).mean()
    filled = list(fields.columns[share == 1])
    return (
        find_column(filled, ID_NAMES)
        or find_column(fields.columns[share > 0.5], ID_NAMES)
        or next((name for name in filled if fields[name].is_unique and not _is_measure(fields[name])), None)
    )


def _is_measure(values: pd.Series) -> bool:
    """Areas and coordinates differ for every feature too, but name none."""
    return pd.api.types.is_float_dtype(values.infer_objects()) and bool((values % 1 != 0).any())
