"""Cuts through a result for the explorer: one map at a time, for one segment or one zone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN
from ..model.bands import flow_bands, ramp_bands, values_of
from ..model.colours import DENSITY, PURPOSE_COLOURS
from ..model.maps import Theme, theme_of
from ..model.result import Result
from ..model.table import Table

View = tuple[Table, Theme]
# The maps that can be narrowed to a segment, with the count that each shows.
DENSITY_COUNTS = {"homes": "residents", "workplaces": "workers"}


def map_view(result: Result, theme: Theme, segment: int) -> View:
    """Return the table and theme of a map, narrowed to one segment where the map allows it. Segment 0 is everyone."""
    table = result.tables[theme.table]
    if theme.segment is not None:
        own = (table.rows["segment"] == theme.segment).to_numpy(bool)
        return replace(table, rows=table.rows[own], geometry=np.asarray(table.geometry)[own]), theme
    if not segment or theme.name not in DENSITY_COUNTS:
        return table, theme
    count = DENSITY_COUNTS[theme.name]
    counts = result.tables["zone_segments"].rows.query(f"segment == {segment}").set_index("zone_id")[count]
    rows = table.rows[["zone_id", "zone_name", "area_km2"]].join(counts, on="zone_id")
    rows = rows.fillna({count: 0}) if result.min_cards == 1 else rows
    rows[theme.field] = (rows[count].astype(float) / rows["area_km2"]).round(3)
    values = values_of(rows, theme.field)
    title, bands = f"{theme.title}: segment {segment}", ramp_bands(values[values > 0], DENSITY)
    empty = [count] * (result.min_cards == 1)
    return replace(table, rows=rows), replace(theme, title=title, bands=bands, labels=(), empty=empty)


def zone_at(result: Result, x: float, y: float) -> int | None:
    shapes = result.tables["zones"].geometry
    hits = np.flatnonzero(shapely.intersects_xy(shapes, x, y))
    return int(hits[shapely.area(shapes)[hits].argmin()]) if len(hits) else None


def zone_view(result: Result, zone: int, segment: int, outward: bool) -> View:
    """Return the flows from a zone to its residents' workplaces if `outward`, or else from its workers' homes.

    The busiest flow comes first, and the column `place` names each flow's other end.
    """
    zones, matrix = result.tables["zones"], result.tables["matrix"].rows
    here, there = ("home_zone", "work_zone") if outward else ("work_zone", "home_zone")
    flows = matrix[(matrix["segment"] == segment) & (matrix[here] == zones.rows["zone_id"][zone])]
    flows = flows.sort_values("commuters", ascending=False, kind="stable")
    other = pd.Index(zones.rows["zone_id"]).get_indexer(flows[there])
    centres = shapely.get_coordinates(shapely.point_on_surface(zones.geometry))
    ends = [np.broadcast_to(centres[zone], (len(other), 2)), centres[other]]
    drawn = shapely.linestrings(np.stack(ends if outward else ends[::-1], axis=1))
    lines = np.where(np.isin(other, [zone, UNKNOWN]), None, drawn)
    places = np.where(other == UNKNOWN, flows[there], zones.rows["zone_name"].to_numpy()[other])
    rows = pd.DataFrame({"place": places, "commuters": flows["commuters"].to_numpy(int)})
    title = f"{zones.rows['zone_name'][zone]}: where its {'residents work' if outward else 'workers live'}"
    table = Table("zone_flows", title, rows, "", lines, "LineString", zones.crs)
    bands = flow_bands(values_of(rows, "commuters"), PURPOSE_COLOURS["Home to work" if outward else "Work to home"])
    return table, theme_of(table, table.name, title, "commuters", "commuters", bands)
