"""All that the explorer reads of a result folder. Opening takes seconds in a large city, so it needs no window."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ...core.analyses.selection.index import Index
from ...core.analyses.selection.profile import Profiler
from ...core.base.errors import InputError
from ...core.model.maps import Theme
from ...core.model.result import EXACT, PUBLIC, Result, has_exact, open_result
from ...core.render import charts, views
from ...core.render.findings import themes_of

# The explorer draws none of these, which are the longest.
UNUSED = (
    "link_loads",
    "link_half_hours",
    "line_ridership",
    "journey_matrix_by_mode",
    "journey_matrix_by_purpose",
    "journey_matrix_weekend",
)


@dataclass(frozen=True)
class Opened:
    """`weeks` has a picture for each segment. A result without a `profiler` says `why_no_questions`."""

    folder: Path
    result: Result
    themes: dict[str, Theme]
    analysis_of_theme: dict[str, str]
    weeks: list[bytes]
    profiler: Profiler | None
    why_no_questions: str
    network: list[views.View]

    @classmethod
    def at(cls, folder: Path, published: bool) -> Opened:
        result = open_result(folder, EXACT if has_exact(folder) and not published else PUBLIC, UNUSED)
        listed = [(analysis.TITLE, theme) for analysis, themes in themes_of(result).items() for theme in themes]
        hour, segments = result.summary["settings"]["day_start_hour"], range(1, result.summary.get("segments", 0) + 1)
        weeks = [charts.week(result.tables["segment_hours"].rows, segment, hour) for segment in segments]
        profiler, why, network = None, "", []
        try:
            index = Index.of(folder)
            profiler, network = Profiler(index), views.network_views(index)
        except InputError as error:
            why = str(error)
        themes, titles = {theme.name: theme for _, theme in listed}, {theme.name: title for title, theme in listed}
        return cls(folder, result, themes, titles, weeks, profiler, why, network)
