"""All that is handed on is said in the reader's language, and nothing that is stored changes with it."""

import gettext
import json
import string

import polib
import pseudo
import pytest
from cities import all_inputs, basic_inputs, layer_of, summary_of
from qgis.core import QgsSettings

from commuter_patterns.core.base.languages import Language
from commuter_patterns.core.base.messages import Message, say
from commuter_patterns.tools import catalogues


def fields(template):
    return sorted({(name, spec) for _, name, spec, _ in string.Formatter().parse(template) if name is not None})


@pytest.mark.parametrize("code", ["es", "zh"])
def test_every_text_of_the_source_is_translated_with_its_values(code):
    path = catalogues.catalogue_path(code)
    translated = {entry.msgid: entry.msgstr for entry in polib.pofile(str(path))}
    assert set(translated) == set(catalogues.texts()), "Run ./run generate."
    assert [text for text, own in translated.items() if not own or fields(own) != fields(text)] == []
    with path.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert {text: compiled.gettext(text) for text in translated} == translated, "Run ./run generate."


def test_numbers_dates_and_lists_are_local_and_a_users_text_is_left_alone():
    message = say(
        "{count:,} {km:.1f} {day:date} {names:and}",
        count=12345,
        km=6.25,
        day="2025-05-02",
        names=["Line", "{x}", "1.5"],
    )
    assert message == "12,345 6.2 2 May 2025 Line, {x} and 1.5"
    assert Language("es")(message) == "12.345 6,2 2 de mayo de 2025 Line, {x} y 1.5"
    assert Language("es", "MX")(message).startswith("12,345 6.2 2 de mayo")
    assert Language("zh")(message) == "12,345 6.2 2025年5月2日 Line、{x}和1.5"


def test_a_stored_message_keeps_no_more_of_a_number_than_it_shows():
    stored = json.dumps(
        say("{share:.0%} of {rows:,.0f} in {place}", share=0.123456, rows=77.77, place=say("Unknown")).to_json()
    )
    assert json.loads(stored)["values"] == {"share": 0.12, "rows": 78, "place": {"id": "Unknown", "values": {}}}
    assert Language("es")(Message.from_json(json.loads(stored))) == "12% of 78 in Desconocido"


def users_words(city):
    names = "".join((city / name).read_text(encoding="utf-8") for name in ("stops.csv", "regions.geojson"))
    return (
        names
        + " zones regions records sales stations survey timetable matrix income student senior lightgbm annotations"
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["whole", "one day"])
def test_no_english_is_left_in_what_is_handed_on(run, city, tmp_path, monkeypatch, kind):
    catalogue, out = pseudo.install(monkeypatch), tmp_path / "out"
    whole = {"TIMETABLE": city / "feed.zip", "EQUITY_FIELDS": "income", "SAMPLE_PERCENT": 50, "MAX_SEGMENTS": 3}
    one_day = {"FIRST_DATE": "2025-05-06", "LAST_DATE": "2025-05-06"}
    run(
        "analyse",
        **(all_inputs(city) | whole if kind == "whole" else basic_inputs(city) | one_day),
        LANGUAGE="es",
        OUTPUT=out,
    )
    run("report", RESULT=out, OUTPUT=tmp_path / "again.html")
    run("selectriders", RESULT=out, LINE="1", HOURS="7-9", OUTPUT=tmp_path / "line")
    pages = [out / "report.html", tmp_path / "again.html", tmp_path / "line" / "selection.html"]
    if kind == "whole":
        run("compareperiods", BEFORE=out, AFTER=out, OUTPUT=tmp_path / "both")
        run("scenario", RESULT=out, REMOVE_LINES="1", OUTPUT=tmp_path / "cut")
        pages += [tmp_path / "both" / "comparison.html", tmp_path / "cut" / "scenario.html"]
    shown = [part for page in pages for part in pseudo.page_text(page)] + pseudo.project_text(out / "results.qgz")
    left = [*sorted(catalogue.missing), *pseudo.english_in(shown, users_words(city))]
    assert not left, "\n".join(left)
    assert len(shown) > 500


def test_that_check_finds_an_untranslated_word():
    assert pseudo.english_in(["文 Kiln 9", "文 riders", "tables.xlsx MIN_CARDS"], "Kiln") == ["文 riders"]


@pytest.mark.slow
def test_stored_names_and_values_stay_and_the_language_follows_qgis(run, city, result, tmp_path):
    settings = QgsSettings()
    for key, value in (("locale/userLocale", "es_AR"), ("locale/overrideFlag", True)):
        settings.setValue(key, value)
    try:
        run("analyse", **all_inputs(city), OUTPUT=tmp_path)
    finally:
        settings.remove("locale")
    spanish, english = summary_of(tmp_path), summary_of(result)
    assert (spanish["settings"].pop("language"), english["settings"].pop("language")) == ("es", "en")
    assert spanish == english
    assert layer_of(tmp_path, "segments").equals(layer_of(result, "segments"))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert '<html lang="es">' in page
    assert f"{english['commuters']:,}".replace(",", ".") in page
    assert english["segment_names"][0] not in page
