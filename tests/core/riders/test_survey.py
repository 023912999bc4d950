import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score
from tiny import follow, ride

from commuter_patterns.core.base.errors import InputError
from commuter_patterns.core.base.partitions import Parts
from commuter_patterns.core.ingest.survey import read_survey
from commuter_patterns.core.riders.indicators import SIX
from commuter_patterns.core.riders.verdicts.scoring import scores
from commuter_patterns.core.riders.verdicts.surveycheck import check_survey
from commuter_patterns.core.riders.verdicts.training import split_responses

HEADER = "Card ID;Commuter;days_per_week;trips_per_week;home_station;work_station;first_departure;last_departure"


def survey(tmp_path, *rows):
    (tmp_path / "survey.csv").write_text("\n".join(["Spring survey", HEADER, *rows]), encoding="utf-8")
    return read_survey(tmp_path / "survey.csv")


def test_answers_as_people_type_them(tmp_path):
    yes, no = ["Yes", " y", "TRUE", "1", "1.0", "Sí", "是", "yes."], ["No", "n", "0", "false", "否", "Non-commuter"]
    found = survey(
        tmp_path, *(f"'00{card};{answer};５;;;;7:30 pm;0745" for card, answer in enumerate([*yes, *no, "dunno"]))
    )
    assert list(found.commuter.fillna(-1)) == [1] * 8 + [0] * 6 + [-1]
    assert tuple(found.loc[0, ["card_id", "days_per_week", "first_departure", "last_departure"]]) == (
        "000",
        5,
        1170,
        465,
    )


@pytest.mark.parametrize(
    ("rows", "message"), [(["1;1", "2;2"], "neither yes nor no"), (["7.51E+13;yes"], "rounded"), ([], "no responses")]
)
def test_unusable_surveys(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        survey(tmp_path, *rows)


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_each_reason_to_set_aside_whatever_the_commuter_answer(tmp_path, job, answer):
    days = [day for day in range(12) if day % 7 < 5]
    rides = [
        ride(day, clock, *ends, card=str(card))
        for card in range(9)
        for day in days
        for clock, ends in (("07:05", "AB"), ("17:05", "BA"))
    ]
    found = follow(rides)
    stop_code = pd.Series(np.arange(len(found.dataset.stops)), found.dataset.stops.stop_id)
    cards = found.cards.assign(card_type=-1, home_stop=stop_code["A"], work_stop=stop_code["B"])
    responses = {
        "0;{};5;10;a;B;7:00;17:30": "",
        "1;{};7;14;N;;;": "",
        "2;{};1;;;;;": "days",
        "3;{};;2;;;;": "trips",
        "4;{};;;D;;;": "stations",
        "5;{};;;;;11:00;22:00": "times",
        "6;{};;;;;;": "",
        "6;{};;;;;;;": "repeated",
        "7;yes;;;;;;": "conflicting_answers",
        "7;no;;;;;;": "conflicting_answers",
        "8;;;;;;;": "no_answer",
        "99;{};;;;;;": "unknown_card",
    }
    parts = Parts(1, lambda _: {name: column.to_numpy() for name, column in cards.items()})
    checked = check_survey(survey(tmp_path, *(row.format(answer) for row in responses)), parts, found.dataset, job)
    assert list(checked.responses.set_aside) == list(responses.values())


@pytest.mark.parametrize(("commuters", "others"), [(300, 0), (19, 40)])
def test_too_few_of_a_class_is_refused_with_the_numbers_needed(commuters, others):
    responses = pd.DataFrame(
        {"commuter": [1] * commuters + [0] * others, "contradicted": False, **dict.fromkeys(SIX, 1.0)}
    )
    with pytest.raises(
        InputError, match=f"{commuters} usable commuters and {others} usable non-commuters.*at least 20 of each"
    ):
        split_responses(responses, 0)


def test_scores_are_scikit_learns_with_intervals_round_them():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 200)
    ranking = np.round(labels + random.normal(0, 0.6, 200), 1)
    found = scores(labels, ranking > 0.5, ranking, 0)
    assert (found["f1"], found["auc"]) == pytest.approx(
        (f1_score(labels, ranking > 0.5), roc_auc_score(labels, ranking)), abs=1e-4
    )
    assert 0.05 < found["f1_high"] - found["f1_low"] < 0.2
    assert found["false_negatives"] == np.sum((labels == 1) & (ranking <= 0.5))


def test_a_wrapped_question_is_a_name_and_a_stray_quote_is_none(tmp_path):
    path, answers = tmp_path / "survey.csv", '1,yes,bus\n2,no,metro\n3,no,"both"\n4,yes,bus\n'
    path.write_text(f'card_id,commuter,"7. How did you travel today,\nbus, metro or both?"\n{answers}')
    assert list(read_survey(path).card_id) == ["1", "2", "3", "4"]
    path.write_text(f'card_id,commuter,"How\n{answers}')
    with pytest.raises(InputError, match="among its column names"):
        read_survey(path)
