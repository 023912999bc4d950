"""Whatever a feed, positions, counts or changes hold, the outcome is a sound result or a message with a remedy.

For a long run: ./run test tests/core/network/test_fuzzing.py --hypothesis-profile=long
"""

import json
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from damage import edited, edits
from feeds import DAILY, PLACES, Leg, Study, Trip, lon_lat, shapes_text, stops_text, write_feed
from hypothesis import event, example, given, settings
from hypothesis import strategies as st

from commuter_patterns.core.analyses.scenario.changesfile import load_scenario, save_scenario
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.ingest.counts import COLUMN_NAMES, MOST_BOARDINGS, parse_counts
from commuter_patterns.core.ingest.positions import PositionSource
from commuter_patterns.core.ingest.records.formats import load_format
from commuter_patterns.core.ingest.stops.stoptable import read_stop_table
from commuter_patterns.core.ingest.text.delimited import read_table
from commuter_patterns.core.ingest.text.files import TableFile
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.network.feeds.files import feed_files
from commuter_patterns.core.network.feeds.reading import read_feed
from commuter_patterns.core.network.limits import LATEST_SECOND
from commuter_patterns.core.reuse import Source, import_on_timetable

VALUES = [
    *(
        "",
        " ",
        "NA",
        "nan",
        "inf",
        "-1",
        "0",
        "1",
        "2",
        "4",
        "1.5",
        "1e300",
        "2147483647",
        "9" * 30,
        "٣",
        "A",
        "B",
        "C",
    ),
    *("00:00:00", "-1:00:00", "71:59:00", "596523:00:00", "9999999999:00:00", "00010101", "99991231", "20250230"),
    *("1900-01-01 00:00:00", "2199-12-31T23:59:59Z", "2025-03-03 07:00:00+14:00"),
]
# Each is a row, a column and a value. Without a row the whole column changes, and without a column the row is removed.
cells = st.lists(
    st.tuples(st.integers(0, 40) | st.none(), st.integers(0, 9) | st.none(), st.sampled_from(VALUES)),
    min_size=1,
    max_size=2,
)
damages = st.tuples(cells, st.just([])) | st.tuples(st.just([]), edits)
fewer = settings(max_examples=settings().max_examples // 3)


def damage(path, how):
    rows = [line.split(b",") for line in path.read_bytes().splitlines()] or [[b""]]
    for row, column, value in how[0]:
        for own in rows[1:] if row is None else [rows[-1 - row % len(rows)]]:
            if column is None:
                own[:] = [b""]
            else:
                own[column % len(own)] = value.encode()
    path.write_bytes(edited(b"\n".join(map(b",".join, rows)) + b"\n", how[1]))


@contextmanager
def attempt():
    """Yield a job. An error must have a sentence for its cause, and another for the remedy."""
    refusal = ""
    with tempfile.TemporaryDirectory() as name:
        try:
            yield Job(Path(name), threads=1)
        except InputError as error:
            refusal = str(error)
    event("refused" if refusal else "read")
    assert not refusal or re.search(r"\. [A-Z].*\.$", refusal, re.DOTALL)


TRIPS = [Trip("1", "A B C D", f"0{hour}:00", shape="s") for hour in (2, 7, 8)]
TRIPS += [Trip("1", "D C B A", "23:50 - - 24:10", 1), Trip("M", "C G H"), Trip("M", "H G C", direction="")]
OPTIONAL = {
    "calendar": DAILY,
    "calendar_dates": "service_id,date,exception_type\ndaily,20250304,2\n",
    "frequencies": f"trip_id,start_time,end_time,headway_secs\n{TRIPS[4].id},07:00:00,09:00:00,1800\n",
    "transfers": "from_stop_id,to_stop_id,transfer_type,min_transfer_time\nC,C,2,180\nG,H,3,\n",
    "shapes": shapes_text(s=[(0, 0), (2, 1), (6, 0)]),
}


@pytest.mark.slow
@given(
    st.dictionaries(
        st.sampled_from(["stop_times", "stops", "trips", "routes", *OPTIONAL]), damages, min_size=1, max_size=2
    )
)
def test_damaged_feeds(files):
    with attempt() as job:
        folder = write_feed(job.scratch / "feed", TRIPS, PLACES | {"S": (4, 0), "C": (4, 0, "S")}, "M", **OPTIONAL)
        for stem, how in files.items():
            damage(folder / f"{stem}.txt", how)
        feed = read_feed(feed_files(folder), job)
        times = np.column_stack([feed.network.times.arrives, feed.network.times.departs]).ravel()
        assert set(np.flatnonzero(np.diff(times) < 0) + 1) <= set(2 * feed.network.first_time)
        assert 0 <= feed.network.times.departs.min() <= times.max() <= LATEST_SECOND
        assert (feed.network.changes.seconds >= -1).all()
        study = Study(job, [Leg("1", "A", "C"), Leg("", "C", "H", mode="metro")], [feed])
        assert len(study.rides()) == 2
        assert np.isfinite(study.network.link_metres).all()


CALLS = [(f"2025-03-03 07:{5 * at:02}:00", stop, *lon_lat(PLACES[stop])[0].round(6)) for at, stop in enumerate("ABCD")]
EXPORT = {
    "fare_transactions": "token_id,event_timestamp,service_date,fare_action,trip_id_performed,vehicle_id,num_riders\n"
    + "".join(f"c{stop},{time},2025-03-03,Enter,t,bus,1\n" for time, stop, *_ in CALLS),
    "trips_performed": "service_date,trip_id_performed,route_id,trip_id_scheduled\n2025-03-03,t,1,x\n",
    "vehicle_locations": "vehicle_id,event_timestamp,longitude,latitude\n"
    + "".join(f"bus,{time},{lon},{lat}\n" for time, _, lon, lat in CALLS),
    "stop_visits": "trip_id_performed,stop_id,actual_arrival_time,actual_departure_time,schedule_relationship\n"
    + "".join(f"t,{stop},{time},{time},Scheduled\n" for time, stop, *_ in CALLS),
}


@fewer
@given(st.sampled_from(list(EXPORT)), damages)
def test_damaged_tides_exports(table, how):
    with attempt() as job:
        paths = {name: job.scratch / f"{name}.csv" for name in (*EXPORT, "stops")}
        for name, text in (EXPORT | {"stops": stops_text()}).items():
            paths[name].write_text(text, encoding="utf-8")
        damage(paths[table], how)
        vehicles = PositionSource([paths[table if table == "stop_visits" else "vehicle_locations"]])
        source = Source(
            [paths["fare_transactions"]], load_format(), read_stop_table(paths["stops"]), positions=vehicles
        )
        located = import_on_timetable(source, Settings(), job)[0].dataset.facts["located"]
        assert located["stops_from_vehicles"] <= located["taps_without_stop"] <= len(CALLS)


@given(damages)
def test_damaged_counts(how):
    with attempt() as job:
        path = job.scratch / "counts.csv"
        path.write_text("route,stop,day,boardings\n1,A,Mon,840\n1,B,Mon,79.5\n,C,Mon,51\n", encoding="utf-8")
        damage(path, how)
        rows = parse_counts(read_table(TableFile(path), COLUMN_NAMES), path.name).rows
        assert rows.boardings.between(0, 3 * MOST_BOARDINGS).all()
        assert rows.name.all()


CHANGES = {
    "version": 1,
    "new_timetable": ["feed.zip"],
    "speeds": [{"line": "1", "percent": 10}],
    "headways": [{"line": "1", "hours": "7-9", "minutes": 5}],
    "new_lines": [{"name": "N", "course": [[27, 45], [27.1, 45]], "one_way": True}],
}
anything = st.recursive(
    st.sampled_from([*VALUES, "x" * 5000, "\0", "\ud800", 10**400, None, True]) | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["line", "changes"]), inner),
    max_leaves=3,
)


def replaced(value, path, new):
    if not (path and isinstance(value, list | dict)):
        return new
    key = list(value if isinstance(value, dict) else range(len(value)))[path[0] % len(value)]
    copy = value.copy()
    copy[key] = replaced(value[key], path[1:], new)
    return copy


@given(
    st.builds(replaced, st.just(CHANGES), st.lists(st.integers(0, 4), max_size=5), anything)
    .map(json.dumps)
    .map(str.encode)
    | edits.map(lambda changes: edited(json.dumps(CHANGES).encode(), changes))
)
@example(json.dumps({"name": "\ud800"}).encode())
@example(json.dumps({"new_timetable": ["x" * 5000]}).encode())
def test_damaged_changes(content):
    with attempt() as job:
        path = job.scratch / "changes.json"
        path.write_bytes(content)
        scenario = load_scenario(path)
        save_scenario(path, scenario)
        assert load_scenario(path) == scenario
