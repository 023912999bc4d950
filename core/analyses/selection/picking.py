"""What a click on the map may mean: the lines, links, stops or zone there, the likeliest first."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import Array
from .index import Index

MOST_CHOICES = 12


class Choice(NamedTuple):
    """`fields` are those of a `Question`."""

    title: str
    fields: dict[str, Any]


def lines_at(index: Index, point: Any, metres: float) -> list[Choice]:
    """The lines that pass within so many metres, the busiest first."""
    if not index.network:
        return []
    lines = np.unique(index.network.links.line[_links_near(index, point, metres)[0]])
    names = index.lines[lines[np.argsort(-index.head["by_line"][0, lines], kind="stable")]]
    return [Choice(name, {"line": name}) for name in list(dict.fromkeys(names))[:MOST_CHOICES]]


def links_at(index: Index, point: Any, metres: float) -> list[Choice]:
    """Links are drawn on their right-hand side, so those that have the point on their right come first."""
    if not (network := index.network):
        return []
    link, away = _links_near(index, point, metres)
    shapes, links, platforms = index.link_shapes[link], network.links.take(link), network.platforms
    along = shapely.line_locate_point(shapes, point)
    behind, ahead = (
        shapely.get_coordinates(shapely.line_interpolate_point(shapes, np.maximum(along + step, 0))) for step in (-5, 5)
    )
    heading, aside = ahead - behind, shapely.get_coordinates(point) - behind
    is_left = heading[:, 0] * aside[:, 1] > heading[:, 1] * aside[:, 0]
    order = np.lexsort([-index.head["by_line"][0, links.line], is_left, away > away.min(initial=metres) + metres / 4])
    pairs = pd.DataFrame({"start": links.start, "end": links.end, "line": index.lines[links.line]}).iloc[order]
    return [
        Choice(
            f"{platforms.name[start]} to {platforms.name[end]} ({', '.join(lines[:4])})",
            {"from_stop": platforms.stop_id[start], "to_stop": platforms.stop_id[end]},
        )
        for (start, end), lines in pairs.groupby(["start", "end"], sort=False)["line"].unique()[:MOST_CHOICES].items()
    ]


def stops_at(index: Index, point: Any, metres: float) -> list[Choice]:
    stops = index.dataset.stops
    away = np.hypot(*(stops.xy - shapely.get_coordinates(point)).T)
    near = np.flatnonzero(away <= metres)
    groups = pd.unique(stops.group[near[np.argsort(away[near], kind="stable")]])
    return [Choice(stops.group_names[group], {"stop": stops.stop_id[group]}) for group in groups[:MOST_CHOICES]]


def zone_at(index: Index, point: Any, _: float) -> list[Choice]:
    zones = index.zones
    return [
        Choice(zones.names[zone], {"area": zones.geometry[zone], "area_name": zones.names[zone]})
        for zone in zones.containing(shapely.get_coordinates(point))
        if zone >= 0
    ]


def place_at(index: Index, point: Any, _: float) -> list[Choice]:
    return [Choice("", {"area": point, "area_name": "the chosen place"})]


def _links_near(index: Index, point: Any, metres: float) -> tuple[Array, Array]:
    link = np.sort(index.link_tree.query(point, "dwithin", metres))
    link = link[shapely.length(index.link_shapes[link]) > 0]
    return link, shapely.distance(index.link_shapes[link], point)
