"""Join the links of all lines into streets, so that the lines which share one can be summed."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ..base.arrays import Array, begins_run, distinct_values, expand, following, numbered, pair_key, run_lengths
from ..base.geodesy import Plane
from ..model.network import Network

# Courses are sampled at steps of this length, or longer ones in a network that would have too many samples.
STEP_METRES, MOST_SAMPLES = 20, 300_000
# Courses within about this many steps of each other are on one street.
STREET_STEPS = 2.5
# But not if they head different ways, as where they cross. A radian between them counts for this many street widths.
TURN_WIDTHS = 1.5


@dataclass(frozen=True)
class Streets:
    """Pieces of street, one for each direction, on a plane. The pairs of `street` and `link` say which links use each."""

    shapes: Array
    street: Array
    link: Array


def streets_of(network: Network, plane: Plane) -> Streets:
    """Snap every course to common nodes, and cut it wherever another joins or leaves it. Rail and road stay apart."""
    is_rail = network.lines.is_rail[network.links.line]
    course = numbered(pair_key(numbered(shapely.to_wkb(network.shapes))[0], is_rail.astype(np.int8)))[0]
    example = np.unique(course, return_index=True)[1]
    flat = plane.project(network.shapes[example])
    step = max(STEP_METRES, shapely.length(flat).sum() / MOST_SAMPLES)
    flat = shapely.simplify(flat, 2)
    # GEOS cannot divide a course of no length, as between two stops at one position.
    is_long = shapely.length(flat) > step
    flat[is_long] = shapely.segmentize(flat[is_long], step)
    xy, owner = shapely.get_coordinates(flat, return_index=True)
    node = _nodes(xy, _headings(xy, owner), is_rail[example][owner], STREET_STEPS * step)
    positions = np.column_stack([np.bincount(node, axis) for axis in xy.T]) / np.maximum(np.bincount(node), 1)[:, None]

    moves = begins_run(owner, node)
    owner, node = owner[moves], node[moves]
    leaves = np.flatnonzero(owner == following(owner))
    owner, start, end = owner[leaves], node[leaves], node[leaves + 1]
    edge = numbered(pair_key(start, end))[0]
    # The courses that use an edge are told by the sum of a random number for each.
    users = np.zeros(edge.max(initial=-1) + 1, np.int64)
    np.add.at(users, edge, np.random.default_rng(0).integers(0, 2**40, len(example))[owner])
    first = np.flatnonzero(begins_run(owner, users[edge]))
    sizes = run_lengths(first, len(edge))
    street = numbered(pair_key(edge[first], edge[first + sizes - 1]))[0]

    drawn = np.unique(street, return_index=True)[1]
    corners = node[expand(leaves[first[drawn]], sizes[drawn] + 1)]
    shapes = shapely.linestrings(positions[corners], indices=np.repeat(np.arange(len(drawn)), sizes[drawn] + 1))
    street, used = np.divmod(distinct_values(street * len(example) + owner[first]), len(example))
    counts = np.bincount(course)
    link = np.argsort(course, kind="stable")[expand((np.cumsum(counts) - counts)[used], counts[used])]
    return Streets(shapely.simplify(shapes, step / 3), np.repeat(street, counts[used]), link)


def _headings(xy: Array, owner: Array) -> Array:
    """Return the direction in which each sample's course runs there, as a complex number of size 1."""
    steps = np.diff(xy[:, 0] + 1j * xy[:, 1]) * (owner[1:] == owner[:-1])
    around = np.append(steps, 0) + np.append(0, steps)
    return around / np.maximum(np.abs(around), 1e-9)


def _nodes(xy: Array, heading: Array, is_rail: Array, apart: float) -> Array:
    """Pick samples that are at least so far `apart` as nodes, and return each sample's nearest."""
    turn = heading * TURN_WIDTHS * apart
    points = np.column_stack(
        [xy[:, 0] - xy[:, 0].min() + 1e7 * is_rail, xy[:, 1] - xy[:, 1].min(), turn.real, turn.imag]
    )
    cell = np.zeros(len(points), np.int64)
    for axis in np.floor(points / (0.7 * apart)).astype(np.int64).T:
        cell = pair_key(cell, axis)
    options = points[np.unique(cell, return_index=True)[1]]
    rank = np.random.default_rng(0).permutation(len(options))
    pairs = cKDTree(options, balanced_tree=False).query_pairs(apart, output_type="ndarray")
    better, worse = np.where((rank[pairs[:, :1]] < rank[pairs[:, 1:]]), pairs, pairs[:, ::-1]).T
    # In each round, the options that no open neighbour outranks are picked, and their neighbours are dropped.
    is_dropped = np.zeros(len(options), bool)
    while len(better):
        is_outranked = np.zeros(len(options), bool)
        is_outranked[worse] = True
        is_dropped[worse[~is_outranked[better]]] = True
        still_open = ~is_dropped[better] & ~is_dropped[worse]
        better, worse = better[still_open], worse[still_open]
    return cKDTree(options[~is_dropped], balanced_tree=False).query(points)[1]
