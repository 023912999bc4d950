"""The HTML pages. Each is one file that needs no network, and those that are handed on come from public figures alone."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import jinja2
import numpy as np
import pandas as pd

from .. import analyses
from ..analyses.comparison.presentation import Comparison
from ..analyses.comparison.totals import ComparisonFacts
from ..analyses.selection import presentation as selection
from ..base.job import Job
from ..model.colours import segment_colour
from ..model.facts import Summary
from ..model.maps import Theme
from ..model.result import Result
from ..model.table import SHARE, Table
from . import charts
from .findings import findings
from .runtables import run_tables

TEMPLATES = Path(__file__).parents[2] / "resources" / "report"


@dataclass(frozen=True)
class MapPicture:
    theme: Theme
    png: bytes
    width_metres: float
    frame_note: str

    def scale_bar(self) -> tuple[str, float]:
        """Return the scale bar's label, and its width as a percentage of the picture's."""
        lengths = (step * 10**power for power in range(1, 7) for step in (1, 2, 5))
        metres = max((length for length in lengths if length <= self.width_metres / 4), default=10)
        return (f"{metres} m" if metres < 1000 else f"{metres // 1000} km"), 100 * metres / self.width_metres


# A function that draws a map, given the map's name and a width in pixels.
DrawMap: TypeAlias = Callable[[str, int], MapPicture]


def title_of(summary: Summary) -> str:
    return str(
        summary["settings"]["title"] or ("Travel patterns" if "without_commuters" in summary else "Commuter patterns")
    )


def source_note(summary: Summary) -> str:
    dates = summary["working_dates"]
    if present := summary.get("days_present"):
        return f"Smart card records of {'; '.join(present)}."
    if len(dates) == 1:
        return f"Smart card records of one working day, {dates[0]}."
    return f"Smart card records of {len(dates)} working days, {dates[0]} to {dates[-1]}."


def report_page(result: Result, draw_map: DrawMap, job: Job) -> str:
    kinds = [kind for kind in analyses.load() if result.has_commuters or not kind.OF_COMMUTERS]
    sections = [(kind.template().stem, kind.TITLE, kind.template()) for kind in kinds]
    opening = {"title": title_of(result.summary), "source": source_note(result.summary), "findings": findings(result)}
    shown = replace(result, tables=result.tables | run_tables(result.summary))
    return _render("report.html", shown, draw_map, job, sections=sections, **opening)


def comparison_page(result: Result, draw_map: DrawMap, job: Job) -> str:
    facts = cast(ComparisonFacts, result.summary)
    source = f"Before: {source_note(facts['before'])} After: {source_note(facts['after'])}"
    opening = {"title": Comparison.TITLE, "source": source, "findings": Comparison.findings(result)}
    return _render("comparison.html", result, draw_map, job, sections=[], **opening)


def selection_page(result: Result, draw_map: DrawMap, job: Job) -> str:
    """Unlike the others, this page also has an exact form, which says that it is private."""
    opening = {"title": selection.title_of(result), "source": source_note(result.summary)}
    # A map of the area's own end would show little but the area.
    own_end = {"home": "homes", "work": "workplaces"}.get(selection.facts_of(result)["end"])
    maps = [theme.name for theme in selection.Selection.maps(result) if theme.name != own_end]
    findings = selection.Selection.findings(result)
    return _render(
        "selection.html", result, draw_map, job, [], may_be_exact=True, maps=maps, findings=findings, **opening
    )


def _render(
    template: str,
    result: Result,
    draw_map: DrawMap,
    job: Job,
    sections: list[tuple[str, str, Path]],
    *,
    may_be_exact: Any = False,
    **opening: Any,
) -> str:
    if result.is_exact and not may_be_exact:
        raise ValueError("A report is handed on, so it is never made from exact figures.")
    own = {name: path.read_text(encoding="utf-8") for name, _, path in sections}
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.FileSystemLoader(TEMPLATES), jinja2.DictLoader(own)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cells": formatted_rows, "address": _address, "colour": segment_colour}

    def draw(name: str, *arguments: Any) -> str:
        job.check()
        return _address(getattr(charts, name)(*arguments), "svg+xml")

    environment.globals |= {"summary": result.summary, "tables": result.tables, "draw": draw, "draw_map": draw_map}
    return environment.get_template(template).render(sections=sections, **opening)


def _address(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def formatted_rows(rows: pd.DataFrame, table: Table) -> list[tuple[str, ...]]:
    """Format the rows as text for the report, with the same number of decimals down each column."""

    def shown(name: str, column: pd.Series) -> list[str]:
        if column.dtype.kind not in "iuf":
            return ["" if pd.isna(value) else str(value) for value in column]
        known = column.dropna().to_numpy(float)
        size = np.abs(known).max(initial=0)
        decimals = 0 if size >= 500 else 1 if size >= 20 else 2 if size > 1 else 3
        # A figure that the disclosure gate has rounded is not padded with zeros.
        decimals = next(places for places in range(4) if places == decimals or np.allclose(known.round(places), known))
        pattern = f",.{decimals}f"
        if table.heading(name).unit == SHARE:
            pattern = ".2%" if ((known > 0) & (known <= 5e-4)).any() else ".1%"
        return ["–" if pd.isna(value) else format(value, pattern) for value in column]

    return list(zip(*(shown(str(name), column) for name, column in rows.items()), strict=True))
