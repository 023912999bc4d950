"""The brief and the report's main part, as a reader with no background gets them."""

import os
import re
import shutil
import subprocess

import pytest
from cities import basic_inputs, layer_of, summary_of

from commuter_patterns.core.analyses import all_settings
from commuter_patterns.core.model.result import EXACT, open_result
from commuter_patterns.core.render.brief import brief_of

JARGON = "entropy|perplexity|F1|AUC|LightGBM|under the line|excess|route"


def pages_of(path):
    if not shutil.which("pdftotext") and not os.environ.get("CI"):
        pytest.skip("Reading a PDF needs pdftotext.")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


@pytest.fixture(scope="module")
def result(run, city, tmp_path_factory):
    folder = tmp_path_factory.mktemp("brief")
    inputs = {"TIMETABLE": city / "feed.zip", "ZONES": city / "zones.geojson", "REGIONS": city / "regions.geojson"}
    run("analyse", **basic_inputs(city), **inputs, SEGMENTS=3, TITLE="<b>Riders</b> {of} [% 1 %]", OUTPUT=folder)
    return folder


def test_each_number_of_the_brief_is_in_the_public_tables(result):
    first, second = pages_of(result / "brief.pdf")
    summary, classes = summary_of(result), layer_of(result, "rider_classes").set_index("rider_class")
    assert first.startswith("<b>Riders</b> {of} [% 1 %]")
    assert f"{classes.cards['Commuters']:,.0f} commuters, among the {summary['cards']:,} cards" in first

    def number(before):
        return float(re.search(rf"([\d,.]+)%? {before}", first + second)[1].replace(",", ""))

    zones, line = layer_of(result, "burden").dropna(subset="minutes"), layer_of(result, "line_loads").iloc[0]
    assert number("of working-day journeys") == pytest.approx(100 * classes.share_of_journeys["Commuters"], abs=1)
    assert number("times someone boards") == pytest.approx(layer_of(result, "ridership").boardings.sum(), rel=0.01)
    assert number("minutes is the average") == round(summary["burden"]["minutes"])
    assert number("minutes is the average") == pytest.approx(zones.minutes @ zones.timed / zones.timed.sum(), abs=1.5)
    assert number("of commuters ride for over") == round(100 * summary["burden"]["share_over_45"])
    assert (
        f"Line {line.line} is the fullest, from {line.busiest_from} to {line.busiest_to}. In the hour from {line.busiest_hour}"
        in second
    )
    assert number("riders who pay by card") == pytest.approx(line.riders_per_vehicle, abs=0.5)
    counts = list(summary["commuters_by_rule"].values())
    assert f"from {counts[-1]:,} to {summary.get('commuters_at_most', counts[0]):,} commuters" in second


def test_the_brief_and_the_main_part_have_no_jargon_and_no_parameter(result):
    page = (result / "report.html").read_text(encoding="utf-8")
    main, appendix = (
        re.sub(r"<style>.*?</style>|<[^>]*>", " ", own, flags=re.DOTALL) for own in page.split('id="appendix"')
    )
    names = "|".join(name.upper() for name in (*all_settings(), "timetable", "survey", "counts", "zones"))
    for text in (main, *pages_of(result / "brief.pdf")):
        assert re.findall(rf"\b(?:{names}|Unknown|(?i:{JARGON}))\b", text) == []
    assert {"entropy", "SURVEY"} <= set(re.findall(r"\w+", appendix))
    assert "<details open" not in page


@pytest.mark.slow
def test_one_days_brief_has_five_numbers_and_no_commuter(run, city, tmp_path):
    run("analyse", **basic_inputs(city), FIRST_DATE="2025-05-06", LAST_DATE="2025-05-06", OUTPUT=tmp_path)
    assert len(brief_of(open_result(tmp_path)).numbers) == 5
    first, second = pages_of(tmp_path / "brief.pdf")
    assert f"{summary_of(tmp_path)['cards']:,} different card numbers" in first
    assert "commuters" not in (first + second).lower()


def test_chinese_is_in_the_pdf_or_the_run_names_a_font(run, result, tmp_path):
    from qgis.core import QgsProcessingFeedback

    feedback = QgsProcessingFeedback()
    run("report", feedback, RESULT=result, LANGUAGE="zh", OUTPUT=tmp_path / "report.html", BRIEF=tmp_path / "brief.pdf")
    first, _ = pages_of(tmp_path / "brief.pdf")
    assert ("通勤" in first) != ("Noto Sans CJK" in feedback.textLog())


def test_a_brief_is_never_made_from_exact_figures(result):
    with pytest.raises(ValueError, match="exact"):
        brief_of(open_result(result, EXACT))


def test_the_brief_says_that_inferred_exits_are_estimates(result):
    found = open_result(result)
    assert "estimates" not in brief_of(found).trust
    found.summary["legs_with_recorded_end"] = 0
    assert "do not show where riders get off" in brief_of(found).trust
    found.summary["legs_with_recorded_end"] = found.summary["legs"] // 2
    assert "where 50% of rides end" in brief_of(found).trust
