import audit
import pytest
from cities import all_inputs, cards_of


@pytest.fixture(scope="module")
def unprotected(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unprotected")
    run("analyse", **all_inputs(city), MIN_CARDS=1, SEGMENTS=6, OUTPUT=folder)
    return folder


def test_nothing_outside_private_names_a_card(result):
    ids = cards_of(result).card_id
    assert audit.files_naming_cards(result, ids) == set()
    # The same search does find them where they belong, inside a zipped file too.
    assert {"survey.xlsx/xl/sharedStrings.xml", "card-1.svg"} <= audit.files_naming_cards(result / "private", ids)


def test_no_small_count_is_published(result, unprotected):
    assert audit.small_counts(result) == []
    assert {name for name, _ in audit.small_counts(unprotected)} >= {
        "zones",
        "routes",
        "matrix",
        "sheet matrix",
        "segments",
    }


def test_no_subtraction_leaves_a_small_count(result):
    assert audit.small_remainders(result) == []


def test_the_subtractions_succeed_without_secondary_withholding(run, city, tmp_path, monkeypatch):
    from commuter_patterns.core.analyses import withholding

    monkeypatch.setattr(withholding._Overlap, "protect", lambda *_: False)
    run("analyse", **all_inputs(city), SEGMENTS=6, SAMPLE_CARDS=0, OUTPUT=tmp_path)
    assert audit.small_counts(tmp_path) == []
    assert len(audit.small_remainders(tmp_path)) >= 5
