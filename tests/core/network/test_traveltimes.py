"""Travel times against cases solved by hand, and against a plain router on random timetables."""

import numpy as np
import pytest
from feeds import MONDAY, PLACES, Leg, Study, Trip, feed_of, seconds
from hypothesis import given, settings
from hypothesis import strategies as st
from routing import NO_WAY, Router, random_day

from commuter_patterns.core.base.job import Job
from commuter_patterns.core.network.editing.service import without_trips
from commuter_patterns.core.network.traveltimes import sweep
from commuter_patterns.core.network.traveltimes.day import line_of_trip, on_date, typical_date
from commuter_patterns.core.network.traveltimes.matrix import Matrix
from commuter_patterns.core.network.traveltimes.pairs import Asked, Variants, travel_times

# K is a walk of five minutes from C, and L is 600 m from it.
TOWN = PLACES | {"K": (4, 0.3), "L": (4, -0.6)}
DATES = "service_id,date,exception_type\n"
TRANSFERS = "from_stop_id,to_stop_id,transfer_type,min_transfer_time\n"


def network_of(job, trips, places=TOWN, days=1, **files):
    feed = feed_of(job, trips, places=places, **files)
    return Study(job, [Leg(trips[0].route, *trips[0].stops.split()[:2])], [feed], places=places, days=days).network


def by_start(day, points, minute, job):
    """The minutes by starting minute, origin and destination."""
    blocks = Matrix(day, points, minute, job).by_blocks(points, lambda times: times)
    return np.where((times := np.concatenate(blocks, axis=2)) > 180, NO_WAY, times)


