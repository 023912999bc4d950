from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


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
        from ...core.model import steptables
        from ...core.model.legs import Legs
        from ...core.riders import percard

        legs, tallies = call.table("LEGS", "legs"), percard.Tallies()
        with call.into_file() as (path, job):
            journeys = percard.chain(legs.rows(Legs, job), legs.dataset, tallies).then(steptables.flatten)
            dataset = steptables.write_table(
                path, "journeys", journeys, legs.dataset, job, lambda: tallies.added_to(legs.dataset)
            )
        return {"OUTPUT": str(call.output()), "JOURNEYS": dataset.facts["journeys"]}
