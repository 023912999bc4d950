"""The stop at which a vehicle is, from its place and the way that it is going."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import UNKNOWN, Array, Rows, begins_run, best_of_runs, look_up, numbered, pair_key
from ...ingest.positions import VEHICLE_BITS
from ...model.dataset import Dataset
from ..placing import Placer
from ..ways import CallIndex
from .tracks import Tracks

REACH_METRES, CELL_METRES = 150, 100
# A vehicle's heading is taken over this long before and after a tap, and a line's over about as far.
HEADING_SECONDS, HEADING_METRES = 25, 170
# The metres that it counts for if a vehicle leaves, or came, at a right angle to a line's way there.
LEAVING_METRES, COMING_METRES = 70, 40
# A vehicle that has moved less than this shows its heading only in part.
MOVING_METRES = 70
# A stop at which a vehicle has e times as many other taps counts as this much nearer.
BUSY_METRES = 6
# Where the vehicle was this long before a tap counts too, as if so many metres farther off.
LATE_SECONDS, LATE_METRES = 5, 10


@dataclass(frozen=True)
class Options(Rows):
    """Where a service can be boarded or left. Places and headings are complex numbers, and an unknown heading is 0."""

    service: Array
    stop: Array
    direction: Array
    place: Array
    coming: Array
    leaving: Array
    boards: Array
    alights: Array


class StopFinder:
    """A tap's service is its line. Without a line it is all lines, and for a line that the timetable lacks, all stops."""

    def __init__(self, dataset: Dataset, placer: Placer | None) -> None:
        stops, lines = dataset.stops, len(placer.network.lines) if placer else 0
        rows = np.flatnonzero(stops.is_placed & ~stops.is_cell)
        place = stops.plane.near_centre(stops.lon[rows], stops.lat[rows])
        every = np.ones(len(rows), int)
        options = [Options(every * (lines + 1), rows, every * UNKNOWN, place, 0 * place, 0 * place, every, every)]
        self._place_of_stop = np.full(len(stops), np.nan, np.complex64)
        self._place_of_stop[rows] = place
        self._service_of_route = np.full(len(dataset.routes) + 1, lines + 1)
        if placer:
            own = _on_lines(placer)
            options += [
                own,
                replace(own, service=np.full(len(own), lines), direction=np.full(len(own), UNKNOWN)),
            ]
            self._service_of_route = np.append(
                np.where(placer.line_of_route == UNKNOWN, lines + 1, placer.line_of_route), [lines]
            )
        joined = Options.joined(options)
        self._options = joined = Options(
            *(own.astype(np.complex64 if own.dtype.kind == "c" else np.int32) for own in joined.columns().values())
        )

        steps = np.arange(-2, 3) * CELL_METRES
        around = joined.place[:, None] + (steps + 1j * steps[:, None]).ravel()
        centres = (
            np.floor(around.real / CELL_METRES) + 1j * np.floor(around.imag / CELL_METRES) + 0.5 + 0.5j
        ) * CELL_METRES
        option, side = np.nonzero(np.abs(centres - joined.place[:, None]) <= REACH_METRES + 0.71 * CELL_METRES)
        cell, cells = pd.factorize(_cell(centres[option, side]))
        self._cells = pd.Index(cells)
        # pandas builds its hash table at the first search, which several threads must not make at once.
        self._cells.get_indexer(cells[:1])
        self._index = CallIndex(cell * (lines + 2) + joined.service[option], option, np.zeros(len(option)))
        self._services = lines + 2

    def service_of(self, route: Array) -> Array:
        return self._service_of_route[route]

    def metres_to_stop(self, service: Array, place: Array) -> Array:
        """Return how far each place is from a stop of its service, up to `REACH_METRES`. It is NaN for no place."""
        tap, _, metres = self._near(service, place)
        nearest, starts = np.where(np.isnan(place), np.nan, np.float32(REACH_METRES)), np.flatnonzero(begins_run(tap))
        if len(starts):
            nearest[tap.take(starts)] = np.minimum(np.minimum.reduceat(metres, starts), REACH_METRES)
        return nearest

    def stops(self, service: Array, key: Array, is_exit: Array, tracks: Tracks) -> tuple[Array, Array]:
        """Return the stop and the direction of each tap, or -1. The taps must be all those of some vehicles."""
        place, options = tracks.at(key), self._options
        tap, option, metres = self._near(service, place)
        # A rider may tap once the vehicle has left the stop, but never before it has come.
        earlier = np.abs(options.place.take(option) - tracks.at(key - LATE_SECONDS).take(tap)) + LATE_METRES
        is_open = np.where(is_exit.take(tap), options.alights.take(option), options.boards.take(option)) > 0
        cost = np.where(is_open & (metres <= REACH_METRES), np.fmin(metres, earlier), np.inf)
        # Only a stop visit lies on the very point of a stop, and it leaves no doubt.
        cost[self._place_of_stop.take(options.stop.take(option)) == place.take(tap)] -= REACH_METRES
        for seconds, heading, weight in (
            (-HEADING_SECONDS, options.coming, COMING_METRES),
            (HEADING_SECONDS, options.leaving, LEAVING_METRES),
        ):
            moved = np.nan_to_num((tracks.at(key + seconds) - place) * np.float32(np.sign(seconds)))
            moved = (moved / np.maximum(np.abs(moved), MOVING_METRES)).take(tap)
            own = heading.take(option)
            cost += weight * (np.abs(moved) * np.abs(own) - (moved * own.conj()).real)
        best = best_of_runs(tap, -cost)
        use = numbered(pair_key(key.take(tap) >> VEHICLE_BITS, options.stop.take(option)))[0]
        others = np.bincount(use.take(best), minlength=len(use)).take(use)
        others[best] -= 1
        best = best_of_runs(tap, BUSY_METRES * np.log1p(others) - cost)
        best = best[np.isfinite(cost.take(best))]
        found = np.full(len(key), UNKNOWN)
        found[tap.take(best)] = option.take(best)
        return look_up(options.stop, found), look_up(options.direction, found)

    def _near(self, service: Array, place: Array) -> tuple[Array, Array, Array]:
        cell = self._cells.get_indexer(_cell(np.nan_to_num(place, nan=1e8)))
        tap, rows = self._index.rows(
            self._index.entry(np.where(cell == UNKNOWN, UNKNOWN, cell * self._services + service))
        )
        option = self._index.call.take(rows)
        return tap, option, np.abs(self._options.place.take(option) - place.take(tap))


