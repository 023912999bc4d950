"""The HTML pages. Each is one file that needs no network, and those that are handed on come from public figures alone."""

import base64
import re
import uuid
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

import jinja2
import numpy as np
import pandas as pd

from .. import analyses
from ..analyses.comparison.presentation import Comparison
from ..analyses.comparison.totals import ComparisonFacts
from ..analyses.selection import presentation as selection
from ..base.job import Job
from ..base.messages import Message, fixed, say
from ..model.colours import segment_colour
from ..model.facts import Summary
from ..model.maps import Theme
from ..model.names import UNKNOWN_NAME, tidy
from ..model.periods import NAMES, WHOLE_DAY
from ..model.result import Result
from ..model.table import SHARE, Table
from . import charts
from .findings import findings
from .framing import round_length
from .runtables import run_tables

TEMPLATES = Path(__file__).parents[2] / "resources" / "report"
# The columns that hold the plugin's own words as plain text, and those that name a stop or a zone.
OWN_WORDS = ("weekday", "measure", "meaning", "reading", "group", "indicator", "outcome", "survey")
PERIODS = dict(
    zip(
        (WHOLE_DAY, *NAMES),
        (say("Day"), say("Early"), say("Morning peak"), say("Midday"), say("Evening peak"), say("Late")),
        strict=True,
    )
)
PLACE_NAMES = (
    *(f"{end}_name" for end in ("zone", "region", "stop", "home", "work", "origin", "destination", "from", "to")),
    *("busiest_from", "busiest_to", "transfer_stop", "from_stop", "to_stop"),
)


@dataclass(frozen=True)
class MapPicture:
    """A map, whose picture may still be on its way."""

    theme: Theme
    png: Future[bytes]
    width_metres: float
    frame_note: str
    credit: str = ""

    def scale_bar(self) -> tuple[str, float]:
        """Return the scale bar's label, and its width as a percentage of the picture's."""
        metres = round_length(self.width_metres / 4)
        return (f"{metres} m" if metres < 1000 else f"{metres // 1000} km"), 100 * metres / self.width_metres


@dataclass(frozen=True)
class Page:
    """A page with names in place of its maps' pictures, so that other work can go on while those are drawn."""

    text: str
    pictures: dict[str, Future[bytes]]

    def write(self, path: Path) -> None:
        def picture(name: re.Match[str]) -> str:
            return _address(png.result()) if (png := self.pictures.get(name[0])) else name[0]

        path.write_text(re.sub("picture-[0-9a-f]{32}", picture, self.text), encoding="utf-8")


class DrawMap(Protocol):
    def __call__(self, name: str, width: int, aspect: float = 0) -> MapPicture:
        """Draw a map so many pixels wide, and `aspect` times as high if that is given."""


def title_of(summary: Summary) -> str:
    title = summary["settings"]["title"]
    if title:
        return say("{title}", title=title)
    return say("Travel patterns") if "without_commuters" in summary else say("Commuter patterns")


def source_note(summary: Summary) -> str:
    dates = summary["working_dates"]
    if present := summary.get("days_present"):
        return say("Smart card records of {days}.", days=present)
    if len(dates) == 1:
        return say("Smart card records of one working day, {day:date}.", day=dates[0])
    return say(
        "Smart card records of {days} working days, {first:date} to {last:date}.",
        days=len(dates),
        first=dates[0],
        last=dates[-1],
    )


def report_page(result: Result, draw_map: DrawMap, job: Job) -> Page:
    """A section can send a part of itself to the appendix with `aside`, and say what it lacks with `absent`."""
    shown = Result(result.summary, result.tables | run_tables(result.summary)).in_language()
    environment, main, appendix = environment_for(shown, draw_map, job), list[Any](), list[Any]()
    asides = cast(list[str], environment.globals["asides"])
    for kind in (kind for kind in analyses.load() if result.has_commuters or not kind.OF_COMMUTERS):
        body = environment.from_string(kind.template().read_text(encoding="utf-8")).render().strip()
        name, title = kind.template().stem, fixed(kind.TITLE)
        (appendix if kind.IN_APPENDIX else main).append((name, title, body))
        appendix.append((f"{name}-details", title, "".join(asides)))
        asides.clear()
    opening = {"title": title_of(result.summary), "source": source_note(result.summary), "findings": findings(result)}
    main, appendix = ([section for section in own if section[-1]] for own in (main, appendix))
    return page_from(environment, "report.html", main=main, appendix=appendix, **opening)


