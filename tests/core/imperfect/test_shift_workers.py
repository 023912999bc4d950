"""People unlike the model of an office day."""

import pandas as pd
import pytest
from town import DAYS, analysed, entries_of, placed_commuters, town

from commuter_patterns.core.ingest.survey import parse_survey


def weekly(weekdays, start, hours):
    return lambda _: [(24 * day + start, hours) for day in range(DAYS) if day % 7 in weekdays]


def rota(pattern):
    """A start and a length for each day of a cycle, or None. Workers join the cycle on different days."""
    return lambda number: [
        (24 * day + shift[0], shift[1]) for day in range(DAYS) if (shift := pattern[(day + number) % len(pattern)])
    ]


SHIFTS = {
    "four nights of 14 hours": weekly([0, 1, 2, 3], 18, 14.5),
    "24 hours on and 48 off": rota([(8, 24), None, None]),
    "48 hours on and 96 off": rota([(8, 48), *[None] * 5]),
    "24 hours on and 72 off": rota([(8, 24), *[None] * 3]),
    "Friday to Tuesday": weekly([4, 5, 6, 0, 1], 9, 8),
    "Thursday to Sunday": weekly([3, 4, 5, 6], 10, 9),
    "two days, two nights and four off": rota([(7, 12), (7, 12), (19, 12), (19, 12), *[None] * 4]),
    "weekend nights": weekly([3, 4, 5, 6], 21, 10),
}


@pytest.fixture(scope="module")
def everyone(offices):
    towns = {name: town(shifts, workers=40, seed=seed) for seed, (name, shifts) in enumerate(SHIFTS.items(), 1)}
    records = [own.assign(card_id=name + own.card_id) for name, (own, _) in towns.items()]
    return pd.concat([offices[0], *records]), {name: places.rename(name.__add__) for name, (_, places) in towns.items()}


@pytest.mark.parametrize("exits", [True, False])
def test_shift_workers_commute_from_their_homes(everyone, offices, tmp_path, exits):
    records, places = everyone
    cards = analysed(tmp_path, records if exits else entries_of(records))[1]
    placed = {name: placed_commuters(cards, own) for name, own in (places | {"offices": offices[1]}).items()}
    # Three boardings at each place in a month, and no exit, are too few to tell.
    placed = {name: share for name, share in placed.items() if exits or "96 off" not in name}
    assert min(placed.values()) >= 0.9, placed
    for name in ("Friday to Tuesday", "Thursday to Sunday"):
        assert not cards.part_week[places[name].index].any()
    assert not cards.commuter[cards.index.str.match(r"o\d")].any()


def test_a_classifier_that_sees_only_working_days_does_not_lose_weekend_workers(everyone, offices, tmp_path):
    records, places = everyone
    ids = offices[0].card_id.drop_duplicates()
    survey = parse_survey(pd.DataFrame({"card_id": ids, "commuter": ids.isin(offices[1].index).astype(str)}), "survey")
    cards = analysed(tmp_path, records, survey=survey)[1]
    assert placed_commuters(cards, places["Thursday to Sunday"]) >= 0.9


def test_a_weekend_habit_is_no_work(offices, tmp_path):
    """Two hours at one place on Wednesdays, Saturdays and Sundays."""
    records, places = town(weekly([2, 5, 6], 10, 2), workers=20)
    cards = analysed(tmp_path, pd.concat([offices[0], records.assign(card_id="x" + records.card_id)]))[1]
    assert not cards.commuter["x" + places.index].any()
