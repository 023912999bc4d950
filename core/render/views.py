"""Cuts through a result for the explorer: the layers of one map, for one segment or one zone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..analyses.selection.index import Index
from ..base.arrays import UNKNOWN
from ..model.bands import flow_bands, ramp_bands, values_of
from ..model.colours import DENSITY, PURPOSE_COLOURS
from ..model.maps import SELECTED, Theme, theme_of
from ..model.result import Result
from ..model.table import Table
from .findings import main_maps

# A layer without a theme is drawn plainly.
View = tuple[Table, Theme | None]
# The maps that can be narrowed to a segment, with the count that each shows.
DENSITY_COUNTS = {"homes": "residents", "workplaces": "workers"}


def first_map(result: Result) -> str:
    return main_maps(result)[0]


def map_views(result: Result, themes: Mapping[str, Theme], name: str, segment: int) -> list[View]:
    """Return a map's layers from the top down. The main maps of places have the travel between them on top."""
    *places, travel = main_maps(result)
    names = [travel, name] if name in places else [name]
    # The maps of segments are named like everyone's, with the segment's number in place of its 0.
    names = [
        f"{own[:-1]}{segment}" if own.endswith("_0") and f"{own[:-1]}{segment}" in themes else own for own in names
    ]
    return [map_view(result, themes[own], segment) for own in names]


def network_views(index: Index) -> list[View]:
    """Return the stops and the lines, each as a single feature, which is quick to load."""
    stops = index.dataset.stops
    shapes = {"Stops": shapely.multipoints(stops.xy[stops.is_placed & ~stops.is_cell])}
    if index.network:
        shapes["Lines"] = shapely.multilinestrings(index.streets.shapes)
    return [(_single(title.lower(), title, own, stops.plane.crs), None) for title, own in shapes.items() if own]


def _single(name: str, title: str, shape: Any, crs: str) -> Table:
    return Table(name, title, pd.DataFrame({"name": [title]}), "", np.array([shape]), shape.geom_type, crs)


def map_view(result: Result, theme: Theme, segment: int = 0) -> View:
    """Return the table and theme of a map, narrowed to one segment where the map allows it. Segment 0 is everyone."""
    table = result.tables[theme.table]
    if theme.shape == "band":
        # Most streets are too quiet for a band, and leaving out their hairlines makes the layer quick to load.
        bands = [band for band in theme.bands if band.width_mm]
        is_drawn = table.rows[theme.field] >= (bands[0].low if bands else np.inf)
        return table.where(is_drawn), replace(theme, bands=bands, missing="")
    if theme.segment is not None:
        return table.where(table.rows["segment"] == theme.segment), theme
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


def zone_at(result: Result, point: Any) -> Any:
    """Return the id of the zone at a point, or None."""
    zones = result.tables["zones"]
    hits = np.flatnonzero(shapely.intersects(zones.geometry, point))
    return zones.rows["zone_id"][hits[shapely.area(zones.geometry)[hits].argmin()]] if len(hits) else None


def zone_with_id(result: Result, zone_id: Any) -> int | None:
    rows = np.flatnonzero(result.tables["zones"].rows["zone_id"] == zone_id) if zone_id is not None else []
    return int(rows[0]) if len(rows) else None


def zone_outline(result: Result, zone: int) -> View:
    zones = result.tables["zones"]
    return _single(SELECTED, zones.rows["zone_name"][zone], np.asarray(zones.geometry)[zone].boundary, zones.crs), None


def zone_sentence(result: Result, zone: int, segment: int) -> str:
    row = counts = result.tables["zones"].rows.iloc[zone]
    if segment:
        own = result.tables["zone_segments"].rows.set_index(["zone_id", "segment"])
        counts = own.reindex([(row["zone_id"], segment)]).iloc[0]
    none = "0" if result.min_cards == 1 else "too few to show"
    live, work = (none if pd.isna(counts[name]) else f"{counts[name]:,.0f}" for name in DENSITY_COUNTS.values())
    hidden = f" Flows of under {result.min_cards} commuters are left out." * (result.min_cards > 1)
    return f"{row['zone_name']}. Commuters who live here: {live}. Who work here: {work}.{hidden}"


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
