from typing import Any

from ...core.base.errors import InputError
from ..framework import Algorithm, Call, parameters


class ProfileSegments(Algorithm):
    """Describes each segment: its size, usual departures, regularity, commute and students, and its week hour by hour.

    A third table shows how well each number of segments fitted, and how well it repeated on separate halves of the
    commuters. Figures that would rest on too few cards are left out.
    """

    TITLE = "Profile segments"
    GROUP = "segment"
    TAGS = "describe,heatmap,students,stability"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Segment commuters"),
            *parameters.of_analysis(),
            parameters.layer_output("OUTPUT", "Segments", "A row a segment."),
            parameters.extra_output(
                "HOURS", "Departures by weekday and hour", "A row for each segment, weekday and hour."
            ),
            parameters.extra_output("CURVE", "Fit and stability", "A row for each number of segments tried."),
            parameters.file_output(
                "PICTURE", "Picture of each segment's week", "Weekday by hour.", "SVG (*.svg)", optional=True
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.render import charts
        from ..framework.analysing import run_analyses, write_outputs

        result = run_analyses(call, "segments", ".segment_profiles")
        if not result.tables:
            raise InputError("Too few cards commute to form a segment. Give more records.")
        outputs = write_outputs(call, result, OUTPUT="segments", HOURS="segment_hours", CURVE="segment_curve")
        if call.is_given("PICTURE"):
            with call.into_file("PICTURE") as (path, _):
                hours, names = result.tables["segment_hours"].rows, result.summary["segment_names"]
                path.write_bytes(charts.all_weeks(hours, names, call.settings.day_start_hour))
            outputs["PICTURE"] = str(call.output("PICTURE"))
        return outputs
