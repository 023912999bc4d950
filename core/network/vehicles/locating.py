"""Give the taps of an import that have no stop the one at which their vehicle was."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...base.arrays import NO_TIME, UNKNOWN, Array, look_up, order_with_ties
from ...base.bins import Bin, as_rows, dealing
from ...base.errors import InputError
from ...base.job import Job
from ...ingest.importing import Import
from ...ingest.positions import VEHICLE_BITS, Positions, read_positions, vehicle_time
from ...ingest.records.batches import Batch
from ...model.calendar import service_day
from ...model.legs import DAY, HOUR, Kind, Records
from ..placing import MOST_SECONDS_OFF, Placer
from .clocks import clock_shifts
from .stopfinder import StopFinder
from .tracks import Tracks

# A smaller shift is the time that riders take to reach the reader, and no fault of the clock.
CORRECTED_SECONDS = 30
# With stops for fewer of the taps that have a position, the two files cannot be of the same clock or lines.
LEAST_FOUND = 0.7
BLOCK_TAPS = 200_000
DIRECTIONS = ["0", "1"]


def stops_from_vehicles(records: Import, batches: Sequence[Batch], placer: Placer | None, job: Job) -> None:
    """Taps are dealt by vehicle as the positions are, matched there, and dealt back. So neither is ever all in memory."""
    dataset = records.dataset
    if dataset.tick >= HOUR:
        raise InputError(
            "The records' times are whole hours, which cannot show where a vehicle was. Leave VEHICLES out."
        )
    with job.stage("Reading the vehicles' positions", 0.5):
        positions = read_positions(batches, dataset, job)
    if positions.rows - positions.of_other_vehicles < 1:
        raise InputError(
            f"VEHICLES has none of the records' vehicles. It has ids such as {', '.join(positions.examples)}, and they "
            f'have {", ".join(dataset.vehicles[:3])}. Make the ids agree, with a "pattern" in a format file if need be.'
        )
    with job.stage("Finding each tap's stop", 1):
        finder, count = StopFinder(dataset, placer), len(positions.bins)
        with job.stage(None, 0.2), dealing(count, job) as by_vehicle:

            def deal(index: int) -> None:
                taps = records.taps(index)
                rows = np.flatnonzero(_lacks_stop(taps, records) & (taps.vehicle != UNKNOWN)).astype(np.int32)
                own = {"key": vehicle_time(taps.vehicle[rows], taps.board_time[rows]), "route": taps.route[rows]}
                own["is_exit"] = taps.kind[rows] == Kind.EXIT
                by_vehicle.deal(
                    taps.vehicle[rows] % count,
                    as_rows(own | {"part": np.full(len(rows), index, np.uint16), "row": rows}),
                )

            job.map(deal, range(records.parts.count))
        with job.stage(None, 0.9), dealing(records.parts.count, job) as by_card:

            def match(bins: tuple[Bin | None, Bin | None]) -> Counter[str]:
                taps, reports = (_emptied(own) for own in bins)
                if taps is None or reports is None:
                    return Counter(taps=0 if taps is None else len(taps))
                route, is_exit = taps["route"], taps["is_exit"]
                taps = taps[order_with_ties(taps["key"], lambda tied: [route[tied], is_exit[tied]])]
                found, counts = _match(
                    taps["key"],
                    finder.service_of(taps["route"]),
                    taps["is_exit"],
                    Tracks(reports["key"], reports["place"]),
                    finder,
                    records,
                )
                by_card.deal(taps["part"], as_rows({"row": taps["row"], **found}))
                return counts

            counts = sum(job.map(match, zip(by_vehicle.all_bins(), positions.bins, strict=True)), Counter[str]())
        _report(counts, positions, job)
        gives_directions = placer is not None and not dataset.directions
        for index, found in enumerate(map(_emptied, by_card.all_bins())):
            if found is not None:
                direction = found["direction"] if gives_directions else np.full(len(found), UNKNOWN, np.int8)
                records.amend(index, found["row"], found["stop"], direction, found["shift"])
        located = {"taps_without_stop": counts["taps"], "stops_from_vehicles": counts["found"]}
        directions = DIRECTIONS if gives_directions else dataset.directions
        records.dataset = replace(dataset, directions=directions, facts=dataset.facts | {"located": located})


def stops_from_trips(records: Import, placer: Placer, job: Job) -> None:
    """Give taps that name their trip the last stop at which it was due, since vehicles run late more often than early."""
    network, dataset = placer.network, records.dataset
    trip_of = placer.own_trips()
    due = np.repeat(np.arange(len(network.trips), dtype=np.int64) << 20, network.trip_sizes)
    due += network.times.departs + 2 * DAY

    def locate(index: int) -> tuple[int, int]:
        taps = records.taps(index)
        lacking = np.flatnonzero(_lacks_stop(taps, records))
        rows = lacking[look_up(trip_of, taps.trip[lacking]) != UNKNOWN]
        trip, time = trip_of[taps.trip[rows]].astype(np.int64), taps.board_time[rows]
        second = time - service_day(time, dataset.settings).astype(np.int64) * DAY
        first = network.first_time[trip]
        # A trip of the small hours may be timed by the calendar day.
        second -= DAY * np.round((second - network.times.departs[first]) / DAY).astype(np.int64)
        # Nobody boards at a trip's last stop, or alights at its first.
        is_exit = taps.kind[rows] == Kind.EXIT
        row = np.clip(
            np.searchsorted(due, (trip << 20) + second + 2 * DAY, "right") - 1,
            first + is_exit,
            first + network.trip_sizes[trip] - 2 + is_exit,
        )
        stop = placer.stop_of_call[row - network.time_offset[trip]]
        fits = (np.abs(second - network.times.departs[row]) <= MOST_SECONDS_OFF) & (stop != UNKNOWN)
        records.amend(
            index, rows[fits], stop[fits], np.full(fits.sum(), UNKNOWN, np.int8), np.zeros(fits.sum(), np.int16)
        )
        return len(lacking), int(fits.sum())

    with job.stage("Finding each tap's stop", 1):
        lacking, found = np.sum(job.map(locate, range(records.parts.count)), axis=0).tolist()
    records.dataset = replace(
        dataset, facts=dataset.facts | {"located": {"taps_without_stop": lacking, "stops_from_trips": found}}
    )
    if found:
        job.note(
            "{found:,} taps without a stop were put where their trip was due. A vehicle that runs late puts them a stop or "
            "more too far along. Give the vehicles' positions as VEHICLES for their real stops.",
            found=found,
        )


def _lacks_stop(taps: Records, records: Import) -> Array:
    return (
        (records.dataset.stops.group_of(taps.board_stop) == UNKNOWN)
        & (taps.kind < Kind.NO_TRAVEL)
        & (taps.board_time != NO_TIME)
    )


def _emptied(own: Bin | None) -> Array | None:
    """Read a temporary file whose rows are all of one type, and delete it."""
    if own is None:
        return None
    [rows] = own.read()
    own.path.unlink()
    return rows


def _match(
    key: Array, service: Array, is_exit: Array, tracks: Tracks, finder: StopFinder, records: Import
) -> tuple[dict[str, Array], Counter[str]]:
    key = np.ascontiguousarray(key)
    vehicle = key >> VEHICLE_BITS
    day = service_day(key - (vehicle << VEHICLE_BITS), records.dataset.settings)
    shift = clock_shifts(key, vehicle, day, service, tracks, finder)
    blocks = np.split(np.arange(len(key)), np.searchsorted(vehicle, vehicle[BLOCK_TAPS::BLOCK_TAPS]))
    found = (finder.stops(service[own], key[own] + shift[own], is_exit[own], tracks) for own in blocks)
    stop, direction = map(np.concatenate, zip(*found, strict=True))
    corrected = np.abs(shift) >= CORRECTED_SECONDS
    counts = Counter(
        taps=len(key),
        placed=int(np.isfinite(tracks.at(key + shift)).sum()),
        found=int(np.sum(stop != UNKNOWN)),
        vehicles=len(np.unique(vehicle)),
        corrected=len(np.unique(vehicle[corrected])),
    )
    return {"stop": stop, "direction": direction.astype(np.int8), "shift": (shift * corrected).astype(np.int16)}, counts


def _report(counts: Counter[str], positions: Positions, job: Job) -> None:
    if not counts["taps"]:
        job.note("Every tap that names a vehicle has a stop already, so VEHICLES was not needed.")
        return
    if not counts["placed"] and positions.unusable > positions.rows / 2:
        raise InputError(
            f"{positions.unusable:,} of the {positions.rows:,} rows of VEHICLES have no readable time, or no place near the "
            "stops. Check their times and stop ids, and that latitude and longitude are in degrees and not swapped."
        )
    if not counts["placed"] or counts["found"] < LEAST_FOUND * counts["placed"]:
        raise InputError(
            f"Of {counts['taps']:,} taps without a stop, {counts['placed']:,} have a position of their vehicle, and only "
            f"{counts['found']:,} of those are at a stop of their line. Check that VEHICLES is of the same days and on the "
            'same clock as the records ("utc" and "time_zone" in its format file), and that latitude and '
            "longitude are not swapped."
        )
    job.note(
        "{found:.1%} of the taps without a stop got one from their vehicle. {gaps:.1%} have no position at their time, and "
        "{away:.1%} were at no stop of their line. {unusable:,} of {rows:,} positions have no usable time or place.",
        found=counts["found"] / counts["taps"],
        gaps=1 - counts["placed"] / counts["taps"],
        away=(counts["placed"] - counts["found"]) / counts["taps"],
        unusable=positions.unusable,
        rows=positions.rows,
    )
    if counts["corrected"]:
        job.note(
            "The fare boxes of {corrected:,} of {vehicles:,} vehicles have clocks that are {seconds} s or more off on some "
            "days. Their taps' times were corrected.",
            corrected=counts["corrected"],
            vehicles=counts["vehicles"],
            seconds=CORRECTED_SECONDS,
        )
