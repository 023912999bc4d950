"""Which journeys run between a card's home and its workplace, also where the records lack their ends."""

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, ends_run, following, quantiles_per_card, same_known, tally
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import HOUR, Inference, Journeys
from ..model.stopgroups import TOLERANCE
from .workdays import Workdays

ELSEWHERE, HOME, WORK = 0, 1, 2
# A routine is the same line within this much of the card's usual time, on at least so many days.
ROUTINE_SECONDS, ROUTINE_DAYS = HOUR, 3
LONGEST_BREAK_DAYS = 4


def at_anchor(card: Array, stop: Array, home: Array, work: Array, dataset: Dataset) -> Array:
    """Return HOME, WORK or ELSEWHERE for each stop that a card used.

    A stop is at the home or workplace if it is in the same group, or else at the nearer of the two within
    `near_metres`.
    """
    stops = dataset.stops
    group = stops.group_of(stop)
    at_home, at_work = (same_known(group, stops.group_of(anchor).take(card)) for anchor in (home, work))
    place = np.maximum(at_home * np.int8(HOME), at_work * np.int8(WORK))

    rest = np.flatnonzero((place == ELSEWHERE) & (group != UNKNOWN))
    to_home, to_work = (stops.metres(stop[rest], anchor.take(card[rest])) for anchor in (home, work))
    limit = dataset.settings.near_metres + TOLERANCE
    place[rest[to_work <= limit]] = WORK
    place[rest[(to_home <= limit) & ~(to_work < to_home)]] = HOME
    return place


def is_commute(leaves: Array, reaches: Array) -> Array:
    """Return True for each journey from HOME to WORK or from WORK to HOME."""
    return leaves + reaches == HOME + WORK


def swapped(ends: Array, where: Array) -> Array:
    """The ends, with HOME and WORK exchanged on the rows where a mask is true."""
    return np.where(where & (ends > ELSEWHERE), HOME + WORK - ends, ends)


def journey_ends(
    journeys: Journeys, workdays: Workdays, home: Array, work: Array, dataset: Dataset
) -> tuple[Array, Array]:
    """Where each journey begins and where it ends: HOME, WORK, ELSEWHERE or UNKNOWN.

    `home` is the stop at which each card's days begin. For a night worker that is the workplace, so the caller swaps.
    An end that was not recorded is shown by the card's next boarding, and failing that by its routine.
    """

    def anchor_at(stop: Array) -> Array:
        anchor = at_anchor(journeys.card, stop, home, work, dataset)
        return np.where(dataset.stops.group_of(stop) == UNKNOWN, np.int8(UNKNOWN), anchor)

    leaves, reaches = anchor_at(journeys.origin), anchor_at(journeys.destination)
    _allow_next_stop(journeys, leaves, reaches, home, work, dataset)
    _fill_from_boardings(journeys, leaves, reaches, dataset)
    for rows, usual in ((workdays.is_first, (HOME, WORK)), (workdays.is_last, (WORK, HOME))):
        rows = np.flatnonzero(rows)
        _fill_from_routine(journeys, workdays.rows[rows], workdays.second[rows], usual, leaves, reaches)
    return leaves, reaches


def true_ends(
    journeys: Journeys, workdays: Workdays, home: Array, work: Array, night_worker: Array, dataset: Dataset
) -> tuple[Array, Array]:
    """Return where each journey begins and ends, like `journey_ends`, but from each card's true home and workplace.

    Night workers' ends need no swapping afterwards.
    """
    anchors = np.where(night_worker, work, home), np.where(night_worker, home, work)
    leaves, reaches = journey_ends(journeys, workdays, *anchors, dataset)
    night = night_worker.take(journeys.card)
    return swapped(leaves, night), swapped(reaches, night)


