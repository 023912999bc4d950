from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class Indicators(Algorithm):
    """Measures how regularly each card travels on working days, and finds its home and workplace.

    The six indicators are days travelled (n_day), journeys (n_trip), uses of the favourite routes (n_route), days
    whose last journey mirrors the first (n_symmetry), and the entropy of departure hours (e_time) and of places
    visited (e_place). Each card also gets its usual departure times and its days of commuting.
    """

    TITLE = "Regularity indicators"
    GROUP = "prepare"
    TAGS = "features,entropy,home,workplace"

    def declare(self) -> list[Any]:
        return [
            parameters.table("JOURNEYS", "Journeys", "Chain journeys"),
            *parameters.settings(*settings_of("indicators", "machine")),
            parameters.table_output("Cards with indicators"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.model import steptables
        from ...core.model.legs import Journeys
        from ...core.riders import percard

        journeys = call.table("JOURNEYS", "journeys")
        with call.into_file() as (path, job):
            cards = percard.describe(journeys.rows(Journeys, job), journeys.dataset)
            steptables.write_table(path, "indicators", cards, journeys.dataset, job)
        return {"OUTPUT": str(call.output())}
