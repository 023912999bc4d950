"""Compare two results. Their cards are counted again exactly, and the figures then pass the disclosure gate."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.hexagons import SIZES, Hexagons
from ...base.job import Job
from ...base.partitions import Columns
from ...model import legcache, steptables
from ...model.dataset import Dataset
from ...model.facts import Summary
from ...model.figures import Figures
from ...model.result import EXACT, VERSION, Result, has_exact, open_result
from ...model.steptables import StepTable
from ...model.stops import Stops
from ...model.table import Role
from ...model.zones import Zones, zones_of_tables
from ...riders.commuters import Commuters, gather_commuters
from ...riders.segments.documents import Documents
from ...riders.segments.segmentation import departures_by_segment
from ...riders.verdicts.classifier import Classifier
from ..contract import Answers
from ..flows import TOP_ROUTES
from ..places.backdrop import backdrop
from ..places.ends import Ends
from . import cardchanges
from .cardchanges import CHANGES, EARLIER, LATER
from .changetables import card_change, on_stops, route_change, segment_change, uncovered_by_zone, zone_change
from .likeforlike import Extra, hold_other_shares_of_cards
from .presentation import Comparison
from .totals import ComparisonFacts, count_noise, totals_table


@dataclass(frozen=True)
class Period:
    """One of the two result folders. `result` is its exact result, or its public one if the exact one is missing."""

    folder: Path
    public: Result
    result: Result
    cards: StepTable

    @classmethod
    def at(cls, folder: Path) -> Period:
        public = open_result(folder)
        if not public.has_commuters:
            raise InputError(
                f"The result in {folder} has no commuters to compare. {public.summary['without_commuters']}"
            )
        if not (folder / steptables.CARDS).exists():
            raise InputError(
                f"{folder} has no private/cards.parquet, so its cards cannot be followed. Give the whole result."
            )
        result = open_result(folder, EXACT) if has_exact(folder) else public
        return cls(folder, public, result, steptables.open_table(folder / steptables.CARDS, "segments"))

    def zones(self, dataset: Dataset) -> Zones:
        return zones_of_tables(self.result.tables["zones"], self.public.tables["zones"], dataset.stops.plane)

    def ends(self, stops: Stops) -> Ends:
        """Return the places that the result's flows run between: stop groups, or hexagons of the size that it used."""
        routes = cast(dict[str, Any], self.result.summary)["routes"]
        metres = routes["ends_metres"] if "ends_metres" in routes else _METRES_IN_VERSION_1[routes["ends"]]
        return Ends.of(stops, metres)


_METRES_IN_VERSION_1 = {"stop groups": 0} | {
    Hexagons(metres, np.zeros(0), np.zeros(0)).kind: metres for metres in SIZES
}


def compare_periods(before: Period, after: Period, move_metres: float, job: Job) -> tuple[Answers, Columns | None]:
    """Compare two periods, and return the exact figures and a private table of what became of each commuter.

    The table is None if card ids were reissued between the periods.
    """
    _refuse_unlike(before.public.summary, after.public.summary)
    min_cards = max(period.cards.dataset.settings.min_cards for period in (before, after))
    settings = after.cards.dataset.settings.changed(min_cards=min_cards, move_metres=move_metres)
    dataset = replace(after.cards.dataset, settings=settings)
    with job.stage("Matching the segments", 0.25):
        earlier, later = (gather_commuters(period.cards.cards(job), 0, job) for period in (before, after))
        departures = [_departures(earlier, before.cards.dataset), _departures(later, dataset)]
        families = cardchanges.match_segments(*departures)
    with job.stage("Following the cards", 0.25):
        card_ids, one, other = cardchanges.joined(before.cards, after.cards, job)
        changes = cardchanges.card_changes(one, other, families, move_metres)
        facts = ComparisonFacts(
            version=VERSION,
            settings={"min_cards": min_cards, "language": settings.language, "country": settings.country},
            min_cards=min_cards,
            move_metres=move_metres,
        )
        facts["ids_reissued"] = cardchanges.were_reissued(changes)
        left_out = _uncovered(before, after, card_ids, changes, facts, job)
    left_out |= (one.columns["undetermined"] == 1) | (other.columns["undetermined"] == 1)
    changes[left_out] = False
    facts["before"], facts["after"] = (
        Summary(commuters=own["commuters"], working_dates=own["working_dates"])
        for own in (before.public.summary, after.public.summary)
    )
    facts["like_for_like"] = _like_for_like(changes, int(left_out.sum()), facts)

    sides = (earlier, later)
    segment_names = [period.cards.dataset.segments["segment_names"] for period in (before, after)]
    commute_km = (earlier["commute_km"], later["commute_km"])
    totals = totals_table(before.public.summary, after.public.summary, commute_km, facts)
    comparable = not facts["coverage_differs"]
    figures = [Figures.given(totals, Role.CITYWIDE), segment_change(sides, segment_names, families, comparable)]
    figures.append(backdrop(after.cards.dataset.stops))
    sides, zones = (on_stops(earlier, before.cards.dataset.stops, dataset.stops), later), after.zones(dataset)
    uncovered = (left_out | facts["ids_reissued"]) & facts["coverage_differs"]
    figures.append(zone_change(sides, zones, dataset.stops, uncovered_by_zone(zones, (one, other), uncovered)))
    figures.append(route_change(sides, after.ends(dataset.stops), TOP_ROUTES.of(dataset.settings), comparable))
    if facts["ids_reissued"]:
        job.note("Card ids were issued anew between the periods, so no card can be followed. Only totals are compared.")
        return Answers(cast(Summary, facts), {Comparison: figures}), None
    with job.stage("Measuring the noise", 1):
        is_learnt = after.public.summary["identification"]["method"] == "classifier"
        classifier = Classifier.load(after.folder / "models" / "classifier.json") if is_learnt else None
        noise = cardchanges.noise(legcache.legs_for(after.cards, None, job), dataset, classifier, departures[1], job)
    figures.insert(1, card_change(cardchanges.cells_of(changes, card_ids), noise, move_metres))
    flags = {"card_id": card_ids, **{name: changes[name].to_numpy() for name in CHANGES}}
    return Answers(cast(Summary, facts), {Comparison: figures}), flags


