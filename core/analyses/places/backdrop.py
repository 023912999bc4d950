"""The lines or the stops as a plain layer, for the maps of an answer that has no loads of its own."""

import numpy as np
import shapely

from ...base.arrays import Array
from ...model.figures import Figures, Shapes, label
from ...model.maps import NETWORK
from ...model.stops import Stops

SIMPLER_METRES = 15


def backdrop(stops: Stops, lines: Array | None = None) -> Figures:
    """`lines` are on the stops' plane. Grid cells are left out, since each shows where somebody rode."""
    if lines is not None and len(lines):
        merged = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines), directed=True))
        shapes = Shapes("LineString", stops.plane.crs, shapely.simplify(merged, SIMPLER_METRES))
    else:
        shapes = Shapes("Point", stops.plane.crs, shapely.points(stops.xy[stops.is_placed & ~stops.is_cell]))
    columns = {"part": label("Part", np.arange(len(np.asarray(shapes.geometry))))}
    return Figures(NETWORK, "The network", columns, always=True, shapes=shapes, is_long=True)
