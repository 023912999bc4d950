"""What must be known of all records before any one card can be cleaned."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..engine import database
from ..engine.job import Job
from . import times
from .legs import HOUR, Kind
from .partitioning import Partitions

VOCABULARIES = {"board_stop": "stop", "alight_stop": "stop", "route": "route", "mode": "mode", "card_type": "card_type"}
IS_TIME = f"BETWEEN {times.EARLIEST} AND {times.LATEST - 1}"


@dataclass(frozen=True)
class Census:
    """
    `words` counts the rows that hold each stop, route, mode and card type, and `boardings` those in each hour
    since 1970. `ends` has, for each mode, its `rides` with both stops and how many name the `same` one twice.
    """

    rows: int
    malformed: int
    untimed: int
    words: dict[str, pd.Series]
    boardings: pd.Series
    whole_hours: bool
    ends: pd.DataFrame
    located: pd.DataFrame


def take_census(partitions: Partitions, job: Job) -> Census:
    queries, found = _queries(partitions.columns, len(partitions.files)), {}
    with job.connection(all_threads=True) as connection:
        connection.execute(
            f"CREATE VIEW records AS FROM {database.parquet(path for paths in partitions.files for path in paths)}"
        )
        for done, (name, query) in enumerate(queries.items()):
            with job.stage(None, 1 / (len(queries) - done)):
                found[name] = job.execute(connection, query).df()

    def total(names: list[str], keys: list[str], values: list[str]) -> pd.DataFrame:
        frames = [found[name] for name in names if name in found and len(found[name])]
        joined = pd.concat(frames) if frames else pd.DataFrame(columns=[*keys, *values])
        return joined.groupby(keys, dropna=False)[values].sum().astype("int64").reset_index()

    hours = total(["hours"], ["kind", "hour"], ["n", "off_hour"])
    travel = hours[hours["kind"] < Kind.NO_TRAVEL]
    boardings = travel[(travel["kind"] != Kind.EXIT) & travel["hour"].notna()]
    words = {
        vocabulary: total([name for name in VOCABULARIES if VOCABULARIES[name] == vocabulary], ["word"], ["n"])
        .dropna()
        .set_index("word")["n"]
        for vocabulary in VOCABULARIES.values()
    }
    cells = total(["board_lat", "alight_lat"], ["word", "row", "col"], ["n", "lon", "lat"])
    cells = cells.sort_values("n", ascending=False, kind="stable").drop_duplicates("word").set_index("word")
    return Census(
        rows=int(hours["n"].sum()),
        malformed=int(hours["n"][hours["kind"] == Kind.UNREADABLE].sum()),
        untimed=int(travel["n"][travel["hour"].isna()].sum()),
        words=words,
        boardings=boardings["n"].groupby(boardings["hour"].to_numpy("int64")).sum(),
        whole_hours=not travel["off_hour"].sum(),
        ends=total(["ends", "tap_ends"], ["mode"], ["rides", "same"]),
        located=cells[["lon", "lat"]].div(cells["n"] * 1e6, axis=0),
    )


def _queries(columns: list[str], partitions: int) -> dict[str, str]:
    hour = f"CASE WHEN board_time {IS_TIME} THEN (board_time - {times.EARLIEST}::BIGINT) // {HOUR} END"
    queries = {
        "hours": f"SELECT kind, since_1900 + {times.EARLIEST // HOUR} AS hour, n, off_hour FROM (SELECT kind, {hour} "  # nosec B608
        f"AS since_1900, count(*) AS n, count(nullif(board_time % {HOUR}, 0)) AS off_hour FROM records GROUP BY ALL)"
    }
    for name in VOCABULARIES.keys() & columns:
        queries[name] = (
            f'SELECT "{name}" AS word, count(*) AS n FROM records WHERE kind < {int(Kind.NO_TRAVEL)} GROUP BY 1'  # nosec B608
        )
    mode = '"mode"' if "mode" in columns else "NULL::VARCHAR"
    # Taps are not paired yet, so a sample of their cards stands for all.
    queries["tap_ends"] = (
        f'SELECT "mode", count(board_stop = entered) AS rides, count(nullif(board_stop = entered, false)) AS same FROM ('  # nosec B608
        f'SELECT {mode} AS "mode", kind, board_stop, lag(if(kind = {int(Kind.EXIT)}, NULL, board_stop)) OVER '
        f"(PARTITION BY card_id ORDER BY board_time, kind, board_stop) AS entered FROM records "
        f"WHERE kind BETWEEN {int(Kind.ENTRY)} AND {int(Kind.EXIT)} AND hash(card_id) % {4 * partitions - 3} = 0"
        f") WHERE kind = {int(Kind.EXIT)} GROUP BY 1"
    )
    if "alight_stop" in columns:
        queries["ends"] = (
            f'SELECT {mode} AS "mode", count(board_stop = alight_stop) AS rides, '  # nosec B608
            f"count(nullif(board_stop = alight_stop, false)) AS same FROM records WHERE kind < {int(Kind.ENTRY)} GROUP BY 1"
        )
    for end in ("board", "alight"):
        if f"{end}_lat" in columns:
            # A stop stands at the mean of its commonest cell, which stray fixes cannot move.
            queries[f"{end}_lat"] = (
                f"SELECT {end}_stop AS word, {end}_lat // 1000 AS row, {end}_lon // 1000 AS col, count(*) AS n, "  # nosec B608
                f"sum({end}_lon)::BIGINT AS lon, sum({end}_lat)::BIGINT AS lat FROM records "
                f"WHERE {end}_lat IS NOT NULL GROUP BY ALL"
            )
    return queries
