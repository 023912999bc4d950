"""A gap in the export must not be read as riders who stayed at home."""

import numpy as np
import pandas as pd
import pytest
from town import MONDAY, WEEKDAYS, analysed, guesses_of, journey, notes_of, placed_commuters, town, two_places

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.riders.verdicts.judge import why_no_commuters

MIDDLE = "2025-05-17"


def late(records):
    return records.board_time >= MIDDLE


def upper_case_ids(records):
    ids = "ab" + records.card_id + "cf"
    return {
        "a.csv": records.assign(card_id=ids)[~late(records)],
        "b.csv": records.assign(card_id=ids.str.upper())[late(records)],
    }


def ids_without_zeros(records):
    ids = "00" + records.card_id
    return records.assign(card_id=ids.mask(late(records), ids.str.lstrip("0")))


def missing_lines(share):
    def spoil(records):
        lines = records.route.drop_duplicates().sort_values().sample(frac=share, random_state=1)
        return records[~(late(records) & records.route.isin(lines))]

    return spoil


def new_stop_ids(records):
    return records.assign(
        **{end: records[end].mask(late(records), "N" + records[end]) for end in ("board_stop", "alight_stop")}
    )


def metro_missing_for_a_week(records):
    return records[~((records["mode"] == "metro") & records.board_time.between("2025-05-12", "2025-05-19"))]


def a_shard_of_cards_lost(records):
    return records[~late(records) | (records.card_id.str[-1] > "2")]


def half_of_the_rows_lost_for_a_week(records):
    return records[~records.board_time.between("2025-05-12", "2025-05-19") | (np.arange(len(records)) % 2 == 0)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [
        *(upper_case_ids, ids_without_zeros, missing_lines(0.3), missing_lines(0.08), new_stop_ids),
        *(metro_missing_for_a_week, half_of_the_rows_lost_for_a_week, a_shard_of_cards_lost),
    ],
)
def test_commuters_are_those_of_the_whole_data(whole, tmp_path, spoil):
    city, records, commuters = whole
    results, _ = analysed(tmp_path, spoil(records), city / "stops.csv")
    assert results.exact.summary["commuters"] == pytest.approx(commuters, rel=0.05)
    assert "Card ids in two spellings" in guesses_of(results) or any(
        words in notes_of(results) for words in ("left out", "no records on some working days")
    )


@pytest.mark.slow
def test_ids_salted_anew_give_the_longer_stretch(whole, tmp_path):
    city, records, _ = whole
    salted = records.assign(card_id=records.card_id.mask(records.board_time < "2025-05-14", "x" + records.card_id))
    results, _ = analysed(tmp_path, salted, city / "stops.csv")
    stretch, _ = analysed(tmp_path, records, city / "stops.csv", first_date="2025-05-14")
    assert results.dataset.calendar.working_days == stretch.dataset.calendar.working_days
    assert results.exact.summary["commuters"] == pytest.approx(stretch.exact.summary["commuters"], abs=2)
    assert "issued anew" in notes_of(results)
    assert "14 working days from 2025-05-14" in notes_of(results)


def test_stop_ids_dealt_anew_give_the_stretch_that_fits_the_stops(offices, tmp_path):
    """The longer stretch has the ids of other stops."""
    records, places = offices
    ids = np.unique(records[["board_stop", "alight_stop"]])
    other = dict(zip(ids, np.random.default_rng(0).permutation(ids), strict=True))
    after = records.board_time >= MONDAY + pd.Timedelta(days=10)
    changed = {end: records[end].mask(after, records[end].map(other)) for end in ("board_stop", "alight_stop")}
    results, cards = analysed(tmp_path, records.assign(**changed))
    assert (results.dataset.working_days, placed_commuters(cards, places)) == (8, 1)


@pytest.mark.parametrize("share", [0.01, 0.25, 0.5])
def test_a_sample_of_rows_is_refused_as_that(whole, tmp_path, share):
    city, records, _ = whole
    with pytest.raises(InputError, match="sample of rows"):
        analysed(tmp_path, records.sample(frac=share, random_state=0), city / "stops.csv")


