from typing import Any, cast

from ..framework import Algorithm, Call, parameters


class Ridership(Algorithm):
    """Counts boardings on an average working day by line, stop and half hour, for each segment and for other riders.

    It also lists the busiest transfers, and gives how much of each peak is made by flexible commuters and by riders
    who do not commute: those whom an off-peak discount might move. Attendance shows on which weekdays each workplace
    zone's commuters come in.

    A figure is left out where too few cards are behind it, and the others are blurred by about one card's part.
    """

    TITLE = "Ridership"
    GROUP = "plan"
    TAGS = "boardings,lines,peak,transfers,hybrid work,attendance"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Segment commuters"),
            parameters.legs(),
            *parameters.advanced(parameters.zones()),
            *parameters.advanced(parameters.counts()),
            *parameters.of_analysis(),
            parameters.layer_output("OUTPUT", "Boardings by stop", "A point for each stop group.", parameters.POINTS),
            parameters.extra_output("BY_LINE", "Boardings by line and half hour", "A column for each segment."),
            parameters.extra_output("BY_TIME", "Boardings by half hour", "Over the whole network."),
            parameters.extra_output(
                "DETAIL", "Boardings by line, stop and half hour", "Long, and much of it is too small to show."
            ),
            parameters.extra_output("TRANSFERS", "Busiest transfers", "From which line to which, and where."),
            parameters.extra_output(
                "ATTENDANCE", "Attendance by workplace zone", "A column for each weekday.", parameters.POLYGONS
            ),
            *parameters.figures(
                LEGS="Legs on working days",
                FLEXIBLE_SHARE="Flexible commuters' share of the morning peak",
                OTHER_SHARE="Other riders' share of the morning peak",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.ridership import Facts
        from ..framework.analysing import run_analyses, write_outputs

        modules = [".ridership", *[".weekday_attendance"] * call.is_given("ATTENDANCE")]
        result = run_analyses(call, "indicators", *modules, wanted=["ridership_detail"] * call.is_given("DETAIL"))
        boardings = {"OUTPUT": "stop_ridership", "BY_LINE": "line_ridership", "BY_TIME": "ridership"}
        others = {"DETAIL": "ridership_detail", "TRANSFERS": "transfers", "ATTENDANCE": "zone_attendance"}
        facts = cast(Facts, result.summary)["ridership"]
        morning = facts["peaks"].get("morning", {})
        shares = {name.upper(): morning.get(name) for name in ("flexible_share", "other_share")}
        outputs = write_outputs(call, result, **boardings, **others)
        return outputs | {"LEGS": facts["working_day_legs"], **shares}
