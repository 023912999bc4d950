"""What the inputs leave open is checked against what is physically plausible, and listed."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from town import MONDAY, WEEKDAYS, analysed, entries_of, guesses_of, notes_of, placed_commuters, stops, town

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.model.calendar import iso

TIMES = ("board_time", "alight_time")


def written(records, pattern, days=0):
    return records.assign(**{name: (records[name] + pd.Timedelta(days=days)).dt.strftime(pattern) for name in TIMES})


def by_number(records):
    """The records with stops numbered from 1, and those stops in another order, in which `stop_id` is the row."""
    table = stops().assign(stop_code=np.arange(1, len(stops()) + 1).astype(str))
    code = table.set_index("stop_id").stop_code
    records = records.assign(**{end: records[end].map(code) for end in ("board_stop", "alight_stop")})
    return records, table.sample(frac=1, random_state=0).assign(stop_id=np.arange(1, len(table) + 1))


@pytest.fixture(scope="module")
def true_km(offices, tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("true"), offices[0])[0].exact.summary["mean_commute_km"]


@pytest.mark.parametrize("exits", [True, False])
def test_a_row_number_is_not_taken_for_the_stop_id(offices, true_km, tmp_path, exits):
    records, table = by_number(offices[0])
    results, _ = analysed(tmp_path, records if exits else entries_of(records), table)
    assert results.exact.summary["mean_commute_km"] == true_km
    assert guesses_of(results)["The stop ids in stop-list.csv"] == "stop_code"


def test_a_row_number_with_no_rival_is_refused(offices, tmp_path):
    records, table = by_number(offices[0])
    table = table.assign(stop_lat=51 + 3 * (table.stop_lat - 51)).drop(columns="stop_code")
    with pytest.raises(InputError, match="only a row number"):
        analysed(tmp_path, records, table)


def test_on_a_few_stops_the_field_that_matches_more_wins_and_a_tie_is_asked_about(tmp_path):
    rows = [
        (f"c{card}", MONDAY + pd.Timedelta(days=day, hours=8.1), card % 2 + 1, card % 3 + 3)
        for card in range(12)
        for day in range(5)
    ]
    records = pd.DataFrame(rows, columns=["card_id", "board_time", "board_stop", "alight_stop"])
    table = stops()[:5].assign(stop_id=[1, 2, 3, 4, 9], stop_code=[3, 5, 1, 2, 4])
    assert guesses_of(analysed(tmp_path, records, table)[0])["The stop ids in stop-list.csv"] == "stop_code"
    with pytest.raises(InputError, match=r"stop_id and stop_code .* both match"):
        analysed(tmp_path, records, table.assign(stop_id=[1, 2, 3, 4, 5]))


@pytest.mark.parametrize(
    ("lat", "lon", "exits"), [(49.7668, -7.5571, True), (49.7668, -7.5571, False), (52.2, -1.0, True)]
)
def test_stops_that_no_ride_could_reach_are_unknown_places(offices, tmp_path, lat, lon, exits):
    records, places = offices
    table, lost = stops(), list(places.home_stop.value_counts().index[:2])
    table.loc[table.stop_id.isin(lost), ["stop_lat", "stop_lon"]] = lat, lon
    results, cards = analysed(tmp_path, records if exits else entries_of(records), table)
    assert cards.commute_km[places.index].max() < 7
    assert cards.commuter[places.index].all()
    assert f"no ride could reach them: 2, such as {', '.join(sorted(lost))}" in notes_of(results)


def test_a_far_station_that_trains_do_reach_stays(offices, tmp_path):
    records, places = offices
    table, far = stops(), places.home_stop.iloc[0]
    table.loc[table.stop_id == far, "stop_lat"] = 52.8
    long_ride = (records.board_stop == far) | (records.alight_stop == far)
    records = records.assign(alight_time=records.alight_time + pd.to_timedelta(long_ride * 80, "min"))
    assert analysed(tmp_path, records, table)[1].commute_km[places.index[0]] > 100


def test_a_filler_parent_station_moves_no_stop(offices, tmp_path):
    records, places = offices
    table = stops().assign(parent_station=np.where(stops().index % 4 == 1, "101", ""))
    results, cards = analysed(tmp_path, records, table)
    assert placed_commuters(cards, places) == 1
    assert "parent_station is over" in notes_of(results)


@pytest.mark.parametrize("named_by", ["route_id", "route_short_name"])
def test_lines_are_matched_to_the_feed_by_where_riders_board(offices, tmp_path, named_by):
    """Both columns hold the numbers 1 to 12."""
    table = stops()
    row = table.stop_id.str[:-2].astype(int)
    routes = pd.DataFrame(dict.fromkeys(("route_id", "route_short_name"), 13 - row.unique()) | {named_by: row.unique()})
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as feed:
        feed.writestr("stops.txt", table.to_csv(index=False))
        feed.writestr("routes.txt", routes.to_csv(index=False))
        feed.writestr("trips.txt", routes.assign(trip_id=routes[named_by], service_id="s").to_csv(index=False))
        feed.writestr("calendar_dates.txt", "service_id,date,exception_type\ns,20250303,1\n")
        times = table.assign(trip_id=row, stop_sequence=table.index, arrival_time="8:00:00", departure_time="8:00:00")
        feed.writestr("stop_times.txt", times.to_csv(index=False))
    records = offices[0].assign(route=offices[0].route.str[4:])
    results, _ = analysed(tmp_path, records, tmp_path / "feed.zip")
    links = results.exact.tables["load_profiles"].rows
    assert {line == stop[:-2] for line, stop in zip(links.line, links.from_stop, strict=True)} == {True}
    assert guesses_of(results)["The lines' names in the feed"] == named_by


@pytest.mark.parametrize("first_style", ["%d/%m/%Y %H:%M", "%Y-%m-%d %H:%M:%S"])
def test_each_file_has_its_own_order_of_day_and_month(offices, tmp_path, first_style):
    """From 17 March to 13 April, of which April is written month first and reads either way."""
    records = offices[0][offices[0].board_time < MONDAY + pd.Timedelta(days=27)]
    april = records.board_time >= MONDAY + pd.Timedelta(days=15)
    files = {"a.csv": written(records[~april], first_style, 14), "b.csv": written(records[april], "%m/%d/%Y %H:%M", 14)}
    results, _ = analysed(tmp_path, files)
    days = results.dataset.calendar.working_days
    assert (len(days), iso(days[0]), iso(days[-1])) == (20, "2025-03-17", "2025-04-11")
    assert guesses_of(results)["The times in b.csv"] == "%m/%d/%Y %H:%M"
    if "/" in first_style:
        with pytest.raises(InputError, match="day and month the other way round"):
            analysed(tmp_path, pd.concat(files.values()))


def test_mixed_offsets_ask_for_the_zone_and_summer_time_does_not(offices, tmp_path):
    records, places = offices
    local = {name: (records[name] + pd.Timedelta(days=14)).dt.tz_localize("Europe/Berlin") for name in TIMES}
    text = {name: times.map(pd.Timestamp.isoformat) for name, times in local.items()}
    expected = analysed(tmp_path, records.assign(**text))[1].first_departure[places.index]
    in_utc = records.card_id.str[-1].isin(list("789"))
    text = {
        name: text[name].mask(in_utc, local[name].dt.tz_convert("UTC").map(pd.Timestamp.isoformat)) for name in TIMES
    }
    with pytest.raises(InputError, match=r"different UTC offsets.*TIME_ZONE"):
        analysed(tmp_path, records.assign(**text))
    found = analysed(tmp_path, records.assign(**text), time_zone="Europe/Berlin")[1]
    assert found.first_departure[places.index].equals(expected)


def shifted(records, hours, where=True):
    return records.assign(
        **{name: pd.to_datetime(records[name]) + pd.to_timedelta(where * hours, "h") for name in TIMES}
    )


@pytest.mark.slow
@pytest.mark.parametrize(("hours", "zone"), [(3, "America/Argentina/Buenos_Aires"), (4, "America/La_Paz")])
def test_unmarked_utc_is_refused_west_of_greenwich_too(whole, tmp_path, hours, zone):
    city, records, commuters = whole
    for settings in ({}, {"time_zone": zone}):
        with pytest.raises(InputError, match=r"do not look local.*TIMES_IN_UTC"):
            analysed(tmp_path, shifted(records, hours), city / "stops.csv", **settings)
    results, _ = analysed(tmp_path, shifted(records, hours), city / "stops.csv", time_zone=zone, times_in_utc=True)
    assert results.exact.summary["commuters"] == commuters


def test_one_mode_in_utc_is_named_and_the_remedy_works(whole, tmp_path):
    city, records, commuters = whole
    records = shifted(records, 5, records["mode"] == "metro")
    with pytest.raises(InputError, match=r"On metro, .* UTC_MODES"):
        analysed(tmp_path, records, city / "stops.csv")
    results, _ = analysed(tmp_path, records, city / "stops.csv", time_zone="America/Bogota", utc_modes="Metro")
    assert results.exact.summary["commuters"] == commuters


def test_one_week_in_utc_is_named(whole, tmp_path):
    city, records, _ = whole
    records = shifted(records, -8, records.board_time.between("2025-05-19", "2025-05-26"))
    with pytest.raises(InputError, match="week of 2025-05-19"):
        analysed(tmp_path, records, city / "stops.csv")


@pytest.mark.parametrize(
    "rounding",
    [{"board_time": "h", "alight_time": "h"}, {"board_time": "15min", "alight_time": "15min"}, {"alight_time": "h"}],
)
def test_a_rounded_clock_gives_no_minutes(offices, tmp_path, rounding):
    records = offices[0].assign(**{name: offices[0][name].dt.floor(step) for name, step in rounding.items()})
    results, _ = analysed(tmp_path, records)
    assert (results.exact.summary["commuters"], results.exact.summary["mean_commute_minutes"]) == (120, None)
    assert results.exact.tables["direct_services"].rows.empty


@pytest.mark.parametrize("hours_back", [4, 0], ids=["service date", "calendar date"])
def test_a_ride_after_midnight_lands_on_its_own_day(tmp_path, hours_back):
    records = entries_of(town(lambda _: [(24 * day + 15.5, 8.8) for day in WEEKDAYS], workers=20)[0])
    date = (records.board_time - pd.Timedelta(hours=hours_back)).dt.date
    dated = records.assign(date=date, clock=records.board_time.dt.time).drop(columns="board_time")
    results, cards = analysed(tmp_path, dated, layout={"columns": {"board_time": ["date", "clock"]}})
    assert cards.n_trip.to_dict() == records.groupby("card_id").size().to_dict()
    assert ("service" in guesses_of(results)["The date of a ride after midnight"]) == bool(hours_back)


def test_where_both_datings_fit_the_run_asks(tmp_path):
    """Twelve hours lie between any two rides, whichever day the later one is on."""
    records = entries_of(town(lambda _: [(24 * day + 13, 11.3) for day in WEEKDAYS], workers=20)[0])
    date = (records.board_time - pd.Timedelta(hours=4)).dt.date
    dated = records.assign(date=date, clock=records.board_time.dt.time).drop(columns="board_time")
    layout = {"columns": {"board_time": ["date", "clock"]}}
    with pytest.raises(InputError, match="set SERVICE_DATES to yes"):
        analysed(tmp_path, dated, layout=layout)
    assert analysed(tmp_path, dated, layout=layout, service_dates="Yes")[1].n_trip.sum() == len(records)


def test_a_12_hour_clock_is_refused_whatever_the_zone(whole, tmp_path):
    city, records, _ = whole
    records = records.assign(**{name: pd.to_datetime(records[name]).dt.strftime("%Y-%m-%d %I:%M:%S") for name in TIMES})
    with pytest.raises(InputError, match="12-hour clock"):
        analysed(tmp_path, records, city / "stops.csv", time_zone="Europe/London")


def test_exits_on_another_clock_give_no_minutes(offices, tmp_path):
    results, cards = analysed(tmp_path, offices[0].assign(alight_time=offices[0].alight_time + pd.Timedelta(hours=1)))
    assert (cards.commute_minutes.count(), placed_commuters(cards, offices[1])) == (0, 1)
    assert "another clock" in notes_of(results)


def test_a_row_number_is_refused_with_entries_only_too(tmp_path):
    records, table = by_number(town(workers=300, changes=True)[0])
    with pytest.raises(InputError, match="only a row number"):
        analysed(tmp_path, entries_of(records), table.drop(columns="stop_code"))
