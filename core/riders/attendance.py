"""How often a card is seen at its workplace, which shows who works there only part of the week."""

from __future__ import annotations

import numpy as np

from ..base.arrays import Array, begins_run, count_per_card, tally
from ..base.partitions import Columns
from ..model.calendar import weekday, working_week
from ..model.dataset import Dataset
from .workdays import Workdays

# A routine is a long day, a fixed hour, or fixed weekdays at about one hour.
# On fewer days than these, chance alone often gives the last two.
LONG_DAY_MINUTES = 7 * 60
FIXED_HOUR_DAYS, FIXED_HOUR_MINUTES = 6, 30
FIXED_DAYS, FIXED_DAYS_SHARE, LOOSE_HOUR_MINUTES = 7, 0.9, 90


def days_at_work(workdays: Workdays, touches_work: Array) -> tuple[Array, Array]:
    """A card and a day for each working day with a journey to or from the workplace, whatever its other end."""
    rows = np.flatnonzero(touches_work)
    card, day = workdays.journeys.card[rows], workdays.day[rows]
    first = np.flatnonzero(begins_run(card, day))
    return card[first], day[first]


def attendance(days: tuple[Array, Array], rest_days: tuple[Array, Array], cards: int, dataset: Dataset) -> Columns:
    """From the cards and days of `days_at_work`, and those of `rest_day_shifts`.

    `busiest_week` is the most days at the workplace in one week, as a share of a usual week's working days.
    `three_weekdays` is the share of the card's days there that fall on its three commonest weekdays.
    """
    card, day = (np.append(*both).astype(np.int64) for both in zip(days, rest_days, strict=True))
    # Mondays are numbered 4, 11 and so on, so none is taken for the unknown.
    busiest_week = tally(card, day - weekday(day), cards).commonest()[1]
    by_weekday = np.sort(np.bincount(card * 7 + weekday(day), minlength=7 * cards).reshape(-1, 7))
    return {
        "workplace_days": count_per_card(days[0], cards),
        "rest_day_shifts": count_per_card(rest_days[0], cards),
        "busiest_week": busiest_week / working_week(dataset.settings),
        "three_weekdays": by_weekday[:, -3:].sum(axis=1) / np.maximum(by_weekday.sum(axis=1), 1),
    }


def days_at_workplace(cards: Columns) -> Array:
    return cards["workplace_days"] + cards["rest_day_shifts"]


def days_a_week(cards: Columns, dataset: Dataset) -> Array:
    """At the workplace, weekends included."""
    return days_at_workplace(cards) * working_week(dataset.settings) / cards["visible_days"]


def keeps_part_week(cards: Columns, dataset: Dataset) -> Array:
    """At the workplace to a routine, and on at most 70% of a week's working days, in the month and in every week.

    The month's share alone would flag every full-time worker who took a week off, and everyone with a favourite shop.
    """
    days = days_at_workplace(cards)
    share = days / cards["visible_days"]
    never_all_week = np.maximum(cards["busiest_week"], share) * 100 <= dataset.settings.part_week_to_percent
    spread = np.fmin(cards["first_spread"], cards["last_spread"])
    long_day = cards["last_departure"] - cards["first_departure"] >= LONG_DAY_MINUTES
    fixed_days = (cards["three_weekdays"] >= FIXED_DAYS_SHARE) & (days >= FIXED_DAYS) & (spread <= LOOSE_HOUR_MINUTES)
    fixed_hour = (spread <= FIXED_HOUR_MINUTES) & (days >= FIXED_HOUR_DAYS)
    return never_all_week & (long_day | fixed_hour | fixed_days)
