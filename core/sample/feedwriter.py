"""Write a network as a GTFS feed."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from ..base import coding
from ..base.arrays import UNKNOWN, Array, expand
from ..base.job import Job
from ..model.legs import DAY, HOUR
from ..model.network import Network
from ..model.settings import DEFAULTS

BUS, METRO = 3, 1
AGENCY = {"agency_name": "Made-up riders' transit", "agency_url": "https://example.org", "agency_timezone": "Etc/UTC"}


def write_feed(path: Path, network: Network, job: Job) -> None:
    # A trip of the small hours is in a network twice, and exactly one of the two begins within the service day.
    begins = network.times.departs[network.first_time] - DEFAULTS.day_start_hour * HOUR
    network = network.with_trips(np.flatnonzero((begins >= 0) & (begins < DAY)))
    lines, trips, ids = network.lines, network.trips, network.platforms.stop_id
    pattern, (service, day) = network.patterns.take(trips.pattern), np.nonzero(network.running)
    dates = pd.to_datetime(network.first_day + day, unit="D").strftime("%Y%m%d")
    changes = network.changes
    tables = {
        "agency": pd.DataFrame([AGENCY]),
        "stops": stop_table(network),
        "routes": pd.DataFrame(
            {
                "route_id": lines.name,
                "route_short_name": lines.name,
                "route_long_name": lines.title,
                "route_type": np.where(lines.is_rail, METRO, BUS),
            }
        ),
        "trips": pd.DataFrame(
            {
                "route_id": lines.name[pattern.line],
                "service_id": trips.service,
                "trip_id": np.arange(len(trips)),
                "direction_id": pattern.direction,
            }
        ),
        "calendar_dates": pd.DataFrame({"service_id": service, "date": dates, "exception_type": 1}),
        "transfers": pd.DataFrame(
            {
                "from_stop_id": ids[changes.start],
                "to_stop_id": ids[changes.end],
                "transfer_type": np.where(changes.seconds == UNKNOWN, 3, 2),
                "min_transfer_time": np.maximum(changes.seconds, 0),
            }
        ),
    }
    if len(network.shapes):
        tables["trips"]["shape_id"], tables["shapes"] = trips.pattern, _shapes(network)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as feed:
        for name, table in tables.items():
            if len(table):
                with feed.open(f"{name}.txt", "w") as member:
                    member.write(table.to_csv(index=False, lineterminator="\n").encode())
        stop_times = _stop_times(network, job)
        with stop_times.open("rb") as source, feed.open("stop_times.txt", "w", force_zip64=True) as member:
            shutil.copyfileobj(source, member, 1 << 20)
        stop_times.unlink()


def stop_table(network: Network) -> pd.DataFrame:
    """The platforms that are called at and their stations, as in stops.txt."""
    platforms, rows = network.platforms, np.union1d(network.calls.platform, network.station_of_call)
    has_parent = platforms.station != np.arange(len(platforms))
    table = {
        "stop_id": platforms.stop_id,
        "stop_name": platforms.name,
        "stop_lat": platforms.lat,
        "stop_lon": platforms.lon,
        "location_type": np.isin(np.arange(len(platforms)), platforms.station[has_parent]).astype(int),
        "parent_station": np.where(has_parent, platforms.stop_id[platforms.station], ""),
    }
    return pd.DataFrame(table).iloc[rows]


def _stop_times(network: Network, job: Job) -> Path:
    path, times, sizes = job.new_path(".csv"), network.times, network.trip_sizes
    call = expand(network.first_call[network.trips.pattern], sizes)
    columns: dict[str, Array] = {
        "trip_id": np.repeat(np.arange(len(sizes), dtype=np.int32), sizes),
        "arrival_time": times.arrives,
        "departure_time": times.departs,
        "stop_id": network.calls.platform[call],
        "stop_sequence": expand(np.ones_like(sizes), sizes),
        "pickup_type": (~network.calls.boards[call]).astype(np.int8),
        "drop_off_type": (~network.calls.alights[call]).astype(np.int8),
    }
    seconds, code = np.unique(np.append(times.arrives, times.departs), return_inverse=True)
    columns["arrival_time"], columns["departure_time"] = np.split(code, 2)
    clocks = np.array([f"{own // HOUR:02}:{own // 60 % 60:02}:{own % 60:02}" for own in seconds.tolist()], object)
    kinds = dict.fromkeys(columns, "count") | {"arrival_time": "clock", "departure_time": "clock", "stop_id": "stop"}
    with job.connection(all_threads=True) as connection:
        words = {"clock": clocks, "stop": network.platforms.stop_id}
        coding.write_decoded(connection, path, columns, kinds, words, "FORMAT csv, HEADER")
    return path


def _shapes(network: Network) -> pd.DataFrame:
    calls = np.flatnonzero(network.link_of_call != UNKNOWN)
    corners, call = shapely.get_coordinates(network.shapes[network.link_of_call[calls]], return_index=True)
    lon, lat = corners.T.round(6)
    shape = network.pattern_of_call[calls[call]]
    return pd.DataFrame(
        {"shape_id": shape, "shape_pt_lat": lat, "shape_pt_lon": lon, "shape_pt_sequence": np.arange(len(lon))}
    )
