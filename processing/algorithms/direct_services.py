from dataclasses import replace
from typing import Any

from ..framework import Algorithm, Call, parameters


class DirectServices(Algorithm):
    """Ranks corridors by the passenger hours that a direct service could save commuters on the way to work.

    A corridor joins two hexagons, and its savings are summed over its best hour, which is what one service could carry.

    With a timetable, given here or kept by the cards' result, it proposes a line between two stops for each corridor.
    The corridor's commuters are timed on the timetable with that line and without, so the wait for it counts. It says
    so if no corridor is worth a service. "Test a scenario" takes the layer as its new lines.

    Without one, each journey is set against a direct ride at the assumed speed. Slow rides and transfers both count,
    and journeys that are quicker today count against it. Without exit times, only the time before the last boarding can
    be saved.

    Each corridor comes with its busiest half hour, the riders in it, and today's usual routes and transfer stop.
    """

    TITLE = "Direct services"
    GROUP = "plan"
    TAGS = "express,shuttle,corridors,transfers,time savings"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            parameters.legs(),
            *parameters.timetable("GTFS feeds. Cards from a result that was made with a timetable need none."),
            *parameters.of_analysis(".direct_services"),
            parameters.layer_output("OUTPUT", "Direct services", "A line for each corridor.", parameters.LINES),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.network.placing import Placer
        from ..framework.analysing import result_of, subject_for, write_outputs
        from ..inputs import network

        with call.job() as job:
            is_given = call.is_given("TIMETABLE")
            kinds, subject = subject_for(call, "commuters", [".direct_services"], job, with_kept_network=not is_given)
            if (
                is_given
                and subject.legs
                and (given := network.timetable_of(call, call.table("CARDS", "commuters"), subject.legs, job))
            ):
                subject = replace(subject, placer=Placer(given, subject.dataset))
            result = result_of(call, kinds, subject, job)
        for sentence in kinds[0].findings(result):
            call.feedback.pushInfo(sentence)
        return write_outputs(call, result, OUTPUT="direct_services")
