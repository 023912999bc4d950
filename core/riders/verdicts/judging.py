"""Learn from a survey, and give every card its verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...base.arrays import UNKNOWN
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...base.partitions import Columns, Parts
from ...ingest.quality import balance_sentence, undetermined_advice
from ...model.dataset import Dataset
from ...model.facts import VerdictFacts
from .classifier import Classifier
from .judge import RULE_MARGIN, Judge, is_excluded, note_card_types, require_enough_days, why_no_commuters
from .surveycheck import CheckedSurvey, check_survey

VERDICTS = [1, 0, UNKNOWN]


def learn(survey: pd.DataFrame, cards: Parts[Columns], dataset: Dataset, job: Job) -> tuple[Classifier, CheckedSurvey]:
    # Imported here because scikit-learn takes a second to load, and a run without a survey does not need it.
    from .training import train

    require_enough_days(dataset)
    with job.stage(None, 0.3):
        checked = check_survey(survey, cards, dataset, job)
    with job.stage(None, 1):
        classifier = train(checked.usable(), dataset, job)
    return replace(classifier, training=classifier.training | {"survey": checked.facts}), checked


def give_verdicts(
    cards: Parts[Columns], dataset: Dataset, classifier: Classifier | None, job: Job
) -> tuple[Parts[Columns], Dataset]:
    """Return the cards with their verdicts, and the dataset with the counts. Any earlier segments are removed."""
    require_enough_days(dataset)
    note_card_types(dataset, job)
    if classifier:
        classifier.check_fits(dataset)

    with job.stage(None, 0.2):
        judge = Judge.of(dataset, classifier).fitted(cards, job)

    def of_part(part: Columns) -> tuple[Columns, pd.DataFrame]:
        verdicts = judge.verdicts(part)
        return verdicts, _sums(part | verdicts, judge)

    verdicts, part_sums = zip(*cards.then(of_part).collect(job), strict=True)
    judged = Parts(cards.count, lambda index: cards.read(index) | verdicts[index])
    sums = pd.concat(part_sums).groupby(level=0).sum()
    if not sums["cards"].sum():
        raise InputError(
            f"No leg on a working day is left. {balance_sentence(dataset.facts)} Check the format and the calendar."
        )
    facts = _facts(sums, judge)
    if classifier:
        method = {"method": "classifier", "working_days": classifier.working_days}
        facts["identification"] = method | classifier.training
    else:
        facts["identification"] = {"method": "rule"}
        counts = [
            say("{count:,} at {percent}", count=count, percent=percent)
            for percent, count in facts["commuters_by_rule"].items()
        ]
        job.note(
            "Commuters were found by a rule that no survey has checked: travel between home and workplace on at least "
            "{commute_percent:g}% of working days. It finds {counts}.",
            commute_percent=dataset.settings.commute_percent,
            counts=counts,
        )
    if facts["undetermined_cards"]:
        job.note(
            "{undetermined_cards:,} cards travel often, but too little is known of their journeys to tell whether "
            "they commute. {undetermined_advice}",
            undetermined_cards=facts["undetermined_cards"],
            undetermined_advice=undetermined_advice(dataset),
        )
    return judged, replace(dataset, verdicts=facts, segments={})


def without_verdicts(cards: Parts[Columns], dataset: Dataset, job: Job) -> tuple[Parts[Columns], Dataset]:
    """Return the cards as riders of whom none is known to commute, and the dataset with their number."""
    counts = np.sum(cards.then(lambda part: (len(part["n_trip"]), part["n_trip"].sum())).collect(job), axis=0).tolist()
    if not counts[0]:
        raise InputError(
            f"No leg is left on the days to analyse. {balance_sentence(dataset.facts)} Check the format and the calendar."
        )
    why = why_no_commuters(dataset) or say("Commuters were not identified.")
    facts = VerdictFacts(cards=counts[0], working_day_journeys=counts[1], without_commuters=why)
    return cards.then(lambda part: part | {"commuter": np.zeros(len(part["n_trip"]), np.int8)}), replace(
        dataset, verdicts=facts, segments={}
    )


def _sums(cards: Columns, judge: Judge) -> pd.DataFrame:
    """Sums over one partition's cards of each verdict: a row for 1, 0 and -1."""
    sums = {name: cards[name] for name in ("n_trip", "n_day", "part_week")}
    sums |= {"cards": np.ones(len(cards["n_day"]), int), "excluded": is_excluded(cards, judge.dataset)}
    by_rule = {step: judge.by_rule(cards, step) for step in judge.rules}
    sums |= {f"rule_{step}": own == 1 for step, own in by_rule.items()} | {"at_most": by_rule[-RULE_MARGIN] != 0}
    return pd.DataFrame(sums).astype(np.int64).groupby(cards["commuter"]).sum().reindex(VERDICTS, fill_value=0)


def _facts(sums: pd.DataFrame, judge: Judge) -> VerdictFacts:
    """Return the summary's counts of commuters, and their shares of cards, of journeys and of daily riders.

    The shares are among cards that could be judged. Their ranges count none of the undetermined as commuters, then all.
    """
    total, shares = sums.sum(), {"cards": "cards", "working_day_journeys": "n_trip", "daily_riders": "n_day"}

    def share(column: str, part: list[int], whole: list[int]) -> float:
        return round(float(sums[column][part].sum() / max(sums[column][whole].sum(), 1)), 4)

    return {
        "cards": int(total["cards"]),
        "working_day_journeys": int(total["n_trip"]),
        "commuters": int(sums["cards"][1]),
        "undetermined_cards": int(sums["cards"][UNKNOWN]),
        "excluded_cards": int(total["excluded"]),
        "part_week_cards": int(total["part_week"]),
        "commuter_share": {name: share(column, [1], [1, 0]) for name, column in shares.items()},
        "commuter_share_range": {
            name: [share(column, part, VERDICTS) for part in ([1], [1, UNKNOWN])] for name, column in shares.items()
        },
        "commuters_at_most": int(total["at_most"]),
        "commuters_by_rule": {f"{line.percent:g}%": int(total[f"rule_{step}"]) for step, line in judge.rules.items()},
    }
