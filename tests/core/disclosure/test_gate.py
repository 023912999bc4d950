import numpy as np
import pandas as pd
import pytest
import stations
from cities import everything_in

from commuter_patterns.core import analyses
from commuter_patterns.core.analyses.contract import Analysis
from commuter_patterns.core.disclosure import gate
from commuter_patterns.core.model.figures import Cells, Figures, count, label, mean


def cells(cards, size=20_000):
    return Cells(np.full(size, cards), np.random.default_rng(cards).integers(0, cards << 24, size))


@pytest.mark.parametrize("cards", [7, 8, 30, 5000])
def test_counts_are_within_two_and_unbiased_from_seven(cards):
    published = gate.Gate(5, 1, []).measure(count("", cells(cards)))
    assert set(published - cards) == {-2, -1, 0, 1, 2}
    assert published.mean() == pytest.approx(cards, abs=0.03)


@pytest.mark.parametrize("cards", range(1, 7))
def test_a_figure_needs_five_cards_both_truly_and_as_published(cards):
    own = cells(cards)
    counts, means = (gate.Gate(5, 1, []).measure(column) for column in (count("", own), mean("", own, own.cards, 2)))
    assert not (counts < 5).any()
    assert np.isfinite(counts).any() == (cards >= 5)
    assert (np.isfinite(counts) == np.isfinite(means)).all()


def test_a_mean_moves_by_about_one_cards_part():
    published = gate.Gate(5, 1, []).measure(mean("", cells(40), np.full(20_000, 8.0), 2))
    assert np.ptp(published) == pytest.approx(2 * 2 * 8 / 40)
    assert published.mean() == pytest.approx(8, abs=0.01)


def test_the_same_inputs_give_the_same_public_result_on_any_number_of_threads(tmp_path):
    one, other = (
        stations.analysed(tmp_path, *stations.random_town(3), threads=threads, partitions=threads)[0].public
        for threads in (1, 4)
    )
    assert everything_in(one) == everything_in(other)


def what_tells_the_sides_apart(folder, monkeypatch):
    """Three riders commute on their own line, either east of a town or at the mirror image of that in the west.

    With the salt held still, every column, fact and note must come out the same, whichever analysis made it.
    """
    monkeypatch.setattr(gate, "_salt", lambda _: 1)
    stops = pd.DataFrame(
        {"stop_lon": [9] * 4 + [9.1, 9.1, 8.9, 8.9], "stop_lat": [50, 50.02, 50.04, 50.06] + [50.01, 50.05] * 2}
    )
    card = np.arange(120)
    town = pd.DataFrame({"home": card % 2, "work": 2 + card // 2 % 2, "start": card // 4 % 2, "line": "1"})
    east, west = (
        everything_in(
            stations.analysed(
                folder / line,
                stops,
                pd.concat([town, town[:3].assign(home=home, work=home + 1, line=line)], ignore_index=True),
                zone_fields={
                    "zone_class": [1, 1, 2, 2, 3, 3, 4, 4],
                    "class_name": list("aabbccdd"),
                    "income": [1, 2, 3, 4, 5, 6, 5, 6],
                },
                sample_percent=50,
            )[0].public
        )
        for home, line in ((4, "east"), (6, "west"))
    )
    # Only the survey's scores are absent, and those are of the whole city.
    assert [own.NEEDS for own in analyses.load() if f"{own.TABLES[0]} note" not in east] == [("survey",)]
    return {name for name in east | west if east.get(name) != west.get(name)}


def test_nothing_public_depends_on_where_a_few_riders_are(tmp_path, monkeypatch):
    assert what_tells_the_sides_apart(tmp_path, monkeypatch) == set()


def test_an_analysis_that_goes_round_the_gate_is_caught(tmp_path, monkeypatch):
    class Careless(Analysis):
        TITLE, TABLES = "", ("careless",)

        def finish(self, job):
            residents = self.subject.by_zone("home_stop").cells().cards
            return [Figures("careless", "", {"residents": label("", residents)}, f"{residents[4]} live here.", True)]

        @staticmethod
        def facts(result):
            return {"fifth": int(result.tables["careless"].rows.residents[4])}

    listed = analyses.load()
    monkeypatch.setattr(analyses, "load", lambda: [*listed, Careless])
    assert what_tells_the_sides_apart(tmp_path, monkeypatch) == {"careless.residents", "careless note", "fact fifth"}
