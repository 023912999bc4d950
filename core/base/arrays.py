"""Primitives on arrays that are sorted by card, from which all per-card logic is built.

Cards, stops and routes are integer codes. -1 means unknown and never enters a tally.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
R = TypeVar("R", bound="Rows")

UNKNOWN = -1
# Far before any record, yet safe to subtract from. Its low 32 bits are zero, which `packed_times` relies on.
NO_TIME = -(2**40)


@dataclass(frozen=True)
class Rows:
    """A table whose fields are arrays of one length."""

    def columns(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    @classmethod
    def joined(cls: type[R], parts: Sequence[R]) -> R:
        return cls(*(_joined([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self: R, rows: Array) -> R:
        """The rows at some positions, or where a mask is true."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return type(self)(**{name: _taken(column, rows) for name, column in self.columns().items()})


def constant(value: Any, rows: int) -> Array:
    """A read-only column that holds one value throughout. It takes no memory, and stays so when rows are taken from it."""
    return np.broadcast_to(value, rows)


def is_constant(column: Array) -> bool:
    return column.strides == (0,) and len(column) > 0


def _joined(columns: Sequence[Array]) -> Array:
    filled = [column for column in columns if len(column)]
    if filled and all(is_constant(column) and column[0] == filled[0][0] for column in filled):
        return constant(filled[0][0], sum(map(len, filled)))
    return np.concatenate(columns)


def _taken(column: Array, rows: Array) -> Array:
    return constant(column[0], len(rows)) if is_constant(column) else column.take(rows, axis=0)


def begins_run(*keys: Array) -> Array:
    """True on the first row, and wherever a key differs from the row before."""
    begins = np.zeros(len(keys[0]), bool)
    begins[:1] = True
    for key in keys:
        begins[1:] |= key[1:] != key[:-1]
    return begins


def ends_run(begins: Array) -> Array:
    return following(begins, True)


def run_lengths(starts: Array, total: int) -> Array:
    return np.diff(starts, append=total)


def previous(values: Array, fill: Any = UNKNOWN) -> Array:
    shifted = np.empty_like(values)
    shifted[:1] = fill
    shifted[1:] = values[:-1]
    return shifted


def following(values: Array, fill: Any = UNKNOWN) -> Array:
    shifted = np.empty_like(values)
    shifted[-1:] = fill
    shifted[:-1] = values[1:]
    return shifted


def same_known(one: Array, other: Array) -> Array:
    """Return True where two arrays are equal and not unknown (-1)."""
    return (one == other) & (one != UNKNOWN)


def look_up(table: Array, codes: Array, unknown: Any = UNKNOWN) -> Array:
    """Return `table[codes]`, with the value `unknown` wherever a code is -1."""
    return np.append(table, np.array([unknown], table.dtype)).take(codes)


def remainder(values: Array, divisor: int) -> Array:
    """Return `values % divisor`. NumPy divides whole numbers several times faster than it takes their remainder."""
    return values - values // divisor * divisor


