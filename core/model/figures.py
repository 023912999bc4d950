"""What an analysis hands in: exact figures, each with the cards behind it.

The same `Figures` become the analyst's exact table and, through the gate, the public one. So a column that is worked
out from others is given as a function of the rows, and so are the order of the rows and the note.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array, Rows, distinct_values, shuffle_key
from .table import Heading, Role, Table

# Keys this short can be summed exactly as floating-point numbers, in a city of up to 500 million cards.
KEY_BITS = 24
# The most by which a published count differs from the true one.
MOST_NOISE = 2
# Weights are summed in whole parts this small, so that the order of adding cannot matter.
WEIGHT_PARTS = 1 << 16


def card_keys(card_ids: Array) -> Array:
    return (shuffle_key(card_ids, 0) >> np.uint64(64 - KEY_BITS)).astype(np.int64)


@dataclass(frozen=True)
class Cells(Rows):
    """For each row of a table, how many cards are behind a figure, and the sum of their `card_keys`."""

    cards: Array
    keys: Array

    @classmethod
    def of(cls, totals: pd.DataFrame) -> Cells:
        return cls(totals["cards"].to_numpy(np.int64), totals["keys"].to_numpy(np.int64))


@dataclass(frozen=True)
class Column:
    """A column of exact values, with its heading and the cards behind each value.

    `part` is roughly how much one card adds to the sum behind a mean, and sizes the blur. It defaults to the mean
    itself.
    """

    heading: Heading
    values: Any
    cells: Cells | None = None
    decimals: int | None = None
    part: float | None = None
    noise_from: Any = None

    def scaled_to(self, title: str, values: Array) -> Column:
        """Return the same amount with weights. It moves by the same part as this one, so the two tell no more than one."""
        return replace(self, heading=replace(self.heading, label=title), values=values, noise_from=self.values)

    def followed_by(self, others: Sequence[Column]) -> Column:
        """Return this column with the rows of like columns below it."""
        if self.cells is None:
            return self
        cells = Cells.joined([cast(Cells, own.cells) for own in (self, *others)])
        return replace(self, values=np.concatenate([own.values for own in (self, *others)]), cells=cells)


def words(among: Sequence[str] | Array, codes: Array) -> pd.Categorical:
    """A long column of a few words, which takes far less time and memory as categories."""
    code, distinct = pd.factorize(np.asarray(among, object))
    return pd.Categorical.from_codes(code.astype(np.int32).take(codes), pd.Index(distinct, object))


def label(title: str, values: Any, unit: str = "") -> Column:
    return Column(Heading(title, unit), values)


def citywide(title: str, values: Any, unit: str = "") -> Column:
    return Column(Heading(title, unit, Role.CITYWIDE), values)


def count(title: str, cells: Cells) -> Column:
    return Column(Heading(title, "", Role.COUNT), cells.cards, cells, 0)


def amount(title: str, cells: Cells, values: Array, decimals: int, unit: str = "") -> Column:
    return Column(Heading(title, unit, Role.AMOUNT), np.asarray(values), cells, decimals)


def mean(title: str, cells: Cells, values: Any, decimals: int, unit: str = "", part: float | None = None) -> Column:
    return Column(Heading(title, unit, Role.MEAN), np.asarray(values, float), cells, decimals, part)


def trait(title: str, cells: Cells, values: Array) -> Column:
    return Column(Heading(title, "", Role.TRAIT), values, cells)


def derived(title: str, formula: Callable[[pd.DataFrame], Any], decimals: int | None = None, unit: str = "") -> Column:
    return Column(Heading(title, unit, Role.DERIVED), formula, None, decimals)


def ratio(part: Any, whole: Any) -> Any:
    """Return `part / whole`, or NaN where the whole is 0 or is not shown."""
    return part / np.where(whole > 0, whole, np.nan)


def contenders(values: Array, cells: Cells, top: int, min_cards: int) -> Array:
    """Return the positions of the rows that could be among the `top` largest in the exact or the public table.

    A long table can drop all other rows before it becomes `Figures`.
    """
    least_of_top = np.sort(values)[-top:].min(initial=2**62)
    return np.flatnonzero((cells.cards >= min_cards) | (values >= least_of_top))


@dataclass(frozen=True)
class Grouping:
    """An assignment of cards to the rows of a table: each card's `row` and key, and the number of `rows`."""

    row: Array
    keys: Array
    rows: int

    @classmethod
    def by(cls, value: Array, keys: Array) -> tuple[Array, Grouping]:
        """Return the sorted distinct values, and a grouping with a row for each. Cards with -1 are left out."""
        distinct = distinct_values(value[value != UNKNOWN])
        row = np.where(value == UNKNOWN, len(distinct), np.searchsorted(distinct, value))
        return distinct, cls(row, keys, len(distinct))

    def cells(self, where: Array | slice = slice(None)) -> Cells:
        row = self.row[where]
        return Cells(self._sum(row, None).astype(np.int64), self._sum(row, self.keys[where]).astype(np.int64))

    def mean(self, title: str, values: Array, decimals: int, unit: str = "", part: float | None = None) -> Column:
        """Return a column with the mean of `values` over each row's cards, ignoring missing values."""
        known = np.isfinite(values)
        cells = self.cells(known)
        return mean(title, cells, ratio(self._sum(self.row[known], values[known]), cells.cards), decimals, unit, part)

    def _sum(self, row: Array, values: Array | None) -> Array:
        """Sum `values` by row, or count the cards if it is None. Cards in a row past the last are ignored."""
        return np.bincount(row, values, self.rows)[: self.rows]


