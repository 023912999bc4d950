"""The made-up city's timetable, and how its riders get about."""

import numpy as np

from ..base.arrays import UNKNOWN, Array, begins_run, expand, run_lengths
from ..base.partitions import Columns, concatenate, take
from ..model.legs import HOUR
from ..model.network import TIMETABLE, Calls, Changes, Lines, Network, Patterns, Platforms, StopTimes, Trips
from .grid import BLOCK_METRES, EAST_WEST, METRO, NORTH_SOUTH, Grid, is_metro
from .town import LandUse
from .travel import Month
from .vehicles import Vehicles

# For a street's bus, its express and the metro.
METRES_PER_SECOND = np.array([5.0, 6.0, 9.5])
HEADWAY_MINUTES = np.array([15, 20, 8])
# Half as many run at night, and twice as many in the peaks of working days.
NIGHT_HOURS, PEAK_HOURS = (24, 29), ((6.5, 9.5), (16, 19))
EVERY_DAY, WORKING_DAYS = 0, 1
GATE_SECONDS = 40


class GridTown:
    def __init__(self, grid: Grid, land: LandUse, month: Month, rng: np.random.Generator) -> None:
        self.grid, self.land, self.platform_of_place = grid, land, 3 * np.arange(len(grid.row))
        self.network, self._call_at = _timetable(grid, month, rng)
        self.vehicles = Vehicles(self.network)

    def destinations(self, origin: Array, appeal: Array, reach: Array, rng: np.random.Generator) -> Array:
        """A junction for each origin, at least two blocks off. People like near places, and those without a transfer."""
        grid = self.grid
        options = rng.choice(len(appeal), (4, len(origin)), p=appeal)
        column, row = grid.column[options], grid.row[options]
        direct = rng.random(len(origin)) < 0.5
        along_row = np.abs(column - grid.column[origin]) > np.abs(row - grid.row[origin])
        column = np.where(direct & ~along_row, grid.column[origin], column)
        row = np.where(direct & along_row, grid.row[origin], row)
        options = grid.junction(column, row)
        blocks = np.hypot(column - grid.column[origin], row - grid.row[origin])
        liking = rng.gumbel(size=options.shape) - blocks / (reach * min(grid.radius, 25))
        liking[(blocks < 2) | (options == UNKNOWN)] = -np.inf
        chosen = options[liking.argmax(axis=0), np.arange(len(origin))]
        again = np.flatnonzero(np.isinf(liking.max(axis=0)))
        if len(again):
            chosen[again] = self.destinations(origin[again], appeal, reach[again], rng)
        return chosen

    def beside(self, place: Array, rng: np.random.Generator) -> Array:
        east, north = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])[rng.integers(0, 4, len(place))].T
        beside = self.grid.junction(self.grid.column[place] + east, self.grid.row[place] + north)
        return np.where(beside == UNKNOWN, place, beside)

    def ride(self, trips: Columns, way: Array, rng: np.random.Generator) -> tuple[Columns, Columns]:
        grid, origin, destination = self.grid, trips["origin"], trips["destination"]
        # The way back turns at the same corner as the way there.
        near, far = np.minimum(origin, destination), np.maximum(origin, destination)
        corners = [grid.junction(grid.column[one], grid.row[other]) for one, other in ((near, far), (far, near))]
        corner = np.where((corners[0] == UNKNOWN) | ((way % 2 == 1) & (corners[1] != UNKNOWN)), corners[1], corners[0])
        corner = np.where((corner == origin) | (corner == destination), destination, corner)
        # Riders know the timetable, and take the vehicle that is nearest to their hour.
        first = self._leg(np.arange(len(origin)), origin, corner, way // 2, trips["time"] - 240)
        changes = np.flatnonzero(corner != destination)
        ready = first["alight_time"][changes] + rng.integers(45, 120, len(changes))
        second = self._leg(changes, corner[changes], destination[changes], way[changes] // 2, ready)
        legs = concatenate([first, second])
        legs = take(legs, ~np.isin(legs["trip"], legs["trip"][~legs.pop("comes")]))
        return legs, {"leg": np.arange(len(legs["trip"])), "first": legs.pop("first"), "last": legs.pop("last")}

    def _leg(self, trip: Array, origin: Array, destination: Array, bus_service: Array, time: Array) -> Columns:
        grid, network = self.grid, self.network
        axis = np.where(grid.row[origin] == grid.row[destination], EAST_WEST, NORTH_SOUTH)
        street = np.where(axis == EAST_WEST, grid.row[origin], grid.column[origin])
        by_metro = is_metro(street) & grid.has_station[origin] & grid.has_station[destination]
        service = np.where(by_metro, METRO, bus_service)
        # Junctions are numbered upward along every street.
        backward = (destination < origin).astype(int)
        first, last = (self._call_at[axis, service, backward, junction] for junction in (origin, destination))
        boards, alights, comes, ridden = self.vehicles.catch(first, last, time)
        # The metro's gates record when a rider enters, and not when the train leaves.
        boards = np.where(by_metro, time - GATE_SECONDS, boards)
        line, platform = network.patterns.line[network.pattern_of_call[first]], network.calls.platform
        ends = {
            "board_stop": platform[first],
            "alight_stop": platform[last],
            "board_time": boards,
            "alight_time": alights,
        }
        return {"trip": trip, "route": line, **ends, "first": first, "last": last, "comes": comes, "ridden": ridden}


def _timetable(grid: Grid, month: Month, rng: np.random.Generator) -> tuple[Network, Array]:
    """Return the network, and the call at each junction by axis, service and direction."""
    axis, service, backward, junction = (own.ravel() for own in np.indices((2, 3, 2, len(grid.row))))
    street = np.where(axis == EAST_WEST, grid.row[junction], grid.column[junction])
    route = grid.route_code(axis, street, service)
    order = np.lexsort([junction * (1 - 2 * backward), backward, route])
    order = order[((service != METRO) | (is_metro(street) & grid.has_station[junction]))[order]]
    sizes = run_lengths(np.flatnonzero(begins_run(route[order], backward[order])), len(order))
    order, sizes = order[np.repeat(sizes > 1, sizes)], sizes[sizes > 1]
    call_at = np.full((2, 3, 2, len(grid.row)), UNKNOWN)
    call_at.flat[order] = np.arange(len(order))

    axis, service, backward, junction, route = (own[order] for own in (axis, service, backward, junction, route))
    opens, starts = begins_run(route, backward), np.cumsum(sizes) - sizes
    blocks = np.abs((grid.row + grid.column)[junction] - np.repeat((grid.row + grid.column)[junction[starts]], sizes))
    seconds = (blocks * BLOCK_METRES / METRES_PER_SECOND[service]).astype(np.int32)
    pattern, leaves, runs_on = _departures(HEADWAY_MINUTES[service[starts]] * 60, rng)
    times = seconds[expand(starts[pattern], sizes[pattern])] + np.repeat(leaves.astype(np.int32), sizes[pattern])

    routes, line = np.unique(route[starts], return_inverse=True)
    stops, names = grid.stop_table(), grid.route_names()[routes]
    ids, stop_names, lon, lat = (stops[name].to_numpy() for name in ("stop_id", "stop_name", "stop_lon", "stop_lat"))
    network = Network(
        TIMETABLE,
        Platforms(ids, stop_names, lon, lat, np.arange(len(stops))),
        Lines(names, np.full(len(names), "", object), routes % 3 == METRO),
        Patterns(line, backward[starts], sizes),
        Calls(3 * junction + np.where(service == METRO, METRO, axis), ~np.roll(opens, -1), ~opens),
        Trips(np.arange(len(pattern)), pattern, runs_on),
        StopTimes(times, times),
        Changes(*np.zeros((3, 0), int)),
        np.array([np.ones_like(month.is_working), month.is_working]),
        int(month.days[0]),
    )
    return network, call_at


def _departures(headways: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Return each trip's pattern, its departure and its service. A pattern's day has a slot at every half headway."""
    counts = 48 * HOUR // headways
    pattern, slot = np.repeat(np.arange(len(headways)), counts), expand(np.zeros_like(counts), counts)
    leaves = 4 * HOUR + (slot * headways[pattern] + rng.integers(0, headways)[pattern]) // 120 * 60
    hour = leaves / HOUR
    at_night = (hour >= NIGHT_HOURS[0]) | (hour < NIGHT_HOURS[1] - 24)
    in_peak = np.any([(hour >= start) & (hour < end) for start, end in PEAK_HOURS], axis=0)
    runs = (slot % np.where(at_night, 4, 2) == 0) | in_peak
    return pattern[runs], leaves[runs], np.where(slot % 2 == 0, EVERY_DAY, WORKING_DAYS)[runs]
