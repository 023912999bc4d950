"""Commuters as documents, whose words are the weekday and hour of each departure."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...base.arrays import Array, expand
from ..commuters import Commuters

WORDS = 7 * 24


@dataclass(frozen=True)
class Documents:
    """The commuters' departures as documents for the topic model.

    All words are kept in one byte array, so that millions of commuters stay small until a block of them is counted.
    """

    words: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, departures: Array, lengths: Array) -> Documents:
        lengths = lengths.astype(np.int64)
        return cls(np.frombuffer(b"".join(departures), np.uint8), np.cumsum(lengths) - lengths, lengths)

    @classmethod
    def of_commuters(cls, commuters: Commuters) -> Documents:
        return cls(commuters.departures, commuters["departures_from"], commuters["n_trip"])

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Array | slice) -> Documents:
        return Documents(self.words, self.starts[rows], self.lengths[rows])

    def words_in_order(self) -> Array:
        return self.words[expand(self.starts, self.lengths)]

    def blocks(self, rows: int) -> list[slice]:
        return [slice(start, start + rows) for start in range(0, len(self), rows)]

    def counts(self) -> Array:
        """Return the matrix of word counts, with a row for each document and a column for each word."""
        cells = np.repeat(np.arange(len(self)) * WORDS, self.lengths) + self.words_in_order()
        return np.bincount(cells, minlength=len(self) * WORDS).reshape(-1, WORDS).astype(np.float32)


def outline(counts: Array) -> Array:
    """A blurred copy of each document, from which to find the broad patterns.

    A commuter's thirty departures repeat a few habits, so they count as fewer words than they are. Weekdays are
    pooled and neighbouring hours overlap, so that leaving at 07:55 is much like leaving at 08:05.
    """
    shares = counts.reshape(-1, 7, 24) / np.maximum(counts.sum(axis=1), 1)[:, None, None]
    hours = shares.sum(axis=1)
    blurred = 0.6 * hours + 0.2 * (np.roll(hours, 1, axis=1) + np.roll(hours, -1, axis=1))
    return np.hstack([10 * blurred, 5 * shares.sum(axis=2)]).astype(np.float32)
