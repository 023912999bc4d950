"""Stops that a rider would think of as one place."""

import heapq

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..base.arrays import Array
from ..base.geodesy import metres_between

# Rounding must not put a stop that is exactly at a limit beyond it.
TOLERANCE = 1e-6


def group_stops(points: Array, link_metres: float, span_metres: float) -> Array:
    """Group nearby stops, and return for each stop the most central stop of its group.

    This is DBSCAN with every stop a core point, after which a group wider than `span_metres` is cut at the
    longest edge of its minimum spanning tree, again and again. Joining along the shortest links first gives
    the same groups: a join that would be too wide is a cut, and so is every later join to either side of it.
    Among links of one length the smallest groups join first, so that evenly spaced stops form even groups.
    """
    pairs = cKDTree(points).query_pairs(link_metres + TOLERANCE, output_type="ndarray")
    lengths = np.round(metres_between(points[pairs[:, 0]], points[pairs[:, 1]])).astype(int)
    links = [(length, 2, one, other) for length, (one, other) in zip(lengths.tolist(), pairs.tolist(), strict=True)]
    heapq.heapify(links)
    group = list(range(len(points)))
    members = {stop: [stop] for stop in group}
    closed: set[int] = set()
    while links:
        length, size, one, other = heapq.heappop(links)
        kept, joining = group[one], group[other]
        if kept == joining or (kept in closed and joining in closed):
            continue
        joined = len(members[kept]) + len(members[joining])
        if joined > size:
            heapq.heappush(links, (length, joined, one, other))
        elif (
            kept in closed
            or joining in closed
            or cdist(points[members[kept]], points[members[joining]]).max() > span_metres + TOLERANCE
        ):
            closed.update((kept, joining))
        else:
            for stop in members[joining]:
                group[stop] = kept
            members[kept] += members.pop(joining)
    centre = np.arange(len(points), dtype=np.int32)
    for stops in map(sorted, members.values()):
        if len(stops) > 1:
            centre[stops] = stops[int(np.round(cdist(points[stops], points[stops]).sum(axis=1), 3).argmin())]
    return centre
