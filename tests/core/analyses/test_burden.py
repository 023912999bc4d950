"""The way to work by zone and by fifth, in towns where it is known."""

import numpy as np
import pandas as pd
import pytest
import shapely
import stations
import town

from commuter_patterns.core.analyses.burden import Burden
from commuter_patterns.core.analyses.equity import Equity
from commuter_patterns.core.analyses.places.census import CensusFields, Measure, fifths_by, measures_in
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.fifths import FIFTH_NAMES, load_fifths

STOPS = pd.DataFrame({"stop_lon": 9 + 0.03 * np.arange(22), "stop_lat": 50.0})
HOMES = np.array([2, 6, 10, 14, 20])


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """Forty live at each of five stops, the poorest farthest out, and three at the very end. All work at the first."""
    home, folder = np.append(np.repeat(HOMES, 40), [21] * 3), tmp_path_factory.mktemp("burden")
    riders = pd.DataFrame({"home": home, "work": 0, "start": np.arange(len(home)) % 2, "line": "1"})
    income = [*range(3000, 900, -100), -999]
    return *stations.analysed(folder, STOPS, riders, zone_fields={"income": income}), folder / "out"


def test_each_zone_has_its_minutes_speed_and_long_shares_and_the_large_ones_a_rank(analysed):
    outcome, cards, _ = analysed
    rows = outcome.exact.tables["burden"].rows.set_index("zone_id").loc[[f"z{home}" for home in (*HOMES, 21)]]
    assert rows.minutes.tolist() == [10, 22, 34, 46, 64, 67]
    assert rows.share_over_45.tolist() == [0, 0, 0, 1, 1, 1]
    assert rows.over_60.tolist() == [0, 0, 0, 0, 40, 3]
    assert rows.kmh.tolist() == pytest.approx(2.151 * np.append(HOMES, 21) / rows.minutes * 60, abs=0.1)
    assert rows["rank"].tolist() == [5, 4, 3, 2, 1, pd.NA]
    assert sorted(set(cards.minutes_to_work)) == rows.minutes.tolist()
    assert Burden.findings(outcome.exact)[0].startswith(
        "41% of commuters ride for over 45 minutes to get to work. Commuters who live round z20 have the longest"
    )
    assert outcome.public.tables["burden"].rows.set_index("zone_id").loc["z21"][1:].isna().all()


def test_fifths_follow_the_commuters_and_a_code_for_no_data_is_no_income(analysed):
    outcome, _, folder = analysed
    table = outcome.exact.tables["equity"]
    assert table.rows.fifth.tolist() == [*FIFTH_NAMES, "No value"]
    assert table.rows.commuters.tolist() == [40] * 5 + [3]
    assert table.rows.minutes.tolist() == [64, 46, 34, 22, 10, 67]
    assert "not the people" in table.note
    assert (
        "lowest in income ride 64 minutes to work, and those from the highest 10" in Equity.findings(outcome.exact)[0]
    )
    assert "No value" not in set(outcome.public.tables["equity"].rows.fifth)
    fifth = pd.Series(load_fifths(folder)["income"][:-1], outcome.dataset.stops.stop_id)
    assert fifth[["s20", "s2", "s21"]].tolist() == [0, 4, -1]


def test_changes_are_counted_and_times_are_not_made_up(tmp_path):
    records = town.town(changes=True)[0]
    timed, untimed = (town.analysed(tmp_path, own)[0].exact for own in (records, town.entries_of(records)))
    assert timed.summary["burden"]["changes"] == 1
    assert untimed.summary["burden"]["minutes"] is None
    assert [theme.field for theme in Burden.maps(untimed)] == ["changes"]


def test_areas_of_one_value_stay_in_one_fifth():
    measure = Measure(np.array([5, 1, 5, 9, np.nan]), np.arange(5))
    fifths = fifths_by(measure, np.repeat([0, 1, 2, 3, 4, -1], [30, 20, 30, 20, 50, 50]))
    assert fifths.of_stop.tolist() == [2, 0, 2, 4, -1]


def test_census_points_serve_the_nearest_stops_and_an_index_keeps_its_negative_values(analysed, job):
    stops = analysed[0].dataset.stops
    layer = Features(
        "census", pd.DataFrame({"Score": ["-1.5", "2"], "same": 1}), shapely.points([9.001, 9.031], 50.004)
    )
    measure = measures_in([CensusFields(layer, ["score"], "CENSUS_FIELDS")], stops, job)["Score"]
    assert measure.values.tolist() == [-1.5, 2]
    assert dict(
        zip(stops.stop_id[measure.area_of_stop >= 0], measure.area_of_stop[measure.area_of_stop >= 0], strict=True)
    ) == {"s0": 0, "s1": 1}
    elsewhere = Features("census", layer.fields, shapely.points([11, 12], 50))
    for own, field, message in (
        (layer, "same", "does not differ"),
        (layer, "cars", "no field cars"),
        (elsewhere, "score", "No stop"),
    ):
        with pytest.raises(InputError, match=message):
            measures_in([CensusFields(own, [field], "CENSUS_FIELDS")], stops, job)
