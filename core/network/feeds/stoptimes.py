"""Read a feed's stop times, fill in the blank ones, and find the patterns that its trips follow."""

from dataclasses import dataclass

import numpy as np

from ...base import geodesy
from ...base.arrays import UNKNOWN, Array, begins_run, expand, numbered, pair_key, run_lengths, stable_order
from ...base.errors import InputError
from ...base.job import Job
from ...base.partitions import Columns, take
from ...model.legs import DAY
from ...model.network import Calls, Platforms, StopTimes
from ..limits import LATEST_SECOND, MAX_STOP_TIMES, require_within
from .files import BLANK, UNREADABLE, FeedFiles, seconds_sql

NAME = "stop_times.txt"
# A feed is damaged if more than this share of its stop times, or of its trips, is unusable.
MOST_UNUSABLE = 0.2
# In place of a platform: a row that names no stop, and one of an on-demand service, which has a window for its times.
NO_STOP, ON_DEMAND = -2, -3
NO_BOARDING, NO_ALIGHTING = 1, 2

_QUERY = f"""
SELECT coalesce(trips.code, {UNKNOWN}) AS trip,
    if(contains(start_pickup_drop_off_window, ':') AND NOT contains(concat(arrival_time, departure_time), ':'), {ON_DEMAND},
        coalesce(stops.code, if(listed.stop_id IS NULL, {NO_STOP}, {UNKNOWN}))) AS platform,
    coalesce(TRY_CAST(stop_sequence AS INTEGER), if(stop_sequence IS NULL, -1, -2)) AS sequence,
    {seconds_sql("arrival_time")} AS arrives,
    {seconds_sql("departure_time")} AS departs,
    (coalesce(contains(pickup_type, '1'), false)::TINYINT * {NO_BOARDING}
        + coalesce(contains(drop_off_type, '1'), false)::TINYINT * {NO_ALIGHTING})::TINYINT AS limits
FROM listed LEFT JOIN trips ON listed.trip_id = trips.id::VARCHAR LEFT JOIN stops ON listed.stop_id = stops.id::VARCHAR
"""  # nosec B608


@dataclass(frozen=True)
class TimedTrips:
    """The trips that have usable times, as rows of trips.txt, each with its pattern.

    `example` is, for each pattern, the position of its first trip among these.
    """

    rows: Array
    pattern: Array
    times: StopTimes
    example: Array
    sizes: Array
    calls: Calls


def read_stop_times(
    feed: FeedFiles, trip_ids: Array, kind_of_trip: Array, platforms: Platforms, job: Job
) -> TimedTrips:
    """Trips share a pattern if they call at the same stops and are of one kind, such as one line and direction."""
    placed = np.flatnonzero(np.isfinite(platforms.lon)).astype(np.int32)
    rows = feed.scan(
        NAME,
        ("trip_id", "stop_id", "stop_sequence", "arrival_time", "departure_time"),
        ("pickup_type", "drop_off_type", "start_pickup_drop_off_window"),
        _QUERY,
        job,
        trips={"id": trip_ids, "code": np.arange(len(trip_ids), dtype=np.int32)},
        stops={"id": platforms.stop_id[placed], "code": placed},
    )
    require_within(MAX_STOP_TIMES, len(rows["trip"]), "stop times", feed.name)
    with_windows = rows["trip"][(rows["platform"] == ON_DEMAND) & (rows["trip"] != UNKNOWN)]
    rows = _whole_trips(_once_at_each_stop(_in_order(_usable(rows, feed, job))))
    starts = np.flatnonzero(begins_run(rows["trip"]))
    sizes, trips = run_lengths(starts, len(rows["trip"])), rows["trip"][starts]
    _account_for_trips(len(trip_ids), len(trips), len(np.setdiff1d(with_windows, trips)), feed, job)
    _fill_times(rows, starts, sizes, platforms)
    if rows["departs"].max() > LATEST_SECOND:
        raise feed.damaged(NAME, "has a trip whose times fall back so often that it would run for over three days")

    rows["limits"][starts] |= NO_ALIGHTING
    rows["limits"][starts + sizes - 1] |= NO_BOARDING
    pattern = numbered(pair_key(kind_of_trip[trips], _number_stop_orders(rows, starts, sizes)))[0].astype(np.int32)
    example = np.unique(pattern, return_index=True)[1]
    calls = take(rows, expand(starts[example], sizes[example]))
    allowed = (calls["limits"] & limit == 0 for limit in (NO_BOARDING, NO_ALIGHTING))
    times = StopTimes(rows["arrives"], rows["departs"])
    return TimedTrips(trips, pattern, times, example, sizes[example], Calls(calls["platform"], *allowed))


def _account_for_trips(listed: int, timed: int, on_demand: int, feed: FeedFiles, job: Job) -> None:
    """Say how many trips were left out. Those on demand are no sign of damage, however many they are."""
    if on_demand == listed:
        raise InputError(
            f"All trips in {feed.name} run on demand, so it has no timetable. Give the feed of the scheduled lines."
        )
    if (lacking := listed - timed - on_demand) > MOST_UNUSABLE * (listed - on_demand):
        raise feed.damaged(NAME, f"has no usable times for {lacking:,} of the {listed:,} trips, so it may be cut off")
    if on_demand:
        job.note(
            "Trips in {feed} that run on demand: {count:,} of {trips:,}. They were left out.",
            feed=feed.name,
            count=on_demand,
            trips=listed,
        )
    if lacking:
        job.note(
            "Trips in {feed} without two timed stops within three days: {count:,} of {trips:,}. They were left out.",
            feed=feed.name,
            count=lacking,
            trips=listed,
        )


