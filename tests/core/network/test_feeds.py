"""Reading a feed, and choosing its trips for the records' days."""

import shutil

import numpy as np
import pytest
from feeds import CALENDAR, DAILY, MONDAY, PLACES, Leg, Study, Trip, both_ways, clock, feed_of, shapes_text, write_feed

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.model.network import TABLES
from commuter_patterns.core.model.networkfile import load_network, save_network
from commuter_patterns.core.network.feeds.files import feed_files

DATES = "service_id,date,exception_type\n"
FREQUENCIES = "trip_id,start_time,end_time,headway_secs\n"
ONE_TRIP = [Trip("1", "A B C", shape="s")]


def times_of(feed):
    network = feed.network
    return [" ".join(map(clock, own)) for own in np.split(network.times.departs, network.first_time[1:])]


def mornings(study):
    """The trip that a rider at 07:00 gets on each working day."""
    return [ride.split()[-1] for ride in study.rides(*(Leg("1", "A", "B", day=day) for day in range(study.days)))]


def test_each_day_has_the_trips_of_its_calendar_and_its_exceptions(job):
    trips = [Trip("1", "A B", f"07:0{at}", service=name) for at, name in enumerate(["early", "friday", "extra"])]
    calendar = CALENDAR + "early,1,1,1,1,0,0,0,20250101,20251231\nfriday,0,0,0,0,1,0,0,20250101,99991231\n"
    feed = feed_of(job, trips, calendar=calendar, calendar_dates=DATES + "early,20250304,2\nextra,20250304,1\n")
    study = Study(job, [Leg("1", "A", "B")], [feed], days=5)
    assert mornings(study) == ["07:00", "07:02", "07:00", "07:00", "07:01"]
    assert study.notes == ""


def test_a_feed_may_list_only_dates(job):
    feed = feed_of(job, ONE_TRIP, calendar=None, calendar_dates=DATES + "daily,20250303,1\ndaily,20250304,1\n")
    study = Study(job, [Leg("1", "A", "B")], [feed], days=2)
    assert (mornings(study), study.notes) == (["07:00", "07:00"], "")


@pytest.mark.parametrize("year", [2019, 2031])
def test_a_feed_of_other_dates_gives_a_like_weekday_and_says_so(job, year):
    trips = [Trip("1", "A B", f"07:0{at}", service=name) for at, name in enumerate(["early", "friday", "weekend"])]
    weeks = {"early": "1,1,1,1,0,0,0", "friday": "0,0,0,0,1,0,0", "weekend": "0,0,0,0,0,1,1"}
    calendar = CALENDAR + "".join(f"{name},{days},{year}0601,{year}0831\n" for name, days in weeks.items())
    study = Study(job, [Leg("1", "A", "B")], [feed_of(job, trips, calendar=calendar)], days=5)
    assert mornings(study) == ["07:00"] * 4 + ["07:01"]
    assert f"feed is for {year}-06-01 to {year}-08-31, and has no full timetable for 5 of the 5 working" in study.notes


def test_frequencies_become_trips_and_other_trips_stay(job):
    trips = [Trip("1", "A B", "00:00"), Trip("1", "B A", "12:00")]
    rows = f"{trips[0].id},07:00:00,07:30:00,900\n{trips[0].id},07:30:00,08:01:00,1800\n"
    assert sorted(times_of(feed_of(job, trips, frequencies=FREQUENCIES + rows))) == [
        *("07:00 07:05", "07:15 07:20", "07:30 07:35", "08:00 08:05", "12:00 12:05")
    ]


@pytest.mark.parametrize(
    ("spells", "starts"),
    [
        (["23:30:00,00:30:00"], ["23:30", "24:00"]),
        (["07:00:00,07:00:00"], ["07:00"]),
        (["07:00:00,08:00:00", "07:00:00,08:00:00", "07:30:00,08:30:00"], ["07:00", "07:30", "08:00"]),
    ],
    ids=["past midnight", "one departure", "overlapping"],
)
def test_each_departure_of_a_frequency_runs_once(job, spells, starts):
    trip = Trip("1", "A B", "12:00")
    rows = "".join(f"{trip.id},{spell},1800\n" for spell in spells)
    assert [times[:5] for times in times_of(feed_of(job, [trip], frequencies=FREQUENCIES + rows))] == starts


