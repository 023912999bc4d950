"""What a timetable adds to legs: a time for an exit that has none, and a stop for an end that is only coordinates."""

from dataclasses import replace

import numpy as np

from ..base.arrays import NO_TIME, UNKNOWN, look_up
from ..model.legs import HOUR, Inference, Legs
from ..network.placing import Placer


def with_arrivals(legs: Legs, placer: Placer) -> tuple[Legs, int]:
    """Return the legs with times for the exits that have a stop and no time, and how many got one.

    The time is that of boarding plus the trip's running time, so a vehicle that is late stays as late.
    """
    dataset = placer.dataset
    lacks_time = (legs.alight_time == NO_TIME) & (legs.alight_stop != UNKNOWN) & (legs.inferred != Inference.GUESS)
    rows = np.flatnonzero(lacks_time & (dataset.times_rides and dataset.tick < HOUR))
    seconds = placer.seconds_taken(placer.requests(legs.take(rows)))
    rows, seconds = rows[seconds != UNKNOWN], seconds[seconds != UNKNOWN]
    times = legs.alight_time.copy()
    times[rows] = legs.board_time[rows] + seconds
    return replace(legs, alight_time=times), len(rows)


def on_their_stops(legs: Legs, placer: Placer) -> Legs:
    """Move the ends that are only grid cells to the stops of their line, on the side of the street that the ride shows."""
    is_cell = placer.dataset.stops.is_cell
    starts, ends = (look_up(is_cell, own, False) for own in (legs.board_stop, legs.alight_stop))
    rows = np.flatnonzero(starts | ends)
    own = legs.take(rows)
    requests = placer.requests(
        replace(own, alight_stop=np.where(own.inferred == Inference.GUESS, UNKNOWN, own.alight_stop))
    )
    stretches = placer.place(requests)
    first, last = placer.nearest_stop(requests), np.full(len(rows), UNKNOWN, np.int32)
    first[stretches.leg[::-1]], last[stretches.leg] = (
        placer.stop_of_call[stretches.first[::-1]],
        placer.stop_of_call[stretches.last],
    )
    board, alight = legs.board_stop.copy(), legs.alight_stop.copy()
    for stop, moves, found in ((board, starts, first), (alight, ends, last)):
        stop[rows] = np.where(moves[rows] & (found != UNKNOWN), found, stop[rows])
    return replace(legs, board_stop=board, alight_stop=alight)
