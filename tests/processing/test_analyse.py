import json
import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from cities import all_inputs, basic_inputs, cards_of, exact_layer_of, layer_of, summary_of, without_zones
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsRenderContext, QgsVectorLayer


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_summary_the_cards_and_the_layers_agree(result):
    summary, cards, zones = summary_of(result), cards_of(result), layer_of(result, "zones")
    assert summary["rows_read"] == summary["rows_kept"] + sum(summary["rows_dropped"].values())
    assert (summary["cards"], summary["commuters"], summary["working_days"]) == (len(cards), cards.commuter.sum(), 22)
    assert sorted(cards.segment.dropna().unique()) == list(range(1, summary["segments"] + 1))
    assert (cards.segment.notna() == cards.commuter).all()
    homes = summary["zones"]["homes"]
    assert zones.residents.sum() + homes["withheld"] + (homes["outside"] or 0) == summary["commuters"]
    assert zones.residents_km2.to_numpy() == pytest.approx(zones.residents / zones.area_km2, abs=1e-3, nan_ok=True)
    assert not zones.residents.between(1, 4).any()


def test_routes_are_ranked_for_everyone_and_for_segments(result):
    routes = layer_of(result, "routes")
    assert routes.commuters.min() >= 5
    assert routes.segment.min() == 0 < routes.segment.max()
    for _, own in routes.groupby("segment"):
        assert list(own["rank"]) == list(range(1, len(own) + 1))
        assert own.commuters.is_monotonic_decreasing
        assert len(own) <= 100


@pytest.mark.parametrize(("name", "field"), [("zones", "residents_km2"), ("routes", "commuters")])
def test_layers_open_styled(result, name, field):
    layer = QgsVectorLayer(f"{result / 'results.gpkg'}|layername={name}", name, "ogr")
    assert layer.renderer().type() == "RuleRenderer"
    assert field in layer.renderer().usedAttributes(QgsRenderContext())


@pytest.mark.slow
def test_a_saved_model_gives_the_same_cards(run, city, result, tmp_path):
    run(
        "analyse",
        **basic_inputs(city),
        MODEL=result / "models" / "classifier.json",
        SEGMENTS=summary_of(result)["segments"],
        OUTPUT=tmp_path,
    )
    pd.testing.assert_frame_equal(without_zones(cards_of(tmp_path)), without_zones(cards_of(result)))
    assert "hexagons" in summary_of(tmp_path)["zones"]["kind"]
    assert summary_of(tmp_path)["zones"]["homes"]["shown"] >= 0.9 * summary_of(tmp_path)["commuters"]


@pytest.mark.slow
def test_layers_in_any_crs_and_loaded_as_delimited_text(run, city, result, tmp_path):
    zones = run(
        "native:reprojectlayer", INPUT=city / "zones.geojson", TARGET_CRS="EPSG:3857", OUTPUT=tmp_path / "zones.shp"
    )
    # QGIS would read this layer's id 00007 as 7.
    stops = QgsVectorLayer(
        f"{(city / 'stops.csv').as_uri()}?xField=stop_lon&yField=stop_lat&crs=EPSG:4326", "stops", "delimitedtext"
    )
    run("analyse", **all_inputs(city) | {"STOPS": stops, "ZONES": zones["OUTPUT"]}, SEGMENTS=2, OUTPUT=tmp_path / "out")
    columns = ["zone_id", "residents", "workers"]
    assert exact_layer_of(tmp_path / "out", "zones")[columns].equals(exact_layer_of(result, "zones")[columns])


@pytest.mark.slow
def test_the_inputs_own_folder_serves_as_records_and_as_output(run, city, tmp_path):
    for name in ("records.csv", "stops.csv", "survey.csv"):
        shutil.copy(city / name, tmp_path)
    before = snapshot(tmp_path)
    for _ in range(2):
        run(
            "analyse",
            RECORDS=tmp_path,
            STOPS=tmp_path / "stops.csv",
            SURVEY=tmp_path / "survey.csv",
            SEGMENTS=2,
            OUTPUT=tmp_path,
        )
    assert before.items() <= snapshot(tmp_path).items()
    assert summary_of(tmp_path)["rows_read"] == before[tmp_path / "records.csv"].count(b"\n") - 1


