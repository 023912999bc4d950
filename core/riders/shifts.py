"""Work outside office hours: nights, shifts round the clock, and weekends."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, count_per_card, expand, quantiles_per_card, tally
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import DAY, HOUR, Journeys
from ..model.settings import Settings
from .commutes import ELSEWHERE, HOME, ROUTINE_SECONDS

# No shift is longer than two days, and one card's shifts are within this much of its usual one.
LONGEST_SHIFT_HOURS, OVERTIME_HOURS = 50, 3
ROUND_THE_CLOCK_HOURS = 20
# A shorter stay on a day off is a visit.
REST_DAY_SHIFT_HOURS = 5
# Days off count only if a card works on this many of them, or on one fewer in a period of under three weeks.
MIN_REST_DAY_SHIFTS, THREE_WEEKS = 3, 15


@dataclass(frozen=True)
class Stays:
    """The cards' stays at home or at the workplace.

    `row` is the journey that arrives, and `seconds` the stay's length.
    """

    row: Array
    card: Array
    place: Array
    seconds: Array

    @classmethod
    def of(cls, journeys: Journeys, leaves: Array, reaches: Array) -> Stays:
        # A journey whose end is unknown led to the other of the two places, if the card next boards there.
        there = (reaches[:-1] == leaves[1:]) | ((reaches[:-1] == UNKNOWN) & (leaves[:-1] != leaves[1:]))
        row = np.flatnonzero(there & (leaves[1:] > ELSEWHERE) & ~begins_run(journeys.card)[1:])
        arrival = np.maximum(journeys.arrive_time[row], journeys.depart_time[row])
        return cls(row, journeys.card[row], leaves[row + 1], np.maximum(journeys.depart_time[row + 1] - arrival, 0))


def works_nights(stays: Stays, cards: int, settings: Settings) -> Array:
    """Return True for each night worker: a card whose days begin at the workplace, where a shift has just ended.

    They stay longer in all at the supposed workplace. Their stays at the supposed home are of about one length, as
    shifts are, and lack the long breaks that a real home has on days off.
    """
    at_home = stays.place == HOME
    longer_at_work = np.bincount(stays.card, np.where(at_home, -stays.seconds, stays.seconds), cards) > 0
    rows = np.flatnonzero(at_home & longer_at_work[stays.card])
    card, seconds = stays.card[rows], stays.seconds[rows]

    usual = quantiles_per_card(card, seconds, cards, [0.5])[0] / HOUR
    longest = np.fmax(settings.night_long_hours, np.minimum(usual + OVERTIME_HOURS, LONGEST_SHIFT_HOURS))
    shifts = count_per_card(card, cards, seconds > settings.night_shift_hours * HOUR)
    too_long = count_per_card(card, cards, seconds > longest[card] * HOUR)
    rarely_long = too_long * 100 <= settings.night_long_percent * count_per_card(card, cards)
    return longer_at_work & (shifts >= settings.night_min_stays) & rarely_long


def rest_day_shifts(
    journeys: Journeys, to_work: Array, stays: Stays, cards: int, dataset: Dataset
) -> tuple[Array, Array]:
    """Return arrays of card and day for the weekend days and holidays on which cards went to work.

    A day counts if the card stayed for a shift or, where the stay is unknown, set off at its usual time. Cards with
    only a few such days are left out.
    """
    rows = np.flatnonzero(to_work)
    card, day = journeys.card[rows], service_day(journeys.depart_time[rows], dataset.settings)
    rests = np.isin(day, dataset.calendar.rest_days)
    needed = MIN_REST_DAY_SHIFTS - (dataset.working_days < THREE_WEEKS)
    own = np.flatnonzero(count_per_card(card, cards, rests)[card] >= needed)
    rows, card, day, rests = rows[own], card[own], day[own], rests[own]

    stay = np.full(len(journeys), UNKNOWN)
    stay[stays.row] = stays.seconds
    second = journeys.depart_time[rows] - day.astype(np.int64) * DAY
    on_time = np.abs(second - quantiles_per_card(card, second, cards, [0.5])[0][card]) <= ROUTINE_SECONDS
    worked = np.flatnonzero(rests & np.where(stay[rows] == UNKNOWN, on_time, stay[rows] >= REST_DAY_SHIFT_HOURS * HOUR))
    worked = worked[begins_run(card[worked], day[worked])]
    worked = worked[count_per_card(card[worked], cards)[card[worked]] >= needed]
    return card[worked], day[worked]


def with_long_shifts(
    shifts: tuple[Array, Array], journeys: Journeys, to_work: Array, stays: Stays, cards: int, dataset: Dataset
) -> tuple[Array, Array]:
    """Return `shifts` with more days at work added for the cards whose usual shift runs round the clock.

    Those are the days off that a shift touches, and the working days that it spans without a journey.
    """
    at_work = to_work[stays.row]
    is_long = at_work & (stays.seconds >= ROUND_THE_CLOCK_HOURS * HOUR) & (stays.seconds <= LONGEST_SHIFT_HOURS * HOUR)
    needed = np.maximum(0.7 * count_per_card(stays.card, cards, at_work), MIN_REST_DAY_SHIFTS)
    rows = stays.row[is_long & (count_per_card(stays.card, cards, is_long) >= needed)[stays.card]]
    first, last = (service_day(journeys.depart_time[own], dataset.settings) for own in (rows, rows + 1))
    lengths = last - first + 1
    day, card = expand(first, lengths), np.repeat(journeys.card[rows], lengths)
    in_between = (day != np.repeat(first, lengths)) & (day != np.repeat(last, lengths))
    counts = np.isin(day, dataset.calendar.rest_days) | (in_between & (dataset.calendar.index(day) >= 0))
    days = tally(np.append(shifts[0], card[counts]), np.append(shifts[1], day[counts]), cards)
    return days.card, days.value
