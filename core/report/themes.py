"""What each map shows, in which classes and colours. QGIS's styles and the report's legends are both made from this.

The ramps are ColorBrewer's and the segments' colours are Okabe and Ito's, then Paul Tol's: all are safe for
colour-blind readers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..engine.runs import Array
from ..places.classes import UNCLASSIFIED, class_names
from ..places.profiles import VARIABLES
from ..places.routes import route_note
from ..tables import Table, label

DENSITY = ("#ffffcc", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8", "#253494")
DISTANCE = ("#feebe2", "#fcc5c0", "#fa9fb5", "#f768a1", "#c51b8a", "#7a0177")
BALANCE = ("#542788", "#998ec3", "#d8daeb", "#f4f1ea", "#fee0b6", "#f1a340", "#b35806")
# Classes are numbered by price, so they run along a ramp, from light to dark.
CLASSES = (
    *("#fff7bc", "#fee391", "#fec44f", "#fe9929", "#ec7014", "#d7402b"),
    *("#b5234f", "#8c1d6e", "#6a2a8a", "#53359a", "#3b3a8f", "#1f2a66"),
)
EVERYONE = "#1f3a5f"
SEGMENTS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555"),
    *("#44aa99", "#aa4499", "#117733", "#cc6677", "#ddcc77", "#6699cc", "#661100", "#ee3377", "#225555", "#000000"),
)
NONE, WITHHELD, OUTLINE = "#ffffff", "#8c8c8c", "#9aa3ab"
PURPOSE_COLOURS = {"Home to work": SEGMENTS[0], "Work to home": SEGMENTS[1], "Other": "#777777"}
LINE_WIDTHS_MM = (0.35, 0.8, 1.4, 2.2)

NAMED_ZONES = 4
LABEL_CHARACTERS = 24

_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])


@dataclass(frozen=True)
class Band:
    """Values from `low` up to, but without, `high`; or those equal to `text`, which is one of our own words."""

    label: str
    colour: str
    low: float
    high: float
    width_mm: float = 0
    text: str = ""


@dataclass(frozen=True)
class Label:
    """Names from `field`, on the rows that pass `where`. `at` is the start or end of a flow."""

    field: str
    where: str
    at: str = ""


@dataclass(frozen=True)
class Theme:
    """`shape` is area, flow or point. A theme of one `segment` shows only that segment's rows.

    `empty` tests for the rows that have no commuters, and `missing` names the others that have no value.
    """

    name: str
    title: str
    table: str
    shape: str
    field: str
    unit: str
    bands: list[Band]
    note: str
    missing: str = "Withheld"
    segment: int | None = None
    labels: Sequence[Label] = ()
    empty: str = ""


def segment_colour(segment: int) -> str:
    return SEGMENTS[segment - 1] if segment else EVERYONE


def class_colour(number: int, classes: int) -> str:
    return CLASSES[round((number - 1) * (len(CLASSES) - 1) / max(classes - 1, 1))]


def themes_of(tables: Mapping[str, Table], facts: Mapping[str, Any], min_cards: int) -> list[Theme]:
    """Every map that these tables allow. A table's first theme is its default style."""
    themes = []
    if "zones" in tables:
        themes += _zone_themes(tables["zones"])
    if "zone_profiles" in tables:
        themes += _profile_themes(tables["zone_profiles"])
    if "card_legs" in tables:
        bands = [Band(purpose, colour, 0, 0, 0.6, purpose) for purpose, colour in PURPOSE_COLOURS.items()]
        themes.append(
            Theme("card_legs", "Sample cards' legs", "card_legs", "flow", "purpose", "journey", bands, "", "")
        )
    if "routes" in tables:
        rows = tables["routes"].rows
        for segment, name in enumerate(["everyone", *facts.get("segment_names", [])]):
            # All segments share one scale of widths, so that their maps can be compared.
            own, alike = rows[rows["segment"] == segment], rows[(rows["segment"] > 0) == (segment > 0)]
            bands, labels = (
                flow_bands(_values(alike, "commuters"), segment_colour(segment)) if len(own) else [],
                end_labels(own, 4 if segment else 11),
            )
            title = f"Busiest routes: {f'{segment} · ' if segment else ''}{name}"
            note = route_note(facts["routes"], segment, min_cards)
            themes.append(
                Theme(
                    f"routes_{segment}",
                    title,
                    "routes",
                    "flow",
                    "commuters",
                    "commuters",
                    bands,
                    note,
                    "",
                    segment,
                    labels,
                )
            )
    return themes


