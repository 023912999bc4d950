"""Share out the legs whose exit is unknown, as the known legs from the same line, stop and period are."""

from dataclasses import replace

import numpy as np

from ..base.arrays import UNKNOWN, Array, constant, distinct_values, expand
from ..base.job import Job
from ..base.totals import Totals
from ..model.figures import WEIGHT_PARTS
from ..model.periods import HALF_HOURS, Periods
from .loads import Loads
from .placing import Placer, Requests, scattered

BLOCK_RIDES = 400_000
# What an exit weighs at which no known leg of the line ends, so that a line with no known leg is still loaded.
UNSEEN_EXIT = 1e-3


class Sharing:
    """Collects known and unknown legs from any thread. An *origin* is a service, a recorded direction and a stop."""

    def __init__(self, placer: Placer, periods: Periods, groups: int) -> None:
        self._placer, self._periods, self._groups = placer, periods, groups
        self._stops = len(placer.dataset.stops)
        self._known, self._unknown = Totals(), Totals("weight")
        self.sums = [self._known, self._unknown]

    def add_known(self, requests: Requests) -> None:
        period = self._periods.of_half_hour[self._periods.half_hour(requests.second)]
        key = self._origin(requests) * len(self._periods.names) + period
        self._known.add_without_cards(key * self._stops + requests.destination)

    def add_unknown(self, requests: Requests, group: Array, weight: Array) -> None:
        key = self._origin(requests) * HALF_HOURS + self._periods.half_hour(requests.second)
        self._unknown.add_without_cards(key * self._groups + group, weight)

    def add_to(self, loads: Loads, weighted: Loads | None, job: Job) -> int:
        """Add the unknown legs to the loads, also with their weights, and return how many could not be added."""
        keys, legs = self._unknown.keys(), self._unknown.column("rows")
        weights = self._unknown.column("weight") / WEIGHT_PARTS
        if not len(keys):
            return 0
        origin, half_hour = np.divmod(keys // self._groups, HALF_HOURS)
        start, count, destination, weight = self._exits(origin, self._periods.of_half_hour[half_hour])
        working = self._placer.network.day_column(np.array(self._placer.dataset.calendar.working_days))

        def add(rows: Array) -> int:
            row, exits = np.repeat(rows, count[rows]), expand(start[rows], count[rows])
            # Each share rides on some working day and at some time in its half hour, so that all trips get theirs.
            second = self._periods.day_start + half_hour[row] * 1800 + scattered(keys[row] + exits, 1800)
            day = working[scattered(keys[rows], len(working))][row - rows[0]]
            stretches = self._placer.place(
                replace(self._requests(origin[row]), destination=destination[exits], day=day, second=second)
            )
            placed = np.zeros(len(row))
            placed[stretches.leg] = weight[exits[stretches.leg]]
            total = np.bincount(row - rows[0], placed, len(rows))
            share = placed / np.maximum(total, 1e-12)[row - rows[0]]
            loads.add_shares(stretches, keys[row] % self._groups, legs[row] * share)
            if weighted:
                weighted.add_shares(stretches, 0 * row, weights[row] * share)
            return int(legs[rows][total == 0].sum())

        edges = np.unique(np.cumsum(count) // BLOCK_RIDES, return_index=True)[1][1:]
        return sum(job.map(add, np.split(np.arange(len(keys)), edges)))

    def _exits(self, origin: Array, period: Array) -> tuple[Array, Array, Array, Array]:
        """Return where each origin's list of exits starts and how long it is, and the stops and weights of all lists.

        The list is that of the period's known legs, or else the whole day's, or else the line's.
        """
        periods, known, legs = len(self._periods.names), self._known.keys(), self._known.column("rows")
        by_period, stop = np.divmod(known, self._stops)
        by_day, of_day = np.unique(by_period // periods * self._stops + stop, return_inverse=True)
        unseen = np.setdiff1d(origin, by_day // self._stops)
        onward = self._onward(unseen)
        on_service = Totals("legs")
        on_service.add_without_cards(by_period // periods // (3 * self._stops) * self._stops + stop, legs)
        alighting = on_service.table()["legs"].reindex(
            onward // (3 * self._stops**2) * self._stops + onward % self._stops, fill_value=0
        )
        lists = [
            (origin * periods + period, known, legs),
            (origin, by_day, np.bincount(of_day, legs)),
            (origin, onward, alighting.to_numpy() + UNSEEN_EXIT),
        ]
        start, count = np.zeros((2, len(origin)), np.int64)
        before = 0
        for owner, keys, _ in lists:
            low, high = (np.searchsorted(keys, (owner + step) * self._stops) for step in (0, 1))
            start, count = np.where(count == 0, low + before, start), np.where(count == 0, high - low, count)
            before += len(keys)
        return (
            start,
            count,
            np.concatenate([keys for _, keys, _ in lists]) % self._stops,
            np.concatenate([own for *_, own in lists]),
        )

    def _onward(self, origins: Array) -> Array:
        """Return the sorted pairs of an origin and a stop at which a ride from it could end, each as one number."""
        placer, requests, network = self._placer, self._requests(origins), self._placer.network
        row, call = placer.guesser.onward(requests.service, requests.origin)
        heading = network.patterns.direction[network.pattern_of_call[call]]
        agrees = (requests.direction[row] == UNKNOWN) | (requests.direction[row] == heading)
        row, stop = row[agrees], placer.stop_of_call[call[agrees]]
        by_rail = np.flatnonzero(requests.service == placer.rail)
        stations = np.unique(placer.stop_of_call[network.lines.is_rail[network.patterns.line[network.pattern_of_call]]])
        row, stop = np.append(row, np.repeat(by_rail, len(stations))), np.append(stop, np.tile(stations, len(by_rail)))
        return distinct_values((origins[row] * self._stops + stop)[stop != UNKNOWN])

    def _origin(self, requests: Requests) -> Array:
        return (requests.service.astype(np.int64) * 3 + requests.direction + 1) * self._stops + requests.origin

    def _requests(self, origins: Array) -> Requests:
        service, direction, stop = np.unravel_index(origins, (self._placer.road + 1, 3, self._stops))
        unknown = constant(np.int32(UNKNOWN), len(origins))
        return Requests(service, stop, unknown, unknown, unknown, direction - 1, unknown, service == self._placer.rail)
