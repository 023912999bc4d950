"""The made-up city's streets, stops and lines.

Junctions lie on a bent grid inside a circle. Buses run along every street and a metro along some, so any two
junctions are at most one transfer apart.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.geodesy import Plane

# In the open Atlantic, so that nobody takes it for a real place.
PLANE = Plane(lon=-33.0, lat=36.0)
BLOCK_METRES = 700
EAST_WEST, NORTH_SOUTH, METRO = 0, 1, 2
METRO_EVERY = 6

_STREETS = (
    *("Alder", "Birch", "Cedar", "Dune", "Elm", "Ferry", "Garden", "Harbour", "Iris", "Juniper", "Kiln"),
    *("Lark", "Mill", "North", "Orchard", "Pier", "Quarry", "River", "Salt", "Tower", "Union", "Vine", "Willow"),
)


@dataclass(frozen=True)
class Grid:
    """A junction is a `column` and a `row`, each from -radius to radius. Its stops are 3 x its number + their kind."""

    radius: int
    column: Array
    row: Array
    xy: Array
    stop_xy: Array
    number_at: Array

    @property
    def from_centre(self) -> Array:
        """0 at the centre and 1 at the edge."""
        return np.hypot(self.column, self.row) / self.radius

    @property
    def has_station(self) -> Array:
        return (is_metro(self.row) & (self.column % 2 == 0)) | (is_metro(self.column) & (self.row % 2 == 0))

    def junction(self, column: Array, row: Array) -> Array:
        """The junction's number, or -1 outside the city."""
        edge = self.radius + 1
        return self.number_at[np.clip(column, -edge, edge) + edge, np.clip(row, -edge, edge) + edge]

    def stop_ids(self) -> Array:
        return np.char.zfill(np.arange(1, 3 * len(self.row) + 1).astype(str), 5).astype(object)

    def stop_table(self) -> pd.DataFrame:
        """Three rows for each junction. The third is a station only where `exists` says so."""
        kind = np.tile(np.arange(3), len(self.row))
        exists = (kind != METRO) | np.repeat(self.has_station, 3)
        street, suffix = np.divmod(self.row + self.radius, len(_STREETS))[::-1]
        suffixes = np.array(["", " Hill", " Park", " Gate", " Green", " Vale", " End"])
        names = pd.Series(np.array(_STREETS)[street]) + suffixes[suffix]
        names = names + " " + pd.Series(self.column + self.radius + 1).astype(str)
        lon, lat = PLANE.lon_lat(self.stop_xy).T.round(6)
        table = {
            "stop_id": self.stop_ids(),
            "stop_name": np.repeat(names.to_numpy(), 3),
            "stop_lat": lat,
            "stop_lon": lon,
        }
        return pd.DataFrame(table | {"mode": np.where(kind == METRO, "metro", "bus"), "exists": exists})

    def route_names(self) -> Array:
        """Return the name of each line, indexed by the code that `route_code` gives."""
        lines = range(1, 2 * (2 * self.radius + 1) + 1)
        return np.array([name for line in lines for name in (f"{line}", f"{line}X", f"M{line}")], object)

    def route_code(self, direction: Array, street: Array, service: Array) -> Array:
        """Return the code of a line. `service` is 0 for a street's bus, 1 for its express bus, or METRO."""
        return 3 * (direction * (2 * self.radius + 1) + street + self.radius) + service


def is_metro(street: Array) -> Array:
    return street % METRO_EVERY == 0


def bend(column: Array, row: Array, radius: int) -> Array:
    """Where grid coordinates lie on the ground."""
    east = column + 0.10 * radius * np.sin(2.3 * row / radius + 0.4) + 0.12 * row
    north = row + 0.08 * radius * np.sin(2.9 * column / radius - 0.8)
    return np.column_stack([east, 0.95 * north]) * BLOCK_METRES + PLANE.xy(np.array([PLANE.lon]), np.array([PLANE.lat]))


def build_grid(cards: int, rng: np.random.Generator) -> Grid:
    """Build the streets and stops. The city grows with its cards, to about 40,000 stops at the paper's 15 million."""
    radius = int(np.clip(round(78 * (cards / 15e6) ** 0.28), 10, 78))
    column, row = (axis.ravel() for axis in np.mgrid[-radius : radius + 1, -radius : radius + 1])
    inside = np.hypot(column, row) <= radius + 0.3
    column, row = column[inside], row[inside]
    number_at = np.full((2 * radius + 3,) * 2, -1)
    number_at[column + radius + 1, row + radius + 1] = np.arange(len(row))
    xy = bend(column, row, radius) + rng.normal(0, 55, (len(row), 2))
    return Grid(radius, column, row, xy, np.repeat(xy, 3, axis=0) + rng.normal(0, 40, (3 * len(row), 2)), number_at)