def on_demand(job, trips, *rows):
    """A feed whose stop times are these rows, of the trips with these ids."""
    header = "trip_id,stop_sequence,stop_id,location_id,arrival_time,departure_time,start_pickup_drop_off_window"
    listed = "route_id,service_id,trip_id\n" + "".join(f"1,daily,{trip}\n" for trip in trips)
    return feed_of(job, ONE_TRIP, trips=listed, stop_times="\n".join([header, *rows]))


def test_on_demand_trips_and_calls_are_left_out_however_many(job):
    fixed = ["t,1,A,,07:00:00,07:00:00,", "t,2,,zone,,,07:00:00", "t,3,B,,,,07:00:00", "t,4,C,,07:10:00,07:10:00,"]
    flexible = ["u,1,,zone,,,06:00:00", "u,2,,zone,,,06:00:00", "v,1,A,,,,06:00:00", "v,2,B,,,,06:00:00"]
    assert times_of(on_demand(job, "tuv", *fixed, *flexible)) == ["07:00 07:10"]
    assert list(map(str, job.notes)) == ["Trips in feed that run on demand: 2 of 3. They were left out."]
    with pytest.raises(InputError, match="All trips in feed run on demand"):
        on_demand(job, "uv", *flexible)


@pytest.mark.parametrize(
    ("rows", "seconds"),
    [
        (["2,300,,", "1,,,t"], [300]),
        (["2,300,,", "2,60,1,"], [300]),
        (["3,,,", "4,,,t", "5,,,"], [-1]),
        (["3,,,", "2,60,1,"], [60]),
        (["1,,1,"], [120]),
        (["2,900,,t"], []),
        (["2,99999999999,,"], [86_400]),
    ],
    ids=str,
)
def test_a_transfer_for_some_trips_or_lines_does_not_replace_the_station_s(job, rows, seconds):
    header = "from_stop_id,to_stop_id,transfer_type,min_transfer_time,from_route_id,from_trip_id\n"
    feed = feed_of(job, ONE_TRIP, transfers=header + "".join(f"B,B,{row}\n" for row in rows))
    assert feed.network.changes.seconds.tolist() == seconds


def test_only_pickup_type_1_closes_a_stop(job):
    def on_request(text):
        return text.replace("A,1,0,0", "A,1,2,0").replace("B,2,0,0", "B,2,3,1").replace("C,3,0,0", "C,3,0,3")

    calls = feed_of(job, ONE_TRIP, stop_times=on_request).network.calls
    assert (calls.boards.tolist(), calls.alights.tolist()) == ([True, True, False], [False, False, True])


def test_extended_route_types_tell_rail_from_road(job):
    rail, others = [0, 12, 109, 300, 401, 500, 600, 900, 1400], [3, 4, 11, 200, 714, 800, 1000, 1300]
    routes = "route_id,route_type\n1,3\n" + "".join(f"r{kind},{kind}\n" for kind in rail + others)
    lines = feed_of(job, ONE_TRIP, routes=routes).network.lines
    assert lines.name[lines.is_rail].tolist() == [f"r{kind}" for kind in rail]


def test_a_bus_with_a_metro_s_number_carries_nobody_behind_the_gates(job):
    routes = "route_id,route_short_name,route_type\nm,1,1\nb,1,3\n"
    feed = feed_of(job, [Trip("m", "A B C", "07:05"), Trip("b", "A C", "07:02", minutes=1)], routes=routes)
    study = Study(job, [Leg("", "A", "C", mode="metro")], [feed])
    assert (study.rides(), study.network.lines.name.tolist()) == (["1 A>C 07:05"], ["1", "1 (bus)"])


