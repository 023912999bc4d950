"""TIDES names a fare transaction's trip, and keeps each trip's line in another table, `trips_performed`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ..text.delimited import BLANKS, find_column, read_table, tidy_ids
from ..text.files import TableFile, tables_in
from .batches import Batch
from .formats import Source
from .translation import ID_SEPARATOR

TRIPS = "trips_performed"
# The standard's other tables, which lie beside the fare transactions in an export and hold no rides.
OTHER_TABLES = (
    *(TRIPS, "devices", "operators", "passenger_events", "station_activities", "stop_visits", "train_cars"),
    *("vehicle_locations", "vehicle_train_cars", "vehicles"),
)
# The columns by which a transaction finds its trip, the one with the fewest different values first.
KEYS = (("pattern_id",), ("trip_id_scheduled",), ("service_date", "trip_id_performed"))


@dataclass(frozen=True)
class Lines:
    """The batches, with a trip's key read in place of the line, and `line_of` to map each key to its line.

    `trip_of` does the same for the trip of the timetable.
    """

    batches: list[Batch]
    line_of: dict[str, str]
    trip_of: dict[str, str]

    def require_most_found(self, uses: pd.Series) -> None:
        """Refuse a table of trips that lacks those of most rows. `uses` counts the rows of each key."""
        missing = uses[~uses.index.isin(list(self.line_of))]
        if self.line_of and missing.sum() > uses.sum() / 2:
            raise InputError(
                f"{TRIPS} lacks the trips of {missing.sum() / uses.sum():.0%} of the records: it has "
                f"{next(iter(self.line_of))}, and they name {missing.idxmax()}. Give it for the same days, with dates and "
                "ids written alike, or move it away to analyse without lines."
            )


def is_other_table(file: TableFile) -> bool:
    return file.name.lower().split(".")[0] in OTHER_TABLES


def trip_files(paths: Sequence[Path]) -> list[TableFile]:
    """The tables of trips among the records, or beside them."""
    beside = {path for folder in {path.parent for path in paths} for path in folder.glob(f"{TRIPS}.*")}
    candidates = sorted(beside | {path for path in paths if path.suffix.lower() == ".zip"})
    found = (file for path in candidates if path.suffix.lower() != ".xlsx" for file in tables_in(path))
    return [file for file in found if file.name.lower().startswith(f"{TRIPS}.") and not file.is_parquet]


def with_lines(batches: Sequence[Batch], job: Job) -> Lines:
    """Look up the lines of TIDES fare transactions in `trips_performed`.

    A `pattern_id` cannot serve as the line: it is one path of a line, so every return would look like a transfer.
    """
    lines = Lines([], {}, {})
    for batch in batches:
        shape = batch.shape
        keys = [key for key in KEYS if all(shape.position(name) is not None for name in key)]
        if keys and shape.position("fare_action") is not None and not shape.has("route"):
            files = trip_files([file.path for file in batch.files])
            if key := _fill(lines.line_of, [key for key in keys if key[-1] in batch.filled], files):
                batch = batch.reading(route=Source(key))
                why = say("Each transaction's {key} was looked up there.", key=" and ".join(key))
                job.guess(
                    "The lines", say("route_id in {file}", file=files[0].name), why, say('"route" in a format file')
                )
            else:
                job.note(
                    "The records name trips and no lines, so their lines are unknown. Put {trips}.csv beside them, with "
                    "route_id and the ids of their trips.",
                    trips=TRIPS,
                )
        if KEYS[-1] in keys and not batch.is_filled("trip") and KEYS[-1][-1] in batch.filled:
            files = trip_files([file.path for file in batch.files])
            if _fill(lines.trip_of, [KEYS[-1]], files, "trip_id_scheduled"):
                batch = batch.reading(trip=Source(KEYS[-1]))
        lines.batches.append(batch)
    return lines


def _fill(
    line_of: dict[str, str], keys: list[tuple[str, ...]], files: list[TableFile], column: str = "route_id"
) -> tuple[str, ...]:
    """Add the trips' lines, or another `column`, under a key that gives each trip only one, and return that key.

    It is the first of those that the most trips have, since an added trip has no scheduled id and often no pattern.
    """
    if not files:
        return ()
    trips = pd.concat([read_table(file, ("route_id", "trip_id_performed")) for file in files], ignore_index=True)
    best, most_trips, found = tuple[str, ...](), 0, {}
    for key in keys:
        names = [find_column(trips.columns, [name]) for name in (column, *key)]
        if None not in names:
            line, *parts = (pd.Series(tidy_ids(trips[name]), dtype=object) for name in names)
            trip_key = parts[0] if len(parts) == 1 else parts[0] + ID_SEPARATOR + parts[1]
            pairs = pd.DataFrame({"key": trip_key, "line": line})
            is_known = ~parts[-1].isin(BLANKS) & ~line.isin(BLANKS)
            pairs = pairs[is_known].drop_duplicates()
            if is_known.sum() > most_trips and pairs["key"].is_unique:
                best, most_trips, found = key, is_known.sum(), dict(zip(pairs["key"], pairs["line"], strict=True))
    line_of.update(found)
    return best
