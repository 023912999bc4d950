"""How a comparison is shown: its facts, maps and findings."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from ...base.messages import say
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
            diverging_bands(own, say("Fewer"), say("More")) if len(own) else []
            for own in (changes, values_of(routes.rows, "commuters_change"))
        )

        def zone_map(name: str, title: str) -> Theme:
            field, empty = f"{name}_change", [f"{name}_before", f"{name}_after"]
            return theme_of(zones, field, title, field, say("commuters"), by_zone, missing=result.missing, empty=empty)

        flows, labels = list(map(_as_flow, by_route)), end_labels(routes.rows, 8)
        return [
            zone_map("residents", say("Change in commuters' homes")),
            zone_map("workers", say("Change in commuters' workplaces")),
            theme_of(routes, routes.name, routes.title, "commuters_change", "commuters", flows, labels=labels),
        ]

    @staticmethod
    def findings(result: Result) -> list[str]:
        facts = cast(ComparisonFacts, result.summary)
        sentences = [*_coverage(facts), _change_in_commuters(facts["like_for_like"])]
        if facts["ids_reissued"]:
            return [*sentences, say("Card ids were issued anew between the periods, so only totals are compared.")]
        counts, noise = (
            {
                name: say("few or none") if cards is None else say("{cards:,}", cards=cards)
                for name, cards in own.items()
            }
            for own in (facts["changes"], facts["noise"])
        )
        return [
            *sentences,
            say(
                "Of the commuters, {stayed} commuted in both periods, {stopped_riding} stopped riding and "
                "{fell_under} now ride too seldom to count. Among the later ones, {began_riding} are new cards and "
                "{rose_over} rode less before.",
                stayed=counts["stayed"],
                stopped_riding=counts["stopped_riding"],
                fell_under=counts["fell_under"],
                began_riding=counts["began_riding"],
                rose_over=counts["rose_over"],
            ),
            say(
                "Of those in both, {moved_home} moved home and {moved_work} moved workplace. Noise alone gives "
                "{home_noise} and {work_noise} among {stayed}.",
                moved_home=counts["moved_home"],
                moved_work=counts["moved_work"],
                home_noise=noise["moved_home"],
                work_noise=noise["moved_work"],
                stayed=noise["stayed"],
            ),
        ]


def _coverage(facts: ComparisonFacts) -> list[str]:
    sentences: list[str] = []
    for only, period in ((facts["only_before"], say("earlier")), (facts["only_after"], say("later"))):
        if only["share"]:
            what = [
                say("{count:,} of its {kind}", count=only[kind], kind=kind)
                for kind in (say("lines"), say("stops"))
                if only[kind]
            ]
            sentences.append(
                say(
                    "The records do not cover the same network: the {period} period alone has {what:and}, with {share:.0%} "
                    "of its boardings. They opened, closed or are missing from an export, so their usual riders are left "
                    "out of the comparison.",
                    period=period,
                    what=what,
                    share=only["share"],
                )
            )
    if facts["other_shares_of_cards"]:
        sentences.append(
            say(
                "One period has far fewer cards of every kind, so the exports seem to cover different shares of the "
                "cards. Only cards that are in both are compared."
            )
        )
    return sentences


def _change_in_commuters(like: Mapping[str, Any]) -> str:
    if like["before"] is None:
        return say("Whether there are more commuters or fewer cannot be told from these records.")
    before, after, noise = like["before"], like["after"], like["noise"]
    who = say("Among the cards that both periods can judge, commuters") if like["cards_left_out"] else say("Commuters")
    chance = say("where chance alone gives up to {noise:,} either way", noise=noise)
    if abs(after - before) <= noise:
        return say(
            "{who} show no clear change: {before:,} before and {after:,} after, {chance}.",
            who=who,
            before=before,
            after=after,
            chance=chance,
        )
    return say(
        "{who} went from {before:,} to {after:,} ({change:+,}), {chance}.",
        who=who,
        before=before,
        after=after,
        change=after - before,
        chance=chance,
    )


def _as_flow(band: Band) -> Band:
    """Restyle a band of change for flows. Pale colours would vanish, so width shows the size and colour the sign."""
    step = BALANCE.index(band.colour) - len(BALANCE) // 2
    colour = "#8c8c8c" if step == 0 else BALANCE[0 if step < 0 else -1]
    return Band(band.label, colour, band.low, band.high, 0.3 + 0.5 * abs(step))
