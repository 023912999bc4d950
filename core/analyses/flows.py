"""The busiest home-to-work flows, for everyone and for each segment (the paper's Figure 4)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array, look_up
from ..base.hexagons import SIZES, Hexagons
from ..model.dataset import Dataset
from ..model.stops import Stops
from ..model.table import Table
from ..model.zones import hexagon_names
from ..riders.commuters import Commuters
from .withholding import Counts

COMMUTERS_SHOWN = 0.5


@dataclass(frozen=True)
class Ends:
    """The places that routes run between: stop groups, or hexagons of one size."""

    kind: str
    of_stop: Array
    xy: Array
    names: Array

    def flows(self, home_stop: Array, work_stop: Array) -> Array:
        """A key for each commuter's pair of ends; -1 where one is unknown or both are the same."""
        home, work = look_up(self.of_stop, home_stop), look_up(self.of_stop, work_stop)
        return np.where(
            (np.minimum(home, work) == UNKNOWN) | (home == work), UNKNOWN, home.astype(np.int64) * len(self.xy) + work
        )


@dataclass(frozen=True)
class Routes:
    ends: Ends
    counts: list[Counts]
    layer: Table
    facts: dict[str, Any]


def choose_ends(commuters: Commuters, stops: Stops, min_cards: int) -> Ends:
    """The finest ends that put half of all commuters on routes that may be shown, or else the most."""
    best: tuple[int, Ends] | None = None
    for ends in _finest_first(stops):
        flow = ends.flows(commuters["home_stop"], commuters["work_stop"])
        cards = np.unique(flow[flow != UNKNOWN], return_counts=True)[1]
        shown = int(cards[cards >= min_cards].sum())
        if best is None or shown > best[0]:
            best = shown, ends
        if shown >= COMMUTERS_SHOWN * len(commuters):
            break
    return best[1] if best else ends


def busiest_routes(
    commuters: Commuters, dataset: Dataset, total: Counts, beside: Sequence[Counts] = (), ends: Ends | None = None
) -> Routes:
    settings, names = dataset.settings, ["Everyone", *dataset.facts.get("segment_names", [])]
    ends = ends or choose_ends(commuters, dataset.stops, settings.min_cards)
    flow = ends.flows(commuters["home_stop"], commuters["work_stop"])
    frames: list[pd.DataFrame] = []
    counts: list[Counts] = []
    for segment in (
        [np.zeros(len(commuters), int), commuters["segment"]] if len(names) > 1 else [np.zeros(len(commuters), int)]
    ):
        released = total.divide(flow * len(names) + segment, beside=[*beside, *counts])
        member = released.member()
        cells = pd.DataFrame({"segment": segment[member], "flow": flow[member], "commuters": released.cards})
        cells["distance_km"] = released.mean(commuters["commute_km"]).round(1)
        cells = cells[released.shown & (cells["flow"] != UNKNOWN)]
        cells = cells.sort_values(["segment", "commuters", "flow"], ascending=[True, False, True])
        cells.insert(1, "rank", cells.groupby("segment").cumcount() + 1)
        frames.append(cells[cells["rank"] <= settings.top_routes])
        counts.append(released.only(np.isin(np.arange(len(member)), frames[-1].index)))

    rows = pd.concat(frames, ignore_index=True)
    home, work = np.divmod(rows.pop("flow").to_numpy(), len(ends.xy))
    rows["home_name"], rows["work_name"] = ends.names[home], ends.names[work]
    rows["segment_name"] = np.array(names, object)[rows["segment"]]
    sizes = np.append(
        len(commuters), np.bincount(commuters["segment"], minlength=len(names))[1:] if len(names) > 1 else []
    )
    shown = np.bincount(rows["segment"], rows["commuters"], len(names))
    facts = {
        "ends": ends.kind,
        "commuters_shown": shown.astype(int).tolist(),
        "share_shown": (shown / np.maximum(sizes, 1)).round(4).tolist(),
    }
    lines = shapely.linestrings(np.stack([ends.xy[home], ends.xy[work]], axis=1))
    layer = Table(
        "routes",
        "Busiest commuting routes",
        rows,
        route_note(facts, 0, settings.min_cards),
        lines,
        "LineString",
        dataset.stops.plane.crs,
    )
    return Routes(ends, counts, layer, facts)


def route_note(facts: dict[str, Any], segment: int, min_cards: int) -> str:
    """What the routes of one segment show; 0 is everyone."""
    whose = "the segment's commuters" if segment else "all commuters"
    if not facts["commuters_shown"][segment]:
        return f"Empty, because no route between {facts['ends']} has {min_cards} of {whose} and may be shown."
    return (
        f"From home to work, between {facts['ends']}. Shows {facts['share_shown'][segment]:.0%} of {whose} "
        f"({facts['commuters_shown'][segment]:,}); the rest are on quieter or withheld routes, live and work in one place, or "
        "have an unknown end."
    )


def hexagon_ends(stops: Stops, metres: int) -> Ends:
    hexagons = Hexagons.covering(stops.xy, metres)
    return Ends(str(hexagons), hexagons.of_point, hexagons.centres, hexagon_names(hexagons, stops))


def ends_named(kind: str, stops: Stops) -> Ends:
    return next(ends for ends in _finest_first(stops) if ends.kind == kind)


def _finest_first(stops: Stops) -> Iterator[Ends]:
    yield Ends("stop groups", stops.group, stops.xy, stops.group_names)
    yield from (hexagon_ends(stops, metres) for metres in SIZES)