def test_a_trip_carries_riders_on_its_third_day(job):
    trips = [Trip("1", "A B C", "20:00 55:00 56:00", service="monday"), Trip("1", "A B C", "12:00")]
    calendar = DAILY + "monday,1,0,0,0,0,0,0,00010101,20251231\n"
    study = Study(job, [Leg("1", "B", "C", day=2)], [feed_of(job, trips, calendar=calendar)], days=3)
    assert study.rides() == ["1 B>C 07:00"]


def test_a_zip_of_several_feeds_is_refused(tmp_path):
    for name in ("bus", "rail"):
        write_feed(tmp_path / "feeds" / name, ONE_TRIP)
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "feeds")
    with pytest.raises(InputError, match=r"all\.zip holds 2 feeds"):
        feed_files(tmp_path / "all.zip")


def test_times_are_made_whole_whatever_the_order_of_rows(job):
    trips = [
        Trip("1", "A B E F", "07:00 - - 07:10"),
        Trip("2", "A B C", "23:50 24:00 25:10"),
        Trip("3", "A B C", "23:50 - 00:10"),
        Trip("4", "A B B C", "07:00 07:05 07:08 07:07"),
    ]
    feed = feed_of(job, trips, stop_times=lambda text: "\n".join([(rows := text.split())[0], *rows[:0:-1]]))
    assert times_of(feed) == ["07:00 07:02 07:08 07:10", "23:50 24:00 25:10", "23:50 24:00 24:10", "07:00 07:08 07:08"]


def test_trips_of_the_small_hours_carry_the_evening_before(job):
    """The records' Monday runs until 04:00 on Tuesday, whichever day the feed gives those trips."""
    trips = [Trip("1", "A B", "25:00", service="monday"), Trip("1", "A B", "02:00", service="tuesday")]
    trips += [Trip("1", "A B", "28:30", service="monday"), Trip("1", "A B", "12:00")]
    calendar = DAILY + "monday,1,0,0,0,0,0,0,20250101,20251231\ntuesday,0,1,0,0,0,0,0,20250101,20251231\n"
    legs = [Leg("1", "A", "B", time, day=1) for time in ("01:02", "02:02", "04:31")]
    study = Study(job, legs, [feed_of(job, trips, calendar=calendar)], days=2)
    assert study.rides() == ["1 A>B 25:00", "1 A>B 26:00", "1 A>B 04:30"]
    periods = study.table("link_loads").set_index("period")
    assert periods[["riders", "vehicles"]].loc[["early", "late", "day"]].to_numpy().tolist() == [
        *([0.5, 0.5], [1, 1], [1.5, 2.5])
    ]


def test_a_feed_without_directions_gets_them_from_the_way_that_trips_head(job):
    trips = [Trip("1", stops, direction="") for stops in ("A B C D", "C B A", "B C")]
    study = Study(job, [Leg("1", "A", "B")], [feed_of(job, trips)])
    assert study.patterns() == ["1 0: A B C D", "1 0: B C", "1 1: C B A"]


def test_links_follow_their_shape_and_are_straight_without_one(job):
    trips = [Trip("1", "A B C", shape="bend"), Trip("2", "A B C"), Trip("3", "A B C B A", shape="back")]
    trips += [Trip("4", "A B", shape="elsewhere")]
    shapes = shapes_text(
        bend=[(0, 0), (0, 1), (2, 1), (2, 0), (2, 0), (4, 0)],
        back=[(0, 0), (4, 0), (2, 0), (2, -1), (0, -1), (0, 0)],
        elsewhere=[(0, 9), (9, 9)],
    )
    study = Study(job, [Leg("1", "A", "C")], [feed_of(job, trips, shapes=shapes)])
    assert study.network.link_metres / 1000 == pytest.approx([4, 2, 2, 2, 2, 2, 2, 4, 2], abs=0.01)
    assert study.table("line_loads").passenger_km.tolist() == [6]


@pytest.mark.parametrize("unused", ["0", "9"])
def test_a_route_without_trips_is_no_line(job, unused):
    feed = feed_of(job, ONE_TRIP, routes=lambda text: f"{text}{unused},{unused},Closed,3\n")
    assert Study(job, [Leg("1", "A", "C")], [feed]).loads() == {"1 A>B": 1, "1 B>C": 1}


