import pandas as pd
import pytest
from tiny import follow

from commuter_patterns.core.base.errors import InputError

TWO = {"columns": {"board_time": ["date", "time"]}}
NEW_YORK = {"time_zone": "America/New_York"}


def read(*values, layout=None, **settings):
    header = "card_id,board_stop," + ("date,time" if layout and "columns" in layout else "board_time")
    found = follow([f"{card:04},A,{value}" for card, value in enumerate(values)], header, layout=layout, **settings)
    return [str(time) for time in found.legs.board_time]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("value", "layout"),
    [
        *(
            (value, None)
            for value in ("2025-03-14 19:05:00", "2025-03-14T19:05", "2025/3/14 19:05:00.250", "2025.03.14 19:05")
        ),
        *(
            (value, None)
            for value in ("14/03/2025 19:05", "3/14/2025 7:05:00 PM", "14.03.2025 19:05:00", "3/14/25 7:05 pm")
        ),
        *(
            (value, None)
            for value in ("14 Mar 2025 19:05", "14-MAR-2025 19:05:00", "2025年3月14日 19:05", "45730.7951388889")
        ),
        *(
            (value, None)
            for value in ("20250314190500", "202503141905", "2025-03-14T19:05:00+08:00", " 2025-03-14 19:05 ")
        ),
        *(
            (value, NEW_YORK)
            for value in ("1741993500", "1741993500000", "2025-03-14T23:05:00Z", "2025-03-15T07:05:00+08:00")
        ),
        ("2025-03-14 23:05:00", NEW_YORK | {"utc": True}),
        ("2025-03-14 19:05:00", NEW_YORK),
        ("05 19 14 03 25", {"time_format": "%M %H %d %m %y"}),
        *(
            (value, TWO)
            for value in ("2025-03-14,19:05", "20250314,190500", "14/03/2025,1905", "2025-03-14 00:00:00,7:05 p.m.")
        ),
    ],
)
def test_one_moment_in_many_spellings(value, layout):
    assert read(value, layout=layout) == ["2025-03-14 19:05:00"]


def test_hours_past_24():
    expected = ["2025-03-14 23:05:00", "2025-03-15 01:10:00"]
    assert (
        read("2025-03-14 23:05:00", "2025-03-14 25:10:00")
        == read("2025-03-14,23:05:00", "2025-03-14,25:10:00", layout=TWO)
        == expected
    )


def test_digits_that_lost_their_leading_zeros_are_settled_by_the_whole_file():
    assert read(*["20250314,15"] * 300, "20250314,73015", layout=TWO)[::300] == [
        "2025-03-14 00:00:15",
        "2025-03-14 07:30:15",
    ]
    assert read("20250314,15", "20250314,7", layout=TWO) == ["2025-03-14 15:00:00", "2025-03-14 07:00:00"]


def test_utc_across_a_change_of_clocks():
    assert read("2025-03-07T12:05:00Z", "2025-03-10T11:05:00Z", time_zone="America/New_York") == [
        "2025-03-07 07:05:00",
        "2025-03-10 07:05:00",
    ]


@pytest.mark.parametrize(("late", "first"), [("13/03/2025", "2025-03-04"), ("03/13/2025", "2025-04-03")])
def test_day_or_month_first_is_settled_by_a_date_far_down_the_file(late, first):
    assert read(*["04/03/2025 07:05"] * 500, f"{late} 07:05")[0] == f"{first} 07:05:00"


def test_a_ride_past_midnight_with_one_date_column():
    layout = {"columns": {"board_time": ["date", "on"], "alight_time": ["date", "off"]}}
    found = follow(["c,A,B,2025-03-14,23:50,00:10"], "card_id,board_stop,alight_stop,date,on,off", layout=layout)
    assert found.legs.alight_time[0] == pd.Timestamp("2025-03-15 00:10")


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (
            ["04/03/2025 07:05", "05/03/2025 07:05"],
            {},
            r'every date fits more than one. Give "%d/%m/%Y %H:%M" or "%m/%d',
        ),
        (["14/03/2025 07:05", "03/14/2025 07:05"], {}, "some dates fit only one"),
        (["2025-03-14T07:05:00Z"], {}, "in UTC.*TIME_ZONE"),
        (["1741993500"], {}, "in UTC.*TIME_ZONE"),
        (["2025-03-14"], {}, "cannot be read as a date with a time of day"),
        (["2025-03-14 07:05"], {"time_zone": "Mars/Olympus"}, "no time zone"),
        (["2025-03-14 07:05"], {"layout": {"time_format": "%d/%m/%Y %H:%M"}}, '1 of 1 times .* "2025-03-14 07:05"'),
        (["2025-03-14 07:05"], {"layout": {"time_format": "%Q"}}, "no strptime pattern"),
        (["2025-03-14 07:05"] * 300 + ["14/03/2025 07:05"] * 30, {}, "30 of 330 times"),
    ],
)
def test_what_is_unclear_gets_a_message(values, options, message):
    with pytest.raises(InputError, match=message):
        read(*values, **options)


@pytest.mark.parametrize(
    ("usual", "odd", "zone"),
    [("", "+08:00", ""), ("", "Z", ""), (".250", ".250-05", ""), ("+08:00 ", "", "Asia/Shanghai")],
)
def test_a_time_whose_offset_is_unlike_the_rest_is_not_shifted(usual, odd, zone):
    rows = [f"c,2025-03-1{day} 19:05:00{offset},A" for day, offset in enumerate([usual, usual, odd])]
    found = follow(rows, "card_id,board_time,board_stop", time_zone=zone)
    assert (list(found.legs.board_time.dt.hour), found.reasons) == ([19, 19], {"no_time": 1})
