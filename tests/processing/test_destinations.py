"""Outputs and layers that a user names in a way that would lose or mistake something."""

import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import windows_rules
from cities import all_inputs
from qgis.core import QgsProcessingException, QgsProcessingOutputLayerDefinition, QgsProject, QgsProperty


@pytest.fixture
def cards(result):
    return result / "private" / "cards.parquet"


@pytest.mark.parametrize(
    ("algorithm", "outputs", "message"),
    [
        ("commutingroutes", {"OUTPUT": "both.gpkg", "MATRIX": "both.gpkg"}, "one would be lost"),
        ("homeworkdensity", {"OUTPUT": "zones.shp"}, "Choose a GeoPackage"),
        ("homeworkdensity", {"OUTPUT": "zones.dbf"}, "Choose a GeoPackage"),
        ("profilesegments", {"OUTPUT": "segments.csv", "PICTURE": "hours.jpg"}, "name with .svg"),
    ],
)
def test_outputs_that_would_mislead_are_refused_before_any_is_written(
    run, cards, tmp_path, algorithm, outputs, message
):
    with pytest.raises(QgsProcessingException, match=message):
        run(algorithm, CARDS=cards, **{name: tmp_path / file for name, file in outputs.items()})
    assert not list(tmp_path.iterdir())


def test_a_step_does_not_replace_a_file_of_a_result(run, result, cards, tmp_path):
    copy = shutil.copytree(result, tmp_path / "copy")
    before = (copy / "results.gpkg").read_bytes()
    with pytest.raises(QgsProcessingException, match="part of a result"):
        run("homeworkdensity", CARDS=cards, OUTPUT=copy / "results.gpkg")
    assert (copy / "results.gpkg").read_bytes() == before


def test_a_name_without_an_ending_is_guarded_as_the_geopackage_that_it_becomes(run, result, cards, tmp_path):
    assert run("homeworkdensity", CARDS=cards, OUTPUT=tmp_path / "zones")["OUTPUT"] == str(tmp_path / "zones.gpkg")
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("homeworkdensity", CARDS=cards, ZONES=tmp_path / "zones.gpkg", OUTPUT=tmp_path / "zones")


def test_an_output_given_by_an_expression_is_guarded_too(run, city, cards, tmp_path):
    zones = shutil.copy(city / "zones.geojson", tmp_path)
    expression = QgsProperty.fromExpression(f"'{tmp_path}' || '/zones.geojson'")
    for output in (expression, QgsProcessingOutputLayerDefinition(expression)):
        with pytest.raises(QgsProcessingException, match="is an input"):
            run("homeworkdensity", CARDS=cards, ZONES=zones, OUTPUT=output)


def test_a_layer_added_to_a_geopackage_neither_is_lost_nor_alters_a_result(run, result, cards, tmp_path):
    def layer(file, name):
        return f"ogr:dbname='{file}' table=\"{name}\" (geom)"

    both = tmp_path / "both.gpkg"
    with pytest.raises(QgsProcessingException, match="one would be lost"):
        run("commutingroutes", CARDS=cards, OUTPUT=layer(both, "routes"), MATRIX=both)
    with pytest.raises(QgsProcessingException, match="part of a result"):
        run("commutingroutes", CARDS=cards, OUTPUT=layer(result / "results.gpkg", "routes"))
    run("commutingroutes", CARDS=cards, OUTPUT=layer(both, "routes"), MATRIX=layer(both, "matrix"))
    with closing(sqlite3.connect(both)) as reader:
        assert {"routes", "matrix"} <= {name for (name,) in reader.execute("SELECT table_name FROM gpkg_contents")}


def test_a_missing_folder_is_made(run, cards, tmp_path):
    run("homeworkdensity", CARDS=cards, OUTPUT=tmp_path / "new" / "zones.gpkg")
    assert (tmp_path / "new" / "zones.gpkg").stat().st_size


def test_a_geopackage_of_several_layers_needs_the_layer_named(run, result, cards, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"layername="):
        run("homeworkdensity", CARDS=cards, ZONES=result / "results.gpkg", OUTPUT=tmp_path / "zones.csv")
    run("homeworkdensity", CARDS=cards, ZONES=f"{result}/results.gpkg|layername=zones", OUTPUT=tmp_path / "zones.csv")
    assert "residents" in (tmp_path / "zones.csv").read_text(encoding="utf-8")


