"""The quickest paths through a network whose riders change lines unseen, as behind gates."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from ..base import geodesy
from ..base.arrays import UNKNOWN, Array, Rows, begins_run, distinct_values, expand
from ..model.legs import HOUR
from ..model.network import TIMETABLE, Network
from .ways import CallIndex, WayFinder

# Paths are found anew for the parts of the day between these hours, since expresses and night services differ.
BAND_HOURS = np.array([4, 6.5, 10, 15.5, 19.5, 23, 28])
CHANGE_SECONDS, WALK_METRES, WALK_SECONDS_A_METRE = 120, 300, 1.3 * 60 / 80
# Where a feed lists its changes between rail stations, a walk that it does not list is a last resort.
UNLISTED_SECONDS = 1800
# Riders would rather stay on a bus for this long than board another.
ROAD_BOARDING_SECONDS = 300
# The headway of a network without a timetable, and that of a pattern in a part of the day when it does not run.
USUAL_HEADWAY, IDLE_HEADWAY = 300, 20 * HOUR
# A path passes through four copies of the stations: it enters, boards and alights by turns, and leaves.
ENTERS, BOARDS, ALIGHTS, LEAVES = range(4)
BLOCK_SOURCES = 200


@dataclass(frozen=True)
class Steps(Rows):
    """One ride of each of some paths, between two stations, and the seconds needed to reach it from the ride before."""

    path: Array
    start: Array
    end: Array
    change: Array


class Paths:
    """Paths over some of a network's patterns. Stations are numbered by their position in `stations`.

    A path is a list of rides between stations, without their lines: a rider takes whichever gets there first. So a ride
    costs the running time and the mean wait for any of the lines that are worth boarding.
    """

    def __init__(self, network: Network, patterns: Array, trip_weights: Array) -> None:
        self._network, self._trip_weights = network, trip_weights
        self._calls = np.flatnonzero(patterns[network.pattern_of_call])
        self.stations = np.unique(network.station_of_call[self._calls])
        self.number_of = np.full(len(network.platforms), UNKNOWN)
        self.number_of[self.stations] = np.arange(len(self.stations))
        self._station_of_call = self.number_of[network.station_of_call]
        self._is_rail = network.lines.is_rail[network.patterns.line[network.pattern_of_call]]
        self._trees: dict[int, tuple[Array, Array]] = {}
        self._lock = threading.Lock()

    @cached_property
    def finder(self) -> WayFinder:
        """Finds the ways to make one ride of a path. Its only service is 0."""
        network, station, count = self._network, self._station_of_call, len(self.stations)
        on, off = (self._calls[allowed[self._calls]] for allowed in (network.calls.boards, network.calls.alights))
        exits = CallIndex(network.pattern_of_call[off].astype(np.int64) * count + station[off], off, np.zeros(len(off)))
        return WayFinder(network, count, CallIndex(station[on], on, np.zeros(len(on))), exits)

    def between(self, origin: Array, destination: Array, second: Array) -> list[Steps]:
        """Return the first ride of every path, then the second rides, and so on. A path that does not exist has none."""
        band = np.searchsorted(BAND_HOURS[1:-1] * HOUR, second, "right")
        found = []
        for own in np.unique(band).tolist():
            rows = np.flatnonzero(band == own)
            trees, tree = self._trees_from(origin[rows], own)
            found.append((rows, self.follow(trees, tree, destination[rows])))
        turns = range(max((len(steps) for _, steps in found), default=0))
        return [
            Steps.joined([_renumbered(steps[turn], rows) for rows, steps in found if turn < len(steps)])
            for turn in turns
        ]

    def search(self, sources: Array, start: float, end: float) -> tuple[Array, Array]:
        """Return the trees of quickest paths from some stations, and the seconds to every station, between two times."""
        count = len(self.stations)
        here, there, seconds = self._changes
        walk = np.where(here == there, 0, seconds)
        edges = [
            (ENTERS, here, BOARDS, there, walk),
            (BOARDS, *self._rides(start, end)),
            (ALIGHTS, here, BOARDS, there, seconds),
            (ALIGHTS, here, LEAVES, there, walk),
        ]
        tails, heads, costs = (
            np.concatenate(part)
            for part in zip(*((a * count + i, b * count + j, s) for a, i, b, j, s in edges), strict=True)
        )
        known = np.isfinite(costs)
        graph = csr_matrix(
            (costs[known] + 1e-3, (tails[known].astype(np.int32), heads[known].astype(np.int32))), (4 * count,) * 2
        )
        trees, times = [], []
        for block in np.split(sources, range(BLOCK_SOURCES, len(sources), BLOCK_SOURCES)):
            reached, before = dijkstra(graph, indices=block, return_predecessors=True)
            trees.append(before.astype(np.min_scalar_type(-max(4 * count, 10_000))))
            times.append(reached[:, LEAVES * count :].astype(np.float32))
        return np.vstack(trees), np.vstack(times)

    def follow(self, trees: Array, tree: Array, destination: Array) -> list[Steps]:
        """Read paths from the trees that `search` gave, as `between` returns them."""
        count, (here, there, seconds) = len(self.stations), self._changes
        changes = pd.Index(here * count + there)
        path, node = np.arange(len(tree)), trees[tree, LEAVES * count + destination].astype(np.int64)
        backwards, rides = [], np.zeros(len(tree), int)
        while len(path := path[node >= ALIGHTS * count]):
            node = node[node >= ALIGHTS * count]
            boards = trees[tree[path], node].astype(np.int64)
            before = trees[tree[path], boards].astype(np.int64)
            change = seconds[changes.get_indexer(before % count * count + boards % count)] * (before != boards % count)
            backwards.append(
                (Steps(path, boards % count, node % count, np.nan_to_num(change).astype(int)), rides[path])
            )
            rides[path] += 1
            node = before
        if not backwards:
            return []
        steps, from_last = Steps.joined([own for own, _ in backwards]), np.concatenate([own for _, own in backwards])
        return [steps.take(rides[steps.path] - 1 - from_last == turn) for turn in range(len(backwards))]

    def _trees_from(self, origin: Array, band: int) -> tuple[Array, Array]:
        """Return the trees of a part of the day, and each origin's row in them.

        Only stations where a leg begins get a tree, since a whole country's would not fit in memory.
        """
        with self._lock:
            trees, row = self._trees.get(band) or (None, np.full(len(self.stations), UNKNOWN))
            if len(new := distinct_values(origin[row[origin] == UNKNOWN])) or trees is None:
                added = self.search(new, *BAND_HOURS[band : band + 2] * HOUR)[0]
                trees = added if trees is None else np.vstack([trees, added])
                row[new] = np.arange(len(trees) - len(new), len(trees))
                self._trees[band] = trees, row
            return trees, row[origin]

    @cached_property
    def _changes(self) -> tuple[Array, Array, Array]:
        """The pairs of stations between which one can change, each station with itself among them, and the seconds."""
        listed, points = self._network.changes, self._network.points[self.stations]
        start, end = self.number_of[listed.start], self.number_of[listed.end]
        known = np.minimum(start, end) != UNKNOWN
        here, there = (
            (own := cKDTree(points).sparse_distance_matrix(cKDTree(points), WALK_METRES, output_type="ndarray"))["i"],
            own["j"],
        )
        walk = np.maximum(geodesy.metres_between(points[here], points[there]) * WALK_SECONDS_A_METRE, CHANGE_SECONDS)
        if (start != end)[known].any():
            has_rail = np.bincount(self._station_of_call[self._calls], self._is_rail[self._calls], len(points)) > 0
            walk += UNLISTED_SECONDS * ((here != there) & has_rail[here] & has_rail[there])
        here, there = np.append(start[known], here), np.append(end[known], there)
        seconds = np.append(np.where(listed.seconds == UNKNOWN, np.nan, listed.seconds)[known], walk)
        first = np.unique(here * len(points) + there, return_index=True)[1]
        return here[first], there[first], seconds[first]

    def _rides(self, start: float, end: float) -> tuple[Array, int, Array, Array]:
        """Return the stations that one vehicle joins, with the mean seconds of waiting and riding."""
        network, times = self._network, self._network.times
        middle = times.departs[network.first_time + network.trip_sizes // 2]
        runs = self._trip_weights * ((middle >= start) & (middle < end))
        rate = np.maximum(np.bincount(network.trips.pattern, runs) / (end - start), 1 / IDLE_HEADWAY)
        if network.source != TIMETABLE:
            rate[:] = 1 / USUAL_HEADWAY
        by_nearness = np.lexsort([np.abs(middle - (start + end) / 2), runs == 0, network.trips.pattern])
        offset = network.time_offset[by_nearness[begins_run(network.trips.pattern[by_nearness])]]

        first = self._calls[network.calls.boards[self._calls]]
        pattern = network.pattern_of_call[first]
        # On a loop a ride may run on past the pattern's last call, which is its first again.
        links = network.patterns.size[pattern] - 1
        counts = np.where(network.is_loop[pattern], links - 1, network.last_call[pattern] - first)
        last, first, pattern, links = (
            expand(first + 1, counts),
            *(np.repeat(own, counts) for own in (first, pattern, links)),
        )
        around = last > network.last_call[pattern]
        last = last - around * links
        lap = times.arrives[offset + network.last_call] - times.departs[offset + network.first_call]
        seconds = times.arrives[offset[pattern] + last] - times.departs[offset[pattern] + first] + around * lap[pattern]
        seconds = seconds + ROAD_BOARDING_SECONDS * ~self._is_rail[first]
        here, there = self._station_of_call[first], self._station_of_call[last]
        order = np.lexsort([seconds, there, here])
        order = order[(network.calls.alights[last] & (here != there))[order]]
        here, there, seconds, rate = here[order], there[order], seconds[order], rate[pattern[order]]

        # Slower lines are added one by one, and the set with the least mean time is the one that riders use.
        starts = np.flatnonzero(begins_run(here, there))
        sums = (
            pd.DataFrame({"rate": rate, "riding": rate * seconds}).groupby(np.cumsum(begins_run(here, there))).cumsum()
        )
        means = ((0.5 + sums["riding"]) / sums["rate"]).to_numpy()
        return here[starts], ALIGHTS, there[starts], np.minimum.reduceat(means, starts)


def _renumbered(steps: Steps, rows: Array) -> Steps:
    return Steps(rows[steps.path], steps.start, steps.end, steps.change)
