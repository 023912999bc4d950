import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from qgis.core import Qgis

pytestmark = pytest.mark.slow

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
    return seen | {"folder": folder}


def test_one_click_leads_to_styled_maps(seen):
    assert seen["sample"] == ["Commuters along the lines", "Lines", "Stops", "Where commuters live"]


def test_an_area_is_drawn_by_its_corners_or_by_dragging_and_a_zone_is_clicked(seen):
    assert seen["ask-corners"]["commuters"] >= seen["ask-area"]["commuters"] > 100
    assert seen["ask-area"]["title"] == "Commuters who work in the area"
    assert {"What was selected", "Where they live", "Where they ride"} <= set(seen["ask-area"]["layers"])
    assert seen["ask-zone"]["commuters"] == seen["ask-zone"]["in_table"]


def test_a_click_finds_the_line_with_its_load_profile_and_the_link_on_that_side(seen):
    clicked = seen["clicked"]
    assert (seen["ask-line"]["title"], seen["ask-line"]["charts"]) == (f"People who ride line {clicked['line']}", 2)
    assert seen["ask-link"]["title"] == f"People who ride from {clicked['from_name']} to {clicked['to_name']}"
    assert seen["ask-line"]["cards"] > seen["ask-link"]["cards"] > seen["ask-combined"]["cards"] > 0


def test_a_question_stays_when_it_is_shown_as_published(seen):
    assert seen["ask-published"]["title"] == seen["ask-combined"]["title"]
    assert "They are about " in seen["ask-published"]["sentences"]
    assert "They are about " not in seen["ask-combined"]["sentences"]


def test_a_saved_profile_is_the_one_in_the_dock(seen):
    saved = json.loads((seen["folder"] / "Commuters-who-work-in-the-area" / "private" / "selection.json").read_text())
    assert saved["selection"]["commuters"] == seen["ask-area"]["commuters"]


def test_the_explorer_filters_by_segment_and_shows_a_zones_flows(seen):
    assert seen["segment"][0].startswith("Along the lines: 2")
    assert seen["segment"][1:] == ["Where commuters live: segment 2"]
    assert seen["zone"]["listed"] == seen["zone"]["in_matrix"] != []
    assert (seen["zone"]["has_total"], seen["zone"]["is_outlined"]) == (True, True)


def test_the_short_form_proposes_a_folder_says_what_is_wrong_and_leads_to_the_new_city(seen, city):
    assert seen["proposed"] == str(city / "records-result")
    assert "STOPS" in seen["refused"]
    summary = json.loads((seen["folder"] / "second" / "summary.json").read_text())
    assert "2025-05-01" not in summary["working_dates"]
    assert (seen["second"]["folder"], seen["second"]["in_view"]) == ("second", True)
    assert seen["second"]["residents"] == pytest.approx(summary["commuters"], rel=0.01)
    assert len(seen["second"]["messages"]) == 1


def test_the_explorer_follows_the_toolbox_and_hides_its_maps_until_it_closes(seen):
    maps = ["Busiest flows: everyone", "Where commuters live", "Where commuters work"]
    assert seen["followed"] == {
        "folder": "out",
        "visible": ["Busiest flows: everyone", "Lines", "Stops", "Where commuters live"],
    }
    assert seen["after_closing"] == {"layers": maps, "visible": maps}


def test_the_explorer_shows_exact_figures_until_one_click_shows_the_published_ones(seen):
    assert seen["exact"]["says"].startswith("Exact figures")
    assert seen["published"]["says"].startswith("As published")
    assert min(seen["zone"]["listed"]) == 1
    assert min(seen["published"]["listed"]) >= 5


def test_the_explorer_opens_a_released_result_and_a_new_analysis(seen):
    assert seen["released"]["Where commuters work"] == 85
    assert seen["toy"]["Long commutes"] == seen["toy"]["Where commuters live"] > 0
    assert len(seen["toy"]) == seen["toy-themes"]
    assert "Analyse commuters" in seen["released-asks"]


def test_a_run_loads_its_maps_a_cancelled_one_keeps_them_and_a_rerun_replaces_them(seen):
    maps = ["Busiest flows: everyone", "Where commuters live", "Where commuters work"]
    for run, finished in (("closed", True), ("cancelled", False), ("again", True)):
        assert seen[run] == {"finished": finished, "layers": maps, "valid": True}


def test_a_button_in_the_message_of_a_run_opens_its_result_and_closes_the_message(seen):
    assert seen["offered"]["says"].startswith("As published")
    assert seen["offered"]["messages"] == []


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
