"""Find the stops of a drawn line, and add its trips to a day's timetable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ...base import geodesy
from ...base.arrays import Array, best_of_runs, previous
from ...model.network import Calls, Lines, Network, Patterns, StopTimes, Trips
from ..nearby import AT_A_STOP_METRES
from ..shapes import straight_shapes

# A line passes a stop that is this near to its course.
PASSING_METRES = 50


@dataclass(frozen=True)
class Route:
    """The stations at which a new line calls, and how far along its course each is."""

    stations: Array
    metres: Array


@dataclass(frozen=True)
class Service:
    """A new line. `departures` are the seconds of the day at which it leaves each of its ends, or only the first."""

    name: str
    route: Route
    kmh: float
    departures: Array
    one_way: bool = False

    @property
    def vehicle_hours(self) -> float:
        return float(len(self.departures) * (2 - self.one_way) * np.ptp(self.route.metres) / 1000 / self.kmh)


def stations_of(network: Network) -> Array:
    return np.unique(network.station_of_call)


def route_along(network: Network, course: Array, all_stops: bool) -> Route:
    """Return the calls of a course of longitudes and latitudes: those at its corners, or else at all stops it passes."""
    corners, stations = geodesy.positions(*course.T), stations_of(network)
    along = np.append(0, np.cumsum(geodesy.metres_between(corners[1:], corners[:-1])))
    metres = np.union1d(along, np.arange(0, along[-1], PASSING_METRES / 5) if all_stops else [])
    points = np.column_stack([np.interp(metres, along, axis) for axis in corners.T])
    off, nearest = cKDTree(network.points[stations]).query(points)
    calls = np.flatnonzero(off <= np.where(np.isin(metres, along), AT_A_STOP_METRES, PASSING_METRES))
    # Points that follow closely at one stop, or at those on both sides of the street, make one call.
    calls = calls[best_of_runs(_visits(network.points[stations[nearest[calls]]]), -off[calls])]
    return Route(stations[nearest[calls]], metres[calls])


def _visits(points: Array) -> Array:
    """Number the points so that each number's are all near the first of them."""
    visit, first = np.zeros(len(points), int), 0
    for position in np.flatnonzero((points != previous(points)).any(axis=1)):
        if np.linalg.norm(points[position] - points[first]) > AT_A_STOP_METRES:
            visit[position], first = 1, position
    return np.cumsum(visit)


def with_lines(day: Network, services: Sequence[Service]) -> Network:
    """Add a line for each service. They are numbered after the day's own lines."""
    patterns, calls, trips, times = [day.patterns], [day.calls], [day.trips], [day.times]
    for line, service in enumerate(services, len(day.lines)):
        stations, metres, count = service.route.stations, service.route.metres, len(service.departures)
        for direction, way in enumerate((slice(None), slice(None, None, -1))[: 2 - service.one_way]):
            pattern, position = sum(map(len, patterns)), np.arange(len(stations))
            seconds = np.round(np.abs(metres[way] - metres[way][0]) * 3.6 / service.kmh)
            due = (service.departures[:, None] + seconds).astype(np.int32).ravel()
            patterns.append(Patterns(np.int32([line]), np.int8([direction]), np.int32([len(stations)])))
            calls.append(Calls(stations[way], position < position[-1], position > 0))
            trips.append(
                Trips(np.full(count, "", object), np.full(count, pattern, np.int32), np.zeros(count, np.int32))
            )
            times.append(StopTimes(due, due))
    names = np.array([service.name for service in services], object)
    added = replace(
        day,
        lines=Lines.joined([day.lines, Lines(names, names, np.zeros(len(names), bool))]),
        patterns=Patterns.joined(patterns),
        calls=Calls.joined(calls),
        trips=Trips.joined(trips),
        times=StopTimes.joined(times),
    )
    return replace(added, shapes=np.append(day.shapes, straight_shapes(added)[len(day.shapes) :]))
