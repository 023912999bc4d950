"""Where a direct service would save commuters the most time."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import NO_TIME, UNKNOWN, Array, begins_run, look_up, tally
from ..base.job import Job
from ..base.messages import say
from ..base.totals import Totals
from ..model.bands import flow_bands, values_of
from ..model.colours import SEGMENTS
from ..model.figures import (
    Cells,
    Column,
    Figures,
    Grouping,
    Shapes,
    amount,
    contenders,
    derived,
    label,
    mean,
    ratio,
    trait,
)
from ..model.legs import HOUR
from ..model.maps import Theme, end_labels, theme_of
from ..model.names import tidy
from ..model.network import TIMETABLE, Network
from ..model.result import Result
from ..model.settings import Setting
from ..model.table import SHARE, clock, half_hour_clock
from ..riders.commutes import HOME, WORK
from .contract import Analysis, Subject
from .lines.proposals import MARGIN_SECONDS, Design, propose
from .part import Part
from .places.ends import Ends

CORRIDOR_METRES = Setting(
    "corridor_metres",
    1000,
    "Ends of a corridor (m)",
    "The width of the hexagons within which commuters could share one stop.",
    (250, 16_000),
)
DIRECT_KMH = Setting(
    "direct_kmh", 25.0, "Speed of a direct service (km/h)", "Its average along the road, with its stops.", (1, 300)
)
ORDINARY_KMH = Setting(
    "ordinary_kmh",
    16.0,
    "Speed of today's services (km/h)",
    "For journeys without an exit time. Their last leg, and the direct service, are both taken to run at this speed.",
    (1, 300),
)
DIRECT_HEADWAY = Setting(
    "direct_headway",
    10.0,
    "Headway of a direct service (min)",
    "With a timetable, the wait for a proposed line counts against it.",
    (1, 60),
)
DETOUR = Setting("detour", 1.3, "Road distance over straight line", "How much longer the way by road is.", (1, 3))
TOP_CORRIDORS = Setting(
    "top_corridors", 30, "Corridors to keep", "How many of those with the most to save.", (1, 10_000)
)

# A day's 48 half hours and a spare one, which keeps a corridor's last half hour apart from the next corridor's first.
SLOTS = 49
BLOCK_ROWS = 200_000
# The least mean saving per rider. A smaller one is within the error of the assumed speed.
MIN_SAVED_SECONDS = 120
# A direct service is a finding if it would have this many riders in its hour, and save each so many minutes.
NOTABLE_RIDERS, NOTABLE_MINUTES = 20, 5
# A proposed line is worth running only if its riders save at least as much time as its vehicles spend.
WORTH_MINUTES_PER_VEHICLE_HOUR = 60
# With a timetable, so many times the corridors to keep are tried. They are shortlisted by their recorded saving, which
# leaves out today's wait, so each journey is allowed this much more.
TRIED_FOR_EACH, MOST_TRIED, WAIT_SECONDS = 4, 500, 300


class DirectServices(Analysis):
    """Finds the corridors where a direct service would save commuters the most time.

    Journeys from home to work are summed by the pair of hexagons that they join and the half hour in which they begin.
    With a timetable, those sums only make a shortlist, and a proposed line for each is scored by travel times.
    """

    TITLE = "Direct services"
    TABLES = ("direct_services",)
    NEEDS = ("legs",)

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.ends = Ends.of(self.dataset.stops, CORRIDOR_METRES.of(self.dataset.settings))
        self.totals = Totals("saved_seconds", "direct_seconds", "metres", "transferring", "timed")
        self.usual_ways: list[pd.DataFrame] = []
        network = subject.placer and subject.placer.network
        self.timetable = network if network and network.source == TIMETABLE else None

    def add(self, part: Part) -> None:
        stops, settings, workdays = self.dataset.stops, self.dataset.settings, part.workdays
        corridor, (leaves, reaches) = self.ends.flows(part.commuters), part.ends
        rows = np.flatnonzero((leaves == HOME) & (reaches == WORK) & (corridor[workdays.journeys.card] != UNKNOWN))
        journeys = workdays.journeys.take(rows)

        def placed(stop: Array, anchor: str) -> Array:
            return np.where(stops.group_of(stop) == UNKNOWN, part.commuters[anchor][journeys.card], stop)

        def riding(metres: Array, kmh: Array | float) -> Array:
            return metres * DETOUR.of(settings) / (kmh / 3.6)

        destination = placed(journeys.destination, "work_stop")
        metres = stops.metres(placed(journeys.origin, "home_stop"), destination)
        # Without an exit time, the last leg and the direct service run at one speed. Any saving is then in the part
        # of the journey that was timed, and not in the gap between two assumed speeds.
        timed, ordinary_kmh = journeys.arrive_time != NO_TIME, ORDINARY_KMH.of(settings)
        direct = riding(metres, np.where(timed, DIRECT_KMH.of(settings), ordinary_kmh))
        last_leg = (np.cumsum(part.journeys.legs, dtype=np.int64) - 1)[workdays.rows[rows]]
        last_metres = stops.metres(part.commuter_legs.board_stop[last_leg], destination)
        untimed_arrival = part.commuter_legs.board_time[last_leg] + riding(last_metres, ordinary_kmh)
        arrival = np.where(timed, journeys.arrive_time, untimed_arrival)
        saved = np.nan_to_num(np.round(arrival - journeys.depart_time) - np.round(direct))
        slot = (workdays.second[rows] - settings.day_start_hour * HOUR) // 1800
        sums = (np.round(value).astype(np.int64) for value in (saved, direct, metres, journeys.legs > 1, timed))
        self.totals.add(corridor[journeys.card] * SLOTS + slot, journeys.card, part.commuters["card_key"], *sums)

        favourite = tally(journeys.card, journeys.route_sequence, len(corridor)).commonest()[0]
        usual = np.flatnonzero(journeys.route_sequence == favourite[journeys.card])
        usual = journeys.take(usual[begins_run(journeys.card[usual])])
        way = {"first_route": usual.first_route, "last_route": usual.last_route, "legs": np.minimum(usual.legs, 3)}
        card = {"corridor": corridor[usual.card], "keys": part.commuters["card_key"][usual.card]}
        self.usual_ways.append(pd.DataFrame({**card, **way, "stop": stops.group_of(usual.transfer_stop)}))

    def finish(self, job: Job) -> list[Figures]:
        settings, days, best = self.dataset.settings, self.dataset.working_days, self._best_hours()
        # An hour's figures are blurred by the cards of its busier half hour, which has most of its journeys.
        cells = Cells.of(best)
        journeys = best["hour_rows"].to_numpy()
        ends = self.ends.labels(best["corridor"].to_numpy())
        begins = half_hour_clock(best["hour_slot"].to_numpy(), settings.day_start_hour)
        busiest = half_hour_clock(best["slot"].to_numpy(), settings.day_start_hour)

        def rank(rows: pd.DataFrame) -> pd.Series:
            return (rows["_saved"] * rows["hour_riders"]).round(9).rank(method="first", ascending=False)

        columns = {
            "_saved": mean("", cells, best["hour_saved_seconds"] / 60 / journeys, 1),
            "rank": derived("Rank", rank, 0),
            **ends,
            "distance_km": mean("Mean straight distance", cells, best["hour_metres"] / 1000 / journeys, 1, "km"),
            "hours_saved": derived("Hours saved a day", lambda rows: rows["_saved"] * rows["hour_riders"] / 60, 2),
            "hour_from": trait("Best hour begins", cells, begins),
            "hour_riders": amount("Riders in that hour", cells, journeys / days, 1),
            "busiest_half_hour": trait("Busiest half hour", cells, busiest),
            "_half": amount("", cells, best["rows"].to_numpy() / days, 1),
            "half_hour_riders": derived("Riders in it", lambda rows: np.minimum(rows["_half"], rows["hour_riders"]), 1),
            "minutes_now": derived("Now", lambda rows: rows["minutes_direct"] + rows["_saved"], 1, "min"),
            "minutes_direct": mean("Direct", cells, best["hour_direct_seconds"] / 60 / journeys, 1, "min"),
            "transfer_share": mean("Share who transfer", cells, best["hour_transferring"] / journeys, 2, SHARE, part=1),
            "timed_share": mean("Share with an exit time", cells, best["hour_timed"] / journeys, 2, SHARE, part=1),
            **self._usual_ways(best["corridor"].to_numpy()),
        }

        shapes = self.ends.lines()
        if self.timetable:
            scores, shapes = self._proposed(self.timetable, best, job)
            columns |= scores

        is_timed = bool(self.timetable)
        del self.totals, self.timetable

        def top(rows: pd.DataFrame) -> pd.DataFrame:
            rows = rows[rows["_saved"] >= MIN_SAVED_SECONDS / 60] if is_timed else rows
            return rows.assign(rank=rank(rows)).sort_values("rank")[: TOP_CORRIDORS.of(settings)]

        name, title = "direct_services", say("Where a direct service would save most")
        note = self._note_of_proposals if is_timed else self._note
        return [Figures(name, title, columns, note, listed_by=["hour_riders"], arrange=top, shapes=shapes)]

    def _proposed(self, network: Network, best: pd.DataFrame, job: Job) -> tuple[dict[str, Column], Shapes]:
        """Return the scores of a line for each corridor, and its course. The layer can serve as a scenario's new lines."""
        settings, platforms, plane = self.dataset.settings, network.platforms, self.dataset.stops.plane
        design = Design(DIRECT_KMH.of(settings), DETOUR.of(settings), DIRECT_HEADWAY.of(settings))
        hour_from = best["hour_slot"].to_numpy() * 1800 + settings.day_start_hour * HOUR
        flows = best["corridor"].to_numpy()
        lines = propose(network, self.dataset, self.commuters, self.ends, flows, hour_from, design, job)
        riders, saved = Grouping(lines.corridor, lines.keys, len(best)), lines.before - lines.after
        runs = (clock((hour_from + seconds) / 60) for seconds in (-MARGIN_SECONDS, HOUR + MARGIN_SECONDS))

        def per_vehicle_hour(rows: pd.DataFrame) -> Any:
            return ratio(60 * rows["hours_saved"] * 100 / settings.sample_percent, rows["vehicle_hours"])

        columns = {
            "_saved": riders.mean("", saved, 1),
            "minutes_direct": riders.mean("With the line", lines.after, 1, "min"),
            "quicker_share": riders.mean("Share who gain", (saved * 60 >= MIN_SAVED_SECONDS) * 1.0, 2, SHARE, 1),
            "from_stop": label("From", platforms.name[lines.stations[:, 0]]),
            "to_stop": label("To", platforms.name[lines.stations[:, 1]]),
            "vehicle_hours": label("Vehicle hours", (2 * lines.running_minutes / design.headway_minutes).round(2)),
            "minutes_per_vehicle_hour": derived("Minutes saved for each vehicle hour", per_vehicle_hour, 1),
            "kmh": label("Speed in a straight line", np.full(len(best), round(design.kmh / design.detour, 2)), "km/h"),
            "headway": label("Headway", np.full(len(best), design.headway_minutes), "min"),
            "hours": trait("Runs", Cells.of(best), next(runs) + "-" + next(runs)),
        }
        xy = plane.xy(platforms.lon, platforms.lat)[lines.stations]
        return columns, Shapes("LineString", plane.crs, lambda rows: shapely.linestrings(xy[rows.index]))

    def _best_hours(self) -> pd.DataFrame:
        """Work through whole corridors in blocks, since a large city has millions of half hours."""
        keys = self.totals.keys()[: None if self._has_minutes or self.timetable else 0]
        starts = np.searchsorted(keys, keys[BLOCK_ROWS::BLOCK_ROWS] // SLOTS * SLOTS)
        blocks = (slice(*ends) for ends in pairwise([0, *starts, len(keys)]))
        return self._contenders(pd.concat(self._best_hours_of(self.totals.table(block)) for block in blocks))

    def _best_hours_of(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Return the hour with the most time to save, and its busier half, for each corridor that could be listed."""
        key, sums, hours = cells.index.to_numpy(), list(cells.columns), []
        cells = cells.assign(corridor=key // SLOTS, slot=key % SLOTS)
        for step in (-1, 1):
            other = cells[sums].reindex(cells.index + step, fill_value=0).set_axis(cells.index)
            hour = cells.join((cells[sums] + other).add_prefix("hour_")).assign(hour_slot=cells["slot"] + min(step, 0))
            if self.timetable:
                hour["hour_saved_seconds"] += WAIT_SECONDS * hour["hour_rows"]
            saves = hour["hour_saved_seconds"] >= MIN_SAVED_SECONDS * hour["hour_rows"]
            hours.append(hour[(cells["rows"] >= other["rows"]) & (hour["hour_slot"] >= 0) & saves])
        order = ["corridor", "hour_saved_seconds", "hour_slot"]
        ranked = pd.concat(hours).sort_values(order, ascending=[True, False, False])
        return self._contenders(ranked.drop_duplicates("corridor"))

    def _contenders(self, best: pd.DataFrame) -> pd.DataFrame:
        settings, saved = self.dataset.settings, best["hour_saved_seconds"].to_numpy()
        if self.timetable:
            # Corridors of few cards are shortlisted apart, so that they cannot push out one that may be published.
            ranked = best.sort_values(["hour_saved_seconds", "corridor"], ascending=False)
            tried = min(TRIED_FOR_EACH * TOP_CORRIDORS.of(settings), MOST_TRIED)
            return ranked.groupby(ranked["cards"].to_numpy() >= settings.min_cards).head(tried)
        return best.iloc[contenders(saved, Cells.of(best), TOP_CORRIDORS.of(settings), settings.min_cards)]

    def _usual_ways(self, corridors: Array) -> dict[str, Column]:
        """Return columns for the lines and the transfer stop that are commonest among each corridor's commuters."""
        usual = pd.concat([part[part["corridor"].isin(corridors)] for part in self.usual_ways])

        def commonest(columns: list[str]) -> pd.DataFrame:
            counts = usual.groupby(["corridor", *columns])["keys"].agg(cards="size", keys="sum").reset_index()
            counts = counts.sort_values("cards", ascending=False, kind="stable").drop_duplicates("corridor")
            return counts.set_index("corridor").reindex(corridors)

        way = commonest(["first_route", "last_route", "legs"])
        names = self.dataset.vocabulary("route")
        first, last = (look_up(names, way[end].to_numpy(int), "?") for end in ("first_route", "last_route"))
        routes = np.select(
            [way["legs"] == legs for legs in (1, 2)], [first, first + " → " + last], first + " → … → " + last
        )
        routes[np.maximum(way["first_route"], way["last_route"]) == UNKNOWN] = None
        usual = usual.merge(way[["first_route", "last_route", "legs"]].rename_axis("corridor").reset_index())
        stop = commonest(["stop"])
        stop_names = look_up(self.dataset.stops.group_names, stop["stop"].to_numpy(int), None)
        return {
            "usual_routes": trait("Usual routes", Cells.of(way), routes),
            "transfer_stop": trait("Transfer stop", Cells.of(stop), stop_names),
        }

    @property
    def _has_minutes(self) -> bool:
        return self.dataset.tick < HOUR and self.dataset.times_rides

    def _note(self, rows: pd.DataFrame) -> str:
        settings = self.dataset.settings
        if not self._has_minutes:
            return say("Empty, because rounded times cannot show how long a journey takes.")
        if rows.empty:
            return say(
                "Empty, because no corridor between {kind} has enough commuters in one half hour whose recorded "
                "times a direct service would cut by {min_saved_seconds} minutes each.",
                kind=self.ends.kind,
                min_saved_seconds=MIN_SAVED_SECONDS // 60,
            )
        note = say(
            "Journeys from home to work between {kind}, in each corridor's best hour of an average working day. "
            "A direct service is assumed to run at {direct_kmh:g} km/h along {detour:g} times the straight line. "
            "Journeys that it would slow down count against it.",
            kind=self.ends.kind,
            direct_kmh=DIRECT_KMH.of(settings),
            detour=DETOUR.of(settings),
        )
        facts = self.dataset.facts
        if facts["legs_with_recorded_end"] < 0.9 * facts["legs"] or rows["timed_share"].min() < 0.5:
            note += say(
                " Where no exit is recorded, both today's last leg and the direct service are taken to run at "
                "{ordinary_kmh:g} km/h, so only the time spent on earlier legs and changes can be saved.",
                ordinary_kmh=ORDINARY_KMH.of(settings),
            )
        return note

    def _note_of_proposals(self, rows: pd.DataFrame) -> str:
        settings = self.dataset.settings
        line = say(
            "runs without a stop every {direct_headway:g} minutes, at {direct_kmh:g} km/h along {detour:g} times "
            "the straight line",
            direct_headway=DIRECT_HEADWAY.of(settings),
            direct_kmh=DIRECT_KMH.of(settings),
            detour=DETOUR.of(settings),
        )
        if rows.empty:
            return say(
                "Empty, because no corridor between {kind} has enough commuters whom a line would save "
                "{min_saved_seconds} minutes each, if it {line}.",
                kind=self.ends.kind,
                min_saved_seconds=MIN_SAVED_SECONDS // 60,
                line=line,
            )
        return say(
            "The way to work between {kind}, in each corridor's best hour. Each proposed line {line}. Its "
            "commuters are timed on the timetable with it and without, waits and walks included. Vehicle hours "
            "are for that hour, with the run back.",
            kind=self.ends.kind,
            line=line,
        )

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table = result.tables["direct_services"]
        bands, unit = flow_bands(values_of(table.rows, "hours_saved"), SEGMENTS[1]), say("passenger hours saved a day")
        labels = end_labels(table.rows, 8)
        return [theme_of(table, table.name, say("Direct services"), "hours_saved", unit, bands, labels=labels)]

    @staticmethod
    def findings(result: Result) -> list[str]:
        if "minutes_per_vehicle_hour" not in result.tables["direct_services"].rows:
            return _best_corridor(result)
        none = say(
            "No corridor is worth a direct service: none of those tried would have {riders} riders in its best hour and "
            "save them as much time as its vehicles would spend.",
            riders=NOTABLE_RIDERS,
        )
        return _best_corridor(result) or [none]

    @staticmethod
    def leads(result: Result) -> list[str]:
        return _best_corridor(result)


def _best_corridor(result: Result) -> list[str]:
    rows = result.tables["direct_services"].rows.eval("saved = minutes_now - minutes_direct")
    rows = rows[rows["hour_riders"] >= NOTABLE_RIDERS]
    if "minutes_per_vehicle_hour" in rows:
        return [
            say(
                "A direct service from {start} to {end} would save about {saved:.0f} minutes, net of the wait, for each "
                "of {riders:,.0f} riders in the hour from {hour}.",
                start=tidy(row.from_stop),
                end=tidy(row.to_stop),
                saved=row.saved,
                riders=row.hour_riders,
                hour=row.hour_from,
            )
            for row in rows[rows["minutes_per_vehicle_hour"] >= WORTH_MINUTES_PER_VEHICLE_HOUR][:1].itertuples()
        ]
    return [
        say(
            "A direct service from near {start} to near {end} could save about {saved:.0f} minutes for each of "
            "{riders:,.0f} riders in the hour from {hour}, if it ran at the speed assumed.",
            start=tidy(row.home_name),
            end=tidy(row.work_name),
            saved=row.saved,
            riders=row.hour_riders,
            hour=row.hour_from,
        )
        for row in rows[rows["saved"] >= NOTABLE_MINUTES][:1].itertuples()
    ]


ANALYSIS = DirectServices
