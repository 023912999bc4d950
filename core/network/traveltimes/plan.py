"""Work out which later rows each row of a sweep is the minimum of. The plan is the same for all destinations.

It is cut into *spans* of half an hour. A span numbers its rows afresh: first those that it takes over from the span
after it, then its departures, and then its arrivals. Row 0 reaches nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...base.arrays import (
    UNKNOWN,
    Array,
    Rows,
    begins_run,
    ends_run,
    expand,
    following,
    look_up,
    run_lengths,
    stable_order,
)
from ...base.job import Job
from ...model.legs import DAY
from ...model.network import Network
from .day import first_departures, last_arrivals, whole_minutes
from .minima import Batch, Minima
from .walks import Walks, changes_of, station_points, walks_between

SPAN_MINUTES = 30
# Above this there is no way. With a span's length it must stay under 255, since a row holds bytes.
MOST_MINUTES = 180


@dataclass(frozen=True)
class Minute:
    """The work of one minute.

    `same_minute` pairs arrivals with their trips' next ones, where the timetable has no minute between the two. A minute
    `has_loops` if a change of no minutes leads from one of its arrivals to one of its own departures.
    """

    arrivals: list[Batch]
    same_minute: list[tuple[Array, Array]]
    departures: list[Batch]
    has_loops: bool


@dataclass(frozen=True)
class Span:
    """Half an hour of the plan, from the minute `start`.

    `taken_over` lists the rows of the span after it that it begins with. `waiting` gives, for each minute and station,
    the row of a rider who is ready to board there. `arrival_bounds` has the first row of each minute's arrivals, and
    `station` and `call` describe those rows. `station` is -1 where nobody may alight.
    """

    start: int
    taken_over: Array
    minutes: list[Minute]
    waiting: Array
    arrival_bounds: Array
    station: Array
    call: Array


@dataclass(frozen=True)
class Plan:
    """The spans by their number. `entries` leads from each origin to the stations at which it can board."""

    network: Network
    spans: dict[int, Span]
    entries: Walks
    alighting_points: Array

    @property
    def most_rows(self) -> int:
        return max((int(span.arrival_bounds[-1]) for span in self.spans.values()), default=1)


@dataclass(frozen=True)
class _Calls(Rows):
    """The calls within one span, trip by trip, in minutes from its start. A `run` is a trip on one day."""

    run: Array
    call: Array
    arrives: Array
    departs: Array
    next_arrives: Array


def make_plan(network: Network, origins: Array, spans: Iterable[int], job: Job) -> Plan:
    """Plan the spans with these numbers, for the trips of one day. Span 0 begins at that day's midnight."""
    entries = walks_between(origins, station_points(network, network.calls.boards))
    planner, planned = _Planner(network, entries), dict[int, Span]()
    for number in sorted(spans, reverse=True):
        job.check()
        planned[number] = planner.span(number * SPAN_MINUTES, planned.get(number + 1))
    return Plan(network, planned, entries, station_points(network, network.calls.alights))


