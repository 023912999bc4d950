"""What changes do to the town of `whatif`. Its lines run every ten minutes, so the usual wait is four and a half."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import audit
import numpy as np
import pandas as pd
import pytest
import whatif
from cities import everything_in, layer_of, parquet
from feeds import CALENDAR, PLACES, feed_of, write_feed
from qgis.core import QgsProcessingException
from whatif import LINES, course

from commuter_patterns.core.analyses.scenario.applying import apply
from commuter_patterns.core.analyses.scenario.changes import Headway, NewLine, Removal, Scenario, Speed
from commuter_patterns.core.analyses.scenario.opening import TimedResult
from commuter_patterns.core.analyses.scenario.presentation import WhatIf
from commuter_patterns.core.analyses.scenario.study import Study
from commuter_patterns.core.analyses.scenario.tables import answers_of
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.disclosure import gate
from commuter_patterns.core.model.fifths import FIFTHS, save_fifths
from commuter_patterns.core.model.networkfile import NETWORK, load_network, save_network

EXPRESS = NewLine("Express", course("A", "F"), kmh=60)
NO_WAY = np.inf
TODAY = {"far": [29.5, 29.5], "few": [9.5, 9.5], "near": [14.5, 14.5], "north": [29.5, 34.5]}


@pytest.fixture(scope="module")
def town(whatif_result):
    # Of the stops A to J, the first is in the lowest fifth and H in the highest.
    save_fifths(whatif_result / FIFTHS, {"income": np.array([0, 2, 2, 2, 2, 2, 2, 4, -1])})
    return whatif_result


@pytest.fixture(scope="module")
def study(town):
    return Study.of(TimedResult.at(town), 10_000, Job(town.parent, threads=1))


class Tried:
    def __init__(self, study, job, feeds=(), **changes):
        scenario = Scenario(**changes)
        self.outcome = study.test(scenario, apply(scenario, feeds, study.result, job), job).with_lines_scored(job)
        self.answers = answers_of(self.outcome, job)
        self.exact = self.answers.exact()
        self.commuters, self.journeys = (self.exact.summary[f"of_{who}"] for who in ("commuters", "journeys"))
        group = pd.Series(study.commuters["card_id"]).str.rstrip("0123456789")
        self.minutes = {
            name: own.drop_duplicates().squeeze().tolist()
            for name, own in pd.DataFrame(self.outcome.after.commutes.T).groupby(group)
        }

    def rows(self, table, index):
        return self.exact.tables[table].rows.set_index(index)

    @property
    def findings(self):
        return " ".join(WhatIf.findings(self.exact))


def test_no_change_and_the_same_feed_give_no_gain_or_loss(study, job):
    for tried in (Tried(study, job), Tried(study, job, [feed_of(job, whatif.trips())])):
        assert tried.minutes == TODAY
        for figures in (tried.commuters, tried.journeys):
            assert [figures[name] for name in ("gain", "lose", "no_way", "hours_saved", "hours_lost")] == [0] * 5
        assert tried.exact.summary["vehicle_hours"] == 0


def test_an_express_helps_its_riders_and_harms_nobody(study, job):
    tried = Tried(study, job, new_lines=(EXPRESS,))
    assert tried.minutes == TODAY | {"far": [14.5, 14.5]}
    assert [tried.commuters[name] for name in ("gain", "gain_minutes", "lose", "net_hours")] == [24, 30, 0, 12]
    assert [tried.journeys[name] for name in ("journeys", "gain", "net_hours")] == [116.6, 48, 12]
    # It runs 114 times each way, for ten minutes.
    assert tried.exact.summary["vehicle_hours"] == pytest.approx(38, abs=0.03)
    assert tried.commuters["minutes_per_vehicle_hour"] == pytest.approx(12 * 60 / 38, abs=0.1)
    assert "24 would find Express quicker" in tried.findings
    assert tried.rows("zone_change", "zone_name").net_hours.loc[lambda hours: hours != 0].to_dict() == {"A": 12}
    assert tried.rows("journey_zones", "zone_name").net_hours.loc[lambda hours: hours != 0].to_dict() == {
        "A": 6,
        "F": 6,
    }
    assert tried.rows("fifth_change", "fifth").gain.tolist() == [24, 0, 0, 0, 0]
    assert tried.rows("fifth_change", "fifth").commuters.tolist() == [24, 0, 12, 0, 20]
    assert tried.rows("journey_segment_change", "segment_name").journeys.tolist() == [116, 0.6]


def test_each_new_line_is_set_against_the_rest_of_the_scenario(study, job):
    lines = (
        EXPRESS,
        NewLine("Slower", course("A", "F"), kmh=40),
        NewLine("North", course("H", "A"), kmh=34, one_way=True),
    )
    scores = Tried(study, job, new_lines=lines).rows("new_lines", "line")
    assert scores.quicker.to_dict() == {"Express": 24, "Slower": 0, "North": 20}
    assert scores.gain_minutes[["Express", "North"]].tolist() == [10, 15]


def test_a_rider_left_with_no_way_counts_at_three_hours(study, job):
    tried = Tried(study, job, remove_lines=(Removal("2"),))
    assert tried.minutes == TODAY | {"north": [NO_WAY, NO_WAY]}
    assert [tried.commuters[name] for name in ("gain", "lose", "no_way")] == [0, 0, 20]
    assert tried.commuters["net_hours"] == pytest.approx(-20 * (360 - 29.5 - 34.5) / 60, abs=0.01)
    assert tried.exact.summary["vehicle_hours"] == pytest.approx(-2 * 109 * 10 / 60, abs=0.01)


def test_a_cut_in_the_evening_shows_on_the_way_home_alone(study, job):
    tried = Tried(study, job, headways=(Headway("1", "16-20", 30),))
    assert tried.minutes["far"] == [29.5, 39.5]
    assert tried.rows("commuter_change", "way").lose.to_dict() == {"Both ways": 56, "To work": 0, "Home": 56}
    assert tried.rows("journey_change", "period").lose.loc[lambda lose: lose > 0].index.tolist() == [
        "day",
        "evening_peak",
    ]
    assert Tried(study, job, remove_lines=(Removal("2", "16-24"),)).minutes["north"] == [29.5, NO_WAY]


def test_headways_speeds_and_closed_stops(study, job):
    assert Tried(study, job, headways=(Headway("1", "", 4),)).minutes["far"] == [26.5, 26.5]
    assert Tried(study, job, speeds=(Speed("1", percent=25),)).minutes["far"] == [24.5, 24.5]
    assert Tried(study, job, speeds=(Speed("1", kmh=20),)).minutes["far"] == [34.5, 34.5]
    assert Tried(study, job, close_stops=("B",)).minutes == TODAY | {"near": [NO_WAY, NO_WAY]}


def test_a_name_that_distant_stops_share_closes_none(study, job):
    platforms = study.result.day.platforms
    day = replace(
        study.result.day,
        platforms=replace(platforms, name=np.where(np.isin(platforms.name, ["A", "F"]), "Mill", platforms.name)),
    )
    with pytest.raises(InputError, match=r"far apart\. Give the ids you mean: A, F"):
        apply(Scenario(close_stops=("mill",)), [], replace(study.result, day=day), job)


def test_next_years_feed_without_a_line_gives_what_removing_it_gives(study, job):
    """Its stops have other ids, and were measured ten metres off."""
    places = {name.lower(): (east + 0.01, north) for name, (east, north) in PLACES.items()}
    trips = whatif.trips({line: stops.lower() for line, stops in LINES.items() if line != "2"})
    feed = feed_of(job, trips, places=places, calendar=CALENDAR + "daily,1,1,1,1,1,0,0,20270101,20271231\n")
    other, removed = Tried(study, job, [feed]), Tried(study, job, remove_lines=(Removal("2"),))
    assert (other.minutes, other.commuters, other.journeys) == (removed.minutes, removed.commuters, removed.journeys)
    assert "lacks 1 of today's 3 lines by name: 2." in " ".join(other.exact.summary["notes"])
    assert "so that of 2027-01-0" in " ".join(other.exact.summary["notes"])


def test_those_with_no_way_before_are_reported_apart(study, job):
    cut = apply(Scenario(remove_lines=(Removal("2"),)), [], study.result, job).day
    worse = Study.of(replace(study.result, day=cut), 10_000, job)
    tried = Tried(worse, job, new_lines=(NewLine("North", course("H", "A")),))
    assert [tried.commuters[name] for name in ("no_way_before", "find_way", "gain", "net_hours")] == [20, 20, 0, 0]
    assert "no way to work or home for 20 commuters, and 20 of them now get one" in tried.findings


def test_the_timetable_is_set_beside_the_cards(study, job):
    row = Tried(study, job).rows("timetable_and_cards", "distance").loc["10 to 20 km"]
    assert row.tolist() == [24, 25, 25, 29.5, 1]


def test_nothing_public_shows_that_two_riders_are_stranded(study, job, monkeypatch):
    """They may not stand out in any figure, even beside many who lose a little."""
    monkeypatch.setattr(gate, "_salt", lambda _: 1)
    tried = Tried(study, job, remove_lines=(Removal("3"),), headways=(Headway("1", "", 12),))
    assert tried.commuters["no_way"] == 2
    spared = np.isinf(tried.outcome.after.commutes), np.isinf(tried.outcome.after.journeys)
    after = replace(
        tried.outcome.after,
        commutes=np.where(spared[0], study.before.commutes, tried.outcome.after.commutes),
        journeys=np.where(spared[1], study.before.journeys, tried.outcome.after.journeys),
    )
    unharmed = answers_of(replace(tried.outcome, after=after), job)
    assert everything_in(gate.disclose(tried.answers)) == everything_in(gate.disclose(unharmed))


def test_any_other_change_draws_the_noise_anew_even_if_no_rider_feels_it(study, job):
    salts = [gate._salt(Tried(study, job, close_stops=(stop,), name=name).answers) for stop, name in ("Ga", "Gb", "Ea")]
    quiet = [Tried(study, job, remove_lines=(Removal("3", hours),)) for hours in ("12-13", "13-14")]
    assert salts[0] == salts[1] != salts[2]
    assert quiet[0].commuters == quiet[1].commuters
    assert gate._salt(quiet[0].answers) != gate._salt(quiet[1].answers)


def test_a_mix_of_changes_is_written_saved_and_run_again(run, town, tmp_path):
    feed = write_feed(tmp_path / "secret-login" / "next-year", whatif.trips())
    lines = whatif.write_lines(tmp_path / "new.geojson", (course("A", "F"), {"name": "<b>=Express", "kmh": 60}))
    changes = {"NEW_TIMETABLE": [str(feed)], "NEW_LINES": lines, "REMOVE_LINES": "Line 3", "NAME": "<i>Plan"}
    first = run("scenario", RESULT=town, **changes, OUTPUT=tmp_path / "first")
    assert [first[name] for name in ("GAIN", "LOSE", "NO_WAY")] == [24, 0, 2]
    times = parquet(tmp_path / "first" / "private" / "card-times.parquet").set_index("card_id")
    assert times.columns.tolist() == ["minutes_before", "minutes_after", "home_minutes_before", "home_minutes_after"]
    assert times.loc[["far0", "few0"]].fillna(-1).to_numpy().tolist() == [[29.5, 14.5] * 2, [9.5, -1] * 2]

    page = Path(first["REPORT"]).read_text(encoding="utf-8")
    for words in (
        "&lt;b&gt;=Express",
        "&lt;i&gt;Plan",
        "new riders",
        "crowding",
        "walk from the door",
        "not the riders themselves",
    ):
        assert words in page
    assert not [
        name for name, text in audit.public_texts(tmp_path / "first") if b"secret-login" in text or b"north1" in text
    ]
    assert layer_of(tmp_path / "first" / "scenario.gpkg", "commuter_change").no_way.isna().all()

    again = run("scenario", RESULT=town, SCENARIO=tmp_path / "first" / "changes.json", OUTPUT=tmp_path / "again")
    assert Path(again["REPORT"]).read_text(encoding="utf-8") == page
    shutil.copy(tmp_path / "first" / "changes.json", tmp_path)
    with pytest.raises(QgsProcessingException, match="new timetable was not found: next-year"):
        run("scenario", RESULT=town, SCENARIO=tmp_path / "changes.json", OUTPUT=tmp_path / "again")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"REMOVE_LINES": "1, 22"},
            'REMOVE_LINES names the line "22", which the timetable lacks. The nearest names are 2',
        ),
        ({"HEADWAYS": "Q = 5"}, 'HEADWAYS names the line "Q".* lines such as 1, 2, 3'),
        ({"CLOSE_STOPS": "Z"}, 'CLOSE_STOPS names the stop "Z"'),
        ({"REMOVE_LINES": "1 @ 1-3"}, "no trip that begins in the hours 1-3"),
        ({"NEW_LINES": [(0, 1), (8, 1)]}, "New line 1 touches no stop"),
    ],
)
def test_a_mistaken_change_is_explained_and_nothing_is_written(run, town, tmp_path, changes, message):
    if "NEW_LINES" in changes:
        changes = {"NEW_LINES": whatif.write_lines(tmp_path / "new.geojson", (course(*changes["NEW_LINES"]), {}))}
    with pytest.raises(QgsProcessingException, match=message):
        run("scenario", RESULT=town, **changes, OUTPUT=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("algorithm", ["scenario", "traveltimes"])
def test_a_result_that_lacks_what_is_needed_says_what_to_run(run, town, tmp_path, algorithm):
    def refused(folder, message):
        with pytest.raises(QgsProcessingException, match=f'{message}.*un "Analyse commuters" again'):
            run(algorithm, RESULT=folder, OUTPUT=tmp_path / "out")

    shutil.unpack_archive(Path(__file__).parents[1] / "stored" / "1" / "result.zip", tmp_path / "released")
    refused(tmp_path / "released", "version 0.1.0, which kept no timetable")
    copy = shutil.copytree(town, tmp_path / "copy")
    save_network(copy / NETWORK, replace(load_network(copy / NETWORK), source="records"))
    refused(copy, "has no timetable")
    (copy / NETWORK).unlink()
    refused(copy, "has no timetable")
    shutil.rmtree(copy / "private")
    refused(copy, "lacks its private folder")


def test_without_its_legs_a_result_still_gives_the_commutes(town, job, tmp_path):
    copy = shutil.copytree(town, tmp_path / "copy", ignore=shutil.ignore_patterns("legs"))
    study = Study.of(TimedResult.at(copy), 1000, job)
    assert (study.sample, len(study.commuters["card_id"])) == (None, 58)
    assert "only commutes were timed" in str(job.notes[0])


def test_a_sample_of_journeys_is_scaled_up(town, job):
    tried = Tried(Study.of(TimedResult.at(town), 250, job), job, new_lines=(EXPRESS,))
    assert len(tried.outcome.after.journeys) < 250
    assert (tried.journeys["gain"], tried.journeys["net_hours"]) == (48, 12)


def test_the_matrix_between_stops_and_the_workplaces_in_reach(run, town, tmp_path):
    matrix = run("traveltimes", RESULT=town, BETWEEN="stops", OUTPUT=tmp_path)["MATRIX"]
    minutes = pd.read_csv(matrix).set_index(["from_stop", "to_stop"]).minutes
    assert (len(minutes), minutes["A", "F"], minutes["H", "A"], minutes["A", "H"], minutes["A", "A"]) == (
        81,
        29.5,
        29.5,
        34.5,
        0,
    )
    exact, public = (
        layer_of(tmp_path / own, "access").set_index("zone_name") for own in ("private/access.gpkg", "access.gpkg")
    )
    # 20 work at A, 14 at D and 24 at F.
    assert exact.loc["H", ["workplaces_30", "workplaces_45"]].tolist() == [34, 58]
    assert public.workplaces_60["H"] == layer_of(town, "zones").workers.sum()


def test_the_matrix_between_zones_after_a_saved_scenario(run, town, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps({"remove_lines": [{"line": "2", "hours": "12-24"}]}))
    zone = layer_of(town, "zones").set_index("zone_name").zone_id
    for departure, expected in (("08:00", 29.5), ("17:30", -1)):
        matrix = run(
            "traveltimes", RESULT=town, SCENARIO=tmp_path / "cut.json", DEPARTURE=departure, OUTPUT=tmp_path / "out"
        )["MATRIX"]
        minutes = (
            pd.read_csv(matrix, dtype={"from_zone": str, "to_zone": str})
            .set_index(["from_zone", "to_zone"])
            .minutes.fillna(-1)
        )
        assert minutes[zone["H"], zone["A"]] == expected


def direct_services(run, town, folder, **settings):
    output = folder / "direct.gpkg"
    run("directservices", CARDS=town / "private" / "cards.parquet", EXACT=True, **settings, OUTPUT=output)
    return layer_of(output, "direct")


def test_direct_services_are_scored_net_of_the_wait_as_a_scenario_would(run, town, tmp_path):
    settings = {"DIRECT_KMH": 60, "DETOUR": 1}
    rows = direct_services(run, town, tmp_path, **settings).set_index("from_stop")
    assert rows.loc["A", ["to_stop", "rank", "minutes_now", "minutes_direct", "hours_saved"]].tolist() == [
        "F",
        2,
        29.5,
        14.5,
        6,
    ]
    assert rows.loc["H", ["minutes_now", "minutes_direct"]].tolist() == [29.5, 10.5]
    run("scenario", RESULT=town, NEW_LINES=tmp_path / "direct.gpkg", JOURNEYS=0, OUTPUT=tmp_path / "scenario")
    ways = layer_of(tmp_path / "scenario" / "private" / "scenario.gpkg", "commuter_change").set_index("way")
    assert ways.hours_saved["To work"] == pytest.approx(rows.hours_saved.sum(), abs=0.02)
    assert (
        direct_services(run, town, tmp_path, **settings, DIRECT_HEADWAY=60)
        .set_index("from_stop")
        .hours_saved.get("A", 0)
        < 2
    )


def test_the_report_says_when_no_corridor_is_worth_a_service(town):
    assert "No corridor is worth a direct service" in (town / "report.html").read_text(encoding="utf-8")
