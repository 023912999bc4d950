"""The steps of an analysis, on partitions. A single algorithm adds reading and writing to one; `analysis` chains them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .commuters.identification import Judge, note_card_types, require_enough_days
from .commuters.indicators import describe_cards
from .commuters.overview import Commuters, count_riders, gather_commuters, rider_facts, rider_sums
from .commuters.surveycheck import CheckedSurvey, check_survey
from .engine.job import Job
from .engine.parts import Columns, Parts
from .engine.runs import shuffle_key
from .errors import InputError
from .records.alightings import check_inference, infer_alightings
from .records.journeys import chain_journeys
from .records.legs import Cards, Inference, Journeys, Legs
from .records.services import Services
from .records.study import Study
from .report.quality import balance_sentence, undetermined_advice
from .segments.segmentation import segment_commuters

if TYPE_CHECKING:
    from .commuters.classifier import Classifier

CHECKED_LEGS, MIN_CHECKED_LEGS = 100_000, 100


class Tallies:
    """Counts that partitions add to as they pass, each on its own thread."""

    def __init__(self) -> None:
        self._parts: dict[str, list[dict[str, int]]] = defaultdict(list)

    def add(self, topic: str, counts: dict[str, int]) -> None:
        self._parts[topic].append(counts)

    def added_to(self, study: Study) -> Study:
        totals = {
            topic: {name: sum(part[name] for part in parts) for name in parts[0]}
            for topic, parts in self._parts.items()
        }
        facts: dict[str, Any] = totals.get("chain", {})
        if "ends" in totals:
            inferred = {rule: count for rule, count in totals["ends"].items() if count}
            facts |= {"inferred_ends": inferred, "exits_inferred": bool(inferred), "inference_check": None}
            if (check := totals["check"])["legs"] >= MIN_CHECKED_LEGS:
                shares = {f"{name}_share": round(check[name] / check["legs"], 4) for name in ("inferred", "right")}
                facts["inference_check"] = {"legs": check["legs"], **shares}
        return with_facts(study, **facts)


def with_facts(study: Study, **facts: Any) -> Study:
    return replace(study, facts=study.facts | facts)


def infer(legs: Parts[tuple[Cards, Legs]], services: Services, tallies: Tallies) -> Parts[tuple[Cards, Legs]]:
    """With the inference tested on a fixed sample of the cards whose exits are known."""
    study = services.study
    every = max(study.facts["rows_kept"] // CHECKED_LEGS, 1)

    def step(part: tuple[Cards, Legs]) -> tuple[Cards, Legs]:
        cards, rides = part
        sampled = shuffle_key(cards.card_id, 0) % np.uint64(every) == 0
        tallies.add("check", check_inference(rides.take(sampled[rides.card]), services))
        rides = infer_alightings(rides, services)
        counts = np.bincount(rides.inferred, minlength=len(Inference)).tolist()
        tallies.add("ends", {rule.name.lower(): counts[rule] for rule in Inference if rule})
        return cards, rides

    return legs.then(step)


def chain(legs: Parts[tuple[Cards, Legs]], study: Study, tallies: Tallies) -> Parts[tuple[Cards, Journeys]]:
    def step(part: tuple[Cards, Legs]) -> tuple[Cards, Journeys]:
        journeys = chain_journeys(part[1], study)
        tallies.add("chain", {"journeys": len(journeys)})
        return part[0], journeys

    return legs.then(step)


def describe(journeys: Parts[tuple[Cards, Journeys]], study: Study) -> Parts[Columns]:
    return journeys.then(lambda part: describe_cards(*part, study))


def learn(survey: pd.DataFrame, cards: Parts[Columns], study: Study, job: Job) -> tuple[Classifier, CheckedSurvey]:
    # scikit-learn takes a second to import, which a run without a survey is spared.
    from .commuters.training import train

    require_enough_days(study)
    with job.stage(None, 0.3):
        checked = check_survey(survey, cards, study, job)
    with job.stage(None, 1):
        classifier = train(checked.usable(), study, job)
    return replace(classifier, training=classifier.training | {"survey": checked.facts}), checked


def give_verdicts(
    cards: Parts[Columns], study: Study, classifier: Classifier | None, job: Job
) -> tuple[Parts[Columns], Study, pd.DataFrame]:
    """The cards with their verdicts, the study with their counts, and the sums behind those."""
    require_enough_days(study)
    note_card_types(study, job)
    if classifier:
        classifier.check_fits(study)

    with job.stage(None, 0.2):
        judge = Judge.of(study, classifier).fitted(cards, job)

    def of_part(part: Columns) -> tuple[Columns, pd.DataFrame]:
        verdicts = judge.verdicts(part)
        return verdicts, rider_sums(part | verdicts, judge)

    verdicts, part_sums = zip(*cards.then(of_part).collect(job), strict=True)
    judged, sums = Parts(cards.count, lambda index: cards.read(index) | verdicts[index]), count_riders(part_sums)
    if not sums["cards"].sum():
        raise InputError(
            f"No leg on a working day is left. {balance_sentence(study.facts)} Check the format and the calendar."
        )
    facts = rider_facts(sums, study)
    if classifier:
        method = {"method": "classifier", "working_days": classifier.working_days, **classifier.training}
    else:
        method = {"method": "rule"}
        counts = [f"{count:,} at {percent}" for percent, count in facts["commuters_by_rule"].items()]
        job.note(
            "Commuters were found by a rule that no survey has checked: travel between home and workplace on at least "
            f"{study.settings.commute_percent:g}% of working days. It finds {', '.join(counts)}."
        )
    if facts["undetermined_cards"]:
        job.note(
            f"{facts['undetermined_cards']:,} cards travel often, but too little is known of their journeys to tell "
            f"whether they commute. {undetermined_advice(study)}"
        )
    # Verdicts given anew outdate the segments of a table that had them.
    study = replace(study, facts={name: fact for name, fact in study.facts.items() if "segment" not in name})
    return judged, with_facts(study, **facts, identification=method), sums


def segment(cards: Parts[Columns], study: Study, job: Job) -> tuple[Commuters, Study]:
    with job.stage(None, 0.1):
        commuters = gather_commuters(cards, study.settings.seed, job)
    with job.stage(None, 1):
        found = segment_commuters(commuters, study.settings, job)
    return commuters.with_column("segment", found.segment), with_facts(study, **found.facts)
