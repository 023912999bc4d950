"""Loads, against hand-solved cases and a plain count of every link of every ride."""

from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import shapely
from cities import everything_in
from feeds import DAILY, PLACES, Leg, Study, Trip, both_ways, clock, crowd, feed_of, imbalance

from commuter_patterns.core.analyses.link_loads import LinkLoads
from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.job import Job
from commuter_patterns.core.model.figures import card_keys
from commuter_patterns.core.model.periods import Periods
from commuter_patterns.core.model.settings import Settings
from commuter_patterns.core.network.departures import NEVER, Departures


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    trips = [*both_ways("1", "A B C D E"), Trip("2", "B C D"), Trip("2", "B C D", "07:30"), Trip("O", "C D J G C")]
    return [feed_of(Job(tmp_path_factory.mktemp("street")), [*trips, Trip("M", "B C")], rail="M")]


def random_study(job, seed):
    """Lines with branches, short turns and loops, and legs that each board some trip exactly on time."""
    rng, trips = Random(seed), []
    for line in "123":
        trunk = rng.sample(sorted(PLACES), 6)
        others = sorted(set(PLACES) - set(trunk))
        courses = [trunk, trunk[::-1], trunk[:3] + others[:2], trunk[2:5], [others[2], *trunk[3:]]]
        for number, course in enumerate([[*trunk, trunk[0]]] if line == "3" else courses):
            for start in rng.sample(range(4 * 60, 24 * 60), 4):
                # Each pattern has its own second of the minute, so that no two trips leave a stop at once.
                times = np.cumsum([start, *(rng.choice([1, 2, 7, 20, 35]) for _ in course[1:])]) * 60 + number
                trips.append(Trip(line, " ".join(course), " ".join(map(clock, times)), int(number == 1)))
    legs, ridden = [], []
    calls = [[(row[3], sum(np.array(row[1].split(":"), int) * [3600, 60, 1])) for row in own.rows()] for own in trips]
    while len(legs) < 300:
        trip, own = rng.choice(list(zip(trips, calls, strict=True)))
        first, last = sorted(rng.sample(range(len(own)), 2))
        if trip.route == "3" and first and last < len(own) - 1 and rng.random() < 0.5:
            first, last = last, first + len(own) - 1
            own = own[:-1] + [(stop, time + own[-1][1] - own[0][1]) for stop, time in own]
        if own[first][0] != own[last][0] and own[first][1] < 28 * 3600:
            card, day = rng.choice("co") + str(rng.randrange(12)), rng.randrange(2)
            legs.append(Leg(trip.route, own[first][0], own[last][0], clock(own[first][1]), card, day, trip=trip.id))
            ridden += [(card, trip.route, own[at][0], own[at + 1][0], own[at][1]) for at in range(first, last)]
    return Study(job, legs, [feed_of(job, trips)], days=2, partitions=1 + seed % 3), ridden


def period_of(second):
    hour = (second / 3600 - 4) % 24 + 4
    return ["early", "morning_peak", "midday", "evening_peak", "late"][sum(hour >= own for own in (7, 10, 16, 19))]


