"""The stops that each route serves, from a GTFS feed."""

import numpy as np
import pandas as pd

from ...base import database
from ...base.arrays import UNKNOWN
from ...base.errors import InputError
from ...base.job import Job
from ...base.messages import say
from ...model.legs import Legs
from ..records.batches import Batch, Shape
from ..records.formats import Layout
from ..records.linecheck import refuse_lost_lines
from ..records.scanning import in_parallel_if_possible, scanning
from ..text.delimited import find_column, read_head, read_table, tidy_id, tidy_ids
from ..text.files import TableFile
from .stoptable import StopTable

NEEDED = ("routes.txt", "trips.txt", "stop_times.txt")
MIN_FITTING_SHARE = 0.5


def route_stops(table: StopTable, stop_of_row: pd.Series, routes: list[str], sample: Legs, job: Job) -> list[list[int]]:
    """Return the pairs of line code and stop code that a GTFS feed serves, or none if it does not fit the records.

    The records may call a route by its id or by its short name, and numbers match either by chance. So the name is
    chosen under which most of the sample's legs board at a stop of their route.
    """
    if not routes or not all(name in table.feed for name in NEEDED):
        return []
    trips = _query(table.feed["trips.txt"], ("trip_id", "route_id"), "FROM listed", job)
    calls = "SELECT DISTINCT route_id, stop_id FROM listed JOIN trips ON listed.trip_id = trips.trip_id::VARCHAR"
    served = _query(table.feed["stop_times.txt"], ("trip_id", "stop_id"), calls, job, trips=trips)
    listed = read_table(table.feed["routes.txt"], ["route_id"])
    served["stop"] = served["stop_id"].map(stop_of_row.groupby(table.column(["stop_id"])).first())
    names = [name for column in ("route_id", "route_short_name") if (name := find_column(listed.columns, [column]))]
    boardings = pd.MultiIndex.from_arrays([sample.route, sample.board_stop])

    def pairs_by(name: str) -> pd.DataFrame:
        code = pd.Index(routes, dtype=object).get_indexer(pd.Index(tidy_ids(listed[name]), dtype=object))
        route = served["route_id"].map(pd.Series(code, tidy_ids(listed[names[0]])).groupby(level=0).max())
        pairs = pd.DataFrame({"route": route, "stop": served["stop"]}).dropna().astype(int)
        return pairs[pairs["route"] >= 0].drop_duplicates().sort_values(["route", "stop"])

    readings = {name: pairs_by(name) for name in names}
    fitting = {name: boardings.isin(pd.MultiIndex.from_frame(pairs)).sum() for name, pairs in readings.items()}
    best = max(names, key=lambda name: (fitting[name], readings[name]["route"].nunique()), default="")
    if not best or readings[best].empty:
        return []
    named = np.isin(sample.route, readings[best]["route"]) & (sample.board_stop != UNKNOWN)
    fits = fitting[best] >= MIN_FITTING_SHARE * named.sum()
    share = fitting[best] / max(named.sum(), 1)
    job.guess(
        "The lines' names in the feed",
        best if fits else "Other lines than the records', so the feed's lines were not used",
        say("By {best}, {share:.0%} of legs board at a stop of their line.", best=best, share=share),
        '"route" in a format file',
    )
    return readings[best].to_numpy().tolist() if fits else []


def _query(file: TableFile, names: tuple[str, ...], statement: str, job: Job, **tables: pd.DataFrame) -> pd.DataFrame:
    """Run an SQL statement in which the columns `names` of a GTFS file are the table `listed`."""
    head = read_head(file, names)
    shape = Shape.of(Layout({}), head)
    if missing := [name for name in names if shape.position(name) is None]:
        raise InputError(
            f"{file} lacks the column {missing[0]}, so the feed is not valid GTFS. Give its stops.txt alone."
        )
    batch = Batch(shape, [file], paths=[file.as_plain(job)])
    refuse_lost_lines(batch, job)
    columns = ", ".join(f"{tidy_id(f'c{shape.position(name)}')} AS {name}" for name in names)
    listed = f"SELECT {columns} FROM records"  # nosec B608

    def read(parallel: bool) -> pd.DataFrame:
        with scanning(batch, parallel, job) as connection, job.stage(None, 0):
            for name, table in tables.items():
                database.register(connection, name, {column: table[column].to_numpy(object) for column in table})
            return job.execute(connection, f"WITH listed AS ({listed}) {statement}").df()

    return in_parallel_if_possible(read)
