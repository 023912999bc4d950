from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm

if TYPE_CHECKING:
    from ..framework.call import Call


class CommutingRoutes(Algorithm):
    """Draws the busiest flows from home to work, for everyone (segment 0) and for each segment.

    Their ends are stop groups, or else the smallest hexagons that put half of all commuters on routes that may be
    shown. A route with too few commuters is left out, as is one that would give such a count away.

    If you also publish a map of homes and workplaces, give the same zones and regions here, so that one cannot be
    taken from the other.
    """

    TITLE = "Commuting routes"
    GROUP = "map"
    TAGS = "flows,desire lines,origin destination,od"

    def declare(self) -> list[Any]:
        return [
            parameters.cards("Segment commuters"),
            *parameters.zones(),
            *parameters.advanced(parameters.regions()),
            *parameters.settings(*settings_of("maps", "machine")),
            parameters.layer_output(
                "OUTPUT", "Commuting routes", "A line a route and segment.", parameters.SourceType.VectorLine
            ),
            parameters.layer_output(
                "MATRIX", "Home-to-work matrix", "A row for each pair of zones and segment.", optional=True
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ..outputs import mapping

        mapped, dataset = mapping.map_cards(call, "commuters")
        return mapping.write_outputs(call, mapped.tables, dataset.facts, OUTPUT="routes", MATRIX="matrix")
