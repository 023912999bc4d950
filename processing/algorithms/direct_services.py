from typing import Any

from ..framework import Algorithm, Call, parameters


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
            *parameters.of_analysis(".direct_services"),
            parameters.layer_output("OUTPUT", "Direct services", "A line for each corridor.", parameters.LINES),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..framework.analysing import run_analyses, write_outputs

        return write_outputs(call, run_analyses(call, "commuters", ".direct_services"), OUTPUT="direct_services")