def write_card_changes(flags: Columns, path: Path, job: Job) -> None:
    part = job.new_path(".parquet")
    steptables.write_part(part, flags, {"card_id": "card", **dict.fromkeys(CHANGES, "flag")}, {}, job)
    steptables.join_parts([part], path, job)


def _refuse_unlike(before: Summary, after: Summary) -> None:
    if before["working_dates"][0] > after["working_dates"][0]:
        raise InputError(
            f"BEFORE begins on {before['working_dates'][0]} and AFTER on {after['working_dates'][0]}, so every gain would "
            "read as a loss. Swap the two."
        )

    def method(summary: Summary) -> str:
        is_rule = summary["identification"]["method"] == "rule"
        return f"the rule at {summary['settings']['commute_percent']:g}%" if is_rule else "a classifier"

    one, other = method(before), method(after)
    if one != other:
        raise InputError(
            f"The earlier commuters were found by {one} and the later by {other}, which alone would look like change. "
            "Analyse both the same way; MODEL applies one period's classifier to the other."
        )


def _departures(commuters: Commuters, dataset: Dataset) -> Array:
    if not dataset.segments["segments"]:
        return np.zeros((0, 7, 24))
    documents = Documents.of_commuters(commuters)
    return departures_by_segment(documents, commuters["segment"] - 1, dataset.segments["segments"])


def _uncovered(
    before: Period, after: Period, card_ids: Array, changes: pd.DataFrame, facts: ComparisonFacts, job: Job
) -> Array:
    """Return a mask of the cards that only one period's records cover, and add the reasons to `facts`."""
    left_out, extras = np.zeros(len(card_ids), bool), []
    for own, other in ((before, after), (after, before)):
        # The public tables are used, so that publishing the count of these lines and stops reveals nothing new.
        extra = Extra.of(own.public.tables, other.public.tables, other.cards.dataset.routes)
        extras.append({"lines": len(extra.lines), "stops": len(extra.stops), "share": extra.share})
        if extra.share:
            riders = extra.riders(legcache.legs_for(own.cards, None, job), own.cards.dataset, job)
            left_out |= pd.Index(card_ids, dtype=object).str.lower().isin(pd.Index(riders, dtype=object).str.lower())
    other_network = any(extra["share"] for extra in extras)
    if other_cards := not other_network and hold_other_shares_of_cards(before.public.summary, after.public.summary):
        left_out |= (changes["stopped_riding"] | changes["began_riding"]).to_numpy()
    facts["only_before"], facts["only_after"] = extras
    facts["other_shares_of_cards"], facts["coverage_differs"] = other_cards, other_network or other_cards
    return left_out


def _like_for_like(changes: pd.DataFrame, left_out: int, facts: ComparisonFacts) -> dict[str, Any]:
    """Count each period's commuters among the cards that both periods can judge.

    If card ids were reissued, only the whole totals can be compared.
    """
    totals = facts["before"]["commuters"], facts["after"]["commuters"]
    if facts["ids_reissued"]:
        counts, left_out, unpaired = [None if facts["coverage_differs"] else total for total in totals], 0, sum(totals)
    else:
        counts = [int(changes[list(outcomes)].to_numpy().sum()) for outcomes in (EARLIER, LATER)]
        unpaired = int(changes[[*EARLIER[1:], *LATER[1:]]].to_numpy().sum())
    return {"before": counts[0], "after": counts[1], "noise": int(count_noise(unpaired)), "cards_left_out": left_out}
