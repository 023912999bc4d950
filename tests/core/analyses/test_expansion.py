"""From cards to all riders: by counts, by a sample's share, and by the riders that a tap paid for."""

import io

import numpy as np
import pandas as pd
import pytest
from cities import analyse_without_qgis, everything_in
from feeds import both_ways, write_feed
from town import analysed, notes_of, town

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.ingest.counts import parse_counts

COLUMNS = ["card_id", "mode", "route", "board_time", "board_stop", "alight_time", "alight_stop"]
FIRST, SECOND = ("bus", "1", "07:00", "A", "07:10", "C"), ("tram", "2", "07:15", "C", "07:25", "H")
# Twenty ride only line 1, ten only line 2, and ten change from the one to the other.
RIDERS = {"one": (20, [FIRST]), "two": (10, [SECOND]), "both": (10, [FIRST, SECOND])}


def records(riders):
    day = "2025-03-03 "
    rows = [
        (f"{name}{card}", mode, route, day + board, start, day + alight, end)
        for name, (cards, legs) in riders.items()
        for card in range(cards)
        for mode, route, board, start, alight, end in legs
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.fixture
def expand(tmp_path):
    feed = write_feed(tmp_path / "feed", [*both_ways("1", "A B C"), *both_ways("2", "C G H"), *both_ways("3", "C D")])

    def expand(counts=None, table=None, **options):
        (records(RIDERS) if table is None else table).to_csv(tmp_path / "records.csv", index=False)
        paths = [tmp_path / "records.csv"]
        return analyse_without_qgis(paths, None, tmp_path / "out", feeds=[feed], counts=counts, **options)[0]

    return expand


def column(result, table, key, name):
    rows = result.tables[table].rows
    return rows[rows[name] > 0].groupby(key, observed=True)[name].sum().to_dict()


def journeys(result):
    return sorted(result.tables["journey_matrix"].rows.query("period == period.iloc[0]").all_journeys)


@pytest.mark.parametrize(
    "counts",
    [
        "route,boardings\n1,90\n2,30\n",
        "line,direction,riders\n01,0,45\n01,1,45\n2,0,30\n",
        "route,boardings\n1,90\n2,30\n3,\n,120\n",
        "stop_id,boardings\nA,90\nC,30\n",
        "mode,boardings\nBus,90\ntram,30\n",
        "route,mode,boardings\n1,bus,90\n,tram,30\n",
    ],
)
def test_every_table_meets_the_counts_and_a_journey_with_a_change_has_one_weight(expand, counts):
    """The weights are 3a, 1.5b and 2.25ab, with 60a + 22.5ab = 90 and 15b + 22.5ab = 30."""
    exact, lines = expand(counts).exact, pytest.approx({"1": 90, "2": 30}, rel=0.001)
    assert column(exact, "line_ridership", "route", "all_boardings") == lines
    assert column(exact, "line_loads", "line", "all_boardings") == lines
    assert column(exact, "line_loads", "line", "boardings") == {"1": 30, "2": 20}
    assert exact.tables["expansion"].rows.factor.tolist() == pytest.approx([3, 1.5], rel=0.001)
    loads = pytest.approx({"A": 90, "B": 90, "C": 30, "G": 30}, rel=0.001)
    assert column(exact, "load_profiles", "from_stop", "all_riders") == loads
    assert column(exact, "link_half_hours", "from_stop", "all_riders") == loads
    changing = np.roots([1, -160, 2700]).min()
    assert journeys(exact) == pytest.approx([30 - changing, changing, 90 - changing], rel=0.001)


def test_a_line_without_a_count_and_a_count_without_a_line_get_a_note(expand):
    results = expand("route,boardings\n1,60\n77,500\n", records({name: RIDERS[name] for name in ("one", "two")}))
    assert column(results.exact, "expansion", "name", "all_boardings") == {"1": 60, "Without a count": 10}
    assert "33% of the cards' boardings have no count" in notes_of(results)
    assert "were not used: 1, such as 77" in notes_of(results)


def test_a_mode_s_count_beside_those_of_its_lines_is_said_to_be_of_the_others(expand):
    results = expand("route,mode,boardings\n1,,90\n,bus,30\n", records(RIDERS).assign(mode="bus"))
    assert column(results.exact, "expansion", "name", "all_boardings") == pytest.approx({"1": 90, "bus": 30}, rel=0.001)
    assert "60% of the cards' boardings have several counts" in notes_of(results)


def test_legs_of_unknown_exit_carry_their_weight_too(expand):
    table = records(RIDERS)
    table.loc[:9, ["alight_time", "alight_stop"]] = ""
    exact = expand("route,boardings\n1,90\n2,30\n", table).exact
    assert column(exact, "line_loads", "line", "all_boardings") == pytest.approx({"1": 90, "2": 30}, rel=0.001)
    assert column(exact, "journey_zones", "zone_name", "all_origins")["A"] == pytest.approx(90, rel=0.001)


@pytest.mark.parametrize(
    ("counts", "percent", "boardings"), [(None, 100, 50), (None, 25, 200), ("route,boardings\n1,75\n", 100, 75)]
)
def test_a_tides_tap_stands_for_all_the_riders_that_it_paid_for(expand, counts, percent, boardings):
    tides = {"token_id": [f"c{card}" for card in range(30)], "event_timestamp": "2025-03-03 07:00:10", "route_id": "1"}
    tides |= {"fare_action": "Enter", "stop_id": "A", "num_riders": ["3", "1", ""] * 10}
    exact = expand(counts, pd.DataFrame(tides), sample_percent=percent).exact
    assert column(exact, "line_ridership", "route", "boardings") == {"1": 30}
    assert column(exact, "line_ridership", "route", "all_boardings") == pytest.approx({"1": boardings}, rel=0.001)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ("route,boardings\n1,9\n2,3\n", "12 boardings in all, and the cards alone make 50 .* not in thousands"),
        ("route,boardings\n1,1980\n2,660\n", "not of a month or a year"),
        ("route,boardings\n1,90\n2,5\n", "5 boardings for 2, and the cards alone make 20"),
        ("route,boardings\nx,90\n", "names no line, stop or mode of the records. It has x, and they have 1, 2"),
    ],
)
def test_counts_that_cannot_be_of_these_records_are_refused(expand, counts, message):
    with pytest.raises(InputError, match=message):
        expand(counts)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("route,total\n1,9\n", "needs a column boardings"),
        ("route,boardings\n1,many\n", 'boardings of 1 in counts.csv are "many"'),
        ("route,boardings\n1,950\n2,12.345\n", "such as 12.345, in which the point may part thousands"),
        ("route,boardings\n1,-3\n", "which is no count"),
        ("route,boardings\n1,\n", "no row with a count"),
        ("route,boardings\n1,9\n1,9\n", "the same row twice"),
        ("route,direction,boardings\n1,In,4\n1,Out,n/a\n", "a count in only some of the rows for 1"),
        ("route,direction,boardings\n1,In,4\n,Out,5\n", "such as 5, in a row that names no line"),
        ("route,boardings\n1,100000001\n", "no count. Give a number from 0 to 100,000,000"),
        ("route,Day Type,ridership\n2,Weekday,5\n1,Weekday,9\n1,Sunday,4\n", "rows for 1 that differ in Day Type"),
        ("route,direction,boardings\n1,In,4\n1,Out,5\n1,Total,9\n", "a total for 1 in the column direction"),
    ],
)
def test_a_faulty_table_of_counts_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_counts(pd.read_csv(io.StringIO(text), dtype=object, keep_default_na=False), "counts.csv")


