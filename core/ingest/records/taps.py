"""Pair each entry with its exit."""

from dataclasses import replace

import numpy as np

from ...base.arrays import UNKNOWN, Array, begins_run, previous
from ...model.dataset import Dataset
from ...model.legs import HOUR, Fate, Kind, Records


def pair_taps(records: Records, dataset: Dataset) -> tuple[Records, Array, Array]:
    """Give each entry the exit that follows it.

    Returns the records with those ends filled in, each row's fate so far, and for each exit that was used the
    row of its entry (else -1): such an exit shares its entry's fate.
    """
    fate = np.zeros(len(records), np.uint8)
    entry_of = np.full(len(records), UNKNOWN)
    rows = np.flatnonzero(records.kind >= Kind.ENTRY)
    taps = records.take(rows)
    is_exit = taps.kind == Kind.EXIT

    # A doubled tap is dropped first, or the second entry would take the first one's exit.
    doubled = repeats(records, rows, dataset) & (is_exit == previous(is_exit))
    fate[rows[doubled]] = Fate.REPEAT
    rows, taps, is_exit = rows[~doubled], taps.take(~doubled), is_exit[~doubled]

    earlier_mode = previous(taps.mode)
    paired = (
        is_exit
        & ~previous(is_exit, True)
        & ~begins_run(taps.card)
        & (taps.board_time - previous(taps.board_time) <= dataset.settings.max_ride_hours * HOUR)
        & ((taps.mode == earlier_mode) | (taps.mode == UNKNOWN) | (earlier_mode == UNKNOWN))
    )
    fate[rows[is_exit & ~paired]] = Fate.EXIT_WITHOUT_ENTRY
    exits, entries = rows[paired], previous(rows)[paired]
    entry_of[exits] = entries
    alight_time, alight_stop = records.alight_time.copy(), records.alight_stop.copy()
    alight_time[entries], alight_stop[entries] = records.board_time[exits], records.board_stop[exits]
    return replace(records, alight_time=alight_time, alight_stop=alight_stop), fate, entry_of


def repeats(records: Records, rows: Array, dataset: Dataset) -> Array:
    """Which of the rows repeat the one before: a double export, or a companion's fare."""
    time, stop = records.board_time.take(rows), records.board_stop.take(rows)
    again = ~begins_run(records.card.take(rows), stop, records.route.take(rows))
    again &= time - previous(time) <= dataset.settings.repeat_seconds
    if dataset.tick >= HOUR:
        # An hour is time enough to ride out and back, which only a known stop rules out.
        again &= (stop != UNKNOWN) | ~begins_run(records.sequence.take(rows))
    return again