@pytest.mark.parametrize("seed", range(6))
def test_riders_and_distinct_cards_are_those_of_a_plain_count(job, seed):
    study, ridden = random_study(job, seed)
    figures = {own.name: own.columns for own in study.answers.figures()}
    key_of = {card: int(card_keys(np.array([card], object))[0]) for card in {ride[0] for ride in ridden}}
    times = {
        "load_profiles": (None, lambda second: [None]),
        "link_loads": ("period", lambda second: ["day", period_of(second)]),
        "link_half_hours": ("half_hour", lambda second: [clock(second // 1800 % 48 * 1800)]),
    }
    for table, (by, times_of) in times.items():
        for column, counts in (("riders", "co"), ("commuters", "c")):
            aboard = defaultdict(list)
            for card, *link, second in (ride for ride in ridden if ride[0][0] in counts):
                for time in times_of(second):
                    aboard[(*link, time)].append(card)
            own = figures[table]
            labels = [own[name].values for name in ("line", "from_stop", "to_stop")]
            cells = zip(*labels, own[by].values if by else [None] * len(labels[0]), strict=True)
            found = zip(own[column].values, own[column].cells.cards, own[column].cells.keys, strict=True)
            assert {cell: values for cell, values in zip(cells, found, strict=True) if any(values)} == {
                cell: (len(cards) / 2, len(set(cards)), sum(map(key_of.get, set(cards))))
                for cell, cards in aboard.items()
            }
    lines = figures["line_loads"]["boardings"]
    assert lines.values.tolist() == [sum(leg.route == line for leg in study.rows) / 2 for line in "123"]
    assert lines.cells.cards.tolist() == [len({leg.card for leg in study.rows if leg.route == line}) for line in "123"]
    assert imbalance(study.table("load_profiles")) == 0


def test_loads_do_not_depend_on_partitions_or_threads_and_no_leg_is_lost(job):
    study = random_study(job, 7)[0]
    rows = [leg._replace(alight="", trip="") if at % 3 else leg for at, leg in enumerate(study.rows)]
    one, many = (
        replace(study, rows=rows, partitions=partitions, job=Job(job.scratch, threads=threads))
        for partitions, threads in ((1, 1), (5, 3))
    )
    assert everything_in(one.exact) == everything_in(many.exact)
    assert everything_in(one.public) == everything_in(many.public)
    assert one.table("line_loads").boardings.sum() == pytest.approx(len(rows) / 2, abs=0.001)
    assert imbalance(one.table("load_profiles")) < 1e-4


@pytest.mark.parametrize("seed", range(3))
def test_departures_are_those_of_a_search_through_every_trip(job, seed):
    rng = Random(seed)
    calendar = DAILY + "mon,1,0,0,0,0,0,0,20250101,20251231\nrest,0,1,1,1,1,0,0,20250101,20251231\n"
    services = {"A B C D": ["daily", "mon", "rest"], "D C B": ["mon"], "C G H": ["daily"]}
    trips = [
        Trip("1", stops, clock(start), service=rng.choice(own), minutes=rng.choice([1, 3, 25]))
        for stops, own in services.items()
        for start in {rng.choice([rng.randrange(27 * 3600), rng.randrange(25_000, 26_000)]) for _ in range(40)}
    ]
    network = Study(job, [Leg("1", "A", "B")], [feed_of(job, trips, calendar=calendar)], days=3).network
    draw = np.random.default_rng(seed).integers
    call, day = draw(len(network.calls), size=400), draw(network.running.shape[1], size=400)
    second = np.append(draw(4 * 3600, 28 * 3600, 200), draw(24_000, 30_000, 200))
    departures = Departures(network)
    nearest, following = departures.nearest(call, day, second), departures.next(call, day, second)
    for at in range(400):
        runs = (network.trips.pattern == network.pattern_of_call[call[at]]) & network.running[
            network.trips.service, day[at]
        ]
        wait = {
            trip: int(network.times.departs[network.time_offset[trip] + call[at]] - second[at])
            for trip in np.flatnonzero(runs)
        }
        assert nearest[2][at] == min(map(abs, wait.values()), default=NEVER)
        assert following[2][at] == min((own for own in wait.values() if own >= 0), default=NEVER)
        assert not wait or all(wait[trip[at]] == -late[at] for trip, late, _ in (nearest, following))


def test_unknown_exits_follow_their_period_then_their_day_then_their_line(job, street):
    known = [*crowd(3, "1", "A", "C"), Leg("1", "A", "E"), *crowd(4, "1", "A", "B", "17:00")]

    def alightings(*unknown):
        found = Study(job, [*known, *crowd(8, "1", *unknown)], street).loads("alightings")
        before = Counter(leg.alight for leg in known)
        added = {
            link[-1]: round(riders - before[link[-1]] * (link[-3] < link[-1]), 1) for link, riders in found.items()
        }
        return {stop: riders for stop, riders in added.items() if riders}

    assert alightings("A", "", "08:00") == {"C": 6, "E": 2}
    assert alightings("A", "", "12:00") == {"B": 4, "C": 3, "E": 1}
    assert alightings("B", "", "12:05") == {"C": 6, "E": 2}


def test_a_line_without_any_known_exit_is_loaded_evenly(job, street):
    study = Study(job, [*crowd(2, "2", "B", ""), *crowd(3, "O", "J", "", "07:10")], street)
    assert study.loads() == {"2 B>C": 2, "2 C>D": 1, "O J>G": 3, "O G>C": 1.5}
    assert study.exact.summary["network"]["shared_out"] == 5


def test_a_line_s_busiest_link_and_hour_rank_its_crowding(job, street):
    legs = [*crowd(6, "1", "A", "D", "08:00"), *crowd(3, "1", "B", "C", "08:05"), *crowd(4, "1", "B", "C", "17:05")]
    legs += [*crowd(6, "2", "C", "D", "07:05"), *crowd(4, "2", "B", "D", "07:30")]
    lines = Study(job, legs, street).table("line_loads")
    shown = ["line", "boardings", "passenger_km", "busiest_from", "busiest_hour", "hour_riders", "riders_per_vehicle"]
    assert lines[shown].to_numpy().tolist() == [["1", 13, 50, "B", "08:00", 9, 9], ["2", 10, 28, "C", "07:00", 10, 5]]


def test_a_feed_that_lacks_the_riders_trips_ranks_no_line_as_the_fullest(job, street):
    study = Study(job, [*crowd(9, "1", "B", "C", "23:00"), *crowd(6, "2", "C", "D", "07:05")], street)
    lines = study.table("line_loads")
    assert lines[["line", "rank"]].to_numpy().tolist() == [["1", 1], ["2", 2]]
    assert lines["riders_per_vehicle"].isna().all()
    assert study.table("link_loads")["vehicles"].isna().all()
    assert "60% of legs have no scheduled trip within an hour. They are in the loads, but no figures" in study.notes
    assert LinkLoads.findings(study.exact)[0].startswith("The busiest stretch is on line 1, from B to C.")
    lines.loc[:, "busiest_to"] = lines["busiest_from"]
    assert LinkLoads.findings(study.exact)[0].startswith("The busiest stretch is on line 1, at B.")


def test_what_the_feed_lacks_is_listed_with_its_share_of_legs(job, street):
    legs = [*crowd(11, "1", "A", "B"), *crowd(5, "9", "A", "B"), *crowd(2, "1", "H", "A"), Leg("1", "", "B")]
    study = Study(job, [*legs, Leg("1", "A", "B", "23:00")], street)
    rows = study.table("off_network")[["line", "stop", "legs"]].fillna("").to_numpy().tolist()
    assert rows == [["9", "", 5], ["", "H", 2], ["", "", 1]]
    assert "25.0% of legs are on lines, and 10.0% at stops, that are not in the timetable" in study.notes
    assert "5% of legs have no scheduled trip within an hour" in study.notes


def test_lines_that_share_a_street_are_summed_by_direction_and_rail_stays_apart(job, street):
    legs = [*crowd(1, "1", "A", "E"), *crowd(2, "2", "B", "D"), *crowd(4, "O", "C", "J"), *crowd(8, "1", "C", "B")]
    study = Study(job, [*legs, *crowd(16, "M", "B", "C")], street)
    table, xy = study.exact.tables["street_loads"], dict(zip(PLACES, study.dataset.stops.xy, strict=True))

    def riders(start, end):
        middle = shapely.points((xy[start] + xy[end]) / 2)
        ahead = shapely.points(0.4 * xy[start] + 0.6 * xy[end])
        heads = shapely.line_locate_point(table.geometry, ahead) > shapely.line_locate_point(table.geometry, middle)
        return sorted(table.rows.riders[heads & (shapely.distance(table.geometry, middle) < 60)])

    found = {link: riders(*link) for link in ("AB", "BC", "CD", "DE", "DJ", "CB", "DC")}
    assert found == {"AB": [1], "BC": [3, 16], "CD": [7], "DE": [1], "DJ": [4], "CB": [8], "DC": [0]}


def test_one_card_s_rides_show_nowhere_in_public(job, street):
    """Not even where it rides very often, or where its exit is the pattern for many unknown ones."""
    legs = [*crowd(30, "1", "A", "B"), *[Leg("2", "B", "D", card="cx")] * 40, *crowd(30, "2", "B", "")]
    legs += [Leg("1", "D", "C", "12:05", card="cx"), *[Leg("secret", "H", "G", card="cx")] * 9]
    tables = Study(job, legs, street).public.tables
    for name in ("load_profiles", "link_loads", "link_half_hours"):
        assert set(map(tuple, tables[name].rows[["line", "from_stop", "to_stop"]].to_numpy())) == {("1", "A", "B")}
    assert tables["line_loads"].rows.line.tolist() == ["1"]
    assert tables["off_network"].rows.empty
    assert tables["street_loads"].rows.riders.dropna().tolist() == tables["load_profiles"].rows.riders.tolist()


def test_vehicles_are_those_of_an_average_working_day(job):
    calendar = DAILY + "mon,1,0,0,0,0,0,0,20250101,20251231\n"
    feed = feed_of(job, [Trip("1", "A B"), Trip("1", "A B", "07:40", service="mon")], calendar=calendar)
    study = Study(job, crowd(6, "1", "A", "B") + crowd(9, "1", "A", "B", day=5), [feed], days=2)
    rows = study.table("link_loads")[["period", "riders", "vehicles", "riders_per_vehicle"]].to_numpy().tolist()
    assert rows == [["day", 3, 1.5, 2], ["morning_peak", 3, 1.5, 2]]


def test_peak_hours_divide_the_day():
    assert ", ".join(Periods.of(Settings(peak_hours="6:30-9, 16.00-18:30")).in_words) == (
        "early from 04:00, morning_peak from 06:30, midday from 09:00, evening_peak from 16:00, late from 18:30"
    )


@pytest.mark.parametrize("hours", ["7-9", "7-9, 4-7", "7:15-9, 16-19", "", "7-9, 16-29"])
def test_peak_hours_that_cannot_be_meant_are_refused(hours):
    with pytest.raises(InputError, match="PEAK_HOURS"):
        Periods.of(Settings(peak_hours=hours))


def test_two_stops_at_one_position_make_a_link_and_no_street(job):
    places = PLACES | {"B2": PLACES["B"]}
    feed = feed_of(job, [Trip("1", "A B B2 C")], places=places)
    study = Study(job, [Leg("1", "A", "C")], [feed], places=places)
    assert study.loads() == {"1 A>B": 1, "1 B>B2": 1, "1 B2>C": 1}
    assert study.table("street_loads").riders.tolist() == [1, 1]
