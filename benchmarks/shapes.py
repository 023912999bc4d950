"""analyse on the same city in other shapes, and every algorithm by itself. Try --legs 5."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ..core.base.database import literal
from .inputs import city_inputs, scattered, write_zones
from .measuring import algorithm, show, stage_seconds

MODELS = Path(__file__).parent.parent / "resources" / "models"
TAPS = """
SELECT card_id AS token_id, {0}_time AS event_timestamp, '{1}' AS fare_action, {0}_stop AS stop_id, route AS route_id,
card_type AS rider_category FROM records WHERE {0}_stop IS NOT NULL
"""
MOVED = ", ".join(f"{end}_time::TIMESTAMP - to_days((35 * turn)::INTEGER) AS {end}_time" for end in ("board", "alight"))
RECORDS = {
    "rides": ("FROM records", ""),
    "rows in random order": ("FROM records ORDER BY hash(card_id, board_time)", ""),
    "2,000 files": ("SELECT *, hash(board_time) % 2000 AS file FROM records", ", PARTITION_BY file"),
    "one gzip file": ("FROM records", ", COMPRESSION gzip"),
    "taps": (f"{TAPS.format('board', 'Enter')} UNION ALL {TAPS.format('alight', 'Exit')}", ""),
    "entries only": ("SELECT * EXCLUDE (alight_time, alight_stop) FROM records", ""),
    "64-character ids": ("SELECT * REPLACE (sha256(card_id) AS card_id) FROM records", ""),
    "day-first dates": (
        r"SELECT * REPLACE (strftime(board_time::TIMESTAMP, '%d/%m/%Y %H:%M:%S') AS board_time) FROM records",
        "",
    ),
    "one id with a million rows": (
        "FROM records UNION ALL (SELECT * REPLACE ('paper' AS card_id) FROM records LIMIT 1000000)",
        "",
    ),
    "a year of records": (f"SELECT * EXCLUDE (turn) REPLACE ({MOVED}) FROM records, range(10) AS turns(turn)", ""),
}


def run(city: Path, work: Path, repeats: int) -> None:
    for title, changed in _shapes(city, work):
        inputs = {name: value for name, value in (city_inputs(city) | changed).items() if value}
        runs = [algorithm("analyse", **inputs, OUTPUT=work / f"{title} {turn}") for turn in range(repeats)]
        slowest = max(stage_seconds(runs[0]).items(), key=lambda stage: stage[1])
        show(title, runs, remark=f"most in: {slowest[0]}, {slowest[1]:.1f} s")
    for name, inputs in _steps(city, work):
        show(Path(name).name, [algorithm(name, **inputs) for _ in range(repeats)])


def _shapes(city: Path, work: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    connection.execute(f"CREATE TABLE records AS FROM read_csv({literal(city / 'records.csv')}, all_varchar = true)")
    for title, (query, options) in RECORDS.items():
        path = work / (f"{title}.csv" + (".gz" if "gzip" in options else ""))
        connection.execute(f"COPY ({query}) TO {literal(path)} (FORMAT csv{options})")
        yield (
            title,
            {"RECORDS": path / "*" / "*.csv" if path.is_dir() else path} | ({"SURVEY": None} if "ids" in title else {}),
        )

    stops, (lon, lat) = pd.read_csv(city / "stops.csv", dtype={"stop_id": str}), scattered(city, 40_000).T
    more = pd.DataFrame({"stop_id": range(10**6, 10**6 + 40_000), "stop_lon": lon, "stop_lat": lat})
    pd.concat([stops, more]).to_csv(work / "stops.csv")
    yield "40,000 more stops, closely packed", {"STOPS": work / "stops.csv"}
    pd.read_csv(city / "house-sales.csv").sample(500_000, replace=True, random_state=0).to_csv(work / "sales.csv")
    yield "500,000 house sales", {"SALES": work / "sales.csv"}
    yield "5,000 zones of 200 points each", {"ZONES": write_zones(work / "zones.geojson", city, 5000)}


def _steps(city: Path, work: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    given, result = city_inputs(city), work / "rides 0"

    def of(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    legs, journeys, indicators, commuters = (
        work / f"{name}.parquet" for name in ("legs", "journeys", "indicators", "commuters")
    )
    layer, cards = work / "layer.gpkg", result / "private" / "cards.parquet"
    yield "groupstops", of("STOPS") | {"OUTPUT": layer}
    yield "importrecords", of("RECORDS", "STOPS", "HOLIDAYS") | {"OUTPUT": legs}
    yield "inferalightings", {"LEGS": legs, "OUTPUT": work / "inferred.parquet"}
    yield "chainjourneys", {"LEGS": legs, "OUTPUT": journeys}
    yield "indicators", {"JOURNEYS": journeys, "OUTPUT": indicators}
    for name, output in (
        ("checksurvey", "survey.xlsx"),
        ("trainclassifier", "model.json"),
        ("compareclassifiers", layer),
    ):
        yield name, of("SURVEY") | {"CARDS": indicators, "OUTPUT": work / output}
    yield "identifycommuters", {"CARDS": indicators, "MODEL": work / "model.json", "OUTPUT": commuters}
    yield "segmentcommuters", {"CARDS": commuters, "OUTPUT": work / "segments.parquet"}
    yield "samplecards", {"CARDS": cards, "OUTPUT": work / "cards"}
    yield "profilezones", of("ZONES", "SALES", "STATIONS") | {"OUTPUT": work / "profiles.gpkg"}
    yield "classifyzones", {"ZONES": work / "profiles.gpkg", "OUTPUT": work / "classes.gpkg"}
    for name in ("homeworkdensity", "commutingroutes", "segmentsbyzoneclass", "excesscommuting"):
        yield name, {"CARDS": cards, "ZONES": work / "classes.gpkg", "OUTPUT": layer}
    for name in ("profilesegments", "ridership", "directservices"):
        yield name, {"CARDS": cards, "OUTPUT": layer}
    yield "compareperiods", {"BEFORE": result, "AFTER": work / "taps 0", "OUTPUT": work / "comparison"}
    yield "report", {"RESULT": result, "OUTPUT": work / "report.html"}
    layers = ("routes", "homes_and_workplaces", "segment_profiles", "zone_classes", "segments_by_class")
    outputs = {name: work / f"{name}.gpkg" for name in layers} | {
        "cards": work / "cards.parquet",
        "classifier": work / "model.json",
    }
    for model in sorted(MODELS.glob("*.model3")):
        yield str(model), given | outputs
