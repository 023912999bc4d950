"""From files to clean legs: the steps of reading, put together."""

import zoneinfo
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from ..base.arrays import NO_TIME, UNKNOWN, Array, order_with_ties, pair_key
from ..base.errors import InputError
from ..base.geodesy import Plane
from ..base.job import Job
from ..base.messages import say
from ..base.partitions import Columns, Parts, save_columns, take
from ..model import steptables
from ..model.dataset import Dataset, describe_input
from ..model.facts import RecordFacts
from ..model.legs import HOUR, Cards, Fate, Kind, Legs, Records
from ..model.settings import Settings, listed
from .calendarrules import CalendarRules
from .checks.activity import Activity
from .checks.clockcheck import hides_ride_times, modes_with_false_exit_times, refuse_odd_clock
from .checks.coverage import settle_coverage
from .records import tides
from .records.batches import Batch, make_batches
from .records.cleaning import clean
from .records.fetching import AMENDED, amendments_of, as_records, columns_of, sample_of, without_cards
from .records.formats import Layout, Source
from .records.partitioning import Partitions, partition
from .records.rowcounts import RowCounts
from .records.servicedates import on_calendar_dates, uses_service_dates
from .records.timestyles import choose_time_styles
from .stops.hops import Hops
from .stops.stopmatching import match_stops
from .stops.stoptable import StopTable
from .text.delimited import BLANKS, refuse_ruined_ids
from .text.files import tables_in

# This many unreadable rows are allowed above the percentage limit, unless they are most of the file.
TOLERATED_ROWS = 20

CentreCheck: TypeAlias = Callable[[Plane, str], None]


@dataclass(frozen=True)
class _Decoding:
    """What is needed to turn a partition's raw rows into records, which is known only once all rows have been read."""

    codes: dict[str, Array]
    copied_modes: list[int]
    service_dates: bool
    untimed_modes: Sequence[int] = ()

    def records(self, columns: Columns, settings: Settings) -> Records:
        records = as_records(columns, self.codes)
        if self.service_dates:
            board_time, alight_time = on_calendar_dates(records.board_time, records.alight_time, settings)
            records = replace(records, board_time=board_time, alight_time=alight_time)
        if "found_stop" not in columns:
            return records
        stop, direction, shift = (columns[name] for name in AMENDED)
        return replace(
            records,
            board_stop=np.where(stop == UNKNOWN, records.board_stop, stop),
            direction=np.where(direction == UNKNOWN, records.direction, direction),
            board_time=records.board_time + shift,
            alight_time=records.alight_time + shift * (records.alight_time != NO_TIME),
        )


