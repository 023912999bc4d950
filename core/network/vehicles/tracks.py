"""Where a vehicle was at any time, between its reported positions."""

import numpy as np

from ...base.arrays import Array, begins_run

# Between two reports, a position is known if they are at most this many usual intervals apart, within these seconds.
MOST_INTERVALS, GAP_SECONDS = 2.5, (125, 300)
# It is also known this close to a report, or if the vehicle stood still in between for up to so long.
BESIDE_SECONDS, STANDING_METRES, STANDING_SECONDS = 10, 50, 1800


class Tracks:
    """`key` is from `vehicle_time`, and `place` is in metres as a complex number: east plus north times i."""

    def __init__(self, key: Array, place: Array) -> None:
        order = np.argsort(key, kind="stable")
        key, place = key.take(order), place.take(order)
        starts = np.flatnonzero(begins_run(key))
        if len(starts) < len(key):
            # Of several reports for one second, the choice must not depend on the order of the file.
            key, place = key.take(starts), np.maximum.reduceat(place, starts)
        self._key, self._place = np.concatenate([[-(2**40)], key, [2**62]]), np.pad(place, 1, "edge")
        seconds, steps = np.diff(self._key), np.diff(self._place)
        longest = np.clip(MOST_INTERVALS * np.median(seconds[:: len(seconds) // 10_000 + 1]), *GAP_SECONDS)
        self._is_known = (seconds <= longest) | ((seconds <= STANDING_SECONDS) & (np.abs(steps) <= STANDING_METRES))
        self._speed = np.where(self._is_known, steps / seconds.astype(np.float32), 0)

    def at(self, key: Array) -> Array:
        """Return the place at each time, or NaN in a gap. It is quickest for sorted times."""
        before = np.searchsorted(self._key, key, "right") - 1
        since = key - self._key.take(before)
        place = self._place.take(before) + self._speed.take(before) * since.astype(np.float32)
        gaps = np.flatnonzero(~self._is_known.take(before) & (since > BESIDE_SECONDS))
        after = before[gaps] + 1
        place[gaps] = np.where(self._key[after] - key[gaps] <= BESIDE_SECONDS, self._place[after], np.nan)
        return place
