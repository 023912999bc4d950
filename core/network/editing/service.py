"""Change the service of a day's lines. Each function returns a new network."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Array, expand
from ...model.legs import HOUR
from ...model.network import Network, StopTimes
from ..traveltimes.day import first_departures, last_arrivals

# A line is taken not to run during a gap longer than this, so a new headway does not fill it.
BREAK_SECONDS = 2 * HOUR


def vehicle_hours(day: Network) -> float:
    """Return the hours that vehicles spend in service, without layovers and runs to the depot."""
    return float(running_seconds(day).sum() / HOUR)


def running_seconds(day: Network) -> Array:
    return (last_arrivals(day) - first_departures(day)).astype(np.int64)


def mean_kmh(day: Network, trips: Array) -> float:
    metres = (day.call_metres[day.last_call] - day.call_metres[day.first_call])[day.trips.pattern[trips]]
    return float(3.6 * metres.sum() / max(running_seconds(day)[trips].sum(), 1))


def without_trips(day: Network, trips: Array) -> Network:
    return day.with_trips(np.setdiff1d(np.arange(len(day.trips)), trips))


def with_stops_closed(day: Network, platforms: Array) -> Network:
    """Vehicles pass these platforms, or all those of these stations, at the same times as before."""
    is_open = ~(np.isin(day.calls.platform, platforms) | np.isin(day.station_of_call, platforms))
    return replace(
        day, calls=replace(day.calls, boards=day.calls.boards & is_open, alights=day.calls.alights & is_open)
    )


def with_speed(day: Network, trips: Array, factor: float) -> Network:
    """Make these trips so many times as fast. Each still leaves its first stop when it did."""
    sizes = day.trip_sizes[trips]
    rows, begins = expand(day.first_time[trips], sizes), np.repeat(first_departures(day)[trips], sizes)
    times = StopTimes(day.times.arrives.copy(), day.times.departs.copy())
    for column in times.columns().values():
        column[rows] = begins + np.round((column[rows] - begins) / factor)
    return replace(day, times=times)


def with_headway(day: Network, trips: Array, seconds: float) -> Network:
    """Replace these trips of one line by evenly spaced ones, in each direction, over the same hours.

    They are spaced at the station that most of them serve. Each new trip copies the stops and running times of a
    nearby old one, and branches keep their shares of the trips.
    """
    kept = np.setdiff1d(np.arange(len(day.trips)), trips)
    copied, later = [kept], [np.zeros(len(kept), int)]
    while len(trips):
        direction = day.patterns.direction[day.trips.pattern[trips]]
        passing, times = _at_busiest_station(day, trips[direction == direction[0]])
        for spell in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) > BREAK_SECONDS) + 1):
            slots = _slots(times[spell], seconds)
            models = spell[_models(day.trips.pattern[passing[spell]], times[spell], slots)]
            copied.append(passing[models])
            later.append(slots - times[models])
        trips = np.setdiff1d(trips, passing)
    return day.with_trips(np.concatenate(copied), np.concatenate(later))


def _at_busiest_station(day: Network, trips: Array) -> tuple[Array, Array]:
    """Return those of the trips that call at the station which most of them share, and when, in order of time."""
    sizes, stations = day.trip_sizes[trips], len(day.platforms)
    trip, rows = np.repeat(trips, sizes), expand(day.first_time[trips], sizes)
    station = day.station_of_call[rows - day.time_offset[trip]]
    # A loop passes a station twice, and only the first time counts.
    first = np.sort(np.unique(trip * stations + station, return_index=True)[1])
    busiest = station[first][np.bincount(station[first])[station[first]].argmax()]
    calls = first[station[first] == busiest]
    calls = calls[np.argsort(day.times.departs[rows[calls]], kind="stable")]
    return trip[calls], day.times.departs[rows[calls]]


def _slots(times: Array, seconds: float) -> Array:
    """Return even times from the first of `times` on. They do not end before the last, so no late rider is stranded."""
    slots = np.round(np.arange(times[0], times[-1] + 1, seconds)).astype(int)
    return slots if slots[-1] == times[-1] else np.append(slots, times[-1])


def _models(pattern: Array, times: Array, slots: Array) -> Array:
    """Choose an old trip for each slot: the nearest one of the pattern that is furthest behind its share so far."""
    pattern = np.unique(pattern, return_inverse=True)[1]
    nearest = np.abs(slots[:, None] - times).argmin(axis=1)
    behind, models = np.zeros(pattern.max() + 1), []
    for slot, position in zip(slots, nearest, strict=True):
        reach = max(len(behind), len(times) // len(slots))
        nearby = pattern[max(position - reach, 0) : position + reach + 1]
        share = np.bincount(nearby, minlength=len(behind)) / len(nearby)
        behind += share
        # The nearest trip's own pattern is passed over only for one that is a whole trip further behind.
        chosen = np.where(share > 0, behind + (np.arange(len(behind)) == pattern[position]), -np.inf).argmax()
        behind[chosen] -= 1
        models.append(np.where(pattern == chosen, np.abs(times - slot), np.inf).argmin())
    return np.array(models)