def test_several_feeds_keep_their_own_stops_calendars_and_lines(job):
    north = {"A": (4, 0), "B": (4, 4)}
    old = CALENDAR + "daily,1,1,1,1,1,1,1,20200101,20201231\n"
    feeds = [
        feed_of(job, [Trip("1", "A B C"), Trip("2", "E F")], "east"),
        feed_of(job, [Trip("2", "A B", "07:20")], "north", places=north, calendar=old),
    ]
    study = Study(job, [Leg("1", "A", "C"), Leg("2", "C", "H", "07:20")], feeds)
    assert study.rides() == ["1 A>C 07:00", "2 A>B 07:20"]
    assert study.network.lines.name.tolist() == ["1", "2", "2 in east"]
    assert "north is for 2020" in study.notes
    assert "east is for" not in study.notes


def test_the_odd_unusable_trip_is_left_out_with_a_note(job):
    trips = [*both_ways("1", "A B"), Trip("1", "A Z", "05:00"), Trip("1", "A B", "05:00 710:00")]
    assert len(feed_of(job, [*trips, Trip("1", "B A", "05:00", service="Daily")]).network.trips) == 29
    assert [str(note).split(": ")[1] for note in job.notes] == [
        *("1 of 31. They run on no day.", "1. They were left out.", "2 of 31. They were left out.")
    ]


def test_blank_lines_and_optional_files_without_rows_change_nothing(job):
    files = {
        "frequencies": FREQUENCIES.strip(),
        "shapes": shapes_text().strip(),
        "transfers": "",
        "calendar_dates": DATES,
    }
    files |= dict.fromkeys(("trips", "stop_times"), lambda text: text + "  \n,,,\n")
    assert (times_of(feed_of(job, ONE_TRIP, **files)), job.notes) == (["07:00 07:05 07:10"], [])


def test_a_feed_whose_every_day_is_cancelled_still_gives_loads_with_a_note(job):
    calendar = CALENDAR + "daily,1,0,0,0,0,0,0,20250303,20250303\n"
    feed = feed_of(job, ONE_TRIP, calendar=calendar, calendar_dates=DATES + "daily,20250303,2\n")
    study = Study(job, [Leg("1", "A", "B", "09:00")], [feed])
    assert study.loads() == {"1 A>B": 1}
    assert "100% of legs have no scheduled trip" in study.notes


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"trips": None}, "feed holds no trips.txt, so it is no whole GTFS feed"),
        ({"trips": lambda text: text.split()[0]}, "trips.txt in feed has no rows"),
        ({"routes": "route_id\n2\n"}, "trips.txt in feed names routes that routes.txt lacks"),
        ({"stop_times": lambda text: text.replace("stop_id", "halt")}, "lacks the column stop_id"),
        ({"stop_times": lambda text: text.replace("07:05:00", "0.295")}, "times that are not written like 25:10:00"),
        ({"stop_times": lambda text: text.replace("07:05:00", "7:05:00 PM")}, "times that are not written like"),
        ({"stop_times": lambda text: text[:-12]}, "may be cut off"),
        ({"stop_times": lambda text: "\n".join(text.split()[:2])}, "no usable times for 1 of the 1 trips"),
        ({"stop_times": lambda text: text.replace("1/", "2/")}, "names trips that trips.txt lacks"),
        ({"calendar": None}, "calendar.txt in feed is missing"),
        ({"calendar": DAILY.replace("20250101", "1/1/25")}, "not written like 20250131: 1/1/25"),
        ({"calendar": DAILY.replace("20250101", "20260101")}, "gives no trip a day on which it runs"),
        ({"calendar": CALENDAR + "daily,1,0,0,0,0,0,0,20250304,20250305"}, "gives no trip a day on which it runs"),
        ({"calendar": DAILY.replace("daily,1", "daily,yes")}, "calendar.txt in feed has a weekday that is not 0 or 1"),
        ({"calendar": DAILY.replace("20250101", "2025111")}, "not written like 20250131: 2025111"),
        ({"calendar": DAILY + "daily,1,0,0,0,0,0,0,20260101,20261231"}, "rows that disagree about the service daily"),
        ({"calendar_dates": DATES + "daily,20250303,1\ndaily,20250303,2"}, "the service daily on 20250303"),
        ({"frequencies": f"{FREQUENCIES}{ONE_TRIP[0].id},09:00:00,08:00:00,600"}, "end_time before its start_time"),
        ({"calendar_dates": DATES + "daily,20250303,added"}, "exception_type that is not 1 or 2: added"),
        ({"frequencies": f"{FREQUENCIES}{ONE_TRIP[0].id},07:00:00,08:00:00,0"}, "headway that is empty or unreadable"),
        (
            {"frequencies": f"{FREQUENCIES}{ONE_TRIP[0].id},07:00:00,08:00:00,1.800"},
            "headway that is empty or unreadable",
        ),
        (
            {"transfers": "from_stop_id,to_stop_id,transfer_type,min_transfer_time\nA,B,2,1.500"},
            "no plain number: 1.500",
        ),
        (
            {"shapes": "shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence\ns,27,45,\n"},
            "shape_pt_sequence that is empty",
        ),
    ],
)
def test_a_damaged_feed_is_refused_with_its_fault(job, files, message):
    with pytest.raises(InputError, match=message):
        Study(job, [Leg("1", "A", "B")], [feed_of(job, ONE_TRIP, **files)]).rides()


