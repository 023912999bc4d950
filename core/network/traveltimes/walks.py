"""How long it takes to walk to a station, and to change from one station to another."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ...base.arrays import UNKNOWN, Array, Rows, begins_run, ends_run, expand, pair_key, stable_order
from ...model.network import Network
from ..paths import CHANGE_SECONDS, WALK_SECONDS_A_METRE

WALK_METRES = 500
# Two points this close are one place. Otherwise rounding up would make a minute's walk of rounded coordinates.
SAME_PLACE_METRES = 0.2


@dataclass(frozen=True)
class Walks(Rows):
    """Pairs of places with the minutes between them, sorted by `start`."""

    start: Array
    end: Array
    minutes: Array

    def of(self, starts: Array) -> tuple[Array, Array]:
        """Return a row for each walk from each of `starts`: the position of that start, and the walk's own row."""
        counts = np.bincount(self.start, minlength=int(starts.max(initial=0)) + 1)
        first, counts = (np.cumsum(counts) - counts).take(starts), counts.take(starts)
        return np.repeat(np.arange(len(starts)), counts), expand(first, counts)


def walk_minutes(metres: Array) -> Array:
    """Return the minutes of a walk, rounded up. It is infinite beyond `WALK_METRES`, and where the distance is unknown."""
    minutes = np.ceil(metres * WALK_SECONDS_A_METRE / 60) * (metres > SAME_PLACE_METRES)
    return np.where(metres <= WALK_METRES, minutes, np.inf)


def walks_between(starts: Array, ends: Array) -> Walks:
    """Return the walks between two sets of points in three dimensions. A point of NaN has none."""
    known = [np.flatnonzero(np.isfinite(points[:, 0])) for points in (starts, ends)]
    trees = cKDTree(starts[known[0]]), cKDTree(ends[known[1]])
    pairs = trees[0].sparse_distance_matrix(trees[1], WALK_METRES, output_type="ndarray")
    walks = Walks(known[0][pairs["i"]], known[1][pairs["j"]], walk_minutes(pairs["v"]).astype(np.int32))
    return walks.take(stable_order(pair_key(walks.start, walks.end)))


def station_points(network: Network, calls: Array) -> Array:
    """Return the position of each platform that is the station of one of these calls, and NaN for the others."""
    is_used = np.zeros(len(network.platforms), bool)
    is_used[network.station_of_call[calls]] = True
    return np.where(is_used[:, None], network.points, np.nan)


def changes_of(network: Network, longest: int) -> Walks:
    """Return the changes between vehicles, by station. The feed's own word on a pair replaces the walk."""
    alighting, boarding = (station_points(network, own) for own in (network.calls.alights, network.calls.boards))
    walks, listed = walks_between(alighting, boarding), network.changes
    minutes = np.where(listed.seconds == UNKNOWN, longest + 1, -(-listed.seconds // 60))
    changes = Walks.joined(
        [
            Walks(walks.start, walks.end, np.maximum(walks.minutes, CHANGE_SECONDS // 60)),
            Walks(listed.start, listed.end, minutes.astype(np.int32)),
        ]
    )
    changes = changes.take(stable_order(pair_key(changes.start, changes.end)))
    return changes.take(ends_run(begins_run(changes.start, changes.end)) & (changes.minutes <= longest))
