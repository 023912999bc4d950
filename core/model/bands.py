"""Classes of values with round breaks, and their labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ..base.arrays import Array
from .colours import BALANCE, OUTLINE, tint
from .maps import Band

LINE_WIDTHS_MM = (0.35, 0.8, 1.4, 2.2)
THINNEST_BAND_MM = 0.12
_ROUND = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])


def values_of(rows: pd.DataFrame, field: str) -> Array:
    return rows[field].dropna().to_numpy(float)


def ramp_bands(values: Array, ramp: Sequence[str], levels: Sequence[float] = (0.1, 0.3, 0.5, 0.7, 0.9)) -> list[Band]:
    breaks = round_breaks(values, levels)
    colours = [ramp[round(at)] for at in np.linspace(0, len(ramp) - 1, len(breaks) + 1)] if breaks else [ramp[2]]
    spans = pairwise([-np.inf, *breaks, np.inf])
    return [Band(text, colour, *span) for text, colour, span in zip(_labels(breaks), colours, spans, strict=True)]


def as_counts(bands: Sequence[Band], values: Array) -> list[Band]:
    """Label classes by the whole numbers in them, as in "3 to 5" and "6 to 9", and drop those that hold no value."""
    inside = (values[(values >= band.low) & (values < band.high)] for band in bands)
    return [
        replace(band, label=_whole_label(own.min(), own.max() + 1))
        for band, own in zip(bands, inside, strict=True)
        if len(own)
    ]


def flow_bands(values: Array, colour: str, levels: Sequence[float] = ()) -> list[Band]:
    """Return bands whose line width or circle size grows with the value.

    The breaks are at the quantiles `levels`, or else evenly spaced on a log scale.
    """
    if not (values > 0).any():
        return []
    low, top = values[values > 0].min(), values.max()
    whole = (values % 1 == 0).all()
    even = np.geomspace(max(low, top / 300), top, len(LINE_WIDTHS_MM) + 1)[1:-1]
    breaks = {_rounded(at) for at in (np.quantile(values[values > 0], levels) if levels else even)}
    breaks = {at for at in (map(int, breaks) if whole else breaks) if low < at <= top}
    spans = list(pairwise([low, *sorted(breaks), top + 1]))
    labels = [_whole_label(*span) for span in spans] if whole else _labels(sorted(breaks))
    return [Band(text, colour, *span, width) for text, span, width in zip(labels, spans, LINE_WIDTHS_MM, strict=False)]


def bandwidths(values: Array, colour: str, widest_mm: float) -> tuple[list[Band], float]:
    """Return the classes of a map whose lines are as wide as their values, and the millimetres for each unit.

    The classes serve the legend, and part off the lines that are too thin to see.
    """
    if not (values > 0).any():
        return [], 0
    top = float(values.max())
    breaks, mm = (
        sorted({_rounded(top * part) for part in (min(THINNEST_BAND_MM / widest_mm, 0.15), 0.15, 0.3, 0.6)}),
        widest_mm / top,
    )
    # Busier classes are darker, so that they stand out where bands overlap.
    shades = [tint(colour, part) for part in np.linspace(0.65, 0, len(breaks) + 1)]
    classes = zip(_labels(breaks), shades, pairwise([0, *breaks, top]), strict=True)
    bands = [Band(text, shade, low, high, mm * (low + high) / 2) for text, shade, (low, high) in classes]
    return [replace(bands[0], colour=OUTLINE, width_mm=0), *bands[1:-1], replace(bands[-1], high=np.inf)], mm


def diverging_bands(values: Array, below: str, above: str) -> list[Band]:
    sizes = np.abs(values[values != 0])
    small, middle, large = [*round_breaks(sizes, (0.25, 0.65, 0.9)), np.inf, np.inf, np.inf][:3]
    # Nudged so that -5 and 5 fall in classes that mirror each other.
    spans = list(pairwise([-np.inf, *(1e-9 - size for size in (large, middle, small)), small, middle, large, np.inf]))

    def describe(low: float, high: float) -> str:
        near, far = sorted((abs(low), abs(high)))
        size = f"{_number(near)} or more" if far == np.inf else f"{_number(near)} to {_number(far)}"
        return "About even" if low < 0 < high else f"{below if high < 0 else above}: {size}"

    return [
        Band(describe(*span), colour, *span) for colour, span in zip(BALANCE, spans, strict=True) if span[0] < span[1]
    ]


def round_breaks(values: Array, levels: Sequence[float]) -> list[float]:
    """Return round numbers near the quantiles `levels`, keeping only those that have values on both sides."""
    if not len(values):
        return []
    near = {_rounded(at) for at in np.quantile(values, levels) if at > 0}
    if len(near) < len(levels) - 1:
        near = {float(f"{at:.2g}") for at in np.quantile(values, levels)}
    return sorted(at for at in near if values.min() < at <= values.max())


def _labels(breaks: Sequence[float]) -> list[str]:
    between = [f"{_number(start)} to {_number(end)}" for start, end in pairwise(breaks)]
    return [f"Under {_number(breaks[0])}", *between, f"{_number(breaks[-1])} or more"] if breaks else ["Any"]


def _whole_label(start: float, end: float) -> str:
    return f"{start:,.0f} to {end - 1:,.0f}" if end - 1 > start else f"{start:,.0f}"


def _rounded(value: float) -> float:
    scale = 10 ** np.floor(np.log10(value))
    return float(f"{_ROUND[np.abs(np.log(_ROUND * scale / value)).argmin()] * scale:.2g}")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.99 else f"{value:g}"
