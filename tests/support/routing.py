"""A plain router that answers one question at a time. It shares no code with the plugin's, and reads only a network."""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict

import numpy as np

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
        self.stations = np.unique(day.station_of_call)
        self.changes = {
            station: {other: max(minutes, 2) for other, minutes in self.near(self.points[station]).items()}
            for station in self.stations.tolist()
        }
        for start, end, seconds in zip(day.changes.start, day.changes.end, day.changes.seconds, strict=True):
            self.changes.setdefault(start, {})[end] = NO_WAY if seconds < 0 else math.ceil(seconds / 60)

    def near(self, point):
        close = self.stations[np.linalg.norm(self.points[self.stations] - point, axis=1) <= 500]
        return {station: walk(point, self.points[station]) for station in close.tolist()}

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
