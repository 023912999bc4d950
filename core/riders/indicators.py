"""The paper's six indicators of how regularly a card travels (its section 4.1).

Each function takes the journeys of working days as arrays, sorted by card and time, and gives a value for each card.
Cards are numbered from 0 to `cards` - 1. Places and route sequences are numbers too, with -1 for an unknown one.
"""

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, count_per_card, ends_run, same_known, tally
from ..base.messages import say
from ..base.partitions import Columns

SIX = ("n_day", "n_trip", "n_route", "n_symmetry", "e_time", "e_place")
INDICATOR_LABELS = {
    "n_day": say("Days (n_day)"),
    "n_trip": say("Journeys (n_trip)"),
    "n_route": say("On usual routes (n_route)"),
    "n_symmetry": say("Mirrored days (n_symmetry)"),
    "e_time": say("Entropy of time (e_time)"),
    "e_place": say("Entropy of place (e_place)"),
}


def n_day(card: Array, day: Array, cards: int) -> Array:
    """N_day: the days on which a card has a journey. The paper defines it in words, above its equation 1.

    >>> n_day(card=np.array([0, 0, 0, 1]), day=np.array([1, 1, 2, 2]), cards=2).tolist()
    [2, 1]
    """
    return count_per_card(card, cards, begins_run(card, day))


def n_trip(card: Array, cards: int) -> Array:
    """N_trip: a card's journeys. The paper defines it in words, above its equation 1.

    >>> n_trip(card=np.array([0, 0, 0, 1]), cards=2).tolist()
    [3, 1]
    """
    return count_per_card(card, cards)


def n_route(card: Array, sequence: Array, is_first: Array, is_last: Array, cards: int) -> Array:
    """N_route = N_home + N'_home + N_work + N'_work, the paper's equation 2.

    Those are the uses of the commonest and the next commonest route sequence, among the days' first journeys and
    among their last. Here four mornings take the sequences 1, 1, 2 and 3, and one evening takes 4:

    >>> is_first = np.array([True, True, True, True, False])
    >>> n_route(np.zeros(5, int), np.array([1, 1, 2, 3, 4]), is_first, ~is_first, cards=1).tolist()
    [4]
    """
    total = np.zeros(cards, np.int32)
    for end_of_day in (is_first, is_last):
        uses = tally(card, sequence, cards, end_of_day)
        favourite, count = uses.commonest()
        total += count + uses.without(favourite).commonest()[1]
    return total


def n_symmetry(card: Array, day: Array, origin: Array, destination: Array, cards: int) -> Array:
    """N_symmetry: the days whose last journey runs from where the first ended to where it began.

    The paper defines it in words, below its equation 2. Here the second day ends somewhere else:

    >>> origin, destination = np.array([5, 7, 5, 7]), np.array([7, 5, 7, 9])
    >>> n_symmetry(np.zeros(4, int), np.array([1, 1, 2, 2]), origin, destination, cards=1).tolist()
    [1]
    """
    opens = begins_run(card, day)
    first, last = np.flatnonzero(opens), np.flatnonzero(ends_run(opens))
    is_reversed = same_known(origin[first], destination[last]) & same_known(destination[first], origin[last])
    mirrored = (first < last) & is_reversed
    return count_per_card(card[first], cards, mirrored)


def e_time(card: Array, hour: Array, is_first: Array, is_last: Array, cards: int) -> Array:
    """E_time = (entropy of the first journeys' hours + entropy of the last journeys') / 2, the paper's equation 1.

    This card leaves home at 7 and at 8, and always sets off back at 17:

    >>> is_first = np.array([True, False, True, False])
    >>> e_time(np.zeros(4, int), np.array([7, 17, 8, 17]), is_first, ~is_first, cards=1).tolist()
    [0.5]
    """
    return (entropy(card, hour, is_first, cards) + entropy(card, hour, is_last, cards)) / 2


def e_place(card: Array, origin: Array, destination: Array, is_first: Array, is_last: Array, cards: int) -> Array:
    """E_place = the entropy of where first journeys end and last ones begin, the paper's equation 3.

    It is NaN for a card none of whose places is known. This card is at place 7 three times and at 9 once:

    >>> origin, destination, is_first = np.array([5, 7, 5, 9]), np.array([7, 5, 7, 5]), np.array([True, False] * 2)
    >>> e_place(np.zeros(4, int), origin, destination, is_first, ~is_first, cards=1).round(3).tolist()
    [0.811]
    """
    place = np.where(is_first, destination, origin)
    counts = (is_first | is_last) & (place != UNKNOWN)
    return np.where(count_per_card(card, cards, counts) > 0, entropy(card, place, counts, cards), np.nan)


def entropy(card: Array, value: Array, where: Array, cards: int) -> Array:
    """H = -sum(p * log2(p)) / log2(n), over a card's n distinct values with shares p, as in the paper's equations 1 and 3.

    It runs from 0, always the same value, to 1, evenly spread. The paper leaves n = 1 undefined, and here that gives 0.

    >>> entropy(np.array([0, 0, 1, 1]), np.array([7, 7, 7, 8]), np.full(4, True), cards=2).tolist()
    [0.0, 1.0]
    """
    seen = tally(card, value, cards, where)
    share = seen.count / seen.total()[seen.card]
    bits = np.bincount(seen.card, -share * np.log2(share), cards)
    return np.minimum(bits / np.log2(np.maximum(np.bincount(seen.card, minlength=cards), 2)), 1.0)


def whole_period_indicators(cards: Columns, working_days: int) -> Columns:
    """The six indicators, with the four counts raised to what a card would show if it had been visible every day."""
    expected_days = cards["visible_travel_days"] * working_days / cards["visible_days"]
    scale = np.maximum(expected_days / cards["n_day"], 1)
    return {name: cards[name] * (scale if name.startswith("n_") else 1) for name in SIX}
