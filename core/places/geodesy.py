"""Distances and areas on the WGS 84 ellipsoid, and a flat map of one city."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import Transformer

from ..engine.runs import Array

_RADIUS, _ECCENTRICITY2 = 6_378_137.0, 0.00669437999014


def positions(lon: Array, lat: Array) -> Array:
    """Points in space, in metres. The straight line between two of them is within 1 m of the ground's at 90 km."""
    lon, lat = np.radians(lon), np.radians(lat)
    radius = _RADIUS / np.sqrt(1 - _ECCENTRICITY2 * np.sin(lat) ** 2)
    ring = radius * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), radius * (1 - _ECCENTRICITY2) * np.sin(lat)])


def metres_between(one: Array, other: Array) -> Array:
    gap = one - other
    return np.sqrt(np.einsum("...i,...i->...", gap, gap))


def centre_of(lon: Array, lat: Array) -> tuple[float, float]:
    """A middle that neither stray points nor the date line can move."""
    x, y, z = np.nanmedian(positions(lon, lat), axis=0)
    return float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, np.hypot(x, y) * (1 - _ECCENTRICITY2))))


@dataclass(frozen=True)
class Plane:
    """The UTM zone of a city's centre. All geometry is done, and published, in it."""

    lon: float
    lat: float

    @property
    def crs(self) -> str:
        return f"EPSG:{(32600 if self.lat >= 0 else 32700) + self._zone}"

    def xy(self, lon: Array, lat: Array) -> Array:
        return _transform(f"+step {self._utm}", lon, lat)

    def lon_lat(self, xy: Array) -> Array:
        return _transform(f"+step +inv {self._utm}", xy[:, 0], xy[:, 1])

    def project(self, geometries: Any) -> Array:
        return shapely.transform(geometries, lambda points: self.xy(*points.T))

    def square_km(self, geometries: Array) -> Array:
        """Areas on the ellipsoid, by way of an equal-area projection."""
        steps = f"+step +inv {self._utm} +step +proj=laea +lon_0={self.lon:.6f} +lat_0={self.lat:.6f} +ellps=WGS84"
        return shapely.area(shapely.transform(geometries, lambda xy: _transform(steps, xy[:, 0], xy[:, 1]))) / 1e6

    @property
    def _zone(self) -> int:
        return int((self.lon + 180) // 6) % 60 + 1

    @property
    def _utm(self) -> str:
        return f"+proj=utm +zone={self._zone} +ellps=WGS84" + (" +south" if self.lat < 0 else "")


def _transform(steps: str, x: Array, y: Array) -> Array:
    # On a thread of Python's own. pyproj keeps a pointer for each thread, which on QGIS's task threads outlives
    # what it points to, and the second run then brings QGIS down.
    with ThreadPoolExecutor(1) as thread:
        moved = thread.submit(lambda: Transformer.from_pipeline(f"+proj=pipeline {steps}").transform(x, y))
    return np.column_stack(moved.result())
