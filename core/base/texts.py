"""Columns of text as bytes in NumPy, so that only their distinct values ever become Python strings.

Values are grouped by their width in whole eight-byte words, so one very long value pads no other.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, begins_run, numbered

WORD = 8
# The code of the empty text in every vocabulary.
EMPTY = 0
# A mask for each number of bytes that a value can use of its last word.
_MASKS = np.frombuffer(b"".join((b"\xff" * used).ljust(WORD, b"\0") for used in range(WORD + 1)), np.uint64)
# Multiplying by an odd number loses nothing, and spreads words that differ in one letter over pandas' hash table.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Texts:
    """UTF-8 values end to end, with a spare word after the last."""

    lengths: Array
    data: Array

    @classmethod
    def of(cls, lengths: Array, data: Sequence[Array]) -> Texts:
        return cls(lengths, np.concatenate([*data, np.zeros(WORD, np.uint8)]))

    def __len__(self) -> int:
        return len(self.lengths)

    def by_width(self) -> Iterator[tuple[Array | slice, Array]]:
        """Yield the values in groups of one padded width: each group's rows, and its values as byte strings."""
        starts, lengths = np.cumsum(self.lengths) - self.lengths, self.lengths
        words = np.maximum(lengths + WORD - 1, WORD) >> 3
        counts = np.flatnonzero(np.bincount(words)).tolist() if words.max() > 1 else [1]
        for count in counts:
            rows = np.flatnonzero(words == count) if len(counts) > 1 else slice(None)
            width = WORD * count
            values = np.ndarray(len(self.data) - width + 1, f"S{width}", self.data, strides=(1,))[starts[rows]]
            _as_words(values)[:, -1] &= _MASKS.take(lengths[rows] - (width - WORD))
            yield rows, values


class Vocabulary:
    """Gives each distinct text a code as it is met, from any thread. Texts that `tidy` makes equal share a code."""

    def __init__(self, tidy: Callable[[Array], Iterable[str]] = list) -> None:
        self._tidy, self._code_of = tidy, {"": EMPTY}
        # For each width, the spellings met so far and their codes.
        self._known: dict[int, tuple[Array, Array]] = {}
        self._lock = threading.Lock()

    def code(self, texts: Texts) -> Array:
        """Return the code of each text, in the smallest integer type that holds the codes."""
        groups = [(rows, self._codes(values)) for rows, values in texts.by_width()]
        codes = np.empty(len(texts), np.min_scalar_type(len(self._code_of)))
        for rows, own in groups:
            codes[rows] = own
        return codes

    def words(self) -> Array:
        """The text of each code."""
        return np.array(list(self._code_of), object)

    def _codes(self, values: Array) -> Array:
        # Put first, the known words keep their positions.
        known, codes = self._of_width(values)
        position, distinct = factorize(np.append(known, values))
        if len(distinct) > len(known):
            codes = self._learn(distinct)
        return codes.take(position[len(known) :])

    def _learn(self, words: Array) -> Array:
        with self._lock:
            known, codes = self._of_width(words)
            position, grown = factorize(np.append(known, words))
            new = self._tidy(decoded(grown[len(known) :]))
            codes = np.append(codes, [self._code_of.setdefault(word, len(self._code_of)) for word in new]).astype(int)
            self._known[words.itemsize] = grown, codes
        return codes.take(position[len(known) :])

    def _of_width(self, values: Array) -> tuple[Array, Array]:
        return self._known.get(values.itemsize, (values[:0], np.zeros(0, int)))


def factorize(values: Array) -> tuple[Array, Array]:
    """A code for each byte string, and the distinct ones as they first come. They are compared whole, word by word."""
    first, *later = _as_words(values).T
    code, member = _codes_and_members(first)
    for word in later:
        if not np.array_equal(word, word[member].take(code)):
            code, member = _codes_and_members(_codes_and_members(word)[0] * len(member) + code)
    return code, values[member]


def decoded(values: Array) -> Array:
    """Decode byte strings to Python strings. They are joined by a byte that UTF-8 never uses, to need only one call."""
    joined = b"\xff".join(values.tolist()).decode(errors="surrogateescape")
    return np.array(joined.split("\udcff")[: len(values)], object)


def sorted_codes(groups: Sequence[Array]) -> tuple[Array, Array]:
    """The sorted distinct texts of some arrays of byte strings, and each value's position among them."""
    codes, texts, start = [], [], 0
    for code, distinct in map(factorize, groups):
        # In order within each group, the texts leave Python's slower sort little to do.
        order = np.argsort(distinct)
        codes.append(_inverse(order, start)[code])
        texts.append(decoded(distinct[order]))
        start += len(order)
    every = np.concatenate(texts)
    order = np.argsort(every, kind="stable")
    begins = begins_run(every[order])
    position = np.empty(len(order), np.int32)
    position[order] = np.cumsum(begins) - 1
    return every[order[begins]], position[np.concatenate(codes)]


def _inverse(order: Array, start: int) -> Array:
    rank = np.empty_like(order)
    rank[order] = np.arange(start, start + len(order))
    return rank


def _as_words(values: Array) -> Array:
    return np.ascontiguousarray(values).view(np.uint64).reshape(len(values), -1)


def _codes_and_members(keys: Array) -> tuple[Array, Array]:
    """A code for each key, and a row that has each code."""
    code, distinct = numbered(keys.view(np.uint64) * _SPREAD)
    member = np.empty(len(distinct), np.intp)
    member[code] = np.arange(len(code))
    return code, member
