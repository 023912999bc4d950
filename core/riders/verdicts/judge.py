"""Each card's verdict, by the rule or by a classifier."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ...base.arrays import UNKNOWN, Array
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...base.partitions import Columns, Parts, concatenate
from ...ingest.checks.continuity import NEW_CARD_IDS, NEW_STOP_IDS
from ...ingest.checks.coverage import fault_of
from ...model.dataset import Dataset
from ...model.settings import listed
from ..attendance import days_at_workplace, keeps_part_week
from ..indicators import whole_period_indicators
from .dayline import DayLine

if TYPE_CHECKING:
    from .classifier import Classifier

RULE_MARGIN = 10
# A card is a weekend worker if it has at least one shift on a day off for this many working days.
WORKING_DAYS_FOR_A_SHIFT = 6
# A card can be judged if its doubtful days are under this share of its days of travel.
DOUBTFUL_SHARE = 1 / 3
# What the rule reads of a card.
RULE_COLUMNS = (
    "commuting_days",
    "known_journeys",
    "rest_day_shifts",
    "doubtful_days",
    "visible_days",
    "visible_travel_days",
)


def why_no_commuters(dataset: Dataset) -> str:
    """Say why the records cannot show who commutes, or return "" if they can."""
    days, needed = 0 if dataset.facts.get("days_present") else dataset.working_days, dataset.settings.min_working_days
    if fault := fault_of(dataset):
        return say(
            "Commuters need {needed} working days on which each card can be followed. {fault}",
            needed=needed,
            fault=fault,
        )
    if days >= needed:
        return ""
    held = {0: say("no whole working day"), 1: say("one working day")}.get(days, say("{days} working days", days=days))
    others = Counter(day["status"] for day in dataset.facts.get("days", []))
    for status in (own for own in (NEW_CARD_IDS, NEW_STOP_IDS) if others[own]):
        held += say(", besides {others} with {status}", others=others[status], status=status)
    return say(
        "Commuters need {needed} working days, and the records hold {held}. Give a month if you can.",
        needed=needed,
        held=held,
    )


def require_enough_days(dataset: Dataset) -> None:
    if why := why_no_commuters(dataset):
        raise InputError(why)


@dataclass(frozen=True)
class Judge:
    """Decides which cards commute. `rules` holds the user's threshold, and a looser and a stricter one."""

    dataset: Dataset
    classifier: Classifier | None
    rules: dict[int, DayLine]
    part_week: DayLine

    @classmethod
    def of(cls, dataset: Dataset, classifier: Classifier | None = None) -> Judge:
        settings = dataset.settings
        rules = {step: DayLine(settings.commute_percent + step) for step in (-RULE_MARGIN, 0, RULE_MARGIN)}
        return cls(dataset, classifier, rules, DayLine(settings.part_week_from_percent))

    def fitted(self, cards: Parts[Columns], job: Job) -> Judge:
        """Return a copy whose thresholds have their cut-offs fitted to the cards of all partitions together."""

        def at_lines(part: Columns) -> list[Columns]:
            eligible = ~is_excluded(part, self.dataset)
            rules = [line.cards_at(part, _commuting_days(part), eligible) for line in self.rules.values()]
            part_week = self.part_week.cards_at(part, days_at_workplace(part), keeps_part_week(part, self.dataset))
            return [*rules, part_week]

        found = zip(*cards.then(at_lines).collect(job), strict=True)
        lines = (*self.rules.values(), self.part_week)
        *rules, part_week = (line.fitted(concatenate(list(own))) for line, own in zip(lines, found, strict=True))
        return replace(self, rules=dict(zip(self.rules, rules, strict=True)), part_week=part_week)

    def verdicts(self, cards: Columns) -> Columns:
        """The columns `commuter` (1, 0, or -1 for undetermined), `probability` and `part_week`."""
        dataset, commuter = self.dataset, self.by_rule(cards)
        probability = np.full(len(commuter), np.nan)
        if self.classifier:
            indicators = whole_period_indicators(cards, dataset.working_days)
            probability = self.classifier.probability(indicators, dataset.working_days)
            # The indicators see working days only, so they miss much of the week of someone who works at weekends.
            has_shifts = cards["rest_day_shifts"] * WORKING_DAYS_FOR_A_SHIFT >= cards["visible_days"]
            weekend_worker = (commuter == 1) & has_shifts
            commuter = (((probability >= 0.5) | weekend_worker) & ~is_excluded(cards, dataset)).astype(np.int8)
        part_week = keeps_part_week(cards, dataset) & self.part_week.admits(cards, days_at_workplace(cards))
        return {"commuter": commuter, "probability": probability, "part_week": part_week}

    def by_rule(self, cards: Columns, step: int = 0) -> Array:
        """Return each card's verdict by the rule: 1 for a commuter, 0 for another rider, or -1 for undetermined.

        A card is undetermined if what is unknown of its journeys might put it over the threshold.
        """
        line, days, doubtful = self.rules[step], _commuting_days(cards), cards["doubtful_days"]
        travelled, needed = cards["visible_travel_days"], line.percent * cards["visible_days"]
        undetermined = ((days + doubtful) * 100 >= needed) & (doubtful >= DOUBTFUL_SHARE * travelled)
        few_known = cards["known_journeys"] < np.minimum(self.dataset.settings.min_known_journeys, cards["n_trip"] / 2)
        undetermined |= (travelled * 100 >= needed) & few_known
        verdict = np.where(line.admits(cards, days), 1, np.where(undetermined, UNKNOWN, 0))
        return np.where(is_excluded(cards, self.dataset), 0, verdict).astype(np.int8)


def _commuting_days(cards: Columns) -> Array:
    return cards["commuting_days"] + cards["rest_day_shifts"]


def is_excluded(cards: Columns, dataset: Dataset) -> Array:
    return np.isin(cards["card_type"], dataset.type_codes(listed(dataset.settings.excluded_types)))


def note_card_types(dataset: Dataset, job: Job) -> None:
    wanted = dict.fromkeys(["student", *listed(dataset.settings.excluded_types)])
    if absent := [name for name in wanted if not dataset.type_codes([name])]:
        job.note(
            "No card is of the type {absent}, so none is told apart or excluded as one. If the records have codes for "
            'them, map those under "card_types" in a format file.',
            absent=" / ".join(absent),
        )
