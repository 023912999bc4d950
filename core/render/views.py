"""Cuts through a result for the explorer. They come from its published tables, so they show nothing withheld."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..model.bands import flow_bands, ramp_bands, values_of
from ..model.colours import DENSITY, PURPOSE_COLOURS
from ..model.maps import Theme
from ..model.table import Table
from .themes import themes_of

View = tuple[Table, Theme]
TABLES = ("zones", "routes", "segments", "segment_hours", "zone_segments", "matrix")


def density_view(tables: Mapping[str, Table], count: str, segment: int) -> View:
    """`count` is residents or workers; segment 0 is everyone."""
    zones = tables["zones"]
    theme = next(theme for theme in themes_of({"zones": zones}, {}, 0) if theme.field == f"{count}_km2")
    if not segment:
        return zones, theme
    own = tables["zone_segments"].rows.query(f"segment == {segment}").set_index("zone_id")
    rows = zones.rows[["zone_id", "zone_name", "area_km2"]].join(own[count], on="zone_id")
    rows[count] = rows[count].mask(zones.rows[count].eq(0).fillna(False), 0)
    rows[theme.field] = (rows[count].astype(float) / rows["area_km2"]).round(3)
    values = values_of(rows, theme.field)
    bands = ramp_bands(values[values > 0], DENSITY)
    return replace(zones, rows=rows), replace(
        theme, title=f"{theme.title}: segment {segment}", bands=bands, labels=(), missing="None or withheld"
    )


def routes_view(tables: Mapping[str, Table], summary: Mapping[str, Any], segment: int) -> View:
    routes = tables["routes"]
    own = (routes.rows["segment"] == segment).to_numpy(bool)
    theme = themes_of({"routes": routes}, summary, summary["settings"]["min_cards"])[segment]
    return replace(routes, rows=routes.rows[own], geometry=np.asarray(routes.geometry)[own]), theme


def zone_at(tables: Mapping[str, Table], x: float, y: float) -> int | None:
    shapes = tables["zones"].geometry
    hits = np.flatnonzero(shapely.intersects_xy(shapes, x, y))
    return int(hits[shapely.area(shapes)[hits].argmin()]) if len(hits) else None


def zone_view(tables: Mapping[str, Table], zone: int, segment: int, outward: bool) -> View:
    """Where a zone's residents work, or else where its workers live, busiest first. `place` names the other end."""
    zones, matrix = tables["zones"], tables["matrix"].rows
    here, there = ("home_zone", "work_zone") if outward else ("work_zone", "home_zone")
    flows = matrix[(matrix["segment"] == segment) & (matrix[here] == zones.rows["zone_id"][zone])]
    flows = flows.sort_values("commuters", ascending=False, kind="stable")
    other = pd.Index(zones.rows["zone_id"]).get_indexer(flows[there])
    centres = shapely.get_coordinates(shapely.point_on_surface(zones.geometry))
    ends = [np.broadcast_to(centres[zone], (len(other), 2)), centres[other]]
    lines = np.where(other == zone, None, shapely.linestrings(np.stack(ends if outward else ends[::-1], axis=1)))
    rows = pd.DataFrame(
        {"place": zones.rows["zone_name"].to_numpy()[other], "commuters": flows["commuters"].to_numpy(int)}
    )
    title = f"{zones.rows['zone_name'][zone]}: where its {'residents work' if outward else 'workers live'}"
    colour = PURPOSE_COLOURS["Home to work" if outward else "Work to home"]
    theme = Theme(
        "zone_flows",
        title,
        "zone_flows",
        "flow",
        "commuters",
        "commuters",
        flow_bands(values_of(rows, "commuters"), colour),
        "",
        "",
    )
    return Table("zone_flows", title, rows, "", lines, "LineString", zones.crs), theme
