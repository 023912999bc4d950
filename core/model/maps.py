"""What one map shows. QGIS's style and the report's legend are both made from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import Array
from .table import Table

LABEL_CHARACTERS = 24
# The table that outlines what a question selected.
SELECTED = "selected"


@dataclass(frozen=True)
class Band:
    """One class of a map's legend: values from `low` up to but excluding `high`, or else those equal to `text`.

    `text` is always one of the plugin's own words, never a user's.
    """

    label: str
    colour: str
    low: float
    high: float
    width_mm: float = 0
    text: str = ""


@dataclass(frozen=True)
class Names:
    """A rule for labelling a map: show `field` on the rows where `by` is at least `least`, or is one of `among`.

    For a flow, `at` puts the label at its "start" or its "end".
    """

    field: str
    by: str
    least: float = 0
    among: Sequence[int] = ()
    at: str = ""


@dataclass(frozen=True)
class Theme:
    """The description of one map: the table and field that it shows, with its legend and labels.

    `shape` is "area", "flow", "point", or "band" for a line that is `mm_per_unit` wide for each unit of its value. With a
    `segment`, only that segment's rows are shown. A row whose `empty` fields are all 0 has no commuters, and `missing`
    is the legend's text for other rows without a value.
    """

    name: str
    title: str
    table: str
    shape: str
    field: str
    unit: str
    bands: list[Band]
    note: str
    missing: str = ""
    segment: int | None = None
    labels: Sequence[Names] = ()
    empty: Sequence[str] = ()
    mm_per_unit: float = 0


def theme_of(table: Table, name: str, title: str, field: str, unit: str, bands: list[Band], **more: Any) -> Theme:
    """Return a map of one field of a table, with the table's shape and note. `more` sets other fields of `Theme`."""
    shape = {"Point": "point", "LineString": "flow"}.get(table.geometry_type, "area")
    # A published table has no zeros, so its legend needs no entry for them.
    empty = more.pop("empty", ())
    has_zeros = bool(empty) and table.rows[list(empty)].eq(0).fillna(False).all(axis=1).any()
    theme = Theme(name, title, table.name, shape, field, unit, bands, table.note, empty=empty if has_zeros else ())
    return replace(theme, **more)


def end_labels(flows: pd.DataFrame, count: int, names: Sequence[str] = ("home_name", "work_name")) -> list[Names]:
    """Return label rules that name the ends of the busiest flows, each place once."""
    ends = flows.melt("rank", list(names)).sort_values("rank", kind="stable").drop_duplicates("value")
    ends = ends[within_budget(ends["value"], count)]
    return [
        Names(str(field), "rank", among=named["rank"].tolist(), at="start" if field == names[0] else "end")
        for field, named in ends.groupby("variable")
    ]


def largest_labels(rows: pd.DataFrame, field: str, by: str, count: int) -> list[Names]:
    top = rows[(rows[by] > 0).fillna(False)].nlargest(count, by)
    top = top[within_budget(top[field], count + 1)]
    return [Names(field, by, float(top[by].min()))] if len(top) else []


def within_budget(names: pd.Series, count: int) -> Array:
    """Return a mask of the names to label: about the first `count`, or fewer if they are long."""
    lengths = np.clip([len(name) for name in names], 10, LABEL_CHARACTERS)
    return np.cumsum(lengths) <= 12 * count
