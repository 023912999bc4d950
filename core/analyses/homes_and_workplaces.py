"""Where commuters live and work, by zone and by region (the paper's Figure 2 and Table 5)."""

from functools import partial
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from ..base.job import Job
from ..base.messages import paragraph, say
from ..model.bands import diverging_bands, ramp_bands, values_of
from ..model.colours import DENSITY, DISTANCE
from ..model.figures import Column, Figures, Grouping, Shapes, count, derived, label, ratio
from ..model.maps import Theme, theme_of
from ..model.names import tidy
from ..model.result import Result
from ..model.table import SHARE
from ..model.zones import Zones, zone_labels, zone_shapes, zones_of_stops
from ..riders.commuters import ENDS
from .contract import Analysis, decimal, whole

# A smaller share of the commuters is not worth a sentence.
NOTABLE_SHARE = 0.05


class Facts(TypedDict, total=False):
    zones: dict[str, Any]
    mean_commute_km: float | None
    mean_commute_minutes: float | None
    share_with_commute_km: float
    share_with_commute_minutes: float


class HomesAndWorkplaces(Analysis):
    TITLE = "Homes and workplaces"
    TABLES = ("zones", "regions")
    NEEDS = ("given_zones",)

    def finish(self, job: Job) -> list[Figures]:
        regions = [self._regions(self.subject.regions)] if self.subject.regions else []
        return [self._zones(), *regions, self._city()]

    def _zones(self) -> Figures:
        zones, homes = self.subject.zones, self.subject.by_zone("home_stop")
        counts, balance = _counts(homes, self.subject.by_zone("work_stop"), len(zones))
        columns = {
            **zone_labels(zones),
            "area_km2": label("Area", zones.square_km.round(6), "km²"),
            "_area": label("", zones.square_km),
            **counts,
            "residents_km2": derived("Resident commuters per km²", lambda rows: rows["residents"] / rows["_area"], 3),
            "workers_km2": derived("Commuters working here per km²", lambda rows: rows["workers"] / rows["_area"], 3),
            "balance_km2": derived(
                "Workers less residents per km²", lambda rows: rows["workers_km2"] - rows["residents_km2"], 3
            ),
            **balance,
            "commute_km": homes.mean("Mean commute", self.commuters["commute_km"], 2, "km"),
        }
        note = partial(_coverage, zones.kind, len(self.commuters))
        return Figures("zones", self.TITLE, columns, note, zones.public, tuple(counts)[:2], shapes=zone_shapes(zones))

    def _regions(self, regions: Zones) -> Figures:
        """Build the table of homes and workplaces by region.

        A last row, without geometry, counts those in no region.
        """
        region_of, commuters = zones_of_stops(regions, self.dataset.stops), len(self.commuters)
        homes, jobs = (self.subject.by(region_of[self.commuters[end]], len(regions) + 1) for end in ENDS)
        counts, balance = _counts(homes, jobs, len(regions))
        columns = {
            "region_id": label("Region", np.append(regions.ids, None)),
            "region_name": label("Region name", [*regions.names, say("Outside or unknown")]),
            "residents": counts["residents"],
            "resident_share": derived("Share of homes", lambda rows: rows["residents"] / max(commuters, 1), 4, SHARE),
            **counts,
            "worker_share": derived("Share of workplaces", lambda rows: rows["workers"] / max(commuters, 1), 4, SHARE),
            **balance,
        }

        def note(rows: pd.DataFrame) -> str:
            return _coverage(regions.kind, commuters, rows.dropna(subset="region_id"))

        title, is_region = say("Homes and workplaces by region"), np.arange(len(regions) + 1) < len(regions)
        shapes = Shapes("MultiPolygon", regions.plane.crs, np.append(regions.geometry, None))
        return Figures("regions", title, columns, note, is_region, ("residents", "workers"), shapes=shapes)

    def _city(self) -> Figures:
        subject, everyone = self.subject, self.subject.by(np.zeros(len(self.commuters), int), 1)
        columns = {"kind": label("", [subject.zones.kind])}
        for name in ("commute_km", "commute_minutes"):
            columns[name] = everyone.mean("", self.commuters[name], 2)
            columns[f"with_{name}"] = count("", everyone.cells(np.isfinite(self.commuters[name])))
        for end in ENDS:
            columns[f"{end}_outside"] = count("", everyone.cells(subject.by_zone(end).row == len(subject.zones)))
        return Figures("_city", "", columns, always=True)

    @staticmethod
    def facts(result: Result) -> Facts:
        city = result.tables["_city"].rows.astype(object).iloc[0]
        zones = result.tables["zones"].rows
        commuters = result.summary["commuters"]

        def coverage(column: str, end: str) -> dict[str, int | None]:
            shown, outside = int(zones[column].sum()), whole(city[f"{end}_outside"])
            return {"shown": shown, "withheld": max(commuters - shown - (outside or 0), 0), "outside": outside}

        def share(column: str) -> float:
            return min(round((whole(city[column]) or 0) / max(commuters, 1), 2), 1)

        counted = {"homes": coverage("residents", "home_stop"), "workplaces": coverage("workers", "work_stop")}
        return {
            "zones": {"kind": city["kind"], "count": len(zones), **counted},
            "mean_commute_km": decimal(city["commute_km"]),
            "mean_commute_minutes": decimal(city["commute_minutes"]),
            "share_with_commute_km": share("with_commute_km"),
            "share_with_commute_minutes": share("with_commute_minutes"),
        }

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        zones = result.tables["zones"]
        rows, per_km2, km = zones.rows, say("commuters per km²"), say("mean km from home to work")
        theme = partial(theme_of, zones, missing=result.missing)
        both = np.append(values_of(rows, "residents_km2"), values_of(rows, "workers_km2"))
        density = ramp_bands(both[both > 0], DENSITY, (0.2, 0.45, 0.7, 0.87, 0.96))
        balance = diverging_bands(values_of(rows, "balance_km2"), say("More homes"), say("More jobs"))
        distance = ramp_bands(values_of(rows, "commute_km"), DISTANCE)

        def density_map(name: str, title: str, column: str) -> Theme:
            return theme(name, title, f"{column}_km2", per_km2, density, empty=[column])

        return [
            density_map("homes", say("Where commuters live"), "residents"),
            density_map("workplaces", say("Where commuters work"), "workers"),
            theme(
                "balance",
                say("Balance of jobs and homes"),
                "balance_km2",
                per_km2,
                balance,
                empty=["residents", "workers"],
            ),
            theme("distance", say("Commuting distance by home zone"), "commute_km", km, distance, empty=["residents"]),
        ]

    @staticmethod
    def findings(result: Result) -> list[str]:
        return [*_commute_sentences(cast(Facts, result.summary)), *_balance_sentences(result)]


