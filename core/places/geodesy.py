"""Distances and areas on the WGS 84 ellipsoid, and a flat map of one city."""

from __future__ import annotations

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
        return f"EPSG:{(32601 if self.lat >= 0 else 32701) + int((self.lon + 180) // 6) % 60}"

    def xy(self, lon: Array, lat: Array) -> Array:
        return np.column_stack(Transformer.from_crs("EPSG:4326", self.crs, always_xy=True).transform(lon, lat))

    def lon_lat(self, xy: Array) -> Array:
        return np.column_stack(Transformer.from_crs(self.crs, "EPSG:4326", always_xy=True).transform(*xy.T))

    def project(self, geometries: Any) -> Array:
        return shapely.transform(geometries, lambda points: self.xy(*points.T))

    def square_km(self, geometries: Array) -> Array:
        """Areas on the ellipsoid, by way of an equal-area projection."""
        equal_area = f"+proj=laea +lon_0={self.lon} +lat_0={self.lat} +ellps=WGS84"
        transformer = Transformer.from_crs(self.crs, equal_area, always_xy=True)
        return (
            shapely.area(shapely.transform(geometries, lambda xy: np.column_stack(transformer.transform(*xy.T)))) / 1e6
        )
