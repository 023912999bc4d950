"""Selections on the sample city, against a plain count of its legs."""

from collections import Counter
from random import Random

import numpy as np
import pandas as pd
import pytest
import shapely
from cities import analyse_without_qgis, everything_in, make_city
from riders import rides_of

from commuter_patterns.core.analyses.selection.index import Index
from commuter_patterns.core.analyses.selection.presentation import Selection, facts_of, title_of
from commuter_patterns.core.analyses.selection.profile import Profiler
from commuter_patterns.core.analyses.selection.question import Question
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.disclosure.gate import disclose


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return make_city(tmp_path_factory.mktemp("town"), cards=2500, seed=5207)


def analysed(town, name, records="records.csv", **options):
    cards = analyse_without_qgis([town / records], town / "stops.csv", town / name, segments=3, **options)[1]
    return Profiler(Index.of(town / name)), cards.set_index("card_id"), rides_of(town / name)


@pytest.fixture(scope="module")
def with_feed(town):
    return analysed(town, "feed", feeds=[town / "feed.zip"], partitions=3)


@pytest.fixture(scope="module")
def without_network(town):
    return analysed(town, "plain", infer_lines=False)


@pytest.fixture(scope="module")
def behind_gates(town):
    """The metro's records name no line and the buses' no exit, so paths and exits are worked out."""
    records = pd.read_csv(town / "records.csv", dtype=str)
    records.loc[records["mode"] == "metro", "route"] = None
    records.loc[records["mode"] == "bus", ["alight_time", "alight_stop"]] = None
    records.to_csv(town / "gates.csv", index=False)
    return analysed(town, "gates", "gates.csv", feeds=[town / "feed.zip"], partitions=2)


def random_question(rng, index, cards, rides):
    """Return a question that some ride or commuter fits, and the cards that it means by a plain reading."""
    stops, network, ride = index.dataset.stops, index.network, rides.iloc[rng.randrange(len(rides))]
    kinds = rng.sample(["area", "line", "link", "stop", "hours", "segment", "type", "often"], rng.choice([1, 1, 2, 3]))
    asked, fits = {}, rides.boards
    if "link" in kinds and ride.links:
        link, links = rng.choice(ride.links), network.links
        start, end = links.start[link], links.end[link]
        asked |= {"from_stop": network.platforms.stop_id[start], "to_stop": network.platforms.stop_id[end]}
        alike = set(np.flatnonzero((links.start == start) & (links.end == end)))
        fits = ~rides.links.map(alike.isdisjoint)
    if "line" in kinds:
        asked["line"], fits = ride.line, fits & (rides.line == ride.line)
    if "stop" in kinds and ride.board >= 0:
        asked["stop"] = stops.stop_id[rng.choice(np.flatnonzero(stops.group == ride.board))]
        fits = fits & ((rides.board == ride.board) | (rides.alight == ride.board))
    if "hours" in kinds:
        start, length = ride.minute // 30 * 30, rng.choice([30, 90, 600, 1200])
        asked["hours"] = "-".join(f"{own // 60 % 24}:{own % 60:02}" for own in (start, start + length))
        fits = fits & ((rides.minute - start) % 1440 < length)
    if "often" in kinds:
        asked["min_rides"] = rng.choice([2, 5, 12])
    meant = cards[rides[fits].groupby("card_id").size().reindex(cards.index) >= asked.get("min_rides", 1)]
    if "area" in kinds:
        end, centre = rng.choice(["home", "work"]), stops.xy[rng.choice(np.flatnonzero(stops.is_placed))]
        area = shapely.convex_hull(
            shapely.multipoints(centre + [(rng.gauss(0, 3000), rng.gauss(0, 3000)) for _ in range(6)])
        )
        asked |= {"area": area, "end": end, "walk_metres": rng.choice([0, 250])}
        points = shapely.points(np.nan_to_num(stops.plane.xy(meant[f"{end}_lon"], meant[f"{end}_lat"])))
        meant = meant[meant.commuter.fillna(False) & (shapely.distance(area, points) <= asked["walk_metres"])]
    if "segment" in kinds:
        asked["segment"] = rng.randint(1, 3)
        meant = meant[(meant.segment == asked["segment"]).fillna(False)]
    if "type" in kinds:
        asked["card_type"] = cards.card_type[ride.card_id]
        meant = meant[meant.card_type == asked["card_type"]]
    return Question(**asked), meant


