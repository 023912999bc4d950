from typing import Any

from ..framework import Algorithm, Call, parameters


class CommutingRoutes(Algorithm):
    """Draws the busiest flows from home to work, for everyone (segment 0) and for each segment.

    Their ends are stop groups, or else the smallest hexagons that put half of all commuters on routes that may be
    shown. A route with too few commuters is left out, and the others' counts are blurred by a card or two.
    """

    TITLE = "Commuting routes"
    GROUP = "map"
    TAGS = "flows,desire lines,origin destination,od"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Segment commuters"),
            *parameters.zones(),
            *parameters.advanced(parameters.regions()),
            *parameters.of_analysis(".flows"),
            parameters.layer_output("OUTPUT", "Commuting routes", "A line a route and segment.", parameters.LINES),
            parameters.extra_output("MATRIX", "Home-to-work matrix", "A row for each pair of zones and segment."),
            parameters.extra_output("ESTIMATE", "Estimated matrix", "Complete, and made from published figures alone."),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..framework.analysing import run_analyses, write_outputs

        result = run_analyses(call, "commuters", ".flows", ".matrix")
        return write_outputs(call, result, OUTPUT="routes", MATRIX="matrix", ESTIMATE="matrix_estimated")
