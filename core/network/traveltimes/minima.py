"""Fill many rows of a table, each with the minimum of a few other rows, in few calls to NumPy."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ...base.arrays import Array, begins_run, run_lengths

# Rows with like numbers of sources are filled together. Each list of sources is padded to one of these lengths.
WIDTHS = np.unique([step << power for power in range(20) for step in (2, 3)])
# So many bytes are gathered at a time, so that they are still in the processor's cache for the minimum.
GATHERED_BYTES = 1 << 20
# The first row to fill, and the sources of it and the rows after it, with a column for each.
Batch: TypeAlias = tuple[int, Array]


class Minima:
    """Lays out new rows from `first` on, in `groups` that are filled one after another.

    Each new row has a `group` and a number of sources. `row` gives its place. A source that is not set is row 0.
    """

    def __init__(self, group: Array, groups: int, source_counts: Array, first: int) -> None:
        kind = np.searchsorted(WIDTHS, np.arange(source_counts.max(initial=0) + 1)).take(source_counts)
        key = (group * len(WIDTHS) + kind).astype(np.int16)
        self.order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(begins_run(key.take(self.order)))
        sizes, widths = run_lengths(starts, len(key)), WIDTHS[kind[self.order[starts]]]
        offsets = np.cumsum(sizes * widths) - sizes * widths
        position, batch = np.empty((2, len(key)), np.int64)
        position[self.order], batch[self.order] = np.arange(len(key)), np.repeat(np.arange(len(starts)), sizes)
        self.row, self.end = position + first, first + len(key)
        self._sources = np.zeros(sizes @ widths, np.int32)
        self._first_source, self._stride = (offsets - starts).take(batch) + position, sizes.take(batch)
        self.batches: list[list[Batch]] = [[] for _ in range(groups)]
        listed = (own.tolist() for own in (group[self.order[starts]], starts, offsets, sizes, widths))
        for own, start, offset, size, width in zip(*listed, strict=True):
            self.batches[own].append((first + start, self._sources[offset : offset + size * width].reshape(width, -1)))

    def set_first_sources(self, sources: Array) -> None:
        self._sources[self._first_source] = sources

    def set_further_sources(self, owner: Array, sources: Array) -> None:
        """Set the sources after each new row's first. They must be sorted by their `owner`."""
        starts = np.flatnonzero(begins_run(owner))
        rank = np.arange(1, len(owner) + 1) - np.repeat(starts, run_lengths(starts, len(owner)))
        self._sources[self._first_source.take(owner) + rank * self._stride.take(owner)] = sources


def fill(batches: Sequence[Batch], table: Array, target: Array) -> None:
    """Fill rows of `target` from their sources in `table`. The two may be the same."""
    for first, sources in batches:
        width, size = sources.shape
        step = max(GATHERED_BYTES // (width * table.shape[1]), 1)
        for start in range(0, size, step):
            gathered = table.take(sources[:, start : start + step], 0, mode="clip")
            filled = target[first + start : first + start + gathered.shape[1]]
            if width == 2:
                np.minimum(gathered[0], gathered[1], out=filled)
            elif width == 3:
                np.minimum(np.minimum(gathered[0], gathered[1], out=gathered[0]), gathered[2], out=filled)
            else:
                np.minimum.reduce(gathered, out=filled)
