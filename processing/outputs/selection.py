"""Write the profile of a selection: a page, layers and a workbook, exact and fit to publish."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...core.analyses.selection.areas import Areas
from ...core.analyses.selection.presentation import Selection
from ...core.analyses.selection.profile import Profiler
from ...core.analyses.selection.question import Question, filters_for
from ...core.base.job import Job
from ...core.base.publishing import PRIVATE
from ...core.disclosure.gate import disclose
from ...core.model.result import Files, Result
from ...core.render.page import selection_page
from ..maps.drawing import map_drawer
from .results import write_tables

PAGE = "selection.html"


def files_in(folder: str) -> Files:
    return Files(*(f"{folder}selection.{ending}" for ending in ("json", "gpkg", "xlsx")))


PUBLIC, EXACT = files_in(""), files_in(f"{PRIVATE}/")


def write_profiles(
    profiler: Profiler, question: Question, each: Areas | None, path_of: Callable[[str], Path], job: Job
) -> list[Result]:
    """Write the question's profile, and one for `each` area. Return the question's exact result and its public one."""

    def answer(question: Question) -> list[Result]:
        answers = profiler.answer(question, job)
        return [answers.exact(), disclose(answers)]

    folders = each.folders() if each else []
    with job.stage(None, 0.5 / (len(folders) + 1)):
        whole = answer(question)
    if each:
        # All areas get the same walk, so that their figures can be compared.
        question, ways = replace(question, walk_metres=filters_for(question, profiler.index).walk_metres), []
        for number, (folder, name, shape) in enumerate(zip(folders, each.names, each.shapes, strict=True)):
            with job.stage(None, 1 / (len(folders) + 1 - number)):
                halves = answer(replace(question, area=shape, area_name=name))
                _write(halves, f"{folder}/", path_of, job)
            ways.append([half.tables["way_to_work"] for half in halves])
        for half, own in zip(whole, zip(*ways, strict=True), strict=True):
            half.tables["areas"] = each.side_by_side(own)
    _write(whole, "", path_of, job)
    return whole


def _write(halves: list[Result], folder: str, path_of: Callable[[str], Path], job: Job) -> None:
    for result in halves:
        own, themes = f"{PRIVATE}/{folder}" if result.is_exact else folder, Selection.maps(result)
        write_tables(result, files_in(own), themes, path_of, job)
        with map_drawer(path_of(files_in(own).geopackage), result.tables, themes, job) as draw_map:
            selection_page(result, draw_map, job).write(path_of(own + PAGE))
