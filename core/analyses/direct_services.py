"""Where a direct service would save commuters the most time."""

from __future__ import annotations

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import NO_TIME, UNKNOWN, Array, look_up, tally
from ..base.totals import Totals
from ..model.dataset import Dataset
from ..model.legs import HOUR
from ..model.table import Table, clock
from ..riders.commutes import HOME, WORK
from .flows import hexagon_ends
from .part import Part
from .withholding import shown_alone

# A spare slot after the day's last keeps one corridor's night from running into the next one's dawn.
SLOTS = 49
# For each rider. A smaller saving is within the error of the assumed speed.
MIN_SAVED_SECONDS = 120


class Corridors:
    """Journeys from home to work, summed by the hexagons that they join and the half hour in which they begin."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.ends = hexagon_ends(dataset.stops, dataset.settings.corridor_metres)
        self.totals = Totals("seconds", "direct_seconds", "metres", "transferring", "timed")
        self.usual: list[pd.DataFrame] = []

    def add(self, part: Part) -> None:
        dataset, settings, workdays = self.dataset, self.dataset.settings, part.workdays
        corridor = self.ends.flows(part.commuters["home_stop"], part.commuters["work_stop"])
        leaves, reaches = part.ends
        rows = np.flatnonzero((leaves == HOME) & (reaches == WORK) & (corridor[workdays.journeys.card] != UNKNOWN))
        journeys = workdays.journeys.take(rows)

        def placed(stop: Array, anchor: str) -> Array:
            return np.where(dataset.stops.group_of(stop) == UNKNOWN, part.commuters[anchor][journeys.card], stop)

        def riding(metres: Array, kmh: Array | float) -> Array:
            return metres * settings.detour / (kmh / 3.6)

        destination = placed(journeys.destination, "work_stop")
        metres = dataset.stops.metres(placed(journeys.origin, "home_stop"), destination)
        # Without an exit time, the last leg and the direct service run at one speed. Any saving is then in the part
        # of the journey that was timed, and not in the gap between two assumed speeds.
        timed = journeys.arrive_time != NO_TIME
        direct = riding(metres, np.where(timed, settings.direct_kmh, settings.ordinary_kmh))
        last_leg = (np.cumsum(part.journeys.legs, dtype=np.int64) - 1)[workdays.rows[rows]]
        last_metres = dataset.stops.metres(part.commuter_legs.board_stop[last_leg], destination)
        estimate = part.commuter_legs.board_time[last_leg] + riding(last_metres, settings.ordinary_kmh)
        arrival = np.where(timed, journeys.arrive_time, estimate)
        seconds = np.where(np.isnan(arrival), direct, arrival - journeys.depart_time)
        slot = (workdays.second[rows] - settings.day_start_hour * HOUR) // 1800
        sums = (np.round(value).astype(np.int64) for value in (seconds, direct, metres, journeys.legs > 1, timed))
        self.totals.add(corridor[journeys.card] * SLOTS + slot, journeys.card, *sums)

        favourite = tally(journeys.card, journeys.route_sequence, len(corridor)).commonest()[0]
        usual = np.flatnonzero(journeys.route_sequence == favourite[journeys.card])
        usual = journeys.take(usual[np.unique(journeys.card[usual], return_index=True)[1]])
        columns = {"first_route": usual.first_route, "last_route": usual.last_route, "legs": np.minimum(usual.legs, 3)}
        self.usual.append(
            pd.DataFrame(
                {"corridor": corridor[usual.card], **columns, "stop": dataset.stops.group_of(usual.transfer_stop)}
            )
        )

    def table(self) -> Table:
        dataset, settings, days = self.dataset, self.dataset.settings, self.dataset.working_days
        best = self._best_hours()
        home, work = np.divmod(best["corridor"].to_numpy(), len(self.ends.xy))
        journeys = best["hour_rows"].to_numpy()
        rows = pd.DataFrame(
            {
                "rank": np.arange(1, len(best) + 1),
                "home_name": self.ends.names[home],
                "work_name": self.ends.names[work],
                "distance_km": (best["hour_metres"].to_numpy() / 1000 / journeys).round(1),
                "hours_saved": (best["hour_saved_seconds"].to_numpy() / HOUR / days).round(2),
                "hour_from": self._clock(best["hour_slot"].to_numpy()),
                "hour_riders": (journeys / days).round(1),
                "busiest_half_hour": self._clock(best["slot"].to_numpy()),
                "half_hour_riders": (best["rows"].to_numpy() / days).round(1),
                "minutes_now": (best["hour_seconds"].to_numpy() / 60 / journeys).round(1),
                "minutes_direct": (best["hour_direct_seconds"].to_numpy() / 60 / journeys).round(1),
                "transfer_share": (best["hour_transferring"].to_numpy() / journeys).round(2),
                "timed_share": (best["hour_timed"].to_numpy() / journeys).round(2),
                **self._usual_ways(best["corridor"].to_numpy()),
            }
        )
        note = (
            f"Journeys from home to work between {self.ends.kind}, in each corridor's best hour of an average working day. "
            f"A direct service is assumed to run at {settings.direct_kmh:g} km/h along {settings.detour:g} times the "
            "straight line."
        )
        note += " Journeys that it would slow down count against it."
        if rows["timed_share"].lt(0.9).any():
            note += (
                f" Where no exit is recorded, both today's last leg and the direct service are taken to run at "
                f"{settings.ordinary_kmh:g} km/h, so only the time spent on earlier legs and changes can be saved."
            )
        if rows.empty:
            note = (
                f"Empty, because no corridor between {self.ends.kind} has {settings.min_cards} commuters in one half hour "
                f"whose recorded times a direct service would cut by {MIN_SAVED_SECONDS // 60} minutes each."
            )
        if dataset.tick >= HOUR or not dataset.times_rides:
            rows, home, work = rows[:0], home[:0], work[:0]
            note = "Empty, because rounded times cannot show how long a journey takes."
        lines = shapely.linestrings(np.stack([self.ends.xy[home], self.ends.xy[work]], axis=1))
        return Table(
            "direct_services",
            "Where a direct service would save most",
            rows,
            note,
            lines,
            "LineString",
            dataset.stops.plane.crs,
        )

    def _best_hours(self) -> pd.DataFrame:
        """For each of the top corridors, the hour with the most to save, and the busier of its two halves."""
        # An hour's other half counts only if it could be shown by itself, or subtraction would give it away.
        cells = self.totals.table(shown_alone(self.totals.column("cards"), self.dataset.settings.min_cards))
        cells["saved_seconds"] = cells["seconds"] - cells["direct_seconds"]
        key, sums = cells.index.to_numpy(), list(cells.columns)
        cells = cells.assign(corridor=key // SLOTS, slot=key % SLOTS)
        hours = []
        for step in (-1, 1):
            other = cells[sums].reindex(cells.index + step, fill_value=0).set_axis(cells.index)
            hour = cells.join((cells[sums] + other).add_prefix("hour_")).assign(hour_slot=cells["slot"] + min(step, 0))
            hours.append(hour[(cells["rows"] >= other["rows"]) & (hour["hour_slot"] >= 0)])
        ranked = pd.concat(hours).sort_values(
            ["hour_saved_seconds", "corridor", "hour_slot"], ascending=[False, True, False]
        )
        ranked = ranked[ranked["hour_saved_seconds"] >= MIN_SAVED_SECONDS * ranked["hour_rows"]].drop_duplicates(
            "corridor"
        )
        return ranked[: self.dataset.settings.top_corridors]

    def _usual_ways(self, corridors: Array) -> dict[str, Array]:
        """The routes, and the transfer stop, that most of a corridor's commuters use. Empty where too few share one."""
        usual = pd.concat([part[part["corridor"].isin(corridors)] for part in self.usual])

        def commonest(columns: list[str]) -> pd.DataFrame:
            counts = (
                usual.groupby(["corridor", *columns])
                .size()
                .sort_values(ascending=False, kind="stable")
                .reset_index(name="cards")
            )
            counts = counts[counts["cards"] >= self.dataset.settings.min_cards].drop_duplicates("corridor")
            return counts.set_index("corridor")[columns].reindex(corridors, fill_value=UNKNOWN)

        way = commonest(["first_route", "last_route", "legs"])
        first, last = (
            look_up(self.dataset.vocabulary("route"), way[end].to_numpy(), "?") for end in ("first_route", "last_route")
        )
        routes = np.select(
            [way["legs"] == legs for legs in (1, 2, 3)], [first, first + " → " + last, first + " → … → " + last], None
        )
        routes[np.maximum(way["first_route"], way["last_route"]) == UNKNOWN] = None
        usual = usual.merge(way.rename_axis("corridor").reset_index())
        return {
            "usual_routes": routes,
            "transfer_stop": look_up(self.dataset.stops.group_names, commonest(["stop"])["stop"].to_numpy(), None),
        }

    def _clock(self, slot: Array) -> Array:
        return clock(30 * slot + 60 * self.dataset.settings.day_start_hour)
