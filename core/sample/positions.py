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
# A bus reports from this long before its trip, and stands this long at a stop.
BEFORE_SECONDS, DWELL_SECONDS = 120, 15
KINDS = {"vehicle_id": "vehicle", "event_timestamp": "time", "latitude": "number", "longitude": "number"}


def write_day(
    path: Path, day: int, vehicles: Vehicles, seconds: int, rng: np.random.Generator, job: Job, header: bool
) -> None:
    network = vehicles.network
    runs = network.running[:, network.day_column(np.array([day]))[0]][network.trips.service]
    trip = np.flatnonzero(runs & (vehicles.of_trip >= 0) & vehicles.begins_in_day)
    lateness, pace = vehicles.running(trip, np.full(len(trip), day))
    begins = network.times.departs[network.first_time[trip]]
    length = network.times.arrives[network.first_time[trip] + network.trip_sizes[trip] - 1] - begins
    counts = ((length * pace + BEFORE_SECONDS) // seconds).astype(int) + 2
    own = np.repeat(np.arange(len(trip)), counts)
    since = expand(0 * counts, counts) * seconds - BEFORE_SECONDS - rng.integers(0, seconds, len(trip))[own]
    kept = rng.random(len(own)) >= LOST_SHARE
    own, since = own[kept], since[kept]

    lon, lat = _places(network, trip, own, begins[own] + np.clip(since / pace[own], 0, length[own]))
    east, north = rng.normal(0, NOISE_METRES / METRES_PER_DEGREE, (2, len(own)))
    rows = {
        "vehicle_id": vehicles.of_trip[trip][own],
        "event_timestamp": (day * DAY + begins + lateness).astype(np.int64)[own] + since,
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


def _places(network: Network, trips: Array, trip: Array, due: Array) -> tuple[Array, Array]:
    """Return where a trip is at the time for which it is `due`. `trip` gives each one's position among `trips`."""
    sizes = network.trip_sizes[trips]
    rows, owner = expand(network.first_time[trips], sizes), np.repeat(np.arange(len(trips)), sizes)
    departs = network.times.departs[rows] + owner * 4.0 * DAY
    arrives = departs - np.minimum(DWELL_SECONDS, np.diff(departs, prepend=-np.inf) / 2)
    call = np.repeat(rows - network.time_offset[trips][owner], 2)
    # The whole part is the call last reached, and the rest is the share of the link after it.
    progress = np.interp(due + trip * 4.0 * DAY, np.column_stack([arrives, departs]).ravel(), call)
    call = np.minimum(progress.astype(int), network.last_call[network.trips.pattern[trips]][trip] - 1)

    corners, link = shapely.get_coordinates(
        network.shapes if len(network.shapes) else straight_shapes(network), return_index=True
    )
    steps = np.hypot(*(np.diff(corners, axis=0) * [np.cos(np.radians(corners[0, 1])), 1]).T)
    along, starts = np.append(0, np.cumsum(steps + 1e-12)), np.flatnonzero(begins_run(link))
    start, end = along[starts], along[starts + run_lengths(starts, len(link)) - 1]
    own = network.link_of_call[call]
    at = start[own] + (progress - call) * (end - start)[own]
    return np.interp(at, along, corners[:, 0]), np.interp(at, along, corners[:, 1])
