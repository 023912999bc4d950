import os
import shutil

import pandas as pd
from cities import analyse_without_qgis, basic_inputs, cards_of, layer_of, make_city, summary_of
from qgis.core import QgsProcessingFeedback


def test_a_rerun_reads_no_records_and_gives_what_a_fresh_run_gives(run, city, result, tmp_path):
    again = shutil.copytree(result, tmp_path / "again")
    changed = basic_inputs(city) | {
        "SEGMENTS": 3,
        "RING_KM": "3, 6",
        "MIN_CARDS": 7,
        "SEED": 1,
        "EXCLUDED_TYPES": "student",
    }
    feedback = QgsProcessingFeedback()
    run("analyse", feedback, **changed, OUTPUT=again)
    assert "Reading the records" not in feedback.textLog()
    run("analyse", **changed, OUTPUT=tmp_path / "fresh")

    pd.testing.assert_frame_equal(cards_of(again), cards_of(tmp_path / "fresh"), check_exact=True)
    assert summary_of(again) == summary_of(tmp_path / "fresh")
    for name in summary_of(again)["tables"]:
        pd.testing.assert_frame_equal(layer_of(again, name), layer_of(tmp_path / "fresh", name), check_exact=True)
    # The first run had a survey, whose model and responses must not linger.
    files = [sorted(path.relative_to(folder) for path in folder.rglob("*")) for folder in (again, tmp_path / "fresh")]
    assert files[0] == files[1]


def test_whatever_shaped_the_legs_is_noticed(tmp_path):
    city, out = make_city(tmp_path / "city", 200, seed=1), tmp_path / "out"
    given = {"records": [city / "records.csv"], "stops": city / "stops.csv", "segments": 1, "sample_cards": 0}

    def reads_again(**changes):
        given.update(changes)
        index = out / "private" / "legs" / "index.json"
        before = index.exists() and index.stat().st_mtime_ns
        analyse_without_qgis(folder=out, **given)
        return index.stat().st_mtime_ns != before

    assert reads_again()
    assert not reads_again(commute_percent=50.0)
    os.utime(city / "records.csv", (1, 1))
    assert reads_again()
    assert reads_again(records=[shutil.copy2(city / "records.csv", city / "moved.csv")])
    assert reads_again(transfer_minutes=5.0)
    assert reads_again(layout={"card_types": {"senior": "student"}})
    (city / "stops.csv").write_text((city / "stops.csv").read_text().replace("35.9", "35.8", 1))
    assert reads_again()
    (out / "private" / "legs" / "0000.arrays").write_bytes(b"damaged")
    assert reads_again()
    assert not reads_again()
