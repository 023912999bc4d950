"""What holds for every analysis, and that a new one needs nothing but its line in the list."""

import inspect
import re

import audit
import pandas as pd
import pytest
from cities import all_inputs, basic_inputs, exact_layer_of, layer_of, summary_of
from qgis.core import QgsProject

from commuter_patterns.core import analyses
from commuter_patterns.core.analyses.contract import Subject
from commuter_patterns.core.model.result import EXACT, PUBLIC, open_result
from commuter_patterns.core.model.settings import Setting
from commuter_patterns.core.model.table import Role


@pytest.fixture(scope="module")
def result(run, city, tmp_path_factory):
    """With a timetable and an expansion too, so that every analysis runs."""
    folder = tmp_path_factory.mktemp("contract")
    run(
        "analyse",
        **all_inputs(city),
        TIMETABLE=city / "feed.zip",
        SAMPLE_PERCENT=50,
        EQUITY_FIELDS="income",
        SEGMENTS=3,
        OUTPUT=folder,
    )
    return folder


@pytest.fixture(scope="module")
def halves(result):
    return open_result(result, EXACT), open_result(result, PUBLIC)


@pytest.mark.parametrize("analysis", analyses.load(), ids=lambda analysis: analysis.__name__)
def test_an_analysis_keeps_the_contract(analysis, halves, result):
    module = inspect.getmodule(analysis)
    assert module.__doc__
    assert all(hasattr(Subject, need) or need in Subject.__dataclass_fields__ for need in analysis.NEEDS)
    assert {own.name for own in vars(module).values() if isinstance(own, Setting)} <= set(analyses.all_settings())
    sections = re.findall(r'<section id="(\w+)(?:-details)?">', (result / "report.html").read_text(encoding="utf-8"))
    assert analysis.template().stem in sections
    for half in halves:
        assert analysis.TABLES[0] in half.tables
        for table in (half.tables[name] for name in analysis.TABLES if name in half.tables):
            assert table.title
            assert all(table.headings[column].label for column in table.rows)
            # A count that is declared as a label would go round the gate.
            assert {
                table.headings[name].role for name in {"commuters", "residents", "workers", "cards"} & set(table.rows)
            } <= {
                Role.AMOUNT,
                Role.COUNT,
                Role.DERIVED,
            }
        for theme in analysis.maps(half):
            assert theme.table in analysis.TABLES
            assert theme.field in half.tables[theme.table].rows
        assert all(sentence.endswith(".") and "nan" not in sentence.split() for sentence in analysis.findings(half))


def test_every_table_belongs_to_one_analysis(halves):
    declared = [name for analysis in analyses.load() for name in analysis.TABLES]
    assert len(declared) == len(set(declared))
    assert set(halves[0].tables) == set(halves[1].tables) <= set(declared)


@pytest.mark.slow
def test_a_new_analysis_appears_everywhere_and_is_protected(run, city, tmp_path, monkeypatch):
    monkeypatch.setattr(analyses, "ANALYSES", [*analyses.ANALYSES, "toy"])
    run("analyse", **basic_inputs(city), ZONES=city / "zones.geojson", SEGMENTS=2, LONG_KM=6, OUTPUT=tmp_path)
    exact, public = (read(tmp_path, "long_commutes").far for read in (exact_layer_of, layer_of))
    assert exact.between(1, 4).any()
    assert public[exact < 5].isna().all()
    assert (public - exact).abs().max() in (1, 2)
    assert audit.small_counts(tmp_path) == set()
    assert pd.read_excel(tmp_path / "tables.xlsx", "long_commutes").iloc[:, -1].sum() == public.sum()
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"Up to {public.max():.0f} residents of one zone commute far." in report
    assert "A commute is long from 6 km." in report
    assert 'alt="Map: Long commutes' in report
    assert summary_of(tmp_path)["settings"]["long_km"] == 6
    project = QgsProject()
    project.read(str(tmp_path / "results.qgz"))
    assert project.mapLayersByName("Long commutes")
