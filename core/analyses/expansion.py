"""How the cards' boardings were scaled up to the agency's counts."""

from typing import TypedDict, cast

import numpy as np

from ..base.job import Job
from ..base.messages import say
from ..base.totals import Totals
from ..model.figures import WEIGHT_PARTS, Cells, Figures, amount, citywide, derived, label, ratio
from ..model.result import Result
from ..riders.expansion import Expansion, days_recorded
from .contract import Analysis, Subject
from .part import Part

KINDS = {"route": say("line"), "stop": say("stop"), "mode": say("mode")}


class Facts(TypedDict):
    expansion: dict[str, float]


class Factors(Analysis):
    TITLE = "From cards to all riders"
    IN_APPENDIX = True
    TABLES = ("expansion",)
    OF_COMMUTERS = False
    NEEDS = ("legs", "expansion")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.expansion, self.totals = cast(Expansion, subject.expansion), Totals("weight")

    def add(self, part: Part) -> None:
        legs = part.legs.take(part.working)
        self.totals.add(
            self.expansion.stratum(legs), legs.card, part.of_legs_cards(part.keys, 0), part.weights[part.working]
        )

    def finish(self, job: Job) -> list[Figures]:
        strata, days = self.expansion.strata, self.dataset.working_days
        totals = self.totals.table().reindex(range(len(strata) + 1), fill_value=0)
        own_days = np.append(days_recorded(strata, self.dataset), days)
        cards = amount("Boardings with a card", Cells.of(totals), totals["rows"].to_numpy() / own_days, 2)
        columns = {
            "kind": label("Count of a", [*map(KINDS.get, strata["kind"]), ""]),
            "name": label("Name", [*strata["name"], say("Without a count")]),
            "count": label("Counted boardings", np.append(strata["boardings"].to_numpy(float), np.nan)),
            "boardings": cards,
            "all_boardings": cards.scaled_to(
                say("All boardings"), totals["weight"].to_numpy() / WEIGHT_PARTS / own_days
            ),
            "factor": derived("Factor", lambda rows: ratio(rows["all_boardings"], rows["boardings"]), 3),
        }
        note = say(
            "On {average_day}. A journey with a change has one weight, so a factor is the mean of a line's.",
            average_day=self.dataset.average_day,
        )
        whole = {
            "boardings": totals["rows"].sum() / days,
            "all_boardings": totals["weight"].sum() / WEIGHT_PARTS / days,
        }
        return [
            Figures(
                "expansion",
                "Factors from cards to all riders",
                columns,
                note,
                listed_by=["boardings"],
                arrange=lambda rows: rows.sort_values("factor", ascending=False, kind="stable"),
            ),
            Figures("_expanded", "", {name: citywide("", [value]) for name, value in whole.items()}, always=True),
        ]

    @staticmethod
    def facts(result: Result) -> Facts:
        return {
            "expansion": {
                str(name): round(float(value), 1) for name, value in result.tables["_expanded"].rows.iloc[0].items()
            }
        }

    @staticmethod
    def findings(result: Result) -> list[str]:
        facts = cast(Facts, result.summary)["expansion"]
        return [
            say(
                "The cards' {boardings:,.0f} boardings a day stand for {all_boardings:,.0f} by all riders.",
                boardings=facts["boardings"],
                all_boardings=facts["all_boardings"],
            )
        ]


ANALYSIS = Factors
