"""A result with a timetable and a scenario's changes, as 0.2.0 wrote them. Every later release must open them.

The ZIP leaves out the files that no algorithm reads, such as the workbooks.
"""

import shutil
from pathlib import Path

import pytest
from cities import layer_of

STORED = Path(__file__).parent.parent / "stored" / "2"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(STORED / "result.zip", folder)
    return folder


def test_stored_changes_run_on_the_stored_timetable(run, released, tmp_path):
    found = run("scenario", RESULT=released, SCENARIO=STORED / "changes.json", OUTPUT=tmp_path)
    assert (found["GAIN"], found["LOSE"], round(found["VEHICLE_HOURS"])) == (14, 8, 704)


def test_the_stored_index_answers_a_question(run, released, tmp_path):
    found = run("selectriders", RESULT=released, LINE="11X", OUTPUT=tmp_path)
    assert (found["CARDS"], found["COMMUTERS"]) == (78, 39)


def test_the_stored_legs_and_network_give_the_stored_loads(run, released, tmp_path):
    cards = released / "private" / "cards.parquet"
    run("linkloads", CARDS=cards, EXACT=True, BY_LINE=tmp_path / "lines.gpkg")
    then = layer_of(released / "private" / "complete.gpkg", "line_loads")
    assert list(layer_of(tmp_path / "lines.gpkg", "lines").boardings) == list(then.boardings)


@pytest.mark.slow
def test_it_gives_its_report_again(run, released, tmp_path):
    run("report", RESULT=released, OUTPUT=tmp_path / "report.html")
    assert "113 of 500 cards commute" in (tmp_path / "report.html").read_text(encoding="utf-8")
