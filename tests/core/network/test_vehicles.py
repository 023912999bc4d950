"""Stops for taps that have none: from vehicles' positions, from their stop visits, from trips and from coordinates."""

import numpy as np
import pandas as pd
import pytest
from cities import analyse_without_qgis
from feeds import Trip, lon_lat, stops_text, write_feed

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.ingest import positions as reading
from commuter_patterns.core.ingest.positions import PositionSource
from commuter_patterns.core.ingest.records.formats import load_format
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.network.choosing import FeedSource
from commuter_patterns.core.network.feeds.files import feed_files
from commuter_patterns.core.reuse import Source, import_on_timetable

# A street with uneven gaps. Eastbound stops are on its south side, and westbound ones 20 m north of them.
KM = (0, 0.7, 1.7, 2.2, 3.5, 4.3)
EAST, WEST = [f"E{at}" for at in range(6)], [f"W{at}" for at in range(5, -1, -1)]
PLACES = {f"{side}{at}": (km, north) for side, north in (("E", 0), ("W", 0.02)) for at, km in enumerate(KM)}
MIDNIGHT, DWELL, METRES_A_SECOND = pd.Timestamp("2025-03-03"), 20, 10


def at(seconds):
    return MIDNIGHT + pd.to_timedelta(np.asarray(seconds), "s")


def _visits():
    """One bus leaves eastwards on each hour from 07:00 to 18:00, and comes back on the half hour."""
    rows = []
    for hour in range(7, 19):
        for side, stops in enumerate((EAST, WEST)):
            for call, stop in enumerate(stops):
                metres = abs(PLACES[stop][0] - PLACES[stops[0]][0]) * 1000
                arrives = hour * 3600 + side * 1800 + call * DWELL + round(metres / METRES_A_SECOND)
                rows.append((f"run{hour}-{side}", side, stop, arrives, call < 5))
    return pd.DataFrame(rows, columns=["run", "side", "stop", "arrives", "boards"])


VISITS = _visits()
BOARDED = VISITS[VISITS.boards].reset_index(drop=True)
TRIPS = {
    run: Trip("1", " ".join(own.stop), " ".join(at(own.arrives).strftime("%H:%M:%S")), own.side.iloc[0])
    for run, own in VISITS.groupby("run")
}
TRUTH = BOARDED.stop.tolist()


def positions(vehicle="bus", north=None):
    """A report every ten seconds. With `north`, all are that many kilometres north of the eastbound stops."""
    times = np.column_stack([VISITS.arrives, VISITS.arrives + DWELL]).ravel()
    second = np.arange(times[0] - 60, times[-1] + 60, 10)
    east, side = (np.interp(second, times, np.repeat([PLACES[own][axis] for own in VISITS.stop], 2)) for axis in (0, 1))
    lon, lat = lon_lat(np.column_stack([east, side if north is None else 0 * side + north])).T
    run = VISITS.run.to_numpy()[
        np.searchsorted(VISITS.arrives + 300 * ~VISITS.boards, second).clip(max=len(VISITS) - 1)
    ]
    columns = {"vehicle_id": vehicle, "event_timestamp": at(second), "latitude": lat, "longitude": lon}
    return pd.DataFrame(columns | {"trip_id_performed": run})


def taps(vehicle="bus", fast=0):
    """One card at each call, ten seconds after the bus came, by a clock that is `fast` by so many seconds."""
    cards = [f"{vehicle}{number:03}" for number in BOARDED.index]
    return pd.DataFrame(
        {"card_id": cards, "route": "1", "board_time": at(BOARDED.arrives + 10 + fast), "vehicle": vehicle}
    )


def transactions(**columns):
    own = taps()
    tides = {"token_id": own.card_id, "event_timestamp": own.board_time, "service_date": "2025-03-03"}
    return pd.DataFrame(tides | {"fare_action": "Enter", "trip_id_performed": BOARDED.run} | columns)


