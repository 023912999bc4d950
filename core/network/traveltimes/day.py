"""The timetable of one typical working day."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.arrays import Array
from ...model.legs import DAY, HOUR
from ...model.network import Network


def typical_date(network: Network, working_days: Sequence[int]) -> int:
    """Return the first of the working days that share the commonest set of services."""
    running = network.running[:, network.day_column(np.array(working_days))]
    _, first, days = np.unique(running, axis=1, return_index=True, return_counts=True)
    trips = np.bincount(network.trips.service, minlength=len(running)) @ running[:, first]
    # Where every date has services of its own, the one with the middle number of trips is typical.
    return working_days[first[np.lexsort([first, np.abs(trips - np.median(np.repeat(trips, days))), -days])[0]]]


def on_date(network: Network, date: int, day_start_hour: int) -> Network:
    """Keep the trips that begin within one service day. Travel times take that day to repeat."""
    begins = first_departures(network) - day_start_hour * HOUR
    runs = network.running[:, network.day_column(np.array([date]))[0]][network.trips.service]
    day = network.with_trips(np.flatnonzero(runs & (begins >= 0) & (begins < DAY)))
    trips = replace(day.trips, service=np.zeros(len(day.trips), np.int32))
    return replace(day, trips=trips, running=np.ones((1, 7), bool))


def first_departures(network: Network) -> Array:
    return network.times.departs[network.first_time]


def last_arrivals(network: Network) -> Array:
    return network.times.arrives[network.first_time + network.trip_sizes - 1]


def line_of_trip(network: Network) -> Array:
    return network.patterns.line[network.trips.pattern]


def whole_minutes(seconds: Array) -> Array:
    return (seconds + 30) // 60
