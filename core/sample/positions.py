"""The positions that the made-up town's buses report, as TIDES's `vehicle_locations`."""

from pathlib import Path

import numpy as np
import shapely

from ..base import coding
from ..base.arrays import Array, begins_run, expand, run_lengths
from ..base.grid import METRES_PER_DEGREE
from ..base.job import Job
from ..model.legs import DAY
from ..model.network import Network
from ..network.shapes import straight_shapes
from .vehicles import Vehicles

NOISE_METRES, LOST_SHARE = 15, 0.05
# A bus reports from this long before its trip.
BEFORE_SECONDS = 120
KINDS = {"vehicle_id": "vehicle", "event_timestamp": "time", "latitude": "number", "longitude": "number"}


def write_day(
    path: Path, day: int, vehicles: Vehicles, seconds: int, rng: np.random.Generator, job: Job, header: bool
) -> None:
    network = vehicles.network
    runs = network.running[:, network.day_column(np.array([day]))[0]][network.trips.service]
    trip = np.flatnonzero(runs & (vehicles.of_trip >= 0) & vehicles.begins_in_day)
    sizes = network.trip_sizes[trip]
    owner, call = np.repeat(np.arange(len(trip)), sizes), expand(network.first_call[network.trips.pattern[trip]], sizes)
    leaves = vehicles.leaves(trip[owner], np.full(len(call), day), call)
    begins, ends = leaves[np.cumsum(sizes) - sizes], leaves[np.cumsum(sizes) - 1]
    counts = (ends - begins + BEFORE_SECONDS) // seconds + 2
    own = np.repeat(np.arange(len(trip)), counts)
    second = (begins - BEFORE_SECONDS - rng.integers(0, seconds, len(trip)))[own] + expand(0 * counts, counts) * seconds
    kept = rng.random(len(own)) >= LOST_SHARE
    own, second = own[kept], second[kept]

    # Trips are laid end to end in time. The whole part of the progress is the call last reached, and the rest is the
    # share of the link after it.
    stands = np.column_stack([leaves - vehicles.dwell(trip[owner], call), leaves]) + owner[:, None] * 4 * DAY
    progress = np.interp(
        np.clip(second, begins[own], ends[own]) + own * 4 * DAY,
        np.maximum.accumulate(stands.ravel()),
        np.repeat(call, 2),
    )
    lon, lat = _places(network, progress, network.last_call[network.trips.pattern[trip]][own])
    east, north = rng.normal(0, NOISE_METRES / METRES_PER_DEGREE, (2, len(own)))
    rows = {
        "vehicle_id": vehicles.of_trip[trip][own],
        "event_timestamp": day * DAY + second,
        "latitude": (lat + north).round(6),
        "longitude": (lon + east / np.cos(np.radians(lat))).round(6),
    }
    order = np.argsort(rows["event_timestamp"], kind="stable")
    with job.connection() as connection:
        words = {"vehicle": vehicles.names}
        coding.write_decoded(
            connection,
            path,
            {name: column[order] for name, column in rows.items()},
            KINDS,
            words,
            f"FORMAT csv, HEADER {header}",
        )


def _places(network: Network, progress: Array, last_call: Array) -> tuple[Array, Array]:
    call = np.minimum(progress.astype(int), last_call - 1)
    corners, link = shapely.get_coordinates(
        network.shapes if len(network.shapes) else straight_shapes(network), return_index=True
    )
    steps = np.hypot(*(np.diff(corners, axis=0) * [np.cos(np.radians(corners[0, 1])), 1]).T)
    along, starts = np.append(0, np.cumsum(steps + 1e-12)), np.flatnonzero(begins_run(link))
    start, end = along[starts], along[starts + run_lengths(starts, len(link)) - 1]
    own = network.link_of_call[call]
    at = start[own] + (progress - call) * (end - start)[own]
    return np.interp(at, along, corners[:, 0]), np.interp(at, along, corners[:, 1])
