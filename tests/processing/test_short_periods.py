"""Records that cannot show commuters still give everything else, and no commuter figure."""

import re

import audit
import pandas as pd
import pytest
from cities import cards_of, exact_layer_of, summary_of
from qgis.core import QgsProcessingException

TUESDAY, SATURDAY = "2025-05-06", "2025-05-10"
FOR_ALL_RIDERS = {"ridership", "stop_ridership", "transfers", "journey_matrix", "line_loads", "load_profiles"}


@pytest.fixture(scope="module")
def records(city):
    rows = pd.read_csv(city / "records.csv", dtype=str)
    time = pd.to_datetime(rows["board_time"], errors="coerce")
    return rows.assign(day=(time - pd.Timedelta(hours=4)).dt.strftime("%Y-%m-%d"), hour=time.dt.hour)


@pytest.fixture(scope="module")
def analysed(run, city, tmp_path_factory):
    def analysed(rows):
        folder = tmp_path_factory.mktemp("short")
        rows.drop(columns=["day", "hour"]).to_csv(folder / "records.csv", index=False)
        inputs = {"TIMETABLE": city / "feed.zip", "ZONES": city / "zones.geojson", "HOLIDAYS": "2025-05-01"}
        assert run("analyse", RECORDS=folder / "records.csv", **inputs, OUTPUT=folder / "result")["COMMUTERS"] is None
        return folder / "result"

    return analysed


@pytest.fixture(scope="module")
def one_day(analysed, records):
    """A Tuesday, and the first hours of Wednesday, where the export was cut."""
    return analysed(records[(records["day"] == TUESDAY) | ((records["day"] == "2025-05-07") & (records["hour"] < 9))])


def text_of(result):
    page = (result / "report.html").read_text(encoding="utf-8")
    return " ".join(re.sub(r"<style.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL).split())


def test_one_day_gives_the_figures_of_all_riders(one_day, records):
    summary = summary_of(one_day)
    assert set(summary["tables"]) >= FOR_ALL_RIDERS
    boardings = exact_layer_of(one_day, "line_loads")["boardings"].sum()
    assert boardings >= 0.95 * (records["day"] == TUESDAY).sum()
    journeys = exact_layer_of(one_day, "journey_matrix").query("period == 'day'")["journeys"].sum()
    assert journeys == pytest.approx(summary["working_day_journeys"], rel=0.01)
    assert "Left out for lacking a morning or an evening peak: 2025-05-07" in text_of(one_day)
    assert audit.small_counts(one_day) == set()
    assert audit.files_naming_cards(one_day, cards_of(one_day)["card_id"]) == set()


def test_one_day_says_first_why_it_has_no_commuter_figure(one_day):
    summary = summary_of(one_day)
    assert "Commuters need 5 working days, and the records hold one working day" in text_of(one_day)[:600]
    assert not [name for name in summary if "commut" in name and not isinstance(summary[name], str)]
    columns = [name for table in summary["tables"].values() for name in table["columns"]]
    assert not [name for name in columns if re.search("commut|segment|resident|worker", name)]
    assert "commuter" not in cards_of(one_day)


def test_steps_that_need_commuters_refuse_one_day_and_the_others_take_it(run, one_day, result, tmp_path):
    cards = one_day / "private" / "cards.parquet"
    with pytest.raises(QgsProcessingException, match="Commuters need 5 working days"):
        run("identifycommuters", CARDS=cards, OUTPUT=tmp_path / "cards.parquet")
    with pytest.raises(QgsProcessingException, match="Commuters need 5 working days"):
        run("compareperiods", BEFORE=one_day, AFTER=result, OUTPUT=tmp_path / "change")
    run("linkloads", CARDS=cards, EXACT=True, OUTPUT=tmp_path / "streets.gpkg", BY_LINE=tmp_path / "lines.csv")
    lines = pd.read_csv(tmp_path / "lines.csv")
    assert lines["boardings"].sum() == pytest.approx(exact_layer_of(one_day, "line_loads")["boardings"].sum())


@pytest.mark.slow
def test_part_of_a_saturday_is_named_with_its_hours(analysed, records):
    result = analysed(records[(records["day"] == SATURDAY) & records["hour"].between(9, 12)])
    assert set(summary_of(result)["tables"]) >= FOR_ALL_RIDERS - {"transfers"}
    assert "Saturday 10 May 2025, 09:00 to 13:00" in text_of(result)
    assert "average working day" not in re.sub(r"Give .*?\.", "", text_of(result))


@pytest.mark.slow
def test_ids_that_change_daily_give_the_loads_that_lasting_ids_do(analysed, records, result):
    daily = analysed(records.assign(card_id=records["card_id"] + records["day"]))
    assert "on which each card can be followed" in text_of(daily)[:600]
    found, lasting = (exact_layer_of(own, "journey_zones")["origins"].sum() for own in (daily, result))
    assert found == pytest.approx(lasting, rel=0.02)
