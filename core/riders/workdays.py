"""The journeys of working days, with each day's first and last marked."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array, Tally, begins_run, ends_run, tally
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import DAY, HOUR, Journeys


@dataclass(frozen=True)
class Workdays:
    """The journeys on working days, with each day's first and last marked.

    `rows` gives their positions among all journeys, and `second` their departures in seconds after the day's midnight.
    """

    journeys: Journeys
    rows: Array
    day: Array
    second: Array
    opens_day: Array
    is_first: Array
    is_last: Array
    origin_group: Array
    destination_group: Array

    def home_ends(self, cards: int) -> Tally:
        """Count, for each card, the stop groups where its days' first journeys begin and their last journeys end."""
        return self._ends(self.origin_group, self.destination_group, cards)

    def away_ends(self, cards: int) -> Tally:
        return self._ends(self.destination_group, self.origin_group, cards)

    def _ends(self, of_first: Array, of_last: Array, cards: int) -> Tally:
        value = np.where(self.is_first, of_first, of_last)
        return tally(self.journeys.card, value, cards, self.is_first | self.is_last)


def working_journeys(journeys: Journeys, dataset: Dataset) -> Workdays:
    day = service_day(journeys.depart_time, dataset.settings)
    rows = np.flatnonzero(dataset.calendar.index(day) >= 0)
    journeys, day = journeys.take(rows), day[rows]
    second = (journeys.depart_time - day.astype(np.int64) * DAY).astype(np.int32)
    opens = begins_run(journeys.card, day)
    closes = ends_run(opens)
    # A day's only journey is a first or a last by its hour, and never both.
    morning = second < dataset.settings.morning_end_hour * HOUR
    is_first, is_last = opens & (~closes | morning), closes & (~opens | ~morning)
    groups = dataset.stops.group_of(journeys.origin), dataset.stops.group_of(journeys.destination)
    return Workdays(journeys, rows, day, second, opens, is_first, is_last, *groups)
