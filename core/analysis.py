"""The whole analysis, from record files to everything that needs no QGIS to write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from . import legstore, steps, steptables
from .commuters.classifier import Classifier
from .commuters.diaries import Diary, choose_diaries
from .commuters.identification import require_enough_days
from .commuters.summaries import other_rider_tables, riders_table, survey_table
from .engine.job import Job
from .engine.parts import Columns, Parts, spool
from .places.mapping import PlaceInputs, Places, map_commuters
from .planning.corridors import Corridors
from .planning.excess import MEANINGS, excess_commuting
from .planning.hybrid import Attendance
from .planning.passes import count_over
from .planning.ridership import Ridership
from .records.formats import Layout
from .records.importing import Import, import_records
from .records.services import Services, calls_in
from .records.stoptable import StopTable
from .records.study import Study
from .segments.profiles import profile_segments
from .settings import Settings
from .tables import Table


@dataclass(frozen=True)
class Inputs:
    """`described` lists the files behind the inputs other than the records, for the summary."""

    records: Sequence[Path]
    layouts: Sequence[Layout]
    stops: StopTable | None = None
    places: PlaceInputs = field(default_factory=PlaceInputs)
    survey: pd.DataFrame | None = None
    classifier: Classifier | None = None
    described: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Results:
    """`tables` are public. `private_tables` and `diaries` name cards."""

    study: Study
    tables: dict[str, Table] = field(default_factory=dict)
    private_tables: list[Table] = field(default_factory=list)
    diaries: list[Diary] = field(default_factory=list)

    def add(self, *tables: Table, **facts: Any) -> None:
        self.study = steps.with_facts(self.study, **facts)
        self.tables |= {table.name: table for table in tables}


def analyse(
    inputs: Inputs, settings: Settings, path_of: Callable[[str], Path], job: Job, partitions: int = 0
) -> Results:
    """Write the models and the tables of cards to `path_of(name)`, and return the rest."""
    with job.stage(None, 0.5):
        records = import_records(
            inputs.records, inputs.layouts, inputs.stops, settings, job, inputs.described, partitions
        )
    require_enough_days(records.study)
    with job.stage("Preparing the zones", 0.01):
        places = Places.of(inputs.places, records.study.stops, settings, job)

    cards, study = _follow(records, path_of, job)
    legs, results = legstore.kept(path_of, cards.count), Results(study)
    if len(records.unmatched_stops):
        results.private_tables.append(Table("unmatched_stops", "Unmatched stops", records.unmatched_stops))

    with job.stage("Identifying commuters", 0.2):
        cards = _identify(cards, inputs, results, path_of, job)

    with job.stage("Segmenting commuters", 0.25):
        commuters, results.study, segmentation = steps.segment(cards, results.study, job)
        segmentation.save(path_of("models/segments.json"))
        results.add(*profile_segments(commuters, results.study, job))
        cards = commuters.add_to(cards, "segment")

    with job.stage("Writing the cards", 0.35):
        steptables.write_table(path_of("private/cards.parquet"), "segments", cards, results.study, job)
        if settings.sample_cards:
            results.diaries = choose_diaries(cards, legs, results.study, settings.sample_cards, job)

    with job.stage("Counting by place", 0.1):
        mapped = map_commuters(commuters, results.study, places, job)
        results.add(*mapped.tables.values(), **mapped.facts)

    with job.stage("Planning figures", 1):
        study, counted = results.study, mapped.counted["zones"]
        ridership, corridors, attendance = Ridership(study), Corridors(study), Attendance(study)
        with job.stage(None, 0.7):
            count_over(cards, legs, study, [ridership, corridors, attendance], job)
        tables, facts = ridership.results()
        results.add(*tables, corridors.table(), *attendance.tables(commuters, counted), **facts)
        results.add(commute_km=dict.fromkeys(MEANINGS))
        if excess := excess_commuting(counted, settings, job):
            results.add(excess.table, **excess.facts)
    return results


def _follow(records: Import, path_of: Callable[[str], Path], job: Job) -> tuple[Parts[Columns], Study]:
    """Keep the clean legs, and describe each card. Inference needs every route's stops first, hence two passes."""
    with job.stage("Cleaning the legs", 0.25):
        calls = legstore.keep(records.parts, path_of).then(lambda part: calls_in(part[1], records.study)).collect(job)
        study = records.finish()
        with job.stage(None, 0):
            records.write_dropped(path_of("private/dropped-rows.parquet"))
    with job.stage("Following each card", 0.3):
        legs, tallies = legstore.kept(path_of, len(calls)), steps.Tallies()
        if study.settings.infer_exits and study.facts["legs_with_recorded_end"] < study.facts["legs"]:
            legs = legstore.keep(steps.infer(legs, Services.of(calls, study), tallies), path_of)
        cards = spool(steps.describe(steps.chain(legs, study, tallies), study), job)
    return cards, tallies.added_to(study)


def _identify(
    cards: Parts[Columns], inputs: Inputs, results: Results, path_of: Callable[[str], Path], job: Job
) -> Parts[Columns]:
    study, classifier, checked = results.study, inputs.classifier, None
    if inputs.survey is not None:
        with job.stage(None, 0.4):
            classifier, checked = steps.learn(inputs.survey, cards, study, job)
        results.add(survey_table(checked))
        results.private_tables.append(checked.private_table())
        if study.settings.compare_classifiers:
            from .commuters.comparison import compare_classifiers

            with job.stage(None, 0.6):
                results.add(*compare_classifiers(checked.usable(), study, job))
    cards, results.study, sums = steps.give_verdicts(cards, study, classifier, job)
    results.add(riders_table(sums, study.settings.min_cards, checked), *other_rider_tables(sums, study))
    if classifier:
        classifier.save(path_of("models/classifier.json"))
    return cards
