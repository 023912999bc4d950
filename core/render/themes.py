"""Every map that a set of tables allows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..analyses.flows import route_note
from ..analyses.zone_classes import UNCLASSIFIED, class_names
from ..analyses.zone_profiles import VARIABLES
from ..model.bands import diverging_bands, flow_bands, ramp_bands, values_of
from ..model.colours import DENSITY, DISTANCE, PURPOSE_COLOURS, class_colour, segment_colour
from ..model.maps import Band, Label, Theme, end_labels, within_budget
from ..model.table import Table, label
from .planningthemes import planning_themes

NAMED_ZONES = 4


def themes_of(tables: Mapping[str, Table], facts: Mapping[str, Any], min_cards: int) -> list[Theme]:
    """A table's first theme is its default style."""
    themes = []
    if table := tables.get("zones"):
        themes += _zone_themes(table)
    if table := tables.get("zone_profiles"):
        themes += _profile_themes(table)
    if table := tables.get("routes"):
        names = ["everyone", *facts.get("segment_names", [])]
        themes += [
            _route_theme(table, segment, name, route_note(facts["routes"], segment, min_cards))
            for segment, name in enumerate(names)
        ]
    if table := tables.get("card_legs"):
        bands = [Band(purpose, colour, 0, 0, 0.6, purpose) for purpose, colour in PURPOSE_COLOURS.items()]
        themes.append(Theme(table.name, table.title, table.name, "flow", "purpose", "journey", bands, "", ""))
    return themes + planning_themes(tables)


def _route_theme(routes: Table, segment: int, name: str, note: str) -> Theme:
    rows = routes.rows
    # All segments share one scale of widths, so that their maps can be compared.
    own, alike = rows[rows["segment"] == segment], rows[(rows["segment"] > 0) == (segment > 0)]
    bands = flow_bands(values_of(alike, "commuters"), segment_colour(segment)) if len(own) else []
    title = f"Busiest routes: {f'{segment} · ' if segment else ''}{name}"
    theme = Theme(f"routes_{segment}", title, routes.name, "flow", "commuters", "commuters", bands, note, missing="")
    return replace(theme, segment=segment, labels=end_labels(own, 4 if segment else 11))


def _zone_themes(zones: Table) -> list[Theme]:
    rows, unit = zones.rows, "commuters per km²"

    def theme(name: str, title: str, field: str, bands: list[Band], counts: Sequence[str]) -> Theme:
        empty = " AND ".join(f'"{count}" = 0' for count in counts)
        return Theme(name, title, zones.name, "area", field, unit, bands, zones.note, empty=empty)

    def named(theme: Theme) -> Theme:
        top = rows[rows[theme.field] > 0].nlargest(NAMED_ZONES, theme.field)
        top = top[within_budget(top["zone_name"], NAMED_ZONES)]
        where = f'"{theme.field}" >= {top[theme.field].min()} AND "zone_name" <> "zone_id"'
        return replace(theme, labels=[Label("zone_name", where)] if len(top) else [])

    both = np.append(values_of(rows, "residents_km2"), values_of(rows, "workers_km2"))
    density = ramp_bands(both[both > 0], DENSITY, (0.2, 0.45, 0.7, 0.87, 0.96))
    balance = diverging_bands(values_of(rows, "balance_km2"), "More homes", "More jobs")
    distance = theme(
        "distance",
        "Commuting distance by home zone",
        "commute_km",
        ramp_bands(values_of(rows, "commute_km"), DISTANCE),
        ["residents"],
    )
    return [
        named(theme("homes", "Where commuters live", "residents_km2", density, ["residents"])),
        named(theme("workplaces", "Where commuters work", "workers_km2", density, ["workers"])),
        theme("balance", "Balance of jobs and homes", "balance_km2", balance, ["residents", "workers"]),
        replace(distance, unit="mean km from home to work"),
    ]


def _profile_themes(zones: Table) -> list[Theme]:
    themes = []
    if "zone_class" in zones.rows:
        names = class_names(zones)
        bands = [
            Band(f"{number} · {name}", class_colour(number, max(names)), number, number + 1)
            for number, name in names.items()
        ]
        themes.append(
            Theme(
                "zone_classes",
                "Zone classes",
                zones.name,
                "area",
                "zone_class",
                "class",
                bands,
                zones.note,
                UNCLASSIFIED,
            )
        )
    for name in (name for name in VARIABLES if name in zones.rows):
        bands = ramp_bands(values_of(zones.rows, name), DISTANCE)
        themes.append(Theme(name, label(name), zones.name, "area", name, label(name), bands, "", "No data"))
    return themes
