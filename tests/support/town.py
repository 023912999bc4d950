"""A second made-up town, which shares no code with the sample city: a grid of stops, and riders given one by one."""

import numpy as np
import pandas as pd
from cities import analyse_without_qgis

MONDAY = pd.Timestamp("2025-03-03")
SIZE, DAYS = 12, 28
WEEKDAYS = [day for day in range(DAYS) if day % 7 < 5]


def stops():
    """Stop 100 x row + column, 1.1 km from its neighbours."""
    row, column = np.divmod(np.arange(SIZE * SIZE), SIZE)
    ids = (101 + 100 * row + column).astype(str)
    return pd.DataFrame({"stop_id": ids, "stop_lat": 51.4 + row / 100, "stop_lon": -1 + column / 62})


def two_places(rng):
    """In other rows and columns, and at most four apart."""
    home = rng.integers(1, SIZE + 1, 2)
    work = home + rng.choice([-4, -3, -2, 2, 3, 4], 2)
    work = np.where((work < 1) | (work > SIZE), 2 * home - work, work)
    return 100 * home[0] + home[1], 100 * work[0] + work[1]


def journey(card, hours, origin, destination, changes=False):
    """By the line of the origin's row. With a change, the second line is boarded only at the corner."""
    corner = origin // 100 * 100 + destination % 100
    legs = [(origin, destination, f"row {origin // 100}")]
    if changes:
        legs = [(origin, corner, f"row {origin // 100}"), (corner, destination, f"from {corner}")]
    rows, start = [], MONDAY + pd.Timedelta(seconds=round(hours * 3600))
    for board, alight, line in legs:
        end = start + pd.Timedelta(minutes=3 * (abs(board // 100 - alight // 100) + abs(board % 100 - alight % 100)))
        rows.append((card, line, start, str(board), end, str(alight)))
        start = end + pd.Timedelta(minutes=4)
    return rows


def town(shifts=None, workers=120, others=0, changes=False, seed=0):
    """The records, and each worker's home and workplace.

    `shifts` gives a worker's shifts as pairs of a start and a length in hours, from the worker's number. Workers miss
    one shift in twenty. The `others` go somewhere new, at any hour, on half of the days.
    """
    rng, rows, places = np.random.default_rng(seed), [], {}
    for number in range(workers):
        card, (home, work) = f"w{number:03}", two_places(rng)
        places[card] = str(home), str(work)
        for start, hours in shifts(number) if shifts else [(24 * day + 7 + number % 3, 9) for day in WEEKDAYS]:
            if rng.random() > 0.05:
                rows += journey(card, start - 0.5 + rng.normal(0, 0.1), home, work, changes)
                rows += journey(card, start + hours + rng.normal(0.2, 0.1), work, home, changes)
    for number in range(others):
        home = two_places(rng)[0]
        for day in np.flatnonzero(rng.random(DAYS) < 0.5):
            place, start = two_places(rng)[1], 24 * day + rng.uniform(7, 18)
            if place // 100 != home // 100 and place % 100 != home % 100:
                rows += journey(f"o{number:03}", start, home, place, changes)
                rows += journey(f"o{number:03}", start + rng.uniform(2, 5), place, home, changes)
    columns = ["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop"]
    return pd.DataFrame(rows, columns=columns), pd.DataFrame(places, ["home_stop", "work_stop"]).T


def entries_of(records):
    return records.drop(columns=["alight_time", "alight_stop"])


def analysed(folder, records, stop_table=None, **options):
    """The results and the cards. `records` is a table, or several by file name."""
    files = records if isinstance(records, dict) else {"records.csv": records}
    for name, table in files.items():
        table.to_csv(folder / name, index=False)
    if stop_table is None or isinstance(stop_table, pd.DataFrame):
        (stops() if stop_table is None else stop_table).to_csv(folder / "stop-list.csv", index=False)
        stop_table = folder / "stop-list.csv"
    options = {"segments": 1, "sample_cards": 0} | options
    results, cards = analyse_without_qgis([folder / name for name in files], stop_table, folder / "out", **options)
    return results, cards.set_index("card_id")


def placed_commuters(cards, places):
    """The share of the workers who are commuters with both places right."""
    cards = cards.reindex(places.index)
    return (cards.commuter.fillna(False).astype(bool) & (cards[places.columns] == places).all(axis=1)).mean()


def guesses_of(results):
    return {guess["question"]: guess["taken_as"] for guess in results.exact.summary["guesses"]}


def notes_of(results):
    return " ".join(results.public.summary["notes"])
