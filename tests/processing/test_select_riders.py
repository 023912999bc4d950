"""Selections, burden and equity through Processing."""

import getpass
import json
import re
import shutil

import audit
import pandas as pd
import pytest
import shapely
from cities import basic_inputs, cards_of, exact_layer_of, layer_of
from qgis.core import QgsProcessingException

FILES = ("selection.json", "selection.gpkg", "selection.xlsx")


@pytest.fixture(scope="module")
def result(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("asked")
    inputs = {"ZONES": city / "zones.geojson", "TIMETABLE": city / "feed.zip", "EQUITY_FIELDS": "income"}
    run("analyse", **basic_inputs(city), **inputs, SEGMENTS=3, OUTPUT=folder)
    return folder


@pytest.fixture(scope="module")
def commuters(result):
    return cards_of(result).query("commuter == True")


def polygon_file(path, shape):
    feature = {
        "type": "Feature",
        "properties": {"name": "<b>Old town</b>"},
        "geometry": json.loads(shapely.to_geojson(shape)),
    }
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return path


@pytest.mark.parametrize("end", ["home", "work"])
def test_an_area_gives_its_exact_number_and_a_profile_that_passes_the_audit(run, result, commuters, tmp_path, end):
    area, out = shapely.Point(commuters.work_lon.median(), commuters.work_lat.median()).buffer(0.03), tmp_path / "out"
    found = run("selectriders", RESULT=result, AREA=polygon_file(tmp_path / "area.geojson", area), END=end, OUTPUT=out)
    assert found["COMMUTERS"] == shapely.contains_xy(area, commuters[f"{end}_lon"], commuters[f"{end}_lat"]).sum() > 50
    assert audit.small_counts(out, FILES) == set()
    assert audit.small_counts(out / "private", FILES)
    assert audit.files_naming_cards(out, cards_of(result).card_id) == set()
    telling = re.compile(
        f"{re.escape(result.name)}|{re.escape(tmp_path.name)}|[\"'>/]{getpass.getuser()}[\"'</]".encode()
    )
    assert [name for name, text in audit.public_texts(out) if telling.search(text)] == []
    public, exact = ((own / "selection.html").read_text(encoding="utf-8") for own in (out, out / "private"))
    assert f"They are {found['COMMUTERS']:,} commuters" in exact
    assert ("Do not hand this on" in exact, "Do not hand this on" in public) == (True, False)
    assert "in &lt;b&gt;Old town&lt;/b&gt;</h1>" in public
    assert public.count('alt="Map:') == 2


@pytest.mark.slow
def test_each_point_of_a_table_gets_its_own_profile_and_a_row(run, result, commuters, tmp_path):
    sites = commuters.value_counts(["work_lat", "work_lon"]).reset_index()[:2].set_axis(["lat", "lon", "least"], axis=1)
    sites.assign(lat=sites.lat + 0.0005, name=["St. Mary's: A/E", "=1+1"]).to_csv(tmp_path / "sites.csv", index=False)
    run("selectriders", RESULT=result, AREA=tmp_path / "sites.csv", EACH=True, OUTPUT=tmp_path / "out")
    exact, public = (layer_of(tmp_path / "out" / half / "selection.gpkg", "areas") for half in ("private", ""))
    assert exact.folder.tolist() == ["areas/1-St-Mary-s-A-E", "areas/2-1-1"]
    assert (exact.commuters >= sites.least).all()
    for half, rows in (("private", exact), ("", public)):
        own = [
            json.loads((tmp_path / "out" / half / folder / FILES[0]).read_bytes())["selection"]
            for folder in rows.folder
        ]
        assert [facts["commuters"] for facts in own] == rows.commuters.tolist()
    assert own[0]["who"] == "work within 400 m of St. Mary's: A/E"
    assert audit.small_counts(tmp_path / "out" / public.folder[0], FILES) == set()


def test_a_lines_riders_make_that_lines_boardings(run, result, tmp_path):
    found = run("selectriders", RESULT=result, LINE="1", OUTPUT=tmp_path)
    assert found["CARDS"] > found["COMMUTERS"] > 0
    own = layer_of(tmp_path / "private" / "selection.gpkg", "lines").set_index("line").loc["1"]
    assert own.share_of_line == 1
    assert own.boardings == pytest.approx(
        exact_layer_of(result, "line_loads").set_index("line").boardings["1"], rel=0.01
    )


def test_an_area_without_commuters_says_so_in_both_halves(run, result, commuters, tmp_path):
    area = shapely.Point(commuters.home_lon.max() + 0.1, commuters.home_lat.median()).buffer(0.02)
    found = run("selectriders", RESULT=result, AREA=polygon_file(tmp_path / "a.geojson", area), OUTPUT=tmp_path / "out")
    assert found["COMMUTERS"] == 0
    assert "Too few riders" in (tmp_path / "out" / "selection.html").read_text(encoding="utf-8")
    assert "Nobody fits" in (tmp_path / "out" / "private" / "selection.html").read_text(encoding="utf-8")


def test_another_citys_area_and_a_result_with_a_part_missing_say_what_to_do(run, result, tmp_path):
    far = polygon_file(tmp_path / "far.geojson", shapely.box(20, 20, 20.1, 20.1))
    with pytest.raises(QgsProcessingException, match="CRS"):
        run("selectriders", RESULT=result, AREA=far, OUTPUT=tmp_path / "out")
    copy = shutil.copytree(result, tmp_path / "copy")
    for gone, message in (
        ("index/0000.arrays", "damaged"),
        ("index/head.arrays", "no index"),
        ("cards.parquet", "whole result"),
    ):
        (copy / "private" / gone).unlink()
        with pytest.raises(QgsProcessingException, match=message):
            run("selectriders", RESULT=copy, LINE="1", OUTPUT=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_single_algorithm_gives_the_burden_and_fifths_of_the_whole_run(run, result, city, tmp_path):
    zones, outputs = city / "zones.geojson", {"OUTPUT": tmp_path / "burden.gpkg", "BY_FIFTH": tmp_path / "equity.gpkg"}
    census = {"CENSUS": zones, "CENSUS_FIELDS": "income"}
    run("commuteburden", CARDS=result / "private" / "cards.parquet", ZONES=zones, **census, EXACT=True, **outputs)
    for path in outputs.values():
        pd.testing.assert_frame_equal(layer_of(path, path.stem), exact_layer_of(result, path.stem))
    assert "not the people" in (result / "report.html").read_text(encoding="utf-8")
    with pytest.raises(QgsProcessingException, match=r"CENSUS_FIELDS.*income"):
        run("commuteburden", CARDS=result / "private" / "cards.parquet", CENSUS=zones, **outputs)
