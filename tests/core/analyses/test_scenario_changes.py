"""How changes are typed, drawn and saved, and what they do to a timetable."""

import numpy as np
import pandas as pd
import pytest
import shapely
from feeds import MONDAY, Leg, Study, Trip, clock, feed_of
from whatif import course

from commuter_patterns.core.analyses.scenario import changes
from commuter_patterns.core.analyses.scenario.applying import route_of
from commuter_patterns.core.analyses.scenario.changes import Headway, NewLine, Removal, Scenario, Speed
from commuter_patterns.core.analyses.scenario.changesfile import load_scenario, save_scenario
from commuter_patterns.core.analyses.scenario.drawnlines import drawn_lines
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.ingest.layers import Features
from commuter_patterns.core.model.hours import Hours
from commuter_patterns.core.network.editing.service import with_headway
from commuter_patterns.core.network.traveltimes.day import first_departures, on_date
from commuter_patterns.core.riders.commuters import usual_departures


def day_of(job, trips):
    return on_date(Study(job, [Leg("1", "A", "B")], [feed_of(job, trips)]).network, MONDAY, 4)


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return day_of(Job(tmp_path_factory.mktemp("street")), [Trip("1", "A B C D E F")])


def test_typed_lists():
    assert changes.typed_removals(' 12; "7, night" @ 22-1 ') == (Removal("12"), Removal("7, night", "22-1"))
    assert changes.typed_headways("12=5, A 1 = 7.5 min @ 7-10 & 16-19") == (
        Headway("12", "", 5),
        Headway("A 1", "7-10 & 16-19", 7.5),
    )
    assert changes.typed_speeds("12=22 km/h, 14=-15%") == (Speed("12", kmh=22), Speed("14", percent=-15))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (changes.typed_headways, "12", '"12" in HEADWAYS cannot be read'),
        (changes.typed_headways, "12=7,5", '"5" in HEADWAYS cannot be read'),
        (changes.typed_headways, "12=600", "headway of line 12 is 600 minutes"),
        (changes.typed_speeds, "12=15%", "in SPEEDS cannot be read"),
        (changes.typed_speeds, "12=-100%", "from -75 to 500"),
        (changes.typed_removals, "12 @ 7pm-9pm", "24-hour clock"),
        (changes.typed_removals, "12 @ 7-7", "24-hour clock"),
    ],
)
def test_what_cannot_be_read_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_overlapping_hours_give_no_double_service():
    assert list(map(clock, Hours.parse("7-8, 7:30-8:30").departures(1800))) == ["07:00", "07:30", "08:00"]


def test_a_night_workers_first_journey_is_the_way_home():
    cards = {"first_departure": [420.4, 360], "last_departure": [1020.5, 1300], "night_worker": [False, True]}
    assert usual_departures(cards, 1).tolist() == [[420, 1300], [1021, 360]]
    assert usual_departures(cards, 3600)[1, 1] == 390


@pytest.mark.parametrize(
    ("corners", "stops", "expected"),
    [
        (["A", "D"], "vertices", "A D"),
        (["A", "D"], "all", "A B C D"),
        ([(0, 0.1), (3, 1), "C", (4.02, 0), "F"], "vertices", "A C F"),
        (["A", "D"], "D, B", "D B"),
    ],
)
def test_where_a_drawn_line_calls(street, corners, stops, expected):
    route = route_of(street, NewLine("New", course(*corners), stops=stops))
    assert " ".join(street.platforms.stop_id[route.stations]) == expected


@pytest.mark.parametrize(
    ("corners", "stops", "message"),
    [
        ([(0, 1), (2, 1)], "all", "New touches no stop.* 1,000 m from the nearest"),
        (["A", (1, 0)], "vertices", "touches only one stop"),
        (["A", "B"], "A, Z", 'the stop "Z", which the timetable lacks'),
        (["A", "B"], "A", "lists only one stop"),
    ],
)
def test_a_line_needs_two_stops(street, corners, stops, message):
    with pytest.raises(InputError, match=message):
        route_of(street, NewLine("New", course(*corners), stops=stops))


