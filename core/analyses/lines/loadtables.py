"""The counted loads as tables: by line, along each line, by period and by half hour."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ...base.arrays import Array, begins_run, best_of_runs, expand, run_lengths
from ...base.messages import fixed, say
from ...model.figures import Column, Figures, Shapes, amount, derived, label, trait, words
from ...model.legs import DAY, HOUR
from ...model.network import LAYER, RECORDS, TIMETABLE
from ...model.periods import HALF_HOURS, WHOLE_DAY, Periods
from ...network.loads import Counted, Loads
from ...network.placing import Placer

COMMUTERS = slice(1, None)
SOURCES = {
    TIMETABLE: "",
    LAYER: say(" There is no timetable, so the time at each link rests on an assumed speed."),
    RECORDS: say(
        " The order of stops was worked out from the records. Links are straight, and their times rest on an "
        "assumed speed."
    ),
}
# With fewer vehicles than this in the timetable, a figure for each would rest on the odd day on which one ran.
FEWEST_VEHICLES = 0.5


class LoadTables:
    def __init__(
        self,
        loads: Loads,
        weighted: Loads | None,
        placer: Placer,
        periods: Periods,
        segments: Sequence[str],
        knows_vehicles: bool,
    ) -> None:
        self._loads, self._placer, self._periods, self._segments = loads, placer, periods, segments
        self._network = network = placer.network
        self._links, self._width, self._weighted = network.links, loads.width, weighted
        whose = (
            say("The columns of all riders are scaled up from the cards.")
            if weighted
            else say("Riders without a card are not counted.")
        )
        self._note = say(
            "On {average_day}, with the legs of unknown exit shared out. {whose}",
            average_day=placer.dataset.average_day,
            whose=whose,
        )
        self._note += SOURCES[network.source]
        self._all_half_hours = weighted.half_hours.counted().total().reshape(HALF_HOURS, -1) if weighted else None
        self._days, self._half_hours = loads.days.counted(), loads.half_hours.counted()
        self._knows_vehicles = knows_vehicles
        self._vehicles = self._scheduled_vehicles() if knows_vehicles else np.full((HALF_HOURS, self._width), np.nan)

        # A line that has records on only some days is averaged over those.
        self._days_of_line = np.full(len(network.lines), placer.dataset.working_days)
        for gap in (gap for gap in placer.dataset.gaps if gap.kind == "route"):
            line = np.flatnonzero(placer.namesakes.main_of_line == placer.line_of_route[gap.code])
            self._days_of_line[line[~placer.changes_unseen(line)]] -= len(gap.days)

    def all(self, with_commuters: bool) -> list[Figures]:
        tables = [self._lines(), self._profiles(), self._by_period(), self._by_half_hour()]
        if with_commuters:
            return tables
        return [
            replace(own, columns={name: column for name, column in own.columns.items() if "commuter" not in name})
            for own in tables
        ]

    def _lines(self) -> Figures:
        network, links, lines = self._network, self._links, self._loads.lines.counted()
        every = np.arange(len(network.lines))
        by_half = self._half_hours.total().reshape(HALF_HOURS, -1)[:, :-1]
        by_hour = by_half[:-1] + by_half[1:]
        if self._placer.dataset.tick >= HOUR:
            by_hour[1::2] = 0
        # Of two hours with the same riders, the one that begins with the busier half is named.
        hour = (by_hour + 1e-9 * by_half[:-1]).argmax(axis=0)
        link = best_of_runs(links.line, by_hour[hour, np.arange(len(links))])
        hour = hour[link]
        # An hour's figures are blurred by the cards of its busier half.
        busier = hour + (by_half[hour + 1, link] > by_half[hour, link])
        cells = self._half_hours.cells(rows=busier * self._width + link)
        vehicles = self._vehicles[hour, link] + self._vehicles[hour + 1, link]
        km = np.bincount(links.line, self._days.total()[:-1] * network.link_metres) / 1000
        prefix = "all_" if self._weighted else ""

        def rank(rows: pd.DataFrame) -> pd.Series:
            by = "riders_per_vehicle" if rows["riders_per_vehicle"].notna().any() else "hour_riders"
            return rows[prefix + by].rank(method="first", ascending=False)

        columns = {
            "line": label("Line", network.lines.name),
            "line_name": label("Line name", network.lines.title),
            "boardings": self._daily(say("Boardings a day"), lines, every, every),
            "commuter_boardings": self._daily(say("By commuters"), lines, every, every, COMMUTERS),
            "passenger_km": amount("Passenger km a day", lines.cells(rows=every), km / self._days_of_line, 1),
            "busiest_from": trait("Busiest link from", cells, network.platforms.name[links.start[link]]),
            "busiest_to": trait("To", cells, network.platforms.name[links.end[link]]),
            "busiest_hour": trait("Its busiest hour begins", cells, self._periods.clock(hour)),
            "hour_riders": amount("Riders in that hour", cells, by_hour[hour, link] / self._days_of_line, 1),
            "_vehicles": label("", vehicles),
            "hour_vehicles": derived(
                "Scheduled vehicles", lambda rows: rows["_vehicles"].where(rows["hour_riders"].notna()), 1
            ),
            "riders_per_vehicle": _per_vehicle("hour_riders", "hour_vehicles"),
        }
        if self._weighted and (by_all := self._all_half_hours) is not None:
            columns |= self._of_all(columns, "boardings", self._weighted.lines.counted().total(rows=every), every)
            columns |= self._of_all(
                columns,
                "passenger_km",
                np.bincount(links.line, by_all.sum(axis=0)[:-1] * network.link_metres) / 1000,
                every,
            )
            columns |= self._of_all(columns, "hour_riders", by_all[hour, link] + by_all[hour + 1, link], every)
            columns["all_riders_per_vehicle"] = _per_vehicle("all_hour_riders", "hour_vehicles")
        columns["rank"] = derived("Crowding rank", rank, 0)
        return Figures(
            "line_loads",
            say("Lines, the fullest first") if self._knows_vehicles else say("Lines, the busiest first"),
            columns,
            self._note,
            listed_by=["boardings"],
            arrange=lambda rows: rows.sort_values(["rank", "boardings"], ascending=[True, False], kind="stable"),
        )

    def _profiles(self) -> Figures:
        network, links, plane = self._network, self._links, self._placer.dataset.stops.plane
        link, names = np.arange(len(links)), network.platforms.name
        first = np.flatnonzero(begins_run(links.line, links.direction))
        first = np.repeat(first, run_lengths(first, len(links)))
        pattern = network.pattern_of_call[network.call_of_link]
        columns = {
            **self._labels(link),
            "from_name": label("From", names[links.start]),
            "to_name": label("To", names[links.end]),
            "towards": label("Towards", names[network.calls.platform[network.last_call[pattern[first]]]]),
            "sequence": label("Position on the line", link - first + 1),
            "branch": label("Branch", pattern - pattern[first]),
            "length_km": label("Length", (network.link_metres / 1000).round(3), "km"),
            "boardings": self._daily(say("Boardings at its start"), self._loads.boardings.counted(), link, links.line),
            "alightings": self._daily(say("Alightings at its end"), self._loads.alightings.counted(), link, links.line),
            "riders": self._daily(say("Riders aboard"), self._days, link, links.line),
            "commuters": self._daily(say("Commuters aboard"), self._days, link, links.line, COMMUTERS),
            **{
                f"segment_{number}": self._daily(
                    say("Segment {number}", number=number), self._days, link, links.line, number
                )
                for number in range(1, len(self._segments) + 1)
            },
            "link": label("Link", link),
        }
        if weighted := self._weighted:
            for name, cover in (
                ("boardings", weighted.boardings),
                ("alightings", weighted.alightings),
                ("riders", weighted.days),
            ):
                columns |= self._of_all(columns, name, cover.counted().total(rows=link), links.line)
        shapes = Shapes("LineString", plane.crs, plane.project(network.shapes))
        return Figures(
            "load_profiles", "Load profiles", columns, self._note, listed_by=["riders"], shapes=shapes, is_long=True
        )

    def _by_period(self) -> Figures:
        periods, days = self._periods, self._days
        starts = np.searchsorted(periods.of_half_hour, np.arange(len(periods.names) + 1))

        def summed(by_half_hour: Array) -> Array:
            """Sum half hours into the whole day, and then into each period."""
            spans = [(0, HALF_HOURS), *pairwise(starts)]
            return np.stack([by_half_hour[start:end].sum(axis=0) for start, end in spans])

        whole_day = np.column_stack([days.marks[:, 0], days.marks[:, COMMUTERS].sum(axis=1)])
        counted = Counted(
            summed(self._half_hours.riders.reshape(HALF_HOURS, -1, 2)).reshape(-1, 2),
            np.vstack([whole_day, self._loads.periods.counted().marks]),
        )
        link, period, row = self._ridden(counted)
        columns = {
            **self._labels(link),
            "period": label("Period", words((WHOLE_DAY, *periods.names), period)),
            **self._aboard(counted, row, link),
            "vehicles": label("Scheduled vehicles", summed(self._vehicles)[period, link].round(2)),
            "riders_per_vehicle": _per_vehicle("riders", "vehicles"),
        }
        if self._all_half_hours is not None:
            columns |= self._of_all(
                columns, "riders", summed(self._all_half_hours)[period, link], self._links.line[link]
            )
            columns["all_riders_per_vehicle"] = _per_vehicle("all_riders", "vehicles")
        note = say(
            "{note} The periods are {periods}, by when a vehicle is due on the link. They add up to the day.",
            note=self._note,
            periods=periods.in_words,
        )
        return Figures("link_loads", "Loads by link and period", columns, note, listed_by=["riders"], is_long=True)

    def _by_half_hour(self) -> Figures:
        link, half_hour, row = self._ridden(self._half_hours)
        columns = {
            **self._labels(link),
            "half_hour": label("Half hour", words(self._periods.clock(np.arange(HALF_HOURS)), half_hour)),
            **self._aboard(self._half_hours, row, link),
        }
        if self._all_half_hours is not None:
            columns |= self._of_all(columns, "riders", self._all_half_hours[half_hour, link], self._links.line[link])
        return Figures(
            "link_half_hours", "Loads by link and half hour", columns, self._note, listed_by=["riders"], is_long=True
        )

    def _ridden(self, counted: Counted) -> tuple[Array, Array, Array]:
        """Return the link, the time and the row of each count that has riders, sorted by link."""
        link, time = np.nonzero(counted.total().reshape(-1, self._width).T)
        return link.astype(np.int32), time.astype(np.int8), time * self._width + link

    def _aboard(self, counted: Counted, row: Array, link: Array) -> dict[str, Column]:
        line, counted = (
            self._links.line.take(link),
            Counted(counted.riders.take(row, axis=0), counted.marks.take(row, axis=0)),
        )
        return {
            "riders": self._daily(say("Riders aboard"), counted, slice(None), line),
            "commuters": self._daily(say("Commuters aboard"), counted, slice(None), line, COMMUTERS),
        }

    def _daily(
        self, title: str, counted: Counted, rows: Array | slice, line: Array, groups: slice | int = slice(None)
    ) -> Column:
        return amount(
            title, counted.cells(groups, rows), counted.total(groups, rows) / self._days_of_line.take(line), 6
        )

    def _of_all(self, columns: dict[str, Column], name: str, total: Array, line: Array) -> dict[str, Column]:
        title = say("{label}, all riders", label=fixed(columns[name].heading.label))
        return {f"all_{name}": columns[name].scaled_to(title, total / self._days_of_line.take(line))}

    def _labels(self, link: Array) -> dict[str, Column]:
        links, ids = self._links.take(link), self._network.platforms.stop_id
        return {
            "line": label("Line", words(self._network.lines.name, links.line)),
            "direction": label("Direction", links.direction),
            "from_stop": label("From stop", words(ids, links.start)),
            "to_stop": label("To stop", words(ids, links.end)),
        }

    def _scheduled_vehicles(self) -> Array:
        """The vehicles due on each link in each half hour of an average working day."""
        network, vehicles = self._network, np.zeros(HALF_HOURS * self._width)
        running = np.flatnonzero(self._placer.trips_a_day)
        for trips in np.array_split(running, len(network.times) // 2_000_000 + 1):
            links = network.trip_sizes[trips] - 1
            rows = expand(network.first_time[trips], links)
            second = network.times.departs.take(rows) - self._periods.day_start
            link = network.link_of_call.take(rows - np.repeat(network.time_offset[trips], links))
            share = np.repeat(self._placer.trips_a_day[trips], links) * ((second >= 0) & (second < DAY))
            vehicles += np.bincount(second // 1800 % HALF_HOURS * self._width + link, share, len(vehicles))
        return vehicles.reshape(HALF_HOURS, -1)


def _per_vehicle(riders: str, vehicles: str) -> Column:
    return derived(
        say("All riders for each vehicle") if riders.startswith("all_") else say("Riders for each vehicle"),
        lambda rows: rows[riders] / rows[vehicles].where(rows[vehicles] >= FEWEST_VEHICLES),
        1,
    )
