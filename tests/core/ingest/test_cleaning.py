import pandas as pd
import pytest
from tiny import HEADER, at, follow, ride

from commuter_patterns.core.ingest.records import sharedids

GOOD = [ride(0, "07:00", "A", "B"), ride(0, "17:00", "B", "A"), ride(1, "07:10", "A", "B")]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (ride(1, "12:00", "A", "B") + ",extra", "unreadable"),
        (ride(1, "12:00", "A", "A", card=""), "no_card"),
        (ride(1, "12:00", "A", "B", card="NULL"), "no_card"),
        ("c,1,soon,A,,A", "no_time"),
        (ride(1, "12:00", "A", "A"), "same_stop"),
        (ride(1, "07:11", "A", "C"), "repeat"),
    ],
)
def test_a_row_is_dropped_for_the_first_reason_that_applies(row, reason):
    found = follow([*GOOD, row])
    assert found.reasons == {reason: 1}
    assert (found.dataset.facts["rows_read"], found.dataset.facts["rows_kept"]) == (4, 3)
    assert list(found.dropped.reason) == [reason]


def test_a_tap_61_seconds_later_is_no_repeat():
    assert follow([*GOOD, ride(1, "07:11:01", "A", "C")]).reasons == {}


@pytest.mark.parametrize(("legs", "dropped"), [(40, {}), (41, {"too_many_legs": 42})])
def test_a_staff_card_goes_whole(legs, dropped):
    staff = [ride(0, f"{6 + leg // 6}:{leg % 6}0", "A", "B", card="staff") for leg in range(legs)]
    assert follow([*GOOD, *staff, ride(1, "09:00", "A", "B", card="staff")]).reasons == dropped


def test_an_id_that_a_crowd_shares_is_dropped_in_stretches(monkeypatch):
    crowd = [
        ride(day, f"{hour}:{minute}0", "A", "B", card="paper")
        for day in range(5)
        for hour in range(6, 22)
        for minute in range(5)
    ]
    monkeypatch.setattr(sharedids, "CROWD_ROWS", 150)
    found = follow([*GOOD, *crowd, "paper,1,,A,,B"])
    assert (found.reasons, found.partitions, len(found.legs)) == ({"no_time": 1, "too_many_legs": 400}, 3, 3)


def test_where_most_of_a_modes_rides_end_where_they_began_their_ends_are_unknown():
    buses = [ride(day, "12:00", "C", "C", card="b") + ",Bus" for day in range(3)]
    found = follow([*(row + ",metro" for row in (*GOOD, ride(2, "09:00", "A", "A"))), *buses], HEADER + ",mode")
    assert found.reasons == {"same_stop": 1}
    assert found.ends()[:3] == ["C>?"] * 3
    assert any("Most bus rides" in note for note in found.notes)


@pytest.mark.parametrize(("minutes", "known"), [(-1, False), (0, True), (240, True), (241, False)])
def test_an_impossible_alighting_time_becomes_unknown(minutes, known):
    [leg] = follow([ride(0, "07:05", "A", "B", minutes=minutes)]).legs.itertuples()
    assert (pd.notna(leg.alight_time), leg.alight_stop) == (known, "B")


def test_ids_are_text():
    ids = ["007", "7", "12345678901234567890", "12345678901234567891"]
    found = follow([ride(0, "07:05", "007", "7", card=card) for card in ids])
    assert list(found.cards.card_id) == sorted(ids)
    assert list(found.cards.commute_km) == pytest.approx([3] * 4, abs=1e-3)


def test_a_stop_that_the_layer_lacks_is_kept_as_an_unknown_place():
    found = follow([ride(0, "07:05", "lost", "B"), ride(0, "17:00", "B", "lost")])
    assert (found.card.n_trip, found.card.n_symmetry, found.dataset.facts["legs_from_unknown_place"]) == (2, 0, 1)
    assert pd.isna(found.card.home_stop)


def test_the_records_own_sequence_orders_a_tie():
    rows = [f"c,{route},{at(0, '07:05')},{stop},,,{order}" for route, stop, order in (("1", "A", 10), ("2", "B", 9))]
    assert list(follow(rows, HEADER + ",sequence").legs.board_stop) == ["B", "A"]


def test_a_card_takes_its_commonest_type():
    rows = [f"{row},{kind}" for row, kind in zip(GOOD, ("regular", "Student", "STUDENT"), strict=True)]
    assert follow(rows, HEADER + ",card_type").card.card_type == "student"


def test_a_copied_stop_is_seen_through_the_point_that_a_script_added():
    found = follow([ride(day, "07:05", "7", "7.0") for day in range(3)])
    assert (found.reasons, found.ends()) == ({}, ["7>?"] * 3)


def test_the_dropped_rows_do_not_show_the_order_of_the_export():
    rows = [ride(0, "07:05", "A", "B"), *(ride(day, "09:00", stop, stop) for day in range(2) for stop in "AB")]
    rows += [ride(0, "07:05", "A", "B", route=route) for route in ("2", "3", "4", "5")]
    one, other = follow(rows).dropped, follow(rows[::-1]).dropped
    assert len(one) == 4
    assert one.equals(other)