@dataclass(frozen=True)
class Shapes:
    """A layer's geometry: one shape for each row handed in, or a function of the rows that are shown."""

    kind: str
    crs: str
    geometry: Array | Callable[[pd.DataFrame], Array]


@dataclass(frozen=True)
class Figures:
    """A table of exact figures as an analysis returns it, from which the exact and the public table are made.

    A column or a table whose name begins with `_` serves only to work out others, or facts, and is not stored.

    A row that exists only because somebody rode must not be listed for that alone. So a row is listed if it is
    `always` there, as a zone of the user's layer is, or if one of the columns in `listed_by` shows a figure.
    """

    name: str
    title: str
    columns: Mapping[str, Column]
    note: str | Callable[[pd.DataFrame], str] = ""
    always: Array | bool = False
    listed_by: Sequence[str] = ()
    arrange: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    shapes: Shapes | None = None
    matrix: tuple[str, ...] = ()
    is_long: bool = False

    @classmethod
    def given(cls, table: Table, role: Role = Role.LABEL) -> Figures:
        """Wrap a table so that it is published unchanged. None of its figures may rest on a subset of the cards."""
        columns = {name: Column(replace(table.heading(name), role=role), table.rows[name].array) for name in table.rows}
        shapes = None if table.geometry is None else Shapes(table.geometry_type, table.crs, table.geometry)
        return cls(table.name, table.title, columns, table.note, always=True, shapes=shapes)

    def with_all_cards(self, percent: float) -> Figures:
        """For a sample of cards, put each figure of commuters beside itself, scaled to all cards."""

        def scaled(name: str, rows: pd.DataFrame) -> pd.Series:
            return rows[name] * 100 / percent

        columns = {}
        for name, column in self.columns.items():
            columns[name] = column
            if name in ("commuters", "residents", "workers") and column.cells is not None:
                title = f"{column.heading.label}, of all cards"
                columns[f"all_{name}"] = derived(title, partial(scaled, name), column.decimals)
        return replace(self, columns=columns)

    def table(self, measure: Callable[[Column], Array] = lambda column: column.values) -> Table:
        """Build the finished table. It is exact, unless `measure` gives other values for columns that rest on cards."""
        formulas = {name: column for name, column in self.columns.items() if column.heading.role == Role.DERIVED}
        values = {name: column for name, column in self.columns.items() if name not in formulas}
        rows = pd.DataFrame(
            {name: _plain(own.values if own.cells is None else measure(own)) for name, own in values.items()}
        )
        rows = rows[(rows[list(self.listed_by)] > 0).any(axis=1) | self.always]
        for name, column in formulas.items():
            rows = rows.assign(**{name: _plain(column.values(rows))})
        rows = self.arrange(rows) if self.arrange else rows

        note = self.note(rows) if callable(self.note) else self.note
        stored = {name: column for name, column in self.columns.items() if not name.startswith("_")}
        shown = pd.DataFrame({name: _rounded(rows[name], column) for name, column in stored.items()})
        own = {name: column.heading for name, column in stored.items()}
        table = Table(
            self.name,
            self.title,
            shown.reset_index(drop=True),
            note,
            headings=own,
            matrix=self.matrix,
            is_long=self.is_long,
        )
        if not (shapes := self.shapes):
            return table
        geometry = shapes.geometry(rows) if callable(shapes.geometry) else shapes.geometry[rows.index]
        return replace(table, geometry=geometry, geometry_type=shapes.kind, crs=shapes.crs)


def _plain(values: Any) -> Any:
    """Keep an array of text as Python objects. pandas would convert it to its own string type, which is slow."""
    is_text = isinstance(values, np.ndarray) and values.dtype == object
    return pd.Series(values, dtype=object).array if is_text else values


def _rounded(values: pd.Series, column: Column) -> pd.Series:
    if column.decimals is None:
        return values
    values = values.astype(float).round(column.decimals)
    return values if column.decimals else values.astype("Int64")
