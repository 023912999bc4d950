from typing import Any

from ..framework import Algorithm, Call, parameters


class HomeWorkDensity(Algorithm):
    """Counts the commuters who live and who work in each zone, in all and per km².

    Without zones it uses the smallest hexagons at which nine in ten homes can be shown. Small counts are NULL, as
    are zeros, and the others are blurred by a card or two.

    The layer opens showing homes. In a GeoPackage, its other styles show workplaces, their balance and distances.
    """

    TITLE = "Home and workplace density"
    GROUP = "map"
    TAGS = "zones,taz,hexagons,residents,workers,choropleth"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Identify commuters"),
            *parameters.zones(),
            *parameters.regions(),
            *parameters.of_analysis(),
            parameters.layer_output("OUTPUT", "Homes and workplaces", "A row a zone.", parameters.POLYGONS),
            parameters.extra_output(
                "BY_REGION",
                "Homes and workplaces by region",
                "A row a region or ring. It needs REGIONS or RING_KM.",
                parameters.POLYGONS,
            ),
            parameters.extra_output(
                "BY_SEGMENT",
                "Each zone's commuters by segment",
                "A row for each zone and segment. It needs segmented cards.",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..framework.analysing import run_analyses, write_outputs

        result = run_analyses(call, "commuters", ".homes_and_workplaces", *[".matrix"] * call.is_given("BY_SEGMENT"))
        return write_outputs(call, result, OUTPUT="zones", BY_REGION="regions", BY_SEGMENT="zone_segments")