def _on_lines(placer: Placer) -> Options:
    """One option for each way in which a line comes to a stop, and leaves it.

    Its place is where the line's course passes the stop, since that is where a vehicle stands.
    """
    network, plane = placer.network, placer.dataset.stops.plane
    leaving, coming = network.link_of_call, np.roll(network.link_of_call, 1)
    boards, alights = network.calls.boards, network.calls.alights
    call = np.flatnonzero((boards | alights) & (placer.stop_of_call != UNKNOWN))
    ways = (leaving.astype(np.int64) * (len(network.links) + 1) + coming) * 4 + 2 * boards + alights
    call = call[np.unique(ways[call], return_index=True)[1]]

    def flat(lon_lat: Array) -> Array:
        place = plane.near_centre(*lon_lat.T)
        return np.column_stack([place.real, place.imag])

    def heading(links: Array, start: float, end: float) -> Array:
        before, after = (
            shapely.get_coordinates(shapely.line_interpolate_point(shapes, at)) @ np.array([1, 1j])
            for at in (start, end)
        )
        return np.append((after - before) / np.maximum(np.abs(after - before), 1), 0)[links]

    shapes = shapely.transform(network.shapes, flat)
    pattern = network.patterns.take(network.pattern_of_call[call])
    starts, ends = (shapely.get_coordinates(shapely.get_point(shapes, at)) @ np.array([1, 1j]) for at in (0, -1))
    return Options(
        placer.namesakes.main_of_line[pattern.line],
        placer.stop_of_call[call],
        pattern.direction,
        np.where(leaving[call] == UNKNOWN, ends[coming[call]], starts[leaving[call]]),
        heading(coming[call], -HEADING_METRES, -0.01),
        heading(leaving[call], 0, HEADING_METRES),
        boards[call],
        alights[call],
    )


def _cell(place: Array) -> Array:
    east, north = (np.floor(axis / CELL_METRES).astype(np.int64) for axis in (place.real, place.imag))
    return (east << 24) + north
