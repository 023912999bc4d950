"""From the records to a row a card. A result folder keeps this part, so that a rerun need not read the records again."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from . import legstore, steps
from .commuters.identification import require_enough_days
from .engine.job import Job
from .engine.parts import Columns, Parts, spool, spooled
from .packages import plugin_version
from .records.formats import Layout
from .records.importing import CentreCheck, import_records
from .records.legs import Cards, Legs
from .records.services import Services, calls_in
from .records.stoptable import StopTable
from .records.study import Study, describe_input
from .records.tides import trip_files
from .settings import Settings, settings_of

INDEX = f"private/{legstore.FOLDER}/index.json"
DROPPED = "private/dropped-rows.parquet"
SHAPING_STEPS = ("stops", "records", "exits", "journeys", "indicators")


@dataclass(frozen=True)
class Source:
    records: Sequence[Path]
    layouts: Sequence[Layout]
    stops: StopTable | None = None
    check_centre: CentreCheck | None = None

    def fingerprint(self, settings: Settings) -> str:
        """Changes with anything that could change the legs or the indicators."""
        files, stops = [*self.records, *(file.path for file in trip_files(self.records))], None
        if table := self.stops:
            files += [file.path for file in table.feed.values()]
            stops = [
                table.source,
                table.id_fields,
                list(table.fields.columns),
                table.fields.to_numpy().tolist(),
                table.lon.tolist(),
                table.lat.tolist(),
            ]
        shaping = {name: getattr(settings, name) for name in (*settings_of(*SHAPING_STEPS), "table_encoding")}
        described = [describe_input("records", path) for path in files]
        return hashlib.sha256(
            repr([plugin_version(), described, self.layouts, stops, shaping]).encode(errors="replace")
        ).hexdigest()


@dataclass(frozen=True)
class Followed:
    """`reused` names the files of the earlier result that this one still stands on."""

    study: Study
    cards: Parts[Columns]
    legs: Parts[tuple[Cards, Legs]]
    unmatched_stops: pd.DataFrame
    reused: Sequence[str] = ()


def follow(
    source: Source, settings: Settings, path_of: Callable[[str], Path], job: Job, partitions: int = 0
) -> Followed:
    # Taken first, so that a file which changes while it is read is read again next time.
    fingerprint, notes_before = source.fingerprint(settings), len(job.notes)
    with job.stage(None, 0.6):
        records = import_records(
            source.records, source.layouts, source.stops, settings, job, (), partitions, source.check_centre
        )
    # Days can still be left out, but too few of them are refused before the long work.
    require_enough_days(records.study)
    # Inference needs every route's stops first, hence two passes.
    with job.stage("Cleaning the legs", 0.45):
        cleaned = legstore.keep(records.parts, path_of)
        calls = cleaned.then(lambda part: calls_in(part[1], records.study) if settings.infer_exits else None).collect(
            job
        )
        study = records.finish()
        require_enough_days(study)
        with job.stage(None, 0):
            records.write_dropped(path_of(DROPPED))
    with job.stage("Following each card", 1):
        legs, tallies = legstore.kept(path_of, len(calls)), steps.Tallies()
        complete = legs
        if settings.infer_exits and study.facts["legs_with_recorded_end"] < study.facts["legs"]:
            complete = legstore.keep(steps.infer(legs, Services.of(calls, study), tallies), path_of)
        names = [_cards_name(index) for index in range(legs.count)]
        cards = spool(
            steps.describe(steps.chain(complete, study, tallies), study), job, [path_of(name) for name in names]
        )
    study = tallies.added_to(study)
    index = {
        "fingerprint": fingerprint,
        "parts": legs.count,
        "files": {name: _stamp(path_of(name)) for name in (DROPPED, *names, *map(legstore.name_of, range(legs.count)))},
        "notes": job.notes[notes_before:],
        "unmatched_stops": records.unmatched_stops.to_dict("list"),
        "study": study.to_json(),
    }
    path_of(INDEX).write_text(json.dumps(index), encoding="utf-8")
    return Followed(study, cards, legs, records.unmatched_stops)


def followed_earlier(source: Source, settings: Settings, folder: Path, job: Job) -> Followed | None:
    """What the folder's last run kept, if it is whole and came from just these records, stops and settings."""
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["fingerprint"] != source.fingerprint(settings):
            return None
        if any(_stamp(folder / name) != stamp for name, stamp in index["files"].items()):
            return None
        study = replace(Study.from_json(index["study"]), settings=settings)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    job.listener.say("The records are as they were in the last run, so its legs are used again.")
    for note in index["notes"]:
        job.note(note)
    cards = spooled([folder / _cards_name(part) for part in range(index["parts"])], job)
    legs = legstore.kept(folder.joinpath, index["parts"])
    return Followed(study, cards, legs, pd.DataFrame(index["unmatched_stops"]), [INDEX, *index["files"]])


def _cards_name(index: int) -> str:
    return f"private/{legstore.FOLDER}/{index:04}.cards"


def _stamp(path: Path) -> list[Any]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
