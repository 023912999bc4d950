"""Learn from a survey, and give every card its verdict."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from ...base.errors import InputError
from ...base.job import Job
from ...base.partitions import Columns, Parts
from ...ingest.quality import balance_sentence, undetermined_advice
from ...model.dataset import Dataset
from ..commuters import count_riders, rider_facts, rider_sums
from ..percard import with_facts
from .classifier import Classifier
from .judge import Judge, note_card_types, require_enough_days
from .surveycheck import CheckedSurvey, check_survey


def learn(survey: pd.DataFrame, cards: Parts[Columns], dataset: Dataset, job: Job) -> tuple[Classifier, CheckedSurvey]:
    # scikit-learn takes a second to import, which a run without a survey is spared.
    from .training import train

    require_enough_days(dataset)
    with job.stage(None, 0.3):
        checked = check_survey(survey, cards, dataset, job)
    with job.stage(None, 1):
        classifier = train(checked.usable(), dataset, job)
    return replace(classifier, training=classifier.training | {"survey": checked.facts}), checked


def give_verdicts(
    cards: Parts[Columns], dataset: Dataset, classifier: Classifier | None, job: Job
) -> tuple[Parts[Columns], Dataset, pd.DataFrame]:
    """The cards with their verdicts, the dataset with their counts, and the sums behind those."""
    require_enough_days(dataset)
    note_card_types(dataset, job)
    if classifier:
        classifier.check_fits(dataset)

    with job.stage(None, 0.2):
        judge = Judge.of(dataset, classifier).fitted(cards, job)

    def of_part(part: Columns) -> tuple[Columns, pd.DataFrame]:
        verdicts = judge.verdicts(part)
        return verdicts, rider_sums(part | verdicts, judge)

    verdicts, part_sums = zip(*cards.then(of_part).collect(job), strict=True)
    judged, sums = Parts(cards.count, lambda index: cards.read(index) | verdicts[index]), count_riders(part_sums)
    if not sums["cards"].sum():
        raise InputError(
            f"No leg on a working day is left. {balance_sentence(dataset.facts)} Check the format and the calendar."
        )
    facts = rider_facts(sums, dataset)
    if classifier:
        method = {"method": "classifier", "working_days": classifier.working_days, **classifier.training}
    else:
        method = {"method": "rule"}
        counts = [f"{count:,} at {percent}" for percent, count in facts["commuters_by_rule"].items()]
        job.note(
            "Commuters were found by a rule that no survey has checked: travel between home and workplace on at least "
            f"{dataset.settings.commute_percent:g}% of working days. It finds {', '.join(counts)}."
        )
    if facts["undetermined_cards"]:
        job.note(
            f"{facts['undetermined_cards']:,} cards travel often, but too little is known of their journeys to tell "
            f"whether they commute. {undetermined_advice(dataset)}"
        )
    # Verdicts given anew outdate the segments of a table that had them.
    dataset = replace(dataset, facts={name: fact for name, fact in dataset.facts.items() if "segment" not in name})
    return judged, with_facts(dataset, **facts, identification=method), sums
