"""Step tables: the Parquet files that pass between algorithms. Each carries its dataset with it."""

import json
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np

from ..base import coding, database
from ..base.arrays import UNKNOWN, Rows, begins_run, look_up
from ..base.errors import InputError
from ..base.job import Job
from ..base.partitions import Columns, Parts
from .dataset import Dataset, describe_input
from .legs import OPTIONAL, Cards, Inference, Journeys, Legs, Rides, stored_columns, with_optional
from .zones import Zones, zones_of_stops

R = TypeVar("R", Legs, Journeys)

VERSION = 2
# Where a result folder keeps its cards.
CARDS = "private/cards.parquet"
METADATA_KEY = "commuter_patterns"

_CARD = {"card_id": "card", "card_type": "card_type"}
DROPPED = {"card_id": "card", "reason": "fate"} | {
    name: kind for name, kind in stored_columns(Rides).items() if name not in OPTIONAL
}
LEGS, JOURNEYS = (_CARD | stored_columns(table) for table in (Legs, Journeys))
ADDED_IN_2 = ("commuting_journeys", "rest_day_shifts", "doubtful_days", "visible_days", "visible_travel_days")
INDICATORS = {
    **_CARD,
    **dict.fromkeys(("n_day", "n_trip", "n_route", "n_symmetry"), "count"),
    **dict.fromkeys(
        ("e_time", "e_place", "first_departure", "first_spread", "last_departure", "last_spread"), "number"
    ),
    **{"home_stop": "stop", "work_stop": "stop", "home_share": "number", "work_share": "number"},
    **{"night_worker": "flag", "commuting_days": "count", "commute_km": "number", "commute_minutes": "number"},
    **{"workplace_days": "count", "busiest_week": "number", "three_weekdays": "number"},
    **{"known_journeys": "count", "departures": "bytes"},
    **dict.fromkeys(ADDED_IN_2, "count"),
}
COMMUTERS = {**INDICATORS, "commuter": "verdict", "probability": "number", "part_week": "flag"}
SEGMENTS = {**COMMUTERS, "segment": "count"}

# Each kind of table, with the algorithm that makes it.
KINDS = {
    "legs": (LEGS, "Import records"),
    "journeys": (JOURNEYS, "Chain journeys"),
    "indicators": (INDICATORS, "Regularity indicators"),
    "commuters": (COMMUTERS, "Identify commuters"),
    "segments": (SEGMENTS, "Segment commuters"),
}


@dataclass(frozen=True)
class StepTable:
    path: Path
    kind: str
    dataset: Dataset
    part_rows: list[int]
    version: int = VERSION

    @property
    def is_in_result(self) -> bool:
        return self.path.as_posix().endswith(CARDS)

    def cards(self, job: Job, only: Collection[str] = ()) -> Parts[Columns]:
        """Return the partitions of a table that has one row per card, each read on demand.

        Reading `only` some columns is quicker. A table of format 1 is read whole all the same.
        """

        def read(index: int) -> Columns:
            card_ids, columns = self._read(index, job, only if self.version > 1 else ())
            columns = {"card_id": card_ids[columns.pop("card")], **columns}
            return columns if self.version > 1 else _cards_from_version_1(columns, self.dataset)

        return Parts(len(self.part_rows), read)

    def rows(self, table: type[R], job: Job) -> Parts[tuple[Cards, R]]:
        def read(index: int) -> tuple[Cards, R]:
            card_ids, columns = self._read(index, job)
            columns["inferred"] = np.maximum(columns["inferred"], Inference.NONE).astype(np.int8)
            columns = with_optional(columns)
            cards = Cards(card_ids, columns["card_type"][begins_run(columns["card"])])
            return cards, table(**{column.name: columns[column.name] for column in fields(table)})

        return Parts(len(self.part_rows), read)

    def _read(self, index: int, job: Job, only: Collection[str] = ()) -> tuple[Any, Columns]:
        start = sum(self.part_rows[:index])
        rows = f"file_row_number >= {start} AND file_row_number < {start + self.part_rows[index]}"
        source = f"(FROM {database.parquet([self.path], ', file_row_number = true')} WHERE {rows})"
        try:
            with job.connection() as connection:
                absent = () if self.version > 1 else ADDED_IN_2
                kinds = {name: kind for name, kind in _stored(self.kind, self.dataset).items() if name not in absent}
                kinds = {name: kind for name, kind in kinds.items() if name in only or not only}
                return coding.read_coded(connection, source, kinds, vocabularies(self.dataset), "file_row_number")
        except (duckdb.Error, UnicodeError):
            job.check()
            raise _damaged(self.path) from None


