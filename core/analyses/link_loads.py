"""How many riders are aboard each link of each line, who they are, and where and when a line is fullest."""

from dataclasses import replace
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN, Array
from ..base.job import Job
from ..base.messages import paragraph, say
from ..model.figures import WEIGHT_PARTS, Figures
from ..model.names import tidy
from ..model.network import LAYER
from ..model.periods import Periods
from ..model.result import Result
from ..network.loads import Loads
from ..network.placing import Placer, Requests
from ..network.sharing import Sharing
from .contract import Analysis, Kept, Subject
from .lines.coverage import Coverage
from .lines.loadtables import LoadTables
from .part import Part

# Unknown exits are shared out as those of some known legs are: at least and at most so many, and else this many for each.
FEWEST_KNOWN, MOST_KNOWN, KNOWN_FOR_EACH = 1_500_000, 12_000_000, 1
# With fewer riders than this in a vehicle, nobody would ask whether it is crowded.
FEW_ABOARD = 15


class Facts(TypedDict):
    network: dict[str, Any]


class LinkLoads(Analysis):
    TITLE = "Lines and their loads"
    TABLES = ("line_loads", "load_profiles", "link_loads", "link_half_hours", "off_network")
    OF_COMMUTERS = False
    PLACES_LEGS = True
    NEEDS = ("legs", "placer")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.placer, self.periods = cast(Placer, subject.placer), Periods.of(self.dataset.settings)
        groups, facts = 1 + max(len(subject.segments), 1), self.dataset.facts
        self.loads, self.sharing = (
            Loads(self.placer.network, self.periods, groups),
            Sharing(self.placer, self.periods, groups),
        )
        self.weighted = Loads(self.placer.network, self.periods, 1) if subject.expansion else None
        self.coverage = Coverage(self.placer)
        wanted = np.clip(KNOWN_FOR_EACH * (facts["legs"] - facts["legs_with_recorded_end"]), FEWEST_KNOWN, MOST_KNOWN)
        self.every = max(facts["legs"] // int(wanted), 1)

    def add(self, part: Part) -> None:
        commutes = part.cards["commuter"] == 1
        group = part.of_legs_cards(
            np.where(commutes, np.maximum(part.cards.get("segment", 1), 1), 0).astype(np.int8), 0
        )
        keys = part.of_legs_cards(part.keys, 0)
        is_sampled = keys % self.every == 0
        for placed in part.placed:
            rows, legs, requests, stretches = placed
            weights = part.weights[rows]
            if self.weighted:
                self.weighted.add_shares(stretches, np.zeros(len(legs), np.int8), weights / WEIGHT_PARTS)
            self.loads.add(stretches, legs.card, group, keys)
            is_placed = np.zeros(len(legs), bool)
            is_placed[stretches.leg] = True
            self.sharing.add_known(requests.take(is_placed & is_sampled.take(legs.card)))
            rest = np.flatnonzero(~is_placed)
            is_served = self._can_share(requests.take(rest))
            self.sharing.add_unknown(
                requests.take(rest[is_served]), group[legs.card[rest[is_served]]], weights[rest[is_served]]
            )
            self.coverage.add(placed, is_placed, rest[is_served], rest[~is_served], keys)

    def kept(self) -> Kept:
        weighted = self.weighted.sums if self.weighted else []
        return Kept(
            [*self.loads.sums, *weighted, *self.sharing.sums, *self.coverage.sums],
            [self.commuters.columns.get("segment")],
        )

    def _can_share(self, requests: Requests) -> Array:
        """A layer often lacks a line's branches. A leg to one of those is left out, as the leg back from it is."""
        if self.placer.network.source != LAYER:
            return self.placer.serves(requests)
        ends_on_line = self.placer.serves(replace(requests, origin=requests.destination))
        return self.placer.serves(requests) & (
            ends_on_line | (self.dataset.stops.group_of(requests.destination) == UNKNOWN)
        )

    def finish(self, job: Job) -> list[Figures]:
        with job.stage(None, 0):
            lost = self.sharing.add_to(self.loads, self.weighted, job)
        del self.sharing
        self.loads.close()
        job.release_memory()
        tables = LoadTables(
            self.loads, self.weighted, self.placer, self.periods, self.subject.segments, self.coverage.knows_vehicles()
        )
        return [*tables.all(self.dataset.has_commuters), *self.coverage.finish(lost, job)]

    @staticmethod
    def facts(result: Result) -> Facts:
        about = result.tables["_network"].rows.to_dict("records")[0]
        return {"network": {name: value.item() if hasattr(value, "item") else value for name, value in about.items()}}

    @staticmethod
    def findings(result: Result) -> list[str]:
        for line in result.tables["line_loads"].rows.dropna(subset=["rank", "busiest_from"])[:1].itertuples():
            start, end = tidy(line.busiest_from), tidy(line.busiest_to)
            # Neighbouring stops are often named after their one street.
            stretch = (
                say("at {stop}", stop=start) if start == end else say("from {start} to {end}", start=start, end=end)
            )
            where = {"line": line.line, "stretch": stretch, "hour": line.busiest_hour}
            if pd.isna(line.riders_per_vehicle):
                return [
                    say(
                        "The busiest stretch is on line {line}, {stretch}. About {riders:,.0f} riders pass "
                        "there in the hour from {hour}.",
                        riders=getattr(line, "all_hour_riders", line.hour_riders),
                        **where,
                    )
                ]
            is_scaled = hasattr(line, "all_riders_per_vehicle")
            return [
                say(
                    "Line {line} is the fullest, {stretch}. In the hour from {hour}, each vehicle there carries about "
                    "{riders:rough} {who}.",
                    riders=line.all_riders_per_vehicle if is_scaled else line.riders_per_vehicle,
                    who=say("riders") if is_scaled else say("riders who pay by card"),
                    **where,
                )
            ]
        return []

    @staticmethod
    def leads(result: Result) -> list[str]:
        lines = result.tables["line_loads"].rows
        is_roomy = lines.get("all_riders_per_vehicle", lines["riders_per_vehicle"]).max() < FEW_ABOARD
        question = not is_roomy and say("Is there room enough on board?")
        return [paragraph(own, question) for own in LinkLoads.findings(result)]


ANALYSIS = LinkLoads
