"""The report's charts, as SVG. Their text stays text, so the reader's own fonts draw names in any script."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from ..analyses.selection.presentation import times_shown
from ..model.colours import EVERYONE, OUTLINE, class_colour, segment_colour
from ..model.settings import WEEKDAYS
from ..model.table import Table
from ..riders.segments.selection import REPEATS

P = ParamSpec("P")

INK = "#22282e"
PROFILE_FILLS = (
    ("all_riders", "#e3e6e9", "All riders"),
    ("riders", "#c3c9cf", "Cards aboard"),
    ("commuters", "#7f9bbd", "Commuters"),
)
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "commuter-patterns",
    "text.parse_math": False,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "axes.edgecolor": OUTLINE,
}
# matplotlib's settings are global, and two runs may draw at once.
_DRAWING = threading.Lock()


def chart(draw: Callable[P, Figure]) -> Callable[P, bytes]:
    @wraps(draw)
    def as_svg(*arguments: P.args, **options: P.kwargs) -> bytes:
        picture = io.BytesIO()
        with _DRAWING, matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            draw(*arguments, **options).savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
        return picture.getvalue()

    return as_svg


def new_axes(
    width: float, height: float, left: float = 0.7, bottom: float = 0.5, top: float = 0.15
) -> tuple[Figure, Any]:
    """Return a new figure and its axes. Sizes are in inches. Fixed margins draw twice as fast as a fitted layout."""
    figure = Figure((width, height))
    box = (left / width, bottom / height, 1 - (left + 0.25) / width, 1 - (bottom + top) / height)
    return figure, figure.add_axes(box)


def week_grid(hours: pd.DataFrame, segment: int, day_start_hour: int) -> pd.DataFrame:
    """Return a segment's departure rates, with a row for each weekday and a column for each hour of the service day."""
    grid = hours[hours["segment"] == segment].pivot(index="weekday", columns="hour", values="departure_rate")
    days = [day for day in WEEKDAYS if day in grid.index]
    return grid.reindex(index=days, columns=np.roll(range(24), -day_start_hour)).astype(float)


@chart
def week(hours: pd.DataFrame, segment: int, day_start_hour: int) -> Figure:
    figure, axes = new_axes(4.6, 1.55, left=0.45, bottom=0.3, top=0.05)
    _draw_week(axes, hours, segment, day_start_hour)
    return figure


@chart
def all_weeks(hours: pd.DataFrame, names: list[str], day_start_hour: int) -> Figure:
    figure = Figure((6, 1.7 * len(names)), layout="constrained")
    for segment, (name, axes) in enumerate(zip(names, figure.subplots(len(names), squeeze=False).flat, strict=True), 1):
        figure.colorbar(_draw_week(axes, hours, segment, day_start_hour), ax=axes, label="per 100")
        axes.set_title(f"{segment} · {name}", loc="left")
    return figure


def _draw_week(axes: Any, hours: pd.DataFrame, segment: int, day_start_hour: int) -> Any:
    grid = week_grid(hours, segment, day_start_hour)
    ramp = LinearSegmentedColormap.from_list("", ["#f4f5f6", segment_colour(segment)]).with_extremes(bad="#f4f5f6")
    scale = PowerNorm(0.7, 0, np.fmax(hours["departure_rate"].max(), 1))
    mesh = axes.pcolormesh(grid.to_numpy(), cmap=ramp, norm=scale, edgecolors="white", linewidth=0.8)
    axes.set_xticks(range(0, 24, 4), [f"{hour:02}:00" for hour in grid.columns[::4]])
    axes.set_yticks(np.arange(len(grid)) + 0.5, [day[:3] for day in grid.index])
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)
    return mesh


