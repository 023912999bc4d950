import gzip

import duckdb
import numpy as np
import pandas as pd
import pytest
from cities import against_truth, analyse_without_qgis, everything_in, make_city
from sklearn.metrics import f1_score

from commuter_patterns.core.base import partitions
from commuter_patterns.core.ingest.survey import read_survey
from commuter_patterns.core.riders.indicators import SIX


@pytest.mark.parametrize("by_survey", [False, True])
def test_commuters_homes_and_workplaces_match_the_truth(city, tmp_path, by_survey):
    survey = read_survey(city / "survey.csv") if by_survey else None
    analyse_without_qgis([city / "records.csv"], city / "stops.csv", tmp_path, survey=survey, segments=2)
    cards = against_truth(tmp_path, city)
    assert f1_score(cards.commuter_true, cards.commuter) >= 0.93
    placed = cards[cards.commuter_true].groupby("night_worker_true").placed.mean()
    assert placed[False] >= 0.99
    assert placed[True] >= 0.95
    assert not cards.commuter[cards.card_type == "senior"].any()
    # The paper's Table 4.
    table = [[3.77, 5.95, 3.82, 1.06, 0.57, 0.52], [17.98, 33.76, 24.18, 9.42, 0.45, 0.30]]
    assert cards.groupby("commuter_true")[list(SIX)].mean().to_numpy(float) == pytest.approx(np.array(table), rel=0.4)


def test_row_order_files_partitions_threads_and_memory_change_nothing(tmp_path, monkeypatch):
    city = make_city(tmp_path / "city", 1500, seed=5)
    survey = read_survey(city / "survey.csv")
    header, *rows = (city / "records.csv").read_text().splitlines(keepends=True)
    np.random.default_rng(0).shuffle(rows)
    files = [tmp_path / name for name in ("a.csv", "b.csv.gz", "c.parquet")]
    files[0].write_text(header + "".join(rows[::3]))
    files[1].write_bytes(gzip.compress((header + "".join(rows[1::3])).encode()))
    (tmp_path / "c.csv").write_text(header + "".join(rows[2::3]))
    ids = "{card_id: 'VARCHAR', board_stop: 'VARCHAR', alight_stop: 'VARCHAR'}"
    duckdb.connect().execute(f"FROM read_csv('{tmp_path / 'c.csv'}', types = {ids})").df().pipe(
        duckdb.from_df
    ).write_parquet(str(files[2]))

    options = {"stops": city / "stops.csv", "max_segments": 4}
    one, cards = analyse_without_qgis(
        [city / "records.csv"], folder=tmp_path / "one", threads=1, survey=survey, **options
    )
    monkeypatch.setattr(partitions, "HELD_SHARE", 0)
    other, same = analyse_without_qgis(
        files, folder=tmp_path / "other", partitions=7, threads=4, survey=survey[::-1], **options
    )
    pd.testing.assert_frame_equal(cards, same, check_exact=True)
    assert everything_in(one.public) == everything_in(other.public)
    for table, twin in zip(one.exact.tables.values(), other.exact.tables.values(), strict=True):
        pd.testing.assert_frame_equal(table.rows, twin.rows, check_exact=True)


def test_the_sample_city_repeats_with_its_seed(tmp_path):
    texts = [
        (make_city(tmp_path / str(turn), 300, seed) / "records.csv").read_bytes() for turn, seed in enumerate((1, 1, 2))
    ]
    assert texts[0] == texts[1] != texts[2]
