"""Riders' moves from stop to stop, which show whether the stops stand where the stop table puts them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from ...base import geodesy
from ...base.arrays import NO_TIME, UNKNOWN, Array, Rows, following, look_up
from ...model.legs import HOUR, Kind, Records, Rides

# In a straight line from stop to stop, few city services reach the first speed, and next to no train the second.
FAST_KMH, IMPOSSIBLE_KMH = 80, 200
# Clocks differ a little, and rounded ones more.
SLACK_SECONDS = 60
MIN_LINES, MIN_LINE_STOPS = 5, 6
MIN_PAIRS, MIN_TIMED_PAIRS = 50, 10
# Stops with no others this near are no part of the network, unless rides at a possible speed lead there.
ISOLATED_METRES, ISOLATED_SHARE = 100_000, 0.35


@dataclass(frozen=True)
class Hops(Rows):
    """Riders' moves from a boarding stop to its exit, or else to the stop of the card's next tap.

    `seconds` is the longest that a move can have taken. Where `is_ride` is true, it is the ride's own time.
    """

    origin: Array
    destination: Array
    seconds: Array
    is_ride: Array
    route: Array

    @classmethod
    def of(cls, rides: Rides, tick: int) -> Hops:
        """Find the hops in rides that are sorted by card and time. `tick` is their clock's resolution in seconds."""
        has_exit = rides.alight_stop != UNKNOWN
        next_time = np.where(following(rides.card) == rides.card, following(rides.board_time), NO_TIME)
        end = np.where(has_exit & (rides.alight_time > rides.board_time), rides.alight_time, next_time)
        seconds = np.where(end == NO_TIME, np.inf, end - rides.board_time + max(tick, SLACK_SECONDS))
        destination = np.where(has_exit, rides.alight_stop, following(rides.board_stop))
        usable = (has_exit | (seconds < 24 * HOUR)) & (rides.board_stop != destination)
        is_ride = has_exit & (end == rides.alight_time)
        if isinstance(rides, Records):
            is_ride |= following(rides.kind, Kind.RIDE) == Kind.EXIT
        hops = cls(rides.board_stop, destination, seconds, is_ride, rides.route)
        return hops.take(usable & (np.minimum(rides.board_stop, destination) >= 0))

    def recoded(self, code_of: Array) -> Hops:
        return replace(self, origin=look_up(code_of, self.origin), destination=look_up(code_of, self.destination))

    def metres(self, points: Array) -> Array:
        """Return each hop's straight distance. `points` holds each stop's position in space, or NaN if it has none."""
        return geodesy.metres_between(points[self.origin], points[self.destination])


@dataclass(frozen=True)
class Fit:
    """How well some positions of the stops explain the hops. A figure is NaN where too few pairs of stops show it.

    `reach` is the mean hop over the mean distance between two stops. It is about 1 if the positions are shuffled.
    `timing` is the rank correlation between distance and time, and `fast_share` the share of hops over FAST_KMH.
    `line_width` is how far a line's stops spread sideways, as a share of how far all stops do.
    """

    reach: float
    timing: float
    fast_share: float
    line_width: float

    @classmethod
    def of(cls, hops: Hops, points: Array) -> Fit:
        hops = hops.take(np.isfinite(hops.metres(points)))
        rows = pd.DataFrame(hops.columns()).assign(metres=hops.metres(points))
        pairs = rows.groupby(["origin", "destination"])[["metres", "seconds"]].median()
        timed, quick = pairs[pairs["seconds"] < 2 * HOUR], rows[rows["seconds"] < 2 * HOUR]
        reach = timing = fast_share = np.nan
        if len(pairs) >= MIN_PAIRS:
            used = points[np.union1d(hops.origin, hops.destination)]
            reach = rows["metres"].mean() / max(pdist(used[:: len(used) // 1000 + 1]).mean(), 1)
        if len(timed) >= MIN_TIMED_PAIRS and timed.nunique().min() > 1:
            timing = timed["metres"].rank().corr(timed["seconds"].rank())
            fast_share = (3.6 * quick["metres"] > FAST_KMH * quick["seconds"]).mean()
        return cls(float(reach), float(timing), float(fast_share), _line_width(hops, points))

    def beats(self, other: Fit) -> bool:
        is_nearer = (self.reach < 0.82 and other.reach > 0.9) or self.reach < 0.6 * other.reach
        return is_nearer or self.timing > other.timing + 0.4

    def is_scrambled(self, by_row_number: bool) -> bool:
        """Return whether the stops seem shuffled: hops go anywhere, and their times are unrelated to their distances.

        They must also be impossibly fast or, where the ids look like row numbers, follow no line.
        """
        is_impossible = self.fast_share > 0.1 or (by_row_number and self.line_width > 0.7)
        return self.reach > 0.8 and self.timing < 0.25 and is_impossible


def _line_width(hops: Hops, points: Array) -> float:
    def width(stops: Any) -> float:
        return float(np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(points[np.unique(stops)].T))[1])))

    lines = pd.Series(hops.origin)[hops.route != UNKNOWN].groupby(hops.route[hops.route != UNKNOWN]).unique()
    lines = lines[lines.map(len) >= MIN_LINE_STOPS] if len(lines) else lines
    return float(lines.map(width).median() / max(width(hops.origin), 1)) if len(lines) >= MIN_LINES else np.nan


def misplaced_stops(points: Array, hops: Hops) -> Array:
    """True for stops that stand where no ride could reach them, such as at the origin of a national grid."""
    placed = np.isfinite(points[:, 0])
    metres = hops.metres(points)
    hops, metres = hops.take(np.isfinite(metres)), metres[np.isfinite(metres)]
    from_centre = geodesy.metres_between(points, np.median(points[placed], axis=0))
    # A hop that is too fast is the fault of its outer end.
    outer = np.where(from_centre[hops.origin] > from_centre[hops.destination], hops.origin, hops.destination)
    too_fast = (3.6 * metres > IMPOSSIBLE_KMH * hops.seconds) & (metres > 5000)
    quick = hops.seconds < np.where(hops.is_ride, 4 * HOUR, HOUR / 2)
    impossible = np.bincount(outer, too_fast, len(points))
    possible = sum(np.bincount(end, quick & ~too_fast, len(points)) for end in (hops.origin, hops.destination))
    reached = np.bincount(outer, quick & ~too_fast & (metres > ISOLATED_METRES), len(points)) > 0
    return ((impossible >= 3) & (impossible > possible)) | _isolated(points, placed, reached)


def _isolated(points: Array, placed: Array, reached: Array) -> Array:
    cells, cell = np.unique(np.round(points[placed] / (ISOLATED_METRES / 5)), axis=0, return_inverse=True)
    island = connected_components(cdist(cells, cells) <= 5, directed=False)[1][cell.ravel()]
    sizes = np.bincount(island)
    is_stray = (sizes < ISOLATED_SHARE * sizes.max()) & (np.bincount(island, reached[placed]) == 0)
    isolated = np.zeros(len(points), bool)
    isolated[placed] = is_stray[island]
    return isolated
