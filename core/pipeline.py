"""The whole analysis, from record files to everything that needs no QGIS to write."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .analyses.direct_services import Corridors
from .analyses.excess_commuting import MEANINGS, Excess, excess_commuting
from .analyses.part import count_over
from .analyses.rider_groups import other_rider_tables, riders_table, survey_table
from .analyses.ridership import Ridership
from .analyses.segment_profiles import profile_segments, save_profiles
from .analyses.weekday_attendance import Attendance
from .analyses.zoning import Mapped, PlaceInputs, Places, map_commuters
from .base.job import Job
from .base.partitions import Columns, Parts
from .base.publishing import Staging
from .ingest.survey import require_both_answers
from .model import steptables
from .model.dataset import Dataset
from .model.legs import Cards, Legs
from .model.settings import Settings
from .model.table import Table
from .reuse import Source, follow, followed_earlier
from .riders import percard
from .riders.commuters import Commuters
from .riders.diaries import Diary, choose_diaries
from .riders.segments.segmentation import segment
from .riders.verdicts.classifier import Classifier
from .riders.verdicts.judging import give_verdicts, learn

CLASSIFIER = "models/classifier.json"


@dataclass(frozen=True)
class Inputs:
    """`described` lists the files behind the inputs other than the records, for the summary."""

    source: Source
    places: PlaceInputs = field(default_factory=PlaceInputs)
    survey: pd.DataFrame | None = None
    classifier: Classifier | None = None
    described: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Results:
    """`tables` are public. `private_tables` and `diaries` name cards."""

    dataset: Dataset
    tables: dict[str, Table] = field(default_factory=dict)
    private_tables: list[Table] = field(default_factory=list)
    diaries: list[Diary] = field(default_factory=list)

    def add(self, *tables: Table, **facts: Any) -> None:
        self.dataset = percard.with_facts(self.dataset, **facts)
        self.tables |= {table.name: table for table in tables}


def analyse(
    inputs: Inputs,
    settings: Settings,
    staging: Staging,
    job: Job,
    present: Callable[[Results], None],
    partitions: int = 0,
) -> Results:
    """Write the models and the tables of cards. `present` writes the rest, while the cards are still being written."""
    # Whatever can be refused without the records is refused before the long work.
    with job.stage("Preparing the zones", 0.03):
        places = inputs.source.stops and Places.of(inputs.places, inputs.source.stops.ungrouped(), settings, job)
        if inputs.survey is not None:
            require_both_answers(inputs.survey["commuter"].dropna().to_numpy(int))
    if not (followed := followed_earlier(inputs.source, settings, staging.folder, job)):
        with job.stage(None, 0.66):
            followed = follow(inputs.source, settings, staging.path, job, partitions)
    staging.carried_over.update(followed.reused)
    if inputs.survey is None and not inputs.classifier and (staging.folder / CLASSIFIER).exists():
        job.listener.warn(
            f"This run uses the rule, so the earlier result's {CLASSIFIER} goes with that result. To keep it, cancel, "
            "and give it as MODEL."
        )
    results = Results(replace(followed.dataset, inputs=[*followed.dataset.inputs, *inputs.described]))
    if len(followed.unmatched_stops):
        results.private_tables.append(Table("unmatched_stops", "Unmatched stops", followed.unmatched_stops))
    if not places or places.crs != results.dataset.stops.plane.crs:
        places = Places.of(inputs.places, results.dataset.stops, settings, job)

    of_records = results.dataset.facts["guesses"]
    results.add(guesses=[*of_records, *(guess for guess in map(asdict, job.guesses) if guess not in of_records)])

    with job.stage("Identifying commuters", 0.15):
        cards = _identify(followed.cards, inputs, results, staging.path, job)

    with job.stage("Segmenting commuters", 0.2):
        commuters, results.dataset = segment(cards, results.dataset, job)
        results.add(*profile_segments(commuters, results.dataset, job))
        save_profiles(staging.path("models/segments.json"), results.tables)
        cards = commuters.add_to(cards, "segment")
        dataset = results.dataset = replace(results.dataset, notes=list(job.notes))

    with job.stage("Counting by place, line and hour", 0.45):
        _count(cards, followed.legs, commuters, places, results, job)
        if settings.sample_cards:
            with job.stage(None, 1):
                results.diaries = choose_diaries(cards, followed.legs, dataset, settings.sample_cards, job)

    with job.meanwhile(
        lambda aside: steptables.write_table(staging.path(steptables.CARDS), "segments", cards, dataset, aside)
    ):
        present(results)
    return results


def _identify(
    cards: Parts[Columns], inputs: Inputs, results: Results, path_of: Callable[[str], Path], job: Job
) -> Parts[Columns]:
    dataset, classifier, checked = results.dataset, inputs.classifier, None
    if inputs.survey is not None:
        with job.stage(None, 0.4):
            classifier, checked = learn(inputs.survey, cards, dataset, job)
        results.add(survey_table(checked))
        results.private_tables.append(checked.private_table())
        if dataset.settings.compare_classifiers:
            from .riders.verdicts.rivals import compare_classifiers

            with job.stage(None, 0.6):
                results.add(*compare_classifiers(checked.usable(), dataset, job))
    cards, results.dataset, sums = give_verdicts(cards, dataset, classifier, job)
    results.add(riders_table(sums, dataset.settings.min_cards, checked), *other_rider_tables(sums, dataset))
    if classifier:
        classifier.save(path_of(CLASSIFIER))
    return cards


def _count(
    cards: Parts[Columns],
    legs: Parts[tuple[Cards, Legs]],
    commuters: Commuters,
    places: Places,
    results: Results,
    job: Job,
) -> None:
    dataset = results.dataset
    # Not beside the pass: K-means searches for BLAS libraries, which can deadlock while other threads compute.
    zoning = places.zoning_for(commuters, dataset, job)

    def by_place(aside: Job) -> tuple[Mapped, Excess | None]:
        mapped = map_commuters(commuters, dataset, places, zoning, aside)
        return mapped, excess_commuting(mapped.counted["zones"], dataset.settings, aside)

    ridership, corridors, attendance = Ridership(dataset), Corridors(dataset), Attendance(dataset)
    with job.stage(None, 0.9), job.meanwhile(by_place) as placed:
        count_over(cards, legs, dataset, [ridership, corridors, attendance], job)
        (boardings, facts), direct = ridership.results(), corridors.table()
    mapped, excess = placed.result()
    results.add(*mapped.tables.values(), **mapped.facts)
    results.add(*boardings, direct, *attendance.tables(commuters, mapped.counted["zones"]), **facts)
    results.add(commute_km=dict.fromkeys(MEANINGS))
    if excess:
        results.add(excess.table, **excess.facts)
