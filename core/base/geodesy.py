"""Distances and areas on the WGS 84 ellipsoid, and a flat map of one city.

The projections are written out, since a pyproj wheel brings a PROJ of its own, which can crash a QGIS that has another.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from .arrays import Array

_RADIUS, _ECCENTRICITY2 = 6_378_137.0, 0.00669437999014
_ECCENTRICITY = _ECCENTRICITY2**0.5
# Krüger's series for the transverse Mercator, in the third flattening. Three terms are good to a millimetre.
_N = 1 / (2 * 298.257223563 - 1)
_UTM_RADIUS = 0.9996 * _RADIUS / (1 + _N) * (1 + _N**2 / 4 + _N**4 / 64)
_TO_PLANE = (_N / 2 - 2 * _N**2 / 3 + 5 * _N**3 / 16, 13 * _N**2 / 48 - 3 * _N**3 / 5, 61 * _N**3 / 240)
_TO_SPHERE = (_N / 2 - 2 * _N**2 / 3 + 37 * _N**3 / 96, _N**2 / 48 + _N**3 / 15, 17 * _N**3 / 480)
_TO_LATITUDE = (2 * _N - 2 * _N**2 / 3 - 2 * _N**3, 7 * _N**2 / 3 - 8 * _N**3 / 5, 56 * _N**3 / 15)


def positions(lon: Array, lat: Array) -> Array:
    """Return three-dimensional points in metres. At 90 km, their straight distance is within 1 m of the ground's."""
    lon, lat = np.radians(lon), np.radians(lat)
    radius = _RADIUS / np.sqrt(1 - _ECCENTRICITY2 * np.sin(lat) ** 2)
    ring = radius * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), radius * (1 - _ECCENTRICITY2) * np.sin(lat)])


def metres_between(one: Array, other: Array) -> Array:
    return length_of(np.moveaxis(one - other, -1, 0))


def length_of(gaps: Iterable[Array]) -> Array:
    """Return the length of vectors given as three arrays, one for each axis, which is faster than point by point."""
    x, y, z = map(np.square, gaps)
    return np.sqrt(x + z + y)


def centre_of(lon: Array, lat: Array) -> tuple[float, float]:
    """Return the median longitude and latitude of some points. Stray points and the date line do not affect it."""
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
        """Project longitudes and latitudes to the plane. Points on the far side of the earth become infinite."""
        east, sine = np.radians(np.asarray(lon, float) - self._meridian), np.sin(np.radians(np.asarray(lat, float)))
        with np.errstate(all="ignore"):
            slope = np.sinh(np.arctanh(sine) - _ECCENTRICITY * np.arctanh(_ECCENTRICITY * sine))
            sphere = np.arctan2(slope, np.cos(east)) + 1j * np.arctanh(np.sin(east) / np.hypot(1, slope))
            flat = _UTM_RADIUS * (sphere + _series(_TO_PLANE, sphere))
        xy = np.column_stack([flat.imag, flat.real]) + self._origin
        xy[np.cos(east) < 0.2] = np.inf
        return xy

    def near_centre(self, lon: Array, lat: Array) -> Array:
        """Return rough metres east and north of the centre, as complex numbers. It is quick, and right for short distances."""
        east = (lon - self.lon + 180) % 360 - 180
        return (east * np.cos(np.radians(self.lat)) + 1j * (lat - self.lat)) * np.radians(_RADIUS)

    def lon_lat(self, xy: Array) -> Array:
        x, y = (xy - self._origin).T / _UTM_RADIUS
        with np.errstate(all="ignore"):
            sphere = y + 1j * x - _series(_TO_SPHERE, y + 1j * x)
            conformal = np.arcsin(np.sin(sphere.real) / np.cosh(sphere.imag))
            lon = self._meridian + np.degrees(np.arctan2(np.sinh(sphere.imag), np.cos(sphere.real)))
            return np.column_stack([(lon + 180) % 360 - 180, np.degrees(conformal + _series(_TO_LATITUDE, conformal))])

    def project(self, geometries: Any) -> Array:
        return shapely.transform(geometries, lambda points: self.xy(*points.T))

    def square_km(self, geometries: Array) -> Array:
        """Areas on the ellipsoid, by way of an equal-area projection."""
        return shapely.area(shapely.transform(geometries, self._equal_area)) / 1e6

    def _equal_area(self, xy: Array) -> Array:
        """Lambert's azimuthal projection, of the sphere that has the ellipsoid's areas."""
        lon, lat = self.lon_lat(xy).T
        east, whole = np.radians(lon - self.lon), _area_from_equator(90)
        north, centre = (np.arcsin(_area_from_equator(degrees) / whole) for degrees in (lat, self.lat))
        nearness = np.sin(centre) * np.sin(north) + np.cos(centre) * np.cos(north) * np.cos(east)
        up = np.cos(centre) * np.sin(north) - np.sin(centre) * np.cos(north) * np.cos(east)
        return _RADIUS * np.sqrt(whole / (1 + nearness))[:, None] * np.column_stack([np.cos(north) * np.sin(east), up])

    @property
    def _zone(self) -> int:
        return int((self.lon + 180) // 6) % 60 + 1

    @property
    def _meridian(self) -> int:
        return self._zone * 6 - 183

    @property
    def _origin(self) -> Array:
        return np.array([500_000, 10_000_000 if self.lat < 0 else 0])


def _series(terms: tuple[float, ...], angle: Array) -> Any:
    return sum(term * np.sin(2 * order * angle) for order, term in enumerate(terms, 1))


def _area_from_equator(lat: Any) -> Any:
    sine = np.sin(np.radians(lat))
    stretch = np.arctanh(_ECCENTRICITY * sine) / _ECCENTRICITY
    return (1 - _ECCENTRICITY2) * (sine / (1 - _ECCENTRICITY2 * sine**2) + stretch)
