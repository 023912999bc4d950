"""TIDES, GTFS and census tables as their specifications have them."""

import pandas as pd
import pytest
from town import analysed, notes_of, placed_commuters, stops

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.layers import Features


def transactions(records):
    columns = {"token_id": records.card_id, "event_timestamp": records.board_time, "stop_id": records.board_stop}
    # A trip's id is unique only within its day.
    trip = records.route.str[4:].astype(int) + records.board_time.dt.day
    columns |= {"service_date": records.board_time.dt.date, "trip_id_performed": trip, "fare_action": "Enter"}
    return pd.DataFrame(columns | {"pattern_id": records.route + records.board_time.dt.strftime(" %p")})


@pytest.mark.parametrize("absent", [[], ["pattern_id"]])
def test_the_line_comes_from_trips_performed(offices, tmp_path, absent):
    table = transactions(offices[0])
    trips = table[["service_date", "trip_id_performed", "pattern_id"]].assign(route_id=offices[0].route)
    trips.drop_duplicates().drop(columns=absent).to_csv(tmp_path / "trips_performed.csv", index=False)
    results, _ = analysed(tmp_path, {"fare_transactions.csv": table})
    assert results.dataset.routes == sorted(offices[0].route.unique())


@pytest.mark.parametrize("missing", ["", "NA"])
def test_an_added_trip_has_its_line_without_a_pattern(offices, tmp_path, missing):
    table, route = transactions(offices[0]), offices[0].route
    table.loc[route == route.iloc[-1], "pattern_id"] = missing
    trips = table[["service_date", "trip_id_performed", "pattern_id"]].assign(route_id=route).drop_duplicates()
    deadhead = trips[:1].assign(trip_id_performed=999, route_id=missing)
    pd.concat([trips, deadhead]).to_csv(tmp_path / "trips_performed.csv", index=False)
    results, _ = analysed(tmp_path, {"fare_transactions.csv": table})
    assert results.dataset.routes == sorted(route.unique())


def test_trips_performed_need_not_name_lines(offices, tmp_path):
    table = transactions(offices[0])
    table[["service_date", "trip_id_performed"]].drop_duplicates().to_csv(tmp_path / "trips_performed.csv", index=False)
    results, _ = analysed(tmp_path, {"fare_transactions.csv": table})
    assert "their lines are unknown" in notes_of(results)


def test_trips_whose_dates_are_written_otherwise_are_refused(offices, tmp_path):
    table = transactions(offices[0])
    trips = table[["trip_id_performed"]].assign(service_date=offices[0].board_time.dt.strftime("%d/%m/%Y"))
    trips.assign(route_id=offices[0].route).to_csv(tmp_path / "trips_performed.csv", index=False)
    with pytest.raises(InputError, match=r"lacks the trips of 100%.*written alike"):
        analysed(tmp_path, {"fare_transactions.csv": table})


def test_a_pattern_is_never_taken_for_a_line(offices, tmp_path):
    results, cards = analysed(tmp_path, transactions(offices[0]))
    assert (results.dataset.routes, placed_commuters(cards, offices[1])) == ([], 1)
    assert "trips_performed.csv" in notes_of(results)


def test_transactions_without_stops_give_commuters_without_places(offices, tmp_path):
    table = transactions(offices[0]).drop(columns="stop_id").assign(route_id=offices[0].route)
    _, cards = analysed(tmp_path, table)
    assert list(cards.index[cards.commuter.fillna(False).astype(bool)]) == list(offices[1].index)
    assert cards.home_stop.isna().all()


def test_nodes_and_boarding_areas_need_no_position(offices, tmp_path):
    inner = pd.DataFrame({"stop_id": ["node", "area"], "location_type": ["3", "4"], "parent_station": "101"})
    records = offices[0].replace({"board_stop": {"101": "area"}})
    results, cards = analysed(tmp_path, records, pd.concat([stops(), inner]))
    assert ("position" in notes_of(results), placed_commuters(cards, offices[1])) == (False, 1)


def test_a_census_s_highest_and_lowest_classes_count_as_their_bounds():
    fields = pd.DataFrame({"income": ["250,000+", "2,500-", "61250", "-", None]})
    values = Features("tracts.csv", fields, None).amounts("income", "EQUITY_FIELDS")
    assert pd.Series(values).fillna(0).tolist() == [250_000, 2500, 61_250, 0, 0]
