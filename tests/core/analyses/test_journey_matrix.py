"""All riders' journeys between zones, against a plain count of the records and against cases solved by hand."""

import numpy as np
import pandas as pd
import pytest
import shapely
from cities import everything_in
from town import analysed, notes_of, town

from commuter_patterns.core.analyses.places.zoning import PlaceInputs
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.periods import WHOLE_DAY

PAIR = ["origin_zone", "destination_zone"]
# Three bands of four rows of stops, from south to north.
BANDS = PlaceInputs(
    Features(
        "bands",
        pd.DataFrame({"zone_id": list("abc")}),
        np.array([shapely.box(-1.1, 51.395 + band * 0.04, -0.7, 51.435 + band * 0.04) for band in range(3)]),
    )
)


def band(stop):
    return ((stop.astype(int) // 100 - 1) // 4).map(dict(enumerate("abc")))


def sums(result, table="journey_matrix", by=PAIR, where=f"period == '{WHOLE_DAY}'"):
    rows = result.tables[table].rows
    rows = rows[rows.eval(where)] if where else rows
    return rows.groupby(by, observed=True).journeys.sum().to_dict()


@pytest.fixture(scope="module")
def records():
    table = town(workers=50, others=30)[0]
    return table.assign(mode=np.where(table.board_stop.astype(int) % 2, "bus", "tram"))


def test_the_matrix_is_a_plain_count_of_the_records(records, tmp_path):
    exact = analysed(tmp_path, records, places=BANDS)[0].exact
    day = (records.board_time - pd.Timedelta(hours=exact.summary["settings"]["day_start_hour"])).dt
    table = records.assign(origin_zone=band(records.board_stop), destination_zone=band(records.alight_stop))
    working = table[day.day_of_week < 5]

    def counted(rows, by=PAIR, days=20):
        return pytest.approx((rows.groupby(by).size() / days).to_dict(), abs=1e-5)

    assert sums(exact) == counted(working)
    assert sums(exact, where=f"period != '{WHOLE_DAY}'") == counted(working)
    assert sums(exact, "journey_matrix_by_mode", [*PAIR, "mode"], "") == counted(working, [*PAIR, "mode"])
    assert sums(exact, "journey_matrix_by_purpose", where="") == counted(working)
    assert sums(exact, "journey_matrix_weekend") == counted(table[day.day_of_week >= 5], days=8)
    workers = working[working.card_id.str.startswith("w")]
    to_work = workers[workers.board_time.dt.hour < 12]
    assert sums(exact, "journey_matrix_by_purpose", where="purpose == 'home_to_work'") == counted(to_work)


def test_with_exits_hidden_every_cut_adds_up_whatever_the_partitions(records, tmp_path):
    entries = records.drop(columns=["alight_time", "alight_stop"]).sample(frac=0.85, random_state=0)
    entries.loc[entries.index[:40], "board_stop"] = ""
    one, many = (analysed(tmp_path, entries, places=BANDS, partitions=own, threads=own)[0] for own in (1, 4))
    assert everything_in(one.exact) == everything_in(many.exact)
    assert everything_in(one.public) == everything_in(many.public)
    exact, facts = one.exact, one.exact.summary["journey_matrix"]
    assert min(facts.values()) > 0
    assert facts["from_known_places"] + facts["from_unknown_places"] == pytest.approx(
        exact.summary["working_day_journeys"] / 20, abs=0.02
    )
    assert sum(sums(exact).values()) == pytest.approx(facts["from_known_places"], abs=0.01)
    assert sums(exact, where=f"period != '{WHOLE_DAY}'") == pytest.approx(sums(exact), abs=1e-4)
    for cut in ("journey_matrix_by_mode", "journey_matrix_by_purpose"):
        assert sums(exact, cut, PAIR[0], "") == pytest.approx(sums(exact, by=PAIR[0]), abs=1e-4)
    stops = exact.tables["stop_ridership"].rows
    assert stops.alightings.sum() == pytest.approx(stops.boardings.sum(), rel=0.01)


def one_day(*crowds):
    """Each crowd is its size, an hour, and the two stops of its one ride."""
    rides = [(f"2025-03-03 {hour:02}", start, end) for size, hour, start, end in crowds for _ in range(size)]
    rows = [
        (f"c{at}", "1", f"{hour}:05", start, end and f"{hour}:25", end) for at, (hour, start, end) in enumerate(rides)
    ]
    return pd.DataFrame(rows, columns=["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop"])


def test_unknown_destinations_follow_their_period_then_their_origin_then_everybody(tmp_path):
    known = [(6, 8, "101", "501"), (2, 8, "101", "901"), (8, 17, "101", "901")]
    unknown = [(4, 8, "101", ""), (8, 12, "101", ""), (8, 8, "501", "")]
    results = analysed(tmp_path, one_day(*known, *unknown), places=BANDS, infer_exits=False)[0]
    assert sums(results.exact) == {("a", "b"): 6 + 3 + 3, ("a", "c"): 10 + 1 + 5, ("b", "b"): 3, ("b", "c"): 5}
    assert "The destination of 56% of journeys is unknown" in notes_of(results)
    stops = results.exact.tables["stop_ridership"].rows.set_index("stop_group")
    assert stops.alightings.to_dict() == {"101": 0, "501": 36 * 6 / 16, "901": 36 * 10 / 16}


def test_a_journey_with_a_change_is_one_journey_of_several_modes(tmp_path):
    first = one_day((6, 8, "101", "501")).assign(mode="bus")
    times = {"board_time": "2025-03-03 08:30", "alight_time": "2025-03-03 08:50"}
    second = one_day((6, 8, "501", "901")).assign(mode="tram", route="2", **times)
    exact = analysed(tmp_path, pd.concat([first, second]), places=BANDS)[0].exact
    assert sums(exact, "journey_matrix_by_mode", [*PAIR, "mode"], "") == {("a", "c", "several"): 6}


def test_nothing_public_rests_on_fewer_than_five_cards(tmp_path):
    """Four cards go to c, and sharing out the unknown ends makes many more journeys of them."""
    table = one_day((20, 8, "101", "501"), (4, 8, "101", "901"), (48, 8, "101", "")).assign(mode="bus")
    results = analysed(tmp_path, table, places=BANDS, infer_exits=False, sample_percent=10)[0]
    public = results.public
    assert sums(results.exact)["a", "c"] == 12
    for name in ("journey_matrix", "journey_matrix_by_mode"):
        assert set(public.tables[name].rows.destination_zone) == {"b"}
    assert public.tables["journey_flows"].rows.destination_name.tolist() == ["b"]
    zones = public.tables["journey_zones"].rows.set_index("zone_id")
    assert zones.loc["c", ["destinations", "all_destinations", "destinations_km2"]].isna().all()
    assert set(public.tables["stop_ridership"].rows.stop_group) == {"101", "501"}
