"""Which trip each leg rode, by hand."""

from dataclasses import replace

import pytest
from feeds import PLACES, Leg, Study, Trip, both_ways, crowd, feed_of, imbalance

from commuter_patterns.core.base.job import Job
from commuter_patterns.core.model.legs import Inference
from commuter_patterns.core.network.matching import route_stops
from commuter_patterns.core.riders.arrivals import with_arrivals
from commuter_patterns.core.riders.exits import infer_alightings
from commuter_patterns.core.riders.services import Services, calls_in

TRANSFERS = "from_stop_id,to_stop_id,transfer_type,min_transfer_time\n"


@pytest.fixture(scope="module")
def buses(tmp_path_factory):
    """Line 1 has a branch, O is a loop, and X sets down only at D and picks up only at B."""
    trips = [*both_ways("1", "A B C D E"), Trip("1", "A B C G H", "07:20"), Trip("1", "A B C D E", "07:10")]
    trips += [Trip("O", "C D J G C", time) for time in ("07:00", "07:20")]
    trips += [Trip("X", "A B D F", no_boarding="D", no_alighting="B"), Trip("X", "A B D F", "07:30")]
    return [feed_of(Job(tmp_path_factory.mktemp("buses")), trips)]


def test_a_leg_rides_the_nearest_trip_that_calls_at_both_its_stops(job, buses):
    rides = {
        Leg("1", "B", "D", "07:07"): "1 B>D 07:05",
        Leg("1", "B", "D", "07:24"): "1 B>D 07:15",
        Leg("1", "B", "C", "07:24"): "1 B>C 07:25",
        Leg("1", "B", "H", "07:05"): "1 B>H 07:25",
        Leg("1", "D", "A", "07:50"): "1 D>A 08:05",
        Leg("1", "A", "B", "22:30"): "1 A>B ~22:30",
        Leg("1", "A", "F"): "",
        Leg("1", "A", ""): "",
        Leg("X", "B", "D", "07:05"): "X B>D 07:05",
        Leg("X", "A", "B", "07:00"): "X A>B 07:30",
        Leg("X", "D", "F", "07:10"): "X D>F 07:40",
        Leg("X", "F", "A"): "",
    }
    assert Study(job, list(rides), buses).rides() == list(rides.values())


def test_a_rider_stays_aboard_past_the_end_of_a_loop(job, buses):
    study = Study(job, [Leg("O", "J", "D", "07:10"), Leg("O", "G", "C", "07:15"), Leg("O", "C", "D")], buses)
    assert study.rides() == ["O J>C 07:10 + O C>D ~07:20", "O G>C 07:15", "O C>D 07:00"]
    assert study.loads() == {"O C>D": 2, "O J>G": 1, "O G>C": 2}
    assert study.loads("boardings") == {"O C>D": 1, "O J>G": 1, "O G>C": 1}
    assert study.loads("alightings") == {"O C>D": 2, "O G>C": 1}
    assert study.exact.summary["network"]["without_trip"] == 0


def test_legs_without_a_line_take_any_that_joins_their_stops(job, buses):
    study = Study(job, [Leg("", "A", "F", "07:31"), Leg("", "D", "J", "07:05"), Leg("", "H", "", "07:05")], buses)
    assert study.rides() == ["X A>F 07:30", "O D>J 07:05", ""]
    assert study.table("line_loads").set_index("line").boardings.to_dict() == {"O": 1, "X": 1}


def test_the_records_own_trip_comes_before_the_nearest(job, buses):
    rides = {
        Leg("1", "B", "D", "07:14", trip="1/ABCDE/07:00"): "1 B>D 07:05",
        Leg("1", "B", "C", "07:05", trip="1/ABCGH/07:20"): "1 B>C 07:25",
        Leg("", "A", "B", "07:00", trip="X/ABDF/07:30"): "X A>B 07:30",
        Leg("1", "B", "D", "07:14", trip="X/ABDF/07:00"): "1 B>D 07:15",
        Leg("1", "B", "D", "07:14", trip="1/ABCDE/15:00"): "1 B>D 07:15",
        Leg("1", "B", "D", "07:14", trip="1/EDCBA/07:00"): "1 B>D 07:15",
        Leg("1", "B", "D", "07:14"): "1 B>D 07:15",
    }
    assert Study(job, list(rides), buses).rides() == list(rides.values())


def test_the_records_words_for_directions_are_learned_and_steer_unknown_exits(job, buses):
    known = crowd(10, "1", "A", "E", direction="out") + crowd(10, "1", "E", "A", direction="in")
    study = Study(job, [*known, Leg("1", "B", "", "12:00", card="x", direction="in")], buses)
    assert study.network.fit.directions["1"] == {"out": 0, "in": 1}
    assert (study.loads()["1 B>A"], study.loads()["1 B>C"]) == (11, 10)