@dataclass
class Import:
    """Partitioned records, cleaned a partition at a time as `parts` is read.

    Call `finish` afterwards. It counts the rows kept and dropped, and leaves out days that the records do not cover.
    `sample` holds all the legs of some cards.
    """

    dataset: Dataset
    unmatched_stops: pd.DataFrame
    vehicles_are_trips: bool
    _parted: Partitions
    _decoding: _Decoding
    sample: Legs
    _days: pd.DataFrame
    _activity: Activity
    _job: Job
    _counts: dict[int, dict[str, Array]] = field(default_factory=dict)

    @property
    def parts(self) -> Parts[tuple[Cards, Legs]]:
        return Parts(len(self._parted.bins), self._read)

    def taps(self, index: int) -> Records:
        """Return a partition's rows as they were read, without their cards."""
        columns = without_cards(self._parted.bins[index].read())
        return self._decoding.records(columns | {"card": columns["kind"]}, self.dataset.settings)

    def amend(self, index: int, rows: Array, *found: Array) -> None:
        """Give some of a partition's `taps` a stop, a direction and a shift of their time, before they are cleaned."""
        columns = {name: np.full(len(self._parted.bins[index]), nothing) for name, nothing in AMENDED.items()}
        for column, values in zip(columns.values(), found, strict=True):
            column[rows] = values
        save_columns(amendments_of(self._parted.bins[index]), columns)

    def resample(self) -> None:
        """Make `sample` anew, once every partition has been amended."""
        card_ids, columns = sample_of(self._parted, self._job)
        rows = self._decoding.records(columns, self.dataset.settings)
        self.sample = clean(rows, card_ids, self.dataset, self._decoding.copied_modes).legs

    def finish(self) -> Dataset:
        counts = {name: np.sum([part[name] for part in self._counts.values()], axis=0) for name in self._counts[0]}
        fates = {fate.name.lower(): int(rows) for fate, rows in zip(Fate, counts["fates"], strict=True)}
        kept = fates.pop("kept")
        dropped = {reason: rows for reason, rows in fates.items() if rows}
        if not kept:
            reasons = ", ".join(f"{rows:,} for {reason.replace('_', ' ')}" for reason, rows in dropped.items())
            raise InputError(
                f"Every row was dropped: {reasons}. Check the columns and codes in the format, and the dates."
            )
        rows_read = self.dataset.facts["rows_read"]
        if (share := dropped.get("no_travel", 0) / rows_read) > 0.2:
            self._job.note(
                '{share:.0%} of the rows were taken for no travel. Check that "rows" in the format names every kind of '
                "ride.",
                share=share,
            )
        if kept + sum(dropped.values()) != rows_read:
            raise RuntimeError("Rows kept and dropped do not add up to the rows read.")
        if respelled := int(counts.pop("respelled")):
            why = say(
                "{respelled:,} ids differ from another only in case or in leading zeros, and ride as one card would.",
                respelled=respelled,
            )
            self._job.guess("Card ids in two spellings", say("One card"), why, say("The export"))
        dataset = settle_coverage(self.dataset, self._days, self._activity, self.sample, self._job)
        facts = cast(RecordFacts, {name: int(count) for name, count in counts.items() if name != "fates"})
        return replace(dataset, facts=dataset.facts | facts | {"rows_kept": kept, "rows_dropped": dropped})

    def write_dropped(self, path: Path) -> None:
        steptables.join_parts([self._dropped_path(index) for index in sorted(self._counts)], path, self._job)

    def _dropped_path(self, index: int) -> Path:
        return self._parted.bins[index].path.with_suffix(".dropped")

    def _read(self, index: int) -> tuple[Cards, Legs]:
        card_ids, columns, respelled = columns_of(self._parted.bins[index])
        records = self._decoding.records(columns, self.dataset.settings)
        del columns
        refuse_ruined_ids(card_ids, "the records")
        cleaned = clean(records, card_ids, self.dataset, self._decoding.copied_modes)
        # Rows outside the dates are no fault, and may be most of the export, so they are only counted.
        dropped = np.flatnonzero((cleaned.fate != Fate.KEPT) & (cleaned.fate != Fate.OUTSIDE_DATES))
        columns = _in_order(records.take(dropped).columns() | {"reason": cleaned.fate[dropped]}) | {"card_id": card_ids}
        words = steptables.vocabularies(self.dataset) | {"fate": np.array([fate.name.lower() for fate in Fate], object)}
        steptables.write_part(self._dropped_path(index), columns, steptables.DROPPED, words, self._job)
        legs, group_of = cleaned.legs, self.dataset.stops.group_of
        if self._decoding.untimed_modes:
            legs.alight_time[np.isin(legs.mode, self._decoding.untimed_modes)] = NO_TIME
        self._activity.add(legs)
        self._counts[index] = {
            "respelled": np.array(respelled),
            "fates": np.bincount(cleaned.fate, minlength=len(Fate)),
            "legs": np.array(len(legs)),
            "legs_from_unknown_place": np.sum(group_of(legs.board_stop) == UNKNOWN),
            "legs_without_stop": np.sum(legs.board_stop == UNKNOWN),
            "legs_with_recorded_end": np.sum(group_of(legs.alight_stop) != UNKNOWN),
        }
        self._parted.bins[index].path.unlink()
        amendments_of(self._parted.bins[index]).unlink(missing_ok=True)
        return cleaned.cards, legs


