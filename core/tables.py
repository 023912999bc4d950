"""A table or layer that may be handed on, and the readable name of every published column."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from .engine.runs import Array


@dataclass(frozen=True)
class Table:
    """`note` says what it shows and what it leaves out. A layer also has a shapely geometry a row."""

    name: str
    title: str
    rows: pd.DataFrame
    note: str = ""
    geometry: Array | None = None
    geometry_type: str = ""
    crs: str = ""


LABELS = {
    "zone_id": "Zone",
    "zone_name": "Zone name",
    "area_km2": "Area (km²)",
    "residents": "Resident commuters",
    "workers": "Commuters working here",
    "residents_km2": "Resident commuters per km²",
    "workers_km2": "Commuters working here per km²",
    "balance_km2": "Workers less residents per km²",
    "commute_km": "Mean commute (km)",
    "segment": "Segment",
    "segment_name": "Segment name",
    "rank": "Rank",
    "commuters": "Commuters",
    "distance_km": "Distance (km)",
    "home_name": "Home end",
    "work_name": "Work end",
    "stop_id": "Stop",
    "stop_name": "Stop name",
    "stop_group": "Stop group",
    "group_name": "Stop group name",
    "group_size": "Stops in the group",
}


def label(column: str) -> str:
    return LABELS.get(column, column.replace("_", " ").capitalize())
