"""The network in QGIS: TIMETABLE, LINES and "Loads on the lines"."""

import json
import shutil

import pandas as pd
import pytest
from cities import exact_layer_of, layer_of, parquet, summary_of
from feeds import COMMUTING_TRIPS, commuting_records, lon_lat, stops_text, write_feed
from qgis.core import QgsProcessingException

TABLES = {
    "OUTPUT": "street_loads",
    "PROFILES": "load_profiles",
    "BY_LINE": "line_loads",
    "BY_PERIOD": "link_loads",
    "BY_HALF_HOUR": "link_half_hours",
    "OFF_NETWORK": "off_network",
}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Twelve commuters on line 1, and one rider of a line that the feed and the layer lack."""
    folder, records = tmp_path_factory.mktemp("network"), commuting_records()
    pd.concat([records, records[:1].assign(card_id="x", route="9")]).to_csv(folder / "records.csv", index=False)
    (folder / "stop-list.csv").write_text(stops_text(), encoding="utf-8")
    shutil.make_archive(folder / "feed", "zip", write_feed(folder / "unzipped", COMMUTING_TRIPS))
    pieces = [lon_lat(own).tolist() for own in ([(0, 0), (3, 0)], [(8, 0), (3, 0)])]
    line = {"type": "Feature", "properties": {"ref": 1}, "geometry": {"type": "MultiLineString", "coordinates": pieces}}
    (folder / "lines.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [line]}))
    return folder


@pytest.fixture(scope="module")
def analysed(run, given):
    inputs = {"RECORDS": given / "records.csv", "TIMETABLE": given / "feed.zip"}
    run("analyse", **inputs, SEGMENTS=1, SAMPLE_CARDS=0, OUTPUT=given / "result")
    return given / "result"


def loads(run, result, folder, **parameters):
    """The figures that "Loads on the lines" gives back, and its tables."""
    paths = {output: folder / f"{table}.gpkg" for output, table in TABLES.items()}
    figures = run("linkloads", **{"CARDS": result / "private" / "cards.parquet"} | paths | parameters)
    return figures, {table: layer_of(paths[output], table) for output, table in TABLES.items()}


def test_the_single_algorithm_gives_the_exact_figures_of_the_whole_run(run, analysed, tmp_path):
    figures, tables = loads(run, analysed, tmp_path, EXACT=True, RIDES=tmp_path / "rides.parquet")
    for name, table in tables.items():
        assert len(table)
        pd.testing.assert_frame_equal(table, exact_layer_of(analysed, name), check_exact=True)
    assert figures["ON_NETWORK"] == round(240 / 241, 4)
    rides = parquet(tmp_path / "rides.parquet")
    assert len(rides) == 240
    assert rides.drop(columns="inferred").iloc[0].astype(str).to_dict() == {
        **{"card_id": "c0", "board_time": "2025-03-03 07:33:00", "line": "1", "direction": "0"},
        **{"trip": "1/ABCDE/07:20", "from_stop": "A", "to_stop": "D", "km": "6.002"},
        **{"due_to_depart": "2025-03-03 07:20:00", "due_to_arrive": "2025-03-03 07:35:00"},
    }


def test_a_layer_of_lines_can_replace_the_kept_network_and_one_rider_stays_hidden(run, given, analysed, tmp_path):
    tables = loads(run, analysed, tmp_path, LINES=given / "lines.geojson", RIDES=tmp_path / "rides.parquet")[1]
    assert tables["line_loads"].passenger_km.tolist() == pytest.approx([144], rel=0.25)
    assert tables["line_loads"].riders_per_vehicle.isna().all()
    assert tables["off_network"].empty
    rides = parquet(tmp_path / "rides.parquet")
    assert (len(rides), rides.trip.count(), rides.due_to_depart.count()) == (240, 0, 0)


def test_the_single_steps_carry_the_timetable_to_the_same_loads(run, given, analysed, tmp_path):
    feed = {"TIMETABLE": given / "feed.zip"}
    path = {name: tmp_path / f"{name}.parquet" for name in ("legs", "journeys", "indicators", "cards", "rides")}
    run("importrecords", RECORDS=given / "records.csv", **feed, OUTPUT=path["legs"])
    run("chainjourneys", LEGS=path["legs"], OUTPUT=path["journeys"])
    run("indicators", JOURNEYS=path["journeys"], OUTPUT=path["indicators"])
    run("identifycommuters", CARDS=path["indicators"], OUTPUT=path["cards"])
    steps = {"CARDS": path["cards"], "LEGS": path["legs"], "RIDES": path["rides"]}
    tables = loads(run, analysed, tmp_path, **feed, **steps, EXACT=True)[1]
    pd.testing.assert_frame_equal(tables["link_half_hours"], exact_layer_of(analysed, "link_half_hours"))
    assert set(parquet(path["rides"]).trip) == {"1/ABCDE/07:20", "1/EDCBA/17:00"}


@pytest.mark.parametrize(
    ("deleted", "message"),
    [
        ("network.arrays", 'keeps no network. Run "Analyse commuters" into that folder again with TIMETABLE or LINES'),
        ("legs/0000.arrays", 'no longer keeps its legs. Run "Analyse commuters" into that folder again'),
    ],
)
def test_a_result_that_lacks_a_part_says_what_to_run_again(run, analysed, tmp_path, deleted, message):
    result = shutil.copytree(analysed, tmp_path / "result")
    (result / "private" / deleted).unlink()
    with pytest.raises(QgsProcessingException, match=message):
        loads(run, result, tmp_path)


def test_a_timetable_that_cannot_be_used_is_refused_before_any_result(run, given, tmp_path):
    (tmp_path / "cut.zip").write_bytes((given / "feed.zip").read_bytes()[:900])
    refusals = {
        "cut.zip": {"TIMETABLE": tmp_path / "cut.zip"},
        "TIMETABLE was not found": {"TIMETABLE": tmp_path / "absent.zip"},
        "Both TIMETABLE and LINES": {"TIMETABLE": given / "feed.zip", "LINES": given / "lines.geojson"},
        "holds no stops.txt, so it is no whole GTFS feed": {"TIMETABLE": given / "stop-list.csv"},
    }
    for message, inputs in refusals.items():
        with pytest.raises(QgsProcessingException, match=message):
            run("analyse", RECORDS=given / "records.csv", **inputs, OUTPUT=tmp_path / "result")
    assert not (tmp_path / "result" / "summary.json").exists()


def test_made_up_riders_ride_the_user_s_feed(run, given, tmp_path):
    rows = run("sampledata", TIMETABLE=given / "feed.zip", CARDS=200, OUTPUT=tmp_path / "city")["ROWS"]
    records = pd.read_csv(tmp_path / "city" / "records.csv", dtype=str)
    assert (len(records), set(records.route)) == (rows, {"1"})
    assert set(records.board_stop) - {"DEPOT"} == set("ABCDE")
    assert not (tmp_path / "city" / "zones.geojson").exists()


@pytest.mark.slow
def test_a_whole_run_on_a_layer_keeps_it_for_later_questions(run, given, tmp_path):
    inputs = {"RECORDS": given / "records.csv", "STOPS": given / "feed.zip", "LINES": given / "lines.geojson"}
    run("analyse", **inputs, LINES_ID_FIELD="ref", SEGMENTS=1, SAMPLE_CARDS=0, OUTPUT=tmp_path / "result")
    assert summary_of(tmp_path / "result")["network"]["source"] == "layer"
    profiles = loads(run, tmp_path / "result", tmp_path, EXACT=True)[1]["load_profiles"]
    pd.testing.assert_frame_equal(profiles, exact_layer_of(tmp_path / "result", "load_profiles"), check_exact=True)
    assert set(profiles.riders) == {12}


def test_the_sample_city_s_segments_and_shared_legs_come_out_alike_too(run, result, tmp_path):
    paths = {"OUTPUT": tmp_path / "street_loads.gpkg", "PROFILES": tmp_path / "load_profiles.gpkg"}
    run("linkloads", CARDS=result / "private" / "cards.parquet", EXACT=True, **paths)
    for path in paths.values():
        pd.testing.assert_frame_equal(layer_of(path, path.stem), exact_layer_of(result, path.stem), check_exact=True)
