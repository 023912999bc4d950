"""Where commuters live and work, zone by zone (the paper's Figure 2)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.job import Job
from ..model.stops import Stops
from ..model.table import Table
from ..model.zones import Zones, zones_of_stops
from ..riders.commuters import Commuters
from .withholding import Counts


@dataclass(frozen=True)
class HomesAndJobs:
    """Counts for each zone, and a last one for commuters outside them all or at an unknown place.

    `local` divides each zone's residents in two: those who work elsewhere, and those who work in it.
    """

    zones: Zones
    homes: Counts
    jobs: Counts
    local: Counts

    def balance(self) -> dict[str, Array]:
        """Columns with a row for each zone and the last one, from published counts alone."""
        homes, jobs = (counts.published().to_numpy(float, na_value=np.nan) for counts in (self.homes, self.jobs))
        homes[homes == 0] = np.nan
        local = np.where(self.local.shown.reshape(-1, 2).all(axis=1), self.local.cards[1::2], np.nan)
        local[-1] = np.nan
        return {"jobs_per_resident": (jobs / homes).round(2), "local_share": (local / homes).round(4)}

    def facts(self) -> dict[str, Any]:
        def coverage(counts: Counts) -> dict[str, int | None]:
            outside = int(counts.cards[-1]) if counts.shown[-1] else None
            return {
                "shown": int(counts.cards[:-1][counts.shown[:-1]].sum()),
                "withheld": counts.withheld(),
                "outside": outside,
            }

        return {
            "kind": self.zones.kind,
            "count": len(self.zones),
            "homes": coverage(self.homes),
            "workplaces": coverage(self.jobs),
        }

    def note(self, commuters: int) -> str:
        if not commuters:
            return "Empty, because no card was found to commute."
        homes, jobs = self.facts()["homes"], self.facts()["workplaces"]
        note = f"By {self.zones.kind}. Shows {homes['shown'] / commuters:.1%} of commuters' homes"
        note += f" and {jobs['shown'] / commuters:.1%} of their workplaces."
        if homes["withheld"] or jobs["withheld"]:
            note += f" {homes['withheld']:,} homes and {jobs['withheld']:,} workplaces are withheld,"
            note += f" to hide counts under {self.homes.min_cards}."
        return note


def count_homes_and_jobs(
    commuters: Commuters,
    zones: Zones,
    stops: Stops,
    total: Counts,
    job: Job,
    coarser: Sequence[Sequence[Counts]] = ((), ()),
) -> HomesAndJobs:
    """`coarser` holds the published counts of homes, and of workplaces, that these must not give away."""
    zone_of = zones_of_stops(zones, stops)
    homes, jobs = (
        total.divide(zone_of[commuters[end]], len(zones) + 1, beside, zeros=True)
        for end, beside in zip(("home_stop", "work_stop"), coarser, strict=True)
    )
    if homes.cards[-1] > 0.05 * len(commuters) and homes.shown[-1]:
        job.note(
            f"{homes.cards[-1] / len(commuters):.0%} of commuters live outside {zones.kind} or at an unknown place."
        )
    stays = (homes.cell_of == jobs.cell_of) & (homes.cell_of < len(zones))
    local = homes.divide(2 * homes.cell_of + stays, 2 * len(homes.cards), [jobs, *coarser[0]], zeros=True)
    return HomesAndJobs(zones, homes, jobs, local)


def zone_layer(counted: HomesAndJobs, commuters: Commuters) -> Table:
    zones, area = counted.zones, counted.zones.square_km
    residents, workers = counted.homes.published()[:-1], counted.jobs.published()[:-1]
    home_density, job_density = (count.to_numpy(float, na_value=np.nan) / area for count in (residents, workers))
    rows = pd.DataFrame(
        {
            "zone_id": zones.ids,
            "zone_name": zones.names,
            "area_km2": area.round(6),
            "residents": residents,
            "workers": workers,
            "residents_km2": home_density.round(3),
            "workers_km2": job_density.round(3),
            "balance_km2": (job_density - home_density).round(3),
            **{name: column[:-1] for name, column in counted.balance().items()},
            "commute_km": counted.homes.mean(commuters["commute_km"])[:-1].round(2),
        }
    )
    return Table(
        "zones",
        "Homes and workplaces",
        rows,
        counted.note(len(commuters)),
        zones.geometry,
        "MultiPolygon",
        zones.plane.crs,
    )
