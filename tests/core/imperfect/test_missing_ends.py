"""A card whose journeys lack their ends is judged by its boardings and its routine, and is never taken for a "no"."""

import numpy as np
import pandas as pd
import pytest
from cities import parquet
from sklearn.metrics import f1_score
from town import WEEKDAYS, analysed, entries_of, journey, notes_of, placed_commuters, stops, town

from commuter_patterns.core.render.findings import share_sentence, trust_sentence


@pytest.mark.slow
@pytest.mark.parametrize("changes", [False, True], ids=["the gate's line", "second lines boarded at the change"])
@pytest.mark.parametrize("infer_exits", [True, False])
def test_boardings_alone_show_a_commute(tmp_path, changes, infer_exits):
    records, places = town(workers=100, others=100, changes=changes)
    results, cards = analysed(tmp_path, entries_of(records), infer_exits=infer_exits)
    assert f1_score(cards.index.isin(places.index), cards.commuter.fillna(False).astype(bool)) >= 0.98
    assert placed_commuters(cards, places) >= 0.97
    assert results.exact.summary["undetermined_cards"] == 0


@pytest.fixture(scope="module")
def buses_without_stops(whole, tmp_path_factory):
    city, records, _ = whole
    bus = records["mode"] == "bus"
    records = records.assign(board_stop=records.board_stop.mask(bus), alight_stop=records.alight_stop.mask(bus))
    results, cards = analysed(tmp_path_factory.mktemp("buses"), records, city / "stops.csv")
    return results, parquet(city / "truth.parquet").merge(cards, "left", "card_id", suffixes=("_true", ""))


def test_the_same_lines_at_the_same_hours_show_a_commute(buses_without_stops):
    cards = buses_without_stops[1]
    assert f1_score(cards.commuter_true, cards.commuter.fillna(False).astype(bool)) >= 0.9


def test_no_share_takes_the_undetermined_for_a_no(buses_without_stops):
    results, _ = buses_without_stops
    facts = results.exact.summary
    commuters, undetermined, cards = facts["commuters"], facts["undetermined_cards"], facts["cards"]
    assert undetermined > 50
    assert facts["commuter_share"]["cards"] == round(commuters / (cards - undetermined), 4)
    assert facts["commuter_share_range"]["cards"] == [
        round(part / cards, 4) for part in (commuters, commuters + undetermined)
    ]
    assert (
        f"At least {commuters} of {cards:,} cards commute, and too little is known of {undetermined} more"
        in share_sentence(facts)
    )
    assert facts["commuters_at_most"] >= commuters + undetermined
    assert f" to {facts['commuters_at_most']} commuters" in trust_sentence(facts)
    assert results.exact.tables["ridership"].rows.undetermined.sum() > 50


@pytest.mark.parametrize(("stop", "advice"), [(None, "no stop in the records"), ("unlisted", "Matching more stops")])
def test_the_advice_fits_the_cause(offices, tmp_path, stop, advice):
    records = entries_of(offices[0])
    results, _ = analysed(tmp_path, records.assign(board_stop=records.board_stop.mask(records.card_id < "w", stop)))
    assert results.exact.summary["undetermined_cards"] > 5
    assert advice in notes_of(results)


def test_a_chance_errand_is_no_home(offices, tmp_path):
    """Only each card's first two legs have stops."""
    records, places = offices
    hidden = (records.groupby("card_id").cumcount() >= 2) & (records.card_id < "w010")
    hidden |= records.card_id < "w"
    ends = {end: records[end].mask(hidden) for end in ("board_stop", "alight_stop")}
    cards = analysed(tmp_path, records.assign(**ends))[1].loc[places.index[:10]]
    assert np.all(cards.commuter)
    assert pd.isna(cards[["home_stop", "work_stop"]]).all(axis=None)


def test_an_inferred_exit_beside_the_workplace_does_not_replace_it(tmp_path):
    """The rows lie 700 m apart, so the gate's line passes within a walk of a workplace on the next row."""
    rides = [(card, 101 + card % 4, 208 + card % 3) for card in range(12)] + [
        (card, 108 + card % 3, 301) for card in range(12, 15)
    ]
    rows = [
        row
        for card, home, work in rides
        for day in WEEKDAYS
        for row in (
            *journey(f"c{card:02}", 24 * day + 8.1, home, work),
            *journey(f"c{card:02}", 24 * day + 17, work, home),
        )
    ]
    records = pd.DataFrame(rows, columns=["card_id", "route", "board_time", "board_stop", "alight_time", "alight_stop"])
    cards = analysed(
        tmp_path, entries_of(records), stops().assign(stop_lat=lambda own: 51.4 + (own.stop_lat - 51.4) * 0.63)
    )[1]
    assert list(cards.work_stop) == [str(work) for _, _, work in rides]