@chart
def segment_curve(curve: pd.DataFrame, chosen: int) -> Figure:
    figure = Figure((7.5, 2.5))
    panels = figure.subplots(1, 2, gridspec_kw={"left": 0.07, "right": 0.98, "bottom": 0.2, "top": 0.88})
    titles = {"perplexity": "Perplexity (lower is better)", "stability": "Stability"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        axes.plot(curve["k"].to_numpy(int), curve[column], "o-", color=EVERYONE, markersize=4)
        axes.plot(chosen, curve.set_index("k")[column].get(chosen, np.nan), "o", color=segment_colour(2), markersize=9)
        axes.set(xticks=curve["k"].to_numpy(int), xlabel="Segments")
        axes.set_title(title, loc="left", fontsize=10)
    panels[1].axhline(REPEATS, color=OUTLINE, linestyle="--")
    panels[1].set_ylim(0, 1.05)
    return figure


@chart
def riding_by_day(days: pd.DataFrame) -> Figure:
    dates = np.array(days["date"].tolist(), "datetime64[D]").astype(int)
    working = (days["status"] == "working").to_numpy()
    # Days far from the working days are left out, since one stray date would squeeze the month into a sliver.
    near = (dates >= dates[working].min() - 10) & (dates <= dates[working].max() + 10)
    figure, axes = new_axes(7.5, 2.3, left=0.95, bottom=0.35, top=0.35)
    for rows, colour, name in ((working, EVERYONE, "Working days analysed"), (~working, "#c3c9cf", "Other days")):
        axes.bar(dates[rows & near], days["boardings"][rows & near], color=colour, label=name)
    ticks = np.unique(np.linspace(*dates[near][[0, -1]], 6)[:-1].round().astype(int))
    axes.set_xticks(ticks, ticks.astype("datetime64[D]").astype(str))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0)
    return figure


