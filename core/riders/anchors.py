"""Each card's home and workplace, and its travel between them."""

import numpy as np

from ..base.arrays import NO_TIME, UNKNOWN, Array, Tally, count_per_card, quantiles_per_card, same_known, tally
from ..base.partitions import Columns
from ..model.dataset import Dataset
from ..model.legs import Inference, Journeys
from .attendance import attendance, days_at_work
from .commutes import ELSEWHERE, HOME, WORK, is_commute, journey_ends, swapped
from .shifts import Stays, rest_day_shifts, with_long_shifts, works_nights
from .workdays import Workdays

# A home or workplace is taken as unknown if it was seen under `FEW_SIGHTINGS` times and the card has over
# `UNKNOWN_FOR_EACH` unknown ends for each sighting. It may be a chance errand.
FEW_SIGHTINGS, UNKNOWN_FOR_EACH = 4, 3


def home_and_workplace(journeys: Journeys, workdays: Workdays, cards: int, dataset: Dataset) -> Columns:
    """Find each card's home and workplace, and return columns for those and for its travel between them."""
    card, home_evidence, work_evidence = workdays.journeys.card, workdays.home_ends(cards), workdays.away_ends(cards)
    ends = count_per_card(card, cards, workdays.is_first | workdays.is_last)
    home_group, home_share = _commonest_place(home_evidence, home_evidence.total(), ends)
    work_group, work_share = _commonest_place(work_evidence.without(home_group), work_evidence.total(), ends)
    home_group, work_group = _where_boarded(home_group, work_group, workdays, dataset)
    # If no workplace was found, the second commonest home stands in for it. In records without exits, someone who works
    # round the clock sets off from both places in the morning.
    other_group, other_days = home_evidence.without(home_group).commonest()
    stands_in = (work_group == UNKNOWN) & (other_days >= FEW_SIGHTINGS)
    work_group = np.where(stands_in, other_group, work_group)
    work_share = np.where(stands_in, other_days / np.maximum(home_evidence.total(), 1), work_share)
    home, work = _busiest_stops(workdays, (home_group, work_group), cards)

    leaves, reaches = journey_ends(journeys, workdays, home, work, dataset)
    stays = Stays.of(journeys, leaves, reaches)
    night = works_nights(stays, cards, dataset.settings)
    leaves, reaches = (swapped(end, night.take(journeys.card)) for end in (leaves, reaches))
    shifts = rest_day_shifts(journeys, (leaves == HOME) & (reaches == WORK), stays, cards, dataset)
    shifts = with_long_shifts(shifts, journeys, reaches == WORK, stays, cards, dataset)
    leaves, reaches = leaves[workdays.rows], reaches[workdays.rows]
    return {
        "home_stop": np.where(night, work, home),
        "work_stop": np.where(night, home, work),
        "home_share": np.where(night, work_share, home_share),
        "work_share": np.where(night, home_share, work_share),
        "night_worker": night,
        "commute_km": dataset.stops.metres(home, work) / 1000,
        **attendance(days_at_work(workdays, np.maximum(leaves, reaches) == WORK), shifts, cards, dataset),
        **_commuting(workdays, leaves, reaches, cards, dataset),
    }


def _where_boarded(home: Array, work: Array, workdays: Workdays, dataset: Dataset) -> list[Array]:
    """Return the home and work groups, each moved to where the card usually boards nearby if its exits are inferred.

    An inferred exit lies on the line that was ridden, so it can miss the real place.
    """
    journeys, places = workdays.journeys, []
    is_inferred = count_per_card(journeys.card, len(home), journeys.inferred != Inference.NONE) >= FEW_SIGHTINGS
    for place, leaves_it in ((home, workdays.is_first), (work, workdays.is_last)):
        counted = leaves_it & is_inferred[journeys.card]
        boarded, count = tally(journeys.card, workdays.origin_group, len(home), counted).commonest()
        is_near = dataset.stops.metres(boarded, place) <= dataset.settings.walk_metres + dataset.settings.group_metres
        places.append(np.where(is_near & (count >= FEW_SIGHTINGS), boarded, place))
    return [np.where(places[0] == places[1], earlier, own) for earlier, own in zip((home, work), places, strict=True)]


def _commonest_place(evidence: Tally, known: Array, ends: Array) -> tuple[Array, Array]:
    """Return each card's commonest place, and that place's share of the card's `known` ends.

    `ends` counts the unknown ends too. A place that was seen rarely among many of those is returned as unknown.
    """
    group, count = evidence.commonest()
    by_chance = (count < FEW_SIGHTINGS) & (count * UNKNOWN_FOR_EACH < ends - known)
    group[by_chance] = UNKNOWN
    return group, np.where(group == UNKNOWN, np.nan, count / np.maximum(known, 1))


def _commuting(workdays: Workdays, leaves: Array, reaches: Array, cards: int, dataset: Dataset) -> Columns:
    """Return each card's counts of commuting days and journeys, its median commute time, and how much is unknown.

    A day is doubtful if none of its journeys has both ends known, and one of them may have been a commute.
    """
    journeys, card = workdays.journeys, workdays.journeys.card
    commutes = np.flatnonzero(is_commute(leaves, reaches))
    timed = commutes[(journeys.arrive_time[commutes] != NO_TIME) & dataset.times_rides]
    seconds = np.maximum(journeys.arrive_time[timed] - journeys.depart_time[timed], 0)

    day, card_of_day = np.cumsum(workdays.opens_day) - 1, card[workdays.opens_day]

    def days_with(journey: Array) -> Array:
        found = np.zeros(len(card_of_day), bool)
        found[day[journey]] = True
        return found

    known = np.minimum(leaves, reaches) != UNKNOWN
    doubtful = days_with(~known & (leaves != ELSEWHERE) & (reaches != ELSEWHERE)) & ~days_with(known)
    return {
        "commuting_days": count_per_card(card_of_day, cards, days_with(commutes)),
        "commuting_journeys": count_per_card(card[commutes], cards),
        "doubtful_days": count_per_card(card_of_day, cards, doubtful),
        "known_journeys": count_per_card(card, cards, known),
        "commute_minutes": quantiles_per_card(card[timed], seconds, cards, [0.5])[0] / 60,
    }


def _busiest_stops(workdays: Workdays, groups_of_card: tuple[Array, Array], cards: int) -> list[Array]:
    journeys = workdays.journeys
    card = np.repeat(journeys.card, 2)
    stop = np.column_stack([journeys.origin, journeys.destination]).ravel()
    group = np.column_stack([workdays.origin_group, workdays.destination_group]).ravel()
    return [tally(card, stop, cards, same_known(group, own.take(card))).commonest()[0] for own in groups_of_card]
