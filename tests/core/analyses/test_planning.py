import numpy as np
import pandas as pd
import pytest
from cities import against_truth, analyse_without_qgis, make_city
from sklearn.metrics import f1_score
from tiny import HEADER, follow, ride, stops_text

DAYS = [day for day in range(14) if day % 7 < 5]


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """Six commute A to C with a transfer, and on Fridays stay home. Six ride line 1 once. One rides 9, five 8."""
    folder = tmp_path_factory.mktemp("street")
    legs = (("07:35", "A", "B", "1"), ("08:05", "B", "C", "2"), ("17:05", "C", "A", "3"))
    rows = [ride(day, *leg, card=f"c{card}") for card in range(6) for day in DAYS if day % 7 < 4 for leg in legs]
    rows += [ride(4 + 7 * (card % 2), "07:40", "A", "B", card=f"o{card}") for card in range(6)]
    rows += [ride(day, "12:05", "D", "B", "9", card="alone") for day in (0, 5)]
    rows += [ride(0, "14:05", "D", "C", "8", card=f"p{card}") for card in range(5)]
    (folder / "records.csv").write_text("\n".join([HEADER, *rows]))
    (folder / "stops.csv").write_text(stops_text())
    results, _ = analyse_without_qgis([folder / "records.csv"], folder / "stops.csv", folder, segments=1)
    return {name: table.rows for name, table in results.exact.tables.items()}, results.exact.summary


def test_ridership_by_hand(street):
    tables, facts = street
    assert (facts["ridership"]["working_day_legs"], facts["ridership"]["daily_boardings"]) == (
        6 * 8 * 3 + 6 + 1 + 5,
        15.6,
    )
    line = tables["line_ridership"].set_index(["route", "half_hour"])
    assert list(line.loc["1", "07:30"]) == [5.4, 0.6, 4.8]
    assert list(line.index.get_level_values("route")) == ["1", "2", "3", "8", "9"]
    assert tables["transfers"].to_numpy().tolist() == [["1", "2", "B", 4.8]]


def test_a_corridor_by_hand(street):
    [corridor] = street[0]["direct_services"].itertuples()
    direct = 6 * 1.3 / 25 * 60
    assert (corridor.minutes_now, corridor.minutes_direct) == pytest.approx((50, direct), abs=0.1)
    assert corridor.hours_saved == pytest.approx(4.8 * (50 - direct) / 60, abs=0.01)
    assert (corridor.busiest_half_hour, corridor.half_hour_riders, corridor.transfer_share) == ("07:30", 4.8, 1)
    assert (corridor.usual_routes, corridor.transfer_stop) == ("1 → 2", "B")


def test_attendance_and_rider_classes_by_hand(street):
    tables, _ = street
    assert list(tables["attendance"].attendance_share) == [1, 1, 1, 1, 0]
    assert tables["days_a_week"].set_index("days_a_week").cards.to_dict() == {1: 0, 2: 0, 3: 0, 4: 6, 5: 0}
    assert tables["rider_classes"][["cards", "share_of_cards"]].to_numpy().tolist() == [[6, 0.3333], [12, 0.6667]]


def test_a_week_of_leave_is_not_part_week_work():
    month = [day for day in range(28) if day % 7 < 5]
    plans = {"leave": month[:10], "three days": [day for day in month if day % 7 < 3]}
    rows = [
        ride(day, clock, *ends, card=card)
        for card, days in (plans | {"all": month}).items()
        for day in days
        for clock, ends in (("07:05", "AB"), ("17:05", "BA"))
    ]
    cards = follow(rows).cards.set_index("card_id")
    assert cards.loc[["leave", "three days"], ["workplace_days", "busiest_week"]].to_numpy().tolist() == [
        [10, 1],
        [12, 0.6],
    ]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """A sample city with two more flows: a slow one with a transfer, and a quick direct one with twice the riders."""
    city = make_city(tmp_path_factory.mktemp("planted"), 20_000, seed=7007)
    records = pd.read_csv(city / "records.csv", dtype=str)
    stops = pd.read_csv(city / "stops.csv", dtype=str).drop_duplicates("stop_name").set_index("stop_name").stop_id
    flows = {
        "slow": (15, [("Ferry 8", "Ferry 13", "S1", 0, 25), ("Ferry 13", "Mill 13", "S2", 40, 30)]),
        "quick": (30, [("Salt 7", "Salt 16", "Q", 0, 16)]),
    }
    rows = [
        (
            f"{name}{card}",
            "regular",
            "bus",
            route,
            day + pd.Timedelta(minutes=start),
            stops[origin],
            day + pd.Timedelta(minutes=start + minutes),
            stops[destination],
        )
        for name, (cards, legs) in flows.items()
        for card in range(cards)
        for day in pd.bdate_range("2025-05-02", "2025-06-02") + pd.Timedelta(hours=7, minutes=card)
        for origin, destination, route, start, minutes in legs
    ]
    pd.concat([records, pd.DataFrame(rows, columns=records.columns)]).to_csv(city / "records.csv", index=False)
    return city, analyse_without_qgis([city / "records.csv"], city / "stops.csv", city / "out", segments=6)[0]


def test_a_planted_slow_corridor_ranks_first(planted):
    first = planted[1].exact.tables["direct_services"].rows.iloc[0]
    assert (first.usual_routes, first.transfer_stop, first.busiest_half_hour) == ("S1 → S2", "Ferry 13", "07:00")


def test_part_week_finds_two_and_three_day_workers(planted):
    cards = against_truth(planted[0] / "out", planted[0])
    assert f1_score(cards.days_a_week.isin([2, 3]), cards.part_week.fillna(False).astype(bool)) >= 0.8


def test_exact_ridership_adds_up_to_the_working_days_legs(tmp_path):
    city = make_city(tmp_path, 800, seed=3)
    results, _ = analyse_without_qgis([city / "records.csv"], city / "stops.csv", city / "out", segments=2)
    records = (
        pd.read_csv(city / "records.csv", dtype=str, parse_dates=["board_time"])
        .dropna(subset=["card_id", "board_time"])
        .drop_duplicates()
    )
    day = (pd.to_datetime(records.board_time) - pd.Timedelta(hours=4)).dt.normalize()
    records = records[
        day.isin(pd.bdate_range("2025-05-02", "2025-06-02")) & (records.board_stop != records.alight_stop)
    ]
    legs = len(records) - 60  # The inspector's.
    assert results.exact.summary["ridership"]["working_day_legs"] == legs
    for name in ("ridership", "line_ridership", "stop_ridership"):
        rows = results.exact.tables[name].rows
        groups = rows.filter(regex="other_riders|segment_").to_numpy()
        assert np.round(rows.boardings * 22).sum() == np.round(groups * 22).sum() == legs
