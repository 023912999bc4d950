"""Count the riders aboard each link, and the distinct cards among them, without visiting every link of every ride.

A ride is a few spans of consecutive links. Each span adds 1 where it begins and -1 where it ends, and a running sum
gives the counts.
"""

import threading
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array, begins_run, expand, following, previous, run_lengths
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


class Cover:
    """Counts the riders and the distinct cards over each of some positions, by group, from spans of positions."""

    def __init__(self, positions: int, groups: int, longest: int = 1) -> None:
        self._groups, self._bits = groups, ((positions + 1).bit_length(), longest.bit_length())
        self._riders, self._marks = np.zeros((2, (positions + 1) * groups), np.int64)
        self._lock = threading.Lock()

    def distinct(self, card: Array, start: Array, size: Array | int) -> tuple[Array, Array, Array, Array]:
        """Return the distinct spans, sorted by card and start, and how often each occurs."""
        start_bits, size_bits = self._bits
        packed = (card.astype(np.int64) << start_bits | start) << size_bits | size
        packed.sort()
        first = np.flatnonzero(begins_run(packed))
        packed, repeats = packed.take(first), run_lengths(first, len(packed))
        size, packed = packed & (1 << size_bits) - 1, packed >> size_bits
        return packed >> start_bits, packed & (1 << start_bits) - 1, size, repeats

    def add_riders(self, start: Array, size: Array | int, group: Array, riders: Array) -> None:
        self._add(self._riders, start, size, group, riders)

    def add_cards(
        self, card: Array, start: Array, size: Array, group: Array, marks: Array
    ) -> tuple[Array, Array, Array]:
        """Count each card once over all that its `distinct` spans cover. Return spans that cover the same, and never overlap."""
        offset = card << self._bits[0]
        ends = np.maximum.accumulate(offset + start + size)
        first = np.flatnonzero(offset + start > previous(ends))
        card, start = card.take(first), start.take(first)
        size = ends.take(following(first, len(ends)) - 1) - offset.take(first) - start
        self._add(self._marks, start, size, group.take(card), marks.take(card))
        return card, start, size

    def counted(self) -> Counted:
        """Finish the counts. Nothing can be added afterwards."""
        riders, marks = (own.reshape(-1, self._groups) for own in (self._riders, self._marks))
        return Counted(np.cumsum(riders, axis=0, out=riders)[:-1], np.cumsum(marks, axis=0, out=marks)[:-1])

    def _add(self, sums: Array, start: Array, size: Array | int, group: Array, values: Array) -> None:
        begins = start * self._groups + group
        ends = begins + size * self._groups
        with self._lock:
            np.add.at(sums, begins, values)
            np.subtract.at(sums, ends, values)


