"""What one map shows. QGIS's style and the report's legend are both made from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.arrays import Array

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
class Label:
    """Names from `field`, on the rows that pass `where`. `at` is the start or end of a flow."""

    field: str
    where: str
    at: str = ""


@dataclass(frozen=True)
class Theme:
    """`shape` is area, flow or point. A theme of one `segment` shows only that segment's rows.

    `empty` tests for the rows that have no commuters, and `missing` names the others that have no value.
    """

    name: str
    title: str
    table: str
    shape: str
    field: str
    unit: str
    bands: list[Band]
    note: str
    missing: str = "Withheld"
    segment: int | None = None
    labels: Sequence[Label] = ()
    empty: str = ""


def end_labels(flows: pd.DataFrame, count: int) -> list[Label]:
    """The ends of the busiest flows, each named once."""
    ends = flows.melt("rank", ["home_name", "work_name"]).sort_values("rank", kind="stable").drop_duplicates("value")
    ends = ends[within_budget(ends["value"], count)]
    return [
        Label(
            str(field), f'"rank" IN ({", ".join(map(str, named["rank"]))})', "start" if field == "home_name" else "end"
        )
        for field, named in ends.groupby("variable")
    ]


def within_budget(names: pd.Series, count: int) -> Array:
    """Which of the names get a label: so many, or fewer where they are long enough to bury the map."""
    lengths = np.clip([len(name) for name in names], 10, LABEL_CHARACTERS)
    return np.cumsum(lengths) <= 12 * count
