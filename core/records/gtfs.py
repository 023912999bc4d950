"""The stops that each route serves, from a GTFS feed."""

from __future__ import annotations

import duckdb
import pandas as pd

from ..engine.job import Job
from ..errors import InputError
from .batches import Shape
from .delimited import find_column, read_head, read_table, tidy_id, tidy_ids
from .files import TableFile
from .formats import Layout
from .stoptable import StopTable

NEEDED = ("routes.txt", "trips.txt", "stop_times.txt")


def route_stops(table: StopTable, stop_of_row: pd.Series, routes: list[str], job: Job) -> list[list[int]]:
    """Pairs of a route's code and a stop's. The records may call a route by its id or by its short name."""
    if not routes or not all(name in table.feed for name in NEEDED):
        return []
    with job.connection(all_threads=True) as connection:
        trips = _columns(table.feed["trips.txt"], ("trip_id", "route_id"), job)
        calls = _columns(table.feed["stop_times.txt"], ("trip_id", "stop_id"), job)
        try:
            served = job.execute(
                connection,
                f"SELECT DISTINCT route_id, stop_id FROM {calls} JOIN {trips} USING (trip_id)",  # nosec B608
            ).df()
        except duckdb.InvalidInputException:
            raise InputError(
                f"trips.txt or stop_times.txt beside {table.source} is damaged. Download the feed again."
            ) from None
    listed = read_table(table.feed["routes.txt"], ["route_id"])
    names = [name for column in ("route_id", "route_short_name") if (name := find_column(listed.columns, [column]))]
    codes = [
        pd.Index(routes, dtype=object).get_indexer(pd.Index(tidy_ids(listed[name]), dtype=object)) for name in names
    ]
    if not codes:
        return []
    route = pd.Series(max(codes, key=lambda code: len(set(code))), tidy_ids(listed[names[0]])).groupby(level=0).max()
    stop = stop_of_row.groupby(table.column(["stop_id"])).first()
    pairs = (
        pd.DataFrame({"route": served["route_id"].map(route), "stop": served["stop_id"].map(stop)}).dropna().astype(int)
    )
    return pairs[pairs["route"] >= 0].drop_duplicates().sort_values(["route", "stop"]).to_numpy().tolist()


def _columns(file: TableFile, names: tuple[str, ...], job: Job) -> str:
    head = read_head(file, names)
    shape = Shape(Layout({}), head.names, head.delimiter, head.skip, ())
    if missing := [name for name in names if shape.position(name) is None]:
        raise InputError(
            f"{file} lacks the column {missing[0]}, so the feed is not valid GTFS. Give its stops.txt alone."
        )
    columns = ", ".join(f"{tidy_id(f'c{shape.position(name)}')} AS {name}" for name in names)
    return f"(SELECT {columns} FROM {shape.table_sql([file.as_plain(job)], parallel=False)})"  # nosec B608
