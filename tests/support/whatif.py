"""A town of three lines whose riders keep a strict routine, so that what a change does can be worked out by hand."""

import json

import pandas as pd
from feeds import PLACES, Trip, clock, lon_lat, seconds, write_feed

# Each group's size, and its legs to work as a line and two stops. They set off at 07:30, and for home at 17:30.
GROUPS = {
    "far": (24, [("1", "A", "F")]),
    "north": (20, [("2", "H", "C"), ("1", "C", "A")]),
    "near": (12, [("1", "B", "D")]),
    "few": (2, [("3", "J", "D")]),
}
LINES = {"1": "A B C D E F", "2": "H G C", "3": "J D"}


def trips(lines=LINES, every=10):
    """From 05:00 to 23:00 both ways, five minutes from stop to stop."""
    return [
        Trip(line, way, clock(second), side)
        for line, stops in lines.items()
        for side, way in enumerate((stops, " ".join(reversed(stops.split()))))
        for second in range(5 * 3600, 23 * 3600 + 1, 60 * every)
    ]


def records(groups=GROUPS, days=10):
    """Six more riders go from E to B at noon, on one day each."""
    dates, rows = pd.bdate_range("2025-03-03", periods=days), []

    def ride(card, start, legs):
        for line, board, alight in legs:
            stops = LINES[line].split()
            end = start + pd.Timedelta(minutes=5 * abs(stops.index(board) - stops.index(alight)))
            rows.append((card, line, start, board, end, alight))
            start = end + pd.Timedelta(minutes=5)

    for name, (size, legs) in groups.items():
        for number in range(size):
            for date in dates:
                ride(f"{name}{number}", date + pd.Timedelta(seconds=seconds("07:30")), legs)
                ride(
                    f"{name}{number}",
                    date + pd.Timedelta(seconds=seconds("17:30")),
                    [(own[0], own[2], own[1]) for own in legs[::-1]],
                )
    for number in range(6):
        ride(f"noon{number}", dates[number % days] + pd.Timedelta(hours=12), [("1", "E", "B")])
    return pd.DataFrame(rows, columns=["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop"])


def write_town(folder, **options):
    """Return the parameters of `analyse`."""
    feed = write_feed(folder / "feed", trips())
    records(**options).to_csv(folder / "records.csv", index=False)
    return {"RECORDS": folder / "records.csv", "TIMETABLE": feed, "SEGMENTS": 1, "SAMPLE_CARDS": 0}


def course(*corners):
    """Each corner is a stop's name, or kilometres east and north."""
    return lon_lat([PLACES.get(corner, corner) for corner in corners]).round(7).tolist()


def write_lines(path, *features):
    """Each feature is a course and its fields."""
    listed = [
        {"type": "Feature", "geometry": own and {"type": "LineString", "coordinates": own}, "properties": fields}
        for own, fields in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": listed}), encoding="utf-8")
    return path
