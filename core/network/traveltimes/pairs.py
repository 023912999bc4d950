"""Travel times for a long list of riders, each with an origin, a destination and a time of their own."""

from dataclasses import dataclass

import numpy as np

from ...base import geodesy
from ...base.arrays import Array, Rows, begins_run, ends_run, pair_key, stable_order
from ...base.job import Job
from ...model.network import Network
from .plan import MOST_MINUTES, SPAN_MINUTES, Plan, make_plan
from .sweep import NEVER, STARTS, Destinations, block_size, median_of, spans_for, sweep
from .walks import Walks, walk_minutes, walks_between

# A block holds the times of at most about so many walks from an origin to a station.
BLOCK_WALKS = 1_000_000


@dataclass(frozen=True)
class Asked(Rows):
    """Journeys to time, between numbered places. `minute` is the usual departure, counted from the day's midnight."""

    origin: Array
    destination: Array
    minute: Array

    @property
    def first_start(self) -> Array:
        return self.minute - STARTS // 2


@dataclass(frozen=True)
class Variants:
    """Lets journeys differ in the lines that they may use. `barred` has a row for each line and a column for each variant."""

    of_journey: Array
    barred: Array


@dataclass(frozen=True)
class Times(Rows):
    """The median and the least of each journey's minutes over its starting minutes. Infinity stands for no way."""

    usual: Array
    quickest: Array


def travel_times(day: Network, places: Array, asked: Asked, job: Job, variants: Variants | None = None) -> Times:
    """Time each journey from every minute of the hour round its departure.

    `day` holds the trips of one day, and `places` the position of each place in three dimensions.
    """
    found = Times(*np.full((2, len(asked)), np.inf, np.float32))
    if not len(asked):
        return found
    variant = variants.of_journey if variants else np.zeros(len(asked), np.int8)
    order, column, first, last = _columns(asked, variant)
    asked, variant = asked.take(order), variant.take(order)
    spans = {span for early, late in set(zip(first, last, strict=True)) for span in range(early, late + 1)}
    plan = make_plan(day, places, spans, job)
    exits = walks_between(places, plan.alighting_points)
    starts = np.append(np.flatnonzero(begins_run(column)), len(asked))

    def time_block(columns: slice) -> None:
        journeys, own = slice(starts[columns.start], starts[columns.stop]), starts[columns]
        position, walk = exits.of(asked.destination[own])
        barred = variants.barred[:, variant[own]] if variants else None
        destinations = Destinations(len(own), Walks(position, exits.end[walk], exits.minutes[walk]), barred)
        rows = np.arange(journeys.start, journeys.stop)
        rows = rows[np.argsort(asked.minute[journeys], kind="stable")]
        block = asked.take(rows)
        times = _times(plan, destinations, block, column[rows] - columns.start, job)
        on_foot = walk_minutes(geodesy.metres_between(places[block.origin], places[block.destination]))
        np.minimum(times, np.minimum(on_foot, NEVER).astype(np.uint8), out=times)
        least = times.min(axis=0)
        found.usual[order[rows]] = median_of(times)
        found.quickest[order[rows]] = np.where(least > MOST_MINUTES, np.inf, least)

    walks = np.cumsum(np.bincount(plan.entries.start, minlength=len(places))[asked.origin])[starts[:-1]]
    job.map(time_block, _blocks(first, last, walks, block_size(plan, len(first), 0, job)))
    return found


def _columns(asked: Asked, variant: Array) -> tuple[Array, Array, Array, Array]:
    """Give a column to each destination for each part of the day in which it is needed. Like parts come together.

    Returns an order of the journeys, the column of each in that order, and each column's first and last span.
    """
    target = pair_key(asked.destination, variant)
    order = stable_order(pair_key(target, asked.minute))
    first, last = spans_for(asked.first_start[order])
    is_new = begins_run(target[order])
    is_new[1:] |= first[1:] > last[:-1]
    first, last = first[is_new], last[ends_run(is_new)]
    # A block is swept from its earliest span to its latest. So columns that begin within two hours come together, in
    # the order of their ends, rising and falling by turns.
    strip = first // 4
    by_time = np.lexsort([np.where(strip % 2, last, -last), strip])
    column = np.argsort(by_time)[np.cumsum(is_new) - 1]
    by_column = stable_order(column)
    return order[by_column], column[by_column], first[by_time], last[by_time]


def _blocks(first: Array, last: Array, walks_before: Array, size: int) -> list[slice]:
    """Cut the columns into blocks. A block's spans must have no gap, or some would not be planned."""
    blocks, start = [], 0
    while start < len(first):
        end = min(start + size, int(np.searchsorted(walks_before, walks_before[start] + BLOCK_WALKS, "right")))
        earliest, latest = np.minimum.accumulate(first[start:end]), np.maximum.accumulate(last[start:end])
        gaps = np.flatnonzero((first[start + 1 : end] > latest[:-1]) | (last[start + 1 : end] < earliest[:-1]))
        blocks.append(slice(start, start + 1 + gaps[0] if len(gaps) else end))
        start = blocks[-1].stop
    return blocks


def _times(plan: Plan, destinations: Destinations, asked: Asked, column: Array, job: Job) -> Array:
    """Return each journey's time by vehicle from each of its starting minutes. The journeys must be sorted by minute."""
    entries = plan.entries
    journey, walk = entries.of(asked.origin)
    first_start, column = asked.first_start.take(journey), column.take(journey)
    cell = entries.minutes.take(walk).astype(np.int64) * len(plan.network.platforms) + entries.end.take(walk)
    # There is a time for each station that a journey may walk to. The median ignores their order, so the starting
    # minutes go round as on a clock.
    by_station = np.empty((STARTS, len(journey)), np.uint8)
    first, last = spans_for(asked.first_start[[0, -1]])
    for span, rows in sweep(plan, destinations, first[0], last[1], job):
        minutes = span.start + np.arange(SPAN_MINUTES)
        bounds = (np.searchsorted(first_start, own, "right").tolist() for own in (minutes - STARTS, minutes))
        for minute, (start, end) in enumerate(zip(*bounds, strict=True)):
            if end > start:
                found = span.waiting[minute:].take(cell[start:end]) * rows.shape[1] + column[start:end]
                np.subtract(rows.take(found), np.uint8(minute), out=by_station[minutes[minute] % STARTS, start:end])

    times = np.full((len(asked), STARTS), NEVER, np.uint8)
    by_station, own = np.ascontiguousarray(by_station.T), np.flatnonzero(begins_run(journey))
    is_last = ends_run(begins_run(journey))
    while len(own):
        times[journey[own]] = np.minimum(times.take(journey[own], 0), by_station.take(own, 0))
        own = own[~is_last[own]] + 1
    return np.ascontiguousarray(times.T)