def layer(shape=None, **fields):
    shapes = np.array([shape or shapely.LineString(course("A", "B"))], object)
    return Features(
        "new.gpkg", pd.DataFrame({name: [value] for name, value in ({"fid": 1} | fields).items()}, dtype=object), shapes
    )


def test_a_layers_fields_replace_the_defaults():
    [line] = drawn_lines(
        layer(Name="Link", SPEED_KMH="22,5", headway=None, one_way=True), kmh=20, headway=8, hours="6-9"
    )
    assert line == NewLine("Link", course("A", "B"), 22.5, 8, "6-9", True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (layer(headway="often"), 'New line 1 in new.gpkg has "often" as its headway'),
        (layer(kmh=0), "speed of New line 1 is 0 km/h"),
        (layer(shapely.MultiLineString([course("A", "B"), course("D", "E")])), "not one unbroken line"),
        (layer(shapely.Point(27, 45)), "not one unbroken line"),
    ],
)
def test_a_faulty_feature_is_named(given, message):
    with pytest.raises(InputError, match=message):
        drawn_lines(given)


def test_a_new_headway_keeps_the_branches_the_break_and_the_last_trip(job):
    starts = [*range(360, 480, 10), 1020, 1030, 1045]
    day = day_of(job, [Trip("1", ("A B C D", "A B C G")[at % 2], clock(60 * own)) for at, own in enumerate(starts)])
    thinner = with_headway(day, np.arange(len(starts)), 20 * 60)
    assert (first_departures(thinner) // 60).tolist() == [360, 380, 400, 420, 440, 460, 470, 1020, 1040, 1045]
    assert np.bincount(thinner.trips.pattern[:6]).min() >= 2


def test_a_line_keeps_its_trips_at_its_own_headway(job):
    day = day_of(job, [Trip("1", ("A B C D", "A B C G")[at % 2], clock(25_200 + 600 * at)) for at in range(9)])
    same = with_headway(day, np.arange(9), 600)
    assert sorted(zip(first_departures(same), same.trips.pattern, strict=True)) == sorted(
        zip(first_departures(day), day.trips.pattern, strict=True)
    )


def test_a_saved_scenario_reads_back(tmp_path):
    line = NewLine('線 "1"', course("A", "B"), one_way=True)
    scenario = Scenario(
        "é", speeds=(Speed("1", percent=5),), headways=(Headway("2", "7-9", 4),), close_stops=("A",), new_lines=(line,)
    )
    save_scenario(tmp_path / "changes.json", scenario)
    assert load_scenario(tmp_path / "changes.json") == scenario


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"remove_line": []}', 'unknown entry "remove_line"'),
        ('{"close_stops": "A"}', "wrong kind"),
        ('{"close_stops": [7]}', "must be in quotes"),
        ('{"headways": [{"line": 12, "minutes": 5}]}', "wrong kind"),
        ('{"new_lines": [{"name": "N", "course": [[1, 2]]}]}', "no course of two points"),
        ('{"headways": [{"line": "1", "minutes": true}]}', '"minutes" is of the wrong kind, and must be a number'),
        ('{"headways": [{"minutes": 5}]}', 'a change lacks its "line"'),
        ('{"close_stops": ["A"], "close_stops": ["B"]}', '"close_stops" twice'),
        ('{"version": "1"}', '"version" is of the wrong kind'),
        pytest.param('{"headways": [{"line": "1", "minutes": 1%s}]}' % ("0" * 400), "is inf minutes", id="huge"),
        pytest.param("[" * 100_000, "no scenario file", id="deep"),
        ('{"version": 2}', "newer Commuter Patterns"),
        ('{"version": 2, "tables": {}}', "another kind of result"),
        ("[", "is no scenario file"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "changes.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load_scenario(tmp_path / "changes.json")
