"""One card's month as a picture: its days against the clock, and its legs on a map."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..base.arrays import UNKNOWN
from ..model.calendar import weekday
from ..model.colours import OUTLINE, PURPOSE_COLOURS
from ..model.dataset import Dataset
from ..model.settings import WEEKDAYS
from ..riders.diaries import Diary
from ..riders.indicators import SIX
from .charts import INK, chart

VERDICTS = {1: "commutes", 0: "does not commute", UNKNOWN: "is undetermined"}


@chart
def diary_picture(diary: Diary, dataset: Dataset) -> Figure:
    card = diary.card
    figure = Figure((11, 6.2))
    margins = {"left": 0.13, "right": 0.98, "bottom": 0.12, "top": 0.82, "wspace": 0.18}
    calendar, plan = figure.subplots(1, 2, width_ratios=(1.15, 1), gridspec_kw=margins)
    _draw_days(calendar, diary, dataset)
    _draw_map(plan, diary, dataset)
    figures = ",  ".join(f"{name} {card[name]:.3g}" for name in SIX)
    verdict = f"Card {card['card_id']} {VERDICTS[card['commuter']]}"
    days = f"between home and work on {card['commuting_days']} of {card['visible_days']} working days"
    days += f" and {card['rest_day_shifts']} other days" if card["rest_day_shifts"] else ""
    figure.suptitle(f"{verdict}: {days}\n{figures}", x=0.02, ha="left")
    return figure


def _draw_days(axes: Any, diary: Diary, dataset: Dataset) -> None:
    working = dataset.calendar.working_days
    days = np.arange(working[0] - 2, working[-1] + 3)
    start = dataset.settings.day_start_hour
    axes.barh(days[~np.isin(days, working)], 24, 1, start, color="#f0f0f0")
    for purpose, legs in diary.legs.groupby("purpose"):
        length = (legs["alight_hour"] - legs["board_hour"]).fillna(0).clip(lower=0.15)
        axes.barh(legs["day"], length, 0.7, legs["board_hour"], color=PURPOSE_COLOURS[str(purpose)], label=purpose)
    mondays = days[weekday(days) == 0]
    axes.set_yticks(mondays, [f"{WEEKDAYS[0][:3]} {np.datetime64(int(day), 'D')}" for day in mondays])
    axes.set_xticks(range(start, start + 25, 4), [f"{hour % 24:02}:00" for hour in range(start, start + 25, 4)])
    axes.set(xlim=(start, start + 24), ylim=(days[-1] + 0.5, days[0] - 0.5), xlabel="Grey rows are not working days")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)


def _draw_map(axes: Any, diary: Diary, dataset: Dataset) -> None:
    xy = np.vstack([dataset.stops.xy, [np.nan, np.nan]]) / 1000
    if diary.card["home_stop"] != UNKNOWN:
        xy = xy - xy[diary.card["home_stop"]]
    uses = diary.legs.groupby(["purpose", "from", "to"]).size().sort_values()
    for (purpose, origin, destination), count in uses.items():
        width = 0.6 + np.sqrt(count)
        axes.plot(*xy[[origin, destination]].T, color=PURPOSE_COLOURS[purpose], linewidth=width, alpha=0.7)
    axes.plot(*xy[np.unique(diary.legs[["from", "to"]])].T, ".", color=OUTLINE)
    for end, title, marker in (("home_stop", "Home", "o"), ("work_stop", "Work", "s")):
        if (stop := diary.card[end]) != UNKNOWN:
            label = f"{title}: {dataset.stops.name[stop]}"
            axes.plot(*xy[stop], marker, color=INK, markersize=8, markerfacecolor="white", label=label)
    commutes = diary.legs[diary.legs["purpose"] == "Home to work"].dropna(subset="route")
    routes = commutes.groupby("journey")["route"].agg(" > ".join).value_counts()[:2]
    usual = "; ".join(f"{route} ({count} times)" for route, count in routes.items())
    axes.set_xlabel("km east" + (f"\nUsual routes to work: {usual}" if usual else ""))
    axes.set_ylabel("km north")
    axes.set_aspect("equal", "datalim")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False)
