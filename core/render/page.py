"""report.html: one file that needs no network. It is made from the public outputs alone."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ..base.job import Job
from ..model.colours import segment_colour
from ..model.maps import Theme
from ..model.table import Table, is_share, label
from . import charts
from .findings import changes, findings
from .summary import run_tables

TEMPLATES = Path(__file__).parents[2] / "resources" / "report"


@dataclass(frozen=True)
class MapPicture:
    theme: Theme
    png: bytes
    width_metres: float
    frame_note: str

    def scale_bar(self) -> tuple[str, float]:
        """Its label, and its width as a percentage of the picture's."""
        lengths = (step * 10**power for power in range(1, 7) for step in (1, 2, 5))
        metres = max((length for length in lengths if length <= self.width_metres / 4), default=10)
        return (f"{metres} m" if metres < 1000 else f"{metres // 1000} km"), 100 * metres / self.width_metres


def title_of(summary: Mapping[str, Any]) -> str:
    return str(summary["settings"]["title"] or "Commuter patterns")


def source_note(summary: Mapping[str, Any]) -> str:
    dates = summary["working_dates"]
    return f"Smart card records of {len(dates)} working days, {dates[0]} to {dates[-1]}."


def report_page(
    summary: Mapping[str, Any], tables: Mapping[str, Table], maps: Mapping[str, MapPicture], job: Job
) -> str:
    opening = {"title": title_of(summary), "source": source_note(summary), "findings": findings(summary, tables)}
    return _render("report.html", summary, {**tables, **run_tables(summary)}, maps, job, **opening)


def comparison_page(
    facts: Mapping[str, Any], tables: Mapping[str, Table], maps: Mapping[str, MapPicture], job: Job
) -> str:
    source = f"Before: {source_note(facts['before'])} After: {source_note(facts['after'])}"
    return _render(
        "comparison.html",
        facts,
        tables,
        maps,
        job,
        title="Two periods compared",
        source=source,
        findings=changes(facts),
    )


def _render(
    template: str,
    summary: Mapping[str, Any],
    tables: Mapping[str, Table],
    maps: Mapping[str, MapPicture],
    job: Job,
    **opening: Any,
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"label": label, "cells": _cells, "address": _address, "colour": segment_colour}

    def draw(name: str, *arguments: Any) -> str:
        job.check()
        return _address(getattr(charts, name)(*arguments), "svg+xml")

    environment.globals |= {"summary": summary, "tables": tables, "maps": maps, "draw": draw}
    return environment.get_template(template).render(**opening)


def _address(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _cells(rows: pd.DataFrame) -> list[tuple[str, ...]]:
    """Each row as text, with one number of decimals down each column."""

    def shown(name: str, column: pd.Series) -> list[str]:
        if column.dtype.kind not in "iuf":
            return ["" if pd.isna(value) else str(value) for value in column]
        size = column.abs().max() if column.notna().any() else 0
        decimals = 0 if size >= 500 or (column.dropna() % 1 == 0).all() else 1 if size >= 20 else 2 if size > 1 else 3
        pattern = (
            (".2%" if (column.dropna().between(1e-9, 5e-4)).any() else ".1%") if is_share(name) else f",.{decimals}f"
        )
        return ["–" if pd.isna(value) else format(value, pattern) for value in column]

    return list(zip(*(shown(str(name), column) for name, column in rows.items()), strict=True))
