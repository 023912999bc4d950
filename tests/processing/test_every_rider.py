"""VEHICLES, COUNTS and "Journey matrix" in QGIS."""

import json
import shutil

import pandas as pd
import pytest
from cities import exact_layer_of, layer_of, parquet, summary_of
from feeds import COMMUTING_TRIPS, PLACES, commuting_records, lon_lat, write_feed
from qgis.core import QgsProcessingException

TABLES = {
    "OUTPUT": "journey_matrix",
    "BY_MODE": "journey_matrix_by_mode",
    "BY_PURPOSE": "journey_matrix_by_purpose",
    "FLOWS": "journey_flows",
    "BY_ZONE": "journey_zones",
}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Twelve commuters' taps without stops, the positions of their bus in its own layout, and a count of twice as many."""
    folder, records = tmp_path_factory.mktemp("every-rider"), commuting_records()
    records[["card_id", "route", "board_time"]].assign(mode="bus", vehicle="7").to_csv(folder / "taps.csv", index=False)
    lon, lat = lon_lat([PLACES[stop] for stop in records.board_stop]).T
    pd.DataFrame({"Bus": 7, "At": records.board_time, "X": lon, "Y": lat}).to_csv(folder / "gps.csv", index=False)
    layout = {"columns": {"vehicle": "Bus", "time": "At", "lon": "X", "lat": "Y"}}
    (folder / "gps.json").write_text(json.dumps(layout), encoding="utf-8")
    (folder / "counts.csv").write_text("Line;Boardings\n1;48\n", encoding="utf-8")
    write_feed(folder / "feed", COMMUTING_TRIPS)
    return folder


@pytest.fixture(scope="module")
def analysed(run, given):
    inputs = {"RECORDS": given / "taps.csv", "TIMETABLE": given / "feed", "COUNTS": given / "counts.csv"}
    inputs |= {"VEHICLES": given / "gps.csv", "VEHICLES_FORMAT": given / "gps.json"}
    run("analyse", **inputs, SEGMENTS=1, SAMPLE_CARDS=0, OUTPUT=given / "result")
    return given / "result"


def test_taps_without_stops_give_commuters_and_the_loads_of_all_riders(analysed):
    summary = summary_of(analysed)
    assert (summary["located"]["stops_from_vehicles"], summary["commuters"]) == (240, 12)
    assert summary["expansion"] == {"boardings": 24, "all_boardings": 48}
    links = exact_layer_of(analysed, "load_profiles").query("riders > 0")
    assert (len(links), set(links.riders), set(links.all_riders)) == (6, {12}, {24})
    assert "From cards to all riders" in (analysed / "report.html").read_text(encoding="utf-8")


def test_the_single_algorithm_gives_the_exact_matrices_of_the_whole_run(run, given, analysed, tmp_path):
    paths = {output: tmp_path / f"{table}.gpkg" for output, table in TABLES.items()}
    cards = analysed / "private" / "cards.parquet"
    assert run("journeymatrix", CARDS=cards, COUNTS=given / "counts.csv", EXACT=True, **paths)["JOURNEYS"] == 24
    for path in paths.values():
        pd.testing.assert_frame_equal(layer_of(path, path.stem), exact_layer_of(analysed, path.stem))


def test_the_single_algorithm_scales_a_sample_and_writes_csv(run, analysed, tmp_path):
    cards, paths = analysed / "private" / "cards.parquet", {"OUTPUT": tmp_path / "matrix.csv"}
    figures = run("journeymatrix", CARDS=cards, SAMPLE_PERCENT=20, EXACT=True, WEEKEND=tmp_path / "none.csv", **paths)
    rows = pd.read_csv(paths["OUTPUT"])
    assert (set(rows.journeys), set(rows.all_journeys)) == ({12}, {60})
    assert not figures.get("WEEKEND")


def test_vehicles_need_stops_and_must_be_found(run, given, tmp_path):
    refusals = {
        "VEHICLES needs the stops at which they call": {"VEHICLES": given / "gps.csv"},
        "VEHICLES was not found": {"VEHICLES": given / "absent.csv", "TIMETABLE": given / "feed"},
    }
    for message, inputs in refusals.items():
        with pytest.raises(QgsProcessingException, match=message):
            run("analyse", RECORDS=given / "taps.csv", **inputs, OUTPUT=tmp_path / "result")


@pytest.mark.parametrize("packed", [False, True])
def test_a_whole_tides_export_serves_as_both_the_records_and_the_vehicles(run, given, tmp_path, packed):
    records, export = commuting_records(), tmp_path / "tides"
    export.mkdir()
    trips = {"service_date": records.board_time.dt.date, "trip_id_performed": records.direction_id}
    tables = {
        "fare_transactions": {
            "token_id": records.card_id,
            "event_timestamp": records.board_time,
            "fare_action": "Enter",
        },
        "stop_visits": {"stop_id": records.board_stop, "actual_arrival_time": records.board_time},
        "trips_performed": {"route_id": "1"},
    }
    for name, columns in tables.items():
        pd.DataFrame(trips | columns).drop_duplicates().to_csv(export / f"{name}.csv", index=False)
    export = shutil.make_archive(export, "zip", export) if packed else export
    run("importrecords", RECORDS=export, VEHICLES=export, TIMETABLE=given / "feed", OUTPUT=tmp_path / "legs.parquet")
    legs = parquet(tmp_path / "legs.parquet")
    assert legs.groupby(["route", "board_stop"], observed=True).size().to_dict() == {("1", "A"): 120, ("1", "D"): 120}
