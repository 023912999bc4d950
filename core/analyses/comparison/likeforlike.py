"""What two periods' records do not both cover, so that a difference between exports is not read as a change in riders."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import cKDTree

from ...base.arrays import Array, count_per_card
from ...base.job import Job
from ...base.partitions import Parts
from ...model.dataset import Dataset
from ...model.legs import Cards, Legs
from ...model.table import Table
from ...riders.visibility import USUAL_SHARE

# A smaller share of the boardings does not move a total beyond its noise.
NOTABLE_SHARE = 0.02
# A line or a stop is absent from the other period if its boardings there are under this share of those here.
ABSENT_UNDER, MIN_DAILY_BOARDINGS = 0.1, 15
SAME_PLACE_METRES = 500
# Two exports hold different shares of the cards if one has under `FEWER_CARDS` times the other's commuters, while cards
# and journeys change in the same ratio to within `ALIKE`.
FEWER_CARDS, ALIKE = 0.87, 1.1
MIN_OTHER_CARDS = 30


@dataclass(frozen=True)
class Extra:
    """The lines and the stop groups that only one period's records hold, and their share of its boardings."""

    lines: list[str]
    stops: list[str]
    share: float

    @classmethod
    def of(cls, own: Mapping[str, Table], other: Mapping[str, Table], other_lines: list[str]) -> Extra:
        """Find the lines and stop groups that are in the `own` result's tables and absent from the `other`'s.

        Those that were only renamed or replaced leave the total boardings as they were, and are not counted.
        """
        total = max(own["ridership"].rows["boardings"].sum(), 1)
        here, there = (tables["line_ridership"].rows.groupby("route")["boardings"].sum() for tables in (own, other))
        is_gone = (there.reindex(here.index, fill_value=0) < ABSENT_UNDER * here) & (here >= 4 * MIN_DAILY_BOARDINGS)
        lines = here[(is_gone | ~here.index.isin(other_lines)) & (here.index != "Unknown")]
        line_share = _if_lost(lines.sum() / total, 1 - other["ridership"].rows["boardings"].sum() / total)

        (here, xy), (there, other_xy) = (_boardings_by_stop(tables["stop_ridership"]) for tables in (own, other))
        near = cKDTree(xy).sparse_distance_matrix(cKDTree(other_xy), SAME_PLACE_METRES, output_type="ndarray")
        nearby = np.bincount(near["i"], there.to_numpy()[near["j"]], len(here))
        stops = here[(nearby < ABSENT_UNDER * here) & (here >= MIN_DAILY_BOARDINGS)]
        stop_share = _if_lost(stops.sum() / total, (here.sum() - there.sum()) / total)
        share = max(line_share, stop_share)
        return cls(list(lines.index) if line_share else [], list(stops.index) if stop_share else [], share)

    def riders(self, legs: Parts[tuple[Cards, Legs]], dataset: Dataset, job: Job) -> Array:
        """Return the ids of the cards that usually board one of the extra lines, or at one of the extra stops."""
        is_line = np.append(np.isin(dataset.vocabulary("route"), self.lines), False)
        is_stop = np.append(np.isin(dataset.stops.stop_id, self.stops), False)

        def of_part(part: tuple[Cards, Legs]) -> Array:
            cards, rides = part
            extra = is_line[rides.route] | is_stop[dataset.stops.group_of(rides.board_stop)]
            # The share is halved, since a journey often has two legs and is lost if either is missing.
            all_rides = count_per_card(rides.card, len(cards))
            usual = count_per_card(rides.card, len(cards), extra) >= USUAL_SHARE / 2 * all_rides
            return cards.card_id[usual]

        return np.concatenate(legs.then(of_part).collect(job))


def hold_other_shares_of_cards(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Return whether two results' summaries suggest that their exports hold different shares of the city's cards.

    The sign is that all kinds of rider change in one ratio. A real change, such as a school holiday, affects only some.
    """
    ratios = [
        (after[name] / after["working_days"] ** daily) / max(before[name] / before["working_days"] ** daily, 1e-9)
        for name, daily in (("commuters", 0), ("working_day_journeys", 1), ("cards", 0))
    ]
    others = [summary["cards"] - summary["commuters"] for summary in (before, after)]
    ratios += [others[1] / others[0]] if min(others) >= MIN_OTHER_CARDS else []
    return not FEWER_CARDS < ratios[0] < 1 / FEWER_CARDS and max(ratios) < ALIKE * min(ratios)


def _if_lost(share: float, fall: float) -> float:
    return round(float(share), 4) if share >= NOTABLE_SHARE and fall >= share / 2 else 0


def _boardings_by_stop(table: Table) -> tuple[pd.Series, Array]:
    placed = ~shapely.is_missing(table.geometry)
    boardings = table.rows[placed].set_index("stop_group")["boardings"].astype(float)
    return boardings, shapely.get_coordinates(table.geometry)
