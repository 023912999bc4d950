"""Make a network from a layer of lines, with the stops that the records show on each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from ...base.arrays import UNKNOWN, Array, begins_run, following
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...ingest.layers import Features
from ...ingest.text.delimited import describe_columns, tidy_ids
from ...model.dataset import Dataset
from ...model.legs import Legs
from ...model.network import LAYER, Network, Platforms
from ...model.stops import Stops
from ..namesakes import with_mode
from ..naming import FITTING_SHARE, lines_named
from ..nearby import SAME_CITY_METRES
from .evidence import (
    FEWEST_CARDS,
    DerivedLine,
    LineRides,
    Run,
    both_ways,
    fewest_cards,
    for_each_line,
    network_of,
    platforms_of,
)

# A line's features become points this far apart, and points of different parts are joined if they are this close.
STEP_METRES, JOIN_METRES, GAP_METRES = 60, 90, 500
# A part of a line is a branch if it leads this far from the rest.
BRANCH_METRES = 1000
ON_LINE_METRES = 300
# Where a line has no known stop for a while, a mark at this spacing stands in for one.
MARK_METRES, STOPLESS_METRES = 400, 600


@dataclass(frozen=True)
class LineLayer:
    features: Features
    id_field: str = ""

    def near(self, stops: Stops) -> Array:
        """Return the features on the stops' plane, or refuse them if none is a line near a stop."""
        shapes = stops.plane.project(self.features.geometry)
        length = shapely.length(shapes)
        shapes[(shapely.get_dimensions(shapes) != 1) | ~np.isfinite(length) | (length == 0)] = None
        reach = shapely.buffer(shapely.envelope(shapes), SAME_CITY_METRES, quad_segs=1)
        if not shapely.STRtree(shapely.points(stops.xy[stops.is_placed])).query(reach).size:
            raise InputError(
                f"{self.features.source} holds no lines near the stops. Give the line layer of the records' city as "
                "LINES, and check its CRS."
            )
        return shapes


def network_from_layer(layer: LineLayer, legs: Legs, dataset: Dataset, job: Job) -> Network | None:
    stops = dataset.stops
    shapes = layer.near(stops)
    route_of_feature = _routes(layer, shapes, legs, dataset, job)

    def trees_of(route: int, rides: LineRides) -> list[tuple[str, str, LineRides, _Tree | None]]:
        by_mode, own = rides.by_mode(dataset), shapes[route_of_feature == route]
        owner = _owners(own, list(by_mode.values()), dataset)
        return [
            (dataset.routes[route], mode, part, _Tree.of(own[owner == at]) if at in owner else None)
            for at, (mode, part) in enumerate(by_mode.items())
        ]

    routes = np.unique(route_of_feature[route_of_feature != UNKNOWN]).tolist()
    drawn = [line for own in for_each_line(trees_of, routes, legs, dataset, job) for line in own]
    # A station belongs to every rail line that passes it, though its gates may bear only one line's name.
    uses = LineRides.joined([rides.take(rides.is_gated) for _, _, rides, _ in drawn]).uses()
    stations = uses.index[uses >= fewest_cards(dataset)].to_numpy(int)

    lines, platforms = [], [platforms_of(dataset)]
    for name, mode, rides, tree in drawn:
        job.check()
        is_rail, uses = rides.is_gated.sum() > len(rides) / 2, rides.uses()
        if not tree:
            lines.append(DerivedLine(name, mode, is_rail, []))
            continue
        own = stations if is_rail else uses.index[uses >= fewest_cards(dataset)].to_numpy(int)
        runs, marks = _runs(tree, own[~stops.is_cell[own]], is_rail, rides, dataset, sum(map(len, platforms)))
        names = np.array([f"km {metres / 1000:.1f}" for metres in tree.metres[marks]], object)
        ids = f"{with_mode(name, mode) if mode else name}/" + np.arange(1, len(marks) + 1).astype(str).astype(object)
        lon, lat = stops.plane.lon_lat(tree.xy[marks]).T
        platforms.append(Platforms(ids, names, lon, lat, marks))
        lines.append(DerivedLine(name, mode, is_rail, runs))
    return network_of(LAYER, Platforms.joined(platforms), lines, job)


