"""A transit network: its lines, the stops that they call at, and their trips.

A *pattern* is one order of stops that a line's vehicles follow, and a *call* is one stop of a pattern. A *trip* runs a
pattern once. A *link* joins two consecutive stops of a line, and is shared by all patterns that have it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..base import geodesy
from ..base.arrays import UNKNOWN, Array, Rows, expand, following, numbered, pair_key

# Where a network came from. Only a timetable has real trips: the others have one made-up trip for each pattern.
TIMETABLE, LAYER, RECORDS = "timetable", "layer", "records"


@dataclass(frozen=True)
class Platforms(Rows):
    """The network's own stops. `station` is the row of each one's parent station, or else its own."""

    stop_id: Array
    name: Array
    lon: Array
    lat: Array
    station: Array


@dataclass(frozen=True)
class Lines(Rows):
    """`name` is what the records call a line, if they know it, and `title` is its long name."""

    name: Array
    title: Array
    is_rail: Array


@dataclass(frozen=True)
class Patterns(Rows):
    """Each pattern's line, its direction (0 or 1), and its number of calls."""

    line: Array
    direction: Array
    size: Array


@dataclass(frozen=True)
class Calls(Rows):
    """The calls of all patterns, one pattern after another, with whether riders may board and alight."""

    platform: Array
    boards: Array
    alights: Array


@dataclass(frozen=True)
class Trips(Rows):
    """`service` is a row of `Network.running`. Trips that a feed gives by their frequency share a `trip_id`."""

    trip_id: Array
    pattern: Array
    service: Array


@dataclass(frozen=True)
class StopTimes(Rows):
    """The calls of all trips, one trip after another, in seconds after the service day's midnight."""

    arrives: Array
    departs: Array


@dataclass(frozen=True)
class Changes(Rows):
    """The seconds that a feed allows for a change from one station to another, or -1 where it forbids one."""

    start: Array
    end: Array
    seconds: Array


@dataclass(frozen=True)
class Links(Rows):
    line: Array
    direction: Array
    start: Array
    end: Array


