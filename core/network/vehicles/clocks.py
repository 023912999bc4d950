"""Find how far each fare box's clock is off: by the shift at which its taps fall at stops."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...base.arrays import Array, begins_run, expand, run_lengths
from .stopfinder import REACH_METRES, StopFinder
from .tracks import Tracks

SHIFTS, FINE_SHIFTS = np.arange(-420, 421, 10), np.arange(-8, 9, 2)
# So many taps of a vehicle are tried, and so many of a day on which the vehicle's usual shift fits badly.
VEHICLE_TAPS, DAY_TAPS = 200, 40
# A shift is made if it brings the taps this much nearer to stops, and this much more over the root of their number.
SURE_METRES, CHANCE_METRES, DAY_CHANCE_METRES = 3, 25, 40
# Of shifts that fit alike, as where stops are evenly spaced, the smaller is taken. A minute counts for this much.
MINUTE_METRES = 0.3
# A day fits badly if its taps are this much farther from stops than the vehicle's usual, or than most vehicles' are.
WORSE_METRES, USUAL_METRES = 6, 30
# A shift is held against the mean of this many round it, in part.
AROUND_SHIFTS, AROUND_WEIGHT = 9, 0.7
BLOCK_TRIALS = 300_000


def clock_shifts(key: Array, vehicle: Array, day: Array, service: Array, tracks: Tracks, finder: StopFinder) -> Array:
    """Return the seconds to add to each tap's time. The taps are sorted by vehicle and time.

    A box is given one shift for the period, and another for any day on which that does not fit, since clocks get reset.
    """
    shift = np.zeros(len(key), np.int64)
    starts = np.flatnonzero(begins_run(vehicle))
    sizes = run_lengths(starts, len(key))
    own, fit = _best_shifts(starts, sizes, (VEHICLE_TAPS, CHANCE_METRES), key, shift, service, tracks, finder)
    shift = np.repeat(own, sizes)

    starts = np.flatnonzero(begins_run(vehicle, day))
    sizes = run_lengths(starts, len(key))
    rows, run = _some_taps(starts, sizes, DAY_TAPS)
    metres, taps = _mean(finder.metres_to_stop(service[rows], tracks.at(key[rows] + shift[rows]))[:, None], run)
    usual = np.minimum(fit, USUAL_METRES)[np.cumsum(begins_run(vehicle[starts])) - 1]
    unfit = np.flatnonzero(metres[:, 0] > usual + WORSE_METRES + DAY_CHANCE_METRES / np.sqrt(taps))
    own = _best_shifts(starts[unfit], sizes[unfit], (DAY_TAPS, DAY_CHANCE_METRES), key, shift, service, tracks, finder)[
        0
    ]
    shift[expand(starts[unfit], sizes[unfit])] = np.repeat(own, sizes[unfit])
    return shift * (np.abs(shift) > FINE_SHIFTS[-1])


def _best_shifts(
    starts: Array,
    sizes: Array,
    effort: tuple[int, float],
    key: Array,
    so_far: Array,
    service: Array,
    tracks: Tracks,
    finder: StopFinder,
) -> tuple[Array, Array]:
    """Return the shift for each run of taps, which is the one `so_far` unless another is clearly better, and its metres.

    `effort` is the most taps to try of a run, and the metres to allow for chance.
    """
    most, chance = effort
    shift, fit = so_far[starts], np.zeros(len(starts))
    step = max(BLOCK_TRIALS // (most * len(SHIFTS)), 1)
    for block in (slice(first, first + step) for first in range(0, len(starts), step)):
        rows, run = _some_taps(starts[block], sizes[block], most)

        def metres_at(shifts: Array, rows: Array = rows, run: Array = run) -> tuple[Array, Array]:
            tried = key[rows, None] + shifts[run]
            metres = finder.metres_to_stop(np.repeat(service[rows], shifts.shape[1]), tracks.at(tried.ravel()))
            return _mean(metres.reshape(tried.shape), run)

        runs = np.arange(run[-1] + 1)
        rough = metres_at(np.tile(SHIFTS, (len(runs), 1)))[0]
        # A shift to a terminus, or to where stops are dense, also brings taps near stops. The right one is a sharp dip.
        around = (
            AROUND_WEIGHT * uniform_filter1d(rough, AROUND_SHIFTS, axis=1, mode="nearest")
            - MINUTE_METRES * np.abs(SHIFTS) / 60
        )
        # Riders take some seconds to reach the reader, so the shift so far is made finer too before the two are compared.
        tried = np.hstack(
            [own[:, None] + FINE_SHIFTS for own in (shift[block], SHIFTS[(rough - around).argmin(axis=1)])]
        )
        metres, taps = metres_at(tried)
        is_new, is_finer = np.arange(tried.shape[1]) >= len(FINE_SHIFTS), tried != shift[block, None]
        doubt = SURE_METRES * is_new + chance * (is_new + is_finer / 4) / np.sqrt(taps)[:, None]
        best = np.argmin(metres - around[runs[:, None], np.searchsorted(SHIFTS[:-1], tried)] + doubt, axis=1)
        shift[block], fit[block] = tried[runs, best], metres[runs, best]
    return shift, fit


def _some_taps(starts: Array, sizes: Array, most: int) -> tuple[Array, Array]:
    """Pick evenly spaced taps of each run. Return their rows, and the run of each."""
    counts = np.minimum(sizes, most)
    run = np.repeat(np.arange(len(starts)), counts)
    return starts[run] + expand(0 * counts, counts) * sizes[run] // counts[run], run


def _mean(metres: Array, run: Array) -> tuple[Array, Array]:
    """Return each run's mean of every column, and its number of taps."""
    starts = np.flatnonzero(begins_run(run))
    taps = run_lengths(starts, len(run))
    return np.add.reduceat(np.nan_to_num(metres, nan=REACH_METRES), starts, dtype=float) / taps[:, None], taps
