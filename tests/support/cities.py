"""Sample cities, and how results are compared with their truth."""

import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import shapely

from commuter_patterns.core.analyses.places.zoning import PlaceInputs
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.base.publishing import staged_folder
from commuter_patterns.core.ingest.counts import parse_counts
from commuter_patterns.core.ingest.records.formats import load_format, parse_format
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.model import steptables
from commuter_patterns.core.model.result import write_summary
from commuter_patterns.core.model.settings import SAMPLE_HOLIDAY, SAMPLE_INPUTS, Settings
from commuter_patterns.core.network.choosing import FeedSource, implied_by
from commuter_patterns.core.network.feeds.files import feed_files
from commuter_patterns.core.pipeline import Inputs, analyse
from commuter_patterns.core.reuse import Source
from commuter_patterns.core.sample.city import write_city


def make_city(folder, cards, seed, **options):
    (folder / "scratch").mkdir(parents=True)
    write_city(lambda name: folder / name, cards, seed, Job(folder / "scratch"), **options)
    return folder


def basic_inputs(city):
    return {"RECORDS": city / "records.csv", "STOPS": city / "stops.csv", "HOLIDAYS": SAMPLE_HOLIDAY}


def all_inputs(city):
    return basic_inputs(city) | {name: city / file for name, file in SAMPLE_INPUTS.items()}


def analyse_without_qgis(
    records,
    stops,
    folder,
    layout=None,
    partitions=0,
    threads=0,
    survey=None,
    places=None,
    feeds=(),
    lines=None,
    counts=None,
    positions=None,
    **settings,
):
    """The core's analysis. Returns its results and the cards table.

    `counts` is the text of a table, and `positions` a `PositionSource`.
    """

    layouts = (
        load_format() if layout is None else load_format(layout) if isinstance(layout, str) else parse_format(layout)
    )
    table = read_stop_table(stops) if isinstance(stops, Path) else stops
    timetable = FeedSource([feed_files(feed) for feed in feeds]) if feeds else table and implied_by(table)
    source = Source(
        records, layouts, table or (timetable and timetable.stops()), timetable=timetable, positions=positions
    )
    counts = counts and parse_counts(
        pd.read_csv(io.StringIO(counts), dtype=object, keep_default_na=False), "counts.csv"
    )
    inputs = Inputs(source, places or PlaceInputs(), survey, lines=lines, counts=counts)
    with staged_folder(folder, "analyse") as staging:
        job = Job(staging.scratch, threads=threads, memory_mb=settings.get("memory_mb", 4000))
        settings = Settings(**{"holidays": SAMPLE_HOLIDAY, **settings})
        results = analyse(inputs, settings, staging, job, lambda _: None, partitions)
        write_summary(staging.path("summary.json"), results.public)
    return results, cards_of(folder)


def everything_in(result):
    """Each column, shape, note and fact of a result, in a form that can be compared. The files' stamps are left out."""
    parts = {f"fact {name}": json.dumps(fact) for name, fact in result.summary.items() if name != "inputs"}
    for name, table in result.tables.items():
        parts |= {f"{name}.{column}": values.to_json() for column, values in table.rows.items()}
        parts |= {f"{name} note": table.note, f"{name} shapes": str(list(np.ravel(shapely.to_wkt(table.geometry))))}
    return parts


def parquet(path):
    return duckdb.connect().execute("FROM read_parquet(?) ORDER BY ALL", [str(path)]).df()


def cards_of(result):
    return parquet(result / "private" / "cards.parquet")


def without_zones(cards):
    """Only `analyse` knows the zones and the lines when it writes the cards."""
    return cards.drop(
        columns=["home_zone", "work_zone", "network_km", "minutes_to_work", "changes_to_work"], errors="ignore"
    )


def summary_of(result):
    return json.loads((result / "summary.json").read_text(encoding="utf-8"))


def exact_layer_of(result, name):
    return layer_of(result / "private" / "complete.gpkg", name)


def layer_of(result, name):
    with closing(sqlite3.connect(result / "results.gpkg" if result.is_dir() else result)) as connection:
        return pd.read_sql(f'SELECT * FROM "{name}"', connection).drop(columns=["fid", "geom"], errors="ignore")


def against_truth(result, city):
    """The truth beside what was found. `placed` is true where home and workplace are both in the true stop group."""
    both = parquet(city / "truth.parquet").merge(cards_of(result), "left", "card_id", suffixes=("_true", ""))
    stops = steptables.open_table(result / "private" / "cards.parquet", "indicators").dataset.stops
    group = pd.Series(stops.group, stops.stop_id)
    right = [both[end].map(group) == both[f"{end}_true"].map(group) for end in ("home_stop", "work_stop")]
    return both.assign(commuter=both["commuter"].fillna(False).astype(bool), placed=np.all(right, axis=0))