def import_records(
    paths: Sequence[Path],
    layouts: Sequence[Layout],
    stop_table: StopTable | None,
    settings: Settings,
    job: Job,
    other_inputs: Sequence[dict[str, Any]] = (),
    partitions: int = 0,
    check_centre: CentreCheck | None = None,
    trip_ids: Array | None = None,
    positions_name: str = "",
) -> Import:
    """Read the record files into partitions, match their stops and choose the working days.

    If the records bring their own coordinates, `check_centre` is given the city's centre and may refuse it. The records'
    trips and directions are read only if the `trip_ids` of a timetable are given, and their vehicles only if there
    are positions. `positions_name` then says whether those name a "vehicle" or only a "trip".
    """
    rules = CalendarRules.of(settings)
    for zone in {settings.time_zone, *(layout.time_zone for layout in layouts)} - {""}:
        _check_time_zone(zone)
    inputs = [*(describe_input("records", path) for path in paths), *other_inputs]
    with job.stage("Reading the records", 0.9):
        tables = [table for path in paths for table in tables_in(path)]
        tables = [table for table in tables if not tides.is_other_table(table)] or tables
        lines = tides.with_lines(make_batches(tables, layouts, job), job)
        if not stop_table and not any(batch.shape.has("board_lat") for batch in lines.batches):
            raise InputError("The records hold no coordinates. Give a stop layer, table or GTFS feed as STOPS.")
        batches, by_trip = _with_vehicles(lines.batches, positions_name, trip_ids is not None)
        batches = choose_time_styles(batches, settings, job)
        trip_ids = trip_ids if trip_ids is None else np.append(trip_ids, np.array(list(lines.trip_of), object))
        parted = partition(batches, settings, job, placing=stop_table is None, count=partitions, trip_ids=trip_ids)

    with job.stage("Matching stops and days", 1):
        counts, layout = parted.counts, batches[0].shape.layout
        _refuse_unreadable(parted, settings)
        _check_clock_settings(parted, batches, settings, job)
        uses, tick = counts.uses("stop"), HOUR if counts.whole_hours else 1
        lines.require_most_found(counts.uses("route"))
        routes, route_codes = _vocabulary(counts.uses("route"), fold=False, renamed=lines.line_of)
        modes, mode_codes = _vocabulary(counts.uses("mode"), fold=True)
        card_types, type_codes = _vocabulary(counts.uses("card_type"), fold=True)
        trips, trip_codes = _vocabulary(counts.uses("trip"), fold=False, renamed=lines.trip_of)
        vehicles, vehicle_codes = _vocabulary(counts.uses("vehicle"), fold=False)
        parties, party_codes = _vocabulary(counts.uses("party"), fold=False)
        directions, direction_codes = _vocabulary(counts.uses("direction"), fold=True)
        stop_codes = pd.Series(np.arange(len(uses)), uses.index)
        codes = _recoding(counts, stop=stop_codes, route=route_codes, mode=mode_codes, card_type=type_codes)
        codes |= _recoding(counts, trip=trip_codes, direction=direction_codes, vehicle=vehicle_codes, party=party_codes)
        sample_ids, sample = sample_of(parted, job)
        rows = as_records(sample, codes)
        rows = rows.take(np.lexsort([rows.alight_time, rows.alight_stop, rows.board_stop, rows.board_time, rows.card]))

        has_date_column = any(batch.shape.has_date_column for batch in batches)
        service_dates = uses_service_dates(rows, has_date_column, settings, job)
        boardings = counts.boardings()
        if service_dates:
            hours = boardings.index.to_numpy() * HOUR
            boardings = boardings.groupby(on_calendar_dates(hours, hours, settings)[0] // HOUR).sum()
        calendar, days, present = rules.choose(boardings, job)

        hops = Hops.of(rows, tick)
        layout = replace(layout, stops_optional=layout.stops_optional or bool(vehicles or trips))
        matched = match_stops(uses, hops, stop_table, counts.located(), layout, settings, job)
        if check_centre and not stop_table:
            check_centre(matched.stops.plane, "the records")
        codes |= _recoding(counts, stop=matched.code_of)
        decoding = _Decoding(codes, [], service_dates)

        facts = RecordFacts(unmatched_stops=len(matched.unmatched), exits_inferred=False, rows_read=counts.rows)
        if present:
            facts["days_present"] = present
        dataset = Dataset(
            settings, matched.stops, calendar, routes, modes, card_types, tick, inputs=inputs, facts=facts
        )
        rows = decoding.records(sample, settings)
        decoding = replace(decoding, copied_modes=_copied_modes(rows, sample_ids, dataset, job))
        legs = clean(rows, sample_ids, dataset, decoding.copied_modes).legs
        refuse_odd_clock(legs, modes, settings)
        if untimed := modes_with_false_exit_times(legs, matched.stops):
            decoding = replace(decoding, untimed_modes=untimed)
            job.note(
                "Even the shortest rides take an hour, at a walking pace, so the times of exits are on another clock or "
                "are when tickets end. They were taken as unknown. Ask for an export with both times on one clock."
            )
        dataset = replace(
            dataset,
            trips=trips,
            directions=directions,
            vehicles=vehicles,
            parties=parties,
            times_rides=not hides_ride_times(legs),
        )

    if not dataset.times_rides:
        job.note(
            "The times of boarding or alighting are rounded, or copied from one another, so they cannot show how long "
            "a journey takes. Ask for an export with minutes in both."
        )
    return Import(dataset, matched.unmatched, by_trip, parted, decoding, legs, days, Activity(dataset), job)


def _with_vehicles(batches: Sequence[Batch], positions_name: str, has_timetable: bool) -> tuple[list[Batch], bool]:
    """Settle which column tells a tap's vehicle, and return whether it is the trip. Refuse taps that cannot get a stop."""
    for batch in batches:
        shape = batch.shape
        if not (
            shape.has_places or shape.layout.stops_optional or positions_name or (has_timetable and shape.has("trip"))
        ):
            raise InputError(
                f"{batch} lacks the column board_stop (or board_lat and board_lon). Map one in a format file given as FORMAT. "
                "If it names only vehicles, give their positions as VEHICLES, and if only trips, their feed as TIMETABLE."
            )
    by_trip = positions_name == "trip" or not any(batch.is_filled("vehicle") for batch in batches)
    if positions_name and not by_trip:
        return list(batches), False
    batches = [
        batch.reading(vehicle=Source(("trip_id_performed",) * bool(positions_name), any_of=True)) for batch in batches
    ]
    if positions_name and not any(batch.is_filled("vehicle") for batch in batches):
        raise InputError(
            'The records name no vehicle, so VEHICLES cannot give them stops. Map "vehicle" in a format file.'
        )
    return batches, True


def _recoding(counts: RowCounts, **codes: pd.Series) -> dict[str, Array]:
    """Return, for each named vocabulary, an array that maps the codes given while reading to the final `codes`."""
    return {
        name: own.reindex(counts.vocabularies[name].words(), fill_value=UNKNOWN).to_numpy(np.int32)
        for name, own in codes.items()
    }


def _check_clock_settings(partitions: Partitions, batches: Sequence[Batch], settings: Settings, job: Job) -> None:
    if partitions.counts.has_mixed_offsets():
        raise InputError(
            "The records' times have different UTC offsets, which summer time does not explain, so some are not local. "
            "Give the city's time zone, such as Europe/Berlin, as TIME_ZONE."
        )
    modes = {mode.casefold() for mode in partitions.counts.uses("mode").index}
    if unknown := [mode for mode in listed(settings.utc_modes) if mode.casefold() not in modes]:
        raise InputError(f'No record is of the mode "{unknown[0]}". Correct UTC_MODES, or map "mode" in a format file.')
    if not settings.time_zone and not any(batch.shape.layout.time_zone for batch in batches):
        job.guess("The clock", say("Local time"), "No time zone was given.", "TIME_ZONE, TIMES_IN_UTC")


def _in_order(rows: Columns) -> Columns:
    """Sort rows by card, time and then every other column, so that the order does not depend on the threads."""
    key = pair_key(rows["card"] + 1, rows["board_time"])
    return take(rows, order_with_ties(key, lambda tied: [rows[name][tied] for name in sorted(rows)]))


def _check_time_zone(zone: str) -> None:
    try:
        zoneinfo.ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise InputError(f'"{zone}" is no time zone. Give a name from the IANA list, such as Asia/Shanghai.') from None


def _refuse_unreadable(partitions: Partitions, settings: Settings) -> None:
    counts = partitions.counts
    bad = counts.malformed + counts.untimed
    beyond_tolerance = bad > TOLERATED_ROWS or bad * 2 > counts.rows
    too_many = bad * 100 > settings.max_unreadable_percent * counts.rows and beyond_tolerance
    if bad and (too_many or counts.boardings().empty):
        if counts.untimed >= counts.malformed:
            raise partitions.unreadable_time(f"{counts.untimed:,} of {counts.rows:,} times")
        raise InputError(
            f"{counts.malformed:,} of {counts.rows:,} rows have more values than the header has names. "
            "Export the records again with quotes round values that hold the separator."
        )
    if counts.boardings().empty:
        raise InputError(
            f'None of the {counts.rows:,} rows is a ride or an entry. Check the codes under "rows" in the format.'
        )


def _vocabulary(uses: pd.Series, fold: bool, renamed: Mapping[str, str] | None = None) -> tuple[list[str], pd.Series]:
    """Return the sorted distinct names, and the code of each spelling in the records.

    With `fold`, case is ignored. If `renamed` is given, spellings that it lacks get no code.
    """
    spellings = pd.Series(uses.index, uses.index, dtype=object)
    if renamed:
        spellings = spellings.map(renamed).dropna().astype(object)
    spellings = spellings[~spellings.isin(BLANKS)]
    folded = spellings.str.normalize("NFKC").str.casefold().str.rstrip(".") if fold else spellings
    codes, words = pd.factorize(folded, sort=True)
    return list(words), pd.Series(codes, spellings.index)


def _copied_modes(sample: Records, card_ids: Array, dataset: Dataset, job: Job) -> list[int]:
    """The modes on which most rides end where they began, counted by cleaning the sample."""
    modes, cleaned = dataset.modes, clean(sample, card_ids, dataset)
    with_ends = cleaned.legs.mode[np.minimum(cleaned.legs.board_stop, cleaned.legs.alight_stop) != UNKNOWN]
    same = sample.mode[(cleaned.fate == Fate.SAME_STOP) & (sample.kind != Kind.EXIT)]
    copied = [int(mode) for mode in np.unique(same) if np.sum(same == mode) > np.sum(with_ends == mode)]
    for mode in copied:
        job.note(
            "Most {mode}rides end at the stop where they began, so the export has copied the stop. Their ends were "
            "taken as unknown.",
            mode=modes[mode] + " " if mode != UNKNOWN else "",
        )
    return copied
