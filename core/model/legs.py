"""The tables that hold rides, from the rows of an export to journeys. Times are local seconds since 1970."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from ..base.arrays import Array, Rows

HOUR, DAY = 3600, 86_400


class Kind(IntEnum):
    """What a row of an export is."""

    RIDE = 0
    TRANSFER_RIDE = 1
    ENTRY = 2
    TRANSFER_ENTRY = 3
    EXIT = 4
    NO_TRAVEL = 5
    SHARED_CARD = 6
    UNREADABLE = 7


class Fate(IntEnum):
    """What became of a row. Of the reasons to drop it, the first that applies counts."""

    KEPT = 0
    UNREADABLE = 1
    NO_CARD = 2
    NO_TIME = 3
    NO_TRAVEL = 4
    EXIT_WITHOUT_ENTRY = 5
    OUTSIDE_DATES = 6
    SAME_STOP = 7
    REPEAT = 8
    TOO_MANY_LEGS = 9


class Inference(IntEnum):
    """The rule that supplied a leg's end."""

    NONE = 0
    NEXT_BOARDING = 1
    FIRST_OF_DAY = 2
    HABIT = 3
    NEXT_DAY = 4
    # Often right, yet too weak to be evidence of a routine: journeys take such an end as unknown.
    GUESS = 5


@dataclass(frozen=True)
class Cards(Rows):
    """A partition's cards, sorted by id. A card's position here is its code in the other tables."""

    card_id: Array
    card_type: Array


@dataclass(frozen=True)
class Rides(Rows):
    card: Array
    mode: Array
    route: Array
    board_time: Array
    board_stop: Array
    alight_time: Array
    alight_stop: Array


@dataclass(frozen=True)
class Records(Rides):
    """Rows as read. A tap keeps its time and stop under `board_`, even when it is an exit."""

    kind: Array
    card_type: Array
    sequence: Array


@dataclass(frozen=True)
class Legs(Rides):
    """Clean rides, sorted by card and time. `transfer` is the records' own flag."""

    transfer: Array
    inferred: Array


@dataclass(frozen=True)
class Journeys(Rows):
    """Chains of legs, sorted by card and time.

    Two journeys of one card rode the same routes if they have the same `route_sequence`.
    `inferred` is the rule behind the destination.
    """

    card: Array
    depart_time: Array
    origin: Array
    arrive_time: Array
    destination: Array
    legs: Array
    route_sequence: Array
    first_route: Array
    last_route: Array
    transfer_stop: Array
    inferred: Array
