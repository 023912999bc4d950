from typing import Any, cast

from ..framework import Algorithm, Call, parameters

CUTS = {"OUTPUT": "journey_matrix", "BY_MODE": "journey_matrix_by_mode", "BY_PURPOSE": "journey_matrix_by_purpose"}
CUTS |= {"WEEKEND": "journey_matrix_weekend"}


class JourneyMatrix(Algorithm):
    """Counts all riders' journeys between zones on an average working day, for the day and by period.

    Journeys whose destination is unknown are shared out as the known ones from their zone and period are. With counts
    of all boardings, or the share of the cards that the records hold, the column all_journeys scales them to all riders.
    """

    TITLE = "Journey matrix"
    GROUP = "plan"
    TAGS = "origin destination,od,demand,trips,expansion,flows"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            parameters.legs(),
            *parameters.zones(),
            *parameters.counts(),
            *parameters.settings("peak_hours", "table_encoding"),
            *parameters.of_analysis(),
            parameters.layer_output(
                "OUTPUT", "Journeys by period", "A row for each pair of zones and period, and for the day."
            ),
            parameters.extra_output("BY_MODE", "Journeys by mode", "The records must name their modes."),
            parameters.extra_output(
                "BY_PURPOSE", "Journeys by purpose", "The records must be long enough to show commuters."
            ),
            parameters.extra_output("WEEKEND", "Journeys on a weekend day", "The records must hold one."),
            parameters.extra_output(
                "FLOWS", "Busiest flows", "A line for each of the busiest pairs.", parameters.LINES
            ),
            parameters.extra_output(
                "BY_ZONE", "Journeys by zone", "Those that begin and end in each.", parameters.POLYGONS
            ),
            *parameters.figures(JOURNEYS="Journeys a day from known places"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.journey_matrix import Facts
        from ..framework.analysing import run_analyses, write_outputs

        wanted = [name for output, name in CUTS.items() if output == "OUTPUT" or call.is_given(output)]
        result = run_analyses(call, "indicators", ".journey_matrix", wanted=wanted)
        outputs = write_outputs(call, result, **CUTS, FLOWS="journey_flows", BY_ZONE="journey_zones")
        return outputs | {"JOURNEYS": cast(Facts, result.summary)["journey_matrix"]["from_known_places"]}
