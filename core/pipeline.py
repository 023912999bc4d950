"""Run the steps in order, from record files to an exact result and a public one. Start reading here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from . import analyses
from .analyses.contract import Subject
from .analyses.places.zoning import PlaceInputs, Places
from .analyses.running import answer
from .analyses.segment_profiles import save_profiles
from .analyses.selection.index import IndexWriter
from .base.job import Job
from .base.partitions import Columns, Parts
from .base.publishing import Staging
from .disclosure.gate import disclose
from .ingest.counts import Counts
from .ingest.survey import require_both_answers
from .model import steptables
from .model.dataset import Dataset
from .model.fifths import FIFTHS, save_fifths
from .model.legs import Cards, Legs
from .model.periods import Periods
from .model.result import Result
from .model.settings import Settings
from .model.table import Table
from .network.derived.fromlayer import LineLayer
from .reuse import Source, Traced, placer_for, shelf_for, trace_cards, traced_earlier, with_verdicts
from .riders.commuters import gather_commuters
from .riders.diaries import Diary, choose_diaries
from .riders.expansion import expansion_for
from .riders.segments.segmentation import segment
from .riders.verdicts.classifier import Classifier
from .riders.verdicts.judge import why_no_commuters
from .riders.verdicts.judging import give_verdicts, learn, without_verdicts

CLASSIFIER, SEGMENT_PROFILES = "models/classifier.json", "models/segments.json"


@dataclass(frozen=True)
class Inputs:
    """The records and the other inputs of a run.

    Two fields serve only the summary: `described` lists the files other than the records, and `choices` the fields and
    datums that the user chose.
    """

    source: Source
    places: PlaceInputs = field(default_factory=PlaceInputs)
    survey: pd.DataFrame | None = None
    classifier: Classifier | None = None
    described: list[dict[str, Any]] = field(default_factory=list)
    choices: dict[str, str] = field(default_factory=dict)
    lines: LineLayer | None = None
    counts: Counts | None = None


@dataclass(frozen=True)
class Outcome:
    """Everything that a run produces. `private_tables` and `diaries` hold card ids, so they must stay private."""

    dataset: Dataset
    exact: Result
    public: Result
    private_tables: list[Table]
    diaries: list[Diary]


def analyse(
    inputs: Inputs,
    settings: Settings,
    staging: Staging,
    job: Job,
    present: Callable[[Outcome], None],
    partitions: int = 0,
) -> Outcome:
    """Run every step from the records to the results, and write the models and the table of cards.

    `present` is called with the outcome to write the other files, while the table of cards is still being written.
    """
    # Whatever can be refused without the records is refused before the long work.
    with job.stage("Preparing the zones", 0.03):
        places = inputs.source.stops and Places.of(inputs.places, inputs.source.stops.ungrouped(), settings, job)
        Periods.of(settings)
        if inputs.lines and inputs.source.stops:
            inputs.lines.near(inputs.source.stops.ungrouped())
        if inputs.survey is not None:
            require_both_answers(inputs.survey["commuter"].dropna().to_numpy(int))
    if not (traced := traced_earlier(inputs.source, settings, staging.folder, job)):
        with job.stage(None, 0.66):
            traced = trace_cards(inputs.source, settings, staging.path, job, partitions)
    shelf = shelf_for(traced, inputs.lines, staging)
    dataset = replace(traced.dataset, inputs=[*traced.dataset.inputs, *inputs.described])
    if not places or places.crs != dataset.stops.plane.crs:
        places = Places.of(inputs.places, dataset.stops, settings, job)

    subject = _with_commuters(inputs, traced, dataset, staging, job)
    dataset, cards = subject.dataset, subject.cards
    with job.stage(None if traced.placer else "Laying out the lines", 0.05):
        placer = traced.placer or placer_for(inputs.lines, traced.legs, dataset, shelf, job)
    with job.stage("Scaling to the counts" if inputs.counts else None, 0.05):
        subject = replace(subject, placer=placer, expansion=expansion_for(inputs.counts, traced.legs, dataset, job))
    with job.stage("Counting by place, line and hour", 0.45):
        subject = replace(with_places(subject, places, job), shelf=with_verdicts(shelf, cards, subject.expansion, job))
        job.release_memory()
        index = IndexWriter(subject, shelf)
        with job.stage(None, 0.9):
            answers = answer(analyses.load(), subject, job, inputs.choices, [index.add])
        index.finish()
        shelf.close()
        if subject.fifths:
            save_fifths(staging.path(FIFTHS), {field: own.of_stop for field, own in subject.fifths.items()})
        dataset = dataset.with_messages(job)
        drawn = settings.sample_cards * dataset.has_commuters
        diaries, survey = choose_diaries(cards, traced.legs, dataset, drawn, job) if drawn else [], subject.survey
        private_tables = [survey.private_table()] if survey else []
        if len(traced.unmatched_stops):
            private_tables.append(Table("unmatched_stops", "Unmatched stops", traced.unmatched_stops))
    # The network's indexes and the commuters are large, and the finished tables need room of their own.
    zones = subject.zones
    del index, subject, placer, traced
    job.release_memory()
    path, cards, added = staging.path(steptables.CARDS), answers.added_to(cards), list(answers.card_columns)
    kind = "segments" if dataset.has_commuters else "indicators"
    with job.meanwhile(partial(steptables.write_table, path, kind, cards, dataset, zones=zones, numbers=added)):
        with job.stage("Finishing the exact and the public tables", 0.05):
            outcome = Outcome(dataset, answers.exact(), disclose(answers), private_tables, diaries)
            del answers, cards
            job.release_memory()
        if dataset.has_commuters:
            save_profiles(staging.path(SEGMENT_PROFILES), outcome.public)
        present(outcome)
    return outcome


def _with_commuters(inputs: Inputs, traced: Traced, dataset: Dataset, staging: Staging, job: Job) -> Subject:
    """Identify and segment the commuters, if the records can show any."""
    is_learnt = inputs.survey is not None or inputs.classifier
    if ((why := why_no_commuters(dataset)) or not is_learnt) and (staging.folder / CLASSIFIER).exists():
        job.listener.warn(
            f"This run uses no classifier, so the earlier result's {CLASSIFIER} goes with that result. To keep it, "
            "cancel, and give it as MODEL."
        )
    if why:
        job.listener.warn(why + (" SURVEY and MODEL were not used." if is_learnt else ""))
        return without_commuters(traced.cards, traced.legs, dataset, job)
    with job.stage("Identifying commuters", 0.15):
        classifier, survey = inputs.classifier, None
        if inputs.survey is not None:
            with job.stage(None, 0.5):
                classifier, survey = learn(inputs.survey, traced.cards, dataset, job)
        cards, dataset = give_verdicts(traced.cards, dataset, classifier, job)
        if classifier:
            classifier.save(staging.path(CLASSIFIER))
    with job.stage("Segmenting commuters", 0.2):
        commuters, dataset = segment(cards, dataset, job)
    return Subject(dataset, commuters.add_to(cards, "segment"), commuters, traced.legs, survey=survey)


def without_commuters(
    cards: Parts[Columns], legs: Parts[tuple[Cards, Legs]] | None, dataset: Dataset, job: Job
) -> Subject:
    with job.stage(None, 0.05):
        cards, dataset = without_verdicts(cards, dataset, job)
        return Subject(dataset, cards, gather_commuters(cards, 0, job), legs)


def with_places(subject: Subject, places: Places, job: Job) -> Subject:
    """Return the subject with its zones, zone profiles, regions and equity fifths added.

    Call this before `answer`, never beside it: classifying zones uses K-means, whose search for BLAS libraries can
    deadlock while other threads compute.
    """
    zoning = places.zoning_for(subject.commuters, subject.dataset, job)
    regions = places.regions_for(subject.commuters, subject.dataset.stops) if subject.dataset.has_commuters else None
    fifths = places.fifths_for(subject.commuters, subject.dataset.stops, job) if subject.dataset.has_commuters else {}
    return replace(subject, given_zones=zoning.zones, profiles=zoning.profiles, regions=regions, fifths=fifths)
