"""The algorithms on a timetable, then with ten times the trips, zones, areas and positions. Try --legs 2."""

import zipfile
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ..core.base.database import literal
from ..core.model.settings import SAMPLE_FEED, SAMPLE_HOLIDAY, SAMPLE_POSITIONS, SAMPLE_TAPS
from .inputs import city_inputs, write_zones, zones_in
from .measuring import Measured, algorithm, show

TIMES = 10
FEW_AREAS, POSITION_SECONDS, TAPPING_CARDS = 3, 120, 2000


def run(city: Path, work: Path, repeats: int) -> None:
    usual: dict[str, list[Measured]] = {}

    def time(title: str, name: str, **inputs: Any) -> None:
        """The first call for an algorithm is the usual size, which later ones are compared with."""
        output = inputs.pop("OUTPUT")
        runs = [algorithm(name, **inputs, OUTPUT=output.with_stem(output.stem + "+" * turn)) for turn in range(repeats)]
        show(f"{name}{title}", runs, usual.get(name, ()), "the usual")
        usual.setdefault(name, runs)

    sizes = {
        "": {},
        f", {TIMES} times the trips": {"TIMETABLE": _denser_feed(city / SAMPLE_FEED, work)},
        f", {TIMES} times the zones": {"ZONES": write_zones(work / "zones.geojson", city, TIMES * zones_in(city))},
    }
    for number, (title, changed) in enumerate(sizes.items()):
        given, result = city_inputs(city) | {"TIMETABLE": city / SAMPLE_FEED} | changed, work / f"result-{number}"
        time(title, "analyse", **given, OUTPUT=result)
        cards = result / "private" / "cards.parquet"
        time(title, "scenario", RESULT=result, REMOVE_LINES="1", OUTPUT=work / "scenario")
        time(title, "traveltimes", RESULT=result, OUTPUT=work / "times")
        time(title, "selectriders", RESULT=result, LINE="1", OUTPUT=work / "line")
        if "ZONES" not in changed:
            time(title, "linkloads", CARDS=cards, OUTPUT=work / "layer.gpkg")
        if "TIMETABLE" not in changed:
            for name in ("journeymatrix", "commuteburden"):
                time(title, name, CARDS=cards, ZONES=given["ZONES"], OUTPUT=work / "layer.gpkg")
            time(title, "report", RESULT=result, BRIEF=work / "brief.pdf", OUTPUT=work / "report.html")
            time(title, "packresult", RESULT=result, OUTPUT=work / "public.zip")

    usual.clear()
    for count in (FEW_AREAS, TIMES * FEW_AREAS):
        each = {"AREA": write_zones(work / "areas.geojson", city, count), "EACH": True}
        time(f", each of {count} areas", "selectriders", RESULT=work / "result-0", **each, OUTPUT=work / "areas")
    for seconds in (POSITION_SECONDS, POSITION_SECONDS // TIMES):
        buses = work / f"buses-{seconds}"
        algorithm("sampledata", CARDS=TAPPING_CARDS, POSITION_SECONDS=seconds, OUTPUT=buses)
        files = {"RECORDS": SAMPLE_TAPS, "VEHICLES": SAMPLE_POSITIONS, "TIMETABLE": SAMPLE_FEED}
        given = {name: buses / file for name, file in files.items()} | {"HOLIDAYS": SAMPLE_HOLIDAY}
        size = (buses / SAMPLE_POSITIONS).stat().st_size / 1e6
        time(f", {size:,.0f} MB of positions", "analyse", **given, OUTPUT=work / f"taps-{seconds}")


def _denser_feed(feed: Path, work: Path) -> Path:
    """Return the feed with each trip repeated a minute later, two minutes later, and so on."""
    with zipfile.ZipFile(feed) as archive:
        archive.extractall(folder := work / "feed")
    trips = pd.read_csv(folder / "trips.txt").merge(pd.DataFrame({"turn": range(TIMES)}), "cross")
    trips.assign(trip_id=trips["trip_id"] * TIMES + trips.pop("turn")).to_csv(folder / "trips.txt", index=False)
    later = ", ".join(
        f"({name}::INTERVAL + to_minutes(turn))::VARCHAR AS {name}" for name in ("arrival_time", "departure_time")
    )
    calls = (folder / "stop_times.txt").rename(work / "stop_times.txt")
    duckdb.connect().execute(
        f"SET enable_progress_bar = false; COPY (SELECT * EXCLUDE (turn) REPLACE (trip_id::INTEGER * {TIMES} + turn AS trip_id, "
        f"{later}) FROM read_csv({literal(calls)}, all_varchar = true), range({TIMES}) AS turns(turn) ORDER BY trip_id, "
        f"stop_sequence::INTEGER) TO {literal(folder / 'stop_times.txt')} (FORMAT csv)"
    )
    return folder
