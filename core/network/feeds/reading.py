"""Read one GTFS feed whole, for all its dates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from ...base import datums, geodesy
from ...base.arrays import UNKNOWN, Array, begins_run, expand, look_up, numbered, pair_key, run_lengths
from ...base.job import Job
from ...ingest.stops.stoptable import LABEL_NAMES, StopTable, without_strays
from ...ingest.text.delimited import numbers
from ...model.legs import DAY
from ...model.network import TIMETABLE, Changes, Lines, Network, Patterns, Platforms, Trips
from ..limits import LATEST_SECOND, MAX_STOP_TIMES, require_within
from ..paths import CHANGE_SECONDS, WALK_SECONDS_A_METRE
from .files import FeedFiles, codes_of, seconds_sql
from .servicedays import ServiceCalendar, read_calendar
from .stoptimes import read_stop_times

# GTFS's route types, with their extended ranges. Any other is taken for a bus.
RAIL_TYPES = {"metro": r"1|12|[456]\d\d", "rail": r"2|[13]\d\d", "tram": r"0|5|9\d\d", "funicular": r"7|14\d\d"}
TYPES = RAIL_TYPES | {"ferry": r"4|1[02]\d\d", "cable car": r"6|13\d\d"}
NAME_FIELDS = ("route_id", "route_short_name", "route_long_name")


@dataclass(frozen=True)
class Feed:
    """A feed's network, whose lines are its routes. `names` has each route's `NAME_FIELDS`, and `modes` its mode.

    `courses` has each pattern's shape in WGS 84, or None.
    """

    name: str
    network: Network
    names: pd.DataFrame
    modes: Array
    calendar: ServiceCalendar
    courses: Array


def read_feed(files: FeedFiles, job: Job, datum: str = "wgs84") -> Feed:
    platforms = _platforms(files.stops(datum), job)
    routes = files.table("routes.txt", ["route_id"], [*NAME_FIELDS[1:], "route_type"]).drop_duplicates("route_id")
    trips = _trips(files, routes, job)
    service, services = pd.factorize(trips["service_id"])
    calendar = read_calendar(files, services)
    is_dated = calendar.last > 0
    is_dated[calendar.exceptions["service"]] = True
    if undated := np.count_nonzero(~is_dated[service]):
        job.note(
            "Trips in {feed} whose service_id is in no calendar: {count:,} of {trips:,}. They run on no day.",
            feed=files.name,
            count=undated,
            trips=len(service),
        )

    timed = read_stop_times(files, trips["trip_id"], pair_key(trips["route"], trips["direction"]), platforms, job)
    example = timed.rows[timed.example]
    names = routes[list(NAME_FIELDS)].reset_index(drop=True)
    short = names["route_short_name"].where(names["route_short_name"] != "", names["route_id"])
    is_of_type = [routes["route_type"].astype(str).str.fullmatch(own).to_numpy(bool) for own in TYPES.values()]
    modes = np.select(is_of_type, list(TYPES), "bus").astype(object)
    is_rail = np.isin(modes, list(RAIL_TYPES))
    network = Network(
        TIMETABLE,
        platforms,
        Lines(short.to_numpy(object), names["route_long_name"].to_numpy(object), is_rail),
        Patterns(trips["route"][example], trips["direction"][example], timed.sizes),
        timed.calls,
        Trips(trips["trip_id"][timed.rows], timed.pattern, service[timed.rows].astype(np.int32)),
        timed.times,
        _changes(files, platforms),
    )
    courses = _courses(files, trips["shape_id"][example], datum, job)
    return Feed(files.name, _by_frequency(network, files, job), names, modes, calendar, courses)


def _platforms(stops: StopTable, job: Job) -> Platforms:
    ids, names, (lon, lat) = stops.column(["stop_id"]), stops.column(LABEL_NAMES), stops.positions()
    parent = stops.station_rows(lon, lat, job)
    station = np.where(parent == UNKNOWN, np.arange(len(ids)), parent).astype(np.int32)
    lon, lat = (np.where(np.isnan(axis), axis[station], axis) for axis in (lon, lat))
    # Of several rows with one id, only the first can be called at.
    lon[ids.duplicated().to_numpy()] = np.nan
    return Platforms(ids.to_numpy(object), names.where(names != "", ids).to_numpy(object), lon, lat, station)


def _trips(files: FeedFiles, routes: pd.DataFrame, job: Job) -> dict[str, Array]:
    query = f"""
        SELECT coalesce(trip_id, '') AS trip_id, coalesce(service_id, '') AS service_id, coalesce(shape_id, '') AS shape_id,
            coalesce(routes.code, {UNKNOWN}) AS route,
            (CASE direction_id WHEN '0' THEN 0 WHEN '1' THEN 1 ELSE {UNKNOWN} END)::TINYINT AS direction
        FROM listed LEFT JOIN routes ON listed.route_id = routes.id::VARCHAR ORDER BY ALL
    """  # nosec B608
    listed = {"id": routes["route_id"].to_numpy(object), "code": np.arange(len(routes), dtype=np.int32)}
    required, optional = ("trip_id", "route_id", "service_id"), ("direction_id", "shape_id")
    trips = files.scan("trips.txt", required, optional, query, job, routes=listed)
    if not len(trips["route"]):
        raise files.damaged("trips.txt", "has no rows")
    if unknown := np.count_nonzero(trips["route"] == UNKNOWN):
        raise files.damaged("trips.txt", f"names routes that routes.txt lacks, in {unknown:,} of its rows")
    once = begins_run(trips["trip_id"])
    return {name: column[once] for name, column in trips.items()}


def _by_frequency(network: Network, files: FeedFiles, job: Job) -> Network:
    """Replace each trip that frequencies.txt lists by a trip for every departure."""
    if not files.has("frequencies.txt"):
        return network
    query = f"""
        SELECT coalesce(trip_id, '') AS trip_id, {seconds_sql("start_time")} AS start, {seconds_sql("end_time")} AS until,
            coalesce(TRY_CAST(regexp_extract(headway_secs, '^ *([0-9]+)([.]00?)? *$', 1) AS INTEGER), 0) AS headway
        FROM listed ORDER BY ALL
    """  # nosec B608
    rows = files.scan("frequencies.txt", ("trip_id", "start_time", "end_time", "headway_secs"), (), query, job)
    if (np.minimum(rows["start"], rows["until"]) < 0).any() or (rows["headway"] <= 0).any():
        raise files.damaged("frequencies.txt", "has a time or a headway that is empty or unreadable")
    trip = codes_of(rows["trip_id"], network.trips.trip_id)
    seconds = rows["until"].astype(np.int64) - rows["start"]
    # Some feeds end a night's service at 01:00, where the standard has 25:00.
    seconds[seconds < -DAY // 2] += DAY
    if (seconds < 0).any():
        raise files.damaged("frequencies.txt", "has an end_time before its start_time")
    # A vehicle leaves at start_time, and none at end_time unless the two are the same.
    counts = np.maximum(-(-seconds // rows["headway"]), 1) * (trip != UNKNOWN)
    require_within(
        MAX_STOP_TIMES,
        int(counts @ network.trip_sizes[trip]) + len(network.times),
        "stop times",
        f"{files.name} with its frequencies",
        "Check that headway_secs is in seconds, or cut the feed to the city's lines",
    )
    row = np.repeat(np.arange(len(trip)), counts)
    starts = rows["start"][row] + expand(np.zeros_like(counts), counts) * rows["headway"][row]
    # Rows that repeat or overlap must not run one vehicle twice.
    once = ~pd.Index(pair_key(trip[row], starts)).duplicated()
    trip, starts = trip[row[once]], starts[once]
    fixed = np.setdiff1d(np.arange(len(network.trips)), trip)
    later = starts - network.times.departs[network.first_time[trip]]
    ends = later + network.times.departs[network.first_time[trip] + network.trip_sizes[trip] - 1]
    if (ends > LATEST_SECOND).any():
        raise files.damaged("frequencies.txt", "has trips that run past 72:00:00, which is the limit")
    return network.with_trips(np.append(fixed, trip), np.append(np.zeros_like(fixed), later))


def _changes(files: FeedFiles, platforms: Platforms) -> Changes:
    """Read transfers.txt for whole stations, each pair with the quickest change that its rows allow.

    A change without a time takes the usual two minutes or its walk, unless the feed says that all vehicles wait. Rows
    for some lines count only where none is for all, and those for single trips or for staying aboard never do.
    """
    of_lines, of_trips = ["from_route_id", "to_route_id"], ["from_trip_id", "to_trip_id"]
    rows = files.table(
        "transfers.txt", ["transfer_type"], ["from_stop_id", "to_stop_id", "min_transfer_time", *of_lines, *of_trips]
    )
    rows = rows[(rows[of_trips] == "").all(axis=1) & ~rows["transfer_type"].isin(["4", "5"])]
    for column, form in (("transfer_type", "[0-9]?"), ("min_transfer_time", r"-?[0-9]*(\.[0-9][0-9]?)?")):
        files.require_form("transfers.txt", rows[column], form, f"a {column} that is no plain number")
    ids, first_row = np.unique(platforms.stop_id, return_index=True)
    start, end = (look_up(first_row, codes_of(rows[f"{side}_stop_id"], ids)) for side in ("from", "to"))
    forbids = (rows["transfer_type"] == "3").to_numpy(bool)
    points = geodesy.positions(platforms.lon, platforms.lat)[platforms.station]
    walk = np.floor(geodesy.metres_between(points[start], points[end]) * WALK_SECONDS_A_METRE)
    for_some = (rows[of_lines] != "").any(axis=1).to_numpy(bool)
    untimed = np.fmax(walk, CHANGE_SECONDS) * ((rows["transfer_type"] != "1") | for_some)
    seconds = numbers(rows["min_transfer_time"]).fillna(untimed).clip(0, DAY)
    # A ban on some lines or platforms does not close the rest of the station.
    is_narrow = for_some | (platforms.station[start] != start) | (platforms.station[end] != end)
    used = (np.minimum(start, end) != UNKNOWN) & ~(forbids & is_narrow)
    pairs = pd.DataFrame({"start": platforms.station[start], "end": platforms.station[end]})
    pairs = pairs.assign(forbids=forbids, for_some=for_some, seconds=np.where(forbids, UNKNOWN, seconds))[used]
    chosen = pairs.sort_values(list(pairs.columns)).drop_duplicates(["start", "end"])
    return Changes(*chosen[["start", "end", "seconds"]].to_numpy(np.int32).T)


def _courses(files: FeedFiles, shape_ids: Array, datum: str, job: Job) -> Array:
    shape, ids = numbered(shape_ids)
    courses = np.full(len(ids), None)
    if not files.has("shapes.txt"):
        return courses[shape]
    query = f"""
        SELECT coalesce(shapes.code, {UNKNOWN}) AS shape,
            coalesce(TRY_CAST(trim(shape_pt_sequence) AS DOUBLE), 'nan') AS sequence,
            coalesce(TRY_CAST(replace(shape_pt_lon, ',', '.') AS DOUBLE), 'nan') AS lon,
            coalesce(TRY_CAST(replace(shape_pt_lat, ',', '.') AS DOUBLE), 'nan') AS lat
        FROM listed LEFT JOIN shapes ON listed.shape_id = shapes.id::VARCHAR ORDER BY ALL
    """  # nosec B608
    wanted = {"id": np.asarray(ids, object), "code": np.arange(len(ids), dtype=np.int32)}
    required = ("shape_id", "shape_pt_lon", "shape_pt_lat", "shape_pt_sequence")
    rows = files.scan("shapes.txt", required, (), query, job, shapes=wanted)
    lon, lat = without_strays(*datums.to_wgs84(rows["lon"], rows["lat"], datum))
    usable = np.flatnonzero((rows["shape"] != UNKNOWN) & np.isfinite(lon))
    if np.isnan(rows["sequence"][usable]).any():
        raise files.damaged("shapes.txt", "has a shape_pt_sequence that is empty or no number")
    starts = np.flatnonzero(begins_run(rows["shape"][usable]))
    sizes = run_lengths(starts, len(usable))
    usable = usable[np.repeat(sizes > 1, sizes)]
    if len(usable):
        shapely.linestrings(lon[usable], lat[usable], indices=rows["shape"][usable], out=courses)
    return courses[shape]
