"""Sums by key, to which partitions add from their threads. Memory grows with the keys, not with the partitions."""

from __future__ import annotations

import threading
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .runs import Array, begins_run, pair_key, stable_order

PENDING_ROWS = 2_000_000


class Totals:
    """Whole numbers only, so that the order of adding cannot change them."""

    def __init__(self, *names: str) -> None:
        self._names = ("rows", "cards", *names)
        self._keys = [np.zeros(0, np.int64)]
        self._sums = [np.zeros((len(self._names), 0), np.int64)]
        self._lock = threading.Lock()

    def add(self, key: Array, card: Array, *values: Array) -> None:
        """Count the rows and the distinct cards of each key, and sum the values. Rows are sorted by card."""
        if values:
            order = stable_order(key)
            key, new_card = key[order], begins_run(key[order], card[order])
            values = tuple(column[order] for column in values)
        else:
            both = np.sort(pair_key(key, card))
            key, new_card = both // (int(np.ptp(card)) + 1 if len(card) else 1), begins_run(both)
        keys, sums = _sum_runs(key, [np.ones(len(key), np.int64), new_card, *values])
        with self._lock:
            self._keys.append(keys)
            self._sums.append(sums)
            if sum(map(len, self._keys[1:])) > max(PENDING_ROWS, len(self._keys[0])):
                self._merge()

    def table(self) -> pd.DataFrame:
        """Indexed by key, in order."""
        self._merge()
        return pd.DataFrame(dict(zip(self._names, self._sums[0], strict=True)), self._keys[0])

    def _merge(self) -> None:
        key, sums = np.concatenate(self._keys), np.hstack(self._sums)
        order = np.argsort(key, kind="stable")
        keys, sums = _sum_runs(key[order], (row[order] for row in sums))
        self._keys, self._sums = [keys], [sums]


def _sum_runs(key: Array, columns: Iterable[Array]) -> tuple[Array, Array]:
    starts = np.flatnonzero(begins_run(key))
    return key[starts], np.array([np.add.reduceat(column, starts, dtype=np.int64) for column in columns])
