"""The busiest flows from home to work, for everyone and for each segment (the paper's Figure 4)."""

from dataclasses import replace
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from ..base.arrays import UNKNOWN
from ..base.hexagons import SIZES
from ..base.job import Job
from ..base.messages import say
from ..model.bands import flow_bands, values_of
from ..model.colours import segment_colour
from ..model.figures import Figures, Grouping, count, derived, label
from ..model.maps import Theme, end_labels, theme_of
from ..model.names import tidy
from ..model.result import Result
from ..model.settings import Setting
from ..model.stops import Stops
from ..riders.commuters import Commuters, with_everyone
from .contract import Analysis
from .places.ends import Ends

TOP_ROUTES = Setting(
    "top_routes", 100, "Routes to keep", "How many of the busiest, for everyone and for each segment.", (1, 100_000)
)
COMMUTERS_SHOWN = 0.5
# A flow with a smaller share of the commuters is not worth a sentence.
NOTABLE_SHARE = 0.02


class Facts(TypedDict):
    routes: dict[str, Any]


class Flows(Analysis):
    TITLE = "From home to work"
    TABLES = ("routes",)

    def finish(self, job: Job) -> list[Figures]:
        settings, names = self.dataset.settings, np.array([say("Everyone"), *self.subject.segments], object)
        ends, top = choose_ends(self.commuters, self.dataset.stops, settings.min_cards), TOP_ROUTES.of(settings)
        commuters, own_segment = with_everyone(self.commuters, len(names) > 1)
        flow = ends.flows(commuters)
        segment_flow = np.where(flow == UNKNOWN, UNKNOWN, flow * len(names) + own_segment)
        keys, by_flow = Grouping.by(segment_flow, commuters["card_key"])
        flow, segment = np.divmod(keys, len(names))

        def rank(rows: pd.DataFrame) -> pd.Series:
            return rows.groupby("segment")["commuters"].rank("first", ascending=False)

        def busiest(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[rows["rank"] <= top].sort_values(["segment", "rank"])

        def note(rows: pd.DataFrame) -> str:
            return _note(ends.kind, 0, rows["commuters"][rows["segment"] == 0].sum(), len(self.commuters))

        columns = {
            "segment": label("Segment", segment),
            "rank": derived("Rank", rank, 0),
            "commuters": count("Commuters", by_flow.cells()),
            "distance_km": by_flow.mean("Mean straight distance", commuters["commute_km"], 1, "km"),
            **ends.labels(flow),
            "segment_name": label("Segment name", names[segment]),
        }
        title = say("Busiest flows from home to work")
        routes = Figures("routes", title, columns, note, listed_by=["commuters"], arrange=busiest, shapes=ends.lines())
        sizes = Grouping(own_segment, commuters["card_key"], len(names)).cells()
        about = {
            "commuters": count("", sizes),
            "ends": label("", [ends.kind] * len(names)),
            "metres": label("", [ends.metres] * len(names)),
        }
        return [routes, Figures("_flow_totals", "", about, always=True)]

    @staticmethod
    def facts(result: Result) -> Facts:
        totals, rows = result.tables["_flow_totals"].rows, result.tables["routes"].rows
        shown = np.bincount(rows["segment"].to_numpy(int), rows["commuters"].to_numpy(int), len(totals))
        shares = np.minimum(shown / totals["commuters"].fillna(0).clip(lower=1).to_numpy(float), 1)
        return {
            "routes": {
                "ends": totals["ends"][0],
                "ends_metres": int(totals["metres"][0]),
                "commuters_shown": shown.astype(int).tolist(),
                "share_shown": shares.round(4).tolist(),
            }
        }

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        routes, facts, themes = result.tables["routes"], cast(Facts, result.summary)["routes"], []
        rows = routes.rows
        for segment, name in enumerate([say("everyone"), *result.summary.get("segment_names", [])]):
            # All segments share one scale of widths, so that their maps can be compared.
            own, alike = rows[rows["segment"] == segment], rows[(rows["segment"] > 0) == (segment > 0)]
            bands = flow_bands(values_of(alike, "commuters"), segment_colour(segment)) if len(own) else []
            shown = facts["commuters_shown"][segment]
            title = say("Busiest flows: {name}", name=f"{segment} · " + name if segment else name)
            note = _note(facts["ends"], segment, shown, shown / max(facts["share_shown"][segment], 1e-9))
            theme = theme_of(routes, f"routes_{segment}", title, "commuters", "commuters", bands, note=note)
            themes.append(replace(theme, segment=segment, labels=end_labels(own, 4 if segment else 11)))
        return themes

    @staticmethod
    def findings(result: Result) -> list[str]:
        top = result.tables["routes"].rows.query("segment == 0 and rank == 1")
        return [
            say(
                "The busiest flow from home to work runs from near {home} to near {work}, with about {commuters:,} commuters.",
                home=tidy(flow.home_name),
                work=tidy(flow.work_name),
                commuters=flow.commuters,
            )
            for flow in top[top["commuters"] >= NOTABLE_SHARE * result.summary["commuters"]].itertuples()
        ]


def choose_ends(commuters: Commuters, stops: Stops, min_cards: int) -> Ends:
    """Return the finest stop groups or hexagons that put half of all commuters on flows of `min_cards` or more.

    If no size does, return the one that puts the most commuters on such flows.
    """
    most = -1
    for ends in (Ends.of(stops, metres) for metres in (0, *SIZES)):
        flow = ends.flows(commuters)
        cards = np.unique(flow[flow != UNKNOWN], return_counts=True)[1]
        shown = int(cards[cards >= min_cards].sum())
        if shown > most:
            most, best = shown, ends
        if shown >= COMMUTERS_SHOWN * len(commuters):
            break
    return best


def _note(ends: str, segment: int, shown: float, commuters: float) -> str:
    whose = say("the segment's commuters") if segment else say("all commuters")
    if not shown:
        return say("Empty, because no flow between {ends} has enough of {whose} to show.", ends=ends, whose=whose)
    return say(
        "From home to work, between {ends}. Shows {share:.0%} of {whose} ({shown:,.0f}); the rest are in quieter "
        "flows, live and work in one place, or have an unknown end.",
        ends=ends,
        share=min(shown / commuters, 1),
        whose=whose,
        shown=shown,
    )


ANALYSIS = Flows
