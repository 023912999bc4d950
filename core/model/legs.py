"""The tables that hold rides, from the rows of an export to journeys. Times are local seconds since 1970."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, get_type_hints

import numpy as np

from ..base.arrays import UNKNOWN, Array, Rows, constant

HOUR, DAY = 3600, 86_400
# Riders of these modes change lines behind the gates, so the line that they entered on says little about their exit.
GATED_MODES = ("metro", "subway", "underground", "rail", "train", "mrt", "地铁")
# Columns that few exports have. They are stored only where the records have them.
OPTIONAL = ("trip", "direction", "vehicle", "party")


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
    """Whether a row of an export was kept, or why it was dropped. If several reasons apply, the first counts."""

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


def stored_columns(table: type[Rows]) -> dict[str, str]:
    """Return the kind, such as "stop" or "time", of each annotated column. The kind decides how a column is stored."""
    hints = get_type_hints(table, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items() if hasattr(hint, "__metadata__")}


def with_optional(columns: Mapping[str, Array]) -> dict[str, Array]:
    """Fill in the `OPTIONAL` columns that some rides lack, as unknown."""
    return {name: constant(np.int32(UNKNOWN), len(columns["card"])) for name in OPTIONAL} | dict(columns)


@dataclass(frozen=True)
class Cards(Rows):
    """A partition's cards, sorted by id. A card's position here is its code in the other tables."""

    card_id: Array
    card_type: Array


@dataclass(frozen=True)
class Rides(Rows):
    """`party` is the code of the number of riders that a tap paid for, or -1 for one."""

    card: Array
    mode: Annotated[Array, "mode"]
    route: Annotated[Array, "route"]
    board_time: Annotated[Array, "time"]
    board_stop: Annotated[Array, "stop"]
    alight_time: Annotated[Array, "time"]
    alight_stop: Annotated[Array, "stop"]
    trip: Annotated[Array, "trip"]
    direction: Annotated[Array, "direction"]
    vehicle: Annotated[Array, "vehicle"]
    party: Annotated[Array, "party"]


@dataclass(frozen=True)
class Records(Rides):
    """The rows of an export, before cleaning. A tap's time and stop are in the `board_` columns, even for an exit."""

    kind: Array
    card_type: Array
    sequence: Array


@dataclass(frozen=True)
class Legs(Rides):
    """Clean rides, sorted by card and time. `transfer` is the records' own flag."""

    transfer: Annotated[Array, "flag"]
    inferred: Annotated[Array, "inference"]


@dataclass(frozen=True)
class Journeys(Rows):
    """Chains of legs, sorted by card and time.

    Two journeys of one card rode the same routes if they have the same `route_sequence`.
    `inferred` is the rule behind the destination.
    """

    card: Array
    depart_time: Annotated[Array, "time"]
    origin: Annotated[Array, "stop"]
    arrive_time: Annotated[Array, "time"]
    destination: Annotated[Array, "stop"]
    legs: Annotated[Array, "count"]
    route_sequence: Annotated[Array, "count"]
    first_route: Annotated[Array, "route"]
    last_route: Annotated[Array, "route"]
    transfer_stop: Annotated[Array, "stop"]
    inferred: Annotated[Array, "inference"]
