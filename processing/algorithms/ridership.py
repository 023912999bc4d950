from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm

if TYPE_CHECKING:
    from ..framework.call import Call


class Ridership(Algorithm):
    """Counts boardings on an average working day by line, stop and half hour, for each segment and for other riders.

    It also lists the busiest transfers, and gives how much of each peak is made by flexible commuters and by riders
    who do not commute: those whom an off-peak discount might move. Attendance shows on which weekdays each workplace
    zone's commuters come in.

    A figure is withheld where too few cards are behind it.
    """

    TITLE = "Ridership"
    GROUP = "plan"
    TAGS = "boardings,lines,peak,transfers,hybrid work,attendance"

    def declare(self) -> list[Any]:
        points, polygons = parameters.SourceType.VectorPoint, parameters.SourceType.VectorPolygon
        return [
            parameters.cards("Segment commuters"),
            parameters.legs(),
            *parameters.advanced(parameters.zones()),
            *parameters.settings("min_cards", *settings_of("machine")),
            parameters.layer_output("OUTPUT", "Boardings by stop", "A point for each stop group.", points),
            parameters.layer_output(
                "BY_LINE", "Boardings by line and half hour", "A column for each segment.", optional=True
            ),
            parameters.layer_output("BY_TIME", "Boardings by half hour", "Over the whole network.", optional=True),
            parameters.layer_output(
                "DETAIL", "Boardings by line, stop and half hour", "Long, and much of it is withheld.", optional=True
            ),
            parameters.layer_output(
                "TRANSFERS", "Busiest transfers", "From which line to which, and where.", optional=True
            ),
            parameters.layer_output(
                "ATTENDANCE", "Attendance by workplace zone", "A column for each weekday.", polygons, optional=True
            ),
            *parameters.figures(
                LEGS="Legs on working days",
                FLEXIBLE_SHARE="Flexible commuters' share of the morning peak",
                OTHER_SHARE="Other riders' share of the morning peak",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses import part, ridership, weekday_attendance
        from ..inputs import reading
        from ..outputs import mapping

        cards = call.table("CARDS", "commuters")
        boardings, attendance = (
            ridership.Ridership(cards.dataset, call.is_given("DETAIL")),
            weekday_attendance.Attendance(cards.dataset),
        )
        with call.job() as job:
            counters: list[part.Counter] = [boardings, attendance] if call.is_given("ATTENDANCE") else [boardings]
            with job.stage(None, 0.8):
                part.count_over(cards.cards(job), reading.legs_of(call, cards, job), cards.dataset, counters, job)
            tables, facts = boardings.results()
            if attendance in counters:
                mapped, commuters = mapping.map_table(call, cards, job)
                tables += attendance.tables(commuters, mapped.counted["zones"])
        names = {
            "OUTPUT": "stop_ridership",
            "BY_LINE": "line_ridership",
            "BY_TIME": "ridership",
            "DETAIL": "ridership_detail",
        }
        names |= {"TRANSFERS": "transfers", "ATTENDANCE": "zone_attendance"}
        peak = facts["ridership"]["peaks"].get("morning", {})
        figures = {
            "LEGS": facts["ridership"]["working_day_legs"],
            **{name.upper(): peak.get(name) for name in ("flexible_share", "other_share")},
        }
        return mapping.write_outputs(call, {table.name: table for table in tables}, {}, **names) | figures
