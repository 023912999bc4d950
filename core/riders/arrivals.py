"""Give legs without a time of alighting one from the timetable."""

from dataclasses import replace

import numpy as np

from ..base.arrays import NO_TIME, UNKNOWN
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
