"""The figures of a selection: who its riders are, where they live and work, when and how they ride."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
import shapely

from ...base.arrays import Array, look_up
from ...base.job import Job
from ...base.partitions import Columns, take
from ...model.facts import Summary
from ...model.figures import (
    Cells,
    Column,
    Figures,
    Grouping,
    Shapes,
    amount,
    contenders,
    count,
    derived,
    label,
    ratio,
    words,
)
from ...model.maps import SELECTED
from ...model.periods import HALF_HOURS, Periods
from ...model.table import SHARE
from ...model.zones import Zones, zone_labels, zone_shapes, zones_of_stops
from ..burden import MEASURED, burden_columns
from ..contract import Answers
from ..places.zoning import hexagon_zones
from ..street_loads import street_figures
from .answering import Selected, select
from .index import Index
from .presentation import Selection
from .question import Filters, Question, filters_for
from .usage import cells_of

TOP_CHANGES = 50
# Where the zones can show fewer of a published selection's places than this, larger hexagons are added.
ENOUGH_SHOWN = 0.7
TIMES = {"leaves_home": "Leave home", "reaches_work": "Reach work", "leaves_work": "Leave work"}
ENDS = {"home_stop": ("residents", "Live here"), "work_stop": ("workers", "Work here")}
# The facts of the result that a selection repeats.
CARRIED = (
    "version",
    "plugin_version",
    "settings",
    "working_days",
    "working_dates",
    "days_present",
    "without_commuters",
    "rows_kept",
    "cards",
    "commuters",
)


class Profiler:
    """Answers questions about one result. What holds for everyone is worked out once."""

    def __init__(self, index: Index) -> None:
        self.index, self._dataset = index, index.dataset
        self._periods, self._days = Periods.of(index.dataset.settings), index.dataset.working_days
        self._everyone = self._of_commuters(index.commuters) if index.commuters else {}

    def answer(self, question: Question, job: Job, to_publish: bool = True) -> Answers:
        """Return the exact figures. Unless they are `to_publish`, those that only a public profile needs are left out."""
        index, filters = self.index, filters_for(question, self.index)
        found = select(filters, index, job)
        ways = take(index.commuters, np.flatnonzero(found.commuters))
        figures = [self._overview(filters, found), self._zones("zones", index.zones, index.head["zone_of_stop"], ways)]
        if index.commuters:
            own = self._of_commuters(ways)
            figures += [self._beside_everyone(own), self._times(own), self._segments(own)]
            figures += self._hexagons(ways) if to_publish else []
        else:
            figures.append(self._stops(found))
        figures += [self._lines(found), self._half_hours(found), self._changes(found), *self._links(found)]
        if len(filters.outline):
            shapes = Shapes("LineString", index.zones.plane.crs, filters.outline)
            figures.append(
                Figures(
                    SELECTED,
                    "What was selected",
                    {"part": label("Part", np.arange(len(filters.outline)))},
                    always=True,
                    shapes=shapes,
                )
            )
        summary = {name: fact for name, fact in index.summary.items() if name in CARRIED}
        return Answers(cast(Summary, summary), {Selection: figures})

    def _overview(self, filters: Filters, found: Selected) -> Figures:
        keys = self.index.commuters.get("card_key", found.keys[:0])
        cards, commuters = (Grouping(np.zeros(len(own), np.int8), own, 1) for own in (found.keys, keys))
        columns = {
            "who": label("", [" and ".join(filters.phrases)]),
            "end": label("", [filters.question.end if filters.ends is not None else ""]),
            "of_commuters": label("", [filters.is_of_commuters]),
            "cards": count("", cards.cells()),
            "commuters": count("", commuters.cells(found.commuters)),
            "nearby": count("", commuters.cells(found.nearby)),
        }
        if filters.is_of_rides:
            columns["rides"] = amount("", cards.cells(), np.array([found.rides.sum() / self._days]), 1)
            columns["regulars"] = count("", cards.cells(2 * found.rides >= self._days))
        return Figures("_overview", "", columns, always=True)

    def _zones(self, name: str, zones: Zones, zone_of_stop: Array, ways: Columns) -> Figures:
        columns = zone_labels(zones)
        for end, (column, title) in ENDS.items() if ways else ():
            columns[column] = count(title, Grouping(zone_of_stop[ways[end]], ways["card_key"], len(zones)).cells())
        title, counts = "Where they live and work", [own for own, _ in ENDS.values() if ways]
        return Figures(name, title, columns, f"By {zones.kind}.", zones.public, counts, shapes=zone_shapes(zones))

    def _hexagons(self, ways: Columns) -> list[Figures]:
        """Return larger areas for an end that the zones would mostly hide."""
        index, min_cards, figures = self.index, self._dataset.settings.min_cards, []
        for end, (column, _) in ENDS.items():
            counts = np.bincount(index.head["zone_of_stop"][ways[end]], minlength=len(index.zones))[: len(index.zones)]
            # Under twice the threshold no map shows anything, and few riders must look the same as none.
            if len(ways[end]) > 2 * min_cards and counts[counts >= min_cards].sum() < ENOUGH_SHOWN * len(ways[end]):
                zones = hexagon_zones(self._dataset.stops, ways[end], ways[end], min_cards, ENOUGH_SHOWN)
                own = self._zones(f"{column}_by_hexagon", zones, zones_of_stops(zones, self._dataset.stops), ways)
                kept = {name: own.columns[name] for name in ("zone_id", "zone_name", column)}
                figures.append(replace(own, columns=kept, listed_by=[column]))
        return figures

    def _of_commuters(self, ways: Columns) -> dict[str, Column]:
        """Return the columns by which a group of commuters is set beside everyone."""
        keys, segments = ways["card_key"], len(self._dataset.segments.get("segment_names", []))
        measured = {name: ways[name].astype(float) for name in ("seconds", "metres", "changes")}
        columns = burden_columns(Grouping(np.zeros(len(keys), np.int8), keys, 1), measured)
        for name, title in TIMES.items():
            half_hour = self._periods.half_hour(np.nan_to_num(ways[name]).astype(np.int32))
            cells = Grouping(half_hour, keys, HALF_HOURS).cells(np.isfinite(ways[name]))
            known = Cells(*(np.full(HALF_HOURS, own.sum()) for own in (cells.cards, cells.keys)))
            columns |= {name: count(title, cells), f"_{name}_known": count("", known)}
        segment = ways.get("segment", 0 * keys)
        return columns | {"segment": count("Commuters", Grouping(segment - 1, keys, segments).cells(segment > 0))}

    def _beside_everyone(self, own: dict[str, Column]) -> Figures:
        columns = {
            name: column.followed_by([self._everyone[name]])
            for name, column in own.items()
            if not name.lstrip("_").startswith((*TIMES, "segment"))
        }
        group = label("Who", ["Selected", "Everyone"])
        return Figures("way_to_work", "The way to work", {"group": group, **columns}, MEASURED, always=True)

    def _times(self, own: dict[str, Column]) -> Figures:
        columns = {"half_hour": label("Half hour", self._periods.clock(np.arange(HALF_HOURS)))}
        for name, title in TIMES.items():
            columns |= {name: own[name], f"_{name}_known": own[f"_{name}_known"], f"_{name}": self._everyone[name]}
            columns[f"{name}_share"] = derived(f"{title}: share", partial(_share_of_known, name), 3, SHARE)
            columns[f"{name}_everyone"] = derived(f"{title}: share of everyone", _share_of_sum(f"_{name}"), 3, SHARE)
        return Figures(
            "times", "When they travel", columns, "Each commuter counts once, at their usual time.", always=True
        )

    def _segments(self, own: dict[str, Column]) -> Figures:
        names = self._dataset.segments.get("segment_names", [])
        columns = {
            "segment": label("Segment", np.arange(len(names)) + 1),
            "segment_name": label("Segment name", np.array(names, object)),
            "commuters": own["segment"],
            "share": derived("Share", _share_of_sum("commuters"), 3, SHARE),
            "_everyone": self._everyone["segment"],
            "share_of_everyone": derived("Share of everyone", _share_of_sum("_everyone"), 3, SHARE),
        }
        return Figures("segments", "Their segments", columns, always=True)

    def _lines(self, found: Selected) -> Figures:
        own, everyone = found.usage.boardings.by_line, self.index.head["by_line"]
        columns = {
            "line": label("Line", self.index.lines),
            "cards": count("Cards", cells_of(own)),
            "boardings": self._daily("Boardings a day", own),
            "_everyone": self._daily("", everyone),
            "share_of_line": derived(
                "Share of the line's boardings",
                lambda rows: ratio(rows["boardings"], rows["_everyone"]).clip(upper=1),
                3,
                SHARE,
            ),
        }
        note = f"All their rides on {self._dataset.average_day}."
        return Figures(
            "lines",
            "The lines they use",
            columns,
            note,
            listed_by=["cards"],
            arrange=partial(_busiest, "boardings", None),
        )

    def _half_hours(self, found: Selected) -> Figures:
        columns = {
            "half_hour": label("Half hour", self._periods.clock(np.arange(HALF_HOURS))),
            "boardings": self._daily("Boardings a day", found.usage.boardings.by_half_hour),
            "boardings_share": derived("Share", _share_of_sum("boardings"), 3, SHARE),
            "_everyone": self._daily("", self.index.head["by_half_hour"]),
            "boardings_everyone": derived("Share of everyone's boardings", _share_of_sum("_everyone"), 3, SHARE),
        }
        return Figures(
            "boardings", "When they board", columns, f"All their rides on {self._dataset.average_day}.", always=True
        )

    def _changes(self, found: Selected) -> Figures:
        totals = found.usage.changes.table()
        totals = totals.iloc[
            contenders(totals["times"].to_numpy(), Cells.of(totals), TOP_CHANGES, self._dataset.settings.min_cards)
        ]
        came_from, line, place = np.unravel_index(totals.index.to_numpy(), found.usage.change_shape)
        columns = {
            "stop_name": label("At", look_up(self._dataset.stops.name, place - 1, "Unknown")),
            "from_line": label("From line", self.index.lines[came_from]),
            "to_line": label("To line", self.index.lines[line]),
            "changes": amount("Changes a day", Cells.of(totals), totals["times"].to_numpy() / self._days, 2),
        }
        return Figures(
            "changes",
            "Where they change",
            columns,
            listed_by=["changes"],
            arrange=partial(_busiest, "changes", TOP_CHANGES),
        )

    def _stops(self, found: Selected) -> Figures:
        stops, totals = self._dataset.stops, found.usage.stops.table()
        columns = {
            "stop_name": label("Stop", stops.group_names[totals.index]),
            "boardings": amount("Boardings a day", Cells.of(totals), totals["times"].to_numpy() / self._days, 2),
        }
        shapes = Shapes("Point", stops.plane.crs, shapely.points(stops.xy[totals.index]))
        return Figures(
            "stops",
            "Where they board",
            columns,
            listed_by=["boardings"],
            arrange=partial(_busiest, "boardings", None),
            shapes=shapes,
        )

    def _links(self, found: Selected) -> list[Figures]:
        if not (network := self.index.network):
            return []
        counted = found.usage.links.counted()
        link = np.flatnonzero(counted.total())
        links, platforms = network.links.take(link), network.platforms
        columns = {
            "line": label("Line", words(network.lines.name, links.line)),
            "from_stop": label("From stop", words(platforms.stop_id, links.start)),
            "to_stop": label("To stop", words(platforms.stop_id, links.end)),
            "from_name": label("From", words(platforms.name, links.start)),
            "to_name": label("To", words(platforms.name, links.end)),
            "riders": amount("Aboard a day", counted.cells(rows=link), counted.total(rows=link) / self._days, 3),
            "link": label("Link", link),
        }
        note = f"On {self._dataset.average_day}, without the legs whose exit is unknown."
        own = Figures(
            "links",
            "The links they ride",
            columns,
            note,
            listed_by=["riders"],
            arrange=partial(_busiest, "riders", None),
            is_long=True,
        )
        return [own, *street_figures(self.index.streets, self.index.zones.plane.crs)]

    def _daily(self, title: str, sums: Array) -> Column:
        return amount(title, cells_of(sums), sums[0] / self._days, 2)


def _share_of_sum(name: str) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda rows: rows[name] / max(rows[name].sum(), 1e-9)


def _share_of_known(name: str, rows: pd.DataFrame) -> pd.Series:
    return ratio(rows[name], rows[f"_{name}_known"]).clip(upper=1)


def _busiest(by: str, most: int | None, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values(by, ascending=False, kind="stable")[:most]
