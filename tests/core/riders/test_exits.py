import pandas as pd
import pytest
from cities import against_truth, analyse_without_qgis
from sklearn.metrics import f1_score
from tiny import HEADER, follow, ride

from commuter_patterns.core.ingest.survey import read_survey


def entry(day, clock, stop, route="", card="c"):
    return ride(day, clock, stop, "", route, None, card)


def inferred(rows, **options):
    legs = follow(rows, infer=True, **options).legs.query("card_id == 'c'")
    return list(zip(legs.alight_stop.fillna("?"), legs.inferred.fillna(""), strict=True))


def test_the_next_boarding_and_the_days_first():
    rows = [entry(0, "07:05", "A"), entry(0, "12:00", "B"), entry(0, "17:00", "C")]
    assert inferred(rows) == [("B", "next_boarding"), ("C", "next_boarding"), ("A", "first_of_day")]


def test_a_recorded_end_is_kept_and_a_single_ride_stays_unknown():
    assert inferred([ride(0, "07:05", "A", "D"), entry(0, "17:00", "B")])[0] == ("D", "")
    assert inferred([entry(0, "07:05", "A")]) == [("?", "")]


@pytest.mark.parametrize(("walk", "mode", "end"), [(1000.0, "bus", "B"), (800.0, "bus", "?"), (800.0, "metro", "P")])
def test_a_leg_ends_on_its_own_route_within_a_walk_unless_it_is_rail(walk, mode, end):
    rows = [entry(0, "07:05", "A", "1"), entry(0, "17:00", "P", "2"), entry(0, "09:00", "B", "1", card="other")]
    assert inferred([f"{row},{mode}" for row in rows], header=HEADER + ",mode", walk_metres=walk)[0][0] == end


def test_habit_fills_a_day_without_a_way_back():
    usual = [leg for day in range(3) for leg in (entry(day, "07:05", "A"), entry(day, "17:00", "B"))]
    assert inferred([*usual, entry(3, "07:05", "A")])[-1] == ("B", "habit")


def test_guesses_do_not_make_a_workplace():
    """This card sets off from home every day, and was seen elsewhere only once."""
    rows = [entry(day, "09:05", "A") for day in range(12) if day % 7 < 5] + [entry(0, "17:00", "B")]
    found = follow(rows, infer=True)
    assert set(found.legs.alight_stop) == {"A", "B"}
    assert (found.card.home_stop, pd.isna(found.card.work_stop)) == ("A", True)


@pytest.mark.slow
@pytest.mark.parametrize("by_survey", [False, True])
def test_a_city_without_any_exit(city, tmp_path, by_survey):
    entries = pd.read_csv(city / "records.csv", dtype=str).drop(columns=["alight_time", "alight_stop"])
    entries.to_csv(tmp_path / "entries.csv", index=False)
    survey = read_survey(city / "survey.csv") if by_survey else None
    results, _ = analyse_without_qgis(
        [tmp_path / "entries.csv"], city / "stops.csv", tmp_path, survey=survey, segments=2
    )
    cards = against_truth(tmp_path, city)
    assert f1_score(cards.commuter_true, cards.commuter) >= 0.88
    assert cards[cards.commuter & cards.commuter_true & ~cards.night_worker_true].placed.mean() >= 0.95
    assert cards[cards.days_a_week == 0].commuter.mean() < 0.005
    assert (results.exact.summary["exits_inferred"], results.exact.summary["inference_check"]) == (True, None)


def test_the_accuracy_is_measured_on_hidden_exits():
    """Half of these cards walk on from C to B, which chaining cannot see."""
    days = {"walks": ("C", "A"), "stays": ("B", "A")}
    rows = [
        ride(0, clock, origin, destination, "", card=f"{kind}{card}")
        for kind, ends in days.items()
        for card in range(30)
        for clock, origin, destination in zip(("07:05", "17:00"), "AB", ends, strict=True)
    ]
    assert follow(rows, infer=True).dataset.facts["inference_check"] == {
        "legs": 120,
        "inferred_share": 1,
        "right_share": 0.75,
    }
