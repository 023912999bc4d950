"""Read vehicles' positions or stop visits, and deal them into files that each hold whole vehicles."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..base import datums
from ..base.arrays import NO_TIME, UNKNOWN, Array, look_up
from ..base.bins import Bin, Dealer, as_rows, dealing
from ..base.errors import InputError
from ..base.job import Job
from ..base.streaming import stream
from ..base.texts import Vocabulary
from ..model.dataset import Dataset
from ..model.settings import Settings
from .records import times
from .records.batches import Batch, in_portions, make_batches
from .records.formats import Layout, Source, load_format, parse_format
from .records.linecheck import refuse_lost_lines
from .records.partitioning import MAX_PARTITIONS
from .records.scanning import in_parallel_if_possible, scanning
from .records.timestyles import choose_time_styles
from .records.translation import Translation
from .stops.stoptable import STRAY_METRES
from .text.delimited import tidy_ids
from .text.files import tables_in

BIN_ROWS = 1_500_000
# A vehicle's code is shifted by so many bits, to leave room for a time.
VEHICLE_BITS = 34
TIDES_TABLES = ("vehicle_locations", "stop_visits")
# The names under which columns are found without a format file. They include those of TIDES.
PLAIN_NAMES = {
    "board_time": (
        "event_timestamp",
        "actual_arrival_time",
        "time",
        "timestamp",
        "arrival_time",
        "actual_departure_time",
    ),
    "alight_time": ("actual_departure_time", "departure_time"),
    "board_stop": ("stop_id", "stop"),
}
# The words of TIDES and GTFS Realtime by which a row says that the vehicle was not at the stop which it names.
ELSEWHERE = {
    "current_status": "incoming.at|in.transit.to",
    "schedule_relationship": "skipped|cancell?ed",
}
# The readers of records serve here too, and their messages name the records' columns and parameters.
REWORDED = {
    "card_id": "vehicle",
    "board_": "",
    "as FORMAT": "as VEHICLES_FORMAT",
    "The records' times": "The times of VEHICLES",
    "Export the records": "Export the positions",
}


@dataclass(frozen=True)
class PositionSource:
    """The files of VEHICLES, and the name of their format file, if any."""

    paths: Sequence[Path]
    format: str = ""

    def names(self, job: Job) -> str:
        """Return what the files name: a "vehicle", or else only a "trip"."""
        try:
            if any(batch.is_filled("card_id") for batch in self.batches(job)):
                return "vehicle"
        except InputError as error:
            with suppress(InputError):
                return "trip" if self.batches(job, by_trip=True) else ""
            raise error from None
        return "trip"

    def batches(self, job: Job, by_trip: bool = False) -> list[Batch]:
        """Match the files to their layout, in which the vehicle takes the place of the card.

        TIDES may leave the vehicle out, and then the trip stands for it `by_trip`.
        """
        tables = [table for path in self.paths for table in tables_in(path)]
        # Of a whole TIDES export only one table is read, and positions say more than visits.
        named = ([table for table in tables if table.name.lower().startswith(name)] for name in TIDES_TABLES)
        tables, layouts = (
            next(filter(None, named), tables),
            load_format(self.format) if self.format else parse_format({}),
        )
        layouts = [_of_vehicles(layout, by_trip) for layout in layouts]
        try:
            with _reworded():
                return make_batches(tables, layouts, job)
        except InputError:
            # A table of stop visits has a column for arrivals even where only departures are recorded.
            with suppress(InputError):
                leaving = [
                    replace(own, columns=own.columns | {"board_time": own.columns["alight_time"]}) for own in layouts
                ]
                return make_batches(tables, leaving, job)
            raise


@dataclass(frozen=True)
class Positions:
    """A file for each of `count` sets of vehicles, or None. A vehicle's is its code modulo `count`."""

    bins: list[Bin | None]
    rows: int
    unusable: int
    of_other_vehicles: int
    examples: list[str]


@contextmanager
def _reworded() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        text = str(error)
        for words, own in REWORDED.items():
            text = text.replace(words, own)
        raise InputError(text) from None


def _of_vehicles(layout: Layout, by_trip: bool) -> Layout:
    columns = {
        name: Source(tuple(dict.fromkeys([*PLAIN_NAMES.get(name, ()), *own.columns])), any_of=True)
        if own.any_of
        else own
        for name, own in layout.columns.items()
    }
    vehicle = Source(("trip_id_performed",)) if by_trip else columns["vehicle"]
    return replace(
        layout, columns=columns | {"card_id": vehicle, "vehicle": Source(), "trip": Source()}, stops_optional=False
    )


