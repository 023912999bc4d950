"""Put each leg on its line, direction and trip, or behind gates on the rides of its path."""

from __future__ import annotations

import threading
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array, Rows, begins_run, best_of_runs, constant, is_constant, look_up
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import DAY, GATED_MODES, HOUR, Legs
from ..model.network import TIMETABLE, Network
from .departures import Departures
from .namesakes import Namesakes
from .nearby import Near, calls_near, nearest_of, stations_near
from .paths import Paths
from .ways import WRONG_DIRECTION, CallIndex, WayFinder, Ways

# How far a recorded stop may be from a line's own. Without a timetable, a line's quiet stops are not known.
REACH_METRES, REACH_WITHOUT_TIMETABLE = 400, 1000
# In the metres of walking by which ways are weighed: a stop other than the recorded one, and a second off the timetable.
OTHER_STOP, SECOND_OFF = 1000, 0.5
# A leg is on no scheduled trip if the nearest is farther off than this.
MOST_SECONDS_OFF = HOUR
# From a gate to the platform.
GATE_SECONDS = 60


@dataclass(frozen=True)
class Requests(Rows):
    """Legs in a network's terms. `day` is a column of `Network.running`, and `second` counts from that day's midnight.

    A `service` is a line, or else `Placer.rail` or `Placer.road` for all lines of that kind, or -1. `direction` and
    `trip` are what the records say, or -1. A leg that `is_gated` was timed at a gate, and not on its vehicle.
    """

    service: Array
    origin: Array
    destination: Array
    day: Array
    second: Array
    direction: Array
    trip: Array
    is_gated: Array


@dataclass(frozen=True)
class Stretches(Rows):
    """The parts of legs that are each on one trip, from the call `first` to the call `last`.

    A stretch that no trip serves near its time borrows the nearest, `shift` seconds later. A rider who stays aboard
    at the end of a loop has two stretches, and neither `alights` from the first nor `boards` the second.
    """

    leg: Array
    trip: Array
    first: Array
    last: Array
    shift: Array
    boards: Array
    alights: Array

    def times(self, network: Network) -> tuple[Array, Array]:
        """Return when each stretch is due to begin and to end."""
        offset, times = network.time_offset.take(self.trip), network.times
        return times.departs.take(offset + self.first) + self.shift, times.arrives.take(offset + self.last) + self.shift