def _usable(rows: Columns, feed: FeedFiles, job: Job) -> Columns:
    """Refuse a file whose times or ids are not a feed's, and drop the odd row that names an unknown trip or stop."""
    if not (count := len(rows["trip"])):
        raise feed.damaged(NAME, "has no rows")
    if min(rows["arrives"].min(), rows["departs"].min()) <= UNREADABLE:
        raise feed.damaged(NAME, "has times that are not written like 25:10:00, as when a spreadsheet has saved it")
    if rows["sequence"].min() < 0:
        raise feed.damaged(NAME, "has a stop_sequence that is empty or no whole number, so it may be cut off")
    for column, what in (
        ("trip", "trips that trips.txt lacks"),
        ("platform", "stops that stops.txt gives no position"),
    ):
        if (unknown := np.count_nonzero(rows[column] == UNKNOWN)) > MOST_UNUSABLE * count:
            raise feed.damaged(NAME, f"names {what}, in {unknown:,} of its {count:,} rows")
        if unknown:
            job.note(
                "Stop times in {feed} that name an unknown trip or stop: {count:,}. They were left out.",
                feed=feed.name,
                count=unknown,
            )
    known = np.minimum(rows["trip"], rows["platform"]) >= 0
    return rows if known.all() else take(rows, known)


def _in_order(rows: Columns) -> Columns:
    """Sort the rows by trip and sequence. A feed mostly lists each trip's rows together, so whole runs are moved."""
    trip, sequence = rows["trip"], rows.pop("sequence")
    begins = begins_run(trip)
    begins[1:] |= sequence[1:] <= sequence[:-1]
    starts = np.flatnonzero(begins)
    runs = stable_order(pair_key(trip[starts], sequence[starts]))
    order = expand(starts[runs], run_lengths(starts, len(trip))[runs])
    rows = {name: column.take(order) for name, column in rows.items()}
    sequence = sequence.take(order)
    if ((sequence[1:] >= sequence[:-1]) | begins_run(rows["trip"])[1:]).all():
        return rows
    return take(rows, stable_order(pair_key(rows["trip"], sequence)))


def _once_at_each_stop(rows: Columns) -> Columns:
    """Join consecutive rows of one stop, by which some feeds show a wait, and let one time of a row stand for both."""
    for name, other in (("arrives", "departs"), ("departs", "arrives")):
        if rows[name].min(initial=0) == BLANK:
            rows[name] = np.where(rows[name] == BLANK, rows[other], rows[name])
    begins = begins_run(rows["trip"], rows["platform"])
    if begins.all():
        return rows
    starts = np.flatnonzero(begins)
    departs, limits = np.maximum.reduceat(rows["departs"], starts), np.bitwise_and.reduceat(rows["limits"], starts)
    rows = take(rows, starts)
    return rows | {
        "arrives": np.where(rows["arrives"] == BLANK, departs, rows["arrives"]),
        "departs": departs,
        "limits": limits,
    }


def _whole_trips(rows: Columns) -> Columns:
    starts = np.flatnonzero(begins_run(rows["trip"]))
    sizes = run_lengths(starts, len(rows["trip"]))
    whole = (sizes > 1) & (rows["departs"][starts] != BLANK) & (rows["departs"][starts + sizes - 1] != BLANK)
    for times in (rows["arrives"], rows["departs"]):
        if times.max(initial=0) > LATEST_SECOND:
            whole &= np.maximum.reduceat(times, starts) <= LATEST_SECOND
    return rows if whole.all() else take(rows, np.repeat(whole, sizes))


def _fill_times(rows: Columns, starts: Array, sizes: Array, platforms: Platforms) -> None:
    """Make each trip's times whole and never falling, in place. Blank ones are spaced by the distance between stops."""
    arrives, departs = rows["arrives"], rows["departs"]
    falls = np.append(False, arrives[1:] < departs[:-1])
    falls[starts] = False
    if not (falls.any() or (departs < arrives).any()):
        return
    timed = np.flatnonzero(departs != BLANK)
    # Some feeds write 00:10 after 23:50, where the standard has 24:10. Each trip gets a week of its own, so that one
    # running maximum serves all.
    clock = np.column_stack([arrives[timed], departs[timed]]).ravel().astype(np.int64)
    trip = np.repeat(np.repeat(np.arange(len(starts), dtype=np.int64), sizes)[timed], 2)
    midnights = np.cumsum(np.append(False, np.diff(clock) < -DAY // 2) & ~begins_run(trip))
    clock += DAY * (midnights - midnights[begins_run(trip)][trip])
    clock = np.maximum.accumulate(clock + trip * 7 * DAY) - trip * 7 * DAY
    blank = np.flatnonzero(departs == BLANK)
    arrives[timed], departs[timed] = clock.reshape(-1, 2).T
    if len(blank):
        points = geodesy.positions(platforms.lon, platforms.lat).T
        steps = geodesy.length_of(np.diff(axis.take(rows["platform"])) for axis in points)
        along = np.append(0, np.cumsum(steps + 1))
        position = np.searchsorted(timed, blank)
        before, after = timed[position - 1], timed[position]
        share = (along[blank] - along[before]) / (along[after] - along[before])
        arrives[blank] = departs[blank] = np.round(departs[before] + share * (arrives[after] - departs[before]))


def _number_stop_orders(rows: Columns, starts: Array, sizes: Array) -> Array:
    """Give trips the same number if they have the same stops in the same order, with the same limits at each."""
    # Trips are compared by a 64-bit hash: the sum of each call's code times a random number for its position.
    factors = np.random.default_rng(0).integers(0, 2**63, sizes.max()) * 2 + 1
    weighted = factors.take(expand(np.zeros_like(starts), sizes))
    weighted *= rows["platform"] * 4 + rows["limits"] + 1
    return numbered(np.add.reduceat(weighted, starts))[0]