@_reworded()
def read_positions(batches: Sequence[Batch], dataset: Dataset, job: Job) -> Positions:
    """Keep the positions of the records' vehicles, in metres east and north of the city's centre.

    A stop visit becomes a position at its stop, once for the arrival and once for the departure.
    """
    settings = replace(dataset.settings, utc_modes="")
    batches = choose_time_styles(batches, settings, job)
    expected = sum(batch.estimated_rows for batch in batches)
    count = min(2 * (expected // (2 * BIN_ROWS) + 1), MAX_PARTITIONS)

    def read(parallel: bool) -> Positions:
        reader = _Reader(dataset, count)
        with dealing(count, job) as dealer:
            for portion in (own for batch in batches for own in in_portions(batch, job)):
                before, datum = reader.rows(), portion.shape.layout.datum
                with (
                    scanning(portion, parallel, job) as connection,
                    closing(stream(connection, _sql(portion, settings))) as blocks,
                ):
                    job.drain(partial(reader.deal, datum, dealer), blocks, lambda: reader.rows() / expected)
                refuse_lost_lines(portion, job, reader.rows() - before)
        rows, unusable, others = np.sum([(0, 0, 0), *reader.counts], axis=0).tolist()
        return Positions(dealer.all_bins(), rows, unusable, others, list(reader.vehicles.words()[1:4]))

    return in_parallel_if_possible(read)


def _sql(batch: Batch, settings: Settings) -> str:
    shape = batch.shape
    translation = Translation(shape, [styles[0] for styles in shape.styles], settings)
    values = [f"{translation.text('card_id', tidy=False)} AS vehicle"]
    values += [
        f"coalesce(read_{name}, {NO_TIME})::BIGINT AS {name}"
        for name in ("board_time", "alight_time")
        if shape.has(name)
    ]
    # A vehicle's position names the stop that it is heading for, so its coordinates come first.
    if shape.has("board_lat") and shape.has("board_lon"):
        values += [f"if(abs(read_board_{axis}) <= 360, read_board_{axis}, 'nan') AS {axis}" for axis in ("lon", "lat")]
    else:
        elsewhere = [
            f"regexp_matches(c{at}::VARCHAR, '{words}', 'i')"
            for name, words in ELSEWHERE.items()
            if (at := shape.position(name)) is not None
        ]
        stop = translation.text("board_stop", tidy=False)
        values.append(f"if({' OR '.join(elsewhere) or 'false'}, NULL, {stop}) AS stop")
    return f"SELECT {', '.join(values)} FROM {translation.prepared('records')}"  # nosec B608


class _Reader:
    def __init__(self, dataset: Dataset, bins: int) -> None:
        self.vehicles, self._stops, self.counts = (
            Vocabulary(tidy_ids),
            Vocabulary(tidy_ids),
            list[tuple[int, int, int]](),
        )
        self._dataset, self._bins = dataset, bins
        self._codes: dict[str, Array] = {"vehicle": np.zeros(0, np.int32), "stop": np.zeros(0, np.int32)}

    def rows(self) -> int:
        return sum(rows for rows, *_ in self.counts)

    def deal(self, datum: str, dealer: Dealer, block: dict[str, Any]) -> None:
        stops, vehicle = self._dataset.stops, self._coded("vehicle", self.vehicles, block)
        if "stop" in block:
            stop = self._coded("stop", self._stops, block)
            lon, lat = look_up(stops.lon, stop, np.nan), look_up(stops.lat, stop, np.nan)
        else:
            lon, lat = datums.to_wgs84(block["lon"], block["lat"], datum)
        place = stops.plane.near_centre(lon, lat).astype(np.complex64)
        is_usable = np.zeros(len(vehicle), bool)
        for time in (block[name] for name in ("board_time", "alight_time") if name in block):
            is_timed = (time >= times.EARLIEST) & (time < times.LATEST) & (np.abs(place) < STRAY_METRES)
            is_usable |= is_timed
            rows = np.flatnonzero(is_timed & (vehicle != UNKNOWN))
            dealer.deal(
                vehicle[rows] % self._bins,
                as_rows({"key": vehicle_time(vehicle[rows], time[rows]), "place": place[rows]}),
            )
        self.counts.append((len(vehicle), int(np.sum(~is_usable)), int(np.sum(vehicle == UNKNOWN))))

    def _coded(self, name: str, vocabulary: Vocabulary, block: dict[str, Any]) -> Array:
        """Return the records' code for each word of a column, or -1."""
        word, codes = vocabulary.code(block[name]), self._codes[name]
        if word.max() >= len(codes):
            known = pd.Index(self._dataset.vocabulary(name), dtype=object)
            codes = self._codes[name] = known.get_indexer(pd.Index(vocabulary.words(), dtype=object)).astype(np.int32)
        return codes.take(word)


def vehicle_time(vehicle: Array, time: Array) -> Array:
    """One number that sorts by vehicle and then by time, and whose differences within a vehicle are seconds."""
    return (vehicle.astype(np.int64) << VEHICLE_BITS) + time
