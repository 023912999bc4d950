"""A table or layer as it is shown and stored: plain rows, with a heading for each column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
import pandas as pd

from ..base.arrays import Array

# The unit of a share, which is stored from 0 to 1 and shown as a percentage.
SHARE = "share"


class Role(str, Enum):
    """What a column holds, which decides what happens to it before it is published."""

    LABEL = "label"  # A name, or a figure from inputs other than the cards. It passes unchanged.
    CITYWIDE = "citywide"  # A total or a score of the whole city. It passes unchanged.
    COUNT = "count"  # A number of cards.
    AMOUNT = "amount"  # A sum over cards, such as boardings.
    MEAN = "mean"  # A mean or a median over cards.
    TRAIT = "trait"  # A name that some cards have in common, such as their usual line.
    DERIVED = "derived"  # Worked out from the other columns, as they are shown.


@dataclass(frozen=True)
class Heading:
    label: str
    unit: str = ""
    role: Role = Role.LABEL

    def __str__(self) -> str:
        return self.label if self.unit in ("", SHARE) else f"{self.label} ({self.unit})"


@dataclass(frozen=True)
class Table:
    """A finished table, or a layer if it has a shapely geometry for each row. `note` says what it shows and omits.

    A `matrix` names its columns of origins, destinations and values, and is also written as CSV for transport models.
    A table that `is_long` in a large city is then written as CSV, and left out of the workbook.
    """

    name: str
    title: str
    rows: pd.DataFrame
    note: str = ""
    geometry: Array | None = None
    geometry_type: str = ""
    crs: str = ""
    headings: Mapping[str, Heading] = field(default_factory=dict)
    matrix: tuple[str, ...] = ()
    is_long: bool = False

    def heading(self, column: str) -> Heading:
        return self.headings.get(column) or plain_heading(column)

    def where(self, wanted: pd.Series) -> "Table":
        """Return the rows of a layer for which a test is true, with their shapes."""
        rows = wanted.fillna(False).to_numpy(bool)
        return replace(self, rows=self.rows[rows].reset_index(drop=True), geometry=np.asarray(self.geometry)[rows])


def plain_heading(column: str, label: str = "") -> Heading:
    """Return a default heading for a column. It is shown as a percentage if its name has the word "share"."""
    return Heading(label or column.replace("_", " ").capitalize(), SHARE if SHARE in column.split("_") else "")


def headings(**labels: str) -> dict[str, Heading]:
    return {column: plain_heading(column, label) for column, label in labels.items()}


def clock(minutes: Array) -> Array:
    """Minutes after midnight as HH:MM; None where unknown."""
    times = np.array([f"{minute // 60:02}:{minute % 60:02}" for minute in range(1440)], object)
    return np.where(np.isfinite(minutes), times[np.round(np.nan_to_num(minutes)).astype(int) % 1440], None)


def half_hour_clock(half_hours: Array, day_start_hour: int) -> Array:
    """Return the HH:MM at which each half hour begins, counting half hours from the start of the service day."""
    return clock(30 * half_hours + 60 * day_start_hour)
