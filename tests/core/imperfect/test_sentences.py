"""A sentence or a name says only what its table does."""

import numpy as np
import pandas as pd
import pytest
from town import WEEKDAYS, analysed, entries_of, journey, stops

from commuter_patterns.core.render.findings import findings
from commuter_patterns.core.riders.segments.naming import name_segment


def corridor(minutes):
    """A card for each of the minutes, which it takes for 8.9 km. A direct service would take 28."""
    rows = [
        (*row[:4], row[2] + pd.Timedelta(minutes=own), row[5])
        for card, own in enumerate(minutes)
        for day in WEEKDAYS
        for row in journey(f"c{card}", 24 * day + 7.1 + card / 1000, 101, 901)
    ]
    return pd.DataFrame(rows, columns=["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop"])


def opening(results):
    return " ".join(findings(results.exact))


@pytest.mark.parametrize(
    ("minutes", "listed", "headline"),
    [([15] * 20 + [40] * 10, False, False), ([50] * 6, True, False), ([50] * 30, True, True)],
    ids=["slower for most", "few riders", "worth it"],
)
def test_a_direct_service_must_be_quicker_and_matter(tmp_path, minutes, listed, headline):
    results, _ = analysed(tmp_path, corridor(minutes))
    assert len(results.exact.tables["direct_services"].rows) == listed
    assert ("save about 22 minutes for each of 30 riders" in opening(results)) == headline
    assert ("direct service" in opening(results)) == headline


def test_two_assumed_speeds_save_nothing(offices, tmp_path):
    records = pd.concat([offices[0].assign(card_id=offices[0].card_id + str(copy)) for copy in range(6)])
    assert analysed(tmp_path, entries_of(records))[0].exact.tables["direct_services"].rows.empty


def test_a_segment_is_named_by_its_busiest_hour():
    departures = np.full(24, 4.0)
    departures[[9, 14, 15]] = 12, 9, 10
    assert str(name_segment(departures, 0, 4)) == "Flexible hours, most at 09:00"


def test_a_groups_boardings_do_not_bear_one_stops_name(tmp_path):
    table = stops().assign(stop_name=lambda own: "Stop " + own.stop_id)
    table.loc[table.stop_id == "102", "stop_lon"] = -0.999
    rows = analysed(tmp_path, corridor([30] * 6), table)[0].exact.tables["stop_ridership"].rows
    assert list(rows.stop_name[rows.boardings > 0]) == ["Stop 101 (+1)"]


def test_a_flows_distance_is_its_commuters(offices, tmp_path):
    results, cards = analysed(tmp_path, offices[0], min_cards=3)
    flows = results.exact.tables["routes"].rows.query("segment == 0")
    assert "hexagons" in results.exact.summary["routes"]["ends"]
    assert flows.distance_km.between(
        cards.commute_km[offices[1].index].min(), cards.commute_km[offices[1].index].max()
    ).all()


def test_averages_say_whom_and_what_they_leave_out(offices, tmp_path):
    records = offices[0]
    results, _ = analysed(tmp_path, records.assign(alight_time=records.alight_time.mask(records.card_id >= "w030")))
    assert "That is for the 25% of commuters whose exits are timed" in opening(results)
    assert "without the walk at each end and the first wait" in opening(results)
