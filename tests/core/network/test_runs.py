"""Whole runs on a network, from files of records."""

import numpy as np
import pandas as pd
import pytest
from cities import analyse_without_qgis, everything_in, make_city
from feeds import (
    COMMUTING_TRIPS,
    PLACES,
    both_ways,
    commuting_records,
    error_of_loads,
    feed_of,
    imbalance,
    layer_of_lines,
    lon_lat,
    stops_text,
    write_feed,
)
from town import entries_of, notes_of

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.model.networkfile import NETWORK
from commuter_patterns.core.sample.city import write_city

QUICK = {"segments": 1, "sample_cards": 0, "threads": 1}
BOTH_WAYS = {f"{start}>{end}": 12 for start, end in ("AB", "BC", "CD", "DC", "CB", "BA")}


@pytest.fixture
def feed(tmp_path):
    return write_feed(tmp_path / "feed", COMMUTING_TRIPS)


def analysed(folder, records, stops=None, **options):
    """Without `records`, those of the last run."""
    if records is not None:
        records.to_csv(folder / "records.csv", index=False)
    return analyse_without_qgis([folder / "records.csv"], stops, folder / "out", **QUICK | options)[0]


def loads_of(results):
    rows = results.exact.tables["load_profiles"].rows.query("riders > 0")
    return {f"{row.from_stop}>{row.to_stop}": row.riders for row in rows.itertuples()}


def half_hours_from_a(results):
    return results.exact.tables["link_half_hours"].rows.query("from_stop == 'A'").half_hour.tolist()


def by_coordinates(records):
    """Each tap is within 60 m of its stop."""
    rng = np.random.default_rng(0)
    for end in ("board", "alight"):
        near = [PLACES[stop] for stop in records.pop(f"{end}_stop")] + rng.uniform(-0.04, 0.04, (len(records), 2))
        records[[f"{end}_lon", f"{end}_lat"]] = lon_lat(near)
    return records


def test_the_records_own_trips_are_used_and_a_rerun_keeps_its_network(tmp_path, feed):
    first = analysed(tmp_path, commuting_records(), feeds=[feed])
    assert (loads_of(first), half_hours_from_a(first)) == (BOTH_WAYS, ["07:00"])
    kept = (tmp_path / "out" / NETWORK).stat().st_mtime_ns
    again = analysed(tmp_path, None, feeds=[feed])
    assert (tmp_path / "out" / NETWORK).stat().st_mtime_ns == kept
    assert everything_in(again.exact) == everything_in(first.exact)

    for name in ("trips.txt", "stop_times.txt"):
        (feed / name).write_text((feed / name).read_text().replace("1/ABCDE/07:20", "renamed"))
    assert half_hours_from_a(analysed(tmp_path, None, feeds=[feed])) == ["07:30"]


def test_the_records_own_direction_steers_legs_that_nothing_else_can(tmp_path, feed):
    records = entries_of(commuting_records()).drop(columns="trip_id")
    once = records[:1].assign(card_id="x", board_stop="C", direction_id="W")
    loads = loads_of(analysed(tmp_path, pd.concat([records, once]), feeds=[feed]))
    assert loads == pytest.approx(BOTH_WAYS | {"C>B": 12.1, "B>A": 12.1}, abs=0.001)


def test_entries_without_a_line_get_loads_and_commuting_times(tmp_path, feed):
    records = entries_of(commuting_records()).drop(columns=["route", "trip_id", "direction_id"])
    records.to_csv(tmp_path / "records.csv", index=False)
    results, cards = analyse_without_qgis([tmp_path / "records.csv"], feed, tmp_path / "out", **QUICK)
    assert loads_of(results) == BOTH_WAYS
    assert cards.commute_minutes.tolist() == [15] * 12
    assert cards.network_km.tolist() == pytest.approx([6] * 12, abs=0.01)


def test_records_with_coordinates_ride_a_timetable(tmp_path, feed):
    assert loads_of(analysed(tmp_path, by_coordinates(commuting_records()), feeds=[feed])) == BOTH_WAYS


