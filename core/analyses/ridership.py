"""Who boards which line, where and when, on an average working day."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array, look_up
from ..base.totals import Totals
from ..model.calendar import service_day
from ..model.dataset import Dataset
from ..model.legs import DAY, HOUR
from ..model.table import Table, clock
from .part import Part, rider_groups
from .withholding import everyone, shown_alone

HALF_HOURS = 48
TOP_TRANSFERS = 100
# Each table, with what its rows are told apart by.
CUTS = {"ridership": ("half_hour",), "line_ridership": ("route", "half_hour"), "stop_ridership": ("stop",)}
DETAIL = {"ridership_detail": ("route", "stop", "half_hour")}


class Ridership:
    def __init__(self, dataset: Dataset, detail: bool = False) -> None:
        self.dataset = dataset
        self.groups = rider_groups(dataset)
        self.cuts = CUTS | (DETAIL if detail else {})
        # Codes are shifted by one, so that the unknown has one too.
        self.sizes = {
            "route": len(dataset.routes) + 1,
            "stop": len(dataset.stops) + 1,
            "half_hour": HALF_HOURS,
            "group": self.groups,
        }
        self.totals = {name: Totals() for name in (*self.cuts, "transfers")}

    def add(self, part: Part) -> None:
        dataset, legs = self.dataset, part.legs
        day = service_day(legs.board_time, dataset.settings)
        working = dataset.calendar.index(day) >= 0
        second = legs.board_time - day.astype(np.int64) * DAY - dataset.settings.day_start_hour * HOUR
        place = dataset.stops.group_of(legs.board_stop)
        codes = {"route": legs.route + 1, "stop": place + 1, "half_hour": second // 1800}
        rows = np.flatnonzero(working)
        on_working_days, card = {name: code[rows] for name, code in codes.items()}, legs.card[rows]
        for name, cut in self.cuts.items():
            self.totals[name].add_by_group(self._key(on_working_days, cut), card, part.group_of_card, self.groups)
        rows = np.flatnonzero(working & part.continues)
        arriving = codes["route"][rows - 1].astype(np.int64) * self.sizes["route"] * self.sizes["stop"]
        self.totals["transfers"].add(
            arriving + self._key({name: codes[name][rows] for name in ("route", "stop")}, ("route", "stop")),
            legs.card[rows],
        )

    def results(self) -> tuple[list[Table], dict[str, Any]]:
        published: dict[str, pd.DataFrame] = {}
        hidden: dict[str, pd.DataFrame] = {}
        for name, cut in self.cuts.items():
            published[name], hidden[name] = self._release(
                name, cut, [(self.cuts[other], hidden[other]) for other in hidden]
            )
        legs = int(self.totals["ridership"].column("rows").sum())
        titles = (
            "Boardings by half hour",
            "Boardings by line and half hour",
            "Boardings by group of stops",
            "Boardings by line, stop and half hour",
        )
        tables = [
            self._table(name, title, published[name], legs) for name, title in zip(self.cuts, titles, strict=False)
        ]
        facts = {"working_day_legs": legs, "daily_boardings": round(legs / self.dataset.working_days, 1)}
        return [*tables, self._transfers()], {"ridership": facts | {"peaks": self._peaks(published["ridership"])}}

    def _key(self, codes: Any, cut: Sequence[str]) -> Array:
        key = np.asarray(codes[cut[0]], np.int64)
        for name in cut[1:]:
            key = key * self.sizes[name] + np.asarray(codes[name])
        return key

    def _release(
        self, name: str, cut: Sequence[str], coarser: list[tuple[Sequence[str], pd.DataFrame]]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Boardings by group and in all, where enough cards are behind them; and the cells, with what was shown."""
        cells = self.totals[name].table()
        cells[[*cut, "group"]] = np.column_stack(
            np.unravel_index(cells.index.to_numpy(), [self.sizes[part] for part in (*cut, "group")])
        )
        total = everyone(cells["cards"].to_numpy(), self.dataset.settings.min_cards)
        margins = [total.divide(cells["group"].to_numpy())]
        for parts, earlier in (margin for margin in coarser if set(margin[0]) < set(cut)):
            for columns, shown in ((parts, "row_shown"), ((*parts, "group"), "cell_shown")):
                status = earlier[shown].groupby(self._key(earlier, columns)).first().to_numpy(bool)
                margins.append(total.as_published(self._key(cells, columns), status))
        rows = total.divide(self._key(cells, cut), beside=margins)
        own = rows.divide(np.arange(len(cells)), beside=[total, *margins])
        cells["row_shown"], cells["cell_shown"] = rows.shown[rows.cell_of], own.shown & rows.shown[rows.cell_of]

        daily = cells["rows"].to_numpy() / self.dataset.working_days
        by_group = np.zeros((len(rows.cards), self.groups))
        by_group[rows.cell_of, cells["group"]] = np.where(cells["cell_shown"], daily, np.nan)
        # Beside a withheld cell, an empty one would tell whose boardings are withheld.
        by_group[np.isnan(by_group).any(axis=1)[:, None] & (by_group == 0)] = np.nan
        table = cells[list(cut)].iloc[rows.member()].reset_index(drop=True)
        table["boardings"] = np.bincount(rows.cell_of, daily)
        groups = ["other_riders", *(f"segment_{number}" for number in range(1, self.groups))]
        table[[*groups[:-1], "undetermined"] if self.dataset.facts["undetermined_cards"] else groups] = by_group
        return table[rows.shown].reset_index(drop=True), cells

    def _table(self, name: str, title: str, rows: pd.DataFrame, legs: int) -> Table:
        stops, daily = self.dataset.stops, legs / self.dataset.working_days
        note = f"On an average working day. Shows {rows['boardings'].sum() / max(daily, 1e-9):.1%} of its {daily:,.0f} boardings."
        if "route" in rows and (gaps := [gap for gap in self.dataset.gaps if gap.kind == "route"]):
            days = np.full(self.sizes["route"], self.dataset.working_days)
            days[[gap.code + 1 for gap in gaps]] -= [len(gap.days) for gap in gaps]
            amounts = rows.columns[rows.columns.get_loc("boardings") :]
            rows = rows.assign(**rows[amounts].mul(self.dataset.working_days / days[rows["route"]], axis=0))
            note += " A line that has records on only some days is averaged over those."
        rows, points = rows.round(2), None
        if "route" in rows:
            rows["route"] = look_up(self.dataset.vocabulary("route"), rows["route"].to_numpy() - 1, "Unknown")
        if "half_hour" in rows:
            rows["half_hour"] = self._clock(rows["half_hour"].to_numpy())
        if "stop" in rows:
            stop = rows["stop"].to_numpy() - 1
            rows.insert(rows.columns.get_loc("stop"), "stop_group", look_up(stops.stop_id, stop, None))
            rows = rows.assign(stop=look_up(stops.group_names, stop, "Unknown")).rename(columns={"stop": "stop_name"})
            points = np.where(stop == UNKNOWN, None, shapely.points(np.nan_to_num(stops.xy[stop])))
        if name == "stop_ridership":
            return Table(
                name,
                title,
                rows,
                f"{note} Nearby stops count together, at the most central one.",
                points,
                "Point",
                stops.plane.crs,
            )
        return Table(name, title, rows, note)

    def _transfers(self) -> Table:
        totals = self.totals["transfers"]
        cells = totals.table(shown_alone(totals.column("cards"), self.dataset.settings.min_cards))
        top = cells.sort_values("rows", ascending=False, kind="stable")[:TOP_TRANSFERS]
        arriving, leaving, stop = np.unravel_index(
            top.index.to_numpy(), [self.sizes[name] for name in ("route", "route", "stop")]
        )
        routes = self.dataset.vocabulary("route")
        rows = pd.DataFrame(
            {
                "from_route": look_up(routes, arriving - 1, "Unknown"),
                "to_route": look_up(routes, leaving - 1, "Unknown"),
                "stop_name": look_up(self.dataset.stops.group_names, stop - 1, "Unknown"),
                "transfers": (top["rows"].to_numpy() / self.dataset.working_days).round(2),
            }
        )
        daily = totals.column("rows").sum() / self.dataset.working_days
        note = f"On an average working day, which has {daily:,.0f} transfers in all."
        return Table("transfers", "Busiest transfers", rows, note)

    def _peaks(self, day: pd.DataFrame) -> dict[str, Any]:
        """The busiest hour before and after noon, from the published figures alone."""
        day = day.set_index("half_hour").reindex(range(HALF_HOURS), fill_value=0)
        hours = (day + day.shift(-1))[:-1]
        noon = 2 * (12 - self.dataset.settings.day_start_hour)
        flexible = [f"segment_{number}" for number in self.dataset.facts.get("flexible_segments", [])]
        peaks = {}
        for name, part in (("morning", hours[:noon]), ("evening", hours[noon:])):
            if (peak := part.loc[part["boardings"].idxmax()])["boardings"] > 0:
                shares = {"flexible_share": peak[flexible].sum(skipna=False), "other_share": peak["other_riders"]}
                # The shares are of the boardings by cards that could be judged.
                judged = peak["boardings"] - np.nan_to_num(peak.get("undetermined", 0))
                shares = {
                    key: None if np.isnan(value) or not judged else round(float(value / judged), 4)
                    for key, value in shares.items()
                }
                peaks[name] = {
                    "from": self._clock(np.array([peak.name]))[0],
                    "boardings": round(float(peak["boardings"]), 1),
                    **shares,
                }
        return peaks

    def _clock(self, half_hour: Array) -> Array:
        return clock(30 * half_hour + 60 * self.dataset.settings.day_start_hour)
