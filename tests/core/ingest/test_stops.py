import zipfile

import numpy as np
import pytest
from tiny import at, follow, ride

from commuter_patterns.core.base import datums, geodesy
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table

RIDE = [ride(0, "07:05", "A", "B")]


@pytest.mark.parametrize(
    "stops",
    [
        "stop_id,stop_name,stop_lat,stop_lon\nA,x,1.00,30\nB,y,1.03,30\n",
        "Stations of the city\n\nID;Latitude;Longitude\nA;1,00;30\nB;1,03;30\n;;\n",
        "id,name,y,x\n1,a,1.00,30\n2,B station,1.03,30\n",
        "id,lat,lng\nA,1.00,30\nA,1.00001,30\nB,1.03,30\nC,0,0\nD,,\n",
    ],
)
def test_a_stop_table_needs_no_preparing(stops):
    assert follow(RIDE, stops=stops).card.commute_km == pytest.approx(3.317, abs=0.002)


def test_an_id_at_two_distant_places_is_an_unknown_place():
    found = follow(RIDE, stops="id,lat,lon\nA,1,30\nB,1.03,30\nB,1.3,30\n")
    assert np.isnan(found.card.commute_km)
    assert any("several distant places" in note for note in found.notes)


def test_unmatched_stops_are_listed_with_rows_and_the_nearest_spelling():
    rows = [ride(day, "07:05", "Plaza Mayor", end) for day, end in enumerate(["Estacion Nrte", "Estacion Nrte", "12"])]
    found = follow(rows, stops="name,lat,lon\nPLAZA  MAYOR,1,30\nEstación Norte,1.03,30\n0012,1.06,30\n")
    assert found.unmatched.to_numpy().tolist() == [["Estacion Nrte", 2, "Estación Norte"], ["12", 1, "0012"]]


def test_stops_are_placed_by_the_records_own_coordinates():
    fixes = [("A", 1.0001), ("A", 1.0003), ("A", 1.5), ("B", 1.03)]
    found = follow(
        [f"c,{at(day, '07:05')},{stop},{lat},30" for day, (stop, lat) in enumerate(fixes)],
        "card_id,board_time,board_stop,lat,lon",
        stops=None,
    )
    assert found.dataset.stops.lat == pytest.approx([1.0002, 1.03])


def test_a_gtfs_feed_gives_stations(tmp_path):
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as feed:
        platforms = "A1,1,30,A\nA2,1.004,30,A\nA,1.002,30,\nA2 front,,,A2\nB,1.03,30,\nC,1.06,30,\n"
        feed.writestr("gtfs/stops.txt", "stop_id,stop_lat,stop_lon,parent_station\n" + platforms)
    rows = [ride(0, "07:05", "A1", "B"), ride(0, "17:05", "B", "A2 front"), ride(1, "07:05", "A1", "A2")]
    found = follow(rows, stops=read_stop_table(tmp_path / "feed.zip"))
    assert (found.ends(), found.reasons) == (["A>B", "B>A"], {"same_stop": 1})


@pytest.mark.parametrize(
    ("stops", "message"),
    [
        ("id,lat,lon\nA,116.4,39.9\n", "Swap it with lon"),
        ("id,x,y\nA,440000,4420000\n", "are not degrees"),
        ("id,name\nA,x\n", "no columns named latitude and longitude"),
        ("id,name,lat,lon\nA,North, Upper,1,30\n", "line 2: a row has more values"),
        (None, "Give a stop layer"),
    ],
)
def test_bad_stops(stops, message):
    with pytest.raises(InputError, match=message):
        follow(RIDE, stops=stops)


@pytest.mark.parametrize(
    ("datum", "shifted"), [("gcj02", (116.41024449916938, 39.91640428150164)), ("bd09", (116.41662724, 39.92269955))]
)
def test_chinese_datums(datum, shifted):
    """The point 116.404, 39.915 is the usual worked example for these."""
    found = datums.to_wgs84(*np.array([shifted]).T, datum)
    assert geodesy.metres_between(geodesy.positions(*found), geodesy.positions([116.404], [39.915])) < 0.5


@pytest.mark.parametrize(("listed", "ridden", "where"), [("7", "007", "stop-list.csv"), ("007", "7", "the records")])
def test_lost_zeros_are_refused_though_the_longer_ids_match(listed, ridden, where):
    with pytest.raises(InputError, match=f"in {where} match only with leading zeros"):
        follow([ride(0, "07:05", "100", ridden)], stops={"100": 0, listed: 3000})


def test_one_stray_row_is_not_taken_for_lost_zeros():
    rows = [ride(0, "07:05", "A", "B" if card else "07", card=card) for card in range(1000)]
    assert follow(rows).unmatched.stop.tolist() == ["07"]