def test_another_city_s_feed_is_refused(job):
    far = {name: (east, north + 300) for name, (east, north) in PLACES.items()}
    with pytest.raises(
        InputError, match=r"feed is the timetable of another place: .* latitude 47\.\d\d, .* round 44\.9"
    ):
        Study(job, [Leg("1", "A", "B")], [feed_of(job, ONE_TRIP, places=far)]).rides()


@pytest.mark.parametrize(
    ("leg", "message"),
    [
        (Leg("X5", "A", "B"), "None of the records' 1 lines is in feed.* such as X5, and it has 1\\."),
        (Leg("1", "E", "F"), "runs where its riders board.* such as 1, and it has 1\\."),
        (Leg("", "E", "F"), "No leg boards at or near a stop of feed"),
        (Leg("M", "A", "B", mode="metro"), "feed has no rail line at the records' stations"),
    ],
)
def test_a_feed_that_matches_no_line_is_refused(job, leg, message):
    with pytest.raises(InputError, match=message):
        Study(job, [leg], [feed_of(job, ONE_TRIP)]).rides()


def test_lines_are_named_by_the_field_under_which_riders_board_on_them(job):
    """The ids are the other line's number, and the records write a leading zero."""
    routes = "route_id,route_short_name,route_type\n1,2,3\n2,1,3\n"
    feed = feed_of(job, [Trip("1", "A B"), Trip("2", "E F")], routes=routes)
    assert Study(job, [Leg("02", "A", "B"), Leg("01", "E", "F")], [feed]).rides() == ["02 A>B 07:00", "01 E>F 07:00"]
    assert job.guesses[0].arguments["taken_as"] == "route_short_name"


def test_a_kept_network_is_the_same_and_a_damaged_one_says_what_to_run(job, tmp_path):
    feed = feed_of(job, both_ways("M", "A B C"), rail="M", transfers="from_stop_id,to_stop_id,transfer_type\nA,B,0\n")
    network, path = Study(job, [Leg("M", "A", "C")], [feed]).network, tmp_path / "network.arrays"
    save_network(path, network)
    kept = load_network(path)
    for table in TABLES:
        for name, column in getattr(network, table).columns().items():
            np.testing.assert_array_equal(getattr(getattr(kept, table), name), column, strict=True)
    assert (kept.fit, kept.first_day, list(kept.shapes)) == (network.fit, MONDAY - 4, list(network.shapes))
    np.testing.assert_array_equal(kept.running, network.running)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r'is damaged\. Delete it, and run "Analyse commuters" again'):
        load_network(path)
