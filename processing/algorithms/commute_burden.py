from typing import Any

from ..framework import Algorithm, Call, parameters


class CommuteBurden(Algorithm):
    """Finds who has it worst: the minutes, changes and speed of the way to work for each home zone, and the shares
    that ride over 45 and 60 minutes.

    With equity fields, such as income, it gives the same for each fifth of the commuters. That describes the areas
    where they live, and not the people.

    Minutes need timed exits or a timetable. Changes behind gates are counted where the cards come from a result with a network.
    """

    TITLE = "Burden and equity"
    GROUP = "plan"
    TAGS = "minutes,speed,transfers,income,fifths,quintiles,title vi"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            parameters.legs(),
            *parameters.zones(),
            *parameters.equity(),
            *parameters.of_analysis(),
            parameters.layer_output("OUTPUT", "The way to work", "A row a home zone.", parameters.POLYGONS),
            parameters.extra_output("BY_FIFTH", "By fifths", "A row for each field and fifth. It needs equity fields."),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..framework.analysing import result_of, subject_for, write_outputs

        with call.job() as job:
            kinds, subject = subject_for(call, "commuters", [".burden", ".equity"], job, with_kept_network=True)
            result = result_of(call, kinds, subject, job)
        return write_outputs(call, result, OUTPUT="burden", BY_FIFTH="equity")
