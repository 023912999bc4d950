"""Today's lines and stops on the city's plane, to show them and to find which one a click means."""

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import cKDTree

from ...base.arrays import Array
from ...model.table import Table
from ...network.editing.newlines import stations_of
from ...network.traveltimes.day import line_of_trip
from .applying import line_courses
from .opening import TimedResult


class Picker:
    def __init__(self, result: TimedResult) -> None:
        day, self.plane = result.day, result.dataset.stops.plane
        lines, stations = np.unique(line_of_trip(day)), day.platforms.take(stations_of(day))
        self.line_names: list[str] = day.lines.name[lines].tolist()
        self.courses = self.plane.project(line_courses(day, lines))
        self._xy = self.plane.xy(stations.lon, stations.lat)
        self._tree, points = cKDTree(self._xy), shapely.points(self._xy)
        self.tables = [
            Table("stops", "Stops", pd.DataFrame({"stop_name": stations.name}), "", points, "Point", self.plane.crs),
            Table(
                "lines",
                "Lines",
                pd.DataFrame({"line": self.line_names}),
                "",
                self.courses,
                "MultiLineString",
                self.plane.crs,
            ),
        ]

    def stop_near(self, xy: Array, metres: float) -> Array | None:
        off, nearest = self._tree.query(xy)
        return self._xy[nearest] if off <= metres else None

    def lines_near(self, xy: Array, metres: float) -> list[int]:
        """Return the positions in `line_names` of the lines that pass within reach, the nearest first."""
        off = shapely.distance(self.courses, shapely.points(xy))
        return [int(line) for line in np.argsort(off.round(), kind="stable") if off[line] <= metres]