def _counts(homes: Grouping, jobs: Grouping, zones: int) -> tuple[dict[str, Column], dict[str, Column]]:
    """Return two sets of columns: the counts of residents and workers, and the ratios between them.

    The row for places in no zone gets no share who work where they live.
    """
    counts = {
        "residents": count("Resident commuters", homes.cells()),
        "workers": count("Commuters working here", jobs.cells()),
        "_local": count("", homes.cells((homes.row == jobs.row) & (homes.row < zones))),
    }

    def local_share(rows: pd.DataFrame) -> Any:
        return ratio(rows["_local"], rows["residents"]).clip(upper=1).where(rows.index < zones)

    return counts, {
        "jobs_per_resident": derived(
            "Jobs for each resident", lambda rows: ratio(rows["workers"], rows["residents"]), 2
        ),
        "local_share": derived("Share who work where they live", local_share, 4, SHARE),
    }


def _coverage(kind: str, commuters: int, rows: pd.DataFrame) -> str:
    if not commuters:
        return say("Empty, because no card was found to commute.")
    homes, jobs = (min(rows[column].sum() / commuters, 1) for column in ("residents", "workers"))
    note = say(
        "By {kind}. Shows {homes:.0%} of commuters' homes and {jobs:.0%} of their workplaces.",
        kind=kind,
        homes=homes,
        jobs=jobs,
    )
    rest = say(" The rest lie outside, are unknown, or are too few in a zone to show.")
    return note + (rest if min(homes, jobs) < 0.98 else "")


def _commute_sentences(facts: Facts) -> list[str]:
    parts = []
    if (km := facts.get("mean_commute_km")) is not None:
        parts.append(say("The average commute is {km:.1f} km in a straight line.", km=km))
        if (share := facts.get("share_with_commute_km", 1)) < 1 - NOTABLE_SHARE:
            parts.append(say("That is for the {share:.0%} of commuters whose two places are known.", share=share))
    if (minutes := facts.get("mean_commute_minutes")) is not None:
        parts.append(
            say("It takes {minutes:.0f} minutes, without the walk at each end and the first wait.", minutes=minutes)
        )
        if (share := facts.get("share_with_commute_minutes", 1)) < 1 - NOTABLE_SHARE:
            parts.append(say("That is for the {share:.0%} of commuters whose exits are timed.", share=share))
    return [paragraph(*parts)] if parts else []


def _balance_sentences(result: Result) -> list[str]:
    if "regions" not in result.tables:
        return []
    every = result.tables["regions"].rows
    # Homes and workplaces that are unknown or outside the regions say nothing about the balance between them.
    outside = every[every["region_id"].isna()][["resident_share", "worker_share"]].sum()
    rows = every.dropna(subset=["region_id", "residents", "workers"])
    rows = rows.assign(**{str(name): rows[name] / max(1 - share, 1e-9) for name, share in outside.items()})
    surplus = rows["worker_share"] - rows["resident_share"]
    if len(rows) < 2 or surplus.max() < NOTABLE_SHARE:
        return []
    jobs, homes = rows.loc[surplus.idxmax()], rows.loc[surplus.idxmin()]
    shares = [
        say(
            "{region} has {jobs:.0%} of commuters' workplaces and {homes:.0%} of their homes.",
            region=tidy(own["region_name"]),
            jobs=own["worker_share"],
            homes=own["resident_share"],
        )
        for own in (jobs, homes)
    ]
    return [paragraph(*shares, outside.max() >= 0.01 and say("Those outside the regions are not counted."))]


ANALYSIS = HomesAndWorkplaces
