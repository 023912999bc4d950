"""How a comparison is shown: its facts, maps and findings."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from ...model.bands import diverging_bands, values_of
from ...model.colours import BALANCE
from ...model.maps import Band, Theme, end_labels, theme_of
from ...model.result import Result
from ..contract import Analysis, whole
from .cardchanges import CHANGES
from .totals import ComparisonFacts


class Comparison(Analysis):
    """The facts, maps and findings of a comparison.

    It is not in `ANALYSES`, because it needs two results and not one `Subject`. `compare_periods` makes its figures.
    """

    TITLE = "Two periods compared"
    TABLES = ("totals", "changes", "segment_change", "zone_change", "route_change")

    @staticmethod
    def facts(result: Result) -> ComparisonFacts:
        if "changes" not in result.tables:
            return {}
        rows = result.tables["changes"].rows
        changes, noise = (dict(zip(CHANGES, map(whole, rows[name]), strict=True)) for name in ("commuters", "noise"))
        return {"changes": changes, "noise": noise}

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        zones, routes = result.tables["zone_change"], result.tables["route_change"]
        changes = np.append(*(values_of(zones.rows, f"{name}_change") for name in ("residents", "workers")))
        by_zone, by_route = (
            diverging_bands(own, "Fewer", "More") if len(own) else []
            for own in (changes, values_of(routes.rows, "commuters_change"))
        )

        def zone_map(name: str, title: str) -> Theme:
            field, empty = f"{name}_change", [f"{name}_before", f"{name}_after"]
            return theme_of(zones, field, title, field, "commuters", by_zone, missing=result.missing, empty=empty)

        flows, labels = list(map(_as_flow, by_route)), end_labels(routes.rows, 8)
        return [
            zone_map("residents", "Change in commuters' homes"),
            zone_map("workers", "Change in commuters' workplaces"),
            theme_of(routes, routes.name, routes.title, "commuters_change", "commuters", flows, labels=labels),
        ]

    @staticmethod
    def findings(result: Result) -> list[str]:
        facts = cast(ComparisonFacts, result.summary)
        sentences = [*_coverage(facts), _change_in_commuters(facts["like_for_like"])]
        if facts["ids_reissued"]:
            return [*sentences, "Card ids were issued anew between the periods, so only totals are compared."]
        counts, noise = (
            {name: "few or none" if cards is None else f"{cards:,}" for name, cards in own.items()}
            for own in (facts["changes"], facts["noise"])
        )
        return [
            *sentences,
            f"Of the commuters, {counts['stayed']} commuted in both periods, {counts['stopped_riding']} stopped riding and "
            f"{counts['fell_under']} now ride too seldom to count. Among the later ones, {counts['began_riding']} are new "
            f"cards and {counts['rose_over']} rode less before.",
            f"Of those in both, {counts['moved_home']} moved home and {counts['moved_work']} moved workplace. Noise alone "
            f"gives {noise['moved_home']} and {noise['moved_work']} among {noise['stayed']}.",
        ]


def _coverage(facts: ComparisonFacts) -> list[str]:
    sentences = []
    for only, period in ((facts["only_before"], "earlier"), (facts["only_after"], "later")):
        if only["share"]:
            what = " and ".join(f"{only[kind]:,} of its {kind}" for kind in ("lines", "stops") if only[kind])
            sentences.append(
                f"The records do not cover the same network: the {period} period alone has {what}, with "
                f"{only['share']:.0%} of its boardings. They opened, closed or are missing from an export, so their "
                "usual riders are left out of the comparison."
            )
    if facts["other_shares_of_cards"]:
        sentences.append(
            "One period has far fewer cards of every kind, so the exports seem to cover different shares of the cards. "
            "Only cards that are in both are compared."
        )
    return sentences


def _change_in_commuters(like: Mapping[str, Any]) -> str:
    if like["before"] is None:
        return "Whether there are more commuters or fewer cannot be told from these records."
    before, after, noise = like["before"], like["after"], like["noise"]
    who = "Among the cards that both periods can judge, commuters" if like["cards_left_out"] else "Commuters"
    chance = f"where chance alone gives up to {noise:,} either way"
    if abs(after - before) <= noise:
        return f"{who} show no clear change: {before:,} before and {after:,} after, {chance}."
    return f"{who} went from {before:,} to {after:,} ({after - before:+,}), {chance}."


def _as_flow(band: Band) -> Band:
    """Restyle a band of change for flows. Pale colours would vanish, so width shows the size and colour the sign."""
    step = BALANCE.index(band.colour) - len(BALANCE) // 2
    colour = "#8c8c8c" if step == 0 else BALANCE[0 if step < 0 else -1]
    return Band(band.label, colour, band.low, band.high, 0.3 + 0.5 * abs(step))
