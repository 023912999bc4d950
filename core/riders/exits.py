"""Give legs without an exit their likeliest end: by where the card boards next, then by its habits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..base.arrays import (
    NO_TIME,
    UNKNOWN,
    Array,
    begins_run,
    ends_run,
    following,
    numbered,
    pair_key,
    run_lengths,
    same_known,
    tally,
)
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import DAY, HOUR, Inference, Legs
from .journeys import in_time_to_transfer
from .services import Services, service_of

# A habit is an end that the card reached at least twice, and on most such rides.
HABIT_RIDES, HABIT_SHARE = 2, 0.5
SAME_PLACE_METRES = 500
# A boarding across the street from the last one says that the rider came back another way.
SHORTEST_RIDE_METRES = 100
# What each clue weighs. A habit or a favourite stop weighs its share of the card's rides.
FIRST_OF_DAY_WEIGHT, NEXT_DAY_WEIGHT, LATER_WEIGHT = 0.6, 0.55, 0.15
HABIT_WEIGHTS, FAVOURITE_WEIGHT = (1.0, 0.3), 1.0
FAVOURITES = 5
PART_OF_DAY_HOURS = 3
WEAK_RULES, TRUSTED_SHARE = (Inference.NEXT_DAY, Inference.GUESS), 0.6


def infer_alightings(legs: Legs, services: Services) -> Legs:
    """Return the legs with missing alighting stops inferred where possible.

    Stops that were inferred earlier are inferred anew, and lose any time that a timetable gave them.
    """
    lacking = (legs.alight_stop == UNKNOWN) | (legs.inferred != Inference.NONE)
    needs = np.zeros(legs.card[-1] + 1 if len(legs) else 0, bool)
    needs[legs.card[lacking]] = True
    rows = np.flatnonzero(needs[legs.card])
    if not len(rows):
        return legs
    if services.dataset.facts.get("timed_ends"):
        legs = replace(legs, alight_time=np.where(lacking, NO_TIME, legs.alight_time))
    stop, rule = legs.alight_stop.copy(), legs.inferred.copy()
    stop[lacking], rule[lacking] = UNKNOWN, Inference.NONE
    own = replace(legs, alight_stop=stop, inferred=rule).take(rows)
    _fill(own, services)
    stop[rows], rule[rows] = own.alight_stop, own.inferred
    return replace(legs, alight_stop=stop, inferred=rule)


def check_inference(legs: Legs, services: Services) -> dict[str, int]:
    """Hide every exit of these legs, infer them again, and count how many come out right."""
    stops = services.dataset.stops
    no_stops, no_times = np.full_like(legs.alight_stop, UNKNOWN), np.full_like(legs.alight_time, NO_TIME)
    hidden = replace(legs, alight_stop=no_stops, alight_time=no_times)
    known = (stops.group_of(legs.alight_stop) != UNKNOWN) & (legs.inferred == Inference.NONE)
    found = (infer_alightings(hidden, services) if known.any() else legs).take(known)
    right = stops.metres(found.alight_stop, legs.alight_stop[known]) <= SAME_PLACE_METRES
    counted = {"legs": known, "inferred": found.alight_stop != UNKNOWN, "right": right}
    for rule in WEAK_RULES:
        counted |= {rule.name: found.inferred == rule, f"{rule.name} right": right & (found.inferred == rule)}
    return {name: int(rows.sum()) for name, rows in counted.items()}


def is_doubtful(legs: Legs, dataset: Dataset) -> Array:
    """Return True for each exit that a weak rule gave, unless that rule was mostly right on the user's own exits."""
    check = dataset.facts.get("inference_check") or {}
    doubted = [rule in WEAK_RULES and check.get(right_share_name(rule), 0) < TRUSTED_SHARE for rule in Inference]
    return np.array(doubted).take(legs.inferred)


def right_share_name(rule: Inference) -> str:
    return f"{rule.name.lower()}_right_share"


class _Clue(NamedTuple):
    """For each leg, a place where it may have ended, what that weighs, and the rule to credit."""

    place: Array
    weight: Array | float
    rule: Array | int