FAR_ZONE = {"type": "Polygon", "coordinates": [[[-30, 30], [-30, 31], [-29, 31], [-30, 30]]]}
FAULTS = {
    "a missing column": ("RECORDS", "card_id,board_stop\n0012345678,1\n", "lacks the column board_time"),
    "no header": ("RECORDS", "0012345678,2025-05-02 07:00:00,1\n", "looks like data"),
    "an empty file": ("RECORDS", "", "is empty"),
    "unreadable times": (
        "RECORDS",
        "card_id,board_time,board_stop\n0012345678,x0012345678,1\n",
        "cannot be read as a date",
    ),
    "stops that match nothing": ("STOPS", "stop_id,lat,lon\nfar,36,-33\n", "None of the .* stops"),
    "zones that hold no stop": ("ZONES", json.dumps(FAR_ZONE), "No stop lies in"),
    "a survey that matches no card": (
        "SURVEY",
        "card_id,commuter\n" + "0012345678,yes\n1,no\n" * 20,
        "None of the survey's 40 card ids",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_ends_in_one_message_and_the_earlier_result_stays(run, city, result, tmp_path, fault):
    name, text, message = FAULTS[fault]
    bad = tmp_path / ("bad.geojson" if name == "ZONES" else "bad.csv")
    bad.write_text(text)
    before = snapshot(result)
    with pytest.raises(QgsProcessingException, match=message) as error:
        run("analyse", **basic_inputs(city) | {name: bad}, OUTPUT=result)
    assert "Traceback" not in str(error.value)
    assert "12345678" not in str(error.value)
    assert snapshot(result) == before


def test_cancelling_leaves_the_earlier_result(run, city, result):
    class CancelsHalfway(QgsProcessingFeedback):
        def pushInfo(self, text):
            if text == "Identifying commuters":
                self.cancel()

    before = snapshot(result)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("analyse", CancelsHalfway(), **basic_inputs(city), OUTPUT=result)
    assert snapshot(result) == before


def qgis_process(folder, *arguments, **environment):
    script = Path(__file__).parents[2] / "run"
    return subprocess.run(
        [script, "qgis_process", *arguments],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.slow
def test_qgis_process_prints_clean_json_and_the_machine_changes_nothing(city, result, tmp_path):
    """From another working directory, in another time zone and locale, on one thread and with little memory."""
    arguments = ["--RECORDS=records.csv", "--STOPS=stops.csv", "--SURVEY=survey.csv", "--HOLIDAYS=2025-05-01"]
    arguments += ["--THREADS=1", "--MEMORY_MB=1000", f"--OUTPUT={tmp_path}"]
    done = qgis_process(
        city, "--json", "run", "commuters:analyse", *arguments, TZ="Asia/Kathmandu", LC_ALL="C", LANG="th_TH"
    )
    assert json.loads(done.stdout)["results"]["COMMUTERS"] == summary_of(result)["commuters"]
    pd.testing.assert_frame_equal(without_zones(cards_of(tmp_path)), without_zones(cards_of(result)), check_exact=True)


@pytest.mark.slow
def test_qgis_process_goes_on_without_a_missing_base_map(result, tmp_path):
    done = qgis_process(
        tmp_path, "run", "commuters:report", f"--RESULT={result}", "--BASEMAP=gone.tif", "--OUTPUT=a.html"
    )
    assert done.returncode == 0
    assert "Layer 1 of BASEMAP could not be opened" in done.stdout + done.stderr


def test_qgis_process_fails_without_a_traceback(city, tmp_path):
    done = qgis_process(
        city, "run", "commuters:analyse", "--RECORDS=survey.csv", "--STOPS=stops.csv", f"--OUTPUT={tmp_path}/new"
    )
    assert done.returncode != 0
    [error] = [line for line in done.stderr.splitlines() if line.startswith("ERROR:")]
    assert "lacks the column" in error
    assert "Traceback" not in done.stdout + done.stderr
    assert not (tmp_path / "new").exists()
