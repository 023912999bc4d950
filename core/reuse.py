"""The steps from the records to a table with one row per card, and what a rerun can take from the last run.

A result folder keeps the legs, so that a rerun need not read the records again, and a shelf of what was made from them.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import shapely

from .base.arrays import NO_TIME, UNKNOWN
from .base.errors import InputError
from .base.job import Job
from .base.packages import plugin_version
from .base.partitions import Columns, Parts, spool, spooled
from .base.publishing import Staging
from .base.shelf import Shelf, digest, stamp
from .ingest.checks.continuity import SAMPLED_ROWS
from .ingest.checks.coverage import fault_of
from .ingest.importing import CentreCheck, Import, import_records
from .ingest.positions import PositionSource
from .ingest.records.formats import Layout, format_path
from .ingest.records.tides import trip_files
from .ingest.stops.stoptable import StopTable
from .model import legcache, steptables
from .model.dataset import Dataset, describe_input
from .model.legs import Cards, Legs
from .model.network import Network
from .model.networkfile import NETWORK, load_network, save_network
from .model.settings import Settings, settings_of
from .network.choosing import FeedSource, derived_network
from .network.derived.fromlayer import LineLayer
from .network.placing import Placer
from .network.vehicles.locating import stops_from_trips, stops_from_vehicles
from .riders import percard
from .riders.expansion import Expansion
from .riders.services import Services, calls_in

INDEX = f"private/{legcache.FOLDER}/index.json"
DROPPED = "private/dropped-rows.parquet"
SHAPING_STEPS = ("stops", "records", "exits", "journeys", "indicators")
# A change of any other setting has the network and the sums made again. These reach them through the verdicts, the
# segments or the zones, or not at all.
UNSHELVED_STEPS = ("survey", "commuters", "segments", "regions", "profiles", "classes", "extras", "machine")


@dataclass(frozen=True)
class Source:
    records: Sequence[Path]
    layouts: Sequence[Layout]
    stops: StopTable | None = None
    check_centre: CentreCheck | None = None
    timetable: FeedSource | None = None
    positions: PositionSource | None = None

    def fingerprint(self, settings: Settings) -> str:
        """Return a hash of the files, stops and settings that shape the legs and the indicators."""
        files, stops = [*self.records, *(file.path for file in trip_files(self.records))], None
        files += [path for feed in self.timetable.feeds for path in feed.paths] if self.timetable else []
        if self.positions:
            files += [*self.positions.paths, *([format_path(self.positions.format)] if self.positions.format else [])]
        if table := self.stops:
            fields = list(table.fields.columns), table.fields.to_numpy().tolist()
            stops = [table.source, table.id_fields, table.name_field, *fields, table.lon.tolist(), table.lat.tolist()]
        shaping = {
            name: getattr(settings, name)
            for name in (*settings_of(*SHAPING_STEPS), "table_encoding", "min_working_days")
        }
        described = [describe_input("records", path) for path in files]
        text = repr([plugin_version(), steptables.VERSION, described, self.layouts, stops, self.timetable, shaping])
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Traced:
    """The legs and the table of cards made from the records. `reused` lists the files kept from an earlier run.

    There is a `placer` if the run has a timetable.
    """

    dataset: Dataset
    cards: Parts[Columns]
    legs: Parts[tuple[Cards, Legs]]
    unmatched_stops: pd.DataFrame
    placer: Placer | None
    reused: Sequence[str] = ()


def import_on_timetable(
    source: Source, settings: Settings, job: Job, other_inputs: Sequence[dict[str, Any]] = (), partitions: int = 0
) -> tuple[Import, Network | None]:
    """Read the records and any timetable, and find the stops that taps lack. Other inputs' faults are found first."""
    timetable = source.timetable.read(source.stops, job) if source.timetable else None
    trip_ids, named = (
        timetable.trip_ids() if timetable else None,
        source.positions.names(job) if source.positions else "",
    )
    with job.stage(None, 0.4 if source.positions else 0.95):
        records = import_records(
            source.records,
            source.layouts,
            source.stops,
            settings,
            job,
            other_inputs,
            partitions,
            source.check_centre,
            trip_ids,
            named,
        )
    with job.stage("Matching the timetable" if timetable else None, 0):
        network = timetable.unfitted(records.dataset, records.sample, job) if timetable else None
    if source.positions:
        batches = source.positions.batches(job, records.vehicles_are_trips)
        stops_from_vehicles(records, batches, Placer(network, records.dataset) if network else None, job)
        records.resample()
    elif network and records.dataset.trips and (records.sample.board_stop == UNKNOWN).any():
        stops_from_trips(records, Placer(network, records.dataset), job)
        records.resample()
    with job.stage("Matching the timetable" if timetable else None, 0):
        return records, timetable.fitted(
            network, records.dataset, records.sample, job
        ) if timetable and network else None


