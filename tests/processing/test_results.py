"""The project, the report and the workbook."""

import html
import json
import os
import re
import shutil

import openpyxl
import pandas as pd
import pytest
from cities import all_inputs, layer_of, summary_of
from playwright.sync_api import sync_playwright
from qgis.core import QgsExpression, QgsLayoutItemLabel, QgsLayoutItemLegend, QgsLayoutItemScaleBar, QgsProject

NAMES = ["<script>alert(1)</script>", "=1+1", 'O\'Hare "North" [% 1+1 %]', "海淀区 $x^2$ Niños"]


@pytest.fixture(scope="module")
def awkward(run, city, tmp_path_factory):
    """A result in which regions, zones, stops, routes and the title have names that could be taken for code."""
    folder = tmp_path_factory.mktemp("awkward")
    regions = json.loads((city / "regions.geojson").read_text())
    for feature, name in zip(regions["features"], NAMES, strict=True):
        feature["properties"]["name"] = name
    zones = folder / "<b>zones'.geojson"
    zones.write_text(json.dumps(regions))
    stops = pd.read_csv(city / "stops.csv", dtype=str)
    stops.assign(stop_name=NAMES[0] + stops.stop_name).to_csv(folder / "stops.csv", index=False)
    inputs = {"RECORDS": city / "records.csv", "STOPS": folder / "stops.csv", "ZONES": zones, "REGIONS": zones}
    run("analyse", **inputs, TITLE=NAMES[2], SEGMENTS=2, OUTPUT=folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


def opened(browser, report):
    page, events = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on(
        "request",
        lambda request: request.url == report.as_uri() or request.url.startswith("data:") or events.append(request.url),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: events.append(str(what)))
    page.goto(report.as_uri())
    return page, events


def test_the_report_is_self_contained_accessible_and_fits_a_phone(browser, result):
    page, events = opened(browser, result / "report.html")
    assert events == []
    pictures = page.evaluate("[...document.images].map(image => [image.alt.length, image.naturalWidth])")
    assert len(pictures) > 20
    assert all(alternative > 20 and width > 0 for alternative, width in pictures)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_names_come_out_as_typed(browser, awkward, qgis_app):
    page, events = opened(browser, awkward / "report.html")
    assert (events, page.locator("script").count(), page.locator("h1").inner_text()) == ([], 0, NAMES[2])
    assert set(NAMES) <= set(page.locator("td").all_inner_texts())
    assert set(layer_of(awkward, "zones").zone_id) == set(NAMES)
    book = openpyxl.load_workbook(awkward / "tables.xlsx")
    for sheet, column in (("zones", "A"), ("regions", "B"), ("matrix", "B")):
        assert {cell.value for cell in book[sheet][column][1:]} == set(NAMES)
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    project = QgsProject()
    project.read(str(awkward / "results.qgz"))
    labels = [
        item.currentText()
        for item in project.layoutManager().layouts()[0].items()
        if isinstance(item, QgsLayoutItemLabel)
    ]
    assert NAMES[2] in labels


def test_the_moved_folder_opens_valid_and_styled_without_private(result, tmp_path, qgis_app):
    moved = shutil.copytree(result, tmp_path / "sent on é", ignore=shutil.ignore_patterns("private"))
    project = QgsProject()
    assert project.read(str(moved / "results.qgz"))
    layers = project.mapLayers().values()
    assert all(layer.isValid() and layer.source().startswith(str(moved)) for layer in layers)
    themed = [
        layer
        for layer in layers
        if layer.isSpatial() and layer.name() not in ("Zones", "Regions", "Lines", "Place names")
    ]
    assert len(themed) >= 15
    for layer in themed:
        rules = layer.renderer().rootRule().children()[1:]
        assert all(not QgsExpression(rule.filterExpression()).hasParserError() for rule in rules)
        # Every feature falls in exactly one class, unless the map says that it leaves some out.
        drawn = sum(len(list(layer.getFeatures(rule.filterExpression()))) for rule in rules)
        assert drawn == layer.featureCount() or (
            0 < drawn < layer.featureCount() and "not drawn" in layer.metadata().abstract()
        )
        assert layer.attributeAlias(1)
    assert project.crs().authid() == "EPSG:32625"
    for number, name in enumerate(summary_of(result)["segment_names"], 1):
        assert project.mapThemeCollection().hasMapTheme(f"Busiest flows: {number} · {name}")
    kinds = {type(item) for item in project.layoutManager().layouts()[0].items()}
    assert kinds >= {QgsLayoutItemLabel, QgsLayoutItemLegend, QgsLayoutItemScaleBar}


def test_each_number_in_the_opening_is_the_summarys_or_a_tables(result):
    line = layer_of(result, "line_loads").iloc[0]
    summary = summary_of(result)
    opening = (result / "report.html").read_text(encoding="utf-8").split('id="findings"')[1].split("</section>")[0]
    opening = html.unescape(re.sub("<.*?>", "", opening.partition(">")[2]))
    segments, regions = layer_of(result, "segments"), layer_of(result, "regions")
    worst, share = layer_of(result, "burden").query("rank == 1").iloc[0], summary["commuter_share"]
    peak = max(summary["ridership"]["peaks"].values(), key=lambda own: own["boardings"])
    names = (f"line {line.line}", line.busiest_from, line.busiest_to, line.busiest_hour, worst.zone_name, peak["from"])
    flow = layer_of(result, "routes").query("segment == 0 and rank == 1").iloc[0]
    for name in (*segments.segment_name, *names, flow.home_name, flow.work_name, "over 45"):
        opening = re.sub(rf"{re.escape(name)}(?!\d)", "", opening)
    surplus, total, test = regions.workers - regions.residents, summary["commuters"], summary["identification"]["test"]
    jobs, homes = regions.loc[surplus.idxmax()], regions.loc[surplus.idxmin()]
    expected = [total, summary["cards"], 100 * total / summary["cards"]]
    expected += [100 * share["daily_riders"], 100 * share["working_day_journeys"], line.hour_riders]
    expected += [100 * summary["burden"]["share_over_45"]] * ("get to work" in opening)
    expected += [worst.minutes, summary["burden"]["minutes"]] * ("longest ride" in opening)
    expected += [summary["mean_commute_km"], summary["mean_commute_minutes"]]
    expected += [100 * count / total for count in (jobs.workers, jobs.residents, homes.workers, homes.residents)]
    expected += [flow.commuters] * ("busiest flow" in opening)
    expected += [100 * peak["boardings"] / summary["ridership"]["daily_boardings"]]
    expected += [len(segments), 100 * segments.commuters.max() / total, layer_of(result, "survey_check").responses[0]]
    expected += [
        100 * (test["true_positives"] + test["true_negatives"]) / test["responses"],
        summary["settings"]["min_cards"],
    ]
    numbers = re.findall(r"\d[\d,]*(?:\.\d+)?", opening)
    for text, value in zip(numbers, expected, strict=True):
        assert float(text.replace(",", "")) == pytest.approx(value, abs=0.51 * 10 ** -len(text.partition(".")[2]))


def test_the_workbook_has_every_table_of_the_report(result):
    shown = set(re.findall(r'data-table="(\w+)"', (result / "report.html").read_text(encoding="utf-8")))
    sheets = pd.read_excel(result / "tables.xlsx", sheet_name=None)
    assert len(shown) >= 15
    assert shown | {"matrix", "zone_segments"} <= set(sheets)
    assert "Mean commute (km)" in sheets["segments"]
    assert sheets["matrix"].commuters.sum() == layer_of(result, "matrix").commuters.sum() > 0


def test_the_report_can_be_made_again_from_the_public_files(run, result, tmp_path):
    moved = shutil.copytree(result, tmp_path / "public", ignore=shutil.ignore_patterns("private"))
    run("report", RESULT=moved, OUTPUT=tmp_path / "again.html")
    texts = [
        re.sub(r'src="data:.*?"', "", path.read_text(encoding="utf-8"))
        for path in (tmp_path / "again.html", result / "report.html")
    ]
    assert texts[0] == texts[1]


def test_a_section_without_its_input_says_what_would_add_it(awkward):
    absent = (awkward / "report.html").read_text(encoding="utf-8").split('id="wishes"')[1].split("</ul>")[0]
    assert "SURVEY" in absent
    assert "SALES" in absent


@pytest.mark.slow
def test_a_city_where_nobody_commutes_still_gets_its_report(run, city, tmp_path):
    inputs = {name: path for name, path in all_inputs(city).items() if name != "SURVEY"}
    assert run("analyse", **inputs, EXCLUDED_TYPES="regular, student, senior", OUTPUT=tmp_path)["COMMUTERS"] == 0
    assert "Too few cards commute" in (tmp_path / "report.html").read_text(encoding="utf-8")
