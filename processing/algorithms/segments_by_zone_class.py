from typing import Any

from ...core.base.errors import InputError
from ..framework import Algorithm, Call, parameters


class SegmentsByZoneClass(Algorithm):
    """Shows in which classes of zone each segment's commuters live.

    Beside each share stands the class's share of the population, so that a class that is merely large is not taken
    for one that a segment favours. Give the layer that "Classify zones" writes as the zones.
    """

    TITLE = "Segments by zone class"
    GROUP = "map"
    TAGS = "socioeconomic,crosstab,residence,equity"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Segment commuters"),
            *parameters.zones(optional=False),
            *parameters.advanced(parameters.regions()),
            *parameters.of_analysis(),
            parameters.layer_output(
                "OUTPUT", "Segments by zone class", "A row for each segment and class; segment 0 is everyone."
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..framework.analysing import run_analyses, write_outputs

        result = run_analyses(call, "segments", ".zone_classes")
        if "segments_by_class" not in result.tables:
            raise InputError(
                'The zones have no classes, or the cards no segments. Give the layer that "Classify zones" writes.'
            )
        return write_outputs(call, result, OUTPUT="segments_by_class")