class _Planner:
    def __init__(self, network: Network, entries: Walks) -> None:
        self.network, self.stations = network, len(network.platforms)
        # The day repeats, so a trip also runs on the days round it.
        days = np.arange(-3, 2)
        self.trip, self.later = (
            np.tile(np.arange(len(network.trips)), len(days)),
            np.repeat(days * DAY, len(network.trips)),
        )
        self.begins, self.ends = (
            whole_minutes(own(network)[self.trip] + self.later) for own in (first_departures, last_arrivals)
        )
        # For each run, the row of the earliest of its arrivals that have been planned.
        self.aboard = np.zeros(len(self.trip), np.int64)
        self.changes, self.from_next_call = _changes_by_call(network)
        self.change_counts = np.bincount(self.changes.start, minlength=len(network.calls))
        self.first_change = np.cumsum(self.change_counts) - self.change_counts
        # A span looks as far into the next one as the longest walk or change to each station takes.
        reach = np.ones(self.stations, np.int32)
        for walks in (entries, self.changes):
            np.maximum.at(reach, walks.end, walks.minutes)
        self.is_in_reach = np.arange(reach.max())[:, None] < reach

    def span(self, start: int, after: Span | None) -> Span:
        network, calls = self.network, self._calls(start)
        waiting = np.zeros((SPAN_MINUTES + len(self.is_in_reach), self.stations), np.int32)
        taken_over = self._take_over(start, after, waiting)

        leaving = np.flatnonzero((calls.departs < SPAN_MINUTES) & network.calls.boards.take(calls.call))
        cell = calls.departs.take(leaving) * self.stations + network.station_of_call.take(calls.call.take(leaving))
        order = stable_order(cell)
        leaving, is_new = leaving.take(order), begins_run(cell.take(order))
        cell, departure = cell.take(order)[is_new], np.cumsum(is_new) - 1
        departures = Minima(cell // self.stations, SPAN_MINUTES, np.bincount(departure) + 1, len(taken_over))
        waiting.ravel()[cell] = departures.row
        for minute in reversed(range(SPAN_MINUTES)):
            waiting[minute] = np.where(waiting[minute] == 0, waiting[minute + 1], waiting[minute])

        is_arrival = calls.arrives >= 0
        arriving = calls.take(is_arrival)
        owner, connection, loops = self._connections(arriving, waiting)
        counts = np.bincount(owner, minlength=len(arriving)) + 1
        arrivals = Minima(arriving.arrives, SPAN_MINUTES, counts, departures.end)
        row = np.zeros(len(calls), np.int64)
        row[is_arrival] = arrivals.row
        onward = np.where(ends_run(begins_run(calls.run)), self.aboard.take(calls.run), following(row))
        is_first = begins_run(arriving.run)
        self.aboard[arriving.run[is_first]] = arrivals.row[is_first]

        departures.set_first_sources(waiting.take(cell + self.stations))
        departures.set_further_sources(departure, onward.take(leaving))
        is_last_of_minute = ends_run(begins_run(arriving.run, arriving.arrives))
        arrivals.set_first_sources(onward[is_arrival] * is_last_of_minute)
        arrivals.set_further_sources(owner, connection)
        same_minute = _same_minute(arriving.arrives, arrivals.row, is_last_of_minute)
        minutes = list(map(Minute, arrivals.batches, same_minute, departures.batches, loops.tolist()))
        bounds = departures.end + np.append(0, np.cumsum(np.bincount(arriving.arrives, minlength=SPAN_MINUTES)))
        call = arriving.call.take(arrivals.order).astype(np.int32)
        station = np.where(network.calls.alights, network.station_of_call, UNKNOWN).astype(np.int32).take(call)
        return Span(start, taken_over, minutes, waiting, bounds, station, call)

    def _calls(self, start: int) -> _Calls:
        network = self.network
        runs = np.flatnonzero((self.begins < start + SPAN_MINUTES) & (self.ends >= start))
        trip, sizes = self.trip[runs], network.trip_sizes[self.trip[runs]]
        rows, run = expand(network.first_time[trip], sizes), np.repeat(runs, sizes)
        shift = np.repeat((self.later[runs] - 60 * start).astype(np.int32), sizes)
        arrives, departs = (whole_minutes(own.take(rows) + shift) for own in network.times.columns().values())
        kept = np.flatnonzero((arrives < SPAN_MINUTES) & (departs >= 0))
        run = run.take(kept)
        call = rows.take(kept) - network.time_offset.take(self.trip.take(run))
        return _Calls(run, call, arrives.take(kept), departs.take(kept), arrives.take(kept + 1, mode="clip"))

    def _take_over(self, start: int, after: Span | None, waiting: Array) -> Array:
        """Return the rows of the later span that are still needed, and renumber them in `waiting` and `aboard`."""
        self.aboard *= (self.begins < start + SPAN_MINUTES) & bool(after)
        if not after:
            return np.zeros(1, np.int32)
        is_needed = np.zeros(after.arrival_bounds[-1], bool)
        ahead = after.waiting[: len(self.is_in_reach)] * self.is_in_reach
        is_needed[0] = is_needed[self.aboard] = is_needed[ahead] = True
        renumbered = np.cumsum(is_needed) - 1
        self.aboard = renumbered.take(self.aboard)
        waiting[SPAN_MINUTES:] = renumbered.take(ahead)
        return np.flatnonzero(is_needed).astype(np.int32)

    def _connections(self, arriving: _Calls, waiting: Array) -> tuple[Array, Array, Array]:
        """Return the changes worth making, as an arrival and the row that it leads to, and which minutes have loops."""
        counts = self.change_counts.take(arriving.call)
        owner, change = (
            np.repeat(np.arange(len(arriving)), counts),
            expand(self.first_change.take(arriving.call), counts),
        )
        station, minutes = self.changes.end.take(change), self.changes.minutes.take(change)
        ready = arriving.arrives.take(owner) + minutes
        row = waiting.take(ready * self.stations + station)
        # A change is needless if the rider can stay aboard for another stop and still make it. Most are.
        later = arriving.next_arrives.take(owner) + self.from_next_call.take(change)
        as_good = waiting.take(later * self.stations + station, mode="clip") == row
        kept = np.flatnonzero((row != 0) & (later > ready) & ~(as_good & (later < len(waiting))))
        at_once = kept[minutes.take(kept) == 0]
        at_once = at_once[row[at_once] != waiting[ready[at_once] + 1, station[at_once]]]
        return owner.take(kept), row.take(kept), np.bincount(ready[at_once], minlength=SPAN_MINUTES) > 0


def _changes_by_call(network: Network) -> tuple[Walks, Array]:
    """Return the changes from each call, and for each the minutes to the same station from the pattern's next call."""
    by_station, calls = changes_of(network, MOST_MINUTES), np.flatnonzero(network.calls.alights)
    position, walk = by_station.of(network.station_of_call[calls])
    changes = Walks(calls[position], by_station.end[walk].astype(np.int64), by_station.minutes[walk])
    key = changes.start * len(network.platforms) + changes.end
    found = np.searchsorted(key, key + len(network.platforms))
    is_there = look_up(key, found) == key + len(network.platforms)
    is_there &= ~np.isin(changes.start, network.last_call)
    return changes, np.where(is_there, look_up(changes.minutes, found), DAY).astype(np.int64)


def _same_minute(minute: Array, row: Array, is_last_of_minute: Array) -> list[list[tuple[Array, Array]]]:
    """For each minute, pair arrivals with their trips' next ones in that minute, the last pairs of a trip first."""
    lasts, chained = np.flatnonzero(is_last_of_minute), np.flatnonzero(~is_last_of_minute)
    depth = lasts[np.searchsorted(lasts, chained)] - chained
    order = np.lexsort([depth, minute[chained]])
    chained, starts = chained[order], np.flatnonzero(begins_run(minute[chained][order], depth[order]))
    pairs: list[list[tuple[Array, Array]]] = [[] for _ in range(SPAN_MINUTES)]
    for start, size in zip(starts.tolist(), run_lengths(starts, len(chained)).tolist(), strict=True):
        own = chained[start : start + size]
        pairs[minute[own[0]]].append((row[own], row[own + 1]))
    return pairs
