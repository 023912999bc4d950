"""Write the files of a result folder that need QGIS, and read a result back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsFeatureRequest, QgsWkbTypes

from ...core.analyses.comparison.compare import Comparison
from ...core.base.job import Job
from ...core.base.publishing import REPORT
from ...core.model.dataset import Dataset
from ...core.model.maps import Theme
from ...core.model.steptables import CARDS
from ...core.model.table import Table
from ...core.pipeline import Results
from ...core.render import summary as summaries
from ...core.render.diarypicture import diary_picture
from ...core.render.page import comparison_page, report_page
from ...core.render.spreadsheet import write_spreadsheet
from ...core.render.themes import themes_of
from ...core.riders.diaries import Diary, diary_layer
from ..framework.mainthread import on_main_thread
from ..inputs.reading import read_features
from ..maps.drawing import draw_maps
from ..maps.project import write_project
from .geopackage import open_layer, write_geopackage

GEOPACKAGE, PROJECT, WORKBOOK = "results.gpkg", "results.qgz", "tables.xlsx"
ALWAYS_WRITTEN = (GEOPACKAGE, PROJECT, REPORT, WORKBOOK, summaries.NAME, CARDS)
DIARY_LAYERS = "legs.gpkg"


def write_results(results: Results, parameters: Mapping[str, str], path_of: Callable[[str], Path], job: Job) -> None:
    tables, geopackage = results.tables, path_of(GEOPACKAGE)
    summary = summaries.summarise(results.dataset, tables, job.notes, parameters)
    themes = themes_in(summary, tables)
    with job.stage("Writing the layers and tables", 0.4):
        summaries.write_summary(path_of(summaries.NAME), summary)
        write_geopackage(geopackage, list(tables.values()), themes)
        job.check()
        on_main_thread(lambda: write_project(path_of(PROJECT), geopackage, summary, tables, themes))
        write_spreadsheet(path_of(WORKBOOK), [*tables.values(), *summaries.run_tables(summary).values()])
        for table in results.private_tables:
            write_spreadsheet(path_of(f"private/{table.name.replace('_', '-')}.xlsx"), [table])
        if results.diaries:
            write_diaries(results.diaries, results.dataset, lambda name: path_of(f"private/sample-cards/{name}"), job)
    with job.stage("Writing the report", 1):
        write_report(path_of(REPORT), geopackage, summary, tables, job)


def write_report(
    path: Path, geopackage: Path, summary: Mapping[str, Any], tables: Mapping[str, Table], job: Job
) -> None:
    maps = draw_maps(geopackage, tables, themes_in(summary, tables), job)
    path.write_text(report_page(summary, tables, maps, job), encoding="utf-8")


def write_comparison(comparison: Comparison, path_of: Callable[[str], Path], job: Job) -> list[Theme]:
    tables, geopackage = comparison.tables, path_of("comparison.gpkg")
    themes = themes_of(tables, {}, comparison.facts["min_cards"])
    summaries.write_summary(path_of("comparison.json"), comparison.facts)
    write_geopackage(geopackage, list(tables.values()), themes)
    write_spreadsheet(path_of("comparison.xlsx"), list(tables.values()))
    page = comparison_page(comparison.facts, tables, draw_maps(geopackage, tables, themes, job), job)
    path_of("comparison.html").write_text(page, encoding="utf-8")
    comparison.write_cards(path_of, job)
    return themes


def write_diaries(
    diaries: Sequence[Diary], dataset: Dataset, path_of: Callable[[str], Path], job: Job
) -> tuple[Table, list[Theme]]:
    for number, diary in enumerate(diaries, 1):
        job.check()
        path_of(f"card-{number}.svg").write_bytes(diary_picture(diary, dataset))
    layer = diary_layer(diaries, dataset)
    themes = themes_of({layer.name: layer}, {}, dataset.settings.min_cards)
    write_geopackage(path_of(DIARY_LAYERS), [layer], themes)
    return layer, themes


def themes_in(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[Theme]:
    return themes_of(tables, summary, summary["settings"]["min_cards"])


def open_results(folder: Path, only: Sequence[str] = ()) -> tuple[dict[str, Any], dict[str, Table]]:
    """The public half of a result folder."""
    summary = summaries.read_summary(folder)
    wanted = {name: about for name, about in summary["tables"].items() if name in only or not only}
    return summary, {name: _read_table(folder / GEOPACKAGE, name, **about) for name, about in wanted.items()}


def _read_table(geopackage: Path, name: str, title: str, note: str) -> Table:
    layer = open_layer(geopackage, name)
    rows, geometry = read_features(layer, QgsFeatureRequest())
    kinds = {"Integer64": "Int64", "Real": "float64"}
    rows = rows.astype(
        {field.name(): kinds[field.typeName()] for field in layer.fields() if field.typeName() in kinds}
    ).drop(columns="fid")
    if not layer.isSpatial():
        return Table(name, title, rows, note)
    return Table(name, title, rows, note, geometry, QgsWkbTypes.displayString(layer.wkbType()), layer.crs().authid())
