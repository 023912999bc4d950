"""Write the files of a scenario."""

from collections.abc import Callable
from pathlib import Path

from ...core.analyses.scenario.changesfile import CHANGES, PRIVATE_CHANGES, save_scenario, without_folders
from ...core.analyses.scenario.presentation import WhatIf
from ...core.analyses.scenario.study import Outcome
from ...core.base.job import Job
from ...core.model.result import Files, Result
from ...core.render.scenariopage import scenario_page
from ..maps.drawing import map_drawer
from .results import write_tables

PAGE, CARD_TIMES = "scenario.html", "private/card-times.parquet"
PUBLIC, EXACT = (
    Files(*(f"{stem}.{ending}" for ending in ("json", "gpkg", "xlsx"))) for stem in ("scenario", "private/scenario")
)


def write_scenario(outcome: Outcome, exact: Result, public: Result, path_of: Callable[[str], Path], job: Job) -> None:
    save_scenario(path_of(CHANGES), without_folders(outcome.scenario))
    if outcome.scenario.new_timetable:
        save_scenario(path_of(PRIVATE_CHANGES), outcome.scenario)
    card_times = path_of(CARD_TIMES)
    with job.meanwhile(lambda aside: outcome.write_card_times(card_times, aside)):
        for result, files in ((exact, EXACT), (public, PUBLIC)):
            themes = WhatIf.maps(result)
            write_tables(result, files, themes, path_of, job)
        with map_drawer(path_of(PUBLIC.geopackage), public.tables, themes, job) as draw_map:
            scenario_page(public, draw_map, job).write(path_of(PAGE))
