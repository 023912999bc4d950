"""How often a card is seen at its workplace, which shows who works there only part of the week."""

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
    """Return arrays of card and day, with one entry for each working day on which a card went to or from work."""
    rows = np.flatnonzero(touches_work)
    card, day = workdays.journeys.card[rows], workdays.day[rows]
    first = np.flatnonzero(begins_run(card, day))
    return card[first], day[first]


def attendance(days: tuple[Array, Array], rest_days: tuple[Array, Array], cards: int, dataset: Dataset) -> Columns:
    """Return columns on how often each card is at its workplace, given `days_at_work` and `rest_day_shifts`.

    `busiest_week` is the most days at the workplace in one week, as a share of a usual week's working days.
    `three_weekdays` is the share of the card's days there that fall on its three commonest weekdays.
    """
    card, day = (np.append(*both).astype(np.int64) for both in zip(days, rest_days, strict=True))
    # A week is coded by its Monday's day number (4, 11 and so on), which is never the -1 that means unknown.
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
    """Return each card's mean days a week at its workplace, weekends included."""
    return days_at_workplace(cards) * working_week(dataset.settings) / cards["visible_days"]


def keeps_part_week(cards: Columns, dataset: Dataset) -> Array:
    """Return True for each card that goes to work to a routine, but only for part of the week.

    It must stay within `part_week_to_percent` of the working days in every week, and not only over the whole period, or
    a full-time worker who took leave would count. Asking for a routine rules out visits to a favourite shop.
    """
    days = days_at_workplace(cards)
    share = days / cards["visible_days"]
    never_all_week = np.maximum(cards["busiest_week"], share) * 100 <= dataset.settings.part_week_to_percent
    spread = np.fmin(cards["first_spread"], cards["last_spread"])
    long_day = cards["last_departure"] - cards["first_departure"] >= LONG_DAY_MINUTES
    fixed_days = (cards["three_weekdays"] >= FIXED_DAYS_SHARE) & (days >= FIXED_DAYS) & (spread <= LOOSE_HOUR_MINUTES)
    fixed_hour = (spread <= FIXED_HOUR_MINUTES) & (days >= FIXED_HOUR_DAYS)
    return never_all_week & (long_day | fixed_hour | fixed_days)