def _allow_next_stop(
    journeys: Journeys, leaves: Array, reaches: Array, home: Array, work: Array, dataset: Dataset
) -> None:
    """Count a journey from home or work as a commute if its other end is within a long walk of the other place.

    The stops of a line can be far apart. `leaves` and `reaches` are changed in place.
    """
    for end, other_end, stop, route in (
        (leaves, reaches, journeys.origin, journeys.first_route),
        (reaches, leaves, journeys.destination, journeys.last_route),
    ):
        rows = np.flatnonzero((end == ELSEWHERE) & (other_end > ELSEWHERE) & (route != UNKNOWN))
        card = journeys.card[rows]
        aim = np.where(other_end[rows] == HOME, work[card], home[card])
        # Where the two places are themselves close, any short ride would pass.
        reach = np.minimum(dataset.settings.walk_metres, dataset.stops.metres(home[card], work[card]) / 2)
        rows = rows[dataset.stops.metres(stop[rows], aim) <= reach + TOLERANCE]
        end[rows] = HOME + WORK - other_end[rows]


def _fill_from_boardings(journeys: Journeys, leaves: Array, reaches: Array, dataset: Dataset) -> None:
    """Fill in `reaches` in place: a journey ends where the card boards next, and a day's last where the day began."""
    rows = np.flatnonzero((reaches == UNKNOWN) | ((reaches == ELSEWHERE) & (journeys.inferred != Inference.NONE)))
    if not len(rows):
        return
    day = service_day(journeys.depart_time, dataset.settings)
    opens = begins_run(journeys.card, day)
    starts = np.flatnonzero(opens)
    first = starts[np.searchsorted(starts, rows, "right") - 1]
    closes, resumes = ends_run(opens)[rows], following(leaves)[rows]
    resumes = np.where(closes & (first != rows), leaves[first], resumes)
    # A day's only journey can lead to a long shift, or home from one. A later boarding elsewhere says nothing.
    alone = closes & (first == rows)
    same_card = following(journeys.card)[rows] == journeys.card[rows]
    soon = same_card & (following(day)[rows] <= day[rows] + LONGEST_BREAK_DAYS)
    commutes = is_commute(leaves[rows], resumes) & (~alone | soon)
    shown = ~alone & (reaches[rows] == UNKNOWN) & (resumes != leaves[rows])
    reaches[rows[commutes | shown]] = resumes[commutes | shown]


def _fill_from_routine(
    journeys: Journeys, rows: Array, second: Array, usual: tuple[int, int], leaves: Array, reaches: Array
) -> None:
    """Fill in unknown ends in place, with the `usual` ones, for journeys that keep the card's usual time and line.

    `rows` are either the first journeys of the days or the last ones.
    """
    fits = (leaves[rows] == usual[0]) | (leaves[rows] == UNKNOWN)
    fits &= (reaches[rows] == usual[1]) | (reaches[rows] == UNKNOWN)
    card = journeys.card[rows]
    needs = np.zeros(int(card.max(initial=0)) + 1, bool)
    needs[card[fits & (np.minimum(leaves[rows], reaches[rows]) == UNKNOWN)]] = True
    own = np.flatnonzero(needs[card] & fits)
    rows, card, second = rows[own], card[own], second[own]

    on_time = np.abs(second - quantiles_per_card(card, second, len(needs), [0.5])[0][card]) <= ROUTINE_SECONDS
    # Where the line is unknown, a known place of boarding shows the routine instead.
    keeps = on_time & (journeys.first_route[rows] == UNKNOWN) & (leaves[rows] != UNKNOWN)
    keeps &= np.bincount(card, keeps, len(needs))[card] >= ROUTINE_DAYS
    for route in (journeys.first_route[rows], journeys.last_route[rows]):
        uses = tally(card, route, len(needs), on_time)
        for _ in range(2):
            line, days = uses.commonest()
            keeps |= on_time & (route == line[card]) & (days[card] >= ROUTINE_DAYS)
            uses = uses.without(line)
    leaves[rows[keeps]], reaches[rows[keeps]] = usual
