"""Where a ride can end: at the stops of its route, or at any station of a rail network."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ..base.arrays import UNKNOWN, Array, distinct_values, look_up, numbered
from ..model.dataset import Dataset
from ..model.legs import GATED_MODES, Legs
from ..model.stopgroups import TOLERANCE
from ..network.placing import Placer

# The service's code times this is a fourth coordinate, so that a search never finds another service's stops.
_APART = 1e8


def service_of(legs: Legs, dataset: Dataset) -> Array:
    """Return each leg's service, which stands for the set of stops at which it can end.

    That is its line's code. For a gated mode or an unknown line it is the number of lines plus the mode's code, or else
    -1.
    """
    is_gated = look_up(np.isin(dataset.vocabulary("mode"), GATED_MODES), legs.mode, False)
    by_mode = np.where(legs.mode == UNKNOWN, UNKNOWN, len(dataset.routes) + legs.mode)
    return np.where(is_gated | (legs.route == UNKNOWN), by_mode, legs.route)


def calls_in(legs: Legs, dataset: Dataset) -> Array:
    """Return the distinct pairs of a service and a stop that these legs record, each coded as one number."""
    service = (service_of(legs, dataset).astype(np.int64) + 1) * (len(dataset.stops) + 1) + 1
    keys = np.append(service + legs.board_stop, (service + legs.alight_stop)[legs.inferred == 0])
    return numbered(keys)[1]


@dataclass(frozen=True)
class Services:
    dataset: Dataset
    stop: Array
    tree: cKDTree
    placer: Placer | None = None

    @classmethod
    def of(cls, calls: Iterable[Array], dataset: Dataset, placer: Placer | None = None) -> Services:
        """Index each service's stops, from the `calls_in` of every partition and from any GTFS feed."""
        pairs = np.column_stack(np.divmod(distinct_values(np.concatenate(list(calls))), len(dataset.stops) + 1)) - 1
        service, stop = np.unique(np.vstack([pairs, np.array(dataset.route_stops, int).reshape(-1, 2)]), axis=0).T
        usable = (service != UNKNOWN) & (dataset.stops.group_of(stop) != UNKNOWN)
        return cls(dataset, stop[usable], cKDTree(_points(service[usable], stop[usable], dataset)), placer)

    def exits_for(self, legs: Legs) -> Callable[[Array, Array], Array]:
        """Return a function that gives, for some rows of the legs, the stop at which each would end to reach a place.

        On a timetable that stop lies downstream. Other legs can end at any stop of their service.
        """
        service, placer = service_of(legs, self.dataset), self.placer
        if not placer:
            return lambda rows, place: self.nearest(service[rows], place)
        requests = placer.requests(legs)
        is_served = placer.serves(requests)

        def exits(rows: Array, place: Array) -> Array:
            found, on_timetable = np.empty(len(rows), np.int32), is_served[rows]
            found[on_timetable] = placer.exit_near(
                replace(requests.take(rows[on_timetable]), destination=place[on_timetable])
            )
            found[~on_timetable] = self.nearest(service[rows[~on_timetable]], place[~on_timetable])
            return found

        return exits

    def nearest(self, service: Array, target: Array) -> Array:
        """Return the service's stop nearest to each target stop, or -1 if none is within a walk.

        Where the service is unknown, the target itself is returned.
        """
        found = np.where(self.dataset.stops.group_of(target) == UNKNOWN, UNKNOWN, target)
        rows = np.flatnonzero((service != UNKNOWN) & (found != UNKNOWN))
        stops = len(self.dataset.stops)
        pair, pairs = numbered(service[rows].astype(np.int64) * stops + target[rows])
        reach = self.dataset.settings.walk_metres + TOLERANCE
        _, index = self.tree.query(_points(pairs // stops, pairs % stops, self.dataset), distance_upper_bound=reach)
        found[rows] = look_up(self.stop, index)[pair]
        return found


def _points(service: Array, stop: Array, dataset: Dataset) -> Array:
    return np.column_stack([dataset.stops.points[stop], service * _APART])