def _fill(legs: Legs, services: Services) -> None:
    """Fill in the legs' missing alighting stops, in place.

    The card's next boarding on the same day decides where it can. For the other legs, several clues vote.
    """
    dataset = services.dataset
    day, service = service_day(legs.board_time, dataset.settings), service_of(legs, dataset)
    opens, exits = begins_run(legs.card, day), services.exits_for(legs)
    next_stop = np.where(ends_run(begins_run(legs.card)), UNKNOWN, following(legs.board_stop))

    def reached(rows: Array, place: Array) -> Array:
        """The stop of each leg's service that is nearest the place, unless the leg began there."""
        stop, start = exits(rows, place), legs.board_stop[rows]
        stays = same_known(dataset.stops.group_of(stop), dataset.stops.group_of(start)) & (legs.route[rows] != UNKNOWN)
        return np.where(stays | (dataset.stops.metres(stop, start) < SHORTEST_RIDE_METRES), UNKNOWN, stop)

    rows = np.flatnonzero((legs.alight_stop == UNKNOWN) & ~ends_run(opens))
    legs.alight_stop[rows] = reached(rows, next_stop[rows])
    legs.inferred[rows] = np.where(legs.alight_stop[rows] == UNKNOWN, Inference.NONE, Inference.NEXT_BOARDING)

    rows = np.flatnonzero(legs.alight_stop == UNKNOWN)
    first_stop = reached(rows, _first_of_day(legs, opens, dataset)[rows])
    chained = legs.alight_stop.copy()
    chained[rows] = first_stop
    tomorrow = following(day)[rows] == day[rows] + 1
    weight = np.where(tomorrow, NEXT_DAY_WEIGHT, LATER_WEIGHT)
    next_day = (weight, np.where(tomorrow, Inference.NEXT_DAY, Inference.GUESS))
    habits = _habits(legs, chained, rows, day, service, dataset)
    clues = [*habits, _Clue(next_stop[rows], *next_day), *_favourites(legs, rows)]
    clues = [clue._replace(place=reached(rows, clue.place)) for clue in clues]
    clues.insert(0, _Clue(first_stop, FIRST_OF_DAY_WEIGHT, Inference.FIRST_OF_DAY))
    legs.alight_stop[rows], legs.inferred[rows] = _vote(clues, dataset)


def _first_of_day(legs: Legs, opens: Array, dataset: Dataset) -> Array:
    """Return the day's first boarding stop for each day's last leg, and -1 for other legs.

    A day with a single journey gets -1 too, since that journey does not lead back to its start.
    """
    starts = np.flatnonzero(opens)
    first = np.repeat(starts, run_lengths(starts, len(legs)))
    journey = np.cumsum(~(in_time_to_transfer(legs, dataset) & (legs.route != UNKNOWN)))
    return np.where(ends_run(opens) & (journey != journey[first]), legs.board_stop[first], UNKNOWN)


def _habits(legs: Legs, ends: Array, rows: Array, day: Array, service: Array, dataset: Dataset) -> Iterator[_Clue]:
    """Yield two clues to where a card usually goes from this place on this service: at this time of day, and at any."""
    place, end_group = dataset.stops.group_of(legs.board_stop), dataset.stops.group_of(ends)
    any_time = numbered(pair_key(legs.card, pair_key(place + 1, service)))[0]
    second = legs.board_time - day.astype(np.int64) * DAY - dataset.settings.day_start_hour * HOUR
    part_of_day = second // (PART_OF_DAY_HOURS * HOUR)
    for case, weight in zip((numbered(pair_key(any_time, part_of_day))[0], any_time), HABIT_WEIGHTS, strict=True):
        wanted = np.zeros(int(case.max()) + 1, bool)
        wanted[case[rows]] = True
        seen = tally(case, end_group, len(wanted), wanted[case] & (place != UNKNOWN))
        usual, rides = seen.commonest()
        stop = tally(case, ends, len(wanted), same_known(end_group, usual[case])).commonest()[0]
        # Leave the leg itself out of the count: its end here is the day's first stop, which is a separate clue.
        own = same_known(end_group[rows], usual[case[rows]])
        rides, total = rides[case[rows]] - own, seen.total()[case[rows]] - (end_group[rows] != UNKNOWN)
        is_habit = (rides >= HABIT_RIDES) & (rides > HABIT_SHARE * total)
        kind = np.where(is_habit, Inference.HABIT, Inference.GUESS)
        yield _Clue(stop[case[rows]], weight * rides / (total + 0.5), kind)


def _favourites(legs: Legs, rows: Array) -> Iterator[_Clue]:
    boardings = tally(legs.card, legs.board_stop, int(legs.card[-1]) + 1)
    card, total = legs.card[rows], np.maximum(boardings.total(), 1)
    for _ in range(FAVOURITES):
        stop, count = boardings.commonest()
        yield _Clue(stop[card], (FAVOURITE_WEIGHT * count / total)[card], Inference.GUESS)
        boardings = boardings.without(stop)


def _vote(clues: list[_Clue], dataset: Dataset) -> tuple[Array, Array]:
    """Return each leg's stop with the most weight of clues near it, and the strongest rule among those clues."""
    place = np.array([clue.place for clue in clues])
    weight = np.array([np.where(clue.place == UNKNOWN, 0, clue.weight) for clue in clues])
    rule = np.array([np.where(clue.place == UNKNOWN, Inference.NONE, clue.rule) for clue in clues], np.int8)
    # Among places that agree, a clue's own weight picks the stop.
    support, credit = 1.1 * weight, rule.copy()
    for one, other in combinations(range(len(clues)), 2):
        rows = np.flatnonzero((place[one] != UNKNOWN) & (place[other] != UNKNOWN))
        rows = rows[dataset.stops.metres(place[one, rows], place[other, rows]) <= SAME_PLACE_METRES]
        for to, by in ((one, other), (other, one)):
            support[to, rows] += weight[by, rows]
            credit[to, rows] = np.minimum(credit[to, rows], rule[by, rows])
    best = np.where(place == UNKNOWN, -1, support).argmax(axis=0), np.arange(place.shape[1])
    return place[best], credit[best]
