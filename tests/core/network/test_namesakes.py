"""Lines of one name: a bus and a metro, or the buses of two towns."""

import pytest
from feeds import MONDAY, PLACES, Leg, Study, Trip, crowd, feed_of, layer_of_lines

from commuter_patterns.core.model.networkfile import load_network, save_network
from commuter_patterns.core.network.editing.otherfeed import day_of_feeds
from commuter_patterns.core.network.placing import Placer
from commuter_patterns.core.network.traveltimes.day import on_date

# Both call at A and C. Only the metro calls at B, and only the bus at G and H.
METRO, BUS = Trip("m", "A B C", "07:05"), Trip("b", "A C G H", "07:02", minutes=1)
ROUTES = "route_id,route_short_name,route_type\nm,1,1\nb,1,3\n"


@pytest.fixture
def feed(job):
    return feed_of(job, [METRO, BUS], routes=ROUTES)


def test_a_leg_rides_the_line_of_its_mode_or_of_its_trip(job, feed):
    legs = [*crowd(3, "1", "B", "C", mode="subway"), Leg("1", "A", "C", mode="bus"), Leg("1", "A", "C", mode="subway")]
    study = Study(job, [*legs, Leg("1", "A", "C", trip=BUS.id)], [feed])
    assert study.rides()[3:] == ["1 (bus) A>C 07:02", "1 A>C 07:05", "1 (bus) A>C 07:02"]


def test_without_modes_a_leg_rides_the_line_that_stops_there(job, feed):
    study = Study(job, [*crowd(5, "1", "B", "C"), *crowd(2, "1", "G", "H"), Leg("1", "", "")], [feed])
    assert study.loads() == {"1 B>C": 5, "1 (bus) G>H": 2}


def test_the_line_that_most_legs_board_keeps_the_name(job, feed):
    study = Study(job, [*crowd(5, "1", "G", "H"), Leg("1", "A", "C")], [feed])
    assert study.loads() == {"1 A>C": 1, "1 G>H": 5}
    lines = study.network.lines
    assert dict(zip(lines.name, lines.is_rail, strict=True)) == {"1": False, "1 (metro)": True}


def test_a_bus_stop_nearer_to_the_gates_than_the_platform_takes_no_metro_rider(job):
    served = PLACES | {"K": (0.05, 0)}
    feed = feed_of(job, [METRO, Trip("b", "K C G")], places=served, routes=ROUTES)
    study = Study(job, [*crowd(5, "1", "B", "C"), Leg("1", "gate", "C")], [feed], places=PLACES | {"gate": (0.04, 0)})
    assert study.rides()[-1] == "1 A>C 07:05"


def test_a_kept_network_still_tells_them_apart(job, feed, tmp_path):
    study = Study(job, [*crowd(5, "1", "B", "C"), Leg("1", "G", "H")], [feed])
    save_network(tmp_path / "network", study.network)
    placer = Placer(network := load_network(tmp_path / "network"), study.dataset)
    assert network.lines.name[placer.requests(study.coded(study.rows)[1]).service[-2:]].tolist() == ["1", "1 (bus)"]


def test_another_town_s_line_of_that_number_stays_apart_and_a_variant_does_not(job):
    places = PLACES | {"X": (30, 0), "Y": (32, 0)}
    trips = [Trip("own", "A B C"), Trip("variant", "A C G"), Trip("far", "X Y")]
    routes = "route_id,route_short_name,route_type\nown,1,3\nvariant,1,3\nfar,1,3\n"
    study = Study(job, [Leg("1", "A", "B")], [feed_of(job, trips, places=places, routes=routes)])
    assert sorted(study.patterns()) == ["1 0: A B C", "1 0: A C G", "1 in feed 0: X Y"]


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ([METRO, BUS], [METRO, BUS], {"1": True, "1 (bus)": False}),
        ([METRO, BUS], [BUS], {"1 (bus)": False}),
        ([BUS], [METRO, BUS], {"1": False, "1 (metro)": True}),
    ],
)
def test_a_new_timetable_names_them_as_the_old_one_did(job, before, after, lines):
    study = Study(
        job, [Leg("1", "B", "C")] if METRO in before else [Leg("1", "G", "H")], [feed_of(job, before, routes=ROUTES)]
    )
    old = on_date(study.network, MONDAY, 4)
    new = day_of_feeds([feed_of(job, after, routes=ROUTES)], MONDAY, old, study.dataset, job).lines
    assert dict(zip(new.name, new.is_rail, strict=True)) == lines


# A bus runs from C to H, and a metro of its number from D to F.
BY_BUS = [*crowd(9, "1", "C", "G", mode="bus"), *crowd(9, "1", "G", "H", mode="bus")]
BY_METRO = [leg for ride in ("DE", "EF", "FD") for leg in crowd(5, "1", *ride, mode="metro")]
COURSES = ("1", [PLACES["C"], PLACES["H"]]), ("1", [PLACES["D"], PLACES["F"]])


@pytest.mark.parametrize("layer", [None, layer_of_lines(*COURSES)])
def test_without_a_timetable_each_mode_has_its_own_line(job, layer):
    study = Study(job, [*BY_BUS, *BY_METRO], layer=layer)
    lines = study.network.lines
    assert dict(zip(lines.name, lines.is_rail, strict=True)) == {"1": False, "1 (metro)": True}
    totals = study.table("line_loads").set_index("line")["boardings"]
    assert totals.to_dict() == {"1": 18, "1 (metro)": 15}


def test_legs_whose_own_line_is_unknown_are_not_put_on_its_namesake(job):
    places = PLACES | {"K": (6, 0.2), "L": (8, 0.2)}
    study = Study(job, [*BY_METRO, Leg("1", "K", "L", mode="bus")], places=places)
    assert study.loads() == {"1 D>E": 5, "1 E>F": 5, "1 F>E": 5, "1 E>D": 5}


def test_modes_that_share_their_stops_are_one_line(job):
    study = Study(job, [*BY_BUS, *crowd(5, "1", "C", "H", mode="express")])
    assert study.loads() == {"1 C>G": 14, "1 G>H": 14}


def test_a_leg_with_a_wrong_mode_does_not_take_a_drawn_line(job):
    stray = [*crowd(5, "1", "A", "C", mode="bus"), Leg("1", "H", "G", mode="metro")]
    study = Study(job, [*BY_BUS, *stray], layer=layer_of_lines(COURSES[0]))
    assert (study.network.lines.name.tolist(), study.network.lines.is_rail.tolist()) == (["1"], [False])
