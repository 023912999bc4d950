"""The legs from which lines are worked out, and the network that is built of those lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ...base.arrays import NO_TIME, UNKNOWN, Array, Rows, begins_run, distinct_values, look_up, stable_order
from ...base.job import Job
from ...model.dataset import Dataset
from ...model.legs import GATED_MODES, Inference, Legs
from ...model.network import Calls, Changes, Fit, Lines, Network, Patterns, Platforms, StopTimes, Trips
from ..namesakes import with_mode
from ..shapes import link_shapes

T = TypeVar("T")

# The speeds at which vehicles are taken to run, where no timetable says.
ROAD_KMH, RAIL_KMH = 18, 33
# A stop of a line is published, so it must have been used by this many cards even where MIN_CARDS is lower.
FEWEST_CARDS = 5


@dataclass(frozen=True)
class LineRides(Rows):
    """Some legs of one line. `end` is a recorded or well inferred exit, or -1, and `seconds` a recorded duration, or -1."""

    card: Array
    start: Array
    end: Array
    is_recorded: Array
    seconds: Array
    is_gated: Array
    mode: Array

    def by_mode(self, dataset: Dataset) -> dict[str, LineRides]:
        """Split the rides if their name stands for lines of several modes, and return them by mode, the most first.

        Modes that mostly board at the same stops, as a bus and its express do, are one line.
        """
        words, rides = dataset.vocabulary("mode"), np.bincount(self.mode[self.mode != UNKNOWN])
        lines: dict[str, Array] = {}
        for mode in np.argsort(-rides, kind="stable")[: np.count_nonzero(rides)]:
            own = self.mode == mode
            alike = (word for word, rows in lines.items() if np.isin(self.start[own], self.start[rows]).mean() > 0.5)
            word = next(alike, words[mode])
            lines[word] = lines.get(word, False) | own
        return {word: self.take(rows) for word, rows in lines.items()} if len(lines) > 1 else {"": self}

    def uses(self, where: Array | slice = slice(None)) -> pd.Series:
        """Count the distinct cards that were recorded at each stop, on some of the rides."""
        ended = np.where(self.is_recorded, self.end, UNKNOWN)[where]
        stop, card = np.append(self.start[where], ended), np.tile(self.card[where], 2)
        stops, cards = np.unique(
            distinct_values((stop.astype(np.int64) << 32 | card)[stop != UNKNOWN]) >> 32, return_counts=True
        )
        return pd.Series(cards, stops)

    def ends_among(self, stops: Array) -> tuple[Array, Array]:
        """Return the position of each ride's start and end among some stops, or -1."""
        position = np.full(max(own.max(initial=0) for own in (stops, self.start, self.end)) + 2, UNKNOWN)
        position[stops] = np.arange(len(stops))
        return position.take(self.start), position.take(self.end)


class Run(NamedTuple):
    """One pattern: its platforms in order, and its course in WGS 84 if that is known."""

    direction: int
    platforms: Array
    course: object = None


class DerivedLine(NamedTuple):
    """`mode` is empty unless the records use `name` for lines of several modes."""

    name: str
    mode: str
    is_rail: bool
    runs: list[Run]


def fewest_cards(dataset: Dataset) -> int:
    return max(dataset.settings.min_cards, FEWEST_CARDS if dataset.settings.min_cards > 1 else 1)


def for_each_line(
    work: Callable[[int, LineRides], T], routes: Sequence[int], legs: Legs, dataset: Dataset, job: Job
) -> list[T]:
    """Call `work` with each route's code and its legs from known places."""
    stops = dataset.stops
    legs = legs.take((legs.route != UNKNOWN) & (stops.group_of(legs.board_stop) != UNKNOWN))
    is_sure = (stops.group_of(legs.alight_stop) != UNKNOWN) & (legs.inferred < Inference.NEXT_DAY)
    is_recorded = is_sure & (legs.inferred == Inference.NONE)
    is_timed = is_recorded & (legs.alight_time != NO_TIME) & dataset.times_rides
    rides = LineRides(
        legs.card,
        legs.board_stop,
        np.where(is_sure, legs.alight_stop, UNKNOWN),
        is_recorded,
        np.where(is_timed, legs.alight_time - legs.board_time, UNKNOWN).astype(np.int32),
        look_up(np.isin(dataset.vocabulary("mode"), GATED_MODES), legs.mode, False),
        legs.mode,
    )
    order = stable_order(legs.route)
    edges = np.searchsorted(legs.route[order], np.arange(len(dataset.routes) + 1))
    return job.map(lambda route: work(route, rides.take(order[edges[route] : edges[route + 1]])), routes)


