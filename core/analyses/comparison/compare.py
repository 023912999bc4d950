"""Two results side by side, as tables that can be handed on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import cKDTree

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.errors import InputError
from ...base.job import Job
from ...base.partitions import Columns
from ...model import legcache, steptables
from ...model.dataset import Dataset
from ...model.steptables import StepTable
from ...model.stops import Stops
from ...model.table import Table
from ...model.zones import Zones, zones_of_stops
from ...riders.commuters import Commuters, gather_commuters
from ...riders.segments.documents import Documents
from ...riders.segments.segmentation import departures_by_segment
from ...riders.verdicts.classifier import Classifier
from ..flows import busiest_routes, ends_named
from ..homes_and_workplaces import count_homes_and_jobs, zone_layer
from ..withholding import Counts, everyone
from . import cardchanges
from .likeforlike import Extra, hold_other_shares_of_cards
from .totals import count_noise, totals_table, with_readings

SAME_STOP_METRES = 200
UNLIKE_RECORDS = "Empty, because the two periods' records do not cover the same riders."
# Each change, and the commuters that it is a share of.
EARLIER, LATER, BOTH = ("stayed", "stopped_riding", "fell_under"), ("stayed", "began_riding", "rose_over"), ("stayed",)
CHANGES = {
    "stayed": ("Commuted in both periods", EARLIER),
    "stopped_riding": ("Lost: stopped riding", EARLIER),
    "fell_under": ("Lost: still ride, under the line", EARLIER),
    "began_riding": ("Gained: new cards", LATER),
    "rose_over": ("Gained: rode before, under the line", LATER),
    "moved_home": ("Moved home", BOTH),
    "moved_work": ("Moved workplace", BOTH),
    "changed_segment": ("Changed segment", BOTH),
}


@dataclass(frozen=True)
class Period:
    """A result folder, with its public half already read."""

    folder: Path
    summary: Mapping[str, Any]
    tables: Mapping[str, Table]

    def cards(self) -> StepTable:
        if not (path := self.folder / steptables.CARDS).exists():
            raise InputError(
                f"{self.folder} has no private/cards.parquet, so its cards cannot be followed. Give the whole result."
            )
        return steptables.open_table(path, "segments")


@dataclass(frozen=True)
class Comparison:
    """`cards` flags each commuter's changes, and is private."""

    facts: dict[str, Any]
    tables: dict[str, Table]
    cards: Columns | None

    def write_cards(self, path_of: Callable[[str], Path], job: Job) -> None:
        if self.cards:
            part = job.new_path(".parquet")
            steptables.write_part(part, self.cards, {"card_id": "card", **dict.fromkeys(CHANGES, "flag")}, {}, job)
            steptables.join_parts([part], path_of("private/card-changes.parquet"), job)


