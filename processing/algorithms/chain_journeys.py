from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.settings import settings_of
from .. import parameters
from ..algorithm import Algorithm

if TYPE_CHECKING:
    from ..call import Call


class ChainJourneys(Algorithm):
    """Joins legs into journeys wherever the rider only changed vehicles.

    A leg continues a journey if it boards soon after the last one ended and near where it ended, on another route,
    and does not lead back to where the journey or the last leg began.
    """

    TITLE = "Chain journeys"
    GROUP = "prepare"
    TAGS = "transfers,trip chains,linked trips"

    def declare(self) -> list[Any]:
        return [
            parameters.table("LEGS", "Legs", "Import records"),
            *parameters.settings(*settings_of("journeys", "machine")),
            parameters.table_output("Journeys"),
            *parameters.figures(JOURNEYS="Journeys"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core import steps, steptables
        from ...core.records.legs import Legs

        legs, tallies = call.table("LEGS", "legs"), steps.Tallies()
        with call.into_file() as (path, job):
            journeys = steps.chain(legs.rows(Legs, job), legs.study, tallies).then(steptables.flatten)
            study = steptables.write_table(
                path, "journeys", journeys, legs.study, job, lambda: tallies.added_to(legs.study)
            )
        return {"OUTPUT": str(call.output()), "JOURNEYS": study.facts["journeys"]}
