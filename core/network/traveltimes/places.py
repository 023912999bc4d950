"""The points that travel times run between: the records' stops, or stations that stand for an area."""

import numpy as np

from ...base import geodesy
from ...base.arrays import UNKNOWN, Array, best_of_runs
from ...model.network import Network
from ...model.stops import Stops
from ..nearby import nearest_of, stations_near


def points_of_stops(network: Network, stops: Stops) -> Array:
    """Return the position of each of the records' stops. One that the network knows is at the network's own station."""
    near = stations_near(network, stops, 1)
    near = near.take(near.metres == 0)
    station = nearest_of(near.stop, near.target, near.metres, len(stops))
    return np.where((station == UNKNOWN)[:, None], stops.points[:-1], network.points[station])


def calls_a_day(day: Network) -> Array:
    """Return how often a vehicle stops at each station for riders, by platform number."""
    trips = np.bincount(day.trips.pattern, minlength=len(day.patterns))[day.pattern_of_call]
    return np.bincount(day.station_of_call, trips * (day.calls.boards | day.calls.alights), len(day.platforms))


def central_stations(day: Network, area_of_platform: Array, areas: int) -> Array:
    """Return each area's station nearest to the middle of its service, or -1. No card has a part in the choice."""
    stations, area, calls = _served(day, area_of_platform)
    points = day.points[stations]
    middle = (
        np.column_stack([np.bincount(area, calls * axis) for axis in points.T])[area]
        / np.bincount(area, calls)[area, None]
    )
    best = best_of_runs(area, -geodesy.metres_between(points, middle))
    central = np.full(areas, UNKNOWN)
    central[area[best]] = stations[best]
    return central


def spread_stations(day: Network, area_of_platform: Array, areas: int, count: int) -> Array:
    """Return `count` stations for each area, or -1. They are spread from south to north, and a busy one may recur."""
    if count == 1:
        return central_stations(day, area_of_platform, areas)[:, None]
    stations, area, calls = _served(day, area_of_platform)
    total = np.bincount(area, calls, areas)[:, None]
    wanted = np.cumsum(total)[:, None] - total * (np.arange(count) + 0.5) / count
    return np.where(total > 0, stations.take(np.searchsorted(np.cumsum(calls), wanted), mode="clip"), UNKNOWN)


def _served(day: Network, area_of_platform: Array) -> tuple[Array, Array, Array]:
    """Return the stations with service that lie in an area, sorted by it and from south to north, with their calls."""
    calls = calls_a_day(day)
    stations = np.flatnonzero((calls > 0) & (area_of_platform != UNKNOWN))
    stations = stations[np.lexsort([day.platforms.lat[stations], area_of_platform[stations]])]
    return stations, area_of_platform[stations], calls[stations]
