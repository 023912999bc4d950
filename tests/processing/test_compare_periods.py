import json

import audit
import numpy as np
import pandas as pd
import pytest
import town
from cities import all_inputs, cards_of, layer_of, make_city, parquet
from qgis.core import QgsProcessingException

from commuter_patterns.core.model.steptables import open_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def later(run, city, result, tmp_path_factory):
    folder = make_city(tmp_path_factory.mktemp("later"), 8000, 4101, later=True)
    inputs = {name: all_inputs(folder)[name] for name in ("RECORDS", "STOPS", "ZONES")}
    run("analyse", **inputs, MODEL=result / "models" / "classifier.json", SAMPLE_CARDS=0, OUTPUT=folder / "result")
    return folder


def compare(run, before, after, folder):
    run("compareperiods", BEFORE=before, AFTER=after, OUTPUT=folder)
    return json.loads((folder / "private" / "comparison.json").read_text())


def test_planted_movers_are_found_and_stayers_are_not_named(run, city, result, later, tmp_path):
    facts = compare(run, result, later / "result", tmp_path)
    truth = parquet(city / "truth.parquet").merge(parquet(later / "truth.parquet"), on="card_id")
    cards = truth.merge(parquet(tmp_path / "private" / "card-changes.parquet"))
    stops = open_table(result / "private" / "cards.parquet", "segments").dataset.stops
    both = cards[cards.commuter_x & cards.commuter_y]
    for end in ("home", "work"):
        metres = stops.metres(*(pd.Index(stops.stop_id).get_indexer(both[f"{end}_stop_{side}"]) for side in "xy"))
        assert (metres > 1000).sum() > 40
        assert both[f"moved_{end}"][metres > 1000].mean() >= 0.9
        assert both[f"moved_{end}"][metres == 0].mean() < 0.02
    gave_up = cards[cards.commuter_x & ~cards.commuter_y]
    assert (gave_up.fell_under | gave_up.stopped_riding).mean() > 0.9
    assert facts["changes"]["changed_segment"] < 0.05 * facts["changes"]["stayed"]
    assert facts["noise"]["moved_home"] < facts["changes"]["moved_home"] / 3
    assert audit.files_naming_cards(tmp_path, cards.card_id) == set()
    exact, public = (layer_of(tmp_path / half / "comparison.gpkg", "zone_change") for half in ("private", "."))
    assert exact.residents_after.between(1, 4).any()
    assert public.filter(regex="_before|_after").min(axis=None) >= 5
    assert (public.residents_after - exact.residents_after).abs().max() == 2


def test_a_period_against_itself_shows_no_change(run, result, tmp_path):
    facts = compare(run, result, result, tmp_path)
    assert {name for name, count in facts["changes"].items() if count} == {"stayed"}
    for name, column in (
        ("zone_change", "residents_change"),
        ("route_change", "commuters_change"),
        ("segment_change", "change"),
    ):
        assert set(layer_of(tmp_path / "comparison.gpkg", name)[column].dropna()) == {0}


@pytest.mark.parametrize("reissue", [lambda ids: "n" + ids, lambda ids: np.roll(ids, 1)])
def test_reissued_ids_leave_totals_only(run, city, result, tmp_path, reissue):
    """The later result also has hexagons for zones, so the earlier one is counted anew."""
    records = pd.read_csv(city / "records.csv", dtype=str)
    ids = records.card_id.dropna().unique().astype(object)
    records.assign(card_id=records.card_id.map(dict(zip(ids, reissue(ids), strict=True)))).to_csv(
        tmp_path / "records.csv", index=False
    )
    inputs = {
        "RECORDS": tmp_path / "records.csv",
        "STOPS": city / "stops.csv",
        "MODEL": result / "models" / "classifier.json",
    }
    run("analyse", **inputs, HOLIDAYS="2025-05-01", SEGMENTS=2, SAMPLE_CARDS=0, OUTPUT=tmp_path / "after")
    facts = compare(run, result, tmp_path / "after", tmp_path / "out")
    assert facts["ids_reissued"]
    assert "changes" not in facts
    assert facts["after"]["commuters"] == cards_of(result).commuter.sum()
    assert set(layer_of(tmp_path / "out" / "private" / "comparison.gpkg", "zone_change").residents_change.dropna()) == {
        0
    }
    assert "issued anew" in (tmp_path / "out" / "comparison.html").read_text()


def test_a_folder_that_is_no_result(run, result, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"holds no readable summary\.json"):
        compare(run, result, tmp_path, tmp_path / "out")


@pytest.fixture(scope="module")
def town_result(run, tmp_path_factory):
    def analysed(records, weeks_later=0):
        folder = tmp_path_factory.mktemp("town")
        later = {name: records[name] + pd.Timedelta(weeks=weeks_later) for name in ("board_time", "alight_time")}
        records.assign(**later).to_csv(folder / "records.csv", index=False)
        town.stops().to_csv(folder / "stops.csv", index=False)
        inputs = {"RECORDS": folder / "records.csv", "STOPS": folder / "stops.csv"}
        run("analyse", **inputs, SEGMENTS=1, SAMPLE_CARDS=0, OUTPUT=folder / "result")
        return folder / "result"

    records = town.town(workers=200, others=40)[0]
    return records, analysed(records), analysed


def totals_of(folder):
    return layer_of(folder / "comparison.gpkg", "totals").set_index("measure")


@pytest.mark.parametrize(("leaving", "reading"), [(3, "No clear change"), (30, "Down")])
def test_a_change_is_read_against_its_noise(run, town_result, tmp_path, leaving, reading):
    records, before, analysed = town_result
    after = analysed(records[~records.card_id.between("w", f"w{leaving - 1:03}")], 8)
    compare(run, before, after, tmp_path)
    assert list(totals_of(tmp_path).loc["Commuters", ["change", "reading"]]) == [-leaving, reading]
    assert ("no clear change" in (tmp_path / "comparison.html").read_text()) == (leaving == 3)
    with pytest.raises(QgsProcessingException, match="Swap the two"):
        compare(run, after, before, tmp_path)


@pytest.mark.parametrize("lacks", ["lines", "cards"])
def test_a_difference_in_coverage_is_no_change_in_riders(run, town_result, tmp_path, lacks):
    records, before, analysed = town_result
    lost = (
        records.route.isin([f"row {row}" for row in range(1, 7)]) if lacks == "lines" else records.card_id.str[-1] < "5"
    )
    facts = compare(run, before, analysed(records[~lost], 8), tmp_path)
    totals = totals_of(tmp_path)
    assert totals.at["Commuters", "after"] < 160
    assert list(totals.reading[["Commuters", "Commuters, like for like"]]) == ["Not comparable", "No clear change"]
    assert facts["changes"]["stopped_riding"] == 0
    assert layer_of(tmp_path / "private" / "comparison.gpkg", "zone_change").residents_change.fillna(0).abs().max() <= 2
