"""The ways to ride from one place to another without a change."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import UNKNOWN, Array, Rows, begins_run, best_of_runs, expand, run_lengths, stable_order
from ..model.network import Network

# Ways are weighed in metres of walking. A metre of riding counts for this much, and a direction other than the
# recorded one for so much that any other way is better.
RIDING, WRONG_DIRECTION = 0.2, 10_000
# Ways that are this much worse than the best are not looked up in the timetable.
SLACK = 900
PAGE_BITS = 4


class CallIndex:
    """The calls that serve each of some keys, such as a line at a stop, with what it costs to use each."""

    def __init__(self, key: Array, call: Array, cost: Array) -> None:
        order = stable_order(key)
        self.call, self.cost = call[order], cost[order].astype(np.float32)
        starts = np.flatnonzero(begins_run(key[order]))
        self._starts, self._counts = np.append(starts, 0), np.append(run_lengths(starts, len(key)), 0)
        # Most keys have no calls, so a table of all has pages, and the empty ones share the first.
        page, place = np.divmod(key[order[starts]], 1 << PAGE_BITS)
        filled, position = np.unique(page, return_inverse=True)
        self._page_start = np.zeros(page.max(initial=0) + 2, np.int32)
        self._page_start[filled] = np.arange(1, len(filled) + 1) << PAGE_BITS
        self._entries = np.full(len(filled) + 1 << PAGE_BITS, UNKNOWN, np.int32)
        self._entries[(position + 1 << PAGE_BITS) + place] = np.arange(len(starts))

    def entry(self, key: Array) -> Array:
        """Return a small number for each key, or -1 for one that has no calls. The key -1 has none."""
        start = self._page_start.take(np.minimum(key >> PAGE_BITS, len(self._page_start) - 1))
        return self._entries.take(start + (key & (1 << PAGE_BITS) - 1))

    def rows(self, entry: Array) -> tuple[Array, Array]:
        """List the calls of some entries: for each, the position of its entry, and its row of `call` and `cost`."""
        counts = self._counts.take(entry)
        return np.repeat(np.arange(len(entry)), counts), expand(self._starts.take(entry), counts)


@dataclass(frozen=True)
class Ways(Rows):
    """Ways to make some rides, from the call `first` to the call `last`. Those of one `ride` are together.

    Where `last` is not after `first`, the way passes the end of a loop.
    """

    ride: Array
    first: Array
    last: Array
    cost: Array


@dataclass(frozen=True)
class WayFinder:
    """`boardings` has the key `service * places + place`, and `exits` the key `pattern * places + place`."""

    network: Network
    places: int
    boardings: CallIndex
    exits: CallIndex
    slack: float = SLACK

    def serves(self, service: Array, origin: Array) -> Array:
        return self._entry(service, origin) != UNKNOWN

    def between(self, service: Array, origin: Array, destination: Array, direction: Array | int = UNKNOWN) -> Ways:
        """Return the likely ways for each ride. Like rides are worked out once, and come out next to each other."""
        entry = self._entry(service, origin)
        rides = np.flatnonzero((entry != UNKNOWN) & (destination != UNKNOWN))
        key = ((entry.astype(np.int64) * 3 + direction + 1) * self.places + destination).take(rides)
        order = stable_order(key)
        key = key.take(order)
        starts = np.flatnonzero(begins_run(key))
        ways = self._of_kinds(*np.unravel_index(key.take(starts), (int(entry.max(initial=0)) + 1, 3, self.places)))
        counts, repeats = np.bincount(ways.ride, minlength=len(starts)), run_lengths(starts, len(key))
        rows, rides = np.repeat(np.cumsum(counts) - counts, repeats), rides.take(order)
        if (counts != 1).any():
            counts = np.repeat(counts, repeats)
            rows, rides = expand(rows, counts), np.repeat(rides, counts)
        return Ways(rides, ways.first.take(rows), ways.last.take(rows), ways.cost.take(rows))

    def nearest(self, service: Array, origin: Array) -> tuple[Array, Array]:
        """Return the rides whose service is near their origin, and the nearest call of each."""
        ride, rows = self.boardings.rows(self._entry(service, origin))
        best = best_of_runs(ride, -self.boardings.cost[rows])
        return ride[best], self.boardings.call[rows[best]]

    def onward(self, service: Array, origin: Array) -> tuple[Array, Array]:
        """List the calls at which each ride could end: for each, the position of its ride, and the call."""
        ride, rows = self.boardings.rows(self._entry(service, origin))
        first = self.boardings.call[rows]
        counts = self.network.last_call[self.network.pattern_of_call[first]] - first
        ride, last = np.repeat(ride, counts), expand(first + 1, counts)
        return ride[self.network.calls.alights[last]], last[self.network.calls.alights[last]]

    def _entry(self, service: Array, origin: Array) -> Array:
        key = service.astype(np.int64) * self.places + origin
        return self.boardings.entry(np.where(np.minimum(service, origin) == UNKNOWN, UNKNOWN, key))

    def _of_kinds(self, entry: Array, direction: Array, destination: Array) -> Ways:
        """`direction` is the recorded one plus 1, so 0 where it is unknown."""
        network = self.network
        kind, boarding = self.boardings.rows(entry)
        pattern = network.pattern_of_call.take(self.boardings.call.take(boarding))
        option, leaving = self.exits.rows(
            self.exits.entry(pattern.astype(np.int64) * self.places + destination.take(kind))
        )
        first, last, pattern = (
            self.boardings.call.take(boarding.take(option)),
            self.exits.call.take(leaving),
            pattern.take(option),
        )
        rows = np.flatnonzero((last > first) | (network.is_loop.take(pattern) & (last < first)))
        option, first, last, pattern = option.take(rows), first.take(rows), last.take(rows), pattern.take(rows)

        kind = kind.take(option)
        cost = self.boardings.cost.take(boarding.take(option)) + self.exits.cost.take(leaving.take(rows))
        cost = cost + RIDING * metres_ridden(network, first, last)
        if direction.any():
            cost += WRONG_DIRECTION * (direction.take(kind) == 2 - network.patterns.direction.take(pattern))
        ways, starts = Ways(kind, first, last, cost), np.flatnonzero(begins_run(kind))
        if len(starts) == len(kind):
            return ways
        return ways.take(
            cost <= np.repeat(np.minimum.reduceat(cost, starts), run_lengths(starts, len(kind))) + self.slack
        )


def metres_ridden(network: Network, first: Array, last: Array) -> Array:
    metres = network.call_metres.take(last) - network.call_metres.take(first)
    around = np.flatnonzero(last < first)
    pattern = network.pattern_of_call[first[around]]
    metres[around] += network.call_metres[network.last_call[pattern]] - network.call_metres[network.first_call[pattern]]
    return metres
