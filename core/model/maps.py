"""What one map shows. QGIS's style and the report's legend are both made from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import Array
from .table import Table

LABEL_CHARACTERS = 24


@dataclass(frozen=True)
class Band:
    """Values from `low` up to, but without, `high`; or those equal to `text`, which is one of our own words."""

    label: str
    colour: str
    low: float
    high: float
    width_mm: float = 0
    text: str = ""


@dataclass(frozen=True)
class Names:
    """Names from `field`, on the rows where `by` is at least `least`, or is one of `among`.

    `at` is the `start` or the `end` of a flow.
    """

    field: str
    by: str
    least: float = 0
    among: Sequence[int] = ()
    at: str = ""


@dataclass(frozen=True)
class Theme:
    """`shape` is area, flow or point. A theme of one `segment` shows only that segment's rows.

    A row whose `empty` fields are all 0 has no commuters, and `missing` is the legend for other rows without a value.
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


def theme_of(table: Table, name: str, title: str, field: str, unit: str, bands: list[Band], **more: Any) -> Theme:
    """With the shape and the note of its table."""
    shape = {"Point": "point", "LineString": "flow"}.get(table.geometry_type, "area")
    # A published table has no zeros, so its legend needs no entry for them.
    empty = more.pop("empty", ())
    has_zeros = bool(empty) and table.rows[list(empty)].eq(0).fillna(False).all(axis=1).any()
    return replace(
        Theme(name, title, table.name, shape, field, unit, bands, table.note, empty=empty if has_zeros else ()), **more
    )


def end_labels(flows: pd.DataFrame, count: int) -> list[Names]:
    """The ends of the busiest flows, each named once."""
    ends = flows.melt("rank", ["home_name", "work_name"]).sort_values("rank", kind="stable").drop_duplicates("value")
    ends = ends[within_budget(ends["value"], count)]
    return [
        Names(str(field), "rank", among=named["rank"].tolist(), at="start" if field == "home_name" else "end")
        for field, named in ends.groupby("variable")
    ]


def largest_labels(rows: pd.DataFrame, field: str, by: str, count: int) -> list[Names]:
    top = rows[(rows[by] > 0).fillna(False)].nlargest(count, by)
    top = top[within_budget(top[field], count + 1)]
    return [Names(field, by, float(top[by].min()))] if len(top) else []


def within_budget(names: pd.Series, count: int) -> Array:
    """Which of the names get a label: so many, or fewer where they are long enough to bury the map."""
    lengths = np.clip([len(name) for name in names], 10, LABEL_CHARACTERS)
    return np.cumsum(lengths) <= 12 * count
