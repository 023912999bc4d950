"""Write the files of a result folder, and those of a comparison."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.analyses.comparison.presentation import Comparison
from ...core.base.job import Job
from ...core.base.publishing import BRIEF, REPORT
from ...core.model.dataset import Dataset
from ...core.model.maps import Theme
from ...core.model.result import PUBLIC, Files, Result, write_summary
from ...core.model.steptables import CARDS
from ...core.model.table import Table
from ...core.pipeline import Outcome
from ...core.render.csvtables import write_long_tables
from ...core.render.diarypicture import diary_picture
from ...core.render.findings import all_themes, themes_of
from ...core.render.matrices import write_matrices
from ...core.render.page import comparison_page, report_page
from ...core.render.runtables import run_tables
from ...core.render.spreadsheet import write_spreadsheet
from ...core.riders.diaries import Diary, diary_layer, diary_theme
from ..framework.mainthread import on_main_thread
from ..maps.basemap import BaseMap
from ..maps.basepicture import BasePicture, write_base_picture
from ..maps.briefpdf import write_brief
from ..maps.drawing import map_drawer
from ..maps.project import write_project
from .geopackage import write_geopackage

ALWAYS_WRITTEN = (PUBLIC.geopackage, PUBLIC.project, REPORT, BRIEF, PUBLIC.workbook, PUBLIC.summary, CARDS)
DIARY_LAYERS = "legs.gpkg"
COMPARISON, EXACT_COMPARISON = (
    Files(*(f"{stem}.{ending}" for ending in ("json", "gpkg", "xlsx"))) for stem in ("comparison", "private/comparison")
)


def write_outcome(outcome: Outcome, path_of: Callable[[str], Path], job: Job, base: BaseMap) -> None:
    def write_csv_files(aside: Job) -> None:
        for result in (outcome.exact, outcome.public):
            write_matrices(result, path_of, aside)
            write_long_tables(result, path_of, aside)

    # The order keeps a second core busy: first with the table of cards, then with the CSV files and the maps.
    public, halves = outcome.public, (outcome.exact, outcome.public)
    with job.stage("Writing the layers", 0.4):
        under = write_base_picture(path_of, public, base, job) if base.opening else None
        for result in halves:
            write_geopackage(path_of(result.files.geopackage), list(result.tables.values()), all_themes(result), job)
    with (
        job.stage("Writing the report, the projects and the tables", 1),
        job.meanwhile(write_csv_files),
        map_drawer(path_of(PUBLIC.geopackage), public.tables, all_themes(public), job, base) as draw_map,
    ):
        report = report_page(public, draw_map, job)
        for result in halves:
            _write_beside_layers(result, path_of, job, under)
        for table in outcome.private_tables:
            write_spreadsheet(path_of(f"private/{table.name.replace('_', '-')}.xlsx"), [table])
        if outcome.diaries:
            write_diaries(outcome.diaries, outcome.dataset, lambda name: path_of(f"private/sample-cards/{name}"), job)
        report.write(path_of(REPORT))
        write_brief(path_of(BRIEF), public, draw_map, job)


def _write_beside_layers(result: Result, path_of: Callable[[str], Path], job: Job, under: BasePicture | None) -> None:
    files, themes = result.files, themes_of(result)
    write_summary(path_of(files.summary), result)
    write_spreadsheet(path_of(files.workbook), [*result.tables.values(), *run_tables(result.summary).values()], job)
    job.check()
    on_main_thread(lambda: write_project(path_of(files.project), path_of(files.geopackage), result, themes, under))


def write_report(path: Path, brief: Path | None, geopackage: Path, result: Result, job: Job, base: BaseMap) -> None:
    with map_drawer(geopackage, result.tables, all_themes(result), job, base) as draw_map:
        report_page(result, draw_map, job).write(path)
        if brief:
            write_brief(brief, result, draw_map, job)


def write_comparison(exact: Result, public: Result, path_of: Callable[[str], Path], job: Job) -> None:
    for result in (exact, public):
        themes = Comparison.maps(result)
        write_tables(result, EXACT_COMPARISON if result.is_exact else COMPARISON, themes, path_of, job)
    with map_drawer(path_of(COMPARISON.geopackage), public.tables, themes, job) as draw_map:
        comparison_page(public, draw_map, job).write(path_of("comparison.html"))


def write_diaries(
    diaries: Sequence[Diary], dataset: Dataset, path_of: Callable[[str], Path], job: Job
) -> tuple[Table, Theme]:
    for number, diary in enumerate(diaries, 1):
        job.check()
        path_of(f"card-{number}.svg").write_bytes(diary_picture(diary, dataset))
    layer = diary_layer(diaries, dataset)
    write_geopackage(path_of(DIARY_LAYERS), [layer], [diary_theme(layer)], job)
    return layer, diary_theme(layer)


def write_tables(
    result: Result,
    files: Files,
    themes: Sequence[Theme],
    path_of: Callable[[str], Path],
    job: Job,
) -> None:
    write_summary(path_of(files.summary), result)
    write_geopackage(path_of(files.geopackage), list(result.tables.values()), themes, job)
    write_spreadsheet(path_of(files.workbook), list(result.tables.values()), job)
