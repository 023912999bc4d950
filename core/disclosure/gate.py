"""The one way from exact figures to public ones: the cell key method (Thompson, Broadfoot and Elazar, 2013).

The cards behind a figure pick its noise, so the same count is the same number wherever a result shows it.
"""

import hashlib
import json
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd
import shapely

from ..analyses.contract import Answers
from ..base.arrays import Array
from ..model.figures import MOST_NOISE, Cells, Column
from ..model.result import Result
from ..model.table import SHARE, Role

# A count moves by -2 to 2 with these odds. Rare extremes give a reader fewer bounds to work from.
COUNT_ODDS = np.array([1, 2, 3, 2, 1]) / 9
# An amount or a mean moves by up to this many times one card's part in it. Any less, and boardings would tell a
# count more closely than the count itself does.
PARTS = MOST_NOISE


def disclose(answers: Answers) -> Result:
    """Return the public result. Its derived columns, facts, notes and row order all come from the blurred figures."""
    summary = answers.summary.copy()
    summary["exact"] = False
    # Keep only file names, since a folder's name can hold a login. `PureWindowsPath` splits at both kinds of slash.
    summary["inputs"] = [item | {"path": PureWindowsPath(item["path"]).name} for item in summary.get("inputs", [])]
    min_cards = summary["settings"]["min_cards"]
    if min_cards == 1:
        return answers.result(summary, lambda column: column.values)
    totals = [summary.get("commuters", 0), summary.get("cards", 0)]
    return answers.result(summary, Gate(min_cards, _salt(answers), totals).measure)


@dataclass(frozen=True)
class Gate:
    """Blurs figures, and hides those that rest on too few cards.

    A count that equals one of the city's `totals` gets no noise, since those are published exactly.
    """

    min_cards: int
    salt: int
    totals: list[int]

    def measure(self, column: Column) -> Array:
        """Return a column as published: blurred, or empty where the true or blurred count is under `min_cards`."""
        cells, role = column.cells, column.heading.role
        if cells is None:
            raise ValueError("Only a column that rests on cards can be blurred.")
        noise = np.searchsorted(np.cumsum(COUNT_ODDS)[:-1], self._chance(cells)) - MOST_NOISE
        cards = np.where(np.isin(cells.cards, self.totals), cells.cards, cells.cards + noise)
        shown = np.minimum(cards, cells.cards) >= self.min_cards
        if role == Role.TRAIT:
            return np.where(shown, column.values, None)
        published = np.full(len(cards), np.nan)
        published[shown] = cards[shown] if role == Role.COUNT else self._blurred(column, cells, shown, cards[shown])
        return published

    def _blurred(self, column: Column, cells: Cells, shown: Array, published_cards: Array) -> Array:
        values, cells = column.values[shown].astype(float), cells.take(shown)
        chance = self._chance(cells, _millionths(values if column.noise_from is None else column.noise_from[shown]))
        values = values + PARTS * (2 * chance - 1) * (column.part or values) / cells.cards
        # The rounding step uses the published count, since a step from the true count would reveal it.
        part = np.fmax((column.part or values) / published_cards, 10.0 ** -(column.decimals or 0))
        step = 10 ** np.floor(np.log10(part) + 1e-9)
        return np.clip(np.round(values / step) * step, 0, 1 if column.heading.unit == SHARE else None)

    def _chance(self, cells: Cells, *others: Array) -> Array:
        """Return a pseudo-random number from 0 to 1 for each cell, fixed by the salt, the cell's cards and `others`."""
        state = np.full(len(cells), self.salt, np.uint64)
        for part in (cells.keys, cells.cards, *others):
            state = pd.util.hash_array(state ^ part.astype(np.int64).view(np.uint64))
        return (state >> np.uint64(11)) / 2.0**53


def _millionths(values: Array) -> Array:
    """Return figures as whole millionths, to be hashed. A missing figure counts as 0."""
    return np.round(np.nan_to_num(values) * 1e6)


def _salt(answers: Answers) -> int:
    """A digest of every exact figure, so that any change in what they come from draws all the noise anew.

    With a fixed salt, the few cells that differ between two results would show where one rider lives and works.
    It holds the cards' keys, so nobody can work it out from what is published.
    """
    summary = answers.summary
    totals = [summary.get(name) for name in ("rows_kept", "journeys", "cards", "commuters", "working_dates")]
    digest = hashlib.sha256(json.dumps(totals).encode())
    for figures in answers.figures():
        for column in figures.columns.values():
            if column.cells is not None:
                numbers = [] if column.heading.role == Role.TRAIT else [_millionths(column.values)]
                for part in (column.cells.cards, column.cells.keys, *numbers):
                    digest.update(part.astype(np.int64).tobytes())
        if figures.shapes and not callable(figures.shapes.geometry):
            digest.update(shapely.get_coordinates(figures.shapes.geometry).round(2).tobytes())
    return int.from_bytes(digest.digest()[:8], "little")
