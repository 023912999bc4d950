"""Vehicles that run late, and riders who catch them."""

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, run_lengths
from ..model.calendar import service_day
from ..model.legs import DAY, HOUR
from ..model.network import Network
from ..model.settings import DEFAULTS
from ..network.departures import Departures
from ..network.placing import scattered, seconds_aboard

# For the road and for rail: how late a trip sets off on average, and the most by which it runs slower than scheduled.
LATE_SECONDS, SLOWER = np.array([100, 40]), np.array([0.1, 0.04])
# The most by which traffic moves any one call, and how long a vehicle stands at a stop.
TRAFFIC_SECONDS, DWELL_SECONDS = np.array([20, 5]), 15
# A rider can catch a late vehicle that was due this long ago, and waits no longer than this.
EARLIER_SECONDS, LONGEST_WAIT = 300, HOUR
# A bus is free for another trip this long after it ends one.
TURN_SECONDS = 900


class Vehicles:
    def __init__(self, network: Network) -> None:
        self.network, self._departures = network, Departures(network)
        self._by_rail = network.lines.is_rail[network.patterns.line[network.trips.pattern]].astype(np.int8)
        begins = network.times.departs[network.first_time]
        self.begins_in_day = (begins - DEFAULTS.day_start_hour * HOUR) // DAY == 0
        self.of_trip = np.where(self._by_rail, UNKNOWN, _buses(network))
        self.names = np.char.add("bus-", np.arange(1, self.of_trip.max() + 2).astype(str)).astype(object)

    def catch(self, first: Array, last: Array, time: Array) -> tuple[Array, Array, Array, Array]:
        """Board the next vehicle at each call.

        Return when it leaves, when it reaches `last`, whether it came, and its trip.
        """
        network, day = self.network, service_day(time, DEFAULTS).astype(np.int64)
        second, column = time - day * DAY, network.day_column(day)
        trip, leaves = np.zeros((2, len(time)), np.int64)
        comes, rows, due_from = np.zeros(len(time), bool), np.arange(len(time)), second - EARLIER_SECONDS
        while len(rows):
            trip[rows], early, wait = self._departures.next(first[rows], column[rows], due_from)
            due = due_from - early
            leaves[rows] = self.leaves(trip[rows], day[rows], first[rows])
            comes[rows] = wait <= LONGEST_WAIT
            missed = comes[rows] & (leaves[rows] < second[rows])
            rows, due_from = rows[missed], due[missed] + 1
        # Past the end of a loop, the ride goes on for as long as it is due to.
        around = leaves + seconds_aboard(network, trip, first, last)
        arrives = np.where(
            last > first, np.maximum(self.leaves(trip, day, last) - self.dwell(trip, last), leaves + 1), around
        )
        return day * DAY + leaves, day * DAY + arrives, comes, trip

    def leaves(self, trip: Array, day: Array, call: Array) -> Array:
        """Return the second at which each trip really leaves a call. It sets off late, runs slow, and meets traffic."""
        departs, row = self.network.times.departs, self.network.time_offset[trip] + call
        one, other = np.divmod(scattered(trip * 100_000 + day, 1_000_000), 1000)
        kind, since = self._by_rail[trip], departs[row] - departs[self.network.first_time[trip]]
        late = -LATE_SECONDS[kind] * np.log((one + 0.5) / 1000) + SLOWER[kind] * other / 1000 * since
        # Traffic moves a call by under half of the time to the calls beside it, so they keep their order.
        beside = np.minimum(
            np.abs(departs[row] - departs[row - 1]), np.abs(departs.take(row + 1, mode="clip") - departs[row])
        )
        traffic = np.minimum(TRAFFIC_SECONDS[kind], beside / 5) * (scattered(row * 100_000 + day, 1001) / 500 - 1)
        return departs[row] + (late + traffic).astype(np.int64)

    def dwell(self, trip: Array, call: Array) -> Array:
        """Return how long each trip stands at a call before it leaves."""
        departs, row = self.network.times.departs, self.network.time_offset[trip] + call
        return np.minimum(DWELL_SECONDS, np.abs(departs[row] - departs[row - 1]) // 3)


def _buses(network: Network) -> Array:
    """Give each line enough buses for its busiest time, which take its trips in turn."""
    line, first = network.patterns.line[network.trips.pattern].astype(np.int64), network.first_time
    begins = (network.times.departs[first] - DEFAULTS.day_start_hour * HOUR) % DAY
    length = network.times.arrives[first + network.trip_sizes - 1] - network.times.departs[first]
    # The two copies of a trip of the small hours have one key, and so one bus.
    keys, of_trip = np.unique(((line * 4 * DAY + begins) << 20) + network.trips.pattern, return_inverse=True)
    free = np.zeros(len(keys), np.int64)
    free[of_trip] = line * 4 * DAY + begins + (1 + SLOWER[0]) * length + TURN_SECONDS
    starts = np.flatnonzero(begins_run((keys >> 20) // (4 * DAY)))
    sizes = run_lengths(starts, len(keys))
    fleet = np.maximum.reduceat(np.searchsorted(keys >> 20, free) - np.arange(len(keys)), starts)
    turn = (np.arange(len(keys)) - np.repeat(starts, sizes)) % np.repeat(fleet, sizes)
    return (np.repeat(np.cumsum(fleet) - fleet, sizes) + turn)[of_trip]
