import pytest
from tiny import follow, ride

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.publicholidays import country_days
from commuter_patterns.core.model.calendar import iso


def daily(days, cards=1, clock="07:05"):
    return [ride(day, clock, "A", "B", card=f"c{card}") for day in days for card in range(cards)]


def dates(found):
    return [iso(day)[5:] for day in found.dataset.calendar.working_days]


@pytest.mark.parametrize(
    ("settings", "working"),
    [
        ({}, ["03-03", "03-04", "03-05", "03-06", "03-07"]),
        ({"holidays": "2025-03-04; 2025-3-5", "makeup_days": "2025-03-09"}, ["03-03", "03-06", "03-07", "03-09"]),
        ({"weekend": "fri, Saturday"}, ["03-03", "03-04", "03-05", "03-06", "03-09"]),
        ({"first_date": "2025-03-05", "last_date": "2025-03-06"}, ["03-05", "03-06"]),
    ],
)
def test_working_days(settings, working):
    assert dates(follow(daily(range(7)), **settings)) == working


def test_rows_outside_the_dates_are_counted():
    assert follow(daily(range(7)), first_date="2025-03-05").reasons == {"outside_dates": 2}


@pytest.mark.parametrize(("name", "code"), [("Mexico", "MX"), (" méxico", "MEX"), ("United Kingdom-SCT", "gb-sct")])
def test_a_country_may_be_given_by_its_name(name, code):
    assert country_days(name, [2025]) == country_days(code, [2025]) != country_days("", [2025])


def test_a_country_gives_holidays_and_make_up_days():
    # China worked on Sunday 27 April 2025, and rested from 1 to 5 May.
    assert dates(follow(daily(range(55, 65)), country="cn")) == ["04-27", "04-28", "04-29", "04-30", "05-06"]


def test_a_day_with_under_a_tenth_of_the_boardings_is_left_out():
    found = follow([*daily([0], 20), *daily([1], 2), *daily([2], 1)])
    assert dates(found) == ["03-03", "03-04"]
    assert any("2025-03-05" in note for note in found.notes)


@pytest.mark.parametrize(
    ("days", "settings", "kept"), [(63, {}, 45), (64, {}, 22), (64, {"first_date": "2025-03-03"}, 46)]
)
def test_of_a_long_period_the_latest_days_are_analysed(days, settings, kept):
    found = follow(daily(range(days)), **settings)
    assert found.dataset.working_days == found.card.n_day == kept


def test_a_working_day_that_looks_like_a_holiday_is_pointed_out():
    found = follow([*daily([0, 1, 3, 4], 10), *daily([2], 5, "14:05")])
    assert [note for note in found.notes if "holiday's" in note and "2025-03-05" in note]
    assert not [note for note in follow(daily(range(5), 10)).notes if "holiday's" in note]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holidays": "01/05/2025"}, "HOLIDAYS is no date"),
        ({"country": "Atlantis"}, "ISO code"),
        ({"weekend": "S"}, "no day of the week"),
        ({"first_date": "2026-01-01"}, "run from 2025-03-03 to 2025-03-04"),
    ],
)
def test_bad_calendars(settings, message):
    with pytest.raises(InputError, match=message):
        follow(daily(range(2)), **settings)
