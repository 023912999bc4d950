"""Run a plan backwards through time, for one block of destinations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array, expand, stable_order
from ...base.job import Job
from .minima import GATHERED_BYTES, fill
from .plan import MOST_MINUTES, SPAN_MINUTES, Plan, Span
from .walks import Walks

NEVER = 255
# A time is the median over so many starting minutes.
STARTS = 60
# Rows are as long as a block has destinations. Longer ones need fewer calls to NumPy, but the rows of the last few
# minutes should stay in the processor's cache. So a minute's rows take about this many bytes.
MINUTE_BYTES = 2_000_000
BLOCK_DESTINATIONS = (192, 2048)
# Rows are a multiple of this long, which is quicker to gather.
ROW_BYTES = 32
# The share of a job's memory that the rows of all its threads may take.
ROWS_SHARE = 0.25


@dataclass(frozen=True)
class Destinations:
    """A block of destinations. `exits` leads from each, by its position, to the stations within a walk.

    `barred` may say, for each line and destination, that the line must not be used on the way there.
    """

    count: int
    exits: Walks
    barred: Array | None = None


def block_size(plan: Plan, destinations: int, further_bytes: int, job: Job) -> int:
    """Return how many destinations to sweep together, so that memory suffices and all threads get equal work."""
    best = np.clip(MINUTE_BYTES * SPAN_MINUTES // plan.most_rows, *BLOCK_DESTINATIONS)
    room = job.memory_mb * 1e6 * ROWS_SHARE // (job.threads * (plan.most_rows + further_bytes))
    most = max(int(min(best, room)) // ROW_BYTES, 1) * ROW_BYTES
    blocks = job.threads * -(-max(destinations, 1) // (most * job.threads))
    return -(-destinations // (blocks * ROW_BYTES)) * ROW_BYTES


def spans_for(first_start: Array) -> tuple[Array, Array]:
    """Return the numbers of the first and the last span that matter to riders whose starting minutes begin then."""
    return first_start // SPAN_MINUTES, (first_start + STARTS - 1 + MOST_MINUTES) // SPAN_MINUTES


def sweep(plan: Plan, destinations: Destinations, first: int, last: int, job: Job) -> Iterator[tuple[Span, Array]]:
    """Yield each span from the `last` to the `first` with its rows, which hold minutes after the span's start."""
    spans = [plan.spans[number] for number in range(last, first - 1, -1)]
    width = -(-destinations.count // ROW_BYTES) * ROW_BYTES
    rows = np.empty((max(span.arrival_bounds[-1] for span in spans), width), np.uint8)
    exits = _Exits(destinations.exits, len(plan.network.platforms), width)
    barred = None if destinations.barred is None else _Barred(plan, destinations.barred, width)
    for span in spans:
        job.check()
        if span is spans[0]:
            rows[: len(span.taken_over)] = NEVER
        else:
            _take_over(rows, span.taken_over)
        _sweep_span(span, rows, exits.within(span), barred.within(span) if barred else None)
        yield span, rows


def _take_over(rows: Array, needed: Array) -> None:
    """Move the needed rows to the top, and count their minutes from a span earlier. No row moves down, so none is lost."""
    step = GATHERED_BYTES // 4 // rows.shape[1]
    latest = np.full((step, rows.shape[1]), NEVER - SPAN_MINUTES, np.uint8)
    for start in range(0, len(needed), step):
        moved = rows.take(needed[start : start + step], 0)
        np.minimum(moved, latest[: len(moved)], out=moved)
        np.add(moved, np.uint8(SPAN_MINUTES), out=rows[start : start + len(moved)])


def _sweep_span(
    span: Span, rows: Array, exits: list[tuple[Array, Array]], barred: list[tuple[Array, Array]] | None
) -> None:
    cells = rows.ravel()

    def take_minima(number: int) -> None:
        minute, (cell, arrival) = span.minutes[number], exits[number]
        fill(minute.arrivals, rows, rows)
        cells[cell] = np.minimum(cells.take(cell), arrival)
        for earlier, later in minute.same_minute:
            rows[earlier] = np.minimum(rows.take(earlier, 0), rows.take(later, 0))
        if barred:
            rows[barred[number][0]] |= barred[number][1]
        fill(minute.departures, rows, rows)

    for number, minute in reversed(list(enumerate(span.minutes))):
        if not minute.has_loops:
            take_minima(number)
            continue
        # Arrivals and departures depend on each other here, so the minute is repeated until it settles.
        departures = rows[minute.departures[0][0] : minute.departures[-1][0] + minute.departures[-1][1].shape[1]]
        departures[:], earlier = NEVER, np.zeros(0)
        while not np.array_equal(departures, earlier):
            earlier = departures.copy()
            take_minima(number)


class _Exits:
    """Finds the arrivals from which a destination is within a walk."""

    def __init__(self, exits: Walks, stations: int, width: int) -> None:
        self.exits, self.width = exits.take(stable_order(exits.end)), width
        # A further 0 serves the calls at which nobody may alight.
        self.counts = np.bincount(exits.end, minlength=stations + 1)
        self.first, self.has_any = np.cumsum(self.counts) - self.counts, self.counts > 0

    def within(self, span: Span) -> list[tuple[Array, Array]]:
        """For each minute, return the cells of the rows that those walks reach, and when they do."""
        near = np.flatnonzero(self.has_any.take(span.station))
        station = span.station.take(near)
        counts = self.counts.take(station)
        row, walk = np.repeat(near + span.arrival_bounds[0], counts), expand(self.first.take(station), counts)
        bounds = np.searchsorted(row, span.arrival_bounds)
        arrival = np.repeat(np.arange(SPAN_MINUTES), np.diff(bounds)) + self.exits.minutes.take(walk)
        return _by_minute(bounds, row * self.width + self.exits.start.take(walk), arrival.astype(np.uint8))


class _Barred:
    """Finds the arrivals of the lines that some destinations must do without."""

    def __init__(self, plan: Plan, barred: Array, width: int) -> None:
        self.line_of_call = plan.network.patterns.line[plan.network.pattern_of_call]
        self.is_barred_call = barred.any(axis=1)[self.line_of_call]
        self.masks = np.zeros((len(barred), width), np.uint8)
        self.masks[:, : barred.shape[1]] = barred * NEVER

    def within(self, span: Span) -> list[tuple[Array, Array]]:
        """For each minute, return those rows, and for each a row that is `NEVER` at the destinations in question."""
        own = np.flatnonzero(self.is_barred_call.take(span.call))
        row = own + span.arrival_bounds[0]
        return _by_minute(np.searchsorted(row, span.arrival_bounds), row, self.masks[self.line_of_call[span.call[own]]])


def _by_minute(bounds: Array, one: Array, other: Array) -> list[tuple[Array, Array]]:
    return [
        (one[start:end], other[start:end]) for start, end in zip(bounds.tolist(), bounds[1:].tolist(), strict=False)
    ]


def median_of(minutes: Array) -> Array:
    """Return the median along the first axis of `STARTS` times, or infinity where it is no way.

    The lower middle value is found bit by bit, which for bytes is many times quicker than sorting them.
    """

    def count(is_true: Array) -> Array:
        return np.add.reduce(is_true.view(np.uint8), dtype=np.uint8)

    lower = np.zeros(minutes.shape[1:], np.uint8)
    for bit in reversed(range(8)):
        lower |= (count(minutes < (lower | np.uint8(1 << bit))) < STARTS // 2).view(np.uint8) << np.uint8(bit)
    # Bytes wrap round, so this finds the smallest value above the lower one.
    above = lower + np.uint8(1)
    upper = np.where(count(minutes <= lower) > STARTS // 2, lower, np.minimum.reduce(minutes - above) + above)
    return np.where(upper > MOST_MINUTES, np.float32(np.inf), (lower.astype(np.float32) + upper) / 2)
