"""What someone could work out from one public result, or from two."""

import numpy as np
import pandas as pd
import pytest
import stations
from solving import fixed_counts

from commuter_patterns.core.disclosure import gate


def attack(folder, seed, **knowledge):
    stops, riders = stations.random_town(seed)
    outcome, cards = stations.analysed(folder, stops, riders)
    assert cards.commuter.all()
    truth = np.zeros((len(stops), len(stops), 2), int)
    np.add.at(truth, (*(cards[end].str[1:].astype(int) for end in ("home_stop", "work_stop")), cards.segment - 1), 1)
    km = outcome.dataset.stops.metres(*np.indices(truth.shape[:2]).reshape(2, -1)).reshape(truth.shape[:2]) / 1000
    return fixed_counts(outcome.public, truth, km, stations.minutes, **knowledge)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_an_integer_programme_fixes_no_small_count(tmp_path, seed):
    assert attack(tmp_path, seed) == []


@pytest.mark.parametrize("seed", range(2))
def test_it_does_fix_some_without_the_noise(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(gate, "COUNT_ODDS", np.array([0, 0, 1, 0, 0]))
    monkeypatch.setattr(gate, "PARTS", 0)
    assert attack(tmp_path, seed, noise=0, parts=0)


def busy_town():
    """Eight stations with about 50 residents each."""
    rng = np.random.default_rng(5)
    stops = pd.DataFrame({"stop_lon": 9 + 0.03 * np.arange(9), "stop_lat": 50.0})
    home = rng.integers(0, 8, 400)
    work = (home + rng.integers(1, 8, 400)) % 8
    return stops, pd.DataFrame({"home": home, "work": work, "start": rng.integers(0, 2, 400), "line": "1"})


def changed_pairs(folder):
    stops, riders = busy_town()
    one, other = (
        stations.analysed(folder / str(size), stops, riders[:size])[0].public.tables["matrix"].rows
        for size in (400, 399)
    )
    both = one.merge(other, on=["segment", "home_zone", "work_zone"]).query("segment == 0")
    return both.commuters_x != both.commuters_y


def test_one_rider_more_changes_most_cells_and_so_marks_none(tmp_path):
    assert changed_pairs(tmp_path).mean() > 0.6


def test_with_a_fixed_salt_only_that_riders_cell_would_change(tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "_salt", lambda _: 1)
    assert changed_pairs(tmp_path).sum() <= 1


@pytest.mark.slow
def test_zones_that_differ_by_a_stop_do_not_tell_its_small_count(tmp_path):
    stops, riders = busy_town()
    errors = []
    for count in (1, 2, 3, 4, 1, 2, 3, 4):
        town = riders[len(errors) :].copy()
        town.iloc[:count, 0] = 8
        apart, joined = (
            stations.analysed(tmp_path / f"{len(errors)}-{last}", stops, town, [*range(8), last], segments=1)[0]
            .public.tables["zones"]
            .rows.residents
            for last in (8, 7)
        )
        assert pd.isna(apart[8])
        errors.append(joined[7] - apart[7] - count)
    assert errors.count(0) <= 4
    assert len(set(errors)) >= 3
