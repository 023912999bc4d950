"""Propose a line for each of some corridors, and time its commuters on the timetable with it and without."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ...base import geodesy
from ...base.arrays import UNKNOWN, Array, look_up
from ...base.job import Job
from ...model.dataset import Dataset
from ...model.legs import HOUR
from ...model.network import Network
from ...network.editing.newlines import Route, Service, stations_of, with_lines
from ...network.traveltimes.day import on_date, typical_date
from ...network.traveltimes.pairs import Asked, Variants, travel_times
from ...network.traveltimes.places import central_stations, points_of_stops
from ...riders.commuters import TO_WORK, Commuters, usual_departures
from ..places.ends import Ends

# A rider is timed over the half hour on either side of their departure, so a line runs for that much longer.
MARGIN_SECONDS = HOUR // 2


@dataclass(frozen=True)
class Design:
    """How each proposed line runs. Its road is `detour` times the straight line between its two stops."""

    kmh: float
    detour: float
    headway_minutes: float


@dataclass(frozen=True)
class Proposals:
    """Each corridor's two stations and the minutes between them, and each timed commuter's corridor, key and minutes."""

    stations: Array
    running_minutes: Array
    corridor: Array
    keys: Array
    before: Array
    after: Array


def propose(
    network: Network,
    dataset: Dataset,
    commuters: Commuters,
    ends: Ends,
    flows: Array,
    hour_from: Array,
    design: Design,
    job: Job,
) -> Proposals:
    """Time the commuters of each flow who usually leave home in its hour, which begins at the second `hour_from`."""
    day = on_date(network, typical_date(network, dataset.calendar.working_days), dataset.settings.day_start_hour)
    stations = _station_of_place(day, ends, dataset)[np.column_stack(np.divmod(flows, len(ends.xy)))]
    metres = design.detour * geodesy.metres_between(*day.points[stations.T])
    departures = np.arange(-MARGIN_SECONDS, HOUR + MARGIN_SECONDS, design.headway_minutes * 60).round().astype(int)
    services = [
        Service("", Route(own, np.array([0, length])), design.kmh, start + departures, one_way=True)
        for own, length, start in zip(stations, metres, hour_from, strict=True)
    ]

    corridor = pd.Index(flows).get_indexer(ends.flows(commuters))
    minute = usual_departures(commuters, dataset.tick)[TO_WORK]
    into_hour = minute * 60 - look_up(hour_from, corridor)
    rows = np.flatnonzero((corridor != UNKNOWN) & (into_hour >= 0) & (into_hour < HOUR))
    asked = Asked(commuters["home_stop"][rows], commuters["work_stop"][rows], minute[rows].astype(np.int32))
    # All the lines are added at once. Variant 0 may use none of them, and each other variant only its own.
    barred = np.vstack([np.zeros((len(day.lines), len(flows) + 1), bool), ~np.eye(len(flows) + 1, dtype=bool)[1:]])
    variants = Variants(np.append(np.zeros_like(rows), corridor[rows] + 1), barred)
    places = points_of_stops(day, dataset.stops)
    times = travel_times(with_lines(day, services), places, Asked.joined([asked, asked]), job, variants)
    before, after = np.split(times.usual.astype(float), 2)
    has_way = np.isfinite(before)
    rows = rows[has_way]
    running = metres / 1000 / design.kmh * 60
    return Proposals(stations, running, corridor[rows], commuters["card_key"][rows], before[has_way], after[has_way])


def _station_of_place(day: Network, ends: Ends, dataset: Dataset) -> Array:
    """Return each hexagon's central station, or the nearest to it. They are published, so no card may decide them."""
    stations, plane = stations_of(day), dataset.stops.plane
    xy = plane.xy(day.platforms.lon[stations], day.platforms.lat[stations])
    off, place = cKDTree(ends.xy).query(xy)
    area = np.full(len(day.platforms), UNKNOWN)
    area[stations] = np.where(off <= ends.metres / 2, place, UNKNOWN)
    central = central_stations(day, area, len(ends.xy))
    return np.where(central == UNKNOWN, stations[cKDTree(xy).query(ends.xy)[1]], central)
