"""Add up the rides of some cards: by line, half hour, stop, change and link."""

import threading
from collections.abc import Iterator

import numpy as np

from ...base.arrays import UNKNOWN, Array, begins_run
from ...base.totals import Totals
from ...model.figures import Cells
from ...model.periods import HALF_HOURS
from ...network.loads import CARD_BITS, RIDER, Cover, Spans
from .rides import STAYS_ABOARD, Habits


class Boardings:
    """For each line and each half hour, the boardings, the distinct cards and the sum of their keys."""

    def __init__(self, lines: int) -> None:
        self.by_line, self.by_half_hour = np.zeros((3, lines), np.int64), np.zeros((3, HALF_HOURS), np.int64)
        self._lock = threading.Lock()

    def add(self, habits: Habits, keys: Array) -> None:
        times = habits.times * (habits.came_from != STAYS_ABOARD)
        first = np.flatnonzero(begins_run(habits.card, habits.line))
        line, lines = habits.line.take(first), self.by_line.shape[1]
        sums = (np.add.reduceat(times, first, dtype=np.int64), None, keys.take(habits.card.take(first)))
        by_line = [np.bincount(line, values, lines) for values in sums]
        # A card's half hours are in no order, so a table of cards by half hours marks those that it rides in.
        seen = np.zeros(len(keys) * HALF_HOURS, bool)
        seen[habits.card.astype(np.intp) * HALF_HOURS + habits.half_hour] = True
        card, half_hour = np.divmod(np.flatnonzero(seen).astype(np.int32), HALF_HOURS)
        by_half_hour = [np.bincount(habits.half_hour, times, HALF_HOURS)]
        by_half_hour += [np.bincount(half_hour, values, HALF_HOURS) for values in (None, keys.take(card))]
        with self._lock:
            self.by_line += np.array(by_line, np.int64)
            self.by_half_hour += np.array(by_half_hour, np.int64)

    def arrays(self) -> list[Array]:
        return [self.by_line, self.by_half_hour]

    def restore(self, arrays: Iterator[Array]) -> None:
        self.by_line, self.by_half_hour = next(arrays), next(arrays)


class Usage:
    """All that a profile says of its cards' rides. Any number of threads may add to it."""

    def __init__(self, lines: int, stops: int, links: int, by_stop: bool) -> None:
        self.boardings, self.changes, self.stops = Boardings(lines), Totals("times"), Totals("times")
        self.links = Cover(1, links, 1, links)
        self.change_shape, self._by_stop = (lines, lines, stops + 1), by_stop

    def add(self, habits: Habits, keys: Array) -> None:
        self.boardings.add(habits, keys)
        own = habits.take(habits.came_from >= 0)
        change = np.ravel_multi_index((own.came_from, own.line, own.board.astype(np.int32) + 1), self.change_shape)
        self.changes.add(change, own.card, keys, own.times)
        if self._by_stop:
            own = habits.take((habits.came_from != STAYS_ABOARD) & (habits.board != UNKNOWN))
            self.stops.add(own.board.astype(np.int64), own.card, keys, own.times)
        spans = Spans(habits.card, 0, habits.link.astype(np.int64), habits.links)
        times = habits.times.astype(np.int64)
        if not habits.links.all():
            rows = np.flatnonzero(habits.links)
            spans, times = Spans(spans.card[rows], 0, spans.start[rows], habits.links[rows]), times[rows]
        self.links.add_riders(spans, 0, times * RIDER)
        self.links.add_cards(spans, np.zeros(len(keys), np.int8), (keys << CARD_BITS) + 1)


def cells_of(sums: Array) -> Cells:
    """Return the cards behind one of the tables of `Boardings`."""
    return Cells(sums[1], sums[2])
