"""What two published selections tell of the one rider by whose home their areas differ."""

import numpy as np
import pandas as pd
import pytest
import shapely
import stations
from cities import everything_in

from commuter_patterns.core.analyses.selection.index import Index
from commuter_patterns.core.analyses.selection.profile import Profiler
from commuter_patterns.core.analyses.selection.question import Question
from commuter_patterns.core.disclosure import gate

STOPS = pd.DataFrame({"stop_lon": 9 + 0.03 * np.arange(20), "stop_lat": 50.0})
# Most riders live at the first two stops. One lives at each of the next ten, and all work at the last eight.
LONERS, WORKPLACES = range(2, 12), range(12, 20)


def opened(folder, riders):
    stations.analysed(folder, STOPS, riders)
    return Profiler(Index.of(folder / "out"))


def published(profiler, homes, job):
    area = shapely.union_all(
        shapely.buffer(
            shapely.points(profiler.index.dataset.stops.plane.xy(STOPS.stop_lon[homes], STOPS.stop_lat[homes])), 600
        )
    )
    return gate.disclose(profiler.answer(Question(area, end="home"), job))


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    rng = np.random.default_rng(3)
    home = np.append(rng.integers(0, 2, 200), LONERS)
    riders = pd.DataFrame(
        {"home": home, "work": rng.choice(WORKPLACES, 210), "start": rng.integers(0, 2, 210), "line": "1"}
    )
    return opened(tmp_path_factory.mktemp("loners"), riders), riders


def right_guesses(town, job):
    """The share of workplaces and hours that are guessed from the cell that grows most. By chance it is 1/8 and 1/2."""
    profiler, riders = town
    guesses = []
    for others in ([0], [1], [0, 1]):
        without = published(profiler, others, job).tables
        for rider in riders[200:].itertuples():
            tables = published(profiler, [*others, rider.home], job).tables

            def gain(name, label, column, tables=tables, without=without):
                return (
                    tables[name].rows.set_index(label)[column] - without[name].rows.set_index(label)[column]
                ).dropna()

            hour = gain("times", "half_hour", "leaves_home").idxmax()
            guesses.append(
                (
                    gain("zones", "zone_id", "workers").idxmax() == f"z{rider.work}",
                    int(hour[:2]) == stations.STARTS[rider.start],
                )
            )
    return np.mean(guesses, axis=0)


def test_one_riders_workplace_and_hours_cannot_be_read_off(town, job):
    workplace, hours = right_guesses(town, job)
    assert workplace < 0.45
    assert hours < 0.85


def test_they_could_be_without_the_noise(town, job, monkeypatch):
    monkeypatch.setattr(gate, "COUNT_ODDS", np.array([0, 0, 1, 0, 0]))
    assert right_guesses(town, job).tolist() == [1, 1]


def test_the_cells_that_differ_do_not_mark_the_rider(town, job):
    one, other = (published(town[0], homes, job).tables["zones"].rows.workers.dropna() for homes in ([0, 1], [0, 1, 2]))
    assert (one != other).sum() >= 4


def test_a_lone_riders_rare_workplace_hours_and_line_change_nothing_public(tmp_path, job, monkeypatch):
    monkeypatch.setattr(gate.Gate, "_chance", lambda self, cells, *_: np.full(len(cells), 0.5))
    crowd = pd.DataFrame({"home": 9, "work": 12 + np.arange(60) % 2, "start": np.arange(60) // 2 % 2, "line": "1"})
    seen = []
    for work, line in ((5, "west"), (15, "east")):
        riders = pd.concat([crowd, crowd[:1].assign(home=10, work=work, line=line)], ignore_index=True)
        profiler = opened(tmp_path / line, riders)
        seen.append([everything_in(published(profiler, homes, job)) for homes in ([9, 10], [10])])
    assert seen[0] == seen[1]


def test_one_rider_looks_the_same_as_none(town, job):
    one, none = (everything_in(published(town[0], [home], job)) for home in (2, 19))
    # The outline is the user's own area, and everyone's figures get fresh noise each time.
    assert {
        name
        for name in one
        if one[name] != none[name] and "everyone" not in name and not name.startswith("way_to_work")
    } == {"selected shapes"}
    assert published(town[0], [2], job).tables["way_to_work"].rows.iloc[0, 1:].isna().all()
