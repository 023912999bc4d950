"""A month of the made-up riders' trips, and the rides that those take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array, begins_run, pair_key, previous, stable_order
from ..base.partitions import Columns, concatenate, take
from ..model.calendar import weekday
from ..model.legs import DAY, HOUR
from .people import Pattern, People, choose_weekdays
from .town import Town

# The chances of walking to the next junction's stop, of setting off for home from somewhere else, and of
# taking another route than the usual.
OTHER_STOP, STOP_OFF, OTHER_WAY = 0.06, 0.05, 0.5


@dataclass(frozen=True)
class Month:
    days: Array
    is_working: Array


@dataclass(frozen=True)
class Travel:
    town: Town
    patterns: Sequence[Pattern]
    month: Month
    rng: np.random.Generator

    def rides(self, people: People) -> tuple[Columns, Columns]:
        """Return the legs, with `person`, `route`, both stops, both times, and whether each `sets_off` on a trip.

        Also return the stretches that were ridden, each with its `first` and `last` call and its leg's `time`.
        """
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
        other = self.town.destinations(work, self.town.land.outings, np.full(len(work), 0.3), self.rng)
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
        anywhere, second = (self.town.destinations(home, self.town.land.outings, reach, self.rng) for _ in range(2))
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

    def _ride(self, trips: Columns, people: People) -> tuple[Columns, Columns]:
        count = len(trips["time"])
        way = np.where(self._chance(OTHER_WAY, count), self.rng.integers(0, 4, count), people.way[trips["person"]])
        legs, stretches = self.town.ride(trips, way, self.rng)
        trip = legs.pop("trip")
        begins, ends = trips["time"] + DAY, np.zeros(count, np.int64)
        np.minimum.at(begins, trip, legs["board_time"])
        np.maximum.at(ends, trip, legs["alight_time"])
        # Nobody sets off before they have arrived.
        apart = trips["person"] * 10**10
        is_made = (begins + apart > previous(np.maximum.accumulate(ends + apart)) + 300)[trip]
        legs |= {"person": trips["person"][trip], "sets_off": legs["board_time"] == begins[trip]}
        ridden, first = legs.pop("ridden"), stretches["first"][begins_run(stretches["leg"])]
        legs |= {"vehicle": self.town.vehicles.of_trip[ridden], "dwell": self.town.vehicles.dwell(ridden, first)}
        stretches["time"] = legs["board_time"][stretches["leg"]]
        return take(legs, is_made), take(stretches, is_made[stretches.pop("leg")])

    def _near(self, place: Array) -> Array:
        """Mostly the place itself, and now and then one beside it."""
        rows = np.flatnonzero(self._chance(OTHER_STOP, len(place)))
        moved = place.copy()
        moved[rows] = self.town.beside(place[rows], self.rng)
        return moved

    def _chance(self, chance: float | Array, shape: int | tuple[int, ...] | None = None) -> Array:
        return self.rng.random(np.shape(chance) if shape is None else shape) < chance
