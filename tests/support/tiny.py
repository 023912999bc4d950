"""A street of stops and a few typed rows, small enough to check by eye."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from commuter_patterns.core.base.job import Job
from commuter_patterns.core.base.partitions import Parts
from commuter_patterns.core.ingest.importing import import_records
from commuter_patterns.core.ingest.records.formats import load_format, parse_format
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.model import steptables
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.riders import percard
from commuter_patterns.core.riders.services import Services, calls_in

# Metres north of the equator. A and A2 are one group; N is a short walk from A, and P a longer one from B.
STREET = {"A": 0, "A2": 100, "N": 450, "B": 3000, "P": 3900, "C": 6000, "D": 9000, "007": 12_000, "7": 15_000}
METRES_PER_DEGREE = 110_574.2758
HEADER = "card_id,route,board_time,board_stop,alight_time,alight_stop"
MONDAY = pd.Timestamp("2025-03-03")


def stops_text(street=STREET):
    return "stop_id,lat,lon\n" + "".join(
        f"{stop},{north / METRES_PER_DEGREE:.10f},30\n" for stop, north in street.items()
    )


def at(day, clock):
    """`day` counts from a Monday."""
    return str(MONDAY + pd.Timedelta(days=day) + pd.Timedelta(clock if clock.count(":") == 2 else f"{clock}:00"))


def ride(day, clock, origin, destination, route="1", minutes=20, card="c"):
    start = at(day, clock)
    end = pd.Timestamp(start) + pd.Timedelta(minutes=minutes) if minutes is not None else ""
    return f"{card},{route},{start},{origin},{end},{destination}"


@dataclass
class Followed:
    dataset: object
    partitions: int
    notes: list
    unmatched: pd.DataFrame
    legs: pd.DataFrame
    journeys: pd.DataFrame
    cards: pd.DataFrame
    dropped: pd.DataFrame

    @property
    def card(self):
        [(_, row)] = self.cards.iterrows()
        return row

    @property
    def reasons(self):
        return self.dataset.facts["rows_dropped"]

    def ends(self, table="legs"):
        names = ["board_stop", "alight_stop"] if table == "legs" else ["origin", "destination"]
        return [">".join(pair) for pair in getattr(self, table)[names].fillna("?").to_numpy()]


def follow(rows, header=HEADER, **options):
    return follow_files({"records.csv": "\n".join([header, *rows]) + "\n"}, **options)


def follow_files(files, layout=None, stops=STREET, partitions=0, infer=False, **settings):
    """Import, chain and describe some files, given by name as text, bytes or paths."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job, paths = Job(folder), []
        for file, content in files.items():
            paths.append(content if isinstance(content, Path) else folder / file)
            if not isinstance(content, Path):
                paths[-1].write_bytes(content if isinstance(content, bytes) else content.encode())
        if isinstance(stops, dict | str):
            (folder / "stop-list.csv").write_text(
                stops_text(stops) if isinstance(stops, dict) else stops, encoding="utf-8"
            )
            stops = read_stop_table(folder / "stop-list.csv")
        layouts = parse_format(layout) if isinstance(layout, dict) else load_format(layout or "")
        records = import_records(paths, layouts, stops, Settings(**settings), job, partitions=partitions)
        parts = records.parts.collect(job)
        legs = Parts(len(parts), parts.__getitem__)
        dataset = records.finish()
        if infer:
            tallies = percard.Tallies()
            parts[:] = percard.infer(
                legs, Services.of([calls_in(part[1], dataset) for part in parts], dataset), tallies
            ).collect(job)
            dataset = tallies.added_to(dataset)
        journeys = percard.chain(legs, dataset, percard.Tallies())
        tables = {"legs": legs.then(steptables.flatten), "journeys": journeys.then(steptables.flatten)}
        tables["indicators"] = percard.describe(journeys, dataset)
        for kind, table in tables.items():
            steptables.write_table(folder / f"{kind}.out", kind, table, dataset, job)
        records.write_dropped(folder / "dropped.out")
        found = [_in_order(folder / f"{kind}.out") for kind in (*tables, "dropped")]
        return Followed(dataset, len(parts), list(map(str, job.notes)), records.unmatched_stops, *found)


def _in_order(path):
    return (
        duckdb.connect()
        .execute("FROM read_parquet(?)", [str(path)])
        .df()
        .sort_values("card_id", kind="stable", ignore_index=True)
    )
