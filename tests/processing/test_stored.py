"""Files as each format version wrote them. Every later release must open them."""

import json
import zlib
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from cities import parquet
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