def test_a_survey_that_lost_leading_zeros_is_not_trained_on_in_part(run, city, cards, tmp_path):
    pd.read_csv(city / "survey.csv").to_csv(tmp_path / "survey.csv", index=False)
    with pytest.raises(QgsProcessingException, match="only with leading zeros"):
        run("checksurvey", CARDS=cards, SURVEY=tmp_path / "survey.csv", OUTPUT=tmp_path / "checked.csv")


def test_a_gap_in_the_zone_ids_does_not_make_another_field_the_id(run, city, cards, tmp_path):
    zones = json.loads((city / "zones.geojson").read_text(encoding="utf-8"))
    for number, feature in enumerate(zones["features"]):
        feature["properties"] = {"zone_id": f"Z{number}" if number else None, "population": 1000 + number}
    (tmp_path / "zones.geojson").write_text(json.dumps(zones), encoding="utf-8")
    with pytest.raises(QgsProcessingException, match="have no zone_id"):
        run("homeworkdensity", CARDS=cards, ZONES=tmp_path / "zones.geojson", OUTPUT=tmp_path / "zones.csv")


@pytest.mark.parametrize("stops_given", [True, False])
def test_swapped_coordinates_that_put_the_city_at_sea_are_refused(run, tmp_path, stops_given):
    def imported(lat, lon):
        (tmp_path / "stops.csv").write_text(f"stop_id,lat,lon\nA,{lat},{lon}\n")
        (tmp_path / "r.csv").write_text(f"card_id,board_time,board_stop,lat,lon\nc,2025-03-03 07:05,A,{lat},{lon}\n")
        stops = {"STOPS": tmp_path / "stops.csv"} if stops_given else {}
        return run("importrecords", RECORDS=tmp_path / "r.csv", **stops, OUTPUT=tmp_path / "legs.parquet")["LEGS"]

    assert imported(-34.6, -58.4) == 1
    with pytest.raises(QgsProcessingException, match="open sea"):
        imported(-58.4, -34.6)
    stops = {"STOPS": tmp_path / "stops.csv"} if stops_given else {}
    # One day is too few to analyse, so this message shows that the swap is found first.
    with pytest.raises(QgsProcessingException, match="open sea"):
        run("analyse", RECORDS=tmp_path / "r.csv", **stops, OUTPUT=tmp_path / "result")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["groupstops", "analyse"])
def test_the_log_of_a_geopackage_that_is_being_edited_is_not_applied_to_its_successor(
    run, city, result, tmp_path, monkeypatch, algorithm
):
    if algorithm == "analyse":
        folder = shutil.copytree(result, tmp_path / "copy")
        file, parameters = folder / "results.gpkg", all_inputs(city) | {"OUTPUT": folder}
    else:
        file = tmp_path / "stops.gpkg"
        parameters = {"STOPS": city / "stops.csv", "OUTPUT": file}
        run(algorithm, **parameters)
    with closing(sqlite3.connect(file)) as editor:
        editor.executescript("PRAGMA journal_mode = WAL; UPDATE gpkg_contents SET description = 'edited'")
        # Windows refuses to replace the file, and then the edits stay.
        with pytest.raises(QgsProcessingException, match="close programs that use it"):
            run(algorithm, **parameters)
        assert editor.execute("SELECT 1 FROM gpkg_contents WHERE description = 'edited'").fetchall()
        windows_rules.refusals.clear()
        monkeypatch.setattr(windows_rules, "open_files", list)
        run(algorithm, **parameters)
        with closing(sqlite3.connect(file)) as reader:
            assert not reader.execute("SELECT 1 FROM gpkg_contents WHERE description = 'edited'").fetchall()


def test_a_layer_file_is_loaded_styled_and_a_rerun_renews_it(qgis_app, cards, tmp_path):
    import processing

    def loaded(min_cards):
        parameters = {"CARDS": str(cards), "MIN_CARDS": min_cards, "OUTPUT": str(tmp_path / "routes.gpkg")}
        processing.runAndLoadResults("commuters:commutingroutes", parameters)
        return list(QgsProject.instance().mapLayers().values())

    try:
        [first] = loaded(5)
        routes = first.featureCount()
        renewed = loaded(10)
        assert {(layer.renderer().type(), 0 < layer.featureCount() != routes) for layer in renewed} == {
            ("RuleRenderer", True)
        }
    finally:
        QgsProject.instance().clear()