class Loads:
    """Riders on each link by half hour, period and day, with their boardings and alightings.

    Group 0 is the riders who do not commute, and the others are the segments. Half hours and periods tell only those
    two kinds apart. A rider counts in the half hour in which the vehicle is due to enter the link.
    """

    def __init__(self, network: Network, periods: Periods, groups: int) -> None:
        self._network, self._periods = network, periods
        # Each row of positions has a spare one at its end, so that spans of different rows never join.
        self.width = width = len(network.links) + 1
        self.half_hours, self.periods = (Cover(rows * width, 2, width) for rows in (HALF_HOURS, len(periods.names)))
        self.days = Cover(width, groups, width)
        self.boardings, self.alightings, self.lines = Cover(width, 1), Cover(width, 1), Cover(len(network.lines), 2)

        link = network.link_of_call
        is_first = (link != previous(link) + 1) | (previous(link) < 0)
        self._run_of_call = np.cumsum(is_first) - 1
        self._run_starts = np.append(np.flatnonzero(is_first), len(link))
        # For each minute of each trip, the first of its calls that is due then or later.
        minute = network.times.departs // 60
        self._first_minute = minute[network.first_time]
        steps = np.diff(minute, prepend=0)
        steps[network.first_time] = 1
        self._minute_offset = np.cumsum(steps, dtype=np.int64)[network.first_time] - 1 - self._first_minute
        self._row_at_minute = np.repeat(np.arange(len(minute), dtype=np.int32), steps)

    def add(self, stretches: Stretches, card_of_leg: Array, group_of_card: Array, key_of_card: Array) -> None:
        card, marks = card_of_leg.take(stretches.leg), (key_of_card << CARD_BITS) + 1
        commutes = (group_of_card > 0).astype(np.int8)
        stretch, start, size = self._spans(stretches)
        spans = self.half_hours.distinct(card.take(stretch), start, size)
        self._add_riders(*spans[1:3], group_of_card.take(spans[0]), spans[3] * RIDER)
        own, start, size = self.half_hours.add_cards(*spans[:3], commutes, marks)
        half_hour, link = np.divmod(start, self.width)
        spans = self.periods.distinct(own, self._periods.of_half_hour.take(half_hour) * self.width + link, size)
        own, start, size = self.periods.add_cards(*spans[:3], commutes, marks)
        self.days.add_cards(*self.days.distinct(own, start % self.width, size)[:3], group_of_card, marks)

        for cover, rows, position in self._ends(stretches):
            own, start, size, repeats = cover.distinct(card[rows], position, 1)
            group = commutes * (cover is self.lines)
            cover.add_riders(start, 1, group.take(own), repeats * RIDER)
            cover.add_cards(own, start, size, group, marks)

    def add_shares(self, stretches: Stretches, group_of_leg: Array, riders_of_leg: Array) -> None:
        """Add fractions of riders. They are behind no card, since nobody was seen to ride there."""
        group, riders = (
            group_of_leg.take(stretches.leg),
            np.round(riders_of_leg * RIDER).astype(np.int64).take(stretches.leg),
        )
        stretch, start, size = self._spans(stretches)
        self._add_riders(start, size, group.take(stretch), riders.take(stretch))
        for cover, rows, position in self._ends(stretches):
            cover.add_riders(position, 1, (group[rows] > 0) * (cover is self.lines), riders[rows])

    def _add_riders(self, start: Array, size: Array, group: Array, riders: Array) -> None:
        self.half_hours.add_riders(start, size, group > 0, riders)
        self.days.add_riders(start % self.width, size, group, riders)

    def _ends(self, stretches: Stretches) -> list[tuple[Cover, Array | slice, Array]]:
        """A boarding is counted on the link that it leads onto and on its line, and an alighting on the link before it."""
        on, off = (slice(None) if own.all() else own for own in (stretches.boards, stretches.alights))
        link, links = self._network.link_of_call, self._network.links
        boarded = link.take(stretches.first[on])
        left = link.take(stretches.last[off] - 1)
        return [(self.boardings, on, boarded), (self.lines, on, links.line.take(boarded)), (self.alightings, off, left)]

    def _spans(self, stretches: Stretches) -> tuple[Array, Array, Array]:
        """Cut stretches into spans of consecutive links within one half hour.

        Return each span's stretch, its first position in `half_hours`, and its number of links.
        """
        network, offset = self._network, self._network.time_offset.take(stretches.trip)
        later = stretches.shift - self._periods.day_start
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

        run = self._run_of_call.take(first)
        runs = np.where(last > first, self._run_of_call.take(last - 1) - run + 1, 0)
        if (runs != 1).any():
            run, (stretch, half_hour, first, last) = (
                expand(run, runs),
                (np.repeat(own, runs) for own in (stretch, half_hour, first, last)),
            )
            first, last = (
                np.maximum(first, self._run_starts.take(run)),
                np.minimum(last, self._run_starts.take(run + 1)),
            )
        return stretch, half_hour % HALF_HOURS * self.width + network.link_of_call.take(first), last - first