def compare_periods(before: Period, after: Period, move_metres: float, job: Job) -> Comparison:
    _refuse_unlike(before.summary, after.summary)
    earlier, later = before.cards(), after.cards()
    min_cards = max(table.dataset.settings.min_cards for table in (earlier, later))
    dataset = replace(
        later.dataset, settings=replace(later.dataset.settings, min_cards=min_cards, move_metres=move_metres)
    )
    with job.stage("Matching the segments", 0.25):
        with job.stage(None, 0.5):
            commuters = gather_commuters(earlier.cards(job), 0, job)
        later_commuters = gather_commuters(later.cards(job), 0, job)
        departures = [_departures(commuters, earlier.dataset), _departures(later_commuters, dataset)]
        families = cardchanges.match_segments(*departures)
    with job.stage("Following the cards", 0.25):
        card_ids, one, other = cardchanges.joined(earlier, later, job)
        changes = cardchanges.card_changes(one, other, families, move_metres)
        facts: dict[str, Any] = {"ids_reissued": cardchanges.were_reissued(changes)}
        left_out, coverage = _uncovered(before, after, card_ids, changes, job)
    left_out |= one.columns["undetermined"].clip(0).astype(bool) | other.columns["undetermined"].clip(0).astype(bool)
    changes[left_out] = False
    facts |= coverage | {"move_metres": move_metres, "min_cards": min_cards}
    facts["like_for_like"] = _like_for_like(changes, int(left_out.sum()), facts, before.summary, after.summary)

    distances = commuters["commute_km"], later_commuters["commute_km"]
    tables = [totals_table(before.summary, after.summary, distances, facts), _segments(before, after, families, facts)]
    zones, routes = _places(before, after, _on_stops(commuters, earlier.dataset.stops, dataset.stops), dataset, job)
    if facts["coverage_differs"]:
        zones = _without_uncovered(zones, _zones_of(after, dataset), (one, other), left_out | facts["ids_reissued"])
        routes = replace(routes, rows=routes.rows[:0], geometry=np.asarray(routes.geometry)[:0], note=UNLIKE_RECORDS)
    tables += [zones, routes]
    facts |= {
        name: {key: period.summary[key] for key in ("commuters", "working_dates")}
        for name, period in (("before", before), ("after", after))
    }
    if facts["ids_reissued"]:
        job.note("Card ids were issued anew between the periods, so no card can be followed. Only totals are compared.")
        return Comparison(facts, {table.name: table for table in tables}, None)
    with job.stage("Measuring the noise", 1):
        model = after.folder / "models" / "classifier.json"
        classifier = Classifier.load(model) if after.summary["identification"]["method"] == "classifier" else None
        noise = cardchanges.noise(legcache.legs_for(later, None, job), dataset, classifier, departures[1], job)
    facts["changes"], facts["noise"] = (
        {name: int(changes[name].sum()) for name in CHANGES},
        {name: noise[name] for name in CHANGES},
    )
    tables.insert(1, _changes(facts))
    return Comparison(
        facts,
        {table.name: table for table in tables},
        {"card_id": card_ids, **{name: changes[name].to_numpy() for name in CHANGES}},
    )