def trace_cards(
    source: Source, settings: Settings, path_of: Callable[[str], Path], job: Job, partitions: int = 0
) -> Traced:
    # The fingerprint is taken first, so that a file which changes while it is read is read again next time.
    fingerprint, notes_before, guesses_before = source.fingerprint(settings), len(job.notes), len(job.guesses)
    with job.stage(None, 0.6):
        records, network = import_on_timetable(source, settings, job, partitions=partitions)
    # Inferring exits needs the stops of every line, so a first pass collects those and a second follows the cards.
    with job.stage("Cleaning the legs", 0.45):
        cleaned = legcache.keep(records.parts, path_of)
        first_pass = cleaned.then(lambda part: calls_in(part[1], records.dataset) if settings.infer_exits else None)
        calls = first_pass.collect(job)
        dataset = records.finish()
        if dataset.facts["fault"] == SAMPLED_ROWS:
            raise InputError(fault_of(dataset))
        with job.stage(None, 0):
            records.write_dropped(path_of(DROPPED))
    with job.stage("Following each card", 1):
        legs, tallies = legcache.kept(path_of, len(calls)), percard.Tallies()
        complete, placer = legs, Placer(network, dataset) if network else None
        is_incomplete = placer and ((records.sample.alight_time == NO_TIME).any() or dataset.stops.is_cell.any())
        if settings.infer_exits and (dataset.facts["legs_with_recorded_end"] < dataset.facts["legs"] or is_incomplete):
            complete = legcache.keep(percard.infer(legs, Services.of(calls, dataset, placer), tallies), path_of)
        names = [_cards_name(index) for index in range(legs.count)]
        paths = [path_of(name) for name in names]
        cards = spool(percard.describe(percard.chain(complete, dataset, tallies), dataset), job, paths)
    dataset = replace(tallies.added_to(dataset), notes=job.notes[notes_before:], guesses=job.guesses[guesses_before:])
    if network:
        save_network(path_of(NETWORK), network)
    kept = [DROPPED, *names, *map(legcache.name_of, range(legs.count)), *[NETWORK] * bool(network)]
    index = {
        "fingerprint": fingerprint,
        "parts": legs.count,
        "files": {name: stamp(path_of(name)) for name in kept},
        "unmatched_stops": records.unmatched_stops.to_dict("list"),
        "study": dataset.to_json(),
    }
    path_of(INDEX).write_text(json.dumps(index), encoding="utf-8")
    return Traced(dataset, cards, legs, records.unmatched_stops, placer)


def traced_earlier(source: Source, settings: Settings, folder: Path, job: Job) -> Traced | None:
    """Return the legs and cards that the last run kept in `folder`, or None if they cannot be used again.

    They can if their files are unchanged and they came from the same records, stops and settings.
    """
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["fingerprint"] != source.fingerprint(settings):
            return None
        if any(stamp(folder / name) != own for name, own in index["files"].items()):
            return None
        dataset = replace(Dataset.from_json(index["study"]), settings=settings)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    job.listener.say("The records are as they were in the last run, so its legs are used again.")
    job.repeat(dataset.notes)
    cards = spooled([folder / _cards_name(part) for part in range(index["parts"])], job)
    legs = legcache.kept(folder.joinpath, index["parts"])
    placer = Placer(load_network(folder / NETWORK), dataset) if NETWORK in index["files"] else None
    return Traced(dataset, cards, legs, pd.DataFrame(index["unmatched_stops"]), placer, [INDEX, *index["files"]])


def shelf_for(traced: Traced, lines: LineLayer | None, staging: Staging) -> Shelf:
    """Return the shelf for what rests only on the legs, the settings and the network."""
    staging.carried_over.update(traced.reused)
    unshelved = {*settings_of(*UNSHELVED_STEPS), "language"}
    settings = {name: own for name, own in traced.dataset.settings.by_name().items() if name not in unshelved}
    shelf = Shelf.of(staging, bool(traced.reused)).resting_on(sorted(settings.items()))
    if not lines:
        return shelf
    fields, shapes = lines.features.fields, shapely.to_wkb(lines.features.geometry)
    return shelf.resting_on(lines.features.source, lines.id_field, list(fields), fields.to_numpy(object), shapes)


def with_verdicts(shelf: Shelf, cards: Parts[Columns], expansion: Expansion | None, job: Job) -> Shelf:
    """Return the shelf for what also rests on who commutes, and on how many riders a card stands for."""
    with job.stage(None, 0):
        shelf = shelf.resting_on(cards.then(lambda part: digest(part["commuter"])).collect(job))
    if not expansion:
        return shelf
    return shelf.resting_on(list(expansion.of), *expansion.of.values(), expansion.ratio, expansion.correction)


def placer_for(
    lines: LineLayer | None, legs: Parts[tuple[Cards, Legs]], dataset: Dataset, shelf: Shelf, job: Job
) -> Placer | None:
    """Return the placer of a run without a timetable, or None if it has no network."""

    def lay_out(path: Path) -> None:
        if network := derived_network(lines, legs, dataset, job):
            save_network(path, network)

    path = shelf.file(NETWORK, lay_out, job)
    return Placer(load_network(path), dataset) if path.exists() else None


def _cards_name(index: int) -> str:
    return f"private/{legcache.FOLDER}/{index:04}.cards"
