"""What each map shows, in which classes and colours. QGIS's styles and the report's legends are both made from this.

The ramps are ColorBrewer's and the segments' colours are Okabe and Ito's, then Paul Tol's: all are safe for
colour-blind readers.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..engine.runs import Array
from ..places.routes import route_note
from ..tables import Table

DENSITY = ("#ffffcc", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8", "#253494")
DISTANCE = ("#feebe2", "#fcc5c0", "#fa9fb5", "#f768a1", "#c51b8a", "#7a0177")
BALANCE = ("#542788", "#998ec3", "#d8daeb", "#f4f1ea", "#fee0b6", "#f1a340", "#b35806")
EVERYONE = "#1f3a5f"
SEGMENTS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#555555"),
    *("#44aa99", "#aa4499", "#117733", "#cc6677", "#ddcc77", "#6699cc", "#661100", "#ee3377", "#225555", "#000000"),
)
NONE, WITHHELD, OUTLINE = "#ffffff", "#8c8c8c", "#9aa3ab"
LINE_WIDTHS_MM = (0.35, 0.8, 1.4, 2.2)

_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])


@dataclass(frozen=True)
class Band:
    """Values from `low` up to, but without, `high`."""

    label: str
    colour: str
    low: float
    high: float
    width_mm: float = 0


@dataclass(frozen=True)
class Theme:
    """`shape` is area, flow or point. A theme of one `segment` shows only that segment's rows."""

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


def segment_colour(segment: int) -> str:
    return SEGMENTS[segment - 1] if segment else EVERYONE


def themes_of(tables: Mapping[str, Table], facts: Mapping[str, Any], min_cards: int) -> list[Theme]:
    """Every map that these tables allow. A table's first theme is its default style."""
    themes = []
    if "zones" in tables:
        themes += _zone_themes(tables["zones"])
    if "routes" in tables:
        rows = tables["routes"].rows
        for segment, name in enumerate(["everyone", *facts.get("segment_names", [])]):
            bands = flow_bands(_values(rows[rows["segment"] == segment], "commuters"), segment_colour(segment))
            title = f"Busiest routes: {f'{segment} · ' if segment else ''}{name}"
            note = route_note(facts["routes"], segment, min_cards)
            themes.append(
                Theme(f"routes_{segment}", title, "routes", "flow", "commuters", "commuters", bands, note, "", segment)
            )
    return themes


def _zone_themes(zones: Table) -> list[Theme]:
    def theme(name: str, title: str, field: str, unit: str, bands: list[Band], missing: str = "Withheld") -> Theme:
        return Theme(name, title, "zones", "area", field, unit, bands, zones.note, missing)

    both = np.append(_values(zones.rows, "residents_km2"), _values(zones.rows, "workers_km2"))
    density = [Band("None", NONE, 0, 1e-9), *ramp_bands(both[both > 0], DENSITY, (0.2, 0.45, 0.7, 0.87, 0.96), 1e-9)]
    distance = ramp_bands(_values(zones.rows, "commute_km"), DISTANCE)
    return [
        theme("homes", "Where commuters live", "residents_km2", "commuters per km²", density),
        theme("workplaces", "Where commuters work", "workers_km2", "commuters per km²", density),
        theme(
            "balance",
            "Balance of jobs and homes",
            "balance_km2",
            "commuters per km²",
            _balance_bands(_values(zones.rows, "balance_km2")),
        ),
        theme(
            "distance",
            "Commuting distance by home zone",
            "commute_km",
            "mean km from home to work",
            distance,
            "Too few commuters",
        ),
    ]


def ramp_bands(
    values: Array, ramp: Sequence[str], levels: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9), low: float = -np.inf
) -> list[Band]:
    breaks = round_breaks(values, levels)
    colours = [ramp[round(at)] for at in np.linspace(0, len(ramp) - 1, len(breaks) + 1)] if breaks else [ramp[2]]
    labels = [f"{_number(start)} to {_number(end)}" for start, end in pairwise(breaks)]
    labels = [f"Under {_number(breaks[0])}", *labels, f"{_number(breaks[-1])} or more"] if breaks else ["Any"]
    return [
        Band(label, colour, *span)
        for label, colour, span in zip(labels, colours, pairwise([low, *breaks, np.inf]), strict=True)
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


def round_breaks(values: Array, levels: Sequence[float]) -> list[float]:
    """Round numbers near the given quantiles, each with values on both sides."""
    if not len(values):
        return []
    near = {_rounded(at) for at in np.quantile(values, levels) if at > 0}
    if len(near) < len(levels) - 1:
        near = {float(f"{at:.2g}") for at in np.quantile(values, levels)}
    return sorted(at for at in near if values.min() < at <= values.max())


def _balance_bands(values: Array) -> list[Band]:
    sizes = np.abs(values[values != 0])
    small, middle, large = [*round_breaks(sizes, (0.25, 0.65, 0.9)), np.inf, np.inf, np.inf][:3]
    spans = list(pairwise([-np.inf, -large, -middle, -small, small, middle, large, np.inf]))

    def label(low: float, high: float) -> str:
        near, far = sorted((abs(low), abs(high)))
        size = f"{_number(near)} or more" if far == np.inf else f"{_number(near)} to {_number(far)}"
        return "About even" if low < 0 < high else f"More {'homes' if high < 0 else 'jobs'}: {size}"

    return [Band(label(*span), colour, *span) for colour, span in zip(BALANCE, spans, strict=True) if span[0] < span[1]]


def _rounded(value: float) -> float:
    scale = 10 ** np.floor(np.log10(value))
    return float(f"{_ROUND[np.abs(np.log(_ROUND * scale / value)).argmin()] * scale:.2g}")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:g}"


def _values(rows: Any, field: str) -> Array:
    return rows[field].dropna().to_numpy(float)