class Placer:
    """Places the legs of one dataset on one network. Any number of threads may use it."""

    def __init__(self, network: Network, dataset: Dataset) -> None:
        self.network, self.dataset, stops = network, dataset, dataset.stops
        self._lock = threading.Lock()
        self.rail, self.road = len(network.lines), len(network.lines) + 1
        self.line_of_route = _positions(dataset.routes, network.lines.name)
        self._is_rail = network.lines.is_rail[network.patterns.line]
        self.paths = Paths(network, self._is_rail, self.trips_a_day)

        reach = REACH_METRES if network.source == TIMETABLE else REACH_WITHOUT_TIMETABLE
        stations = stations_near(network, stops, max(reach, dataset.settings.walk_metres))
        close = stations.take(stations.metres <= reach)
        self.stop_of_call = nearest_of(close.target, close.stop, close.metres, len(network.platforms))[
            network.station_of_call
        ]
        on_rail = close.take(self.paths.number_of[close.target] != UNKNOWN)
        self._station_of_stop = nearest_of(
            on_rail.stop, self.paths.number_of[on_rail.target], on_rail.metres, len(stops)
        )
        nearest = nearest_of(close.stop, close.target, close.metres, len(stops))
        self._is_station = look_up(self.paths.number_of, nearest) != UNKNOWN

        boardings, exits = (
            calls_near(network, close, network.calls.boards),
            calls_near(network, stations, network.calls.alights),
        )
        self._exits = exits.take(
            (exits.metres <= dataset.settings.walk_metres) & (self.stop_of_call[exits.target] != UNKNOWN)
        )
        self._stations = stations.take(self.paths.number_of[stations.target] != UNKNOWN)
        self._boardings, self.namesakes = boardings, Namesakes(network, dataset, boardings)
        recorded = self._by_pattern(exits.take(exits.metres <= reach), OTHER_STOP)
        self.finder = WayFinder(network, len(stops), self._by_service(boardings, False), recorded)

    @property
    def departures(self) -> Departures:
        # Without the lock, every thread would build this large index for itself.
        with self._lock:
            return self._departures

    @cached_property
    def _departures(self) -> Departures:
        return Departures(self.network)

    @cached_property
    def trips_a_day(self) -> Array:
        """The share of the working days on which each trip runs."""
        days = self.network.day_column(np.array(self.dataset.calendar.working_days))
        return self.network.running[:, days].mean(axis=1)[self.network.trips.service]

    @cached_property
    def guesser(self) -> WayFinder:
        """Finds ways from exactly the recorded stop, where a line has it, to within a walk of a place."""
        return replace(
            self.finder, boardings=self._by_service(self._boardings, True), exits=self._by_pattern(self._exits, 0)
        )

    def requests(self, legs: Legs) -> Requests:
        dataset, network = self.dataset, self.network
        day = service_day(legs.board_time, dataset.settings)
        second = legs.board_time - day.astype(np.int64) * DAY
        if dataset.tick >= HOUR:
            # A clock of whole hours would put everyone on the hour's first trip.
            second += scattered(legs.board_time + legs.board_stop, dataset.tick)
        named, trip, direction = look_up(self.line_of_route, legs.route), legs.trip, legs.direction
        line = self.namesakes.ridden(named, legs)
        if dataset.directions:
            direction = self._direction_of[line, legs.direction]
        if dataset.trips:
            trip = look_up(self._trip_of, legs.trip)
            pattern = network.patterns.take(network.trips.pattern[trip])
            agrees = (self.namesakes.main_of_line[pattern.line] == named) | (legs.route == UNKNOWN)
            trip = np.where((trip != UNKNOWN) & agrees, trip, UNKNOWN)
            line, direction = (
                np.where(trip == UNKNOWN, *pair) for pair in ((line, pattern.line), (direction, pattern.direction))
            )

        service = look_up(self._service_of_line, line)
        rest = np.flatnonzero(line == UNKNOWN)
        by_gates = look_up(np.isin(dataset.vocabulary("mode"), GATED_MODES), legs.mode, False)
        is_gated, origin, unnamed = by_gates[rest], legs.board_stop[rest], legs.route[rest] == UNKNOWN
        on_rail = np.where(
            is_gated,
            look_up(self._station_of_stop, origin) != UNKNOWN,
            unnamed & look_up(self._is_station, origin, False),
        )
        service[rest] = np.select([on_rail, unnamed & ~is_gated], [self.rail, self.road], UNKNOWN)
        by_gates |= service == self.rail
        second += GATE_SECONDS * by_gates
        return Requests(
            service, legs.board_stop, legs.alight_stop, network.day_column(day), second, direction, trip, by_gates
        )

    def own_trips(self) -> Array:
        """Return the timetable's trip for each of the records', or -1 where several run under that id."""
        network, trip = self.network, self._trip_of
        # A trip of the small hours is there twice, a day apart, and either copy will do.
        begins = (
            pd.Series(network.times.departs[network.first_time] % DAY)
            .groupby(network.trips.trip_id)
            .transform("nunique")
        )
        return np.where(look_up(begins.to_numpy(), trip) == 1, trip, UNKNOWN)

    def serves(self, requests: Requests) -> Array:
        """Return whether each leg's service can be boarded at or near its stop."""
        at_station = (requests.service == self.rail) & (look_up(self._station_of_stop, requests.origin) != UNKNOWN)
        return at_station | self.finder.serves(requests.service, requests.origin)

    def nearest_stop(self, requests: Requests) -> Array:
        """Return the stop of each leg's service that is nearest to where it began, or -1."""
        found = np.where(requests.service == self.rail, look_up(self._exit_by_rail, requests.origin), UNKNOWN)
        leg, call = self.finder.nearest(requests.service, requests.origin)
        found[leg] = self.stop_of_call[call]
        return found

    def changes_unseen(self, service: Array) -> Array:
        """Return whether a leg of each service may end on another line."""
        return look_up(self._changes_unseen, service, False)

    def place(self, requests: Requests) -> Stretches:
        """Return the stretches of the legs that can be placed. A leg with several has them in the order ridden."""
        ways = self.finder.between(requests.service, requests.origin, requests.destination, requests.direction)
        stretches = self._whole(*self._on_trips(ways, requests))
        rest = look_up(self._may_take_path, requests.service, False) & (requests.destination != UNKNOWN)
        rest[ways.ride] = False
        return (
            Stretches.joined([stretches, *self._along_paths(requests, np.flatnonzero(rest))])
            if rest.any()
            else stretches
        )

    def exit_near(self, requests: Requests) -> Array:
        """Return the stop at which each leg would best leave its vehicle for its destination, or -1 if none is a walk away."""
        found = np.full(len(requests), UNKNOWN, np.int32)
        anywhere = self.changes_unseen(requests.service)
        found[anywhere] = look_up(self._exit_by_rail, requests.destination[anywhere])
        ways = self.guesser.between(
            np.where(anywhere, UNKNOWN, requests.service), requests.origin, requests.destination, requests.direction
        )
        ways = ways.take(ways.cost < WRONG_DIRECTION)
        found[ways.ride] = self.stop_of_call.take(ways.last)
        # The timetable is needed only where a leg's ways end at different stops.
        unsure = np.zeros(len(requests), bool)
        unsure[ways.ride[found.take(ways.ride) != self.stop_of_call.take(ways.last)]] = True
        best = self._on_trips(ways.take(unsure.take(ways.ride)), requests)[0]
        found[best.ride] = self.stop_of_call.take(best.last)
        return found

    def seconds_taken(self, requests: Requests) -> Array:
        """Return how long each leg takes by the timetable, or -1. Behind gates that includes the waits."""
        stretches = self.place(requests)
        departs, arrives = stretches.times(self.network)
        begins = np.where(requests.is_gated, requests.second - GATE_SECONDS, 4 * DAY)
        ends = np.full(len(requests), UNKNOWN)
        np.minimum.at(begins, stretches.leg, departs)
        np.maximum.at(ends, stretches.leg, arrives)
        return np.where(ends == UNKNOWN, UNKNOWN, ends - begins)

    def _on_trips(self, ways: Ways, requests: Requests) -> tuple[Ways, Array, Array]:
        """Choose each leg's way by the trip that is nearest in time. Return those ways, their trips and their shifts."""
        network, second = self.network, requests.second.take(ways.ride)
        trip, late, off = self.departures.nearest(ways.first, requests.day.take(ways.ride), second)
        gated = np.flatnonzero(requests.is_gated.take(ways.ride))
        trip[gated], late[gated], off[gated] = self.departures.next(
            ways.first[gated], requests.day[ways.ride[gated]], second[gated]
        )
        score = ways.cost + SECOND_OFF * off
        if not is_constant(requests.trip):
            named = requests.trip.take(ways.ride)
            rows = np.flatnonzero(
                (named != UNKNOWN) & (network.trips.pattern[named] == network.pattern_of_call[ways.first])
            )
            score[rows] -= WRONG_DIRECTION
            own_late = second[rows] - network.times.departs[network.time_offset[named[rows]] + ways.first[rows]]
            # Trips that a feed gives by their frequency share an id, which then tells only the pattern.
            rows = rows[self._has_own_id[named[rows]] & (np.abs(own_late) <= MOST_SECONDS_OFF)]
            trip[rows], off[rows] = named[rows], 0
        if begins_run(ways.ride).all():
            return ways, trip, _shift(late, off)
        best = best_of_runs(ways.ride, -score)
        return ways.take(best), trip.take(best), _shift(late.take(best), off.take(best))

    def _along_paths(self, requests: Requests, legs: Array) -> list[Stretches]:
        ends = [self._station_of_stop[stops[legs]] for stops in (requests.origin, requests.destination)]
        known = (np.minimum(*ends) != UNKNOWN) & (ends[0] != ends[1]) & (requests.origin[legs] != UNKNOWN)
        legs, network, turns = legs[known], self.network, []
        second = requests.second[legs]
        for steps in self.paths.between(ends[0][known], ends[1][known], second):
            ways = self.paths.finder.between(np.zeros(len(steps), int), steps.start, steps.end)
            path = steps.path[ways.ride]
            ready = second[path] + steps.change[ways.ride]
            trip, late, off = self.departures.next(ways.first, requests.day[legs[path]], ready)
            best = best_of_runs(ways.ride, -(off + seconds_aboard(network, trip, ways.first, ways.last)))
            ways, path, trip, shift = ways.take(best), path[best], trip[best], _shift(late[best], off[best])
            second[path] = ready[best] - late[best] + shift + seconds_aboard(network, trip, ways.first, ways.last)
            turns.append(self._whole(replace(ways, ride=legs[path]), trip, shift))
        return turns

    def _whole(self, ways: Ways, trip: Array, shift: Array) -> Stretches:
        """Turn chosen ways into stretches, cutting in two those that pass the end of a loop."""
        network, around = self.network, ways.last < ways.first
        stretches = Stretches(ways.ride, trip, ways.first, ways.last, shift, constant(True, len(ways)), ~around)
        if not around.any():
            return stretches
        second = stretches.take(around)
        start, end = (calls[network.pattern_of_call[second.first]] for calls in (network.first_call, network.last_call))
        lap = seconds_aboard(network, second.trip, start, end) // 60 * 60
        second = replace(second, first=start, shift=second.shift + lap, boards=second.alights, alights=second.boards)
        last = ways.last.copy()
        last[around] = end
        return Stretches.joined([replace(stretches, last=last), second])

    def _by_service(self, near: Near, strictly: bool) -> CallIndex:
        """Index calls by line and stop, and those off the rails under `road` too. Keep `strictly` a stop's own, if it has any."""
        pattern = self.network.pattern_of_call[near.target]
        on_road = near.take(~self._is_rail[pattern])
        service = np.append(self.network.patterns.line[pattern], np.full(len(on_road), self.road))
        near = Near.joined([near, on_road])
        key = service.astype(np.int64) * len(self.dataset.stops) + near.stop
        kept = (near.metres == 0) | ~np.isin(key, key[near.metres == 0]) if strictly else slice(None)
        return CallIndex(key[kept], near.target[kept], (near.metres + OTHER_STOP * (near.metres > 0))[kept])

    def _by_pattern(self, near: Near, other_stop: float) -> CallIndex:
        key = self.network.pattern_of_call[near.target].astype(np.int64) * len(self.dataset.stops) + near.stop
        return CallIndex(key, near.target, near.metres + other_stop * (near.metres > 0))

    @cached_property
    def _ends_on_line(self) -> Array:
        return np.array(self.network.fit.ends_on_line or [UNKNOWN] * self.rail)

    @cached_property
    def _service_of_line(self) -> Array:
        return np.where(self.network.lines.is_rail & (self._ends_on_line == 0), self.rail, np.arange(self.rail))

    @cached_property
    def _may_take_path(self) -> Array:
        return np.append(self.network.lines.is_rail, [True, False])

    @cached_property
    def _changes_unseen(self) -> Array:
        return np.append(self.network.lines.is_rail & (self._ends_on_line != 1), [True, False])

    @cached_property
    def _exit_by_rail(self) -> Array:
        """For each stop, the records' stop of the nearest station within a walk."""
        stop_of_station = np.full(len(self.network.platforms), UNKNOWN)
        stop_of_station[self.network.station_of_call] = self.stop_of_call
        near = replace(self._stations, target=stop_of_station[self._stations.target])
        near = near.take((near.target != UNKNOWN) & (near.metres <= self.dataset.settings.walk_metres))
        return nearest_of(near.stop, near.target, near.metres, len(self.dataset.stops))

    @cached_property
    def _direction_of(self) -> Array:
        """The direction that each of the records' words means on each line. The last row and column serve the code -1."""
        known = pd.DataFrame.from_dict(self.network.fit.directions, "index")
        known = known.reindex(index=[*self.network.lines.name, None], columns=[*self.dataset.directions, None])
        return known.fillna(UNKNOWN).to_numpy(np.int8)

    @cached_property
    def _trip_of(self) -> Array:
        return _positions(self.dataset.trips, self.network.trips.trip_id)

    @cached_property
    def _has_own_id(self) -> Array:
        return ~pd.Index(self.network.trips.trip_id, dtype=object).duplicated(keep=False)


def seconds_aboard(network: Network, trip: Array, first: Array, last: Array) -> Array:
    times, offset, start = network.times, network.time_offset[trip], network.first_time[trip]
    lap = times.arrives[start + network.trip_sizes[trip] - 1] - times.departs[start]
    return times.arrives[offset + last] - times.departs[offset + first] + lap * (last < first)


def scattered(seed: Array, limit: int) -> Array:
    """Return numbers from 0 to under `limit` that look random, and depend only on their seeds."""
    return (pd.util.hash_array(seed.astype(np.int64)) % np.uint64(limit)).astype(np.int64)


def _shift(late: Array, off: Array) -> Array:
    return np.where(off > MOST_SECONDS_OFF, late // 60 * 60, 0)


def _positions(names: list[str], among: Array) -> Array:
    """Return the first position of each name among others, or -1."""
    first = pd.Series(np.arange(len(among), dtype=np.int32), pd.Index(among, dtype=object))
    return (
        first[~first.index.duplicated()].reindex(pd.Index(names, dtype=object), fill_value=UNKNOWN).to_numpy(np.int32)
    )
