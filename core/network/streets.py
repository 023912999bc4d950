"""Join the links of all lines into streets, so that the lines which share one can be summed."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ..base.arrays import Array, begins_run, distinct_values, expand, following, numbered, pair_key, run_lengths
from ..base.geodesy import Plane
from ..model.network import Network

# Courses are sampled at steps of this length, or longer ones in a network that would have too many samples.
STEP_METRES, MOST_SAMPLES = 20, 400_000
# Courses within about this many steps of each other are on one street.
STREET_STEPS = 2.5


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
    xy, owner = shapely.get_coordinates(shapely.segmentize(shapely.simplify(flat, 2), step), return_index=True)
    node = _nodes(np.column_stack([xy, is_rail[example][owner] * 1e6]), STREET_STEPS * step)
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


def _nodes(points: Array, apart: float) -> Array:
    """Pick points that are at least so far `apart` as nodes, and return each point's nearest."""
    cells = np.floor((points - points.min(axis=0)) / (apart / 2)).astype(np.int64)
    options = points[
        np.unique(pair_key(pair_key(cells[:, 0], cells[:, 1]), np.sign(cells[:, 2])), return_index=True)[1]
    ]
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
