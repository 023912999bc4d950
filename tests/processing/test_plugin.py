import os
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from cities import all_inputs, analyse_without_qgis, basic_inputs, cards_of, parquet, without_zones
from qgis.core import QgsApplication, QgsProcessingException

from commuter_patterns.tools.check_qt6 import problems
from commuter_patterns.tools.package import package

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """qgis_process with the ZIP unpacked in a new profile, and none of our packages."""
    folder = tmp_path_factory.mktemp("bare") / "用户 é"
    profile = folder / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True)
    shutil.unpack_archive(package(folder), profile / "python" / "plugins")
    (profile / "QGIS" / "QGIS3.ini").write_text("[PythonPlugins]\ncommuter_patterns=true\n")
    path = [entry for entry in os.environ["PYTHONPATH"].split(os.pathsep) if "share" in Path(entry).parts]
    environment = os.environ | {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "PYTHONPATH": os.pathsep.join(path)}
    return lambda *arguments: subprocess.run(
        ["qgis_process", *arguments], env=environment, cwd=folder, capture_output=True, text=True, check=False
    )


def test_without_packages_the_algorithms_are_listed_and_say_what_is_missing(bare, tmp_path):
    assert bare("list").stdout.count("commuters:") == 35
    done = bare("run", "commuters:sampledata", f"--OUTPUT={tmp_path}")
    if done.returncode == 0:
        pytest.skip("This QGIS has every package already.")
    assert "commuters:installpackages" in done.stderr
    assert "Traceback" not in done.stderr


def test_loading_the_plugin_imports_nothing_heavy():
    script = (
        "import sys, qgis.core as q; app = q.QgsApplication([], False); before = set(sys.modules); "
        "import commuter_patterns.ui.desktop; "
        "plugin = commuter_patterns.classFactory(None); plugin.initProcessing(); "
        "print(sorted({'duckdb', 'pandas', 'sklearn', 'scipy', 'lightgbm', 'matplotlib'} & set(sys.modules) - before)); "
        "plugin.unload()"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()
        == "[]"
    )


def test_the_zip_is_fit_for_the_plugin_repository(tmp_path):
    path = package(tmp_path)
    names = [Path(name) for name in zipfile.ZipFile(path).namelist()]
    assert {name.parts[0] for name in names} == {"commuter_patterns"}
    assert {"LICENSE", "metadata.txt", "__init__.py"} <= {name.parts[1] for name in names}
    assert {name.suffix for name in names} <= {
        "",
        ".py",
        ".txt",
        ".md",
        ".json",
        ".html",
        ".css",
        ".po",
        ".mo",
        ".svg",
        ".png",
        ".qrc",
        ".model3",
    }
    assert not [name for name in names if "tests" in name.parts]
    assert path.stat().st_size < 25e6


def test_the_resource_file_lists_every_icon():
    listed = {node.text for node in ElementTree.parse(ROOT / "resources.qrc").iter("file")}
    assert listed == {path.relative_to(ROOT).as_posix() for path in (ROOT / "resources" / "icons").iterdir()}


def test_the_qt6_check_finds_what_qt6_refuses():
    source = "from qgis.PyQt.QtCore import Qt\nQt.AlignLeft\nQt.AlignmentFlag.AlignLeft\ndialog.exec_()"
    assert [line for line, _ in problems(source)] == [2, 4]


@pytest.mark.slow
def test_the_papers_model_gives_analyses_cards(run, city, result, tmp_path):
    inputs = {name: path for name, path in all_inputs(city).items() if name != "REGIONS"}
    model = QgsApplication.processingRegistry().algorithmById("commuters:The paper's steps")
    outputs = {
        item.name(): tmp_path / f"{item.name()}.{item.defaultFileExtension()}"
        for item in model.destinationParameterDefinitions()
    }
    made = run(model.id(), **inputs, **outputs)
    assert len(outputs) == 10
    assert all(path.exists() for path in outputs.values())
    pd.testing.assert_frame_equal(parquet(made["cards"]), without_zones(cards_of(result)), check_exact=True)


@pytest.mark.slow
def test_the_model_without_a_survey_runs_in_qgis_process(city, tmp_path):
    outputs = {
        "cards": "cards.parquet",
        "routes": "routes.gpkg",
        "homes_and_workplaces": "zones.gpkg",
        "segment_profiles": "segments.csv",
    }
    arguments = [f"--{name}={value}" for name, value in (basic_inputs(city) | outputs | {"SEGMENTS": 3}).items()]
    command = [ROOT / "run", "qgis_process", "run", ROOT / "resources" / "models" / "without-survey.model3", *arguments]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    expected = analyse_without_qgis([city / "records.csv"], city / "stops.csv", tmp_path / "whole", segments=3)[1]
    pd.testing.assert_frame_equal(parquet(tmp_path / "cards.parquet"), without_zones(expected), check_exact=True)


@pytest.mark.slow
def test_a_run_needs_no_standard_streams_and_without_a_survey_no_lightgbm(
    run, city, tmp_path, monkeypatch, break_lightgbm
):
    """As on Windows, and on a Mac without libomp."""
    break_lightgbm(OSError("Library not loaded: libomp.dylib"))
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    assert run("analyse", **basic_inputs(city), SEGMENTS=2, OUTPUT=tmp_path)["COMMUTERS"] > 1000
    with pytest.raises(QgsProcessingException, match="brew install libomp"):
        run("analyse", **basic_inputs(city), SURVEY=city / "survey.csv", OUTPUT=tmp_path)
