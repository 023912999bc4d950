"""Give a feed's routes the names by which the records know them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..base.arrays import UNKNOWN, Array, distinct_values, look_up
from ..base.job import Job
from ..base.messages import say
from ..ingest.stops.stopfields import loose
from ..model.dataset import Dataset
from ..model.legs import Legs
from ..model.network import Network
from .feeds.reading import NAME_FIELDS, Feed
from .namesakes import kept_apart
from .nearby import AT_A_STOP_METRES, SAME_CITY_METRES

# A name is a line's own if this share of the legs that bear it board on that line. Numbers match by chance.
FITTING_SHARE = 0.5
# A line's code times this is a fourth coordinate, so that a search never finds another line's stops.
APART = 1e8


def lines_named(names: Array, routes: Sequence[str]) -> Array:
    """Return the records' line that each name spells, exactly or else without case and leading zeros, or -1."""

    def plain(name: str) -> str:
        return loose(name).lstrip("0") or name

    code = pd.Series(np.arange(len(routes)), pd.Index(routes, dtype=object))
    by_plain = code.set_axis(code.index.map(plain))
    spelled = pd.Series(names, dtype=object)
    loosely = spelled.map(plain).map(by_plain[~by_plain.index.duplicated(keep=False)])
    exactly = spelled.map(code)
    return exactly.fillna(loosely.mask(loosely.isin(exactly))).fillna(UNKNOWN).to_numpy(int)


def renamed(feeds: Sequence[Feed], names: Array) -> list[Feed]:
    """Return the feeds with other names for their routes, which are listed one feed after another."""
    parts = np.split(names, np.cumsum([len(feed.names) for feed in feeds])[:-1])
    return [
        replace(feed, network=replace(feed.network, lines=replace(feed.network.lines, name=own)))
        for feed, own in zip(feeds, parts, strict=True)
    ]


def named_as_recorded(
    feeds: Sequence[Feed], dataset: Dataset, sample: Legs, job: Job
) -> tuple[list[Feed], dict[str, dict[str, str]]]:
    """Return the feeds with their routes named as the records name them, and what `Fit.namesakes` holds."""
    routes = pd.concat(_routes(feeds, dataset, sample, job), ignore_index=True)
    name, mode = routes["name"].to_numpy(object), routes["mode"].to_numpy(object)
    # Taps without stops are a bus's, and riders who name no line are a metro's.
    is_favoured = routes["is_rail"] != routes["is_recorded"]
    routes["line"], used = name, routes["has_trips"].to_numpy()
    routes.loc[used, "line"] = kept_apart(name[used], mode[used], is_favoured[used], routes["legs"][used])
    shared = routes[used & routes["is_recorded"] & routes["name"].isin(name[routes["line"] != name])]
    namesakes = {own: dict(zip(rows["mode"], rows["line"], strict=True)) for own, rows in shared.groupby("name")}
    return renamed(feeds, routes["line"].to_numpy(object)), namesakes


class _Boardings:
    """The distinct pairs of a line's name and a boarding stop in the records, with the `legs` of each."""

    def __init__(self, dataset: Dataset, sample: Legs) -> None:
        sample = sample.take((sample.route != UNKNOWN) & (dataset.stops.group_of(sample.board_stop) != UNKNOWN))
        keys = sample.route.astype(np.int64) * len(dataset.stops) + sample.board_stop
        pairs, self.legs = np.unique(keys, return_counts=True)
        self.route, stop = np.divmod(pairs, len(dataset.stops))
        self._points = np.column_stack([dataset.stops.points[stop], self.route * APART])

    def line_at(self, network: Network, route_of_line: Array) -> Array:
        """For each pair, the line of that name that stops nearest, or -1 if none stops there."""
        line, points = _stops_by_name(network, route_of_line)
        nearest = cKDTree(points).query(self._points, distance_upper_bound=AT_A_STOP_METRES)[1]
        return np.append(line, [UNKNOWN])[nearest]

    def is_near(self, network: Network, route_of_line: Array) -> Array:
        """Whether each line comes near any stop at which legs of its name begin."""
        line, points = _stops_by_name(network, route_of_line)
        metres = cKDTree(self._points).query(points, distance_upper_bound=SAME_CITY_METRES)[0]
        return np.bincount(line, np.isfinite(metres), len(network.lines)) > 0


def _stops_by_name(network: Network, route_of_line: Array) -> tuple[Array, Array]:
    line = network.patterns.line[network.pattern_of_call].astype(np.int64)
    keys = (line * len(network.platforms) + network.station_of_call)[route_of_line[line] != UNKNOWN]
    line, station = np.divmod(distinct_values(keys), len(network.platforms))
    return line, np.column_stack([network.points[station], route_of_line[line] * APART])


def _routes(feeds: Sequence[Feed], dataset: Dataset, sample: Legs, job: Job) -> list[pd.DataFrame]:
    """Describe each feed's routes. They are named by the field under which most legs board at a stop of their line."""
    boardings, chosen = _Boardings(dataset, sample), []
    route, legs, routes = boardings.route, boardings.legs, len(dataset.routes)
    for feed in feeds:
        readings = {field: lines_named(feed.names[field].to_numpy(), dataset.routes) for field in NAME_FIELDS}
        at = {field: boardings.line_at(feed.network, own) for field, own in readings.items()}
        best = max(NAME_FIELDS, key=lambda field: (legs @ (at[field] != UNKNOWN), np.sum(readings[field] != UNKNOWN)))
        chosen.append((best, readings[best], at[best]))
    of_route, fits_any = np.bincount(route, legs, routes), np.any([at != UNKNOWN for *_, at in chosen], axis=0)
    is_own = np.bincount(route, legs * fits_any, routes) >= FITTING_SHARE * of_route

    described = []
    for feed, (field, route_of_line, line) in zip(feeds, chosen, strict=True):
        lines, fit = feed.network.lines, line != UNKNOWN
        accepted = look_up(is_own & ((np.bincount(route, fit, routes) > 0) | (of_route == 0)), route_of_line, False)
        # A region's feed has a line 1 in every town.
        accepted &= boardings.is_near(feed.network, route_of_line) | look_up(of_route == 0, route_of_line, False)
        others = np.where(np.isin(lines.name, dataset.routes), lines.name + f" in {feed.name}", lines.name)
        columns = {
            "name": np.where(accepted, look_up(dataset.vocabulary("route"), route_of_line, ""), others),
            "mode": feed.modes,
            "is_rail": lines.is_rail,
            "is_recorded": accepted,
            "has_trips": np.isin(np.arange(len(lines)), feed.network.patterns.line),
            "legs": np.bincount(line[fit], legs[fit], len(lines)),
        }
        described.append(pd.DataFrame(columns))
        if (route_of_line != UNKNOWN).any():
            share = legs @ fit / max(seen := legs @ np.isin(route, route_of_line), 1)
            job.guess(
                say("The lines' names in the feed")
                if len(feeds) == 1
                else say("The lines' names in {feed}", feed=feed.name),
                field if accepted.any() else say("Other lines than the records', so the feed's lines were not used"),
                say("By {best}, {share:.0%} of legs board at a stop of their line.", best=field, share=share)
                if seen
                else say("It names the most of the records' lines. No tap has a stop of its own to check that by."),
                say(say('"route" in a format file')),
            )
    return described
