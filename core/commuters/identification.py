"""Each card's verdict, by the rule or by a classifier."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..engine.job import Job
from ..engine.parts import Columns
from ..engine.runs import UNKNOWN, Array
from ..errors import InputError
from ..records.study import Study
from ..settings import listed
from .attendance import works_part_week

if TYPE_CHECKING:
    from .classifier import Classifier

FREQUENT_PERCENT = 40
RIDER_CLASSES = {
    "commuter": "Commuters",
    "undetermined": "Undetermined: too few known ends",
    "excluded": "Of an excluded type",
    "part_week": "Part-week workers under the line",
    "frequent": "Frequent, without a fixed pair of places",
    "occasional": "Occasional",
    "one_off": "One-off: a single day",
}


def require_enough_days(study: Study) -> None:
    days, needed = study.working_days, study.settings.min_working_days
    if days < needed:
        held = {0: "no working day", 1: "one working day"}.get(days, f"{days} working days")
        raise InputError(
            f"The records hold {held}, and one day or a few cannot show who commutes. Give at least {needed} "
            'working days, and a month if you can. "Import records" and "Chain journeys" work on any period.'
        )


def identify(cards: Columns, study: Study, classifier: Classifier | None = None) -> Columns:
    """The cards with `commuter` (1, 0, or -1 for undetermined), `probability` and `part_week`."""
    settings = study.settings
    if classifier:
        probability = classifier.probability(cards, study.working_days)
        commuter = (probability >= 0.5).astype(np.int8)
        commuter[is_excluded(cards, study)] = 0
    else:
        probability = np.full(len(cards["n_day"]), np.nan)
        commuter = by_rule(cards, study, settings.commute_percent)
    return cards | {"commuter": commuter, "probability": probability, "part_week": works_part_week(cards, study)}


def by_rule(cards: Columns, study: Study, percent: float) -> Array:
    needed = percent * study.working_days
    commuter = (cards["commuting_days"] * 100 >= needed).astype(np.int8)
    commuter[(cards["n_day"] * 100 >= needed) & (cards["known_journeys"] < study.settings.min_known_journeys)] = UNKNOWN
    commuter[is_excluded(cards, study)] = 0
    return commuter


def is_excluded(cards: Columns, study: Study) -> Array:
    return np.isin(cards["card_type"], study.type_codes(listed(study.settings.excluded_types)))


def is_frequent(cards: Columns, study: Study) -> Array:
    return cards["n_day"] * 100 >= FREQUENT_PERCENT * study.working_days


def rider_class(cards: Columns, study: Study) -> Array:
    """Each card's position in RIDER_CLASSES: the first that fits."""
    often, verdict = is_frequent(cards, study), cards["commuter"]
    tests = [verdict == 1, verdict == UNKNOWN, is_excluded(cards, study), cards["part_week"], often, cards["n_day"] > 1]
    return np.select(tests, range(len(tests)), len(tests))


def note_card_types(study: Study, job: Job) -> None:
    wanted = dict.fromkeys(["student", *listed(study.settings.excluded_types)])
    if absent := [name for name in wanted if not study.type_codes([name])]:
        job.note(
            f"No card is of the type {' or '.join(absent)}, so none is told apart or excluded as one. If the records "
            'have codes for them, map those under "card_types" in a format file.'
        )