def test_directions_that_say_nothing_of_where_riders_go_are_not_used(job, buses):
    legs = [leg for word in "ab" for ends in ("AE", "EA") for leg in crowd(10, "1", *ends, direction=word)]
    study = Study(job, legs, buses)
    assert set(study.loads().values()) == {20}
    assert "directions do not agree" in study.notes


def test_inferred_exits_lie_downstream_and_take_their_time_from_the_trip(job, buses):
    """The second card next boards at a stop that its first line has already passed."""
    rows = [Leg("1", "A", "", "07:02"), Leg("1", "D", "", "17:06")]
    rows += [Leg("X", "B", "", "07:05", card="d"), Leg("1", "A", "", "12:00", card="d")]
    study = Study(job, rows, buses)
    legs = study.coded(rows)[1]
    dataset = replace(study.dataset, route_stops=route_stops(study.network, study.dataset))
    services = Services.of([calls_in(legs, dataset)], dataset, study.placer)
    found, timed = with_arrivals(infer_alightings(legs, services), study.placer)
    assert [[*study.dataset.stops.stop_id, "?"][stop] for stop in found.alight_stop] == ["D", "A", "?", "B"]
    assert found.inferred[:2].tolist() == [Inference.NEXT_BOARDING, Inference.FIRST_OF_DAY]
    assert (timed, (found.alight_time - found.board_time)[[0, 1, 3]].tolist()) == (3, [900, 900, 300])
    assert dataset.stops.stop_id[infer_alightings(legs, replace(services, placer=None)).alight_stop[2]] == "A"


def metro(job, legs, **options):
    """Lines M and N cross at station C, where each has its own platform. The slow line S joins A and H directly."""
    places = PLACES | {"C1": (4, 0.02, "C"), "C2": (4.02, 0, "C")}
    starts = [f"07:{minute:02}" for minute in range(0, 60, 4)]
    trips = [Trip(line, stops, time) for line, stops in (("M", "A B C1 D"), ("N", "C2 G H")) for time in starts]
    trips += [Trip("S", "A H", time, minutes=40) for time in starts]
    return Study(job, legs, [feed_of(job, trips, places=places, rail="M N S", **options)], places=places)


def test_behind_gates_a_leg_takes_the_quickest_path_and_the_next_trains(job):
    legs = [Leg("M", "A", "H", "07:00:30", mode="metro"), Leg("", "B", "C", "07:04:30", mode="metro")]
    study = metro(job, [*legs, Leg("M", "H", "A", mode="metro")])
    assert study.rides() == ["M A>C1 07:04 + N C2>H 07:16", "M B>C1 07:09", ""]
    assert study.placer.seconds_taken(study.placer.requests(study.coded(legs)[1])).tolist() == [1530, 570]
    assert study.loads("boardings") == {"M A>B": 1, "M B>C1": 1, "N C2>G": 1}
    assert imbalance(study.table("load_profiles")) == 0


def test_paths_do_not_depend_on_which_stations_were_asked_about_before(job):
    legs = [Leg("", "B", "C", "07:04:30", mode="metro"), Leg("M", "A", "H", "07:00:30", mode="metro")]
    study, expected = metro(job, legs), ["M B>C1 07:09", "M A>C1 07:04 + N C2>H 07:16"]
    assert [*study.rides(legs[0]), *study.rides(legs[1]), *study.rides()] == expected * 2


@pytest.mark.parametrize(
    ("transfer", "ride"),
    [
        ("C1,C2,2,420", "M A>C1 07:04 + N C2>H 07:24"),
        ("C,C,2,1800", "S A>H 07:04"),
        ("C,C,3,", "S A>H 07:04"),
        ("C2,C1,3,", "M A>C1 07:04 + N C2>H 07:16"),
    ],
)
def test_a_feed_s_transfers_time_or_forbid_a_change(job, transfer, ride):
    assert metro(job, [Leg("", "A", "H", "07:01", mode="metro")], transfers=TRANSFERS + transfer).rides() == [ride]


def test_a_stop_that_the_feed_knows_by_another_id_is_found_by_its_position(job, buses):
    places = {"near A": (0.1, 0.1), "near C": (4, 0.3), "off": (2, 1)}
    legs = [Leg("1", "near A", "near C"), Leg("1", "near A", "near C"), Leg("1", "off", "near C")]
    assert Study(job, legs, buses, places=places).rides() == ["1 A>C 07:00", "1 A>C 07:00", ""]
