"""All riders' journeys between zones: by period, mode and purpose, and on weekend days."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import shapely

from ..base.arrays import UNKNOWN, Array, run_lengths
from ..base.job import Job
from ..base.messages import say
from ..base.totals import Totals
from ..model.bands import flow_bands, ramp_bands, values_of
from ..model.calendar import WEEKEND, service_day
from ..model.colours import DENSITY, SEGMENTS
from ..model.figures import Cells, Column, Figures, Shapes, amount, citywide, contenders, derived, label, words
from ..model.maps import Theme, end_labels, theme_of
from ..model.periods import WHOLE_DAY, Periods
from ..model.result import Result
from ..model.zones import OUTSIDE, zone_labels, zone_shapes, zones_of_stops
from ..riders.commutes import HOME, WORK
from ..riders.exits import is_doubtful
from .contract import Analysis, Kept, Subject
from .journeys.pairs import Flows, PairSums, whole_of
from .part import Part
from .places.zoning import journey_zones

MATRIX, BY_MODE, BY_PURPOSE, AT_WEEKENDS = (
    f"journey_matrix{name}" for name in ("", "_by_mode", "_by_purpose", "_weekend")
)
TITLES = {
    MATRIX: say("Journeys between zones by period"),
    BY_MODE: say("Journeys between zones by mode"),
    BY_PURPOSE: say("Journeys between zones by purpose"),
    AT_WEEKENDS: say("Journeys between zones at weekends"),
}
PURPOSES = ("not_commuters", "home_to_work", "work_to_home", "other")
# `analyse` splits the matrix by period, and in the other ways, only if that may take no more than so many rows.
MOST_PERIOD_ROWS, MOST_FURTHER_ROWS = 6_000_000, 1_500_000
TOP_FLOWS, MOSTLY_UNKNOWN = 100, 0.5
# A weekend day with under this share of the busiest one's boardings is the edge of the export.
WHOLE_WEEKEND_DAY = 0.3


class Facts(TypedDict):
    journey_matrix: dict[str, Any]


class JourneyMatrix(Analysis):
    TITLE = "All riders' journeys"
    TABLES = ("journey_zones", "journey_flows", MATRIX, BY_MODE, BY_PURPOSE, AT_WEEKENDS)
    OF_COMMUTERS = False
    NEEDS = ("legs", "given_zones")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        dataset = self.dataset
        self.zones, self.periods = journey_zones(subject.zones, dataset), Periods.of(dataset.settings)
        self.zone_of_stop = np.where(
            np.append(dataset.stops.is_placed, False), zones_of_stops(self.zones, dataset.stops), UNKNOWN
        )
        days = [day for day in dataset.facts.get("days", []) if day["status"] == WEEKEND]
        days = [day for day in days if day["boardings"] >= WHOLE_WEEKEND_DAY * max(own["boardings"] for own in days)]
        self.weekend = np.array([day["date"] for day in days], "datetime64[D]").astype(int)
        self.kinds: dict[str, Sequence[str]] = {
            MATRIX: self.periods.names,
            BY_MODE: [*dataset.modes, "several", "unknown"] if dataset.modes else [],
            BY_PURPOSE: PURPOSES if dataset.has_commuters else [],
            AT_WEEKENDS: [WHOLE_DAY] if days else [],
        }
        rows = min(len(self.periods.names) * len(self.zones) ** 2, dataset.verdicts["working_day_journeys"] / 3)
        fitting = [name for name in self.kinds if rows <= (MOST_PERIOD_ROWS if name == MATRIX else MOST_FURTHER_ROWS)]
        self.too_long = (
            [] if subject.wanted else [name for name, own in self.kinds.items() if own and name not in fitting]
        )
        size, is_weighted = len(self.zones) + 1, subject.expansion is not None
        self.sums = {name: PairSums(size, is_weighted) for name in subject.wanted or fitting if self.kinds.get(name)}
        self.day, self.ends, self.from_nowhere = PairSums(size, is_weighted), (Totals(), Totals()), Totals()

    def add(self, part: Part) -> None:
        legs, first = part.legs, np.flatnonzero(~part.continues)
        last = first + run_lengths(first, len(legs)) - 1
        card, time, keys = legs.card.take(first), legs.board_time.take(first), part.of_legs_cards(part.keys, 0)
        end = np.where(is_doubtful(legs, self.dataset), UNKNOWN, legs.alight_stop).take(last)
        purpose = self._purposes(part, first, end)
        origin, destination = self.zone_of_stop.take(legs.board_stop.take(first)), self.zone_of_stop.take(end)
        weight = part.weights.take(first) if part.expansion else card
        day, working = service_day(time, self.dataset.settings), part.working.take(first)
        self.from_nowhere.count(np.zeros(np.sum(working & (origin == UNKNOWN)), np.int8))

        def add(sums: PairSums, rows: Array, kind: Array | int) -> None:
            sums.add(kind, origin.take(rows), destination.take(rows), card.take(rows), keys, weight.take(rows))

        rows = np.flatnonzero(working & (origin != UNKNOWN))
        add(self.day, rows, 0)
        for totals, zone in zip(self.ends, (origin, destination), strict=True):
            own = rows[zone.take(rows) != UNKNOWN]
            totals.add_by_group(zone.take(own), card.take(own), keys, np.zeros(len(keys), np.int8), 1)
        if sums := self.sums.get(MATRIX):
            add(sums, rows, self.periods.of_half_hour.take(self.periods.half_hour(time.take(rows))))
        if sums := self.sums.get(BY_MODE):
            least, most = (own.reduceat(legs.mode, first) for own in (np.minimum, np.maximum))
            modes = len(self.dataset.modes)
            add(sums, rows, np.select([least == UNKNOWN, least == most], [modes + 1, least], modes).take(rows))
        if sums := self.sums.get(BY_PURPOSE):
            add(sums, rows, purpose.take(rows))
        if sums := self.sums.get(AT_WEEKENDS):
            add(sums, np.flatnonzero(np.isin(day, self.weekend) & (origin != UNKNOWN)), 0)

    def kept(self) -> Kept:
        sums = [own for pairs in (self.day, *self.sums.values()) for own in pairs.sums]
        return Kept([*sums, *self.ends, self.from_nowhere], [self.zone_of_stop, len(self.zones)])

    def _purposes(self, part: Part, first: Array, end: Array) -> Array:
        """Return each journey's purpose. A commuter's unknown `end` is filled in where their routine shows it."""
        purpose = np.zeros(len(first), np.int8)
        if not len(part.commuters["card_key"]):
            return purpose
        commutes = part.of_legs_cards(part.cards["commuter"] == 1, False)
        rows = np.flatnonzero(commutes.take(part.legs.card.take(first)))[part.workdays.rows]
        (leaves, reaches), card = part.ends, part.workdays.journeys.card
        purpose[rows] = np.select(
            [(leaves == HOME) & (reaches == WORK), (leaves == WORK) & (reaches == HOME)], [1, 2], 3
        )
        for place, column in ((HOME, "home_stop"), (WORK, "work_stop")):
            shown = (reaches == place) & (self.zone_of_stop.take(end.take(rows)) == UNKNOWN)
            end[rows[shown]] = part.commuters[column][card[shown]]
        return purpose

    def finish(self, job: Job) -> list[Figures]:
        size, seen = self.day.zones, self.day.known()
        flows = {name: sums.shared_out(seen) for name, sums in self.sums.items()}
        day = whole_of(flows[MATRIX], seen, size) if MATRIX in flows else self.day.shared_out(seen)
        # The whole day is kind 0 of the matrix, and the periods follow it.
        flows[MATRIX] = Flows.joined(
            [day, *([replace(own, key=own.key + size**2)] if (own := flows.get(MATRIX)) else [])]
        )
        self.kinds[MATRIX] = [WHOLE_DAY, *self.periods.names]
        days = self.dataset.working_days
        totals = {
            "from_known_places": day.journeys.sum() / days,
            "from_unknown_places": self.from_nowhere.column("rows").sum() / days,
            "with_unknown_destination": max(day.journeys.sum() - seen.journeys.sum(), 0) / days,
        }
        if (unknown := totals["with_unknown_destination"] / max(totals["from_known_places"], 1e-9)) > MOSTLY_UNKNOWN:
            job.note(
                "The destination of {unknown:.0%} of journeys is unknown, so the journey matrix and the loads rest on the "
                "few others, which may be the shorter ones. Whole days, or exits, would show more.",
                unknown=unknown,
            )
        about = Figures("_journeys", "", {name: citywide("", [value]) for name, value in totals.items()}, always=True)
        return [self._zones(day), self._busiest(day), *(self._matrix(name, own) for name, own in flows.items()), about]

    def _journeys(
        self, title: str, name: str, cells: Cells, journeys: Array, weighted: Array, days: int = 0
    ) -> dict[str, Column]:
        days = days or self.dataset.working_days
        own = amount(title, cells, journeys / days, 6)
        everyone = (
            {f"all_{name}": own.scaled_to(say("{title}, by all riders", title=title), weighted / days)}
            if self.subject.expansion
            else {}
        )
        return {name: own, **everyone}

    def _matrix(self, name: str, flows: Flows) -> Figures:
        ids, size = np.append(self.zones.ids, OUTSIDE), self.day.zones
        kind, origin, destination = (
            own.astype(np.int32) for own in np.unravel_index(flows.key, (len(self.kinds[name]), size, size))
        )
        days, when = (
            (len(self.weekend), say("an average weekend day")) if name == AT_WEEKENDS else (0, self.dataset.average_day)
        )
        by = {BY_MODE: "mode", BY_PURPOSE: "purpose"}.get(name, "period")
        columns = {
            "origin_zone": label("Origin zone", words(ids, origin)),
            "destination_zone": label("Destination zone", words(ids, destination)),
            by: label(
                {"mode": say("Mode"), "purpose": say("Purpose"), "period": say("Period")}[by],
                words(self.kinds[name], kind),
            ),
            **self._journeys(say("Journeys"), "journeys", flows.cells, flows.journeys, flows.weighted, days),
        }
        remark = (
            say(" The periods are {periods}, by when a journey begins.", periods=self.periods.in_words)
            if name == MATRIX and MATRIX in self.sums
            else ""
        )
        if name == MATRIX and self.too_long:
            lacking = [say("the periods") if own == MATRIX else own for own in self.too_long]
            remark += say(
                ' With so many zones and journeys, only the algorithm "Journey matrix" makes {lacking}.',
                lacking=lacking,
            )
        total = flows.journeys[kind == 0 if name == MATRIX else slice(None)].sum() / (days or self.dataset.working_days)

        def note(rows: pd.DataFrame) -> str:
            shown = rows["journeys"][rows[by] == WHOLE_DAY if name == MATRIX else slice(None)].sum()
            return say(
                "On {when}, with the journeys of unknown destination shared out. Shows {share:.0%} of the {total:,.0f} "
                "from known places.{remark}",
                when=when,
                share=min(shown / max(total, 1e-9), 1),
                total=total,
                remark=remark,
            )

        title = TITLES[name]
        matrix = ("origin_zone", "destination_zone", "journeys") if by == "period" else ()
        return Figures(name, title, columns, note, listed_by=["journeys"], matrix=matrix, is_long=True)

    def _zones(self, day: Flows) -> Figures:
        zones, columns = self.zones, dict[str, Column]()
        ends = zip(
            ("origins", "destinations"),
            (say("Journeys that begin here"), say("Journeys that end here")),
            np.divmod(day.key, self.day.zones),
            self.ends,
            strict=True,
        )
        for name, title, zone, totals in ends:
            sums = (np.bincount(zone, own, len(zones) + 1)[:-1] for own in (day.journeys, day.weighted))
            columns |= self._journeys(
                title, name, Cells.of(totals.table().reindex(range(len(zones)), fill_value=0)), next(sums), next(sums)
            )
        columns = zone_labels(zones) | columns | {"_area": label("", zones.square_km)}
        columns["origins_km2"] = derived("Beginning per km²", lambda rows: rows["origins"] / rows["_area"], 3)
        columns["destinations_km2"] = derived("Ending per km²", lambda rows: rows["destinations"] / rows["_area"], 3)
        note = say("On {average_day}, in {kind}.", average_day=self.dataset.average_day, kind=zones.kind)
        return Figures(
            "journey_zones",
            "Journeys by zone",
            columns,
            note,
            zones.public,
            ["origins", "destinations"],
            shapes=zone_shapes(zones),
        )

    def _busiest(self, day: Flows) -> Figures:
        zones, size = self.zones, self.day.zones
        origin, destination = np.divmod(day.key, size)
        day = day.take((origin != destination) & (np.maximum(origin, destination) < len(zones)))
        day = day.take(contenders(day.journeys, day.cells, TOP_FLOWS, self.dataset.settings.min_cards))
        # Noise moves a flow by two fifths at most, so one under half of the least of the top cannot be among them.
        shown = day.journeys[day.cards >= self.dataset.settings.min_cards + 2]
        day = day.take(day.journeys >= (np.sort(shown)[-TOP_FLOWS] * 0.4 if len(shown) >= TOP_FLOWS else 0))
        origin, destination = np.divmod(day.key, size)
        centres = shapely.get_coordinates(shapely.point_on_surface(zones.geometry))
        columns = {
            "rank": derived("Rank", lambda rows: rows["journeys"].rank(method="first", ascending=False), 0),
            "origin_name": label("From", zones.names[origin]),
            "destination_name": label("To", zones.names[destination]),
            **self._journeys(say("Journeys"), "journeys", day.cells, day.journeys, day.weighted),
        }
        return Figures(
            "journey_flows",
            "Busiest flows of all riders",
            columns,
            say(
                "The busiest flows between {kind}, on {average_day}. Journeys within one are not drawn.",
                kind=zones.kind,
                average_day=self.dataset.average_day,
            ),
            listed_by=["journeys"],
            arrange=lambda rows: rows.sort_values("rank")[:TOP_FLOWS],
            shapes=Shapes(
                "LineString",
                zones.plane.crs,
                lambda rows: shapely.linestrings(
                    np.stack([centres[end[rows.index]] for end in (origin, destination)], axis=1)
                ),
            ),
        )

    @staticmethod
    def facts(result: Result) -> Facts:
        return {
            "journey_matrix": {
                str(name): round(float(value), 2) for name, value in result.tables["_journeys"].rows.iloc[0].items()
            }
        }

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        zones, flows = result.tables["journey_zones"], result.tables["journey_flows"]
        density = np.append(values_of(zones.rows, "origins_km2"), values_of(zones.rows, "destinations_km2"))
        bands = ramp_bands(density[density > 0], DENSITY, (0.2, 0.45, 0.7, 0.87, 0.96))

        def of_zones(name: str, title: str) -> Theme:
            theme = theme_of(zones, name, title, f"{name}_km2", say("journeys a day per km²"), bands, empty=[name])
            return replace(theme, missing=result.missing)

        widths = flow_bands(values_of(flows.rows, "journeys"), SEGMENTS[0])
        labels = end_labels(flows.rows, 8, ("origin_name", "destination_name"))
        busiest = theme_of(flows, flows.name, flows.title, "journeys", say("journeys a day"), widths, labels=labels)
        return [
            of_zones("origins", say("Where journeys begin")),
            of_zones("destinations", say("Where journeys end")),
            busiest,
        ]


ANALYSIS = JourneyMatrix
