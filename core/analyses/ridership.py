"""Who boards which line, where and when, on an average working day."""

from collections.abc import Sequence
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array, look_up
from ..base.job import Job
from ..base.messages import say
from ..base.partitions import Columns, take
from ..base.totals import Totals
from ..model.bands import flow_bands, values_of
from ..model.calendar import service_day
from ..model.colours import SEGMENTS
from ..model.figures import WEIGHT_PARTS, Cells, Column, Figures, Shapes, amount, citywide, contenders, label, ratio
from ..model.legs import DAY, HOUR
from ..model.maps import Theme, theme_of
from ..model.names import UNKNOWN_NAME, is_wordy, tidy
from ..model.result import Result
from ..model.table import half_hour_clock
from ..riders.exits import is_doubtful
from .contract import Analysis, Kept, Subject, decimal
from .part import Part

HALF_HOURS, TOP_TRANSFERS = 48, 100
# A change that is made fewer times a day than this, or for a smaller share of the boardings, is not worth a sentence.
NOTABLE_TRANSFERS, NOTABLE_SHARE = 20, 0.0005
# Each table of boardings, with its title and the keys of its rows. The last table is made only on request.
CUTS = {
    "ridership": (say("Boardings by half hour"), ("half_hour",)),
    "line_ridership": (say("Boardings by line and half hour"), ("route", "half_hour")),
    "stop_ridership": (say("Boardings by group of stops"), ("stop",)),
    "ridership_detail": (say("Boardings by line, stop and half hour"), ("route", "stop", "half_hour")),
}


class Facts(TypedDict):
    ridership: dict[str, Any]


