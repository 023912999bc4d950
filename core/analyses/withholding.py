"""Which counts of cards may be published. Every public table of counts passes through here.

A count from 1 to `min_cards` - 1 is withheld. So are further counts, until no published total gives away a
withheld one, or a small remainder, when its published parts are taken from it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..base.arrays import Array, best_of_runs, pair_key


@dataclass(frozen=True)
class Counts:
    """One way to divide the same cards into cells.

    A cell that is neither `shown` nor `secret` could be published and merely is not. With `weights`, each
    entry of `cell_of` stands for that many cards.
    """

    cell_of: Array
    cards: Array
    shown: Array
    secret: Array
    min_cards: int
    weights: Array | None = None

    def published(self) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(self.cards.astype(np.int64), ~self.shown)

    def withheld(self) -> int:
        return int(self.cards[self.secret].sum())

    def only(self, cells: Array) -> Counts:
        return replace(self, shown=self.shown & cells)

    def member(self) -> Array:
        """One card of each cell, for what all its cards have in common."""
        first = np.zeros(len(self.cards), np.int64)
        first[self.cell_of[::-1]] = np.arange(len(self.cell_of))[::-1]
        return first

    def mean(self, values: Array) -> Array:
        """Each shown cell's mean of the known values, where enough cards have one."""
        known = np.isfinite(values)
        cards = np.bincount(self.cell_of, known, len(self.cards))
        total = np.bincount(self.cell_of, np.where(known, values, 0), len(self.cards))
        return np.where(self.shown & (cards >= self.min_cards), total / np.maximum(cards, 1), np.nan)

    def as_published(self, key: Array, shown: Array) -> Counts:
        """The same cards in cells that another table has already shown or withheld, in the order of their keys."""
        cell_of = np.unique(key, return_inverse=True)[1]
        cards = np.bincount(cell_of, self.weights).astype(np.int64)
        return Counts(cell_of, cards, shown, ~shown, self.min_cards, self.weights)

    def divide(
        self, cell_of: Array, cells: int | None = None, beside: Sequence[Counts] = (), zeros: bool = False
    ) -> Counts:
        """Divide the cards anew, and withhold what these counts, or those published `beside` them, would give away.

        Without `cells`, `cell_of` is any key and a cell is a value that occurs. `zeros` says that the table
        tells an empty cell from a withheld one.
        """
        if cells is None:
            cell_of = np.unique(cell_of, return_inverse=True)[1]
        cards = np.bincount(cell_of, self.weights, cells or 0).astype(np.int64)
        shown = cards >= self.min_cards
        overlaps = [_Overlap.of(cell_of, len(cards), other) for other in (self, *beside)]
        # A cell that holds the very cards of a published one may be known already, so withholding it protects nothing.
        repeated = np.any([overlap.repeats(cards) for overlap in overlaps], axis=0) & shown
        while True:
            before = shown.sum()
            stuck = [overlap.protect(cards, shown, repeated) for overlap in overlaps]
            if shown.sum() == before:
                break
        # Where every count is withheld and a total still tells, the empty cells must hide among them.
        shown |= (cards == 0) & (zeros and not any(stuck))
        return Counts(cell_of, cards, shown, ~shown, self.min_cards, self.weights)


def everyone(cards: int | Array, min_cards: int) -> Counts:
    """The total from which all other counts descend: of so many cards, or of rows that stand for so many each.

    It is tied to no place, so it is always published.
    """
    rows, weights = (cards, None) if isinstance(cards, int) else (len(cards), cards)
    return Counts(
        np.zeros(rows, np.int64), np.array([np.sum(cards)]), np.array([True]), np.array([False]), min_cards, weights
    )


def shown_alone(cards: Array, min_cards: int) -> Array:
    """Which of these counts may be published, where only their sum is known besides."""
    return everyone(cards, min_cards).divide(np.arange(len(cards)), len(cards)).shown


@dataclass(frozen=True)
class _Overlap:
    """The pairs of a new cell and an earlier one that share cards, and how many."""

    new: Array
    old: Array
    shared: Array
    earlier: Counts

    @classmethod
    def of(cls, cell_of: Array, cells: int, earlier: Counts) -> _Overlap:
        pair_of = earlier.cell_of.astype(np.int64) * max(cells, 1) + cell_of
        if earlier.weights is None:
            pairs, shared = np.unique(pair_of, return_counts=True)
        else:
            pairs, pair = np.unique(pair_of, return_inverse=True)
            shared = np.bincount(pair, earlier.weights).astype(np.int64)
        old, new = np.divmod(pairs, max(cells, 1))
        return cls(new.astype(np.int32), old.astype(np.int32), shared.astype(np.int32), earlier)

    def repeats(self, cards: Array) -> Array:
        same = (
            (self.shared == cards[self.new])
            & (self.shared == self.earlier.cards[self.old])
            & self.earlier.shown[self.old]
        )
        return np.bincount(self.new[same], minlength=len(cards)) > 0

    def protect(self, cards: Array, shown: Array, repeated: Array) -> bool:
        """Withhold one more cell for each total that tells too much. True if some total has none left to give."""
        earlier = self.earlier
        inside = self.shared == cards[self.new]
        known = inside & (shown | repeated)[self.new]
        telling = self._tells(self.old, earlier.cards, known, inside & ~known) & earlier.shown
        # A withheld total must not be the sum of its published parts.
        telling |= earlier.secret & (earlier.cards - self._sum(self.old, known, earlier.cards) < earlier.min_cards)
        candidates = np.flatnonzero(inside & shown[self.new] & telling[self.old])
        cell, top = self.new[candidates], cards.max(initial=0)
        cheapest = pair_key(~repeated[cell] * (top + 1) + top - cards[cell], -cell)
        smallest = candidates[best_of_runs(self.old[candidates], cheapest)]
        shown[self.new[smallest]] = False
        telling[self.old[smallest]] = False

        # The other way round, a new cell may be a total of earlier ones.
        holds = self.shared == earlier.cards[self.old]
        parts = holds & earlier.shown[self.old]
        shown &= ~(
            self._tells(self.new, cards, parts, holds & earlier.secret[self.old])
            & (self._sum(self.new, holds, cards) > 0)
        )
        return bool((telling & earlier.shown).any())

    def _sum(self, total_of: Array, pairs: Array, totals: Array) -> Array:
        return np.bincount(total_of[pairs], self.shared[pairs], len(totals))

    def _tells(self, total_of: Array, totals: Array, known: Array, withheld: Array) -> Array:
        """Totals whose remainder is small, is one withheld cell, or can only be one card in each cell."""
        remainder = totals - self._sum(total_of, known, totals)
        pieces = np.bincount(total_of[~known], minlength=len(totals))
        all_withheld = pieces == np.bincount(total_of[withheld], minlength=len(totals))
        exact = all_withheld & ((pieces == 1) | (pieces == remainder))
        return (remainder > 0) & ((remainder < self.earlier.min_cards) | exact)