@pytest.mark.parametrize("staggered", [False, True])
def test_ids_that_last_a_week_give_no_commuters_even_in_a_small_town(tmp_path, staggered):
    records, _ = town(workers=60)
    day = (records.board_time - MONDAY).dt.days + staggered * records.card_id.str[1:].astype(int)
    results, cards = analysed(tmp_path, records.assign(card_id=records.card_id + "-" + (day // 7).astype(str)))
    assert "ids seem to change" in why_no_commuters(results.dataset)
    assert "commuter" not in cards


def test_the_riders_of_a_small_missing_line_are_judged_on_their_other_days(tmp_path):
    """Their line has records on 7 of the 20 days, which alone is under the line."""
    records, places = town(workers=240)
    lost = (records.route == "row 3") & (records.board_time >= MONDAY + pd.Timedelta(days=9))
    riders = records.card_id[records.route == "row 3"].unique()
    results, cards = analysed(tmp_path, records[~lost])
    assert (results.dataset.working_days, set(cards.visible_days[riders])) == (20, {7})
    assert placed_commuters(cards, places) == 1
    line = results.exact.tables["line_ridership"].rows.query("route == 'row 3'").boardings.sum()
    assert line == pytest.approx((records.route == "row 3").sum() / 20, rel=0.35)


def test_riders_whose_line_has_records_on_too_few_days_are_undetermined(offices, tmp_path):
    ferry = [row for card in range(20) for day in range(3) for row in journey(f"f{card}", 24 * day + 8, 101, 505)]
    ferry = pd.DataFrame(ferry, columns=offices[0].columns).assign(route="ferry")
    results, cards = analysed(tmp_path, pd.concat([offices[0], ferry]))
    assert cards.commuter[cards.index.str.startswith("f")].isna().all()
    assert "A whole export would settle them" in notes_of(results)


def strike(records):
    return records[~(records.board_time.str.startswith("2025-05-14") & (records["mode"] == "bus"))]


def school_holidays(records):
    return records[~(late(records) & (records.card_type == "student"))]


def line_opens(records):
    opens = late(records) & records.route.isin(records.route.value_counts().index[:3])
    return records.assign(route=records.route.mask(opens, "new"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "days", "rel"), [(strike, 21, 0.02), (school_holidays, 22, 0.08), (line_opens, 22, 0.02)]
)
def test_real_changes_raise_no_alarm(whole, tmp_path, change, days, rel):
    city, records, commuters = whole
    results, _ = analysed(tmp_path, change(records), city / "stops.csv")
    assert results.dataset.working_days == days
    assert results.exact.summary["commuters"] == pytest.approx(commuters, rel=rel)


def test_whole_records_and_a_sample_of_cards_have_no_gaps(whole, tmp_path):
    city, records, _ = whole
    for own in (records, records[records.card_id.str[-1] == "3"]):
        dataset = analysed(tmp_path, own, city / "stops.csv")[0].dataset
        assert (dataset.working_days, dataset.gaps) == (22, [])


def test_riders_who_take_transit_one_way_only_are_no_sample_of_rows(tmp_path):
    records, places = town(workers=240)
    assert placed_commuters(analysed(tmp_path, records[records.board_time.dt.hour < 12])[1], places) == 1


def test_a_line_that_runs_on_fridays_makes_no_commuters(offices, tmp_path):
    market = [
        row for card in range(40) for day in WEEKDAYS[4::5] for row in journey(f"m{card}", 24 * day + 10, 101, 505)
    ]
    market = pd.DataFrame(market, columns=offices[0].columns).assign(route="market")
    results, cards = analysed(tmp_path, pd.concat([offices[0], market]))
    assert (results.dataset.gaps, set(cards.commuter[cards.index.str.startswith("m")])) == ([], {False})


def test_the_check_can_be_switched_off(whole, tmp_path):
    city, records, _ = whole
    results, _ = analysed(tmp_path, records.sample(frac=0.25, random_state=0), city / "stops.csv", check_records=False)
    assert results.dataset.working_days == 22


def test_renamed_lines_are_no_gap(whole, tmp_path):
    city, records, commuters = whole
    results, _ = analysed(
        tmp_path, records.assign(route=records.route.mask(late(records), "N" + records.route)), city / "stops.csv"
    )
    assert results.exact.summary["commuters"] == pytest.approx(commuters, rel=0.01)
    assert results.exact.summary["undetermined_cards"] < 5


def test_teams_that_alternate_weeks_keep_their_ids(offices, tmp_path):
    teams = town(lambda number: [(24 * day + 8, 9) for day in WEEKDAYS if day // 7 % 2 == number % 2], workers=400)[0]
    results, _ = analysed(tmp_path, pd.concat([offices[0], teams.assign(card_id="t" + teams.card_id)]))
    assert results.dataset.working_days == 20


def test_a_town_full_of_visitors_is_neither_a_sample_nor_new_ids(tmp_path):
    rng = np.random.default_rng(0)
    records, places = town(workers=60)
    visits = [
        row
        for card in range(2800)
        for day in range(card % 28, min(card % 28 + 3, 28))
        for row in journey(f"v{card}", 24 * day + rng.uniform(8, 18), *two_places(rng))
    ]
    _, cards = analysed(tmp_path, pd.concat([records, pd.DataFrame(visits, columns=records.columns)]))
    assert placed_commuters(cards, places) == 1
