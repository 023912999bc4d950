"""Files as each format version wrote them. Every later release must open them."""

import json
import re
import shutil
import zlib
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from cities import layer_of, parquet, summary_of
from qgis.core import QgsProcessingException

from commuter_patterns.core.ingest.records.formats import load_format
from commuter_patterns.core.model.steptables import METADATA_KEY
from commuter_patterns.core.riders.indicators import SIX

STORED = Path(__file__).parent.parent / "stored" / "1"
CARDS = STORED / "private" / "cards.parquet"


def test_stored_legs_and_journeys_give_the_stored_indicators(run, tmp_path):
    chained = run("chainjourneys", LEGS=STORED / "legs.parquet", OUTPUT=tmp_path / "journeys.parquet")["OUTPUT"]
    for journeys in (chained, STORED / "journeys.parquet"):
        run("indicators", JOURNEYS=journeys, OUTPUT=tmp_path / "cards.parquet")
        columns = ["card_id", *SIX, "home_stop", "work_stop"]
        pd.testing.assert_frame_equal(parquet(tmp_path / "cards.parquet")[columns], parquet(CARDS)[columns])


def test_the_stored_classifier_gives_the_stored_verdicts(run, tmp_path):
    run("identifycommuters", CARDS=CARDS, MODEL=STORED / "classifier.json", OUTPUT=tmp_path / "cards.parquet")
    columns = ["card_id", "commuter", "probability"]
    pd.testing.assert_frame_equal(parquet(tmp_path / "cards.parquet")[columns], parquet(CARDS)[columns])


def test_a_stored_results_own_legs_equal_the_table_of_legs(run, tmp_path):
    run("ridership", CARDS=CARDS, OUTPUT=tmp_path / "own.csv")
    run("ridership", CARDS=CARDS, LEGS=STORED / "legs.parquet", OUTPUT=tmp_path / "table.csv")
    assert len(pd.read_csv(tmp_path / "own.csv"))
    assert (tmp_path / "own.csv").read_bytes() == (tmp_path / "table.csv").read_bytes()


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(STORED / "result.zip", folder)
    return folder


def test_a_released_result_gives_its_report_again(run, released, tmp_path):
    run("report", RESULT=released, OUTPUT=tmp_path / "report.html")
    then, now = ((folder / "report.html").read_text(encoding="utf-8") for folder in (released, tmp_path))
    assert set(re.findall(r'data-table="(\w+)"', then)) <= set(re.findall(r'data-table="(\w+)"', now))
    assert now.count("<img") >= then.count("<img")
    assert f"{summary_of(released)['commuters']} of 500 cards commute" in now
    assert "blurred" not in now


@pytest.mark.parametrize("side", ["BEFORE", "AFTER"])
def test_a_released_result_is_compared_with_itself_and_with_a_new_one(run, released, result, tmp_path, side):
    for other in (released, result):
        run("compareperiods", **{"BEFORE": other, "AFTER": other, side: released}, OUTPUT=tmp_path)
        facts = json.loads((tmp_path / "private" / "comparison.json").read_bytes())
        assert facts[side.lower()]["commuters"] == summary_of(released)["commuters"]
        assert other is result or facts["changes"]["stayed"] == summary_of(released)["commuters"]


@pytest.mark.parametrize(
    ("algorithm", "table", "column"),
    [
        ("homeworkdensity", "zones", "residents"),
        ("excesscommuting", "zones", "workers"),
        ("commutingroutes", "routes", "commuters"),
        ("profilesegments", "segments", "commuters"),
        ("ridership", "stop_ridership", "boardings"),
        ("directservices", "direct_services", "hours_saved"),
        ("segmentsbyzoneclass", "segments_by_class", "commuters"),
    ],
)
def test_the_single_steps_find_all_that_a_released_result_showed(run, released, tmp_path, algorithm, table, column):
    zones = (
        {"ZONES": f"{released / 'results.gpkg'}|layername=zone_profiles"} if "zone" in table or "class" in table else {}
    )
    run(algorithm, CARDS=released / "private" / "cards.parquet", **zones, EXACT=True, OUTPUT=tmp_path / "out.gpkg")
    now = layer_of(tmp_path / "out.gpkg", "out")[column]
    assert len(now)
    assert set(layer_of(released, table)[column].dropna()) <= set(now)


def test_a_released_results_cards_are_segmented_and_drawn(run, released, tmp_path):
    cards = released / "private" / "cards.parquet"
    run("segmentcommuters", CARDS=cards, SEGMENTS=2, OUTPUT=tmp_path / "cards.parquet")
    assert parquet(tmp_path / "cards.parquet").segment.equals(parquet(cards).segment)
    run("samplecards", CARDS=cards, OUTPUT=tmp_path / "drawn")
    assert list((tmp_path / "drawn").rglob("card-1.svg"))


def test_a_released_result_is_not_packed_since_it_can_leak(run, released, tmp_path):
    with pytest.raises(QgsProcessingException, match="earlier version"):
        run("packresult", RESULT=released, OUTPUT=tmp_path / "public.zip")


@pytest.mark.parametrize(
    ("algorithm", "parameters"),
    [("scenario", {"HEADWAYS": "1 = 5"}), ("traveltimes", {}), ("selectriders", {"HOURS": "7-9"}), ("linkloads", {})],
)
def test_what_a_released_result_cannot_serve_is_refused_with_a_remedy(run, released, tmp_path, algorithm, parameters):
    given = {"CARDS": released / "private" / "cards.parquet"} if algorithm == "linkloads" else {"RESULT": released}
    with pytest.raises(QgsProcessingException, match=r'Run "Analyse commuters".* again'):
        run(algorithm, **given, **parameters, OUTPUT=tmp_path / "out")


@pytest.mark.parametrize("algorithm", ["journeymatrix", "commuteburden"])
def test_a_released_results_cards_serve_the_later_analyses(run, released, tmp_path, algorithm):
    run(algorithm, CARDS=released / "private" / "cards.parquet", EXACT=True, OUTPUT=tmp_path / "out.gpkg")
    assert len(layer_of(tmp_path / "out.gpkg", "out"))


def test_the_stored_format_file_opens():
    assert len(load_format(str(STORED / "format.json"))) == 1


@pytest.mark.parametrize(("change", "message"), [({"version": 3}, "newer"), ({"part_rows": [1]}, "damaged")])
def test_a_newer_or_changed_table_is_refused(run, tmp_path, change, message):
    connection = duckdb.connect()
    stored = dict(connection.execute("SELECT key, value FROM parquet_kv_metadata(?)", [str(CARDS)]).fetchall())
    header = json.dumps(json.loads(stored[METADATA_KEY.encode()]) | change)
    quoted = header.replace("'", "''")
    metadata = f"{METADATA_KEY}: '{quoted}', checksum: '{zlib.crc32(header.encode())}'"
    connection.read_parquet(str(CARDS)).create_view("cards")
    connection.execute(f"COPY cards TO '{tmp_path}/cards.parquet' (KV_METADATA {{{metadata}}})")
    with pytest.raises(QgsProcessingException, match=message):
        run("identifycommuters", CARDS=tmp_path / "cards.parquet", OUTPUT=tmp_path / "out.parquet")
