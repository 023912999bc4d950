"""The stops of one dataset: where each is, and which group it belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..base import geodesy, grid
from ..base.arrays import UNKNOWN, Array, Rows, look_up
from .settings import Settings
from .stopgroups import TOLERANCE, group_stops


@dataclass(frozen=True)
class Stops(Rows):
    """Sorted by id; a stop's position is its code. A group is the code of its most central stop.

    A stop that the records name and the layer lacks has no coordinates and no group.
    """

    stop_id: Array
    name: Array
    lon: Array
    lat: Array
    group: Array

    @cached_property
    def points(self) -> Array:
        """Each stop's position in three dimensions, for measuring distances. A last row of NaN serves the code -1."""
        return np.asfortranarray(geodesy.positions(np.append(self.lon, np.nan), np.append(self.lat, np.nan)))

    @cached_property
    def plane(self) -> geodesy.Plane:
        return geodesy.Plane(*geodesy.centre_of(self.lon, self.lat))

    @cached_property
    def xy(self) -> Array:
        return np.where(self.is_placed[:, None], self.plane.xy(self.lon, self.lat), np.nan)

    @property
    def is_placed(self) -> Array:
        return self.group != UNKNOWN

    @cached_property
    def is_cell(self) -> Array:
        """True for each stop that is a grid cell made from the records' coordinates, and not a stop of the network."""
        return np.isfinite(grid.cell_centres(pd.Series(self.stop_id, dtype=object), 1)[0])

    @cached_property
    def group_names(self) -> Array:
        """The name of the group that each stop is the centre of. "High Street (+2)" has two stops of other names too."""
        others = pd.Series(self.name).groupby(self.group).nunique().reindex(range(len(self)), fill_value=1) - 1
        counted = pd.Series(self.name, dtype=object) + " (+" + others.astype(str).astype(object) + ")"
        return np.where((others > 0) & ~self.is_cell, counted, self.name)

    def group_of(self, stops: Array) -> Array:
        return look_up(self.group, stops)

    def metres(self, one: Array, other: Array) -> Array:
        """Return the distance on the ground between each pair of stops, or NaN where either is unknown."""
        one, other = np.asarray(one, np.intp), np.asarray(other, np.intp)
        return geodesy.length_of(axis.take(one) - axis.take(other) for axis in self.points.T)

    def farther_than(self, one: Array, other: Array, metres: float) -> Array:
        return self.metres(one, other) > metres + TOLERANCE


def stops_from(rows: pd.DataFrame, settings: Settings) -> Stops:
    """Build and group the stops from rows that are indexed and sorted by id.

    The column `given` names a group that a stop already has. Stops where it is empty are grouped by distance.
    """
    stop_id, name, given = (np.asarray(column, object) for column in (rows.index, rows["name"], rows["given"]))
    lon, lat = rows["lon"].to_numpy(float), rows["lat"].to_numpy(float)
    group = np.full(len(stop_id), UNKNOWN, np.int32)
    is_placed = np.isfinite(lon)
    has_label = is_placed & (given != "")
    free = np.flatnonzero(is_placed & ~has_label)
    if len(free):
        points = geodesy.positions(lon[free], lat[free])
        group[free] = free[group_stops(points, settings.group_metres, settings.group_span_metres)]
    if has_label.any():
        rows = np.flatnonzero(has_label)
        # A group that is named after one of its stops keeps that stop as its centre.
        rows = rows[np.argsort(stop_id[rows] != given[rows], kind="stable")]
        _, first, label = np.unique(given[rows], return_index=True, return_inverse=True)
        group[rows] = rows[first][label]
    return Stops(stop_id, name, lon, lat, group)
