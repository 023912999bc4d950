"""Cut the courses of patterns into those of their links."""

import numpy as np
import shapely

from ..base.arrays import Array, expand, following
from ..base.geodesy import Plane, centre_of
from ..base.job import Job
from ..model.network import Network

# A link is drawn straight if a stop is this far from the course, or if the course makes a detour that no vehicle would.
OFF_COURSE_METRES = 250
MOST_DETOUR, DETOUR_METRES = 5, 2000
# A stop may seem to lie this far behind the one before it, as two at one junction do.
BACKWARD_METRES = 30


def link_shapes(network: Network, courses: Array, job: Job) -> Array:
    """Return each link's course in WGS 84, given each pattern's. A link whose pattern has none is straight."""
    platforms = network.platforms
    plane = Plane(*centre_of(platforms.lon, platforms.lat))
    ends = plane.xy(platforms.lon, platforms.lat)[network.calls.platform]
    call = network.call_of_link
    shapes = shapely.linestrings(np.stack([ends[call], ends[call + 1]], axis=1))
    # Only the patterns that bring a new link are needed.
    needed = np.zeros(len(courses), bool)
    needed[network.pattern_of_call[call]] = True
    needed &= ~shapely.is_missing(courses)
    if needed.any():
        flat = np.where(needed, plane.project(np.where(needed, courses, None)), None)
        along = _distances_along(network, flat, ends, job)
        rows = np.flatnonzero(needed[network.pattern_of_call[call]])
        call = call[rows]
        cut = substrings(flat, network.pattern_of_call[call], along[call], along[call + 1])
        gaps = (shapely.distance(shapely.get_point(cut, end), shapely.get_point(shapes[rows], end)) for end in (0, -1))
        fits = np.maximum(*gaps) <= OFF_COURSE_METRES
        fits &= shapely.length(cut) <= MOST_DETOUR * shapely.length(shapes[rows]) + DETOUR_METRES
        fits &= shapely.length(cut) >= shapely.length(shapes[rows]) / 2
        shapes[rows[fits]] = cut[fits]
    return shapely.transform(shapes, plane.lon_lat)


def straight_shapes(network: Network) -> Array:
    ends = np.column_stack([network.platforms.lon, network.platforms.lat]).astype(float)
    return shapely.linestrings(np.stack([ends[network.links.start], ends[network.links.end]], axis=1))


def substrings(courses: Array, course: Array, start: Array, end: Array) -> Array:
    """Return the parts of flat courses between pairs of distances along them."""
    corners, owner = shapely.get_coordinates(courses, return_index=True)
    # All courses are laid end to end, a metre apart, so that one search finds the corners of all parts.
    steps = np.where(owner[1:] == owner[:-1], np.hypot(*np.diff(corners, axis=0).T), 1)
    along = np.append(0, np.cumsum(steps))
    offset = along[np.searchsorted(owner, course)]
    start, end = offset + start, offset + np.maximum(end, start)
    first = np.searchsorted(along, start, "right")
    sizes = np.maximum(np.searchsorted(along, end, "left") - first, 0) + 2
    distances = along.take(expand(first - 1, sizes), mode="clip")
    distances[np.cumsum(sizes) - sizes], distances[np.cumsum(sizes) - 1] = start, end
    xy = np.column_stack([np.interp(distances, along, axis) for axis in corners.T])
    return shapely.linestrings(xy, indices=np.repeat(np.arange(len(sizes)), sizes))


def _distances_along(network: Network, courses: Array, stops: Array, job: Job) -> Array:
    """Return how far along its pattern's flat course each call lies."""
    pattern, along = network.pattern_of_call, np.zeros(len(stops))
    rows = np.flatnonzero(~shapely.is_missing(courses)[pattern])

    def locate(block: Array) -> None:
        # Older GEOS warns of a corner that is repeated, and gives the right distance all the same.
        with np.errstate(invalid="ignore"):
            along[block] = shapely.line_locate_point(courses[pattern[block]], shapely.points(stops[block]))

    with job.stage(None, 0):
        job.map(locate, np.array_split(rows, job.threads))
    # On a loop, or a street that is run both ways, the nearest point can be on the wrong pass.
    backward = (following(along) < along - BACKWARD_METRES) & (following(pattern) == pattern)
    for own in np.unique(pattern[backward]):
        calls = slice(network.first_call[own], network.last_call[own] + 1)
        # The order of stops is kept only from one segment to the next, so none may be long.
        along[calls] = _in_order(shapely.get_coordinates(shapely.segmentize(courses[own], 200)), stops[calls])
    return along


def _in_order(corners: Array, stops: Array) -> Array:
    """Return distances along a course that never fall, and that keep the stops as near to it as they can be."""
    steps = np.diff(corners, axis=0)
    lengths = np.hypot(*steps.T)
    east, north = stops[:, :1] - corners[:-1, 0], stops[:, 1:] - corners[:-1, 1]
    share = np.clip((east * steps[:, 0] + north * steps[:, 1]) / np.maximum(lengths**2, 1e-9), 0, 1)
    cost = np.hypot(east - share * steps[:, 0], north - share * steps[:, 1])
    for stop in range(1, len(stops)):
        cost[stop] += np.minimum.accumulate(cost[stop - 1])
    chosen, limit = np.zeros(len(stops), int), len(lengths)
    for stop in reversed(range(len(stops))):
        chosen[stop] = cost[stop, :limit].argmin()
        limit = chosen[stop] + 1
    return (np.cumsum(lengths) - lengths)[chosen] + share[np.arange(len(stops)), chosen] * lengths[chosen]
