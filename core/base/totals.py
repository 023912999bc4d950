"""Sums by key, to which partitions add from their threads. Memory grows with the keys, not with the partitions."""

import threading
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from .arrays import Array, begins_run, narrow, run_lengths, stable_order

PENDING_ROWS = 2_000_000


class Totals:
    """Sums by key, which threads can add to. It takes only whole numbers, so the order of adding cannot matter."""

    def __init__(self, *names: str) -> None:
        self._names = ("rows", "cards", "keys", *names)
        self._keys = [np.zeros(0, np.int64)]
        self._sums = [[np.zeros(0, np.int8)] for _ in self._names]
        self._lock = threading.Lock()

    def add(self, key: Array, card: Array, card_keys: Array, *values: Array) -> None:
        """For each key, count its rows and its distinct cards, and sum those cards' keys and the values.

        The rows must be sorted by card.
        """
        order = stable_order(key)
        key, card = key[order], card[order]
        starts, is_new = np.flatnonzero(begins_run(key)), begins_run(key, card)
        summed = (is_new, card_keys[card] * is_new, *(column[order] for column in values))
        self._keep(key[starts], [run_lengths(starts, len(key)), *(_sum_runs(column, starts) for column in summed)])

    def add_without_cards(self, key: Array, *values: Array) -> None:
        self.add(key, np.zeros(len(key), np.int8), np.zeros(1, np.int8), *values)

    def count(self, key: Array) -> None:
        """Count only the rows of each key, which is several times quicker."""
        key = np.sort(key.astype(np.min_scalar_type(-int(key.max(initial=0)) - 1)))
        starts = np.flatnonzero(begins_run(key))
        self._keep(key[starts].astype(np.int64), [run_lengths(starts, len(key)), *np.zeros((2, len(starts)), np.int8)])

    def add_by_group(self, key: Array, card: Array, card_keys: Array, group_of_card: Array, groups: int) -> None:
        """As `add(key * groups + group_of_card[card], ...)`, at twice the speed where a key and a card fit 32 bits."""
        # Cards are renumbered in the order of their groups, so the group need not be part of what is sorted.
        order = np.argsort(group_of_card, kind="stable")
        card_bits = len(order).bit_length()
        kind = np.uint32 if int(key.max(initial=0)).bit_length() + card_bits <= 32 else np.int64
        both = key.astype(kind) << kind(card_bits)
        both |= np.argsort(order).astype(kind).take(card)
        both.sort()
        starts = np.flatnonzero(begins_run(both))
        pairs = both.take(starts).astype(np.int64)
        renumbered = pairs & ((1 << card_bits) - 1)
        cell = (pairs >> card_bits) * groups + group_of_card[order].take(renumbered)
        first = np.flatnonzero(begins_run(cell))
        keys = _sum_runs(card_keys[order].take(renumbered), first)
        self._keep(cell[first], [run_lengths(starts[first], len(both)), run_lengths(first, len(cell)), keys])

    def _keep(self, keys: Array, sums: Iterable[Array]) -> None:
        with self._lock:
            self._keys.append(keys)
            for pieces, piece in zip(self._sums, sums, strict=True):
                pieces.append(narrow(piece))
            if sum(map(len, self._keys[1:])) > max(PENDING_ROWS, len(self._keys[0])):
                self._merge()

    def keys(self) -> Array:
        self._merge()
        return self._keys[0]

    def column(self, name: str, where: Array | slice = slice(None)) -> Array:
        self._merge()
        return self._sums[self._names.index(name)][0][where].astype(np.int64)

    def table(self, where: Array | slice = slice(None)) -> pd.DataFrame:
        """Return the sums as a table that is indexed and sorted by key."""
        return pd.DataFrame({name: self.column(name, where) for name in self._names}, self._keys[0][where])

    def arrays(self) -> list[Array]:
        self._merge()
        return [pieces[0] for pieces in (self._keys, *self._sums)]

    def restore(self, arrays: Iterator[Array]) -> None:
        for pieces in (self._keys, *self._sums):
            pieces[:] = [next(arrays)]

    def _merge(self) -> None:
        """Combine the pending sums by key, one column at a time so that they are never all in memory twice."""
        if len(self._keys) == 1:
            return
        key = np.concatenate(self._keys)
        order = np.argsort(key, kind="stable")
        starts = np.flatnonzero(begins_run(key[order]))
        self._keys = [key[order[starts]]]
        for pieces in self._sums:
            pieces[:] = [narrow(_sum_runs(np.concatenate(pieces)[order], starts))]


def _sum_runs(column: Array, starts: Array) -> Array:
    return np.add.reduceat(column, starts, dtype=np.int64)
