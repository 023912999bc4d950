"""Hexagons, for cities that have no zones and for routes between stops that are too quiet to show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..base.messages import say
from .arrays import UNKNOWN, Array

# Across the flats, in metres.
SIZES = (250, 500, 1000, 2000, 4000, 8000, 16_000)
_ROW_SPACING = np.sqrt(3) / 2


@dataclass(frozen=True)
class Hexagons:
    """The hexagons of one size that hold some points. `of_point` is each point's hexagon, or -1 without coordinates."""

    metres: int
    centres: Array
    of_point: Array

    @classmethod
    def covering(cls, xy: Array, metres: int) -> Hexagons:
        known = np.isfinite(xy[:, 0])
        x, y = (xy[known] / metres).T
        # The nearest centre lies in one of the two rows on either side; odd rows are shifted by half a cell.
        rows = np.floor(y / _ROW_SPACING) + np.array([[0], [1]])
        columns = np.round(x - rows % 2 / 2) + rows % 2 / 2
        nearer = np.hypot(columns - x, rows * _ROW_SPACING - y).argmin(axis=0), np.arange(len(x))
        cells, cell = np.unique(np.column_stack([columns[nearer], rows[nearer]]), axis=0, return_inverse=True)
        of_point = np.full(len(xy), UNKNOWN)
        of_point[known] = cell.ravel()
        return cls(metres, cells * [metres, metres * _ROW_SPACING], of_point)

    def polygons(self) -> Array:
        angles = np.radians(np.arange(30, 390, 60))
        corners = np.column_stack([np.cos(angles), np.sin(angles)]) * self.metres / np.sqrt(3)
        return shapely.polygons((self.centres[:, None] + corners).round(3))

    @property
    def kind(self) -> str:
        return (
            say("{metres} m hexagons", metres=self.metres)
            if self.metres < 1000
            else say("{metres:g} km hexagons", metres=self.metres / 1000)
        )