def comparison_page(result: Result, draw_map: DrawMap, job: Job) -> Page:
    facts = cast(ComparisonFacts, result.summary)
    source = say(
        "Before: {before} After: {after}", before=source_note(facts["before"]), after=source_note(facts["after"])
    )
    opening = {"title": fixed(Comparison.TITLE), "source": source, "findings": Comparison.findings(result)}
    return page_from(environment_for(result, draw_map, job), "comparison.html", **opening)


def selection_page(result: Result, draw_map: DrawMap, job: Job) -> Page:
    """Unlike the others, this page also has an exact form, which says that it is private."""
    opening = {"title": selection.title_of(result), "source": source_note(result.summary)}
    # A map of the area's own end would show little but the area.
    own_end = {"home": "homes", "work": "workplaces"}.get(selection.facts_of(result)["end"])
    maps = [theme.name for theme in selection.Selection.maps(result) if theme.name != own_end]
    environment = environment_for(result, draw_map, job, may_be_exact=True)
    return page_from(environment, "selection.html", maps=maps, findings=selection.Selection.findings(result), **opening)


def environment_for(result: Result, draw_map: DrawMap, job: Job, may_be_exact: bool = False) -> jinja2.Environment:
    """Return what renders a result's templates. Each message that they print is said in the result's language."""
    if result.is_exact and not may_be_exact:
        raise ValueError("A report is handed on, so it is never made from exact figures.")
    language = result.language
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: language(value) if isinstance(value, Message) else value,
    )
    pictures: dict[str, Future[bytes]] = {}

    def stand_in(png: Future[bytes]) -> str:
        pictures[name := f"picture-{uuid.uuid4().hex}"] = png
        return name

    environment.filters |= {
        "cells": formatted_rows,
        "address": stand_in,
        "colour": segment_colour,
        "fixed": fixed,
        "tidy": tidy,
    }

    def draw(name: str, *arguments: Any) -> str:
        job.check()
        return _address(charts.in_language(language, getattr(charts, name), *arguments), "svg+xml")

    environment.globals |= {"summary": result.summary, "tables": result.tables, "draw": draw, "draw_map": draw_map}
    environment.globals |= {"_": say, "language": language, "asides": [], "wishes": [], "UNKNOWN": UNKNOWN_NAME}
    environment.globals["pictures"] = pictures
    return environment


def page_from(environment: jinja2.Environment, template: str, **values: Any) -> Page:
    pictures = cast(dict[str, Future[bytes]], environment.globals["pictures"])
    return Page(environment.get_template(template).render(**values), pictures)


def _address(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def formatted_rows(rows: pd.DataFrame, table: Table) -> list[tuple[str, ...]]:
    """Format the rows as text for the report, with the same number of decimals down each column."""

    def worded(name: str, value: Any) -> str:
        if name == "period":
            return table.language(PERIODS[value])
        if isinstance(value, Message) or name in OWN_WORDS:
            return table.language(value)
        return tidy(str(value)) if name in PLACE_NAMES else str(value)

    def shown(name: str, column: pd.Series) -> list[str]:
        if column.dtype.kind not in "iuf":
            return ["" if pd.isna(value) else worded(name, value) for value in column]
        known = column.dropna().to_numpy(float)
        size = np.abs(known).max(initial=0)
        decimals = 0 if size >= 500 else 1 if size >= 20 else 2 if size > 1 else 3
        # A figure that the disclosure gate has rounded is not padded with zeros.
        decimals = next(places for places in range(4) if places == decimals or np.allclose(known.round(places), known))
        pattern = f",.{decimals}f"
        if table.heading(name).unit == SHARE:
            pattern = ".2%" if ((known > 0) & (known <= 5e-4)).any() else ".1%"
        return ["–" if pd.isna(value) else table.language.format_field(value, pattern) for value in column]

    return list(zip(*(shown(str(name), column) for name, column in rows.items()), strict=True))