def test_grid_cells_ride_a_layer_and_a_rerun_without_it_keeps_no_network(tmp_path):
    records = by_coordinates(commuting_records())
    results = analysed(tmp_path, records, lines=layer_of_lines(("1", [(-1, 0), (8, 0)])))
    assert set(loads_of(results).values()) <= set(np.arange(121) / 10)
    assert max(loads_of(results).values()) == 12
    assert results.exact.tables["line_loads"].rows.passenger_km.tolist() == pytest.approx([24 * 6], rel=0.07)
    assert results.public.tables["load_profiles"].rows.from_name.str.fullmatch(r"km \d\.\d").all()
    assert (tmp_path / "out" / NETWORK).exists()
    assert "line_loads" not in analysed(tmp_path, None, infer_lines=False).exact.tables
    assert not (tmp_path / "out" / NETWORK).exists()


def test_an_unusable_feed_that_is_given_only_as_the_stops_is_passed_over(tmp_path, feed):
    (feed / "calendar.txt").unlink()
    results = analysed(tmp_path, commuting_records(), feed)
    assert "only the stops were used. calendar.txt in feed is missing" in notes_of(results)
    assert results.exact.summary["network"]["source"] == "records"
    with pytest.raises(InputError, match=r"calendar\.txt in feed is missing"):
        analysed(tmp_path, None, feeds=[feed])


def test_working_out_the_lines_changes_no_other_exact_figure(tmp_path):
    city = make_city(tmp_path / "city", 600, seed=3)
    with_lines, without = (
        everything_in(analysed(city, None, city / "stops.csv", infer_lines=wanted).exact) for wanted in (True, False)
    )
    assert "load_profiles.riders" in with_lines.keys() - without.keys()
    assert {name for name in without if with_lines[name] != without[name]} <= {
        *("fact settings", "fact notes", "fact messages", "fact guesses")
    }


@pytest.mark.parametrize(
    ("keeps", "most"), [(lambda records: records, 0.02), (entries_of, 0.05)], ids=["exits", "entries"]
)
def test_the_sample_city_s_loads_are_near_the_truth(city, tmp_path, keeps, most):
    records = keeps(pd.read_csv(city / "records.csv", dtype=str))
    profiles = analysed(tmp_path, records, city / "stops.csv", feeds=[city / "feed.zip"]).exact.tables["load_profiles"]
    assert error_of_loads(profiles.rows, city / "truth-loads.csv") < most
    assert imbalance(profiles.rows) < 0.001


def test_made_up_riders_ride_a_feed_that_lacks_morning_service(job, tmp_path):
    trips = [*both_ways("1", "A B C D E F", range(12, 20)), *both_ways("M", "C G H", range(12, 20))]
    write_city(tmp_path.joinpath, 300, 1, job, feeds=[feed_of(job, trips, rail="M")])
    assert str(job.notes[0]).startswith("feed has no morning service: its trips begin from 12:00 to 19:00.")
    results = analysed(tmp_path, None, feeds=[tmp_path / "feed.zip"])
    assert error_of_loads(results.exact.tables["load_profiles"].rows, tmp_path / "truth-loads.csv") < 0.02
    assert "morning_peak" in set(results.exact.tables["link_loads"].rows.period)


def test_made_up_riders_need_service_both_ways(job, tmp_path):
    with pytest.raises(InputError, match="with service both ways"):
        write_city(tmp_path.joinpath, 300, 1, job, feeds=[feed_of(job, both_ways("1", "A B C")[:14])])


@pytest.mark.parametrize("lines", [None, layer_of_lines(("1", [(0, 0), (6, 0)]))], ids=["records", "layer"])
def test_with_entries_only_each_direction_runs_on_past_its_last_boarding(tmp_path, lines):
    (tmp_path / "stop-list.csv").write_text(stops_text(), encoding="utf-8")
    results = analysed(tmp_path, entries_of(commuting_records()), tmp_path / "stop-list.csv", lines=lines)
    profiles = results.exact.tables["load_profiles"].rows
    assert sorted(profiles.query("boardings > 0").from_stop) == ["A", "D"]
    assert sorted(profiles.query("alightings > 0").to_stop) == ["A", "D"]
    assert set(profiles.riders) == {12}
