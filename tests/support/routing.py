"""A plain router that answers one question at a time. It shares no code with the plugin's, and reads only a network."""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict

import numpy as np
from feeds import lon_lat

from commuter_patterns.core.base.geodesy import positions
from commuter_patterns.core.model.network import (
    TIMETABLE,
    Calls,
    Changes,
    Lines,
    Network,
    Patterns,
    Platforms,
    StopTimes,
    Trips,
)

NO_WAY = math.inf


def walk(one, other):
    metres = math.dist(one, other)
    return NO_WAY if not metres <= 500 else 0 if metres <= 0.2 else math.ceil(metres * 1.3 / 80)


class Router:
    def __init__(self, day):
        self.points, self.trips, self.leaving, row = day.points, [], defaultdict(list), 0
        arrives, departs = (((own + 30) // 60).tolist() for own in (day.times.arrives, day.times.departs))
        calls = list(zip(day.station_of_call.tolist(), day.calls.boards, day.calls.alights, strict=True))
        for pattern in day.trips.pattern:
            first, size = day.first_call[pattern], day.patterns.size[pattern]
            own = list(
                zip(calls[first : first + size], arrives[row : row + size], departs[row : row + size], strict=True)
            )
            row += size
            self.trips.append(own)
            for position, ((station, boards, _), _, leaves) in enumerate(own):
                for later in (-1440, 0, 1440) if boards else ():
                    self.leaving[station].append((leaves + later, len(self.trips) - 1, later, position))
        for listed in self.leaving.values():
            listed.sort()
        self.stations, self.walks = np.unique(day.station_of_call), {}
        self.changes = {
            station: {other: max(minutes, 2) for other, minutes in self.near(self.points[station]).items()}
            for station in self.stations.tolist()
        }
        for start, end, seconds in zip(day.changes.start, day.changes.end, day.changes.seconds, strict=True):
            self.changes.setdefault(start, {})[end] = NO_WAY if seconds < 0 else math.ceil(seconds / 60)

    def near(self, point):
        if (key := tuple(point)) not in self.walks:
            close = self.stations[np.linalg.norm(self.points[self.stations] - point, axis=1) <= 500]
            self.walks[key] = {station: walk(point, self.points[station]) for station in close.tolist()}
        return self.walks[key]

    def minutes(self, origin, destinations, start):
        """The minutes from one point to each of some others, for one starting minute."""
        queue = [(start + minutes, station) for station, minutes in self.near(origin).items()]
        heapq.heapify(queue)
        settled, boarded, arrived = set(), {}, {}
        while queue:
            ready, station = heapq.heappop(queue)
            if station in settled or ready > start + 180:
                continue
            settled.add(station)
            listed = self.leaving[station]
            for _, trip, later, position in listed[bisect_left(listed, (ready,)) : bisect_left(listed, (start + 181,))]:
                ridden_from = boarded.get((trip, later), len(self.trips[trip]))
                boarded[trip, later] = min(position, ridden_from)
                for (there, _, alights), arrives, _ in self.trips[trip][position + 1 : ridden_from + 1]:
                    if alights and arrives + later < arrived.get(there, NO_WAY):
                        arrived[there] = arrives + later
                        for other, minutes in self.changes[there].items():
                            heapq.heappush(queue, (arrives + later + minutes, other))
        found = []
        for point in destinations:
            ways = [arrived.get(station, NO_WAY) + minutes - start for station, minutes in self.near(point).items()]
            best = min([walk(origin, point), *ways])
            found.append(best if best <= 180 else NO_WAY)
        return found

    def median(self, origin, destinations, minute):
        return np.median(
            [self.minutes(origin, destinations, start) for start in range(minute - 30, minute + 30)], axis=0
        )


def random_day(rng, minute):
    """A small, awkward timetable round a minute, and places at its stops and between them.

    It has loops, overtaking, stops within one minute, long hops and waits, stations of several platforms, and changes
    that are forbidden, slow, or take no time.
    """
    count, lines = rng.integers(6, 16), rng.integers(3, 8)
    lon, lat = lon_lat(rng.uniform(0, rng.choice([1.2, 3]), (count + 4, 2))).T
    station = np.where(rng.random(count) < 0.15, 0, np.arange(count))
    ids = np.arange(count).astype(str).astype(object)
    sizes = rng.integers(2, 8, lines)
    position = np.concatenate([np.arange(size) for size in sizes])
    boards = (rng.random(sizes.sum()) < 0.9) & (position < np.repeat(sizes, sizes) - 1)
    calls = Calls(rng.integers(count, size=sizes.sum()), boards, (rng.random(sizes.sum()) < 0.9) & (position > 0))
    pattern, arrives, departs = np.repeat(np.arange(lines), rng.integers(1, 14, lines)), [], []
    for size in sizes[pattern]:
        steps = rng.choice([0, 20, 70, 200, 500, 2400], 2 * size, p=[0.35, 0.2, 0.2, 0.14, 0.09, 0.02])
        begins = (minute * 60 + rng.integers(-3000, 9000) - 4 * 3600) % 86_400 + 4 * 3600
        clock = begins + np.cumsum(steps) - steps[:2].sum()
        arrives += list(clock[::2])
        departs += list(clock[1::2])
    pairs = np.unique(station[rng.integers(count, size=(rng.integers(0, 12), 2))], axis=0).reshape(-1, 2)
    if rng.random() < 0.3:
        pairs = np.unique(np.vstack([pairs, np.column_stack([station, station])]), axis=0)
    day = Network(
        TIMETABLE,
        Platforms(ids, ids, lon[:count], lat[:count], station),
        Lines(ids[:1].repeat(lines), ids[:1].repeat(lines), np.zeros(lines, bool)),
        Patterns(np.arange(lines), np.zeros(lines, int), sizes),
        calls,
        Trips(np.arange(len(pattern)), pattern, np.zeros(len(pattern), int)),
        StopTimes(np.int32(arrives), np.int32(departs)),
        Changes(*pairs.T, rng.choice([-1, 0, 0, 0, 50, 400, 2500], len(pairs))),
    )
    return day, positions(lon, lat)
