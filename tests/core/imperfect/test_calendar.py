"""The answer must not depend on the length of the period, or on holidays that nobody listed."""

import holidays
import numpy as np
import pandas as pd
import pytest
from tiny import follow, ride
from town import MONDAY, analysed, journey, notes_of

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.publicholidays import country_days
from commuter_patterns.core.model.calendar import iso


@pytest.mark.slow
def test_the_count_of_commuters_is_no_sawtooth_in_the_length_of_the_period(tmp_path):
    """Riders of every frequency, so that many stand near the line."""
    rng = np.random.default_rng(0)
    days = np.array([day for day in range(30) if day % 7 < 5])
    card, day = np.nonzero(rng.random((6000, len(days))) < rng.beta(1.2, 2.5, (6000, 1)))
    time = MONDAY + pd.to_timedelta(days[day] * 24 + 8.1, "h")
    records = pd.DataFrame({"card_id": card, "board_time": time, "board_stop": "101", "alight_stop": "505"})
    counts = np.array(
        [
            analysed(tmp_path, records, last_date=str((MONDAY + pd.Timedelta(days=last)).date()))[0].exact.summary[
                "commuters"
            ]
            for last in days[-5:]
        ]
    )
    assert np.abs(counts / counts.mean() - 1).max() < 0.02


def without_morning(records, day, kept):
    on_day = (records.board_time - MONDAY).dt.days == day
    return records[~on_day | (records.card_id < f"w{kept:03}")]


def test_a_holiday_that_nobody_listed_is_left_out(offices, tmp_path):
    records = without_morning(offices[0], 9, kept=10)
    results, _ = analysed(tmp_path, records)
    assert results.dataset.working_days == 19
    assert "holiday's on these working days, so they were left out: 2025-03-12" in notes_of(results)
    assert analysed(tmp_path, records, makeup_days="2025-03-12")[0].dataset.working_days == 20


def test_a_holiday_by_custom_needs_less_proof(offices, tmp_path):
    """Carnival fell on 3 and 4 March 2025."""
    records = without_morning(offices[0], 1, kept=78)
    assert [analysed(tmp_path, records, country=country)[0].dataset.working_days for country in ("", "BR")] == [20, 19]


def test_a_make_up_day_that_the_package_lacks_shows_in_the_records(offices, tmp_path):
    records, places = offices
    sunday = [
        row
        for card, (home, work) in places.astype(int).iterrows()
        for row in (*journey(card, 24 * 13 + 7.5, home, work), *journey(card, 24 * 13 + 17, work, home))
    ]
    results, _ = analysed(tmp_path, pd.concat([records, pd.DataFrame(sunday, columns=records.columns)]))
    assert "2025-03-16" in map(iso, results.dataset.calendar.working_days)


def test_overlapping_exports_make_no_holidays(offices, tmp_path):
    records = offices[0]
    again = records[records.board_time < MONDAY + pd.Timedelta(days=17)]
    results, _ = analysed(tmp_path, {"a.csv": records, "b.csv": again})
    assert (results.dataset.working_days, "holiday" in notes_of(results)) == (20, False)
    assert sum(day["boardings"] for day in results.exact.summary["days"]) == len(records)


@pytest.mark.parametrize(
    ("country", "date"),
    [
        ("GB", "2025-04-21"),
        ("gb", "2025-08-25"),
        ("CH", "2025-04-18"),
        ("es-barcelona", "2025-09-24"),
        ("GB-Scotland", "2025-08-04"),
    ],
)
def test_major_holidays_are_known(country, date):
    if "barcelona" in country and "Barcelona" not in holidays.country_holidays("ES").subdivisions:
        pytest.skip("This version of holidays has no cities.")
    assert date in map(iso, country_days(country, [2025]).holidays)


def test_canadas_major_holidays_are_known_or_looked_for():
    days = country_days("CA", [2025])
    assert {"2025-05-19", "2025-10-13"} <= set(map(iso, days.holidays + days.possible))


def test_an_unknown_part_of_a_country_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no known part of GB.*SCT"):
        follow([ride(0, "07:05", "A", "B")], country="GB-London")
