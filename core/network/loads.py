"""Count the riders aboard each link, and the distinct cards among them, without visiting every link of every ride.

A ride is a few spans of consecutive links. Each span adds 1 where it begins and -1 where it ends, and a running sum
gives the counts.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, expand, following, previous, remainder
from ..model.figures import Cells
from ..model.network import Network
from ..model.periods import HALF_HOURS, Periods
from .placing import Stretches

# Riders are counted in whole parts this small, so that shares of a rider add up alike in any order.
RIDER = 1 << 20
# One number holds a count of cards in its low bits, and the sum of their keys above.
CARD_BITS = 26


@dataclass(frozen=True)
class Counted:
    """Riders and the cards behind them, each an array whose last axis is the group of riders."""

    riders: Array
    marks: Array

    def cells(self, groups: slice | int = slice(None), rows: Array | slice = slice(None)) -> Cells:
        marks = self._summed(self.marks[rows], groups)
        return Cells(marks & (1 << CARD_BITS) - 1, marks >> CARD_BITS)

    def total(self, groups: slice | int = slice(None), rows: Array | slice = slice(None)) -> Array:
        return self._summed(self.riders[rows], groups) / RIDER

    @staticmethod
    def _summed(values: Array, groups: slice | int) -> Array:
        return values[:, groups] if isinstance(groups, int) else sum(values[:, groups].T)


class Spans(NamedTuple):
    """Runs of `size` positions from `start`, each in one row of a table and used by one card."""

    card: Array
    row: Array | int
    start: Array
    size: Array | int


class Cover:
    """Counts riders and distinct cards, by group, over the positions in each row of a table."""

    def __init__(self, rows: int, positions: int, groups: int, longest: int = 1) -> None:
        # Each row has a spare position at its end, where the spans that reach it are taken off again.
        self._width, self._groups = positions + 1, groups
        self._bits = [number.bit_length() for number in (rows - 1, self._width, longest)]
        self._riders, self._marks = np.zeros((2, rows * self._width * groups), np.int64)
        self._lock = threading.Lock()

    def add_riders(self, spans: Spans, group: Array | int, riders: Array | int) -> None:
        self._add(self._riders, spans, group, riders)

    def add_cards(self, spans: Spans, group_of_card: Array, mark_of_card: Array) -> Spans:
        """Count each card once over all that its spans cover. Return spans that cover the same, and never overlap."""
        row_bits, start_bits, size_bits = self._bits
        packed = spans.card.astype(np.int64)
        for bits, part in zip(self._bits, spans[1:], strict=True):
            packed <<= bits
            packed |= part
        packed.sort()
        starts = packed >> size_bits
        packed &= (1 << size_bits) - 1
        packed += starts
        ends = np.maximum.accumulate(packed, out=packed)
        first = np.flatnonzero(starts > previous(ends))
        starts, ends = starts.take(first), ends.take(following(first, len(ends)) - 1)
        row = starts >> start_bits
        joined = Spans(row >> row_bits, row & (1 << row_bits) - 1, starts & (1 << start_bits) - 1, ends - starts)
        self._add(self._marks, joined, group_of_card.take(joined.card), mark_of_card.take(joined.card))
        return joined

    def counted(self) -> Counted:
        """Finish the counts, with the rows end to end. Nothing can be added afterwards."""
        riders, marks = (own.reshape(-1, self._groups) for own in (self._riders, self._marks))
        return Counted(np.cumsum(riders, axis=0, out=riders), np.cumsum(marks, axis=0, out=marks))

    def arrays(self) -> list[Array]:
        return [self._riders, self._marks]

    def restore(self, arrays: Iterator[Array]) -> None:
        self._riders, self._marks = next(arrays), next(arrays)

    def _add(self, sums: Array, spans: Spans, group: Array | int, values: Array | int) -> None:
        begins = (spans.row * self._width + spans.start.astype(np.int64, copy=False)) * self._groups + group
        ends = begins + spans.size * self._groups
        if isinstance(values, int) and len(sums) < 4 * len(begins):
            # Counting is several times faster than adding at positions, unless the table is far longer than the spans.
            change = (np.bincount(begins, minlength=len(sums)) - np.bincount(ends, minlength=len(sums))) * values
            with self._lock:
                sums += change
            return
        values = np.broadcast_to(np.asarray(values, np.int64), len(begins))
        with self._lock:
            np.add.at(sums, begins, values)
            np.subtract.at(sums, ends, values)


class LinkRuns:
    """The runs of calls whose links are numbered one after another."""

    def __init__(self, network: Network) -> None:
        link = network.link_of_call
        is_first = (link != previous(link) + 1) | (previous(link) < 0)
        self._run_of_call = np.cumsum(is_first) - 1
        self._starts = np.append(np.flatnonzero(is_first), len(link))

    def cut(self, first: Array, last: Array) -> tuple[Array | None, Array, Array]:
        """Cut rides between calls into pieces within one run.

        Return each piece's ride, or None if none was cut, and its first and last call.
        """
        run = self._run_of_call.take(first)
        runs = np.where(last > first, self._run_of_call.take(last - 1) - run + 1, 0)
        if (runs == 1).all():
            return None, first, last
        run, ride = expand(run, runs), np.repeat(np.arange(len(runs)), runs)
        return (
            ride,
            np.maximum(first.take(ride), self._starts.take(run)),
            np.minimum(last.take(ride), self._starts.take(run + 1)),
        )


class Loads:
    """Riders on each link by half hour, period and day, with their boardings and alightings.

    Group 0 is the riders who do not commute, and the others are the segments. Half hours and periods tell only those
    two kinds apart. A rider counts in the half hour in which the vehicle is due to enter the link.
    """

    def __init__(self, network: Network, periods: Periods, groups: int) -> None:
        self._network, self._periods = network, periods
        links = len(network.links)
        self.width = links + 1
        self.half_hours, self.periods = (Cover(rows, links, 2, links) for rows in (HALF_HOURS, len(periods.names)))
        self.days, self.lines = Cover(1, links, groups, links), Cover(1, len(network.lines), 2, len(network.lines))
        self.boardings, self.alightings = Cover(1, links, 1), Cover(1, links, 1)
        self.sums = [self.half_hours, self.periods, self.days, self.lines, self.boardings, self.alightings]

        self._runs = LinkRuns(network)
        # For each minute of each trip, the first of its calls that is due then or later.
        minute = network.times.departs // 60
        self._first_minute = minute[network.first_time]
        steps = np.diff(minute, prepend=0)
        steps[network.first_time] = 1
        self._minute_offset = np.cumsum(steps, dtype=np.int64)[network.first_time] - 1 - self._first_minute
        self._row_at_minute = np.repeat(np.arange(len(minute), dtype=np.int32), steps)

    def add(self, stretches: Stretches, card_of_leg: Array, group_of_card: Array, key_of_card: Array) -> None:
        card, marks = card_of_leg.take(stretches.leg), (key_of_card << CARD_BITS) + 1
        commutes = (group_of_card > 0).view(np.int8)
        spans, boardings, alightings = self._add_riders(stretches, card, group_of_card, None)
        spans = self.half_hours.add_cards(spans, commutes, marks)
        spans = self.periods.add_cards(spans._replace(row=self._periods.of_half_hour.take(spans.row)), commutes, marks)
        self.days.add_cards(spans._replace(row=0), group_of_card, marks)
        self.alightings.add_cards(alightings, 0 * commutes, marks)
        boardings = self.boardings.add_cards(boardings, 0 * commutes, marks)
        # A span of boardings can run from one line's last link on to the next line's first.
        line = self._network.links.line
        first, last = line.take(boardings.start), line.take(boardings.start + boardings.size - 1)
        self.lines.add_cards(Spans(boardings.card, 0, first, last - first + 1), commutes, marks)

    def close(self) -> None:
        """Free the timetable's index, which is large. Nothing can be added afterwards."""
        del self._row_at_minute

    def add_shares(self, stretches: Stretches, group_of_leg: Array, riders_of_leg: Array) -> None:
        """Add fractions of riders. They are behind no card, since nobody was seen to ride there."""
        self._add_riders(stretches, stretches.leg, group_of_leg, np.round(riders_of_leg * RIDER).astype(np.int64))

    def _add_riders(
        self, stretches: Stretches, card: Array, group: Array, riders: Array | None
    ) -> tuple[Spans, Spans, Spans]:
        """Add each card's `riders`, or else a whole one. Return the spans ridden, and those of boardings and alightings.

        A boarding is counted on the link that it leads onto, and an alighting on the link before it.
        """

        def weights(spans: Spans) -> Array | int:
            return RIDER if riders is None else riders.take(spans.card)

        spans = self._spans(stretches, card)
        own = group.take(spans.card)
        self.half_hours.add_riders(spans, own > 0, weights(spans))
        self.days.add_riders(spans._replace(row=0), own, weights(spans))
        link, ends = self._network.link_of_call, []
        for cover, call, where in (
            (self.boardings, stretches.first, stretches.boards),
            (self.alightings, stretches.last - 1, stretches.alights),
        ):
            rows = slice(None) if where.all() else where
            ends.append(Spans(card[rows], 0, link.take(call[rows]), 1))
            cover.add_riders(ends[-1], 0, weights(ends[-1]))
        on_line = ends[0]._replace(start=self._network.links.line.take(ends[0].start))
        self.lines.add_riders(on_line, group.take(on_line.card) > 0, weights(on_line))
        return spans, ends[0], ends[1]

    def _spans(self, stretches: Stretches, card: Array) -> Spans:
        """Cut stretches into spans of consecutive links within one half hour, which is their row."""
        network, offset = self._network, self._network.time_offset.take(stretches.trip)
        later = (stretches.shift - self._periods.day_start).astype(np.int32)
        half_hour, final = (
            (network.times.departs.take(offset + call) + later) // 1800
            for call in (stretches.first, stretches.last - 1)
        )
        stretch, first, last = np.arange(len(stretches)), stretches.first, stretches.last.copy()
        pieces = [(stretch, half_hour, first, last)]
        while len(rows := np.flatnonzero(half_hour < final.take(stretch))):
            stretch, half_hour = stretch.take(rows), half_hour.take(rows) + 1
            minute = half_hour * 30 - later.take(stretch) // 60
            first = self._row_at_minute.take(
                self._minute_offset.take(stretches.trip.take(stretch)) + minute
            ) - offset.take(stretch)
            last[rows], last = first, last.take(rows)
            pieces.append((stretch, half_hour, first, last))
        stretch, half_hour, first, last = map(np.concatenate, zip(*pieces, strict=True))

        piece, first, last = self._runs.cut(first, last)
        if piece is not None:
            stretch, half_hour = stretch.take(piece), half_hour.take(piece)
        return Spans(
            card.take(stretch), remainder(half_hour, HALF_HOURS), network.link_of_call.take(first), last - first
        )
