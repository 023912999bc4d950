"""The whole analysis, from record files to everything that needs no QGIS to write."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from . import steps, steptables
from .commuters.classifier import Classifier
from .commuters.identification import require_enough_days
from .engine.job import Job
from .engine.parts import spool
from .places.mapping import map_commuters
from .places.zones import Features, zones_from, zones_of_stops
from .records.formats import Layout
from .records.importing import import_records
from .records.stoptable import StopTable
from .records.study import Study
from .settings import Settings
from .tables import Table


@dataclass(frozen=True)
class Inputs:
    """`described` lists the files behind the inputs other than the records, for the summary."""

    records: Sequence[Path]
    layouts: Sequence[Layout]
    stops: StopTable | None = None
    zones: Features | None = None
    zone_id_field: str = ""
    survey: pd.DataFrame | None = None
    classifier: Classifier | None = None
    described: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Results:
    study: Study
    tables: list[Table]


def analyse(
    inputs: Inputs, settings: Settings, path_of: Callable[[str], Path], job: Job, partitions: int = 0
) -> Results:
    """Write the models and all that names a card to `path_of(name)`, and return what is public."""
    with job.stage(None, 0.45):
        records = import_records(
            inputs.records, inputs.layouts, inputs.stops, settings, job, inputs.described, partitions
        )
    study = records.study
    require_enough_days(study)
    zones = zones_from(inputs.zones, inputs.zone_id_field, study.stops.plane, job) if inputs.zones else None
    if zones:
        zones_of_stops(zones, study.stops)

    with job.stage("Following each card", 0.5):
        tallies = steps.Tallies()
        cards = spool(steps.describe(steps.chain(records.parts, study, tallies), study), job)
        study = tallies.added_to(records.finish())
        with job.stage(None, 0):
            records.write_dropped(path_of("private/dropped-rows.parquet"))

    with job.stage("Identifying commuters", 0.3):
        classifier = inputs.classifier
        if inputs.survey is not None:
            with job.stage(None, 0.5):
                classifier, _ = steps.learn(inputs.survey, cards, study, job)
        cards, study, _ = steps.give_verdicts(cards, study, classifier, job)
        if classifier:
            classifier.save(path_of("models/classifier.json"))

    with job.stage("Segmenting commuters", 0.5):
        commuters, study, segmentation = steps.segment(cards, study, job)
        segmentation.save(path_of("models/segments.json"))

    with job.stage("Writing the cards", 0.6):
        steptables.write_table(
            path_of("private/cards.parquet"), "segments", commuters.add_to(cards, "segment"), study, job
        )

    with job.stage("Counting by place", 1):
        mapped = map_commuters(commuters, study, zones, job)
    return Results(steps.with_facts(study, **mapped.facts), mapped.tables)
