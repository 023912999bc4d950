from collections import Counter
from datetime import timedelta

import pandas as pd
import pytest
import reference
from hypothesis import assume, given
from hypothesis import strategies as st
from tiny import MONDAY, follow, ride


def test_worked_example():
    card = follow(
        [
            *(ride(0, "07:10", "A", "B"), ride(0, "18:05", "B", "A")),
            *(ride(1, "07:40", "A", "B"), ride(1, "12:30", "B", "C", "4"), ride(1, "19:20", "C", "A", "5")),
            ride(2, "08:15", "A", "B", "2"),
        ]
    ).card
    assert (card.n_day, card.n_trip, card.n_route, card.n_symmetry) == (3, 6, 5, 1)
    assert (card.e_time, card.e_place) == pytest.approx((0.9591, 0.7219), abs=5e-5)
    assert (card.home_stop, card.work_stop, card.commuting_days) == ("A", "B", 3)
    assert (card.home_share, card.work_share, card.commute_km, card.commute_minutes) == pytest.approx((1, 0.8, 3, 20))
    assert (card.first_departure, card.first_spread, card.last_departure) == (460, 32.5, 1122.5)


@pytest.mark.parametrize(("clock", "home"), [("04:00", "A"), ("11:59", "A"), ("12:00", "B"), ("27:59", "B")])
def test_a_lone_journey_is_a_first_only_in_the_morning(clock, home):
    card = follow([ride(0, clock, "A", "B")]).card
    assert (card.home_stop, card.n_route) == (home, 1)


def test_words_take_the_service_days_weekday():
    card = follow([ride(0, "09:30", "A", "B"), ride(0, "25:10", "B", "A"), ride(5, "10:00", "A", "B")]).card
    assert list(card.departures) == [9, 1]


def test_night_worker_is_swapped_back():
    shifts = [leg for day in range(5) for leg in (ride(day, "21:30", "A", "B"), ride(day + 1, "06:30", "B", "A"))]
    card = follow(shifts).card
    assert (card.home_stop, card.work_stop, card.night_worker) == ("A", "B", True)


def test_long_days_at_work_do_not_make_a_night_worker():
    days = [*range(5), *range(7, 12)]
    card = follow([leg for day in days for leg in (ride(day, "06:00", "A", "B"), ride(day, "22:00", "B", "A"))]).card
    assert (card.home_stop, card.night_worker) == ("A", False)


def test_nights_at_home_that_outlast_the_days_at_work_are_no_shifts():
    card = follow(
        [leg for day in range(5) for leg in (ride(day, "06:00", "A", "B"), ride(day, "16:15", "B", "A"))]
    ).card
    assert (card.home_stop, card.night_worker) == ("A", False)


stops = st.sampled_from(["A", "A", "A2", "N", "B", "B", "P", "C", "007", "7", "lost", None])
legs = st.tuples(
    st.sampled_from(["1", "01", "x"]),
    st.integers(0, 7),
    st.sampled_from([210, 240, 430, 431, 432, 460, 480, 490, 520, 719, 720, 1080, 1110, 1130]),
    st.sampled_from([None, -5, 0, 10, 20, 20, 30, 240, 241]),
    stops,
    stops,
    st.sampled_from(["1", "2", "3", None]),
)


@pytest.mark.slow
@given(st.lists(legs, min_size=30, max_size=150), st.integers(1, 3), st.booleans())
def test_equal_to_a_card_by_card_reference(rows, partitions, all_ends_known):
    if all_ends_known:
        rows = [row for row in rows if row[4] in reference.GROUP and row[5] in reference.GROUP]
    assume(sum(row[4] == row[5] for row in rows if row[4]) * 2 <= sum(bool(row[4] and row[5]) for row in rows))
    assume(any(row[4] in reference.GROUP for row in rows) and any(row[2] % 60 for row in rows))
    lines, by_card = [], {}
    for card, day, minute, minutes, origin, destination, route in rows:
        lines.append(
            ride(day, f"{minute // 60}:{minute % 60:02}", origin or "", destination or "", route or "", minutes, card)
        )
        board = MONDAY.to_pydatetime() + timedelta(days=day, minutes=minute)
        alight = None if minutes is None else board + timedelta(minutes=minutes)
        by_card.setdefault(card, []).append(reference.Leg(route, board, origin, alight, destination))
    found = follow(lines, partitions=partitions, quiet_day_percent=0.0, night_min_stays=1000, check_records=False)

    working = {day for legs in by_card.values() for leg in legs if (day := reference.day_of(leg.board)).weekday() < 5}
    dropped, expected = Counter(), {}
    for card, own in by_card.items():
        kept, reasons = reference.clean(own)
        dropped += reasons
        if row := reference.describe(reference.chain(kept), working):
            expected[card] = row
    assert found.reasons == dropped
    assert set(found.cards.card_id) == set(expected)
    for card, row in found.cards.set_index("card_id").iterrows():
        assert {name: None if pd.isna(row[name]) else row[name] for name in expected[card]} == pytest.approx(
            expected[card]
        )
