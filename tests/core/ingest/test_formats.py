"""One city in each layout that agencies use, and format files with mistakes in them."""

import json

import numpy as np
import pandas as pd
import pytest
from cities import analyse_without_qgis, make_city

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.records.formats import load_format, ready_made
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    city = make_city(tmp_path_factory.mktemp("layouts"), 600, seed=77)
    return city, pd.read_csv(city / "records.csv", dtype=str)


def analysed(folder, city, files, layout, stops=None, **settings):
    paths = [folder / name for name in files]
    return analyse_without_qgis(paths, stops or city / "stops.csv", folder / "out", layout, segments=3, **settings)[1]


@pytest.fixture(scope="module")
def as_rides(small, tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("rides"), small[0], [small[0] / "records.csv"], None)


def taps_of(rides):
    ends = [
        rides.assign(time=rides[f"{end}_time"], stop=rides[f"{end}_stop"], enters=end == "board")[
            rides[f"{end}_stop"].notna()
        ]
        for end in ("board", "alight")
    ]
    taps = pd.concat(ends).sample(frac=1, random_state=0)
    return taps.assign(time=pd.to_datetime(taps["time"]))


def tides(taps, folder):
    columns = {
        "token_id": taps.card_id,
        "event_timestamp": taps.time.dt.strftime("%Y-%m-%dT%H:%M:%S") + "-02:00",
        "fare_action": np.where(taps.enters, "Enter", "Exit"),
        "stop_id": taps.stop,
        "pattern_id": taps.route + np.where(taps.time.dt.hour < 12, " out", " back"),
        "rider_category": taps.card_type.str.title(),
    }
    table = pd.DataFrame(columns)
    pd.concat([table, table[:50].assign(fare_action="Add")]).to_csv(folder / "fare_transactions.csv", index=False)
    trips = pd.DataFrame({"pattern_id": table.pattern_id, "route_id": taps.route}).drop_duplicates()
    trips.to_csv(folder / "trips_performed.csv", index_label="trip_id_performed")
    return ["fare_transactions.csv", "trips_performed.csv"], None


def shanghai(taps, folder):
    fare = np.where(taps.enters, "0.00", "3.00")
    discount = taps.card_type.map({"regular": "非优惠", "student": "学生", "senior": "老人"})
    columns = [
        taps.card_id,
        taps.time.dt.strftime("%Y-%m-%d"),
        taps.time.dt.strftime("%H:%M:%S"),
        taps.route + "号线" + taps.stop,
    ]
    table = pd.concat([*columns, taps["mode"], pd.Series(fare, taps.index), discount], axis=1)
    table.to_csv(folder / "s.csv", index=False, header=False, encoding="gb18030")
    line, station = {"column": 4, "pattern": "^(.+)号线"}, {"column": 4, "pattern": "号线(.+)"}
    return ["s.csv"], {
        "header": False,
        "encoding": "gb18030",
        "columns": {"card_id": 1, "time": [2, 3], "route": line, "stop": station, "mode": 5, "card_type": 7},
        "card_types": {"regular": "非优惠", "student": "学生", "senior": "老人"},
        "rows": [{"when": {"6": ["0", "0.00"]}, "is": "entry"}, {"is": "exit"}],
    }


def hangzhou(taps, folder):
    pay = taps.card_type.map({"regular": 0, "student": 1, "senior": 2})
    table = pd.DataFrame(
        {"time": taps.time, "lineID": taps.route, "stationID": taps.stop, "status": taps.enters.astype(int)}
    )
    table = table.assign(userID=taps.card_id, payType=pay)
    table = pd.concat([table, table[:30].assign(payType=3, userID="shared")])
    for date, day in table.groupby(table.time.dt.date):
        day.to_csv(folder / f"record_{date}.csv", index=False)
    return [path.name for path in folder.glob("record_*")], {
        "columns": {
            "card_id": "userID",
            "time": "time",
            "route": "lineID",
            "stop": "stationID",
            "card_type": "payType",
        },
        "card_types": {"regular": 0, "student": 1, "senior": 2},
        "rows": [{"when": {"payType": 3}, "is": "shared_card"}, {"when": {"status": 1}, "is": "entry"}, {"is": "exit"}],
    }


