"""Split the commuters into fifths by a figure of the area where they live, such as its income."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.errors import InputError
from ...base.job import Job
from ...ingest.layers import Features
from ...model.fifths import FIFTH_NAMES
from ...model.stops import Stops

# Census blocks often leave out the streets, where the stops are. A layer of points holds the centres of its areas.
POLYGON_REACH_METRES, POINT_REACH_METRES = 100, 1000


@dataclass(frozen=True)
class CensusFields:
    """Some numeric fields of a layer. `parameter` is where the user named them."""

    layer: Features
    names: Sequence[str]
    parameter: str


@dataclass(frozen=True)
class Measure:
    """One field's value in each area of its layer, and the area of each stop or -1."""

    values: Array
    area_of_stop: Array


@dataclass(frozen=True)
class Fifths:
    """Each stop's fifth or -1, and the lowest and highest value of the areas in each fifth."""

    of_stop: Array
    lowest: Array
    highest: Array


def measures_in(sources: Sequence[CensusFields], stops: Stops, job: Job) -> dict[str, Measure]:
    measures: dict[str, Measure] = {}
    for source in sources:
        layer, area = source.layer, _area_of_stops(source.layer, stops, job)
        for name in (layer.field_named(typed, source.parameter) for typed in source.names):
            values = _without_codes(layer.amounts(name, source.parameter), name, job)
            if pd.Series(look_up(values, area, np.nan)).nunique() < 2:
                raise InputError(
                    f"The field {name} of {layer.source} does not differ between the areas that have stops, so it "
                    f"cannot split the commuters. Give another as {source.parameter}."
                )
            measures[f"{name} ({layer.source})" if name in measures else name] = Measure(values, area)
    return measures


def fifths_by(measure: Measure, home_stop: Array) -> Fifths:
    """Areas of one value stay together, in the fifth that holds their middle commuter. So fifths are only about equal."""
    known = np.isfinite(measure.values)
    distinct, position = np.unique(measure.values[known], return_inverse=True)
    of_area = np.full(len(known), UNKNOWN)
    of_area[known] = position
    of_stop = look_up(of_area, measure.area_of_stop)
    commuters = np.bincount(look_up(of_stop, home_stop) + 1, minlength=len(distinct) + 1)[1:]
    middle = (np.cumsum(commuters) - commuters / 2) / max(commuters.sum(), 1)
    fifth = np.minimum(middle * len(FIFTH_NAMES), len(FIFTH_NAMES) - 1).astype(np.int8)
    ranges = pd.Series(distinct).groupby(fifth).agg(["min", "max"]).reindex(range(len(FIFTH_NAMES)))
    return Fifths(look_up(fifth, of_stop), ranges["min"].to_numpy(), ranges["max"].to_numpy())


def _area_of_stops(layer: Features, stops: Stops, job: Job) -> Array:
    if shapely.get_dimensions(layer.geometry).max() == 0:
        shapes, reach = shapely.points(layer.points(stops.plane)), POINT_REACH_METRES
    else:
        shapes, reach = layer.polygons(stops.plane), POLYGON_REACH_METRES
    usable, placed = np.flatnonzero(np.isfinite(shapely.bounds(shapes)).all(axis=1)), np.flatnonzero(stops.is_placed)
    if lost := len(shapes) - len(usable):
        job.note("Areas of {source} without a position were left out: {lost:,}.", source=layer.source, lost=lost)
    tree = shapely.STRtree(shapes[usable])
    stop, area = tree.query_nearest(shapely.points(stops.xy[placed]), reach, all_matches=False)
    if not len(stop):
        raise InputError(
            f"No stop lies in or near an area of {layer.source}. Check that both are of one city, and their CRS."
        )
    found = np.full(len(stops), UNKNOWN)
    found[placed[stop]] = usable[area]
    return found


def _without_codes(values: Array, name: str, job: Job) -> Array:
    """Censuses write "no data" as -1, -999 and the like. A field with other negative values is an index, and is kept."""
    negative = [f"{value:.12g}" for value in np.unique(values[values < 0])]
    # In a scale from -1 to 1, the -1 is a value.
    is_code = [
        re.fullmatch(r"-(\d)\1+", text) or (text in ("-1", "-9") and np.nanmax(values) > 10) for text in negative
    ]
    if not negative or not all(is_code):
        return values
    job.note("In the field {name}, {codes} was taken to mean no data.", name=name, codes=" or ".join(negative))
    return np.where(values < 0, np.nan, values)
