"""Vehicles that run late, and riders who catch them."""

import numpy as np

from ..base.arrays import Array
from ..model.calendar import service_day
from ..model.legs import DAY, HOUR
from ..model.network import Network
from ..model.settings import DEFAULTS
from ..network.departures import Departures
from ..network.placing import scattered, seconds_aboard

# For the road and for rail: how late a trip sets off on average, and the most by which it runs slower than scheduled.
LATE_SECONDS, SLOWER = np.array([100, 40]), np.array([0.1, 0.04])
# A rider can catch a late vehicle that was due this long ago, and waits no longer than this.
EARLIER_SECONDS, LONGEST_WAIT = 300, HOUR


class Vehicles:
    def __init__(self, network: Network) -> None:
        self._network, self._departures = network, Departures(network)
        self._by_rail = network.lines.is_rail[network.patterns.line[network.trips.pattern]].astype(np.int8)

    def catch(self, first: Array, last: Array, time: Array) -> tuple[Array, Array, Array]:
        """Board the next vehicle at each call. Return when it leaves, when it reaches `last`, and whether it came."""
        network, day = self._network, service_day(time, DEFAULTS).astype(np.int64)
        second, column = time - day * DAY, network.day_column(day)
        trip, leaves = np.zeros((2, len(time)), np.int64)
        comes, rows, due_from = np.zeros(len(time), bool), np.arange(len(time)), second - EARLIER_SECONDS
        while len(rows):
            trip[rows], early, wait = self._departures.next(first[rows], column[rows], due_from)
            due = due_from - early
            lateness, pace = self._running(trip[rows], day[rows])
            leaves[rows] = due + lateness + (pace - 1) * (due - network.times.departs[network.first_time[trip[rows]]])
            comes[rows] = wait <= LONGEST_WAIT
            missed = comes[rows] & (leaves[rows] < second[rows])
            rows, due_from = rows[missed], due[missed] + 1
        aboard = seconds_aboard(network, trip, first, last) * self._running(trip, day)[1]
        return day * DAY + leaves, day * DAY + leaves + aboard.astype(np.int64), comes

    def _running(self, trip: Array, day: Array) -> tuple[Array, Array]:
        """How late each trip sets off on its day, and its running time as a multiple of the scheduled."""
        one, other = np.divmod(scattered(trip * 100_000 + day, 1_000_000), 1000)
        kind = self._by_rail[trip]
        return -LATE_SECONDS[kind] * np.log((one + 0.5) / 1000), 1 + SLOWER[kind] * other / 1000
