"""China's GCJ-02 and BD-09, whose coordinates lie some hundreds of metres from the true ones."""

import numpy as np

from .arrays import Array

# The Krasovsky ellipsoid, on which GCJ-02 is defined.
_RADIUS, _ECCENTRICITY2 = 6_378_245.0, 0.00669342162296594323
_BAIDU_WAVE = np.pi * 3000 / 180


def to_wgs84(lon: Array, lat: Array, datum: str) -> tuple[Array, Array]:
    """Convert coordinates from a datum to WGS 84.

    Only the opposite direction has a formula, so this one is found by iteration, to under a millimetre.
    """
    if datum == "wgs84":
        return lon, lat
    true_lon, true_lat = lon, lat
    for _ in range(8):
        shifted = _gcj02(true_lon, true_lat)
        shifted_lon, shifted_lat = _bd09(*shifted) if datum == "bd09" else shifted
        true_lon, true_lat = true_lon + lon - shifted_lon, true_lat + lat - shifted_lat
    return true_lon, true_lat


def _gcj02(lon: Array, lat: Array) -> tuple[Array, Array]:
    x, y = lon - 105, lat - 35

    def waves(value: Array, *terms: tuple[float, float]) -> Array:
        return np.sum([size * np.sin(np.pi * value * rate) for size, rate in terms], axis=0) * 2 / 3

    ripple = waves(x, (20, 6), (20, 2))
    north = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.1 * x * y + 0.2 * np.sqrt(np.abs(x))
    north += ripple + waves(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))
    east = 300 + x + 2 * y + 0.1 * x * x + 0.1 * x * y + 0.1 * np.sqrt(np.abs(x))
    east += ripple + waves(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    curve = 1 - _ECCENTRICITY2 * np.sin(np.radians(lat)) ** 2
    return (
        lon + np.degrees(east * np.sqrt(curve) / (_RADIUS * np.cos(np.radians(lat)))),
        lat + np.degrees(north * curve**1.5 / (_RADIUS * (1 - _ECCENTRICITY2))),
    )


def _bd09(lon: Array, lat: Array) -> tuple[Array, Array]:
    radius = np.hypot(lon, lat) + 0.00002 * np.sin(lat * _BAIDU_WAVE)
    angle = np.arctan2(lat, lon) + 0.000003 * np.cos(lon * _BAIDU_WAVE)
    return radius * np.cos(angle) + 0.0065, radius * np.sin(angle) + 0.006
