"""What lets a reader recognise the place on any map: its lines or stops, and some names."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ..base.arrays import Array
from ..base.messages import Message
from ..model.maps import NETWORK
from ..model.names import is_wordy, tidy
from ..model.table import Table
from .framing import Frame, ground_table

# Names keep this part of the frame's width between them, and a margin from its edges.
APART, MARGIN = 0.17, 0.05
MOST_TRIED = 400


@dataclass(frozen=True)
class PlaceNames:
    """The text to show for some rows of a table, by the row's position."""

    table: Table
    texts: dict[int, str]


def network_table(tables: Mapping[str, Table]) -> Table | None:
    """The layer of lines, or else of stops."""
    return tables.get(NETWORK) or tables.get("street_loads") or tables.get("stop_ridership")


def place_names(tables: Mapping[str, Table], frame: Frame, count: int, taken: Collection[str] = ()) -> list[PlaceNames]:
    """Choose about `count` names that are spread over a frame, the busiest places first.

    Zones are named if their names say something. Otherwise the regions and the busiest stops are, or at last the zones' codes.
    """
    zones = ground_table(tables)
    weights = (
        zones.rows.filter(regex="^(residents|workers|origins|commuters|calls)(_after)?$")
        .fillna(0)
        .sum(axis=1)
        .to_numpy(float)
    )
    stops = tables.get("stop_ridership")
    sources = [(zones, "zone_name", weights)]
    if "regions" in tables:
        sources.append((tables["regions"], "region_name", np.zeros(len(tables["regions"].rows))))
    if stops:
        sources.append((stops, "stop_name", stops.rows["boardings"].fillna(0).to_numpy(float)))
    found, placed, seen = [], list[Array](), set(taken)
    for table, column, weight in sources:
        found.append(_spread(table, column, weight, frame, count, placed, seen, is_wordy))
    if not placed:
        found = [_spread(zones, "zone_name", weights, frame, count // 2, placed, seen, _is_code)]
    return [own for own in found if own.texts]


def _spread(
    table: Table,
    column: str,
    weights: Array,
    frame: Frame,
    count: int,
    placed: list[Array],
    seen: set[str],
    suits: Callable[[str], bool],
) -> PlaceNames:
    """Add names to those `placed` and `seen`, until there are `count`."""
    low, high = np.array(frame.bounds).reshape(2, 2)
    size, texts = (high - low).max(), {}
    inner = shapely.box(*(low + MARGIN * size), *(high - MARGIN * size))
    shapes = np.asarray(table.geometry)
    rows = np.flatnonzero(shapely.intersects(shapes, inner))
    for row in rows[np.argsort(-weights[rows], kind="stable")][:MOST_TRIED].tolist():
        if len(placed) >= count:
            break
        name = table.rows[column].iloc[row]
        text = table.language(name) if isinstance(name, Message) else tidy(str(name))
        if text in seen or not suits(text):
            continue
        point = shapely.get_coordinates(
            shapely.point_on_surface(shapely.intersection(shapely.make_valid(shapes[row]), inner))
        )[0]
        if all(np.hypot(*(point - other)) >= APART * size for other in placed):
            placed.append(point)
            seen.add(text)
            texts[row] = text
    return PlaceNames(table, texts)


def _is_code(name: str) -> bool:
    """A hexagon without a stop is named by its coordinates, which help nobody."""
    return "," not in name
