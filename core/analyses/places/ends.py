"""The places that flows run between: stop groups, or hexagons of one size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.hexagons import Hexagons
from ...base.messages import say
from ...base.partitions import Columns
from ...model.figures import Column, Shapes, label
from ...model.stops import Stops
from ...model.zones import hexagon_names
from ...riders.commuters import ENDS, Commuters


@dataclass(frozen=True)
class Ends:
    """The places that flows run between, with the place of each stop.

    `metres` is the width of the hexagons, or 0 for stop groups. A flow is a pair of places, coded as one number.
    """

    metres: int
    kind: str
    of_stop: Array
    xy: Array
    names: Array
    crs: str

    @classmethod
    def of(cls, stops: Stops, metres: int) -> Ends:
        if not metres:
            return cls(0, say("stop groups"), stops.group, stops.xy, stops.group_names, stops.plane.crs)
        hexagons = Hexagons.covering(stops.xy, metres)
        names = hexagon_names(hexagons, stops)
        return cls(metres, hexagons.kind, hexagons.of_point, hexagons.centres, names, stops.plane.crs)

    def flows(self, commuters: Columns | Commuters) -> Array:
        """Each commuter's flow, or -1 where an end is unknown or both are the same."""
        home, work = (look_up(self.of_stop, commuters[end]) for end in ENDS)
        is_flow = (np.minimum(home, work) != UNKNOWN) & (home != work)
        return np.where(is_flow, home.astype(np.int64) * len(self.xy) + work, UNKNOWN)

    def labels(self, flow: Array) -> dict[str, Column]:
        home, work = np.divmod(flow, len(self.xy))
        return {
            "_flow": label("", flow),
            "home_name": label("Home end", self.names[home]),
            "work_name": label("Work end", self.names[work]),
        }

    def lines(self) -> Shapes:
        """Return the geometry, straight from home to work, for a table of flows that has the columns from `labels`."""

        def of_rows(rows: pd.DataFrame) -> Array:
            ends = np.divmod(rows["_flow"].to_numpy(), len(self.xy))
            return shapely.linestrings(np.stack([self.xy[end] for end in ends], axis=1))

        return Shapes("LineString", self.crs, of_rows)