def _zone_themes(zones: Table) -> list[Theme]:
    rows, unit = zones.rows, "commuters per km²"

    def theme(name: str, title: str, field: str, bands: list[Band], counts: Sequence[str]) -> Theme:
        empty = " AND ".join(f'"{count}" = 0' for count in counts)
        return Theme(name, title, zones.name, "area", field, unit, bands, zones.note, empty=empty)

    def named(theme: Theme) -> Theme:
        top = rows[rows[theme.field] > 0].nlargest(NAMED_ZONES, theme.field)
        top = top[_within_budget(top["zone_name"], NAMED_ZONES)]
        where = f'"{theme.field}" >= {top[theme.field].min()} AND "zone_name" <> "zone_id"'
        return replace(theme, labels=[Label("zone_name", where)] if len(top) else [])

    both = np.append(_values(rows, "residents_km2"), _values(rows, "workers_km2"))
    density = ramp_bands(both[both > 0], DENSITY, (0.2, 0.45, 0.7, 0.87, 0.96))
    balance = _balance_bands(_values(rows, "balance_km2"))
    distance = theme(
        "distance",
        "Commuting distance by home zone",
        "commute_km",
        ramp_bands(_values(rows, "commute_km"), DISTANCE),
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
        bands = ramp_bands(_values(zones.rows, name), DISTANCE)
        themes.append(Theme(name, label(name), zones.name, "area", name, label(name), bands, "", "No data"))
    return themes


def ramp_bands(values: Array, ramp: Sequence[str], levels: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9)) -> list[Band]:
    breaks = round_breaks(values, levels)
    colours = [ramp[round(at)] for at in np.linspace(0, len(ramp) - 1, len(breaks) + 1)] if breaks else [ramp[2]]
    labels = [f"{_number(start)} to {_number(end)}" for start, end in pairwise(breaks)]
    labels = [f"Under {_number(breaks[0])}", *labels, f"{_number(breaks[-1])} or more"] if breaks else ["Any"]
    return [
        Band(text, colour, *span)
        for text, colour, span in zip(labels, colours, pairwise([-np.inf, *breaks, np.inf]), strict=True)
    ]


def flow_bands(counts: Array, colour: str) -> list[Band]:
    """Whole numbers, in lines whose width grows with them."""
    if not len(counts):
        return []
    low, top = int(counts.min()), int(counts.max())
    breaks = sorted({int(_rounded(at)) for at in np.geomspace(max(low, 1), top + 1, len(LINE_WIDTHS_MM) + 1)[1:-1]})
    edges = [low, *(at for at in breaks if low < at <= top), top + 1]
    return [
        Band(f"{start:,} to {end - 1:,}" if end - 1 > start else f"{start:,}", colour, start, end, width)
        for (start, end), width in zip(pairwise(edges), LINE_WIDTHS_MM, strict=False)
    ]


def end_labels(flows: pd.DataFrame, count: int) -> list[Label]:
    """The ends of the busiest flows, each named once."""
    ends = flows.melt("rank", ["home_name", "work_name"]).sort_values("rank", kind="stable").drop_duplicates("value")
    ends = ends[_within_budget(ends["value"], count)]
    return [
        Label(
            str(field), f'"rank" IN ({", ".join(map(str, named["rank"]))})', "start" if field == "home_name" else "end"
        )
        for field, named in ends.groupby("variable")
    ]


def round_breaks(values: Array, levels: Sequence[float]) -> list[float]:
    """Round numbers near the given quantiles, each with values on both sides."""
    if not len(values):
        return []
    near = {_rounded(at) for at in np.quantile(values, levels) if at > 0}
    if len(near) < len(levels) - 1:
        near = {float(f"{at:.2g}") for at in np.quantile(values, levels)}
    return sorted(at for at in near if values.min() < at <= values.max())


def _within_budget(names: pd.Series, count: int) -> Array:
    """Which of the names get a label: so many, or fewer where they are long enough to bury the map."""
    lengths = np.clip([len(name) for name in names], 10, LABEL_CHARACTERS)
    return np.cumsum(lengths) <= 12 * count


def _balance_bands(values: Array) -> list[Band]:
    sizes = np.abs(values[values != 0])
    small, middle, large = [*round_breaks(sizes, (0.25, 0.65, 0.9)), np.inf, np.inf, np.inf][:3]
    spans = list(pairwise([-np.inf, -large, -middle, -small, small, middle, large, np.inf]))

    def describe(low: float, high: float) -> str:
        near, far = sorted((abs(low), abs(high)))
        size = f"{_number(near)} or more" if far == np.inf else f"{_number(near)} to {_number(far)}"
        return "About even" if low < 0 < high else f"More {'homes' if high < 0 else 'jobs'}: {size}"

    return [
        Band(describe(*span), colour, *span) for colour, span in zip(BALANCE, spans, strict=True) if span[0] < span[1]
    ]


def _rounded(value: float) -> float:
    scale = 10 ** np.floor(np.log10(value))
    return float(f"{_ROUND[np.abs(np.log(_ROUND * scale / value)).argmin()] * scale:.2g}")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:g}"


def _values(rows: pd.DataFrame, field: str) -> Array:
    return rows[field].dropna().to_numpy(float)
