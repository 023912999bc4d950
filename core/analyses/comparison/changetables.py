"""A comparison's tables of change: by outcome, segment, zone and route."""

from functools import partial, reduce
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.errors import InputError
from ...base.messages import fixed, say
from ...model.figures import Cells, Column, Figures, Grouping, count, derived, label, ratio
from ...model.stops import Stops
from ...model.table import SHARE
from ...model.zones import Zones, zone_labels, zone_shapes, zones_of_stops
from ...riders.commuters import ENDS, Commuters
from ..places.ends import Ends
from .cardchanges import CHANGES, Side, family_of
from .totals import count_noise, with_readings

SAME_STOP_METRES = 200
Both: TypeAlias = tuple[Commuters, Commuters]


def card_change(cells: Cells, noise: Cells, move_metres: float) -> Figures:
    """Build the table of what became of the commuters.

    `cells` counts each change between the periods, and `noise` between the later period's odd and even days.
    """

    def share_of(column: str, rows: pd.DataFrame) -> Any:
        counts = rows[column].set_axis(list(CHANGES))
        return ratio(rows[column], np.array([counts[list(whole)].sum() for _, whole in CHANGES.values()]))

    columns = {
        "outcome": label("Outcome", [title for title, _ in CHANGES.values()]),
        "commuters": count("Commuters", cells),
        "share": derived("Share", partial(share_of, "commuters"), 4, SHARE),
        "noise": count("From noise alone", noise),
        "noise_share": derived("Share from noise alone", partial(share_of, "noise"), 4, SHARE),
    }
    note = say(
        "Losses are shares of the earlier commuters, gains of the later, and the rest of those in both. A "
        "move is over {move_metres:g} m, between places that each held most of the card's days. Noise is the "
        "same measure between the later period's odd and even days; halves are shorter, so it runs somewhat "
        "high.",
        move_metres=move_metres,
    )
    return Figures("changes", "What became of the commuters", columns, note, always=True)


def segment_change(sides: Both, names: list[list[str]], families: tuple[Array, Array], comparable: bool) -> Figures:
    size, columns = max(own.max(initial=-1) for own in families) + 1, {}
    for side, own, family in zip(("before", "after"), names, families, strict=True):
        joined = [
            reduce(lambda one, other: one + " + " + other, compress(own, family == at)) if at in family else None
            for at in range(size)
        ]
        columns[f"name_{side}"] = label(
            say("Name before") if side == "before" else say("Name after"), np.array(joined, object)
        )
    for side, commuters, family in zip(("before", "after"), sides, families, strict=True):
        row = family_of(commuters["segment"], family, size)
        columns[side] = count(side.title(), Grouping(row, commuters["card_key"], size).cells())
    for name, decimals in (("change", 0), ("noise", 0), ("reading", None)):
        columns[name] = derived(name.title(), partial(_reading_column, name, comparable), decimals)
    note = say(
        "Segments are matched by their hours of travel, not by number. Those that were split or merged share a row."
    )
    return Figures("segment_change", "Segments", columns, note, always=True)


def zone_change(sides: Both, zones: Zones, stops: Stops, uncovered: dict[str, Array]) -> Figures:
    """Build the table of each zone's residents and workers in both periods, with the change.

    The change is left empty where over a tenth of the commuters are covered by only one period's records.
    """
    columns, zone_of = zone_labels(zones), zones_of_stops(zones, stops)
    for name, end in zip(("residents", "workers"), ENDS, strict=True):
        before, after = (Grouping(zone_of[own[end]], own["card_key"], len(zones)).cells() for own in sides)
        columns |= _side_by_side(name, before, after, uncovered[end] <= 0.1 * np.maximum(before.cards, after.cards))
    note = say(
        "Empty where either period has too few commuters to show, or where only one period's records cover them."
    )
    counts = [name for name, column in columns.items() if column.cells]
    return Figures("zone_change", "Change by zone", columns, note, zones.public, counts, shapes=zone_shapes(zones))


def uncovered_by_zone(zones: Zones, sides: tuple[Side, Side], is_uncovered: Array) -> dict[str, Array]:
    def counted(side: Side, end: str) -> Array:
        zone = zones_of_stops(zones, side.stops)[side.columns[end]]
        return np.bincount(zone, is_uncovered & (side.columns["commuter"] == 1), len(zones) + 1)[:-1]

    return {end: np.maximum(*(counted(side, end) for side in sides)) for end in ENDS}


def route_change(sides: Both, ends: Ends, top: int, comparable: bool) -> Figures:
    card_keys = np.concatenate([own["card_key"] for own in sides])
    flow, both = Grouping.by(np.concatenate([ends.flows(own) for own in sides]), card_keys)
    is_later = np.arange(len(both.row)) >= len(sides[0])
    columns = {
        "rank": derived("Rank", lambda rows: rows["commuters_after"].rank(method="first", ascending=False), 0),
        **ends.labels(flow),
        **_side_by_side("commuters", both.cells(~is_later), both.cells(is_later), np.full(len(flow), comparable)),
    }
    note = say("Between {kind}, for the later period's busiest flows that both periods can show.", kind=ends.kind)
    return Figures(
        "route_change",
        "Change by route",
        columns,
        note if comparable else say("Empty, because the two periods' records do not cover the same riders."),
        listed_by=["commuters_after"],
        arrange=lambda rows: rows[(rows["rank"] <= top) & rows["commuters_change"].notna()].sort_values("rank"),
        shapes=ends.lines(),
    )


def _side_by_side(name: str, before: Cells, after: Cells, comparable: Array) -> dict[str, Column]:
    def change(rows: pd.DataFrame) -> Any:
        return (rows[f"{name}_after"] - rows[f"{name}_before"]).where(comparable[rows.index])

    return {
        f"{name}_before": count(say("{name} before", name=fixed(name.title())), before),
        f"{name}_after": count(say("{name} after", name=fixed(name.title())), after),
        f"{name}_change": derived(say("{name} change", name=fixed(name.title())), change, 0),
    }


def _reading_column(name: str, comparable: bool, rows: pd.DataFrame) -> Any:
    return with_readings(rows[["before", "after"]], count_noise(rows["before"] + rows["after"]), comparable)[name]


def on_stops(commuters: Commuters, own: Stops, others: Stops) -> Commuters:
    """Return the commuters with their homes and workplaces moved to the nearest stops of `others`, if any is near."""
    placed, known = np.flatnonzero(others.is_placed), np.flatnonzero(own.is_placed)
    nearest = np.full(len(own), UNKNOWN)
    tree = cKDTree(others.points[placed])
    nearest[known] = look_up(placed, tree.query(own.points[known], distance_upper_bound=SAME_STOP_METRES)[1])
    if (nearest == UNKNOWN).all():
        raise InputError(
            "The two results share no stop, so they are not of one network. Give two periods of the same city."
        )
    for end in ENDS:
        commuters = commuters.with_column(end, look_up(nearest, commuters[end]))
    return commuters
