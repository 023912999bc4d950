from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.base.errors import InputError
from ...core.model.settings import settings_of
from ..framework import parameters
from ..framework.algorithm import Algorithm

if TYPE_CHECKING:
    from ..framework.call import Call


class ExcessCommuting(Algorithm):
    """Sets the mean commute beside the least and the greatest that the same homes and jobs allow.

    The least and the greatest solve the transportation problem; a fourth mean matches homes to jobs at random. The
    excess is the share of today's distance above the least, and the capacity used is where today lies between the two.

    All four use straight distances between the zones' centres, so they depend on the zones' size. The layer adds each
    zone's jobs for each resident commuter, and the share who work where they live.
    """

    TITLE = "Excess commuting"
    GROUP = "plan"
    TAGS = "wasteful commuting,job-housing balance,transportation problem,self-containment"

    def declare(self) -> list[Any]:
        polygons = parameters.SourceType.VectorPolygon
        return [
            parameters.cards("Identify commuters"),
            *parameters.zones(),
            *parameters.regions(),
            *parameters.settings("min_cards", *settings_of("excess", "machine")),
            parameters.layer_output("OUTPUT", "Balance of jobs and homes", "A row a zone.", polygons),
            parameters.layer_output(
                "BY_REGION", "Balance by region", "A row a region or ring.", polygons, optional=True
            ),
            parameters.layer_output("MEANS", "The four means", "In km.", optional=True),
            *parameters.figures(
                **{
                    f"{name.upper()}_KM": f"{name} mean commute (km)"
                    for name in ("Observed", "Minimum", "Maximum", "Random")
                },
                EXCESS_SHARE="Share that is excess",
                CAPACITY_USED_SHARE="Share of capacity used",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.excess_commuting import excess_commuting
        from ..outputs import mapping

        cards = call.table("CARDS", "commuters")
        with call.job() as job:
            mapped, _ = mapping.map_table(call, cards, job)
            excess = excess_commuting(mapped.counted["zones"], call.settings, job)
        if not excess:
            raise InputError(
                "Too few commuters have both home and workplace in a zone. Give more records, or wider zones."
            )
        call.feedback.pushInfo(excess.table.note)
        tables = {name: table for name, table in mapped.tables.items() if name != "routes"} | {"means": excess.table}
        figures = {f"{name.upper()}_KM": km for name, km in excess.facts["commute_km"].items()}
        figures |= {name.upper(): excess.facts[name] for name in ("excess_share", "capacity_used_share")}
        return (
            mapping.write_outputs(call, tables, {}, "balance", OUTPUT="zones", BY_REGION="regions", MEANS="means")
            | figures
        )
