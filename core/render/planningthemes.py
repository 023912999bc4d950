"""The maps of the planning tables and of a comparison."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..model.bands import diverging_bands, flow_bands, ramp_bands, values_of
from ..model.colours import BALANCE, DENSITY, SEGMENTS
from ..model.maps import Band, Label, Theme, end_labels
from ..model.table import Table


def planning_themes(tables: Mapping[str, Table]) -> list[Theme]:
    themes = []
    if table := tables.get("direct_services"):
        bands = flow_bands(values_of(table.rows, "hours_saved"), SEGMENTS[1])
        labels = end_labels(table.rows, 8)
        themes.append(
            Theme(
                table.name,
                "Direct services",
                table.name,
                "flow",
                "hours_saved",
                "passenger hours saved a day",
                bands,
                table.note,
                "",
                labels=labels,
            )
        )
    if table := tables.get("stop_ridership"):
        boardings = values_of(table.rows, "boardings")
        labels = [Label("stop_name", f'"boardings" >= {np.sort(boardings)[-3:][0]}')] if len(boardings) else []
        themes.append(
            Theme(
                table.name,
                table.title,
                table.name,
                "point",
                "boardings",
                "boardings a day",
                flow_bands(boardings, SEGMENTS[0], (0.6, 0.9, 0.98)),
                table.note,
                "",
                labels=labels,
            )
        )
    if table := tables.get("zone_attendance"):
        bands = ramp_bands(values_of(table.rows, "days_a_week"), DENSITY[1:], (0.1, 0.35, 0.65, 0.9))
        title = "Days at work, by workplace zone"
        themes.append(
            Theme(
                "attendance",
                title,
                table.name,
                "area",
                "days_a_week",
                "mean days a week",
                bands,
                table.note,
                empty='"workers" = 0',
            )
        )
    if table := tables.get("zone_change"):
        bands = diverging_bands(
            np.append(values_of(table.rows, "residents_change"), values_of(table.rows, "workers_change")),
            "Fewer",
            "More",
        )
        for name, title in (
            ("residents", "Change in commuters' homes"),
            ("workers", "Change in commuters' workplaces"),
        ):
            empty = f'"{name}_before" = 0 AND "{name}_after" = 0'
            themes.append(
                Theme(
                    f"{name}_change",
                    title,
                    table.name,
                    "area",
                    f"{name}_change",
                    "commuters",
                    bands,
                    table.note,
                    empty=empty,
                )
            )
    if table := tables.get("route_change"):
        spans = diverging_bands(values_of(table.rows, "commuters_change"), "Fewer", "More") if len(table.rows) else []
        bands = [_as_flow(band) for band in spans]
        themes.append(
            Theme(
                table.name,
                table.title,
                table.name,
                "flow",
                "commuters_change",
                "commuters",
                bands,
                table.note,
                "",
                labels=end_labels(table.rows, 8),
            )
        )
    return themes


def _as_flow(band: Band) -> Band:
    """Pale lines would vanish, so width shows the size of a change and colour only its sign."""
    step = BALANCE.index(band.colour) - len(BALANCE) // 2
    colour = "#8c8c8c" if step == 0 else BALANCE[0 if step < 0 else -1]
    return Band(band.label, colour, band.low, band.high, 0.3 + 0.5 * abs(step))
