import json
import os
import subprocess
from pathlib import Path

import pytest
from whatif import course

SESSION = Path(__file__).with_name("whatif_session.py")
MAP = "Commuters' gains and losses, by home"


@pytest.fixture(scope="module")
def seen(whatif_result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    clicks = {"line": course("A", "F"), "off": course((1, 2), (8, 3)), "pick": course((4, 3))[0]}
    (folder / "plan.json").write_text(json.dumps({"result": str(whatif_result), **clicks}))
    qgis = [SESSION.parents[2] / "run", "qgis", "--nologo", "--noversioncheck", "--code", SESSION]
    environment = os.environ | {"SESSION_FOLDER": str(folder), "QT_QPA_PLATFORM": "xcb"}
    subprocess.run(
        ["xvfb-run", "--auto-servernum", *qgis],
        env=environment,
        cwd=folder,
        capture_output=True,
        timeout=300,
        check=True,
    )
    seen = json.loads((folder / "seen.json").read_text())
    assert seen["errors"] == []
    return seen | {"folder": folder}


def test_a_drawn_line_is_mapped_and_follows_its_settings(seen):
    assert seen["opened"]["layers"] == ["Lines", "Stops"]
    assert seen["drawn"]["changes"] == ["Add New line 1: every 10 min at 20 km/h, 5-24"]
    assert seen["drawn"]["layers"] == ["Changed lines", MAP, "Lines", "Stops"]
    assert "none gain" in seen["drawn"]["findings"]
    assert "24 gain (30.0 minutes a day" in seen["faster"]["findings"]
    assert "24 gain (36.0 minutes a day" in seen["headway"]["findings"]
    assert seen["headway"]["status"].startswith("Exact figures")


def test_a_picked_line_is_cut_or_retimed_and_that_is_taken_back(seen):
    assert (seen["picked"]["picked"], seen["picked"]["sketches"]) == ("2", seen["no result"]["sketches"] + 1)
    assert "20 are left with no way" in seen["cut"]["findings"]
    assert "24 would find New line 1 quicker" in seen["cut"]["findings"]
    assert seen["retimed"]["changes"][1].startswith("Run line 2 every")
    assert "none are left with no way" in seen["retimed"]["findings"]
    assert seen["taken back"]["findings"] == seen["headway"]["findings"]


def test_saving_runs_the_same_scenario_with_a_report(seen):
    saved = json.loads((seen["folder"] / "scenario-1" / "private" / "scenario.json").read_text(encoding="utf-8"))
    assert [saved["of_commuters"][name] for name in ("gain", "no_way")] == [24, 20]
    assert (seen["folder"] / "scenario-1" / "scenario.html").exists()


def test_mistakes_are_explained(seen):
    assert "Analyse commuters" in seen["no result"]["status"]
    assert "touches no stop" in seen["off the stops"]["status"]
    assert seen["off the stops"]["changes"] == []
    assert "Free some disk space" in seen["full disk"]


def test_closing_leaves_nothing_on_the_map(seen):
    assert [seen["closed"][name] for name in ("layers", "sketches", "has_tool")] == [
        [],
        seen["no result"]["sketches"],
        False,
    ]