@chart
def boardings_by_time(rows: pd.DataFrame, names: list[str], day_start_hour: int) -> Figure:
    hours = np.array([(int(time[:2]) - day_start_hour) % 24 + int(time[3:]) / 60 for time in rows["half_hour"]])
    groups = (
        {"other_riders": ("Other riders", "#c3c9cf")}
        if "other_riders" in rows
        else {"boardings": ("All cards", "#7f9bbd")}
    )
    for number, name in enumerate(names, 1):
        groups[f"segment_{number}"] = (f"{number} · {name}", segment_colour(number))
    if "undetermined" in rows:
        groups["undetermined"] = ("Undetermined", "#e9e2d0")
    height = 3.2 + 0.22 * (len(groups) // 2)
    figure, axes = new_axes(7.5, height, left=0.9, bottom=0.35, top=0.3 + 0.22 * ((len(groups) + 1) // 2))
    edges = np.arange(49) / 2
    stacked = np.zeros(48)
    for column, (name, colour) in groups.items():
        top = stacked + np.bincount((2 * hours).astype(int), rows[column].fillna(0).to_numpy(float), 48)
        axes.stairs(top, edges, baseline=stacked, fill=True, color=colour, label=name)
        stacked = top
    axes.set_xticks(range(0, 25, 4), [f"{(day_start_hour + hour) % 24:02}:00" for hour in range(0, 25, 4)])
    axes.set(xlim=(0, 24), ylabel="Boardings in half an hour")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0)
    return figure


@chart
def selection_times(tables: Mapping[str, Table], width: float) -> Figure:
    """The shares of a selection in each half hour as filled steps, with everyone's as lines."""
    series = {"boardings": ("Board", EVERYONE)}
    rows = tables["boardings"].rows
    if "times" in tables and tables["times"].rows["leaves_home"].sum():
        named = enumerate(times_shown(tables["times"]).items(), 1)
        rows, series = (
            tables["times"].rows,
            {name: (verb.capitalize(), segment_colour(number)) for number, (name, verb) in named},
        )
    figure, axes = new_axes(width, 1.7, left=0.55, bottom=0.3, top=0.3)
    for name, (title, colour) in series.items():
        axes.stairs(rows[f"{name}_share"].fillna(0).to_numpy(float), fill=True, color=colour, alpha=0.55, label=title)
        axes.stairs(rows[f"{name}_everyone"].fillna(0).to_numpy(float), color=INK, linewidth=0.8)
    axes.plot([], color=INK, linewidth=0.8, label="Everyone")
    every = 8 if width > 5 else 12
    axes.set_xticks(range(0, len(rows), every), rows["half_hour"][::every])
    axes.set_xlim(0, len(rows))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(-0.1 * (width < 5), 1),
        ncols=3,
        borderpad=0,
        fontsize=9,
        handlelength=1,
        columnspacing=1,
    )
    return figure


@chart
def classifier_scores(rows: pd.DataFrame) -> Figure:
    figure, axes = new_axes(7.5, 0.3 * len(rows) + 0.7, left=2)
    axes.hlines(rows["classifier"], rows["f1_low"], rows["f1_high"], color=OUTLINE, linewidth=3)
    axes.plot(rows["f1"], rows["classifier"], "o", color=EVERYONE)
    axes.set_xlabel("F1, with its 95% interval")
    axes.invert_yaxis()
    return figure


@chart
def class_spread(rows: pd.DataFrame) -> Figure:
    shares = rows.pivot(index="segment", columns="zone_class", values="share").astype(float)
    names = rows.groupby("segment")["segment_name"].first()
    shares.index = [f"{number} · {name}" if number else name for number, name in names.items()]
    if "population_share" in rows:
        shares = pd.concat([rows.groupby("zone_class")["population_share"].first().to_frame("Population").T, shares])
    figure, axes = new_axes(7.5, 0.36 * len(shares) + 0.6, left=2.6, bottom=0.35)
    start = np.zeros(len(shares))
    for number in [*shares.columns[1:], 0]:
        width = shares[number].fillna(0).to_numpy(float)
        colour = class_colour(number, shares.columns.max()) if number else "#d9d9d9"
        bars = axes.barh(shares.index, width, left=start, color=colour, edgecolor="white")
        ink = "white" if number > 0.45 * shares.columns.max() else INK
        numbers = [str(number) if number and share > 0.035 else "" for share in width]
        axes.bar_label(bars, numbers, label_type="center", color=ink)
        start += width
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return figure


@chart
def load_profile(rows: pd.DataFrame, width: float = 7.5) -> Figure:
    """One line's rows of `load_profiles`, with a panel for each direction. Links off its main course follow after a gap."""
    directions = list(rows.groupby("direction"))
    figure = Figure((width, 2.75 * len(directions) + 0.25))
    top = np.nanmax([rows.get("all_riders", rows["riders"]).max(), 1]) * 1.05
    for number, (_, own) in enumerate(directions):
        height = figure.get_figheight()
        axes = figure.add_axes((1.05 / width, 1 - (2.75 * number + 1.85) / height, 1 - 1.2 / width, 1.3 / height))
        _draw_profile(axes, own, top, width)
        if not number:
            axes.legend(
                loc="lower right",
                bbox_to_anchor=(1, 1.17),
                ncols=5,
                borderpad=0,
                fontsize=8,
                handlelength=1,
                columnspacing=1,
            )
    return figure


def _draw_profile(axes: Any, rows: pd.DataFrame, top: float, inches: float) -> None:
    is_apart = np.append(False, rows["from_stop"].to_numpy(object)[1:] != rows["to_stop"].to_numpy(object)[:-1])
    at = np.arange(len(rows)) + 2 * np.cumsum(is_apart)
    size = at[-1] + 1

    def spread(column: str) -> Any:
        return np.bincount(at, rows[column].fillna(0).to_numpy(float), size)

    for column, colour, name in (own for own in PROFILE_FILLS if own[0] in rows):
        axes.stairs(spread(column), np.arange(size + 1), fill=True, color=colour, label=name)
    width = min(40 * inches / size / 3, 3)
    axes.vlines(at + 0.13, 0, rows["boardings"].fillna(0), color=EVERYONE, linewidth=width, label="Boardings")
    axes.vlines(
        at + 0.87, 0, rows["alightings"].fillna(0), color=segment_colour(2), linewidth=width, label="Alightings"
    )
    names = dict(zip(at + 1, rows["to_name"], strict=True)) | dict(zip(at, rows["from_name"], strict=True))
    ticks = sorted(names)
    ticks = [ticks[round(own)] for own in np.linspace(0, len(ticks) - 1, min(len(ticks), round(3 * inches)))]
    labels = [name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}" for name in map(names.__getitem__, ticks)]
    axes.set_xticks(ticks, labels, rotation=40, ha="right", rotation_mode="anchor", fontsize=7)
    axes.set(xlim=(-0.5, size + 0.5), ylim=(0, top), ylabel="A day")
    axes.set_title(f"Towards {rows['towards'].iloc[0]}", loc="left", fontsize=9, pad=3)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
