"""How far commuters ride along the lines, beside the straight distance from home to work."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypedDict, cast

import numpy as np

from ..base.arrays import Array, quantiles_per_card
from ..base.job import Job
from ..base.messages import say
from ..base.partitions import Columns, concatenate, take
from ..model.figures import Column, Figures, Grouping, derived, ratio
from ..model.result import Result
from ..model.zones import zone_labels
from ..network.placing import Placer
from ..riders.commutes import is_commute
from .contract import Analysis, Subject, decimal
from .part import Part


class Facts(TypedDict):
    commute_distances: dict[str, float | None]


class NetworkDistances(Analysis):
    """A commuter's distance is the median of those journeys between home and work whose legs are all on the network."""

    TITLE = "Distances along the network"
    IN_APPENDIX = True
    TABLES = ("commute_distances",)
    PLACES_LEGS = True
    NEEDS = ("legs", "placer", "given_zones")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.of_cards: dict[int, Array] = {}
        self.of_commuters: list[Columns] = []

    @staticmethod
    def _ridden(part: Part) -> Columns:
        along, metres = cast(Placer, part.placer).network.call_metres, np.zeros(len(part.legs))
        for rows, _, _, stretches in part.placed:
            metres[rows] = np.bincount(
                stretches.leg, along.take(stretches.last) - along.take(stretches.first), len(rows)
            )
        metres = part.of_commuter_legs(metres)
        metres[metres == 0] = np.nan
        journeys, commuters = part.journeys, part.commuters
        commutes = part.workdays.rows[is_commute(*part.ends)]
        ridden = np.add.reduceat(metres, np.cumsum(journeys.legs, dtype=np.int64) - journeys.legs)[commutes]
        known = np.isfinite(ridden)
        card, whole_metres = journeys.card[commutes[known]], ridden[known].astype(np.int64)
        return {"km": quantiles_per_card(card, whole_metres, len(commuters["card_key"]), [0.5])[0] / 1000}

    def add(self, part: Part) -> None:
        km, commuters = part.kept("distances", lambda: self._ridden(part))["km"], part.commuters
        self.of_cards[part.index] = km
        own = {
            "home": commuters["home_stop"],
            "key": commuters["card_key"],
            "straight": commuters["commute_km"],
            "ridden": km,
        }
        self.of_commuters.append(take(own, np.isfinite(km + commuters["commute_km"])))

    def card_columns(self) -> Mapping[str, Mapping[int, Array]]:
        return {"network_km": self.of_cards}

    def finish(self, job: Job) -> list[Figures]:
        zones, own = self.subject.zones, concatenate(self.of_commuters)

        def distances(row: Array, rows: int) -> dict[str, Column]:
            # Whole metres add up alike in any order of the partitions.
            by, metres = (
                Grouping(row, own["key"], rows),
                {name: np.round(own[name] * 1000) for name in ("straight", "ridden")},
            )
            return {
                "commute_km": _in_km(by.mean("In a straight line", metres["straight"], 2, "km")),
                "network_km": _in_km(by.mean("Along the lines", metres["ridden"], 2, "km")),
                "detour": derived("Detour", lambda rows: ratio(rows["network_km"], rows["commute_km"]), 2),
            }

        columns = zone_labels(zones) | distances(self.subject.zone_of_stop[own["home"]], len(zones))
        note = say("Means over each home zone's commuters whose way is known, without their walks.")
        return [
            Figures("commute_distances", "Commuting distance by home zone", columns, note, listed_by=["network_km"]),
            Figures("_city_distances", "", distances(np.zeros(len(own["key"]), int), 1), always=True),
        ]

    @staticmethod
    def facts(result: Result) -> Facts:
        return {
            "commute_distances": {
                str(name): decimal(value) for name, value in result.tables["_city_distances"].rows.iloc[0].items()
            }
        }


def _in_km(metres: Column) -> Column:
    return replace(metres, values=metres.values / 1000)


ANALYSIS = NetworkDistances
