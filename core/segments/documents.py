"""Commuters as documents, whose words are the weekday and hour of each departure."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..engine.runs import Array, expand

WORDS = 7 * 24


@dataclass(frozen=True)
class Documents:
    """All words end to end, so that millions of commuters stay small until a block of them is needed."""

    words: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, departures: Array, lengths: Array) -> Documents:
        lengths = lengths.astype(np.int64)
        return cls(np.frombuffer(b"".join(departures), np.uint8), np.cumsum(lengths) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Array | slice) -> Documents:
        return Documents(self.words, self.starts[rows], self.lengths[rows])

    def counts(self) -> Array:
        """A row a document and a column a word."""
        cells = np.repeat(np.arange(len(self)) * WORDS, self.lengths) + self.words[expand(self.starts, self.lengths)]
        return np.bincount(cells, minlength=len(self) * WORDS).reshape(-1, WORDS).astype(np.float32)
