"""Work out each line's order of stops from the records alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform

from ...base.arrays import UNKNOWN, Array, look_up
from ...base.job import Job
from ...model.dataset import Dataset
from ...model.legs import Legs
from ...model.network import RECORDS, Network
from .evidence import DerivedLine, LineRides, Run, both_ways, fewest_cards, for_each_line, network_of, platforms_of

MOST_STOPS = 600
# The stops that enough cards use must have this share of a line's boardings, or the line is too thinly seen.
SEEN_SHARE = 0.7
# An order is accepted if this share of rides take about as long as it says: within a part of their time, and seconds.
TIMELY_SHARE, TIME_PART, TIME_SECONDS = 0.85, 0.25, 120
# And if the path through the stops is at most so much longer than the shortest tree that joins them. A branch makes
# it zigzag.
MOST_ZIGZAG = 1.3
# A short branch adds little to that, but the path jumps back from it: this far, and this many times a step between stops.
JUMP_METRES, JUMP_STEPS = 1500, 2
# A round trip is one pattern if more than this share of its riders stay aboard at its far end.
THROUGH_SHARE = 0.01
# Ride times cannot order stops that are closer than this, so the shortest path does.
UNSURE_SECONDS = 150
# Without times, a line whose ends are closer than this part of its length may be a loop, which has no ends.
LOOP_PART = 0.2


def network_from_records(legs: Legs, dataset: Dataset, job: Job) -> Network | None:
    """Return the lines whose order the legs show, or None if they show none."""
    stops = dataset.stops
    # A grid cell is too small to be a stop, so its group stands in for it.
    stand_in = np.where(stops.is_cell, stops.group, np.arange(len(stops), dtype=np.int32))
    legs = replace(legs, board_stop=look_up(stand_in, legs.board_stop), alight_stop=look_up(stand_in, legs.alight_stop))

    def line_of(name: str, mode: str, rides: LineRides) -> DerivedLine:
        orders = _orders(rides, stops.xy, fewest_cards(dataset))
        return DerivedLine(name, mode, rides.is_gated.sum() > len(rides) / 2, [Run(*own) for own in orders])

    def lines_of(route: int, rides: LineRides) -> list[DerivedLine]:
        return [line_of(dataset.routes[route], *own) for own in rides.by_mode(dataset).items()]

    lines = for_each_line(lines_of, range(len(dataset.routes)), legs, dataset, job)
    return network_of(RECORDS, platforms_of(dataset), [line for own in lines for line in own], job)


def _orders(rides: LineRides, xy: Array, fewest: int) -> list[tuple[int, Array]]:
    """Return each direction of a line with its stops in order, or nothing if the rides do not show them."""
    uses = rides.uses()
    stops = uses.index[uses >= fewest].to_numpy()
    if not 2 <= len(stops) <= MOST_STOPS or np.isin(rides.start, stops).mean() < SEEN_SHARE:
        return []
    # Behind gates, a line's name may tell only where its riders entered, and their exits are on other lines.
    gated = rides.take(rides.is_gated & (rides.end != UNKNOWN))
    if len(gated) and np.isin(gated.end, rides.start).mean() < 0.95:
        return []
    start, end = rides.ends_among(stops)
    timed = (np.minimum(start, end) != UNKNOWN) & (rides.seconds > 0) & (start != end)
    by_times = timed.sum() >= len(rides) / 2
    parts = [(np.arange(len(stops)), along := _along(minimum_spanning_tree(cdist(xy[stops], xy[stops]) + 1)))]
    if by_times:
        parts = _by_times(start[timed], end[timed], rides.seconds[timed], along)

    orders = []
    for members, along in parts:
        position = pd.Series(along, stops[members])
        in_order = position.index.to_numpy()[np.argsort(along, kind="stable")]
        ways = [own for own in both_ways(in_order, rides, position, fewest) if len(own) > 1]
        is_round_trip = by_times and len(ways) == 1 and _zigzags(xy[ways[0]])
        ways, rides_on = _out_and_back(ways[0], rides) if is_round_trip else (ways, False)
        ways = [_untangled(own, xy, position[own].to_numpy(), UNSURE_SECONDS if by_times else np.inf) for own in ways]
        if any(_zigzags(xy[own]) or (not by_times and _closes(xy[own])) for own in ways):
            return []
        if any(_jumps(own, xy, rides.take(timed & by_times)) for own in ways):
            return []
        orders += [pd.unique(np.concatenate(ways))] if rides_on else ways
    headings = [xy[order[-1]] - xy[order[0]] for order in orders]
    # Direction 0 is the one that heads east, or north on a line that runs more that way.
    axis = int(np.abs(headings).sum(axis=0).argmax()) if orders else 0
    return sorted(
        ((int(heading[axis] < 0), order) for heading, order in zip(headings, orders, strict=True)),
        key=lambda own: own[0],
    )


def _zigzags(path: Array) -> bool:
    # Single linkage joins the stops by the links of their shortest tree.
    return _length(path) > MOST_ZIGZAG * (linkage(pdist(path), "single")[:, 2] + 1).sum()


def _jumps(order: Array, xy: Array, timed: LineRides) -> bool:
    """Whether an order has a long link whose ends are also joined by far shorter steps, as from the tip of a branch.

    An express has such links too, but timed rides set off along them.
    """
    steps = np.diagonal(squareform(cophenet(linkage(pdist(xy[order]), "single"))), 1)
    jumps = np.flatnonzero(np.hypot(*np.diff(xy[order], axis=0).T) > np.maximum(JUMP_METRES, JUMP_STEPS * steps))
    start, end = timed.ends_among(order)
    return not np.isin(jumps, start[end > start]).all()


def _closes(path: Array) -> bool:
    return _length(path[[0, -1]]) < LOOP_PART * _length(path)


def _length(path: Array) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())


def _out_and_back(order: Array, rides: LineRides) -> tuple[list[Array], bool]:
    """Cut a round trip in two at the stop, near its middle, that the fewest ride through. Also say whether some do."""
    start, end = rides.ends_among(order)
    ridden = (start != UNKNOWN) & (end > start)
    through = np.cumsum(
        np.bincount(start[ridden] + 1, minlength=len(order)) - np.bincount(end[ridden], minlength=len(order))
    )
    middle = np.arange(max(len(order) // 4, 1), len(order) - max(len(order) // 4, 1))
    turn = middle[through[middle].argmin()]
    return [order[: turn + 1], order[turn:]], through[turn] > THROUGH_SHARE * ridden.sum()


def _by_times(start: Array, end: Array, seconds: Array, on_the_ground: Array) -> list[tuple[Array, Array]]:
    """Give the stops positions in seconds, such that each ride takes the distance between its two, and a fixed part.

    Return each set of stops that rides connect, with their positions, or nothing if the rides do not fit any.
    """
    stops = len(on_the_ground)
    pairs, pair, rides = np.unique(start * stops + end, return_inverse=True, return_counts=True)
    (start, end), seconds = np.divmod(pairs, stops), np.bincount(pair, seconds) / rides
    # The normal equations of least squares. Only the fixed part's row and column depend on the rides' directions.
    between = np.bincount(pairs, rides, stops**2).reshape(stops, stops)
    between = between + between.T
    normal = np.pad(np.diag(between.sum(axis=0)) - between, (0, 1)) + 1e-6 * np.eye(stops + 1)

    def summed(sign: Array, weight: Array) -> Array:
        net = np.bincount(end, sign * weight, stops) - np.bincount(start, sign * weight, stops)
        return np.append(net, weight.sum())

    def fitted(goes_forward: Array) -> tuple[float, Array]:
        for _ in range(4):
            sign = np.where(goes_forward, 1, -1)
            normal[-1] = normal[:, -1] = summed(sign, rides)
            normal[-1, -1] += 1e-6
            solved = np.linalg.solve(normal, summed(sign, rides * seconds))
            if np.array_equal(goes_forward, goes_forward := solved[end] >= solved[start]):
                break
        off = np.abs(np.abs(solved[end] - solved[start]) + solved[-1] - seconds)
        return rides @ off, np.where(
            rides @ (off <= TIME_PART * seconds + TIME_SECONDS) >= TIMELY_SHARE * rides.sum(), solved[:-1], np.nan
        )

    # The first guess suits stops that serve both directions, and the second those that serve one, on any course.
    guesses = on_the_ground[end] >= on_the_ground[start], np.ones(len(pairs), bool)
    along = min(map(fitted, guesses), key=lambda fit: fit[0])[1]
    part = connected_components(
        csr_matrix((rides, (start.astype(np.int32), end.astype(np.int32))), (stops, stops)), False
    )[1]
    parts = [np.flatnonzero(part == own) for own in np.flatnonzero(np.bincount(part) > 1)]
    return [(members, along[members]) for members in parts] if np.isfinite(along).all() else []


def _along(graph: csr_matrix) -> Array:
    """Return each node's position between the two that are farthest apart."""
    from_end = dijkstra(graph, directed=False, indices=dijkstra(graph, directed=False, indices=0).argmax())
    return (from_end - dijkstra(graph, directed=False, indices=from_end.argmax())) / 2


def _untangled(order: Array, xy: Array, along: Array, unsure: float) -> Array:
    """Shorten a path by reversing stretches of it (2-opt), but only those whose ends are within `unsure` of each other."""
    size = len(order)
    # A node at no distance from any other stands before and after the path, so that its ends can be reversed too.
    metres, path = np.pad(cdist(xy[order], xy[order]), (0, 1)), np.concatenate([[size], np.arange(size), [size]])
    may_swap = np.abs(along[:, None] - along) <= unsure
    while True:
        before, inside, after = path[:-2], path[1:-1], path[2:]
        gain = (
            metres[before, inside][:, None]
            + metres[inside, after]
            - metres[before][:, inside]
            - metres[inside][:, after]
        )
        gain = np.triu(gain * may_swap[inside][:, inside], 1)
        gain[0, -1] = 0
        first, last = np.unravel_index(gain.argmax(), gain.shape)
        if gain[first, last] < 1:
            return order[inside]
        path[first + 1 : last + 2] = path[first + 1 : last + 2][::-1]