def open_table(path: Path, wanted: str) -> StepTable:
    """Open a step table and check that it is whole, and of the `wanted` kind or a later one with all its columns."""
    remedy = f'Give the {wanted} table that "{KINDS[wanted][1]}" writes.'
    try:
        with database.connect() as connection:
            listed = database.file_list([path])
            stored = dict(connection.sql(f"SELECT key, value FROM parquet_kv_metadata({listed})").fetchall())  # nosec B608
            rows = connection.sql(f"SELECT count(*) FROM {database.parquet([path])}").fetchall()[0][0]  # nosec B608
        text = stored[METADATA_KEY.encode()]
    except (duckdb.Error, KeyError, UnicodeError):
        raise InputError(f"{path.name} is missing, damaged or not a table of this plugin. {remedy}") from None
    try:
        header = json.loads(text)
        if header["version"] > VERSION:
            raise InputError(f"{path.name} comes from a newer Commuter Patterns. Update the plugin.")
        if not KINDS[wanted][0].items() <= KINDS[header["kind"]][0].items():
            raise InputError(f"{path.name} is a table of {header['kind']}. {remedy}")
        if rows != sum(header["part_rows"]) or stored[b"checksum"] != str(zlib.crc32(text)).encode():
            raise ValueError
        dataset = Dataset.from_json(header["study"])
    except (ValueError, KeyError, TypeError):
        raise _damaged(path) from None
    dataset = replace(dataset, inputs=[*dataset.inputs, describe_input(wanted, path)])
    return StepTable(path, header["kind"], dataset, header["part_rows"], header["version"])


def write_table(
    path: Path,
    kind: str,
    parts: Parts[Columns],
    dataset: Dataset,
    job: Job,
    finish: Callable[[], Dataset] | None = None,
    zones: Zones | None = None,
    numbers: Iterable[str] = (),
) -> Dataset:
    """Write the partitions in order as one step table, and return the dataset that was stored with it.

    If reading the partitions adds facts, `finish` is called afterwards to get the final dataset.

    A table of cards also gets the coordinates of each home and workplace, and with `zones` their zones, for mapping.
    `numbers` names further columns to write for the user, which no step reads back.
    """
    paths = [job.new_path(".parquet") for _ in range(parts.count)]

    kinds = _stored(kind, dataset) | dict.fromkeys(numbers, "number")
    words = vocabularies(dataset)
    of_stop = {"lon": dataset.stops.lon, "lat": dataset.stops.lat}
    if zones:
        words["zone"], of_stop["zone"] = np.append(zones.ids, [None]), zones_of_stops(zones, dataset.stops)[:-1]
    for_mapping = [(end, what) for end in ("home", "work") for what in of_stop if f"{end}_stop" in kinds]
    kinds |= {f"{end}_{what}": "zone" if what == "zone" else "number" for end, what in for_mapping}

    def write(index: int) -> int:
        columns = parts.read(index)
        columns = columns | {
            f"{end}_{what}": look_up(of_stop[what], columns[f"{end}_stop"], UNKNOWN if what == "zone" else np.nan)
            for end, what in for_mapping
        }
        write_part(paths[index], columns, kinds, words, job)
        return len(columns["card_type"])

    with job.stage(None, 0.7):
        part_rows = job.map(write, range(parts.count))
    dataset = finish() if finish else dataset
    dataset = dataset.with_messages(job)
    header = json.dumps({"version": VERSION, "kind": kind, "part_rows": part_rows, "study": dataset.to_json()})
    metadata = f"{METADATA_KEY}: {database.literal(header)}, checksum: '{zlib.crc32(header.encode())}'"
    with job.stage(None, 1):
        join_parts(paths, path, job, f", KV_METADATA {{{metadata}}}")
    return dataset


def write_part(path: Path, columns: Columns, kinds: Mapping[str, str], words: Mapping[str, Any], job: Job) -> None:
    """Write one partition as Parquet, with its codes turned back into text.

    Where cards have several rows, `card_id` lists each id once and `card` gives each row's position in that list.
    """
    if "card" in columns:
        columns, words = columns | {"card_id": columns["card"]}, {**words, "card": columns["card_id"]}
    else:
        kinds = {**kinds, "card_id": "text"}
    with job.connection() as connection:
        coding.write_decoded(connection, path, columns, kinds, words)


def join_parts(paths: list[Path], target: Path, job: Job, options: str = "") -> None:
    with job.connection(all_threads=True) as connection:
        file_format = f"FORMAT parquet, WRITE_BLOOM_FILTER false{options}"
        job.execute(connection, f"COPY (FROM {database.parquet(paths)}) TO {database.literal(target)} ({file_format})")
    for path in paths:
        path.unlink()


def flatten(part: tuple[Cards, Rows]) -> Columns:
    """Turn one partition's cards and their legs or journeys into the columns that `write_table` takes."""
    cards, columns = part[0], part[1].columns()
    return columns | {"card_id": cards.card_id, "card_type": cards.card_type[columns["card"]]}


def vocabularies(dataset: Dataset) -> dict[str, Any]:
    words = {name: dataset.vocabulary(name) for name in ("stop", "route", "mode", "card_type", *OPTIONAL)}
    return words | {"inference": np.array([rule.name.lower() if rule else None for rule in Inference], object)}


def _stored(kind: str, dataset: Dataset) -> dict[str, str]:
    return {name: own for name, own in KINDS[kind][0].items() if name not in OPTIONAL or len(dataset.vocabulary(name))}


def _cards_from_version_1(cards: Columns, dataset: Dataset) -> Columns:
    """Add the columns that format 1 lacks, taking each card as visible on all working days and idle on days off."""
    none = np.zeros_like(cards["n_day"])
    added = (cards["commuting_days"], none, none, none + dataset.working_days, cards["n_day"])
    return cards | dict(zip(ADDED_IN_2, added, strict=True))


def _damaged(path: Path) -> InputError:
    return InputError(f"{path.name} is damaged, or another program has changed it. Run the step that made it again.")