class Ridership(Analysis):
    TITLE = "Who rides when"
    TABLES = (*CUTS, "transfers")
    OF_COMMUTERS = False
    NEEDS = ("legs",)

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        # Commuters without segments are one group.
        segments = range(1, max(len(subject.segments), 1) + 1)
        by_segment = {f"segment_{number}": say("Segment {number}", number=number) for number in segments}
        self.groups = {"other_riders": say("By other riders"), **by_segment}
        if self.dataset.verdicts.get("undetermined_cards"):
            self.groups["undetermined"] = say("By undetermined cards")
        self.cuts = {
            name: cut for name, (_, cut) in CUTS.items() if name != "ridership_detail" or name in subject.wanted
        }
        # Codes are shifted up by one, so that an unknown line or stop (-1) gets the code 0.
        routes, stops = len(self.dataset.routes), len(self.dataset.stops)
        self.sizes = {"route": routes + 1, "stop": stops + 1, "half_hour": HALF_HOURS}
        self.totals = {name: Totals() for name in (*self.cuts, "transfers", "alightings", "exits")}
        self.weights = {name: Totals("weight") for name in self.cuts if subject.expansion}

    def add(self, part: Part) -> None:
        dataset, legs, verdict = self.dataset, part.legs, part.cards["commuter"]
        segment = np.maximum(part.cards.get("segment", 1), 1)
        group = np.select([verdict == 1, verdict == UNKNOWN], [segment, len(self.groups) - 1])
        group, keys = part.of_legs_cards(group, 0), part.of_legs_cards(part.keys, 0)
        day = service_day(legs.board_time, dataset.settings)
        working = part.working
        second = legs.board_time - day.astype(np.int64) * DAY - dataset.settings.day_start_hour * HOUR
        stop = dataset.stops.group_of(legs.board_stop) + 1
        codes = {"route": legs.route + 1, "stop": stop, "half_hour": second // 1800}

        rows = np.flatnonzero(working)
        on_working_days, card = take(codes, rows), legs.card[rows]
        for name, cut in self.cuts.items():
            self.totals[name].add_by_group(self._key(on_working_days, cut), card, keys, group, len(self.groups))
            if name in self.weights:
                self.weights[name].add_without_cards(self._key(on_working_days, cut), part.weights[rows])
        end = dataset.stops.group_of(np.where(is_doubtful(legs, dataset), UNKNOWN, legs.alight_stop).take(rows)) + 1
        self.totals["alightings"].add_by_group(end, card, keys, 0 * group, 1)
        self.totals["exits"].count(on_working_days["route"].astype(np.int64) * self.sizes["stop"] + end)
        rows = np.flatnonzero(working & part.continues)
        arriving = codes["route"][rows - 1].astype(np.int64) * self.sizes["route"] * self.sizes["stop"]
        self.totals["transfers"].add(arriving + self._key(take(codes, rows), ("route", "stop")), legs.card[rows], keys)

    def kept(self) -> Kept:
        return Kept([*self.totals.values(), *self.weights.values()], [self.commuters.columns.get("segment")])

    def finish(self, job: Job) -> list[Figures]:
        legs = int(self.totals["ridership"].column("rows").sum())
        total = Figures("_legs", "", {"legs": citywide("", [legs])}, always=True)
        boardings = (self._boardings(name, legs / self.dataset.working_days) for name in self.cuts)
        return [*boardings, self._transfers(), total]

    def _key(self, codes: Columns, cut: Sequence[str]) -> Array:
        key = codes[cut[0]].astype(np.int64)
        for name in cut[1:]:
            key = key * self.sizes[name] + codes[name]
        return key

    def _boardings(self, name: str, daily: float) -> Figures:
        dataset, stops, totals = self.dataset, self.dataset.stops, self.totals[name].table()
        key, group = np.divmod(totals.index.to_numpy(), len(self.groups))
        keys = np.union1d(key, self.totals["alightings"].keys() if name == "stop_ridership" else key)
        row = np.searchsorted(keys, key)
        boardings, cards, card_keys = by_group = np.zeros((3, len(keys), len(self.groups)), np.int64)
        by_group[:, row, group] = totals[["rows", "cards", "keys"]].to_numpy().T
        shape = [self.sizes[part] for part in self.cuts[name]]
        codes = dict(zip(self.cuts[name], np.unravel_index(keys, shape), strict=True))

        columns, shapes, remark, days = {}, None, "", np.full(len(keys), dataset.working_days)
        if "route" in codes:
            columns["route"] = label("Route", self._route_names(codes["route"]))
            for gap in (gap for gap in dataset.gaps if gap.kind == "route"):
                days[codes["route"] == gap.code + 1] -= len(gap.days)
                remark = say(" A line that has records on only some days is averaged over those.")
        if "stop" in codes:
            stop = codes["stop"] - 1
            columns["stop_group"] = label("Stop group", look_up(stops.stop_id, stop, None))
            columns["stop_name"] = label("Stop name", look_up(stops.group_names, stop, UNKNOWN_NAME))
        if "half_hour" in codes:
            clocks = half_hour_clock(codes["half_hour"], dataset.settings.day_start_hour)
            columns["half_hour"] = label("Half hour", clocks)
        if name == "stop_ridership":
            points = np.where(stop == UNKNOWN, None, shapely.points(np.nan_to_num(stops.xy[stop])))
            shapes = Shapes("Point", stops.plane.crs, points)
            remark = say(" Nearby stops count together, at the most central one.")
        everyone = Cells(cards.sum(axis=1), card_keys.sum(axis=1))
        columns["boardings"] = amount("Boardings a day", everyone, boardings.sum(axis=1) / days, 2)
        if name in self.weights:
            weights = self.weights[name].table()["weight"].reindex(keys, fill_value=0).to_numpy() / WEIGHT_PARTS
            columns["all_boardings"] = columns["boardings"].scaled_to(say("By all riders"), weights / days)
        if name == "stop_ridership":
            columns["alightings"] = self._alightings(keys)
        for number, (column, title) in enumerate(self.groups.items() if dataset.has_commuters else ()):
            group_cells = Cells(cards[:, number], card_keys[:, number])
            columns[column] = amount(title, group_cells, boardings[:, number] / days, 2)

        def note(rows: pd.DataFrame) -> str:
            shown = min(rows["boardings"].fillna(0) @ days[rows.index] / dataset.working_days / max(daily, 1e-9), 1)
            return say(
                "On {average_day}. Shows {shown:.0%} of its {daily:,.0f} boardings.{remark}",
                average_day=dataset.average_day,
                shown=shown,
                daily=daily,
                remark=remark,
            )

        return Figures(
            name,
            CUTS[name][0],
            columns,
            note,
            listed_by=[own for own in ("boardings", "alightings") if own in columns],
            shapes=shapes,
        )

    def _alightings(self, stops: Array) -> Column:
        """A line's legs of unknown exit end as its known ones do. With none of those, they end at the unknown stop."""
        route, stop = np.divmod(self.totals["exits"].keys(), self.sizes["stop"])
        legs = self.totals["exits"].column("rows")
        known = np.bincount(route, legs * (stop > 0), self.sizes["route"])[route]
        scaled = np.where(known > 0, legs * (stop > 0) * np.bincount(route, legs)[route] / np.maximum(known, 1), legs)
        cells = Cells.of(self.totals["alightings"].table().reindex(stops, fill_value=0))
        return amount(
            "Alightings a day",
            cells,
            np.bincount(stop, scaled, self.sizes["stop"])[stops] / self.dataset.working_days,
            2,
        )

    def _transfers(self) -> Figures:
        totals, days = self.totals["transfers"].table(), self.dataset.working_days
        note = say(
            "On {average_day}, which has {rows:,.0f} transfers in all.",
            average_day=self.dataset.average_day,
            rows=totals["rows"].sum() / days,
        )
        min_cards = self.dataset.settings.min_cards
        totals = totals.iloc[contenders(totals["rows"].to_numpy(), Cells.of(totals), TOP_TRANSFERS, min_cards)]
        shape = [self.sizes[name] for name in ("route", "route", "stop")]
        arriving, leaving, stop = np.unravel_index(totals.index.to_numpy(), shape)
        columns = {
            "from_route": label("From route", self._route_names(arriving)),
            "to_route": label("To route", self._route_names(leaving)),
            "stop_name": label("Stop name", look_up(self.dataset.stops.group_names, stop - 1, UNKNOWN_NAME)),
            "transfers": amount("Transfers a day", Cells.of(totals), totals["rows"].to_numpy() / days, 2),
        }

        def busiest(rows: pd.DataFrame) -> pd.DataFrame:
            return rows.sort_values("transfers", ascending=False, kind="stable")[:TOP_TRANSFERS]

        return Figures("transfers", "Busiest transfers", columns, note, listed_by=["transfers"], arrange=busiest)

    def _route_names(self, shifted_codes: Array) -> Array:
        return look_up(self.dataset.vocabulary("route"), shifted_codes - 1, UNKNOWN_NAME)

    @staticmethod
    def facts(result: Result) -> Facts:
        """Return the total and daily boardings, and the busiest hour before noon and after noon."""
        legs, start = int(result.tables["_legs"].rows["legs"][0]), result.summary["settings"]["day_start_hour"]
        half_hours = half_hour_clock(np.arange(HALF_HOURS), start)
        day = result.tables["ridership"].rows.set_index("half_hour").reindex(half_hours)
        hours, noon, peaks = day.rolling(2, 1).sum().shift(-1)[:-1], 2 * (12 - start), {}
        flexible = [f"segment_{number}" for number in result.summary.get("flexible_segments", [])]
        for name, part in (("morning", hours[:noon]), ("evening", hours[noon:])):
            if part["boardings"].max() > 0:
                # Of two hours with the same boardings, as on a clock of whole hours, the one that begins busier is named.
                peak = part.loc[(part["boardings"] + 1e-9 * day["boardings"].fillna(0)[part.index]).idxmax()]
                # The shares are of the boardings by cards that could be judged.
                judged = peak["boardings"] - np.nan_to_num(peak.get("undetermined", 0))
                shares = {
                    "flexible_share": peak[flexible].sum(skipna=False),
                    "other_share": peak.get("other_riders", np.nan),
                }
                shares = {key: decimal(np.minimum(ratio(own, judged), 1).round(4)) for key, own in shares.items()}
                shares = shares if result.has_commuters else {}
                peaks[name] = {"from": peak.name, "boardings": round(float(peak["boardings"]), 1), **shares}
        daily = round(legs / result.summary["working_days"], 1)
        return {"ridership": {"working_day_legs": legs, "daily_boardings": daily, "peaks": peaks}}

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table = result.tables["stop_ridership"]
        bands = flow_bands(values_of(table.rows, "boardings"), SEGMENTS[0], (0.6, 0.9, 0.98))
        return [theme_of(table, table.name, table.title, "boardings", say("boardings a day"), bands)]

    @staticmethod
    def findings(result: Result) -> list[str]:
        if not (peak := busiest_hour(result)):
            return []
        share = peak["boardings"] / cast(Facts, result.summary)["ridership"]["daily_boardings"]
        return [
            say(
                "The busiest hour begins at {hour}, and has {share:.0%} of the day's boardings.",
                hour=peak["from"],
                share=share,
            )
        ]

    @staticmethod
    def leads(result: Result) -> list[str]:
        daily = cast(Facts, result.summary)["ridership"]["daily_boardings"]
        return [
            say(
                "The commonest change is from line {one} to line {other} at {stop}, about {riders:,.0f} times a day. Is the "
                "wait there long?",
                riders=change.transfers,
                one=change.from_route,
                other=change.to_route,
                stop=tidy(change.stop_name),
            )
            for change in named_transfers(result.tables["transfers"].rows)[:1].itertuples()
            if change.transfers >= max(NOTABLE_TRANSFERS, NOTABLE_SHARE * daily) and is_wordy(change.stop_name)
        ]


def busiest_hour(result: Result) -> dict[str, Any] | None:
    peaks = cast(Facts, result.summary)["ridership"]["peaks"].values()
    return max(peaks, key=lambda peak: peak["boardings"], default=None)


def named_transfers(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows[["from_route", "to_route", "stop_name"]] != UNKNOWN_NAME).all(axis=1)]


ANALYSIS = Ridership
