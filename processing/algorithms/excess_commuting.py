from typing import Any, cast

from ...core.base.errors import InputError
from ..framework import Algorithm, Call, parameters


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
        means = ("Observed", "Minimum", "Maximum", "Random")
        return [
            parameters.cards("Identify commuters"),
            *parameters.zones(),
            *parameters.regions(),
            *parameters.of_analysis(".excess_commuting"),
            parameters.layer_output("OUTPUT", "Balance of jobs and homes", "A row a zone.", parameters.POLYGONS),
            parameters.extra_output("BY_REGION", "Balance by region", "A row a region or ring.", parameters.POLYGONS),
            parameters.extra_output("MEANS", "The four means", "In km."),
            *parameters.figures(
                **{f"{name.upper()}_KM": f"{name} mean commute (km)" for name in means},
                EXCESS_SHARE="Share that is excess",
                CAPACITY_USED_SHARE="Share of capacity used",
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.excess_commuting import Facts
        from ..framework.analysing import run_analyses, write_outputs

        result = run_analyses(call, "commuters", ".homes_and_workplaces", ".excess_commuting")
        facts = cast(Facts, result.summary)
        if "excess_share" not in facts:
            raise InputError(
                "Too few commuters have both home and workplace in a zone. Give more records, or wider zones."
            )
        figures = {f"{name.upper()}_KM": km for name, km in facts["commute_km"].items()}
        figures |= {"EXCESS_SHARE": facts["excess_share"], "CAPACITY_USED_SHARE": facts["capacity_used_share"]}
        outputs = write_outputs(call, result, "balance", OUTPUT="zones", BY_REGION="regions", MEANS="excess_commuting")
        return outputs | figures
