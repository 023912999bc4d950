import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from qgis.core import Qgis

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def seen(city, tmp_path_factory):
    """What journey.py saw in the real QGIS window."""
    folder = tmp_path_factory.mktemp("journey")
    parameters = {
        "RECORDS": [str(city / "records.csv")],
        "STOPS": str(city / "stops.csv"),
        "SEGMENTS": 3,
        "OUTPUT": str(folder / "out"),
        "support": str(HERE.parent / "support"),
    }
    shutil.unpack_archive(HERE.parent / "stored" / "1" / "result.zip", folder / "released")
    (folder / "parameters.json").write_text(json.dumps(parameters))
    # QGIS insists on a display's name even when it draws off screen.
    environment = {"JOURNEY_FOLDER": str(folder), "QT_QPA_PLATFORM": "offscreen", "DISPLAY": "none"}
    command = [HERE.parents[1] / "run", "qgis", "--nologo", "--noversioncheck", "--code", HERE / "journey.py"]
    if Qgis.versionInt() < 34400:
        # Off screen, the main window of 3.40 crashes before any plugin is loaded.
        command, environment["QT_QPA_PLATFORM"] = ["xvfb-run", "--auto-servernum", *command], "xcb"
    subprocess.run(
        command,
        env=os.environ | environment,
        cwd=folder,
        capture_output=True,
        timeout=600,
        check=True,
    )
    seen = json.loads((folder / "seen.json").read_text())
    assert seen["errors"] == []
    return seen


def test_one_click_leads_to_styled_maps(seen):
    assert seen["sample"] == ["Busiest routes: everyone", "Where commuters live"]


def test_the_explorer_filters_by_segment_and_shows_a_zones_flows(seen):
    assert sorted(seen["segment"].values()) == [[], [2]]
    assert "Where commuters live: segment 2" in seen["segment"]
    assert seen["zone"]["listed"] == seen["zone"]["in_matrix"] != []
    assert seen["after_closing"] == []


def test_the_explorer_shows_exact_figures_until_one_click_shows_the_published_ones(seen):
    assert seen["exact"]["says"].startswith("Exact figures")
    assert seen["published"]["says"].startswith("As published")
    assert min(seen["zone"]["listed"]) == 1
    assert min(seen["published"]["listed"]) >= 5


def test_the_explorer_opens_a_released_result_and_a_new_analysis(seen):
    assert seen["released"]["Where commuters work"] == 85
    assert seen["toy"]["Long commutes"] == seen["toy"]["Where commuters live"] > 0


def test_a_run_loads_its_maps_a_cancelled_one_keeps_them_and_a_rerun_replaces_them(seen):
    maps = ["Busiest routes: everyone", "Where commuters live", "Where commuters work"]
    for run, finished in (("first", True), ("closed", True), ("cancelled", False), ("again", True)):
        assert seen[run] == {"finished": finished, "layers": maps, "valid": True}


def test_a_result_without_commuters_loads_and_explores_the_maps_of_all_riders(seen):
    assert (seen["short"]["finished"], seen["short"]["valid"]) == (True, True)
    assert "Where journeys begin" in seen["short"]["layers"]
    assert min(seen["short-maps"].values()) > 0
    assert not [title for title in seen["short-maps"] if "ommuter" in title]


def test_the_check_of_the_installation_can_be_copied(seen):
    assert "The analysis works" in seen["copied"]


def test_help_opens_and_unloading_removes_everything(seen):
    assert seen["help"].startswith("A first analysis")
    assert seen["left_behind"] == []