def stop_visits(**columns):
    times = {"actual_arrival_time": at(VISITS.arrives), "actual_departure_time": at(VISITS.arrives + DWELL)}
    return pd.DataFrame({"trip_id_performed": VISITS.run, "stop_id": VISITS.stop, **times} | columns)


def write_trips_performed(folder):
    rows = [("2025-03-03", run, "1", trip.id) for run, trip in TRIPS.items()]
    columns = ["service_date", "trip_id_performed", "route_id", "trip_id_scheduled"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "trips_performed.csv", index=False)


@pytest.fixture
def locate(tmp_path):
    """Import some taps, and return their legs by card, with the notes and the facts."""
    feed = write_feed(tmp_path / "feed", list(TRIPS.values()), places=PLACES)
    (tmp_path / "stop-list.csv").write_text(stops_text(PLACES), encoding="utf-8")

    def locate(records, vehicles=None, layout="", timetable=True, partitions=0, threads=0):
        records.to_csv(tmp_path / "taps.csv", index=False)
        if vehicles is not None:
            vehicles.to_csv(tmp_path / "vehicles.csv", index=False)
        if layout:
            (tmp_path / "format.json").write_text(layout, encoding="utf-8")
        source = Source(
            [tmp_path / "taps.csv"],
            load_format(),
            read_stop_table(tmp_path / "stop-list.csv"),
            timetable=FeedSource([feed_files(feed)]) if timetable else None,
            positions=None
            if vehicles is None
            else PositionSource([tmp_path / "vehicles.csv"], layout and str(tmp_path / "format.json")),
        )
        (scratch := tmp_path / f"scratch{len(list(tmp_path.iterdir()))}").mkdir()
        job = Job(scratch, threads=threads)
        imported = import_on_timetable(source, Settings(), job, partitions=partitions)[0]
        parts, dataset = imported.parts.collect(job), imported.dataset
        stop, direction = (np.append(dataset.vocabulary(name), "?") for name in ("stop", "direction"))
        legs = pd.concat(
            pd.DataFrame(
                {
                    "stop": stop[own.board_stop],
                    "exit": stop[own.alight_stop],
                    "direction": direction[own.direction],
                    "second": own.board_time % 86_400,
                },
                cards.card_id[own.card],
            )
            for cards, own in parts
        ).sort_index()
        legs.attrs = {"notes": " ".join(map(str, job.notes)), "located": dataset.facts.get("located")}
        return legs

    return locate


def test_each_tap_gets_its_stop_and_direction_and_a_right_clock_is_left_alone(locate):
    legs = locate(taps(), positions())
    assert legs.stop.tolist() == TRUTH
    assert legs.direction.tolist() == BOARDED.side.astype(str).tolist()
    assert legs.second.tolist() == (BOARDED.arrives + 10).tolist()
    assert legs.attrs["located"] == {"taps_without_stop": 120, "stops_from_vehicles": 120}
    assert "clocks" not in legs.attrs["notes"]


def test_the_heading_chooses_the_side_of_the_street(locate):
    assert locate(taps(), positions(north=0.025)).stop.tolist() == TRUTH


@pytest.mark.parametrize("fast", [-240, 95])
def test_only_the_clock_that_is_off_is_corrected(locate, fast):
    legs = locate(pd.concat([taps("a"), taps("b", fast)]), pd.concat([positions("a"), positions("b")]))
    assert legs.stop.tolist() == TRUTH * 2
    off = legs.second.to_numpy().reshape(2, -1) - (BOARDED.arrives + 10).to_numpy()
    assert not off[0].any()
    assert np.abs(off[1]).max() <= DWELL / 2
    assert "The fare boxes of 1 of 2 vehicles" in legs.attrs["notes"]


def test_a_gap_in_the_positions_leaves_the_stop_unknown(locate):
    reports = positions()
    legs = locate(taps(), reports[~reports.event_timestamp.between(at(8.9 * 3600), at(9.9 * 3600))])
    assert legs.stop.tolist() == BOARDED.stop.mask(BOARDED.run.str.startswith("run9"), "?").tolist()
    assert "8.3% have no position at their time" in legs.attrs["notes"]