def _refuse_unlike(before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    if before["working_dates"][0] > after["working_dates"][0]:
        raise InputError(
            f"BEFORE begins on {before['working_dates'][0]} and AFTER on {after['working_dates'][0]}, so every gain would "
            "read as a loss. Swap the two."
        )
    one, other = (
        f"the rule at {summary['settings']['commute_percent']:g}%"
        if summary["identification"]["method"] == "rule"
        else "a classifier"
        for summary in (before, after)
    )
    if one != other:
        raise InputError(
            f"The earlier commuters were found by {one} and the later by {other}, which alone would look like change. "
            "Analyse both the same way; MODEL applies one period's classifier to the other."
        )


def _departures(commuters: Commuters, dataset: Dataset) -> Array:
    if not dataset.facts["segments"]:
        return np.zeros((0, 7, 24))
    documents = Documents.of_commuters(commuters)
    return departures_by_segment(documents, commuters["segment"] - 1, dataset.facts["segments"])


def _uncovered(
    before: Period, after: Period, card_ids: Array, changes: pd.DataFrame, job: Job
) -> tuple[Array, dict[str, Any]]:
    """Which of the cards only one period's records cover, and the facts that say why."""
    left_out, facts = np.zeros(len(card_ids), bool), {}
    for name, own, other in (("before", before, after), ("after", after, before)):
        cards = own.cards()
        extra = Extra.of(own.tables, other.tables, other.cards().dataset.routes)
        facts[f"only_{name}"] = {"lines": len(extra.lines), "stops": len(extra.stops), "share": extra.share}
        if extra.share:
            riders = extra.riders(legcache.legs_for(cards, None, job), cards.dataset, job)
            left_out |= pd.Index(card_ids, dtype=object).str.lower().isin(pd.Index(riders, dtype=object).str.lower())
    other_network = any(fact["share"] for fact in facts.values())
    if other_cards := not other_network and hold_other_shares_of_cards(before.summary, after.summary):
        left_out |= (changes["stopped_riding"] | changes["began_riding"]).to_numpy()
    return left_out, facts | {"other_shares_of_cards": other_cards, "coverage_differs": other_network or other_cards}


def _like_for_like(
    changes: pd.DataFrame, left_out: int, facts: Mapping[str, Any], before: Mapping[str, Any], after: Mapping[str, Any]
) -> dict[str, Any]:
    """The commuters among the cards that both periods can judge. With new ids, only whole totals can be compared."""
    if facts["ids_reissued"]:
        counts = [None, None] if facts["coverage_differs"] else [before["commuters"], after["commuters"]]
        left_out, unpaired = 0, before["commuters"] + after["commuters"]
    else:
        counts = [int(changes[list(outcomes)].to_numpy().sum()) for outcomes in (EARLIER, LATER)]
        unpaired = int(changes[[*EARLIER[1:], *LATER[1:]]].to_numpy().sum())
    return {"before": counts[0], "after": counts[1], "noise": int(count_noise(unpaired)), "cards_left_out": left_out}


def _without_uncovered(table: Table, zones: Zones, sides: tuple[cardchanges.Side, ...], left_out: Array) -> Table:
    """No change is given for a zone in which a tenth of the commuters are covered by one period's records only."""
    rows = table.rows.copy()
    for name, end in (("residents", "home_stop"), ("workers", "work_stop")):
        uncovered = np.max(
            [
                np.bincount(
                    zones_of_stops(zones, side.stops)[side.columns[end]],
                    left_out & (side.columns["commuter"] == 1),
                    len(zones) + 1,
                )[:-1]
                for side in sides
            ],
            axis=0,
        )
        most = rows[[f"{name}_before", f"{name}_after"]].astype(float).max(axis=1)
        rows[f"{name}_change"] = rows[f"{name}_change"].mask(uncovered > 0.1 * most)
    return replace(table, rows=rows, note=f"{table.note[:-1]}, or where only one period's records cover the commuters.")


def _changes(facts: Mapping[str, Any]) -> Table:
    def share(counts: Mapping[str, int], name: str) -> float:
        return round(counts[name] / max(sum(counts[part] for part in CHANGES[name][1]), 1), 4)

    rows = [
        (title, facts["changes"][name], share(facts["changes"], name), share(facts["noise"], name))
        for name, (title, _) in CHANGES.items()
    ]
    note = (
        f"Losses are shares of the earlier commuters, gains of the later, and the rest of those in both. A move is over "
        f"{facts['move_metres']:g} m, between places that each held most of the card's days. Noise is the same measure between "
        "the later period's odd and even days; halves are shorter, so it runs somewhat high."
    )
    return Table(
        "changes",
        "What became of the commuters",
        pd.DataFrame(rows, columns=["outcome", "commuters", "share", "noise_share"]),
        note,
    )


def _segments(before: Period, after: Period, families: tuple[Array, Array], facts: Mapping[str, Any]) -> Table:
    def listed(period: Period, family: Array, side: str) -> pd.DataFrame:
        rows = period.tables["segments"].rows if len(family) else pd.DataFrame(columns=["segment_name", "commuters"])
        members = rows.groupby(family)
        return pd.DataFrame(
            {f"name_{side}": members["segment_name"].agg(" + ".join), side: members["commuters"].sum().astype("Int64")}
        )

    rows = (
        listed(before, families[0], "before")
        .join(listed(after, families[1], "after"), how="outer")
        .reset_index(drop=True)
    )
    rows = rows[["name_before", "name_after", "before", "after"]]
    rows = with_readings(
        rows, count_noise((rows["before"] + rows["after"]).astype(float)), not facts["coverage_differs"]
    )
    note = "Segments are matched by their hours of travel, not by number. Those that were split or merged share a row."
    return Table("segment_change", "Segments", rows, note)


def _on_stops(commuters: Commuters, own: Stops, others: Stops) -> Commuters:
    """The earlier commuters, at the later period's stops."""
    placed, known = np.flatnonzero(others.is_placed), np.flatnonzero(own.is_placed)
    nearest = np.full(len(own), UNKNOWN)
    nearest[known] = look_up(
        placed, cKDTree(others.points[placed]).query(own.points[known], distance_upper_bound=SAME_STOP_METRES)[1]
    )
    if (nearest == UNKNOWN).all():
        raise InputError(
            "The two results share no stop, so they are not of one network. Give two periods of the same city."
        )
    for end in ("home_stop", "work_stop"):
        commuters = commuters.with_column(end, look_up(nearest, commuters[end]))
    return commuters


def _zones_of(period: Period, dataset: Dataset) -> Zones:
    zones = period.tables["zones"]
    ids = zones.rows["zone_id"].to_numpy()
    return Zones(period.summary["zones"]["kind"], ids, ids, np.asarray(zones.geometry), dataset.stops.plane)


def _published_routes(period: Period, commuters: Commuters, dataset: Dataset, total: Counts) -> Counts:
    ends, routes = ends_named(period.summary["routes"]["ends"], dataset.stops), period.tables["routes"]
    lines = np.asarray(routes.geometry)[(routes.rows["segment"] == 0).to_numpy(bool)]
    placed = np.flatnonzero(np.isfinite(ends.xy[:, 0]))
    home, work = placed[cKDTree(ends.xy[placed]).query(shapely.get_coordinates(lines))[1]].reshape(-1, 2).T
    flow = ends.flows(commuters["home_stop"], commuters["work_stop"])
    return total.as_published(flow, np.isin(np.unique(flow), home * len(ends.xy) + work))


def _places(before: Period, after: Period, commuters: Commuters, dataset: Dataset, job: Job) -> list[Table]:
    """Changes between published counts. Only where the periods' zones differ is the earlier one counted anew.

    It is then protected against what its own result shows.
    """
    zones, earlier_zones, earlier_routes = after.tables["zones"], before.tables["zones"], before.tables["routes"]
    total = everyone(len(commuters), dataset.settings.min_cards)
    if not np.array_equal(shapely.to_wkb(zones.geometry), shapely.to_wkb(earlier_zones.geometry)):
        ends = zones_of_stops(_zones_of(before, dataset), dataset.stops)[
            np.array([commuters["home_stop"], commuters["work_stop"]])
        ]
        shown = (np.append(earlier_zones.rows[name].notna(), False) for name in ("residents", "workers"))
        published = [
            [total.as_published(zone, known[np.unique(zone)])] for zone, known in zip(ends, shown, strict=True)
        ]
        counted = count_homes_and_jobs(commuters, _zones_of(after, dataset), dataset.stops, total, job, published)
        earlier_zones = zone_layer(counted, commuters)
    if (kind := after.summary["routes"]["ends"]) != before.summary["routes"]["ends"]:
        published_routes = _published_routes(before, commuters, dataset, total)
        ends_after = ends_named(kind, dataset.stops)
        earlier_routes = busiest_routes(
            commuters, replace(dataset, facts={}), total, [published_routes], ends_after
        ).layer

    def beside(rows: pd.DataFrame, name: str, earlier: pd.Series, later: pd.Series) -> None:
        counts = [pd.array(column, "Int64") for column in (earlier, later)]
        for column in counts:
            column[((column > 0) & (column < dataset.settings.min_cards)).fillna(False)] = pd.NA
        rows[f"{name}_before"], rows[f"{name}_after"], rows[f"{name}_change"] = (
            counts[0],
            counts[1],
            counts[1] - counts[0],
        )

    zone_rows = zones.rows[["zone_id", "zone_name"]].copy()
    for name in ("residents", "workers"):
        beside(zone_rows, name, earlier_zones.rows[name], zones.rows[name])
    one, other = (
        table.rows.assign(line=shapely.to_wkb(shapely.set_precision(table.geometry, 1))).query("segment == 0")
        for table in (earlier_routes, after.tables["routes"])
    )
    both = other.merge(one[["line", "commuters"]], on="line", suffixes=("", "_earlier"))
    route_rows = both[["rank", "home_name", "work_name"]].copy()
    beside(route_rows, "commuters", both["commuters_earlier"], both["commuters"])
    lines = shapely.from_wkb(both["line"].to_numpy(object))
    return [
        replace(
            zones,
            name="zone_change",
            title="Change by zone",
            rows=zone_rows,
            note="Empty where either period's count is withheld.",
        ),
        Table(
            "route_change",
            "Change by route",
            route_rows,
            f"Between {kind}, for routes among the busiest in both periods.",
            lines,
            "LineString",
            zones.crs,
        ),
    ]
