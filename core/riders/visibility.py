"""The days on which each card could have been seen: those on which the records hold its usual lines and stops."""

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, look_up, tally
from ..model.dataset import Dataset
from .workdays import Workdays

# A line or a stop is usual for a card that uses it on this share of its journeys, on the days when it is recorded.
USUAL_SHARE = 0.25


def blind_days(workdays: Workdays, cards: int, dataset: Dataset) -> Array:
    """True for each card and working day on which one of the card's usual lines or stops is missing from the records."""
    journeys, days = workdays.journeys, dataset.working_days
    blind = np.zeros((cards, days), bool)
    cell = journeys.card.astype(np.int64) * days + dataset.calendar.index(workdays.day)
    per_day = np.bincount(cell, minlength=blind.size).reshape(blind.shape)
    second_route = np.where(journeys.last_route == journeys.first_route, UNKNOWN, journeys.last_route)
    for kind, size, used in (
        ("route", len(dataset.routes), [journeys.first_route, second_route]),
        ("stop", len(dataset.stops), [workdays.origin_group]),
    ):
        gaps = [gap for gap in dataset.gaps if gap.kind == kind and not gap.is_replaced]
        missing, gap_of = np.zeros((len(gaps), days), bool), np.full(size, UNKNOWN)
        for number, gap in enumerate(gaps):
            missing[number], gap_of[gap.code] = np.isin(dataset.calendar.working_days, gap.days), number
        uses = tally(np.tile(journeys.card, len(used)), look_up(gap_of, np.concatenate(used)), cards)
        usual = uses.count >= USUAL_SHARE * (per_day[uses.card] * ~missing[uses.value]).sum(axis=1)
        if usual.any():
            first = np.flatnonzero(begins_run(uses.card[usual]))
            blind[uses.card[usual][first]] |= np.logical_or.reduceat(missing[uses.value[usual]], first)
    return blind
