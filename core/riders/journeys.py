"""Chain legs into journeys, the paper's trip chains."""

from dataclasses import replace

import numpy as np

from ..base.arrays import NO_TIME, UNKNOWN, Array, begins_run, look_up, numbered, pair_key, run_lengths, same_known
from ..model.dataset import Dataset
from ..model.legs import HOUR, Inference, Journeys, Legs


def chain_journeys(legs: Legs, dataset: Dataset, continues: Array | None = None) -> Journeys:
    """Join legs that are linked by transfers into journeys.

    Pass `continues` to reuse a result of `continues_journey`.
    """
    legs = _without_guesses(legs)
    board_group, alight_group = dataset.stops.group_of(legs.board_stop), dataset.stops.group_of(legs.alight_stop)
    first = np.flatnonzero(~(_continues(legs, board_group, alight_group, dataset) if continues is None else continues))
    count = run_lengths(first, len(legs))
    last = first + count - 1
    return Journeys(
        card=legs.card[first],
        depart_time=legs.board_time[first],
        origin=legs.board_stop[first],
        arrive_time=legs.alight_time[last],
        destination=legs.alight_stop[last],
        legs=count.astype(np.int16),
        route_sequence=_route_sequences(legs, board_group, alight_group, first, count),
        first_route=legs.route[first],
        last_route=legs.route[last],
        transfer_stop=look_up(legs.board_stop, np.where(count > 1, first + 1, UNKNOWN)),
        inferred=legs.inferred[last],
    )


def continues_journey(legs: Legs, dataset: Dataset) -> Array:
    """True for each leg that follows a transfer."""
    legs = _without_guesses(legs)
    return _continues(legs, dataset.stops.group_of(legs.board_stop), dataset.stops.group_of(legs.alight_stop), dataset)


def in_time_to_transfer(legs: Legs, dataset: Dataset) -> Array:
    """Return True for each leg that boards another line soon after the card's last leg, or is flagged as a transfer."""
    settings = dataset.settings

    def limit(minutes: float) -> float:
        # On a clock of whole hours, 07:55 and 08:05 read as an hour apart.
        return np.ceil(minutes * 60 / dataset.tick) * dataset.tick

    board, earlier_board, earlier_alight = legs.board_time[1:], legs.board_time[:-1], legs.alight_time[:-1]
    soon = np.where(
        earlier_alight == NO_TIME,
        board - earlier_board <= limit(settings.transfer_minutes_no_exit),
        board - earlier_alight <= limit(settings.transfer_minutes),
    )
    soon &= ~same_known(legs.route[1:], legs.route[:-1])
    # A transfer flag may refer to a leg that the export lacks, so it links only legs within the longest ride.
    soon |= legs.transfer[1:] & (board - earlier_board <= settings.max_ride_hours * HOUR)
    return np.append(False, soon)[: len(legs)] & ~begins_run(legs.card)


def _without_guesses(legs: Legs) -> Legs:
    guessed = legs.inferred == Inference.GUESS
    return replace(legs, alight_stop=np.where(guessed, UNKNOWN, legs.alight_stop), inferred=legs.inferred * ~guessed)


def _continues(legs: Legs, board_group: Array, alight_group: Array, dataset: Dataset) -> Array:
    rows = np.flatnonzero(in_time_to_transfer(legs, dataset))
    limit = dataset.settings.transfer_metres
    too_far = dataset.stops.farther_than(legs.alight_stop[rows - 1], legs.board_stop[rows], limit)
    rows = rows[(~too_far | legs.transfer[rows]) & ~same_known(alight_group[rows], board_group[rows - 1])]
    continues = np.zeros(len(legs) + 1, bool)
    continues[rows] = True

    # A leg that returns to where its journey began starts a new journey. That depends on the cuts before it, so all
    # chains advance together, one leg at a time.
    rows = rows[~continues[rows - 1]]
    began = board_group[rows - 1]
    while len(rows):
        returns = same_known(alight_group[rows], began)
        continues[rows[returns]] = False
        began = np.where(returns, board_group[rows], began)
        goes_on = continues[rows + 1]
        rows, began = rows[goes_on] + 1, began[goes_on]
    return continues[:-1]


def _route_sequences(legs: Legs, board_group: Array, alight_group: Array, first: Array, count: Array) -> Array:
    """Number each card's distinct route sequences from 1, in the order in which it first rode them."""
    step = legs.route.astype(np.int64)
    unnamed = np.flatnonzero(step == UNKNOWN)
    if len(unnamed):
        ends = pair_key(board_group[unnamed] + 1, alight_group[unnamed])
        # An unknown place equals no other, so such a leg stands for itself alone.
        ends = np.where(np.minimum(board_group[unnamed], alight_group[unnamed]) == UNKNOWN, -1 - unnamed, ends)
        step[unnamed] = step.max() + 1 + numbered(ends)[0]
    sequence = step[first]
    rows, position = np.flatnonzero(count > 1), 1
    while len(rows):
        sequence[rows] = sequence.max() + 1 + numbered(pair_key(sequence[rows], step[first[rows] + position]))[0]
        position += 1
        rows = rows[count[rows] > position]
    card = legs.card[first]
    number = numbered(pair_key(card, sequence))[0]
    starts = np.flatnonzero(begins_run(card))
    return (number - np.repeat(number[starts], run_lengths(starts, len(card))) + 1).astype(np.int32)