def expand(starts: Array, lengths: Array) -> Array:
    """Every position in the given ranges, one range after another."""
    positions = np.repeat(starts - (np.cumsum(lengths, dtype=np.int64) - lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def pair_key(major: Array, minor: Array) -> Array:
    """Combine two arrays into one integer key that sorts by `major`, then `minor`. `major` must not be negative."""
    if not len(minor):
        return np.zeros(0, np.int64)
    low = int(minor.min())
    return major.astype(np.int64) * (int(minor.max()) - low + 1) + (minor - low)


def stable_order(key: Array) -> Array:
    """`argsort(kind="stable")` of a key that is never negative."""
    row_bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + row_bits > 63:
        return np.argsort(key, kind="stable")
    # NumPy's plain sort is several times faster than its argsort, so the row number is packed into the low bits.
    packed = key.astype(np.int64) << row_bits
    packed |= np.arange(len(key))
    packed.sort()
    return packed & ((1 << row_bits) - 1)


def order_with_ties(key: Array, tie_breakers: Callable[[Array], Sequence[Array]]) -> Array:
    """The order by `key`, then by each column that `tie_breakers` gives for the tied rows, which are few."""
    order = stable_order(key)
    begins = begins_run(key.take(order))
    tied = np.flatnonzero(~(begins & ends_run(begins)))
    rows = order[tied]
    order[tied] = rows[np.lexsort([*reversed(tie_breakers(rows)), key[rows]])]
    return order


def distinct_values(values: Array) -> Array:
    """Return the sorted distinct values. `np.unique` is several times slower on many values in newer NumPy."""
    ordered = np.sort(values)
    return ordered[begins_run(ordered)]


def numbered(keys: Array) -> tuple[Array, Array]:
    """Return a code for each key, and the distinct keys in order of first appearance."""
    # pandas would make room for every key to differ, and so large a table misses the processor's cache.
    code, distinct = pd.factorize(keys, size_hint=len(keys) // 4)
    return code, distinct


def narrow(column: Array) -> Array:
    """Return whole numbers in the smallest signed type that holds them. Use it for storage: arithmetic may overflow."""
    if column.dtype == bool or not len(column):
        return column
    return column.astype(np.min_scalar_type(-max(abs(int(column.min())), int(column.max())) - 1))


def packed_times(times: Array) -> Array:
    """Return times as 32-bit numbers to save space, if all lie between 1970 and 2106 or are unknown."""
    packed = times.astype(np.uint32)
    return packed if np.array_equal(unpacked_times(packed), times) else times


def unpacked_times(times: Array) -> Array:
    return np.where(times == 0, np.int64(NO_TIME), times) if times.dtype == np.uint32 else times


def count_per_card(card: Array, cards: int, where: Array | None = None) -> Array:
    return np.bincount(card if where is None else card.compress(where), minlength=cards).astype(np.int32)


@dataclass(frozen=True)
class Tally:
    """How often each card has each value: a row for each pair, sorted by card and value."""

    cards: int
    card: Array
    value: Array
    count: Array
    first_row: Array

    def total(self) -> Array:
        return np.bincount(self.card, self.count, self.cards).astype(np.int32)

    def without(self, value_of_card: Array) -> Tally:
        keep = np.flatnonzero(self.value != value_of_card[self.card])
        return Tally(self.cards, self.card[keep], self.value[keep], self.count[keep], self.first_row[keep])

    def commonest(self) -> tuple[Array, Array]:
        """Each card's commonest value and its count. A tie goes to the value that came first."""
        value = np.full(self.cards, UNKNOWN, np.int32)
        count = np.zeros(self.cards, np.int32)
        best = best_of_runs(self.card, pair_key(self.count, -self.first_row))
        value[self.card[best]] = self.value[best]
        count[self.card[best]] = self.count[best]
        return value, count


def tally(card: Array, value: Array, cards: int, where: Array | None = None) -> Tally:
    rows = np.flatnonzero(value != UNKNOWN if where is None else where & (value != UNKNOWN))
    key = pair_key(card.take(rows), value.take(rows))
    order = stable_order(key)
    starts = np.flatnonzero(begins_run(key.take(order)))
    first_row = rows.take(order.take(starts))
    return Tally(cards, card.take(first_row), value.take(first_row), run_lengths(starts, len(rows)), first_row)


def best_of_runs(key: Array, score: Array) -> Array:
    """For each run of equal keys, the first row with the highest score."""
    starts = np.flatnonzero(begins_run(key))
    if not len(starts):
        return starts
    top = np.flatnonzero(score == np.repeat(np.maximum.reduceat(score, starts), run_lengths(starts, len(key))))
    return top[begins_run(key[top])]


def quantiles_per_card(card: Array, value: Array, cards: int, levels: Sequence[float]) -> list[Array]:
    """Return each card's interpolated quantiles, or NaN if it has no values.

    Values are integers from 0 to under 2**32.
    """
    ordered = np.sort((card.astype(np.int64) << 32) | value) & 0xFFFFFFFF
    counts = np.bincount(card, minlength=cards)
    present = np.flatnonzero(counts)
    starts = (np.cumsum(counts) - counts)[present]
    quantiles = []
    for level in levels:
        position = level * (counts[present] - 1)
        whole = np.floor(position)
        below, above = (ordered[starts + bound.astype(np.int64)] for bound in (whole, np.ceil(position)))
        quantile = np.full(cards, np.nan)
        quantile[present] = below + (above - below) * (position - whole)
        quantiles.append(quantile)
    return quantiles


def shuffle_key(card_ids: Array, seed: int) -> Array:
    """Return a hash of each card id. Sorting by it gives a random order that depends only on the ids and the seed."""
    return pd.util.hash_array(card_ids, hash_key=f"{seed:016}", categorize=False)


def sampled_cards(card_ids: Array, every: int) -> Array:
    """Return True for about one card in `every`, chosen by its id alone."""
    return shuffle_key(card_ids, 0) % np.uint64(every) == 0 if every > 1 else np.ones(len(card_ids), bool)
