"""What Windows and macOS do otherwise, as far as Linux can imitate it."""

import ast
import getpass
import shutil
import sys
from pathlib import Path

import pytest
import windows_rules
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsProject

import commuter_patterns
from commuter_patterns.core.base import publishing
from commuter_patterns.processing.framework.mainthread import closing_layers
from commuter_patterns.processing.outputs.geopackage import open_layer

ROOT = Path(__file__).parents[2]


def test_a_dropped_layer_keeps_its_file_open_until_it_is_closed(qgis_app, result, tmp_path):
    path = Path(shutil.copy(result / "results.gpkg", tmp_path))
    with closing_layers():
        assert open_layer(path, "routes").allFeatureIds()
        assert path in windows_rules.open_files()
    assert path not in windows_rules.open_files()


def test_a_result_made_in_an_owner_only_folder_would_be_kept_from_colleagues(tmp_path, monkeypatch):
    def write():
        with publishing.staged_folder(tmp_path, "analyse") as staging:
            staging.path("a").write_text("")

    write()
    monkeypatch.setattr(Path.mkdir, "__defaults__", (0o700, False, False))
    with pytest.raises(PermissionError, match="other users"):
        write()
    windows_rules.refusals.clear()


@pytest.mark.parametrize("name", ["tables.xlsx", "brief.pdf", "matrices/matrix.csv"])
def test_a_file_that_is_open_stops_a_rerun_before_the_work(tmp_path, name):
    with publishing.staged_folder(tmp_path, "analyse") as staging:
        staging.path(name).write_text("")
    with (
        (tmp_path / name).open(),
        pytest.raises(PermissionError),
        publishing.staged_folder(tmp_path, "analyse"),
    ):
        pytest.fail("The work began.")
    windows_rules.refusals.clear()


def test_cards_can_be_drawn_again_while_their_layer_is_loaded(qgis_app, result, tmp_path):
    import processing

    context = QgsProcessingContext()
    context.setProject(project := QgsProject())
    parameters = {"CARDS": str(result / "private" / "cards.parquet"), "OUTPUT": str(tmp_path)}
    for _ in range(2):
        processing.run("commuters:samplecards", parameters, context=context)
        for layer in list(context.layersToLoadOnCompletion()):
            project.addMapLayer(context.takeResultLayer(layer))
        context.setLayersToLoadOnCompletion({})
    assert [layer.featureCount() > 0 for layer in project.mapLayers().values()] == [True, True]


def test_names_that_differ_only_in_case_are_one_file(run, city, result, tmp_path):
    shutil.copy(city / "stops.csv", tmp_path)
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("groupstops", STOPS=tmp_path / "stops.csv", OUTPUT=tmp_path / "Stops.csv")
    cards = result / "private" / "cards.parquet"
    with pytest.raises(QgsProcessingException, match="one would be lost"):
        run("ridership", CARDS=cards, OUTPUT=tmp_path / "a.csv", BY_LINE=tmp_path / "A.csv")
    with pytest.raises(QgsProcessingException, match="part of a result"):
        run("ridership", CARDS=cards, OUTPUT=result / "Results.gpkg")


def test_python_3_9_gets_one_sentence(qgis_app, monkeypatch):
    for name in ("__init__.py", "ui/__init__.py", "ui/outdated.py"):
        ast.parse((ROOT / name).read_text(), feature_version=(3, 9))
    logged = []
    QgsApplication.messageLog().messageReceived.connect(lambda text, *_: logged.append(text))
    monkeypatch.setattr(commuter_patterns, "OLDEST_PYTHON", (3, 99))
    plugin = commuter_patterns.classFactory(None)
    plugin.initProcessing()
    plugin.unload()
    assert len(logged) == 1
    assert "so install QGIS 3.44 or later" in logged[0]


def test_the_check_tells_what_failed_and_names_no_folder(run, break_lightgbm):
    break_lightgbm(ImportError("dlopen(/Users/Jo Smith/Library/lib.so): code signature not valid for use in process"))
    checked = run("checkinstallation")
    assert not checked["WORKS"]
    assert "macOS lets only the QGIS app" in checked["TEXT"]
    assert "Smith" not in checked["TEXT"]


@pytest.mark.slow
def test_the_check_lists_versions_and_analyses(run):
    checked = run("checkinstallation")
    assert checked["WORKS"]
    assert f"duckdb {sys.modules['duckdb'].__version__}" in checked["TEXT"]
    assert "/" not in checked["TEXT"]
    assert getpass.getuser() not in checked["TEXT"].split()


def test_the_metadata_has_no_deprecated_flag():
    text = (ROOT / "metadata.txt").read_text()
    assert "supportsQt6" not in text
    assert "qgisMaximumVersion=4.99" in text