def test_a_recorded_stop_is_kept(locate):
    legs = locate(taps().assign(board_stop=["W3", *[""] * 119]), positions())
    assert legs.stop.tolist() == ["W3", *TRUTH[1:]]


def test_without_a_timetable_a_tap_gets_the_nearest_stop(locate):
    legs = locate(taps(), positions(), timetable=False)
    assert (legs.stop.tolist(), set(legs.direction)) == (TRUTH, {"?"})


def test_a_stop_visit_is_not_moved_to_a_busier_stop_across_the_street(locate):
    crowd = taps()[BOARDED.stop == "E2"]
    crowd = pd.concat(crowd.assign(card_id=f"x{copy}" + crowd.card_id) for copy in range(40))
    legs = locate(pd.concat([taps(), crowd]), stop_visits(vehicle_id="bus"), timetable=False)
    assert legs.stop.tolist()[:120] == TRUTH


def test_a_format_file_reads_other_columns_on_another_clock(locate):
    own = positions()
    own = pd.DataFrame(
        {
            "Unit": "fleet-bus",
            "When": own.event_timestamp - pd.Timedelta(hours=2),
            "Y": own.latitude,
            "X": own.longitude,
        }
    )
    layout = """{"utc": true, "time_zone": "Europe/Bucharest",
        "columns": {"vehicle": {"column": "Unit", "pattern": "-(.*)"}, "time": "When", "lat": "Y", "lon": "X"}}"""
    assert locate(taps(), own, layout).stop.tolist() == TRUTH


@pytest.mark.parametrize("columns", [{}, {"actual_arrival_time": ""}, {"actual_departure_time": ""}], ids=str)
def test_stop_visits_serve_as_positions(locate, columns):
    assert locate(taps(), stop_visits(vehicle_id="bus", **columns)).stop.tolist() == TRUTH


@pytest.mark.parametrize(
    ("column", "there", "elsewhere"),
    [("current_status", "Stopped at", "In transit to"), ("schedule_relationship", "", "Skipped")],
)
def test_a_stop_that_a_vehicle_is_heading_for_or_skips_is_not_its_position(locate, column, there, elsewhere):
    visits = stop_visits(vehicle_id="bus", **{column: there})
    others = visits.assign(stop_id=np.roll(VISITS.stop, -1), actual_departure_time=None, **{column: elsewhere})
    others["actual_arrival_time"] = at(VISITS.arrives + 10)
    legs = locate(taps(), pd.concat([visits, others]))
    assert (legs.stop.tolist(), legs.second.tolist()) == (TRUTH, (BOARDED.arrives + 10).tolist())


@pytest.mark.parametrize(
    ("records", "vehicles"),
    [
        (transactions(), positions()),
        (transactions(vehicle_id=""), positions()),
        (transactions(vehicle_id="NA"), positions()),
        (transactions(vehicle_id="bus"), positions().drop(columns="vehicle_id")),
        (transactions(vehicle_id="bus"), positions("")),
        (transactions(), stop_visits()),
    ],
)
def test_the_performed_trip_stands_for_a_vehicle_that_either_file_lacks(locate, tmp_path, records, vehicles):
    write_trips_performed(tmp_path)
    assert locate(records, vehicles).stop.tolist() == TRUTH


def test_a_trip_gives_the_last_stop_at_which_it_was_due(locate):
    own = taps().drop(columns="vehicle").assign(trip_id=[TRIPS[run].id for run in BOARDED.run])
    own.loc[0, "trip_id"] = "another"
    own.loc[1, "board_time"] += pd.Timedelta(hours=5)
    legs = locate(own)
    assert legs.stop.tolist() == ["?", "?", *TRUTH[2:]]
    assert "118 taps without a stop were put where their trip was due" in legs.attrs["notes"]


def test_a_performed_trip_gives_its_scheduled_trip_s_stops_up_to_an_exit_at_the_last(locate, tmp_path):
    write_trips_performed(tmp_path)
    ends = VISITS[~VISITS.boards].set_index("run").loc[BOARDED.run]
    exits = transactions(fare_action="Exit", event_timestamp=at(ends.arrives + 5))
    legs = locate(pd.concat([transactions(), exits]))
    assert legs.stop.tolist() == TRUTH
    assert legs.exit.tolist() == ends.stop.tolist()


