"""How much ground a map shows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ..base.arrays import Array
from ..base.messages import say
from ..model.maps import Theme
from ..model.table import Table

# A few outlying commuters are left off the frame if they would make it this many times wider.
TAIL, WIDER = 0.03, 1.6
FEW_ROUTES = 10


@dataclass(frozen=True)
class Frame:
    bounds: tuple[float, ...]
    note: str = ""


def ground_table(tables: Mapping[str, Table]) -> Table:
    """The zones of a result, or of a comparison."""
    return tables.get("zones") or tables.get("journey_zones") or tables["zone_change"]


def frame_for(tables: Mapping[str, Table], theme: Theme) -> Frame:
    """Return the extent of a map. Maps of one table share it.

    It is fitted to where the commuters are, since a zone layer may reach far beyond the network.
    """
    ground = tables[theme.table] if theme.table.endswith(("journey_zones", "_by_hexagon")) else ground_table(tables)
    # A scenario's zones do not say how many ride there, so their vehicles' calls stand in.
    starts = ("residents", "workers", "origins", "destinations", "calls")
    of_people = [name for name in ground.rows if name.startswith(starts)]
    counts = [name for name in of_people if not name.endswith(("_km2", "_change"))]
    table, margin = ground, 0.04
    weights = ground.rows[counts].fillna(0).sum(axis=1).to_numpy(float)
    if theme.shape == "band" and len(tables[theme.table].rows):
        table = tables[theme.table]
        weights = table.rows["riders"].fillna(0).to_numpy(float) * shapely.length(table.geometry)
    if theme.table == "stops" and len(tables["stops"].rows) >= FEW_ROUTES:
        table = tables["stops"]
        weights = table.rows[theme.field].to_numpy(float)
    if theme.shape == "flow" and len(tables[theme.table].rows) >= FEW_ROUTES:
        table, margin = tables[theme.table], 0.14
        weights = np.abs(table.rows[theme.field].fillna(0).to_numpy(float)) + 1e-9
    if theme.table == "zone_profiles" or not weights.any():
        return Frame(_padded(shapely.total_bounds(table.geometry), margin))
    boxes, weights = shapely.bounds(table.geometry)[weights > 0], weights[weights > 0]
    whole, bulk = _bounds(boxes, weights, 0), _bounds(boxes, weights, TAIL)
    if _size(whole) < WIDER * _size(bulk):
        return Frame(_padded(whole, margin))
    return Frame(_padded(bulk, max(margin, 0.1)), say("A few outlying places are beyond the frame."))


def round_length(most_metres: float) -> int:
    """Return the longest round length for a scale bar."""
    lengths = (step * 10**power for power in range(1, 7) for step in (1, 2, 5))
    return max((length for length in lengths if length <= most_metres), default=10)


def _bounds(boxes: Array, weights: Array, tail: float) -> Array:
    """Return the bounds of the boxes, leaving out up to the share `tail` of their weight on each side."""
    inward = boxes * [1, 1, -1, -1]
    order = np.argsort(inward, axis=0)
    first = (np.cumsum(weights[order], axis=0) > tail * weights.sum()).argmax(axis=0)
    return boxes[order[first, np.arange(4)], np.arange(4)]


def _size(bounds: Array) -> float:
    return float(max(bounds[2:] - bounds[:2]))


def _padded(bounds: Array, margin: float) -> tuple[float, ...]:
    return tuple((bounds + np.array([-1, -1, 1, 1]) * margin * _size(bounds)).tolist())
