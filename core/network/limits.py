"""How large a network may be, so that the keys which pack several numbers into 63 bits cannot overflow."""

import numpy as np

from ..base.errors import InputError
from ..model.legs import DAY
from ..model.network import Network
from .departures import TIME_BITS

# `Departures` has room for times from two days before a service day to four days on, and a trip may be moved by one.
LATEST_SECOND = 3 * DAY
MAX_STOP_TIMES = 40_000_000
# `Cover` packs a half hour, two links and a card. This leaves 21 bits for the cards of one partition.
MAX_LINKS = 250_000
# `Departures` packs a row, a time and a trip.
ROW_AND_TRIP_BITS = 63 - TIME_BITS


def require_within(limit: int, count: int, what: str, source: str, remedy: str = "Cut it to the city's lines") -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what} in {source}, and the limit is {limit:,}. {remedy}.")


def refuse_too_large(network: Network, source: str) -> None:
    require_within(MAX_LINKS, len(network.links), "links between stops", source)
    # A pattern has a row for each call and each set of its services that run together. This many is the most.
    services, kinds_of_day = len(network.running), np.unique(network.running, axis=1).shape[1]
    used = np.unique(network.trips.pattern.astype(np.int64) * services + network.trips.service) // services
    sets = np.minimum(2.0 ** np.bincount(used, minlength=len(network.patterns)).clip(max=32), kinds_of_day)
    require_within(
        (1 << ROW_AND_TRIP_BITS - len(network.trips).bit_length()) - 1,
        int(sets @ network.patterns.size),
        "stops of route variants, counted once for each different day,",
        source,
        "Cut it to the city's lines, or choose fewer days with FIRST_DATE and LAST_DATE",
    )
