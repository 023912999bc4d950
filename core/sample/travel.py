"""A month of the made-up riders' trips, and the rides that those take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import UNKNOWN, Array, pair_key, previous, stable_order
from ..base.partitions import Columns, concatenate, take
from ..model.calendar import weekday
from ..model.legs import DAY, HOUR
from .landuse import LandUse
from .network import BLOCK_METRES, EAST_WEST, METRO, NORTH_SOUTH, Network, is_metro
from .people import Pattern, People, choose_weekdays, destinations

# The chances of walking to the next junction's stop, of setting off for home from somewhere else, and of
# taking another route than the usual.
OTHER_STOP, STOP_OFF, OTHER_WAY = 0.06, 0.05, 0.5
METRES_PER_SECOND = np.array([5.0, 6.0, 9.5])


@dataclass(frozen=True)
class Month:
    days: Array
    is_working: Array


@dataclass(frozen=True)
class Travel:
    network: Network
    land: LandUse
    patterns: Sequence[Pattern]
    month: Month
    rng: np.random.Generator

    def rides(self, people: People) -> Columns:
        """A row a ride, with `person`, `route`, both stops, both times, and whether it `sets_off` on a trip."""
        day_of_week = np.minimum(weekday(self.month.days), 4)
        week = np.cumsum(weekday(self.month.days) == 0)
        plans = [
            np.where(people.rotates[:, None], choose_weekdays(people.days_a_week, self.rng), people.weekdays)
            for _ in range(week[-1] + 1)
        ]
        works = np.array(plans)[week, :, day_of_week].T & self.month.is_working
        works &= self._chance(people.attendance[:, None], works.shape)
        has_job = people.days_a_week[:, None] > 0
        goes_out = ~works & self._chance(people.outings[:, None] * np.where(has_job, 0.7, 1), works.shape)
        # Everyone on the agency's books rode at least once.
        idle = np.flatnonzero(~(works | goes_out)[:, self.month.is_working].any(axis=1))
        goes_out[idle, self.rng.choice(np.flatnonzero(self.month.is_working), len(idle))] = True
        commutes = self._workdays(people, *np.nonzero(works))
        trips = concatenate([*commutes, *self._outings(people, *np.nonzero(goes_out))])
        trips = take(trips, np.flatnonzero(trips["origin"] != trips["destination"]))
        return self._ride(take(trips, stable_order(pair_key(trips["person"], trips["time"]))), people)

    def _workdays(self, people: People, person: Array, day: Array) -> list[Columns]:
        out, back, errands = (
            np.array([getattr(one, name) for one in self.patterns])[people.pattern[person]]
            for name in ("out", "back", "errands")
        )
        home, work = people.home[person], people.work[person]
        leaves = self.rng.normal(people.out_hour[person], out[:, 2])
        returns = np.maximum(self.rng.normal(people.back_hour[person], back[:, 2]), leaves + 2.5)
        other = destinations(work, self.land.outings, np.full(len(work), 0.3), self.network, self.rng)
        has_errand = self._chance(errands)
        evening_origin = np.where(has_errand | self._chance(STOP_OFF, len(work)), other, self._near(work))
        return [
            self._trips(person, day, leaves, self._near(home), self._near(work), self._chance(out[:, 3])),
            self._trips(person, day, np.maximum(returns - 2, leaves + 1.5), work, other, has_errand),
            self._trips(person, day, returns, evening_origin, self._near(home), self._chance(back[:, 3])),
        ]

    def _outings(self, people: People, person: Array, day: Array) -> list[Columns]:
        count = len(person)
        home, reach = people.home[person], np.full(count, 0.6)
        anywhere, second = (destinations(home, self.land.outings, reach, self.network, self.rng) for _ in range(2))
        place = np.where(self._chance(people.loyalty[person]), people.haunt[person], anywhere)
        leaves = np.clip(self.rng.normal(people.outing_hour[person], 1.8), 5.5, 20)
        returns = np.minimum(leaves + 1.2 + self.rng.gamma(2, 1.6, count), 24.5)
        goes_on, goes = self._chance(0.1, count), self._chance(0.8, count)
        out = self._trips(person, day, leaves, self._near(home), place, goes)
        onward = self._trips(person, day, (leaves + returns) / 2, place, second, goes_on)
        last = np.where(goes_on, second, self._near(place))
        back = self._trips(person, day, returns, last, self._near(home), ~goes | self._chance(0.62, count))
        return [out, onward, back]

    def _trips(self, person: Array, day: Array, hour: Array, origin: Array, destination: Array, made: Array) -> Columns:
        time = self.month.days[day] * DAY + (hour * HOUR).astype(np.int64)
        trips = {"person": person, "time": time, "origin": origin, "destination": destination}
        return take(trips, np.flatnonzero(made))

    def _ride(self, trips: Columns, people: People) -> Columns:
        network, count = self.network, len(trips["time"])
        origin, destination = trips["origin"], trips["destination"]
        way = np.where(self._chance(OTHER_WAY, count), self.rng.integers(0, 4, count), people.way[trips["person"]])
        # The way back turns at the same corner as the way there.
        near, far = np.minimum(origin, destination), np.maximum(origin, destination)
        corners = [
            network.junction(network.column[one], network.row[other]) for one, other in ((near, far), (far, near))
        ]
        corner = np.where((corners[0] == UNKNOWN) | ((way % 2 == 1) & (corners[1] != UNKNOWN)), corners[1], corners[0])
        corner = np.where((corner == origin) | (corner == destination), destination, corner)
        first = self._leg(origin, corner, way // 2)
        second = self._leg(corner, destination, way // 2)
        changes = corner != destination
        second_starts = first["seconds"] + self.rng.integers(90, 600, count)
        ends = trips["time"] + np.where(changes, second_starts + second["seconds"], first["seconds"])
        # Nobody sets off before they have arrived.
        apart = trips["person"] * 10**10
        free = trips["time"] + apart > previous(np.maximum.accumulate(ends + apart)) + 300
        first |= {"sets_off": np.ones(count, bool), "person": trips["person"], "board_time": trips["time"]}
        second_time = trips["time"] + second_starts
        second |= {"sets_off": np.zeros(count, bool), "person": trips["person"], "board_time": second_time}
        rides = concatenate([take(first, np.flatnonzero(free)), take(second, np.flatnonzero(free & changes))])
        return rides | {"alight_time": rides["board_time"] + rides.pop("seconds")}

    def _leg(self, origin: Array, destination: Array, bus_service: Array) -> Columns:
        network = self.network
        direction = np.where(network.row[origin] == network.row[destination], EAST_WEST, NORTH_SOUTH)
        street = np.where(direction == EAST_WEST, network.row[origin], network.column[origin])
        by_metro = is_metro(street) & network.has_station[origin] & network.has_station[destination]
        service, kind = np.where(by_metro, METRO, bus_service), np.where(by_metro, METRO, direction)
        blocks = sum(np.abs(axis[origin] - axis[destination]) for axis in (network.row, network.column))
        seconds = 60 + blocks * BLOCK_METRES / METRES_PER_SECOND[service] * self.rng.lognormal(0, 0.1, len(origin))
        return {
            "route": network.route_code(direction, street, service),
            "board_stop": 3 * origin + kind,
            "alight_stop": 3 * destination + kind,
            "seconds": np.minimum(seconds, 3 * HOUR).astype(np.int64),
        }

    def _near(self, junction: Array) -> Array:
        """Mostly the junction itself, and now and then one beside it."""
        rows = np.flatnonzero(self._chance(OTHER_STOP, len(junction)))
        east, north = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])[self.rng.integers(0, 4, len(rows))].T
        column, row = self.network.column[junction[rows]], self.network.row[junction[rows]]
        beside = self.network.junction(column + east, row + north)
        moved = junction.copy()
        moved[rows[beside != UNKNOWN]] = beside[beside != UNKNOWN]
        return moved

    def _chance(self, chance: float | Array, shape: int | tuple[int, ...] | None = None) -> Array:
        return self.rng.random(np.shape(chance) if shape is None else shape) < chance