def minutes(job, trips, origin, destination, start, **files):
    day = on_date(network_of(job, trips, **files), MONDAY, 4)
    points = day.points[[list(day.platforms.stop_id).index(stop) for stop in (origin, destination)]]
    found = by_start(day, points, seconds(start) // 60 + 30, job)[0, 0, 1]
    assert [found] == Router(day).minutes(points[0], points[1:], seconds(start) // 60)
    return found


FEEDER = Trip("1", "A B C", "07:00")


@pytest.mark.parametrize(
    ("leaves", "transfers", "expected"),
    [
        ("07:12", None, 22),
        ("07:11", None, 50),
        ("07:10", "C,C,1,", 20),
        ("07:12", "C,C,2,180", 50),
        ("07:12", "C,C,3,", NO_WAY),
    ],
    ids=["made", "missed", "timed by the feed", "too short for the feed", "forbidden"],
)
def test_a_connection(job, leaves, transfers, expected):
    trips = [FEEDER, Trip("2", "C G H", leaves), Trip("2", "C G H", "07:40")]
    assert minutes(job, trips, "A", "H", "07:00", transfers=transfers and TRANSFERS + transfers) == expected


def test_an_express_that_leaves_later_overtakes(job):
    trips = [Trip("1", "A B C D E F", "07:00"), Trip("X", "A F", "07:08", minutes=9)]
    assert [minutes(job, trips, "A", end, "07:00") for end in "CF"] == [10, 17]


def test_a_rider_changes_to_an_express_that_overtakes_on_the_way(job):
    trips = [Trip("1", "A B C D E F", "07:00"), Trip("X", "B F", "07:08", minutes=9)]
    assert minutes(job, trips, "A", "F", "07:00") == 17


def test_a_loop_is_ridden_round_and_on_with_the_next_trip(job):
    trips = [Trip("1", "C D J G C", start) for start in ("07:00", "07:30")]
    assert minutes(job, trips, "D", "C", "07:00") == 20
    assert minutes(job, trips, "G", "D", "07:00") == 35


@pytest.mark.parametrize(
    ("stop", "leaves", "expected"), [("K", "07:15", 20), ("K", "07:14", 45), ("L", "07:25", NO_WAY)]
)
def test_a_walk_between_lines_takes_its_time_and_has_a_limit(job, stop, leaves, expected):
    trips = [FEEDER, Trip("2", f"{stop} H", leaves), Trip("2", f"{stop} H", "07:40")]
    assert minutes(job, trips, "A", "H", "07:00") == expected


def test_a_change_that_the_feed_lists_without_a_time_still_takes_the_walk(job):
    trips = [FEEDER, Trip("2", "K H", "07:13"), Trip("2", "K H", "07:40")]
    assert minutes(job, trips, "A", "H", "07:00", transfers=TRANSFERS + "C,K,0,") == 45


def test_walks_at_either_end_and_all_the_way(job):
    trips = [FEEDER, Trip("2", "C D", "07:20")]
    assert minutes(job, trips, "A", "K", "06:58") == 17
    assert [minutes(job, trips, "K", "D", start) for start in ("07:15", "07:16")] == [10, NO_WAY]
    assert minutes(job, trips, "K", "C", "12:00") == 5


@pytest.mark.parametrize("written", ["24:10", "00:10"])
def test_a_journey_runs_on_over_midnight(job, written):
    assert minutes(job, [Trip("1", "A B C", "23:55"), Trip("2", "C G H", written)], "A", "H", "23:50") == 30


def test_a_rider_at_the_end_of_the_service_day_takes_the_next_days_first_trip(job):
    assert minutes(job, [Trip("1", "A B C", "04:30")], "A", "C", "27:50") == 50


def test_nobody_boards_or_alights_where_the_feed_forbids_it(job):
    trips = [Trip("1", "A B C D", "07:00", no_boarding="B", no_alighting="C")]
    found = [minutes(job, trips, *pair, "07:00") for pair in ("AB", "BD", "AC", "CD")]
    assert found == [5, NO_WAY, NO_WAY, 15]


def test_above_three_hours_there_is_no_way(job):
    assert [minutes(job, [FEEDER], "A", "C", start) for start in ("04:10", "04:09")] == [180, NO_WAY]


def test_the_usual_time_has_half_a_headway_of_waiting(job):
    day = on_date(
        network_of(job, [Trip("1", "A B C", f"07:{minute}0") for minute in range(6)] + [Trip("1", "A B C", "08:00")]),
        MONDAY,
        4,
    )
    times = travel_times(day, day.points, Asked(np.array([0]), np.array([2]), np.array([450])), job)
    assert (times.usual[0], times.quickest[0]) == (14.5, 10)


def test_the_typical_day_is_not_the_odd_one(job):
    trips = [FEEDER, Trip("1", "A B C", "08:00", service="odd")]
    network = network_of(job, trips, days=5, calendar_dates=DATES + "odd,20250303,1\n")
    assert len(on_date(network, MONDAY, 4).trips) == 2
    assert len(on_date(network, typical_date(network, range(MONDAY, MONDAY + 5)), 4).trips) == 1


@given(st.integers(0, 2**32 - 1))
@settings(max_examples=40)
def test_random_timetables_give_the_plain_routers_times(tmp_path_factory, seed):
    job, rng = Job(tmp_path_factory.getbasetemp(), threads=1), np.random.default_rng(seed)
    minute = int(rng.choice([250, 487, 1435, 1660]))
    day, points = random_day(rng, minute)
    router, found = Router(day), by_start(day, points, minute, job)
    for origin in rng.choice(len(points), 2):
        expected = [router.minutes(points[origin], points, start) for start in range(minute - 30, minute + 30)]
        np.testing.assert_array_equal(found[:, origin], expected)
    medians = Matrix(day, points, minute, job).medians(points)
    np.testing.assert_array_equal(medians, np.median(found, axis=0))

    asked = Asked(*rng.integers(len(points), size=(2, 6)), minute + rng.choice([-400, -45, 0, 17, 90, 600], 6))
    expected = [
        router.median(points[one], points[[other]], when)[0]
        for one, other, when in zip(*asked.columns().values(), strict=True)
    ]
    np.testing.assert_array_equal(travel_times(day, points, asked, job).usual, expected)


@given(st.integers(0, 2**32 - 1))
@settings(max_examples=15)
def test_fewer_trips_help_nobody_and_a_barred_line_is_as_if_removed(tmp_path_factory, seed):
    job, rng = Job(tmp_path_factory.getbasetemp(), threads=1), np.random.default_rng(seed)
    day, points = random_day(rng, 480)
    asked = Asked(*rng.integers(len(points), size=(2, 300)), rng.integers(420, 540, 300))
    whole = travel_times(day, points, asked, job).usual
    fewer = without_trips(day, np.flatnonzero(rng.random(len(day.trips)) < 0.3))
    assert (travel_times(fewer, points, asked, job).usual >= whole).all()

    removed = travel_times(without_trips(day, np.flatnonzero(line_of_trip(day) == 0)), points, asked, job).usual
    variants = Variants(np.arange(300) % 2, np.outer(np.arange(len(day.lines)) == 0, [False, True]))
    np.testing.assert_array_equal(
        travel_times(day, points, asked, job, variants).usual, np.where(variants.of_journey, removed, whole)
    )


def test_the_times_do_not_depend_on_blocks_or_threads(tmp_path, monkeypatch):
    rng = np.random.default_rng(5)
    day, points = random_day(rng, 480)
    points = np.repeat(points, 8, axis=0) + rng.normal(0, 60, (8 * len(points), 3))
    asked = Asked(*rng.integers(len(points), size=(2, 600)), rng.choice([300, 450, 480, 520, 1100], 600))
    whole = travel_times(day, points, asked, Job(tmp_path, threads=1)).usual
    monkeypatch.setattr(sweep, "BLOCK_DESTINATIONS", (32, 32))
    np.testing.assert_array_equal(travel_times(day, points, asked, Job(tmp_path, threads=3)).usual, whole)
    assert 0.2 < np.isfinite(whole).mean() < 1
