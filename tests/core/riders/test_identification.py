import json

import numpy as np
import pytest
from tiny import HEADER, follow, ride

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.partitions import Parts
from commuter_patterns.core.riders.indicators import SIX
from commuter_patterns.core.riders.verdicts.classifier import Classifier
from commuter_patterns.core.riders.verdicts.judge import Judge
from commuter_patterns.core.riders.verdicts.training import fit

DAYS = [day for day in range(30) if day % 7 < 5]


def verdicts(found, job, **columns):
    cards = {name: column.to_numpy() for name, column in found.cards.items()}
    cards |= {"card_type": np.zeros(len(found.cards), int)} | columns
    return Judge.of(found.dataset).fitted(Parts(1, lambda _: cards), job).verdicts(cards)["commuter"]


def test_the_rule(job):
    def card(name, days, kind="regular"):
        return [ride(day, "07:05", "A", "B", card=name) + f",{kind}" for day in DAYS[:days]]

    rows = [*card("a every day", 22), *card("b ten", 10), *card("c nine", 9), *card("d six", 6)]
    # A new line at a new hour every day, and no stop.
    unknown = [ride(day, f"{6 + day % 14}:05", "lost", "", str(day), card="f nothing") + ",regular" for day in DAYS]
    found = follow([*rows, *card("e senior", 22, kind="Senior"), *unknown], HEADER + ",card_type")
    assert list(verdicts(found, job, card_type=np.array([0, 0, 0, 0, 1, 0]))) == [1, 1, 0, 0, 0, -1]


@pytest.fixture
def classifier():
    days = np.tile(np.arange(1, 23), 10)
    inputs = np.column_stack([days, *[np.zeros(len(days))] * 5])
    booster = fit(inputs, days > 11, {"learning_rate": 0.1, "max_depth": 2, "min_data_in_leaf": 5, "trees": 40})
    return Classifier(booster.model_to_string(), 22, {"recorded": 1.0, "inferred": 0.0})


def test_counts_are_scaled_to_the_period_that_the_model_saw(classifier):
    cards = dict.fromkeys(SIX, np.zeros(3)) | {"n_day": np.array([8, 4, 8])}
    assert list(classifier.probability(cards, 22) > 0.5) == [False, False, False]
    assert list(classifier.probability(cards, 10) > 0.5) == [True, False, True]


def test_a_model_trained_with_exits_refuses_records_without(classifier):
    classifier.check_fits(follow([ride(0, "07:05", "A", "B")]).dataset)
    with pytest.raises(InputError, match=r"100% recorded .* 0% recorded"):
        classifier.check_fits(follow([ride(0, "07:05", "A", "")]).dataset)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace("threshold=11", "threshold=12"), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "newer"),
        (lambda text: '{"columns": {}}', "no classifier"),
        (lambda text: "[]", "no classifier"),
    ],
)
def test_a_spoilt_model_is_refused(classifier, tmp_path, spoil, message):
    path = tmp_path / "model.json"
    classifier.save(path)
    assert Classifier.load(path) == classifier
    path.write_text(spoil(path.read_text()))
    with pytest.raises(InputError, match=message):
        Classifier.load(path)


@pytest.mark.parametrize(("percent", "admitted"), [(45, 12), (50, 0), (40, 20), (46, 8)])
def test_the_line_admits_its_share_of_the_cards_that_it_cuts(job, percent, admitted):
    """45% of 22 days is 9.9, which leaves 0.6 of the span from 9.5 to 10.5 above it. Those who also ride home go first."""
    rows = [ride(day, "07:05", "A", "B", card="all") for day in DAYS]
    rows += [ride(day, "07:05", "A", "B", card=f"c{card:02}") for day in DAYS[:10] for card in range(20)]
    rows += [ride(0, "17:05", "B", "A", card=f"c{card:02}") for card in range(8)]
    commutes = verdicts(follow(rows, commute_percent=percent, check_records=False, quiet_day_percent=0), job)[1:]
    assert commutes.sum() == admitted
    assert commutes[:8].sum() == min(admitted, 8)


def test_a_card_that_commutes_every_day_passes_any_line(job):
    assert list(verdicts(follow([ride(day, "07:05", "A", "B") for day in DAYS], commute_percent=100), job)) == [1]


def test_a_card_without_a_known_place_is_not_read_as_always_going_to_one():
    entropy = np.linspace(0, 1, 200)
    inputs = np.column_stack([*[np.zeros(200)] * 5, entropy])
    booster = fit(inputs, entropy < 0.5, {"learning_rate": 0.1, "max_depth": 2, "min_data_in_leaf": 5, "trees": 40})
    cards = dict.fromkeys(SIX, np.zeros(2)) | {"e_place": np.array([0, np.nan])}
    assert list(Classifier(booster.model_to_string(), 22, {}).probability(cards, 22) > 0.5) == [True, False]
