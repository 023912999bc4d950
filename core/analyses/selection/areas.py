"""The areas of a user's layer, and the table that sets their profiles side by side."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.geodesy import Plane
from ...ingest.layers import LABEL_NAMES, Features
from ...ingest.text.delimited import find_column
from ...model.stops import Stops
from ...model.table import Heading, Table

MOST_AREAS, FARTHEST_METRES = 1000, 50_000


@dataclass(frozen=True)
class Areas:
    """The features of a layer that have a shape near the city, on the city's plane."""

    names: list[str]
    shapes: Array
    plane: Plane

    @classmethod
    def of(cls, layer: Features, name_field: str, stops: Stops) -> Areas:
        plane = stops.plane
        is_polygon = shapely.get_dimensions(layer.geometry).max() == 2
        shapes = layer.polygons(plane) if is_polygon else plane.project(layer.geometry)
        city = shapely.envelope(shapely.multipoints(stops.xy[stops.is_placed]))
        rows = np.flatnonzero(np.isfinite(shapely.bounds(shapes)).all(axis=1))
        rows = rows[shapely.distance(city, shapes[rows]) < FARTHEST_METRES]
        if not len(rows):
            raise InputError(
                f"{layer.source} lies far from every stop of this result. Check that both are of one city, and its CRS."
            )
        field = (
            layer.field_named(name_field, "NAME_FIELD")
            if name_field
            else find_column(layer.fields.columns, LABEL_NAMES)
        )
        names = (
            layer.fields[field].fillna("").astype(str).str.strip().to_numpy(object)[rows] if field else [""] * len(rows)
        )
        return cls([name or f"area {row + 1}" for name, row in zip(names, rows, strict=True)], shapes[rows], plane)

    @property
    def name(self) -> str:
        """What to call all of them together."""
        if len(self.names) > 1:
            return f"one of {len(self.names):,} areas"
        return "" if self.names[0] == "area 1" else self.names[0]

    def folders(self) -> list[str]:
        """Name a folder for each area."""
        if len(self.names) > MOST_AREAS:
            raise InputError(
                f"AREA has {len(self.names):,} features, and the limit with EACH is {MOST_AREAS:,}. Filter them."
            )
        words = map(folder_name, self.names)
        return [f"areas/{number:0{len(str(len(self.names)))}}-{own}" for number, own in enumerate(words, 1)]

    def side_by_side(self, ways: Sequence[Table]) -> Table:
        """Return a layer with the first row of each area's table `way_to_work`, at a point inside the area."""
        rows = pd.concat([own.rows[:1] for own in ways], ignore_index=True).drop(
            columns=["group", "timed", "over_45", "over_60"]
        )
        rows.insert(0, "area", self.names)
        rows["folder"] = self.folders()
        headings = {**ways[0].headings, "folder": Heading("Its profile")}
        points = shapely.point_on_surface(self.shapes)
        return Table(
            "areas",
            "The way to work of each area's commuters",
            rows,
            ways[0].note,
            points,
            "Point",
            self.plane.crs,
            headings,
        )


def folder_name(title: str) -> str:
    """Shorten a title to a name that every system allows."""
    return "-".join(re.findall(r"\w+", title))[:48]