def _owners(shapes: Array, lines: list[LineRides], dataset: Dataset) -> Array:
    """Return the line that each feature shows, among those of one name: the one of whose stops it passes most."""
    if len(lines) == 1:
        return np.zeros(len(shapes), int)
    shares = np.zeros((len(lines), len(shapes)))
    for share, rides in zip(shares, lines, strict=True):
        uses = rides.uses()
        # A few legs with a wrong mode must not take a line's course from it.
        if len(stops := uses.index[uses >= FEWEST_CARDS]) > 1:
            points = shapely.points(dataset.stops.xy[stops])
            share[:] = (shapely.distance(shapes, points[:, None]) <= ON_LINE_METRES).mean(axis=0)
    return shares.argmax(axis=0)


def _routes(layer: LineLayer, shapes: Array, legs: Legs, dataset: Dataset, job: Job) -> Array:
    """Return each feature's line in the records, by the field under which most legs board on their own line."""
    features, stops = layer.features, dataset.stops
    pairs = pd.DataFrame({"route": legs.route, "stop": legs.board_stop})[stops.group_of(legs.board_stop) != UNKNOWN]
    pairs = pairs.value_counts(sort=False).reset_index(name="legs").sort_values(["route", "stop"])
    pairs = pairs[:: len(pairs) // 20_000 + 1]
    best, chosen = (0.0, 0, 0.0), ("", np.zeros(0, int))
    for field in [features.field_named(layer.id_field, "LINES_ID_FIELD")] if layer.id_field else features.fields:
        route = lines_named(np.array(tidy_ids(features.fields[field]), object), dataset.routes)
        route = np.where(shapely.is_missing(shapes), UNKNOWN, route)
        both = pairs.reset_index().merge(pd.DataFrame({"route": route, "shape": shapes})[route != UNKNOWN])
        near = shapely.distance(both["shape"].to_numpy(), shapely.points(stops.xy[both["stop"]])) <= ON_LINE_METRES
        fitting, named = (own.drop_duplicates("index")["legs"].sum() for own in (both[near], both))
        # A field of row numbers can fit as many legs by chance, with only one feature of each line.
        score = fitting, np.count_nonzero(route != UNKNOWN), named
        if fitting and score > best and (layer.id_field or fitting >= FITTING_SHARE * named):
            best, chosen = score, (field, route)
    if not chosen[0]:
        raise InputError(
            f"No field of {features.source} names the records' lines where their riders board: "
            f"{describe_columns(features.fields.columns)}. The records have "
            + (f"names such as {', '.join(dataset.routes[:4])}. " if dataset.routes else "no lines. ")
            + "Add a field with those names, and give it as LINES_ID_FIELD."
        )
    if not layer.id_field:
        why = say("By {best}, {share:.0%} of legs board near their line.", best=chosen[0], share=best[0] / best[2])
        job.guess(say("The lines' names in {source}", source=features.source), chosen[0], why, "LINES_ID_FIELD")
    return chosen[1]


@dataclass(frozen=True)
class _Tree:
    """A line as a trunk with branches, however it was drawn: in pieces, once for each direction, or out and back.

    `paths` lists the points from end to end, the trunk's first. `metres` is each point's distance from the trunk's start.
    """

    xy: Array
    metres: Array
    before: Array
    paths: list[Array]

    @staticmethod
    def of(shapes: Array) -> "_Tree":
        parts = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.get_parts(shapes))))
        xy, part = shapely.get_coordinates(
            shapely.segmentize(shapely.simplify(parts, 3), STEP_METRES), return_index=True
        )
        longest = shapely.length(parts).argmax()
        if _is_loop(parts[longest], xy):
            xy = xy[part == longest]
            xy = xy if (xy[0] == xy[-1]).all() else np.vstack([xy, xy[:1]])
            metres = np.append(0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T)))[:-1]
            return _Tree(xy[:-1], metres, np.arange(len(metres)) - 1, [np.arange(len(xy)) % len(metres)])
        graph = _graph(xy, part)

        def reached(*sources: int) -> tuple[Array, Array]:
            cost, before, _ = dijkstra(graph, False, np.array(sources), return_predecessors=True, min_only=True)
            return np.where(np.isfinite(cost), cost, -1), before

        root = reached(int(np.argmax(part == longest)))[0].argmax()
        before, metres, leaves = np.full(len(xy), UNKNOWN), np.full(len(xy), np.nan), list[int]()
        metres[root] = 0
        while True:
            on_tree = np.flatnonzero(np.isfinite(metres))
            cost, leads = reached(*on_tree)
            away = np.where(cost < 0, 0, cKDTree(xy[on_tree]).query(xy)[0])
            if leaves and away.max() < BRANCH_METRES:
                break
            leaves.append(int(np.argmax(cost * (away >= BRANCH_METRES) if leaves else cost)))
            path = _path_to(leaves[-1], leads)
            before[path[1:]] = path[:-1]
            metres[path[1:]] = metres[path[0]] + np.cumsum(np.hypot(*np.diff(xy[path], axis=0).T))
        paths = [_path_to(leaf, before) for leaf in leaves]
        for branch in paths[1 : len(leaves)]:
            shared = np.isin(paths[0], branch).sum()
            paths.append(np.append(branch[: shared - 1 : -1], paths[0][shared - 1 :]))
        return _Tree(xy, metres, before, paths)