def counted(rows, key, column, times=1):
    return (rows[rows[column] > 0].set_index(key)[column] * times).round().to_dict()


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["with_feed", "without_network", "behind_gates"])
def test_a_selection_equals_a_plain_count_of_the_legs(request, job, kind, seed):
    profiler, cards, rides = request.getfixturevalue(kind)
    index, rng, days = profiler.index, Random(seed), profiler.index.dataset.working_days
    for _ in range(2):
        question, meant = random_question(rng, index, cards, rides)
        answers = profiler.answer(question, job)
        found, commuters = answers.exact(), meant[meant.commuter.fillna(False)]
        assert (facts_of(found)["cards"], facts_of(found)["commuters"]) == (len(meant), len(commuters))
        rows = {name: table.rows for name, table in found.tables.items()}
        for column, zone in (("residents", "home_zone"), ("workers", "work_zone")):
            assert counted(rows["zones"], "zone_id", column) == Counter(commuters[zone].dropna())
        assert counted(rows["segments"], "segment", "commuters") == Counter(commuters.segment)
        way = rows["way_to_work"].iloc[0]
        assert way.over_45 == (commuters.minutes_to_work > 45).sum()
        assert way.minutes == pytest.approx(commuters.minutes_to_work.mean(), abs=0.051, nan_ok=True)

        own = rides[rides.card_id.isin(meant.index)]
        boarded = own[own.boards]
        assert counted(rows["lines"], "line", "boardings", days) == Counter(boarded.line)
        assert counted(rows["lines"], "line", "cards") == boarded.groupby("line").card_id.nunique().to_dict()
        clocks = [f"{minute // 60:02}:{minute % 60 // 30 * 30:02}" for minute in boarded.minute]
        assert counted(rows["boardings"], "half_hour", "boardings", days) == Counter(clocks)
        changes = boarded.dropna(subset="came_from").groupby(["came_from", "line", "board"]).size()
        assert (rows["changes"].changes * days).round().tolist() == sorted(changes, reverse=True)[:50]
        if index.network:
            assert counted(rows["links"], "link", "riders", days) == Counter(own.links.explode().dropna())
            cells = next(own for own in answers.figures() if own.name == "links").columns["riders"].cells
            assert cells.cards.tolist() == own.explode("links").groupby("links").card_id.nunique().tolist()
        for result in (found, disclose(answers)):
            assert all(
                own.endswith(".") and not {"nan", "None", "nan%"} & set(own.split())
                for own in Selection.findings(result)
            )


def test_the_reference_meets_paths_and_unplaced_legs(behind_gates):
    rides = behind_gates[2]
    assert (rides.line.str.startswith("M") & rides.came_from.str.startswith("M")).sum() > 100
    assert (rides.links.str.len() == 0).sum() > 100


def test_a_profile_does_not_depend_on_the_partitions(town, with_feed, job):
    other = analysed(town, "one", feeds=[town / "feed.zip"], partitions=1)[0]
    one, three = (everything_in(disclose(own.answer(Question(hours="7-9"), job))) for own in (other, with_feed[0]))
    assert one == three


def busiest_workplace(profiler, cards):
    stop = cards[cards.commuter.fillna(False)].work_stop.mode()[0]
    stops = profiler.index.dataset.stops
    return stops.xy[list(stops.stop_id).index(stop)]


def test_a_site_without_a_stop_takes_those_within_a_walk_and_a_district_does_not(with_feed, job):
    profiler, cards, _ = with_feed
    stops, centre = profiler.index.dataset.stops, busiest_workplace(profiler, cards)
    workplaces = shapely.points(
        stops.plane.xy(cards.work_lon, cards.work_lat)[cards.commuter.fillna(False).to_numpy(bool)]
    )
    site = shapely.Point(centre + 120).buffer(20)
    found = profiler.answer(Question(site, "the clinic"), job).exact()
    assert facts_of(found)["commuters"] == (shapely.distance(site, workplaces) <= 400).sum() > 0
    assert title_of(found) == "Commuters who work within 400 m of the clinic"

    district = shapely.Point(centre).buffer(3000) - shapely.Point(centre).buffer(200)
    facts = facts_of(profiler.answer(Question(district), job).exact())
    assert facts["commuters"] == shapely.intersects(district, workplaces).sum()
    assert facts["commuters"] + facts["nearby"] == (shapely.distance(district, workplaces) <= 400).sum()


def test_names_are_found_as_people_type_them(with_feed, job):
    profiler = with_feed[0]
    both = facts_of(profiler.answer(Question(line="m11; M5 ", hours="7h to 9.30", card_type="Regular"), job).exact())
    assert (
        both["cards"]
        == facts_of(profiler.answer(Question(line="M11,M5", hours="07:00-09:30", card_type="regular"), job).exact())[
            "cards"
        ]
        > 0
    )
    assert both["who"] == "hold a card of type regular and ride line M11 or M5 between 07:00 and 09:30"


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"line": "M1x"}, "no such line.*M1"),
        ({"card_type": "pupil"}, "no such card type"),
        ({"stop": "Nowhere"}, "no such stop"),
        ({"segment": 9}, "this result has 3"),
        ({"hours": "7:15-9"}, "whole or half hours"),
        ({"from_stop": "x"}, "both FROM_STOP and TO_STOP"),
    ],
)
def test_a_question_that_names_nothing_is_refused(with_feed, job, asked, message):
    with pytest.raises(InputError, match=message):
        with_feed[0].answer(Question(**asked), job)


def test_a_link_needs_a_network_and_consecutive_stops(with_feed, without_network, job):
    stop = with_feed[0].index.network.platforms.stop_id[with_feed[0].index.network.links.start[0]]
    for profiler, message in ((with_feed[0], "consecutive"), (without_network[0], "TIMETABLE or LINES")):
        with pytest.raises(InputError, match=message):
            profiler.answer(Question(from_stop=stop, to_stop=stop), job)


def test_one_days_riders_are_selected_by_line_and_not_by_place(town, job):
    profiler, _, rides = analysed(
        town, "day", feeds=[town / "feed.zip"], first_date="2025-05-06", last_date="2025-05-06"
    )
    found = profiler.answer(Question(line="M11"), job).exact()
    own = rides[rides.card_id.isin(rides.card_id[rides.line == "M11"])]
    assert facts_of(found)["cards"] == own.card_id.nunique()
    assert found.tables["stops"].rows.boardings.sum() == (own.boards & (own.board >= 0)).sum()
    assert "commut" not in " ".join([*Selection.findings(found), *(theme.title for theme in Selection.maps(found))])
    with pytest.raises(InputError, match="no homes, workplaces or segments"):
        profiler.answer(Question(shapely.box(0, 0, 1, 1)), job)