def both_ways(order: Array, rides: LineRides, position: pd.Series, fewest: int) -> list[Array]:
    """Split a line's stops into those of each direction, each in its order of travel.

    Where the two sides of a street have their own stops, each stop belongs to the direction that its riders take.
    """
    start, end = (np.append(position, np.nan).take(own) for own in rides.ends_among(position.index.to_numpy()))
    heading = np.sign(end - start)
    forward, backward = (rides.uses(heading == sign).reindex(order, fill_value=0).to_numpy() for sign in (1, -1))
    most, least = np.maximum(forward, backward), np.minimum(forward, backward)
    if not most.any() or least.sum() > 0.25 * most.sum():
        return [order, order[::-1]]
    is_shared = (least >= np.maximum(fewest, most / 4)) | (most == 0)
    ways = []
    for sign, is_own in ((1, forward == most), (-1, backward > forward)):
        # With entries only, a direction is seen no farther than its last boarding. It runs on to its inferred exits.
        exits = replace(rides, start=rides.end).uses((heading == sign) & ~rides.is_recorded)
        ahead = np.cumsum((is_own & (most > 0))[::-sign])[::-sign]
        is_beyond = (ahead == 0) & ahead.any()
        is_reached = exits.reindex(order, fill_value=0).to_numpy() >= fewest
        ways.append(order[is_shared | is_own | (is_beyond & is_reached)][::sign])
    return ways


def network_of(source: str, platforms: Platforms, lines: Sequence[DerivedLine], job: Job) -> Network | None:
    """Build a network with one trip for each pattern, which runs on no day and serves only for its running times."""
    lines, namesakes = _named_apart(
        [own._replace(runs=[run for run in own.runs if len(run.platforms) > 1]) for own in lines]
    )
    if not lines:
        return None
    runs = [run for line in lines for run in line.runs]
    sizes = np.array([len(run.platforms) for run in runs])
    patterns = Patterns(
        np.repeat(np.arange(len(lines), dtype=np.int32), [len(line.runs) for line in lines]),
        np.array([run.direction for run in runs], np.int8),
        sizes,
    )
    used, platform = np.unique(np.concatenate([run.platforms for run in runs]), return_inverse=True)
    opens = begins_run(np.repeat(np.arange(len(runs)), sizes))
    named = Lines(
        np.array([line.name for line in lines], object),
        np.full(len(lines), "", object),
        np.array([line.is_rail for line in lines]),
    )
    network = Network(
        source,
        replace(platforms.take(used), station=np.arange(len(used), dtype=np.int32)),
        named,
        patterns,
        Calls(platform.astype(np.int32), ~np.roll(opens, -1), ~opens),
        Trips(np.full(len(runs), "", object), np.arange(len(runs), dtype=np.int32), np.zeros(len(runs), np.int32)),
        StopTimes(platform, platform),
        Changes(*np.zeros((3, 0), np.int32)),
        fit=Fit(namesakes=namesakes),
    )
    courses = np.empty(len(runs), object)
    courses[:] = [run.course for run in runs]
    network = replace(network, shapes=link_shapes(network, courses, job))
    metres = network.call_metres - np.repeat(network.call_metres[network.first_call], sizes)
    seconds = (3.6 * metres / np.repeat(np.where(named.is_rail, RAIL_KMH, ROAD_KMH)[patterns.line], sizes)).astype(
        np.int32
    )
    return replace(network, times=StopTimes(seconds, seconds))


def _named_apart(lines: Sequence[DerivedLine]) -> tuple[list[DerivedLine], dict[str, dict[str, str]]]:
    """Return the lines that have runs, of which the first of each name keeps it, and what `Fit.namesakes` holds."""
    kept: dict[str, DerivedLine] = {}
    namesakes: dict[str, dict[str, str]] = {}
    for line in lines:
        name = with_mode(line.name, line.mode) if line.name in kept else line.name
        if line.runs:
            kept[name] = line._replace(name=name)
        if line.mode:
            namesakes.setdefault(line.name, {})[line.mode] = name if line.runs else ""
    return list(kept.values()), {name: by_mode for name, by_mode in namesakes.items() if name in kept}


def platforms_of(dataset: Dataset) -> Platforms:
    stops = dataset.stops
    return Platforms(stops.stop_id, stops.name, stops.lon, stops.lat, np.arange(len(stops)))