def _is_loop(course: shapely.LineString, xy: Array) -> bool:
    """Whether a course ends about where it began, and passes all of a line's points, as when both ways round are drawn.

    It must also enclose ground. Otherwise it is one street, drawn out and back.
    """
    gap = shapely.distance(*shapely.get_point(course, [0, -1]))
    if gap > min(ON_LINE_METRES, course.length / 10):
        return False
    street = shapely.buffer(course, ON_LINE_METRES)
    return bool(street.area > 1.5 * ON_LINE_METRES * course.length and shapely.contains_xy(street, *xy.T).all())


def _graph(xy: Array, part: Array) -> csr_matrix:
    """Join each point to the next, and at a higher cost to those near it. The ends of parts reach across wider gaps."""
    tree, along = cKDTree(xy), np.flatnonzero(part == following(part))
    ends = np.flatnonzero(begins_run(part) | (part != following(part)))
    gaps = cKDTree(xy[ends]).sparse_distance_matrix(tree, GAP_METRES, output_type="ndarray")
    pairs = np.vstack(
        [
            np.column_stack([along, along + 1]),
            tree.query_pairs(JOIN_METRES, output_type="ndarray"),
            np.column_stack([ends[gaps["i"]], gaps["j"]]),
        ]
    )
    first = np.unique(pairs[:, 0] * len(xy) + pairs[:, 1], return_index=True)[1]
    start, end = pairs[first].T.astype(np.int32)
    cost = (np.hypot(*(xy[start] - xy[end]).T) + 0.01) * np.where(first < len(along), 1, 5)
    return csr_matrix((cost, (start, end)), (len(xy),) * 2)


def _path_to(point: int, before: Array) -> Array:
    path = [point]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return np.array(path[::-1])


def _runs(
    tree: _Tree, stops: Array, is_rail: bool, rides: LineRides, dataset: Dataset, first_mark: int
) -> tuple[list[Run], Array]:
    """Return a line's patterns, and the points that got marks. Those are numbered as platforms from `first_mark`."""
    plane, on_tree = dataset.stops.plane, np.flatnonzero(np.isfinite(tree.metres))
    away, nearest = cKDTree(tree.xy[on_tree]).query(dataset.stops.xy[stops].reshape(-1, 2))
    stops, point = stops[away <= ON_LINE_METRES], on_tree[nearest[away <= ON_LINE_METRES]]
    is_mark = tree.metres // MARK_METRES != tree.metres[tree.before] // MARK_METRES
    is_mark[[end for path in tree.paths for end in path[[0, -1]]]] = True
    marks = on_tree[is_mark[on_tree]]
    marks = marks[np.argsort(tree.metres[marks], kind="stable")]
    if len(stops) > 1:
        marks = marks[(cKDTree(tree.xy[point]).query(tree.xy[marks])[0] > STOPLESS_METRES) & (not is_rail)]
    platform, point = np.append(stops, first_mark + np.arange(len(marks))), np.append(point, marks)
    xy, runs = np.vstack([dataset.stops.xy[stops], tree.xy[marks]]), []
    for path in (own for own in tree.paths if len(own) > 1):
        course, rows = shapely.linestrings(tree.xy[path]), np.flatnonzero(np.isin(point, path))
        position = pd.Series(shapely.line_locate_point(course, shapely.points(xy[rows])), platform[rows]).sort_values(
            kind="stable"
        )
        order = position.index.to_numpy()
        if path[0] == path[-1]:
            orders = [np.append(order, order[:1]), np.append(order[:1], order[::-1])]
        else:
            # A station serves both directions, whichever way those go who enter by this line's gates.
            orders = [order, order[::-1]] if is_rail else both_ways(order, rides, position, fewest_cards(dataset))
        course = shapely.transform(course, plane.lon_lat)
        runs += [Run(0, orders[0], course), Run(1, orders[1], shapely.reverse(course))]
    return sorted(runs, key=lambda run: run.direction), marks
