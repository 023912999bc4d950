"""Travel times from each of some places to each of others, round one time of day."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ...base.arrays import Array
from ...base.job import Job
from ...model.network import Network
from .minima import Minima, fill
from .plan import SPAN_MINUTES, Plan, Span, make_plan
from .sweep import STARTS, Destinations, block_size, median_of, spans_for, sweep
from .walks import Walks, walks_between

T = TypeVar("T")

# Medians are taken for so many pairs at a time, which keeps their times in the processor's cache.
MEDIAN_PAIRS = 8000


def plan_round(day: Network, minute: int, job: Job) -> Plan:
    """Plan the part of the day that matters to departures in the hour round a minute."""
    first, last = spans_for(np.array(minute - STARTS // 2))
    return make_plan(day, range(first, last + 1), job)


def by_blocks(
    plan: Plan, origins: Array, destinations: Array, minute: int, use: Callable[[slice, Array], T], job: Job
) -> list[T]:
    """Call `use` with each block of destinations and its times, and return what it returns.

    The times are bytes, by starting minute, origin and destination. Any above `MOST_MINUTES` means no way.
    """
    first_start = minute - STARTS // 2
    first, last = map(int, spans_for(np.array(first_start)))
    entries = walks_between(origins, plan.boarding_points)
    starts = {
        span.start: _Starts(span, entries, len(origins), minutes)
        for span in plan.spans.values()
        if (minutes := range(max(first_start - span.start, 0), min(first_start + STARTS - span.start, SPAN_MINUTES)))
    }

    def time_block(block: slice) -> T:
        points = destinations[block]
        times = np.empty((STARTS, len(origins), len(points)), np.uint8)
        own = Destinations(len(points), walks_between(points, plan.alighting_points))
        for span, rows in sweep(plan, own, first, last, job):
            if span.start in starts:
                starts[span.start].read(rows, times, span.start - first_start)
        on_foot = walks_between(origins, points)
        by_vehicle = times[:, on_foot.start, on_foot.end]
        times[:, on_foot.start, on_foot.end] = np.minimum(by_vehicle, on_foot.minutes.astype(np.uint8))
        return use(block, times)

    size = block_size(len(destinations), plan.most_rows + 2 * STARTS * len(origins), job)
    return job.map(time_block, [slice(start, start + size) for start in range(0, len(destinations), size)])


def medians(times: Array) -> Array:
    """Return a block's median times by origin and destination, with infinity for no way."""
    step = max(MEDIAN_PAIRS // times.shape[2], 1)
    return np.vstack([median_of(times[:, start : start + step]) for start in range(0, times.shape[1], step)])


def travel_matrix(plan: Plan, origins: Array, destinations: Array, minute: int, job: Job) -> Array:
    return np.hstack(by_blocks(plan, origins, destinations, minute, lambda _, times: medians(times), job))


class _Starts:
    """Reads one span's times for all origins. From one minute to the one before, only new departures can improve them."""

    def __init__(self, span: Span, entries: Walks, origins: int, minutes: range) -> None:
        rows = span.waiting[np.array(minutes)[:, None] + entries.minutes, entries.end]
        is_new = rows != 0
        is_new[:-1] &= rows[:-1] != rows[1:]
        minute, walk = np.nonzero(is_new)
        owner = minute * origins + entries.start[walk]
        counts = np.bincount(owner, minlength=len(minutes) * origins)
        group = np.repeat(np.arange(len(minutes)), origins)
        minima = Minima(group, len(minutes), counts + 1, 0)
        minima.set_further_sources(owner, rows[minute, walk])
        self.minutes, self.batches, self.row = minutes, minima.batches, minima.row.reshape(len(minutes), origins)

    def read(self, rows: Array, times: Array, offset: int) -> None:
        """Put the times into `times`, in which the span's first minute has the position `offset`."""
        found, best = np.empty((self.row.size, rows.shape[1]), np.uint8), rows.take(np.zeros_like(self.row[0]), 0)
        for position, minute in reversed(list(enumerate(self.minutes))):
            fill(self.batches[position], rows, found)
            np.minimum(best, found.take(self.row[position], 0), out=best)
            np.subtract(best[:, : times.shape[2]], np.uint8(minute), out=times[offset + minute])
