"""Find the trip that leaves a call nearest to a time, or next after it."""

import numpy as np

from ..base.arrays import Array, begins_run, distinct_values, expand, numbered, pair_key, run_lengths, stable_order
from ..model.legs import DAY, HOUR
from ..model.network import Network

TIME_BITS = 19
# How far off a pattern's nearest trip is taken to be, on a day when it has none.
NEVER = 6 * HOUR
# For each sheet, a hint counts the trips that have begun by each slot of this many seconds.
HINT_BITS, HINTS, MOST_STEPS = 7, 1024, 2


class Departures:
    """Every departure from every call, sorted by time.

    A pattern has one *sheet* for each set of trips that it runs on some day, and a sheet has a *row* for each call. A
    departure is one number, made of its row, its time and its trip, and all are in one sorted array.
    """

    def __init__(self, network: Network) -> None:
        self._network, trips, days = network, network.trips, network.running.shape[1]
        by_pattern = stable_order(trips.pattern)
        starts = np.flatnonzero(begins_run(trips.pattern[by_pattern]))
        # Days on which the same services of a pattern run get the same sum of random marks.
        runs, service = np.divmod(
            distinct_values(trips.pattern.astype(np.int64) * len(network.running) + trips.service), len(network.running)
        )
        marks = np.random.default_rng(0).integers(1, 2**40, len(network.running))[:, None] * network.running
        running = np.add.reduceat(marks[service], np.flatnonzero(begins_run(runs)))
        sheet = numbered(pair_key(np.repeat(np.arange(len(starts)), days), numbered(running.ravel())[0]))[0]
        pattern, day = np.divmod(np.unique(sheet, return_index=True)[1], days)
        self._is_idle = (running == 0).ravel()

        counts = run_lengths(starts, len(trips))[pattern]
        listed, trip = np.repeat(np.arange(len(pattern)), counts), by_pattern[expand(starts[pattern], counts)]
        # An empty sheet gets its pattern's first trip, whose running times still serve.
        kept = network.running[trips.service[trip], day[listed]] | (
            begins_run(listed) & (running[pattern, day] == 0)[listed]
        )
        listed, trip = listed[kept], trip[kept]

        sizes = network.patterns.size[pattern]
        first_row = np.cumsum(sizes, dtype=np.int64) - sizes
        self._row_offset = first_row - network.first_call[pattern]
        self._sheet = sheet
        self._ends = np.cumsum(np.append(1, np.repeat(np.bincount(listed), sizes)))
        self._trip_bits = len(trips).bit_length()
        keys = expand(first_row[listed], sizes[listed]) << TIME_BITS
        keys += network.times.departs.take(expand(network.first_time[trip], sizes[listed])) + 2 * DAY
        keys <<= self._trip_bits
        keys += np.repeat(trip, sizes[listed])
        keys.sort()
        # A key before the first and one after the last keep every search within bounds.
        self._keys = np.concatenate([[-1], keys, [2**63 - 1]])

        begins = network.times.departs[network.first_time]
        started = np.bincount(listed * HINTS + _hint_slot(begins[trip]), minlength=len(pattern) * HINTS).reshape(
            -1, HINTS
        )
        self._hints = (
            (np.cumsum(started, axis=1) - started).astype(np.min_scalar_type(np.bincount(listed).max())).ravel()
        )
        usual = by_pattern[starts + run_lengths(starts, len(trips)) // 2]
        self._usual_seconds = network.with_trips(usual, -begins[usual]).times.departs

    def nearest(self, call: Array, day: Array, second: Array) -> tuple[Array, Array, Array]:
        """Return each nearest trip, how many seconds after its departure the given time is, and how far off it counts."""
        after, low, high, wanted, is_idle = self._search(call, day, second)
        later, earlier = self._keys.take(np.minimum(after, high)), self._keys.take(np.maximum(after - 1, low))
        found = np.where(later - wanted < wanted - earlier, later, earlier)
        trip, late = self._unpacked(found, wanted)
        return trip, late, np.where(is_idle, NEVER, np.abs(late))

    def next(self, call: Array, day: Array, second: Array) -> tuple[Array, Array, Array]:
        """As `nearest`, for the first trip at or after the time. Where there is none, the day's last is `NEVER` off."""
        after, _, high, wanted, is_idle = self._search(call, day, second)
        trip, late = self._unpacked(self._keys.take(np.minimum(after, high)), wanted)
        return trip, late, np.where(is_idle | (late > 0), NEVER, -late)

    def _search(self, call: Array, day: Array, second: Array) -> tuple[Array, ...]:
        """Find the first departure at or after each time. It starts from a hint, and steps on to the right one."""
        slot = self._network.pattern_of_call.take(call) * self._network.running.shape[1] + day
        sheet = self._sheet.take(slot)
        row = self._row_offset.take(sheet) + call
        low, high = self._ends.take(row), self._ends.take(row + 1)
        wanted = (row << TIME_BITS) + (second + 2 * DAY) << self._trip_bits
        after = low + self._hints.take(sheet * HINTS + _hint_slot(second - self._usual_seconds.take(call)))
        rows = np.flatnonzero((self._keys.take(after - 1) >= wanted) | (self._keys.take(after) < wanted))
        for _ in range(MOST_STEPS):
            after[rows] += np.where(self._keys.take(after[rows]) < wanted[rows], 1, -1)
            rows = rows[
                (self._keys.take(after[rows] - 1) >= wanted[rows]) | (self._keys.take(after[rows]) < wanted[rows])
            ]
        after[rows] = np.searchsorted(self._keys, wanted[rows])
        return after, low, high - 1, wanted, self._is_idle.take(slot)

    def _unpacked(self, found: Array, wanted: Array) -> tuple[Array, Array]:
        return found & (1 << self._trip_bits) - 1, (wanted >> self._trip_bits) - (found >> self._trip_bits)


def _hint_slot(second: Array) -> Array:
    return np.clip(second >> HINT_BITS, 0, HINTS - 1)
