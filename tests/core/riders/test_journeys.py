import pytest
from tiny import follow, ride

FIRST = ride(0, "07:00", "A", "B")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("second", "journeys"),
    [
        (ride(0, "07:50", "B", "C", "2"), ["A>C"]),
        (ride(0, "07:50:01", "B", "C", "2"), ["A>B", "B>C"]),
        (ride(0, "07:30", "P", "C", "2"), ["A>C"]),
        (ride(0, "07:30", "C", "D", "2"), ["A>B", "C>D"]),
        (ride(0, "07:30", "lost", "D", "2"), ["A>D"]),
        (ride(0, "07:30", "B", "C", "1"), ["A>B", "B>C"]),
        (ride(0, "07:30", "B", "A2", "2"), ["A>B", "B>A2"]),
    ],
)
def test_what_continues_a_journey(second, journeys):
    assert follow([FIRST, second]).ends("journeys") == journeys


@pytest.mark.parametrize(("clock", "count"), [("08:05", 1), ("08:05:01", 2)])
def test_without_an_exit_the_wait_runs_from_boarding(clock, count):
    assert len(follow([ride(0, "07:05", "A", "", minutes=None), ride(0, clock, "B", "C", "2")]).journeys) == count


def test_a_round_trip_is_cut_and_the_next_journey_has_its_own_beginning():
    tour = [FIRST, ride(0, "07:25", "B", "C", "2"), ride(0, "07:50", "C", "A", "3"), ride(0, "08:15", "A", "B", "4")]
    found = follow(tour)
    assert found.ends("journeys") == ["A>C", "C>B"]
    assert list(found.journeys.transfer_stop) == ["B", "A"]
