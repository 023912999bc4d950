"""Stops and their groups as a layer."""

import numpy as np
import pandas as pd
import shapely

from ...base.errors import InputError
from ...base.job import Job
from ...model.settings import Settings
from ...model.stops import stops_from
from ...model.table import Table, headings
from .stoptable import GROUP_FIELD, StopTable


def grouped_stop_layer(table: StopTable, settings: Settings, job: Job) -> Table:
    """Return the stops as a point layer with their groups. Used as STOPS, it gives the same groups and stations."""
    known = table.by_id(table.id_choices()[0], settings, job).assign(given="")
    known = known[known["stop"].isin(known.index)]
    if known.empty:
        raise InputError(f"No stop in {table.source} has both an id and a position. Check its fields and coordinates.")
    stops = stops_from(known[known["stop"] == known.index], settings)
    stop = pd.Index(stops.stop_id).get_indexer(known["stop"])
    group = stops.group[stop]
    rows = pd.DataFrame(
        {
            "stop_id": known.index,
            "stop_name": known["name"].to_numpy(),
            "parent_station": np.where(known["stop"] == known.index, None, known["stop"]),
            GROUP_FIELD: stops.stop_id[group],
            "group_name": stops.name[group],
            "group_size": np.bincount(stops.group)[group],
        }
    )
    points = shapely.points(stops.lon[stop], stops.lat[stop])
    note = f"{len(rows):,} stops in {len(set(group)):,} groups."
    own = headings(stop_id="Stop", group_name="Stop group name", group_size="Stops in the group")
    return Table("stops", "Stops", rows, note, points, "Point", "EPSG:4326", own)