def test_neither_partitions_nor_threads_nor_the_order_of_rows_matter(locate, monkeypatch):
    records = pd.concat([taps("a"), taps("b", 120), taps("c")])
    reports = pd.concat([positions(name) for name in "abc"])
    reports["latitude"] += np.random.default_rng(0).normal(0, 3e-4, len(reports))
    plain = locate(records, reports, partitions=1, threads=1)
    monkeypatch.setattr(reading, "BIN_ROWS", 2000)
    pd.testing.assert_frame_equal(locate(records[::-1], reports[::-1], partitions=5, threads=3), plain)


@pytest.mark.parametrize(
    ("records", "vehicles", "message"),
    [
        (taps(), positions("tram"), "none of the records' vehicles. It has ids such as tram, and they have bus"),
        (
            taps(),
            positions().assign(event_timestamp=lambda own: own.event_timestamp + pd.Timedelta(days=7)),
            "same clock",
        ),
        (taps(), positions(north=1), "120 have a position of their vehicle, and only 0 of those"),
        (taps(), positions().rename(columns={"latitude": "longitude", "longitude": "latitude"}), "not swapped"),
        (taps(), positions().drop(columns="event_timestamp"), "lacks the column time.*VEHICLES_FORMAT"),
        (
            taps(),
            stop_visits(vehicle_id="bus", stop_id="Z"),
            "144 of the 144 rows of VEHICLES have no readable time, or no",
        ),
        (
            taps(),
            positions().assign(event_timestamp=lambda own: own.event_timestamp.dt.strftime("%Y-%m-%dT%H:%M:%SZ")),
            "The times of VEHICLES are in UTC",
        ),
        (taps(), None, "give their positions as VEHICLES"),
        (taps().drop(columns="vehicle").assign(board_stop="E0"), positions(), "The records name no vehicle"),
    ],
)
def test_files_that_cannot_give_stops_are_refused_with_the_remedy(locate, records, vehicles, message):
    with pytest.raises(InputError, match=message):
        locate(records, vehicles)


def test_coordinates_move_to_their_line_s_stops_on_the_side_that_the_ride_shows(tmp_path):
    """All tap on the north side, where a stop of line 2 is nearer still."""
    places = PLACES | {"X": (0.7, 0.04), "Y": (0.7, 2)}
    feed = write_feed(tmp_path / "feed", [*TRIPS.values(), Trip("2", "X Y")], places=places)
    rows = [
        (f"c{card}", "1", at(seconds + card), *lon_lat((km, 0.04))[0])
        for card in range(6)
        for seconds, km in ((7 * 3600 + 95, 0.7), (17.5 * 3600 + 105, 3.5))
    ]
    pd.DataFrame(rows, columns=["card_id", "route", "board_time", "lon", "lat"]).to_csv(
        tmp_path / "taps.csv", index=False
    )
    results = analyse_without_qgis([tmp_path / "taps.csv"], None, tmp_path / "out", feeds=[feed])[0]
    links = results.exact.tables["load_profiles"].rows
    assert links.query("boardings > 0").from_stop.tolist() == ["E1", "W4"]
    assert links.query("alightings > 0").to_stop.tolist() == ["E4", "W1"]
    stops = results.exact.tables["stop_ridership"].rows
    assert not stops.stop_group.str.startswith("@").any()


def test_an_exit_at_the_terminus_is_not_put_at_the_first_stop_of_the_way_back(locate):
    ends = VISITS[~VISITS.boards].set_index("run").loc[BOARDED.run].reset_index()
    exits = transactions(fare_action="Exit", event_timestamp=at(ends.arrives + 5))
    legs = locate(pd.concat([transactions(), exits]).assign(vehicle_id="bus", route_id="1"), positions())
    assert legs.exit.tolist() == ends.stop.tolist()
