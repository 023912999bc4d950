"""Travel times from each of some places to each of others, round one time of day."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ...base.arrays import Array
from ...base.job import Job
from ...model.network import Network
from .minima import Minima, fill
from .plan import SPAN_MINUTES, Span, make_plan
from .sweep import STARTS, Destinations, block_size, median_of, spans_for, sweep
from .walks import Walks, walks_between

T = TypeVar("T")

# Medians are taken for so many pairs at a time, which keeps their times in the processor's cache.
MEDIAN_PAIRS = 8000


class Matrix:
    """The times from some origins, for departures in the hour round a minute. It serves for any destinations."""

    def __init__(self, day: Network, origins: Array, minute: int, job: Job) -> None:
        self.origins, self.job, self.first_start = origins, job, minute - STARTS // 2
        self.first, self.last = map(int, spans_for(np.array(self.first_start)))
        self.plan = make_plan(day, origins, range(self.first, self.last + 1), job)
        self.starts = {}
        for span in self.plan.spans.values():
            offset = self.first_start - span.start
            if minutes := range(max(offset, 0), min(offset + STARTS, SPAN_MINUTES)):
                self.starts[span.start] = _Starts(span, self.plan.entries, len(origins), minutes)

    def medians(self, destinations: Array) -> Array:
        """Return the median times by origin and destination, with infinity for no way."""
        return np.hstack(self.by_blocks(destinations, _medians))

    def by_blocks(self, destinations: Array, use: Callable[[Array], T]) -> list[T]:
        """Call `use` with the times of each block of destinations, and return what it returns.

        The times are bytes, by starting minute, origin and destination. Any above `MOST_MINUTES` means no way.
        """
        size = block_size(self.plan, len(destinations), 2 * STARTS * len(self.origins), self.job)
        blocks = np.split(destinations, range(size, len(destinations), size))
        return self.job.map(lambda block: use(self._times(block)), blocks)

    def _times(self, points: Array) -> Array:
        times = np.empty((STARTS, len(self.origins), len(points)), np.uint8)
        destinations = Destinations(len(points), walks_between(points, self.plan.alighting_points))
        for span, rows in sweep(self.plan, destinations, self.first, self.last, self.job):
            if span.start in self.starts:
                self.starts[span.start].read(rows, times, span.start - self.first_start)
        on_foot = walks_between(self.origins, points)
        by_vehicle = times[:, on_foot.start, on_foot.end]
        times[:, on_foot.start, on_foot.end] = np.minimum(by_vehicle, on_foot.minutes.astype(np.uint8))
        return times


def _medians(times: Array) -> Array:
    step = max(MEDIAN_PAIRS // times.shape[2], 1)
    return np.vstack([median_of(times[:, start : start + step]) for start in range(0, times.shape[1], step)])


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