def test_counts_may_name_their_day_and_be_totals_up_to_a_number_of_rows(monkeypatch):
    table = pd.DataFrame({"route": ["1", "1", "2"], "date": ["May", "May", "June"], "way": ["In", "Out", "Both"]})
    table["boardings"] = ["4", "5", "7"]
    assert parse_counts(table, "counts.csv").rows.boardings.tolist() == [9, 7]
    monkeypatch.setattr("commuter_patterns.core.ingest.counts.MAX_COUNTS", 2)
    with pytest.raises(InputError, match="has 3 rows, and the limit is 2"):
        parse_counts(table, "counts.csv")


def test_a_line_s_only_rider_is_neither_listed_nor_made_to_stand_out_elsewhere(expand):
    """Weighted to the count of line 3, the rider would show as a crowd on line 1 at the hour of the ride."""
    late = ("bus", "1", "12:00", "A", "12:10", "C")
    riders = RIDERS | {"noon": (12, [late]), "alone": (1, [late, ("bus", "3", "12:15", "C", "12:20", "D")])}
    results = expand("route,boardings\n1,86\n2,40\n3,30\n", records(riders))
    assert column(results.exact, "ridership", "half_hour", "all_boardings")["12:00"] == pytest.approx(2 * 14)
    assert "rest on too few cards" in notes_of(results)
    for table, key in (
        ("expansion", "name"),
        ("line_ridership", "route"),
        ("line_loads", "line"),
        ("link_loads", "line"),
    ):
        assert set(results.public.tables[table].rows[key]) == {"1", "2"}


def test_counts_scale_no_commuter_and_depend_on_no_partition_or_thread(tmp_path):
    changing, direct = town(workers=40, changes=True)[0], town(workers=60, seed=1)[0]
    table = pd.concat([changing, direct.assign(card_id="d" + direct.card_id)])
    table["route"] = table.route.str[-1]
    daily = table.groupby("route").size() / 20
    counts = (daily * np.linspace(1.3, 1.6, len(daily))).rename("boardings")
    one, many = (
        analysed(tmp_path, table, counts=counts.to_csv(), partitions=count, threads=count)[0] for count in (1, 3)
    )
    assert everything_in(one.exact) == everything_in(many.exact)
    assert everything_in(one.public) == everything_in(many.public)
    assert column(one.exact, "expansion", "name", "all_boardings") == pytest.approx(counts.to_dict(), rel=0.005)
    assert one.exact.summary["commuters"] == 100
    assert "all_commuters" not in one.exact.summary
    assert not any("all_commuters" in own.rows or "all_residents" in own.rows for own in one.exact.tables.values())


def test_a_sample_s_share_scales_commuters_too(tmp_path):
    results = analysed(tmp_path, town(workers=40)[0], sample_percent=25)[0]
    assert (results.exact.summary["commuters"], results.exact.summary["all_commuters"]) == (40, 160)
    rows = results.exact.tables["journey_matrix"].rows
    assert rows.all_journeys.tolist() == pytest.approx((4 * rows.journeys).tolist())
    for result in (results.exact, results.public):
        scaled = [own.rows for own in result.tables.values() if "all_residents" in own.rows]
        assert scaled
        for rows in scaled:
            assert rows.all_residents.fillna(-1).tolist() == (4 * rows.residents).fillna(-1).tolist()
