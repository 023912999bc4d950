"""Every public count of commuters by place, released from the coarsest to the finest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..commuters.overview import Commuters
from ..engine.job import Job
from ..records.study import Study
from ..tables import Table
from .density import count_homes_and_jobs, zone_layer
from .routes import busiest_routes
from .withholding import everyone
from .zones import Zones, hexagon_zones


@dataclass
class Mapped:
    tables: list[Table] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def table(self, name: str) -> Table:
        return next(table for table in self.tables if table.name == name)


def map_commuters(commuters: Commuters, study: Study, zones: Zones | None, job: Job) -> Mapped:
    stops, min_cards = study.stops, study.settings.min_cards
    total = everyone(len(commuters), min_cards)
    counted = count_homes_and_jobs(
        commuters, zones or hexagon_zones(stops, commuters["home_stop"], min_cards), stops, total, job
    )
    routes = busiest_routes(commuters, study, total, [counted.homes, counted.jobs])
    return Mapped([zone_layer(counted, commuters), routes.layer], {"zones": counted.facts(), "routes": routes.facts})