@dataclass(frozen=True)
class Fit:
    """What the records showed about how they use a network.

    `ends_on_line` is, for each line, 1 if its legs end on it, 0 if its name only tells which gate was entered, and -1 if
    no exit shows either. `directions` maps a line's name and the records' word for a direction to 0 or 1.
    `namesakes` maps a name that the records use for lines of several modes, and each mode, to its line's name,
    which is empty if the network lacks that line.
    """

    ends_on_line: list[int] = field(default_factory=list)
    directions: dict[str, dict[str, int]] = field(default_factory=dict)
    namesakes: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Network:
    """`running` says whether each service runs on each day from `first_day`. `shapes` has each link's course in WGS 84."""

    source: str
    platforms: Platforms
    lines: Lines
    patterns: Patterns
    calls: Calls
    trips: Trips
    times: StopTimes
    changes: Changes
    running: Array = field(default_factory=lambda: np.zeros((1, 7), bool))
    first_day: int = 0
    shapes: Array = field(default_factory=lambda: np.zeros(0, object))
    fit: Fit = field(default_factory=Fit)

    @cached_property
    def first_call(self) -> Array:
        return np.cumsum(self.patterns.size) - self.patterns.size

    @cached_property
    def last_call(self) -> Array:
        return np.cumsum(self.patterns.size) - 1

    @cached_property
    def pattern_of_call(self) -> Array:
        return np.repeat(np.arange(len(self.patterns), dtype=np.int32), self.patterns.size)

    @cached_property
    def station_of_call(self) -> Array:
        return self.platforms.station[self.calls.platform]

    @cached_property
    def is_loop(self) -> Array:
        return self.station_of_call[self.first_call] == self.station_of_call[self.last_call]

    @cached_property
    def trip_sizes(self) -> Array:
        return self.patterns.size[self.trips.pattern]

    @cached_property
    def first_time(self) -> Array:
        """Each trip's first row of `times`."""
        return np.cumsum(self.trip_sizes) - self.trip_sizes

    @cached_property
    def time_offset(self) -> Array:
        """What to add to one of a trip's calls to get its row of `times`."""
        return self.first_time - self.first_call[self.trips.pattern]

    @cached_property
    def points(self) -> Array:
        """Each platform's position in three dimensions, for measuring distances."""
        return geodesy.positions(self.platforms.lon, self.platforms.lat)

    @cached_property
    def link_of_call(self) -> Array:
        """The link that leaves each call, or -1. Links are numbered as they first occur, so a pattern's are mostly in a row."""
        leaving = np.setdiff1d(np.arange(len(self.calls)), self.last_call, assume_unique=True)
        ends = pair_key(self.calls.platform[leaving], self.calls.platform[leaving + 1])
        link = np.full(len(self.calls), UNKNOWN, np.int32)
        link[leaving] = numbered(pair_key(self.patterns.line[self.pattern_of_call[leaving]], ends))[0]
        return link

    @cached_property
    def call_of_link(self) -> Array:
        """The first call that each link leaves."""
        links, first = np.unique(self.link_of_call, return_index=True)
        return first[links != UNKNOWN]

    @cached_property
    def links(self) -> Links:
        call, pattern = self.call_of_link, self.patterns.take(self.pattern_of_call[self.call_of_link])
        return Links(pattern.line, pattern.direction, self.calls.platform[call], self.calls.platform[call + 1])

    @cached_property
    def link_metres(self) -> Array:
        corners, link = shapely.get_coordinates(self.shapes, return_index=True)
        points = geodesy.positions(*corners.T)
        steps = geodesy.metres_between(points[:-1], points[1:]) * (link == following(link))[:-1]
        return np.bincount(link[:-1], steps, len(self.links))

    @cached_property
    def call_metres(self) -> Array:
        """A distance for each call, such that the difference between two of one pattern is the length of that ride."""
        leaving = np.append(self.link_metres, 0)[self.link_of_call]
        return np.cumsum(leaving) - leaving

    def day_column(self, days: Array) -> Array:
        """Each day's column of `running`. A day outside it takes that of the nearest like weekday."""
        if not len(days):
            return days
        earliest, last = int(days.min()), self.running.shape[1] - 1
        column = np.arange(earliest, int(days.max()) + 1) - self.first_day
        column = np.select([column < 0, column > last], [column % 7, last - (last - column) % 7], column)
        return column.astype(days.dtype).take(days - earliest)

    def with_trips(self, rows: Array, later: Array | int = 0) -> Network:
        """Keep these trips, in this order, each moved so many seconds `later`. A trip may be listed several times."""
        sizes = self.trip_sizes[rows]
        times = self.times.take(expand(self.first_time[rows], sizes))
        if np.any(later):
            shift = np.repeat(np.broadcast_to(later, len(rows)).astype(np.int32), sizes)
            times = StopTimes(times.arrives + shift, times.departs + shift)
        return replace(self, trips=self.trips.take(rows), times=times)

    def with_patterns(self, rows: Array) -> Network:
        """Keep these patterns, in this order. They must include those of all trips. Links are numbered anew."""
        position = np.full(len(self.patterns), UNKNOWN, np.int32)
        position[rows] = np.arange(len(rows))
        calls = self.calls.take(expand(self.first_call[rows], self.patterns.size[rows]))
        trips = replace(self.trips, pattern=position[self.trips.pattern])
        return replace(self, patterns=self.patterns.take(rows), calls=calls, trips=trips)


def joined(networks: Sequence[Network]) -> Network:
    """Put networks of the same days side by side. Their lines stay apart, even those of one name."""
    if len(networks) == 1:
        return networks[0]
    parts, before = [], np.zeros(4, np.int32)
    for network in networks:
        platforms, lines, patterns, services = before
        changes = network.changes
        parts.append(
            replace(
                network,
                platforms=replace(network.platforms, station=network.platforms.station + platforms),
                patterns=replace(network.patterns, line=network.patterns.line + lines),
                calls=replace(network.calls, platform=network.calls.platform + platforms),
                trips=replace(
                    network.trips, pattern=network.trips.pattern + patterns, service=network.trips.service + services
                ),
                changes=replace(changes, start=changes.start + platforms, end=changes.end + platforms),
            )
        )
        before = before + np.int32([*map(len, (network.platforms, network.lines, network.patterns, network.running))])
    tables: dict[str, Any] = {
        name: table.joined([getattr(part, name) for part in parts]) for name, table in TABLES.items()
    }
    return replace(networks[0], **tables, running=np.vstack([network.running for network in networks]))


TABLES: dict[str, type[Rows]] = {
    "platforms": Platforms,
    "lines": Lines,
    "patterns": Patterns,
    "calls": Calls,
    "trips": Trips,
    "times": StopTimes,
    "changes": Changes,
}
