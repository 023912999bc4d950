from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm

if TYPE_CHECKING:
    from ..framework.call import Call


class DirectServices(Algorithm):
    """Ranks corridors by the passenger hours that a direct service could save commuters on the way to work.

    A corridor joins two hexagons. Each journey along it is set against a direct ride at the assumed speed, and the
    savings are summed over the corridor's best hour, which is what one service could carry. Slow rides and transfers
    both count, and journeys that are quicker today count against it. Without exit times, only the time before the last
    boarding can be saved.

    Each corridor comes with its busiest half hour, the riders in it, and today's usual routes and transfer stop.
    """

    TITLE = "Direct services"
    GROUP = "plan"
    TAGS = "express,shuttle,corridors,transfers,time savings"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            parameters.legs(),
            *parameters.settings("min_cards", *settings_of("direct", "machine")),
            parameters.layer_output(
                "OUTPUT", "Direct services", "A line for each corridor.", parameters.SourceType.VectorLine
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.direct_services import Corridors
        from ...core.analyses.part import count_over
        from ..inputs import reading
        from ..outputs import mapping

        cards = call.table("CARDS", "commuters")
        corridors = Corridors(cards.dataset)
        with call.job() as job:
            count_over(cards.cards(job), reading.legs_of(call, cards, job), cards.dataset, [corridors], job)
        table = corridors.table()
        return mapping.write_outputs(call, {table.name: table}, {}, OUTPUT=table.name)
