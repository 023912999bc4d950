"""The square grid that gives stops to records which hold only coordinates."""

import numpy as np
import pandas as pd

from .arrays import Array

METRES_PER_DEGREE = 111_320.0


def cell_id_sql(lon: str, lat: str, metres: float) -> str:
    """SQL for a cell's id, `@row/column`. Each row has its own width in degrees, so that cells stay square."""
    step = f"{metres / METRES_PER_DEGREE:.17e}"
    row = f"floor({lat} / {step})"
    column = f"floor({lon} * cos(radians(({row} + 0.5) * {step})) / {step})"
    return f"'@' || {row}::INTEGER || '/' || {column}::INTEGER"


def cell_centres(ids: pd.Series, metres: float) -> tuple[Array, Array]:
    """Return the longitude and latitude of each grid cell's centre, or NaN for an id that is not a cell's."""
    row, column = ids.astype(object).str.extract(r"^@(-?\d+)/(-?\d+)$").to_numpy(float, na_value=np.nan).T
    step = metres / METRES_PER_DEGREE
    lat = (row + 0.5) * step
    return (column + 0.5) * step / np.cos(np.radians(lat)), lat


def coordinate_names(lon: Array, lat: Array) -> Array:
    return np.array([f"{north:.4f}, {east:.4f}" for east, north in zip(lon, lat, strict=True)], object)