def melbourne(taps, folder):
    for enters, name in ((True, "ScanOn.txt.gz"), (False, "ScanOff.txt.gz")):
        columns = ["mode", "time", "card_id", "card_type", "route", "stop"]
        taps.loc[taps.enters == enters, columns].to_csv(folder / name, sep="|", index=False, header=False)
    return ["ScanOn.txt.gz", "ScanOff.txt.gz"], {
        "header": False,
        "columns": {"mode": 1, "time": 2, "card_id": 3, "card_type": 4, "route": 5, "stop": 6},
        "layouts": [{"files": "*ScanOn*", "rows": [{"is": "entry"}]}, {"files": "*ScanOff*", "rows": [{"is": "exit"}]}],
    }


@pytest.mark.slow
@pytest.mark.parametrize("write", [tides, shanghai, hangzhou, melbourne])
def test_taps_give_the_cards_that_rides_give(small, as_rides, tmp_path, write):
    city, rides = small
    cards = analysed(tmp_path, city, *write(taps_of(rides).reset_index(drop=True), tmp_path))
    # Where a file has no mode, a metro ride without an exit is taken to stay on its line, as the sample's all do.
    pd.testing.assert_frame_equal(cards, as_rides, check_exact=True)


@pytest.mark.slow
def test_beijing_with_two_layouts_and_stops_numbered_along_their_line(small, tmp_path):
    """The metro file has no line and the bus file no card type, so the rides are compared without them."""
    city, rides = small
    metro = rides["mode"] == "metro"
    rides = rides.assign(route=rides.route.mask(metro), card_type=None)
    for end in ("board_stop", "alight_stop"):
        rides[f"{end}_number"], rides[end] = rides[end], rides[end].where(metro, rides.route + ":" + rides[end])
        rides[f"{end[:-5]}_digits"] = rides[f"{end[:-5]}_time"].str.replace(r"\D", "", regex=True)
    rides.to_csv(tmp_path / "rides.csv", index=False)
    ends = ["board_digits", "board_stop_number", "alight_digits", "alight_stop_number"]
    names = ["CARD_SERIAL_NUMBER", "ENTRY_TIME", "TRIP_ORIGIN_LOCATION", "TXN_DATE_TIME", "DEVICE_LOCATION"]
    rides.loc[metro, ["card_id", *ends]].to_csv(tmp_path / "metro.csv", index=False, header=names)
    names = ["GRANT_CARD_CODE", "LINE_CODE", "UP_TIME", "ON_STATION", "DEAL_TIME", "OFF_STATION"]
    rides.loc[~metro, ["card_id", "route", *ends]].to_csv(tmp_path / "bus.csv", index=False, header=names)
    calls = pd.concat(
        pd.DataFrame({"line": rides.route, "stop_id": rides[number]}) for number in ends[1::2]
    ).drop_duplicates()
    calls.merge(pd.read_csv(city / "stops.csv", dtype=str)).to_csv(tmp_path / "stops.csv", index=False)
    stops = read_stop_table(tmp_path / "stops.csv", ["line", "stop_id"])

    (tmp_path / "standard").mkdir()
    expected = analysed(tmp_path / "standard", city, [tmp_path / "rides.csv"], None, stops)
    assert expected.commuter.sum() > 80
    pd.testing.assert_frame_equal(
        analysed(tmp_path, city, ["metro.csv", "bus.csv"], "beijing", stops), expected, check_exact=True
    )


def test_every_ready_made_format_loads():
    assert [name for name in ready_made() if load_format(name)] == ["beijing", "shenzhen", "sube", "tides"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('{"columns": {},}', "not JSON in UTF-8 at line 1"),
        ([], "must be an object"),
        ({"version": 2}, "newer"),
        ({"colums": {}}, 'Did you mean "columns"'),
        ({"columns": {"cardid": "x"}}, 'Did you mean "card_id"'),
        ({"columns": {"card_id": 1.5}}, "must be a text"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"delimiter": ";;"}, "one plain character"),
        ({"rows": [{"is": "enter"}]}, 'Did you mean "entry"'),
    ],
)
def test_a_mistake_in_a_format_file_is_named(tmp_path, document, message):
    (tmp_path / "f.json").write_text(document if isinstance(document, str) else json.dumps(document))
    with pytest.raises(InputError, match=message):
        load_format(str(tmp_path / "f.json"))
