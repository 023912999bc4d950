"""The report's opening, and every map of a result, gathered from the analyses whose tables it has."""

from typing import cast

from .. import analyses
from ..analyses.contract import Analysis
from ..analyses.link_loads import Facts as NetworkFacts
from ..base.messages import paragraph, say
from ..model.facts import VerdictFacts
from ..model.maps import Theme
from ..model.network import RECORDS
from ..model.result import Result


def analyses_in(result: Result) -> list[type[Analysis]]:
    return [analysis for analysis in analyses.load() if analysis.TABLES[0] in result.tables]


def themes_of(result: Result) -> dict[type[Analysis], list[Theme]]:
    return {analysis: analysis.maps(result) for analysis in analyses_in(result)}


def all_themes(result: Result) -> list[Theme]:
    return [theme for themes in themes_of(result).values() for theme in themes]


def main_maps(result: Result) -> tuple[str, str, str]:
    """Name the three maps that best show a result: two of places, and one of the travel between them.

    That is along the lines if those were given, or else as flows.
    """
    has_lines = "street_loads" in result.tables and cast(NetworkFacts, result.summary)["network"]["source"] != RECORDS
    if result.has_commuters:
        return "homes", "workplaces", "streets_0" if has_lines else "routes_0"
    return "origins", "destinations", "street_riders" if has_lines else "journey_flows"


def findings(result: Result) -> list[str]:
    summary, own = (
        result.summary,
        (sentence for analysis in analyses_in(result) for sentence in analysis.findings(result)),
    )
    if result.has_commuters:
        return [share_sentence(summary), *own, trust_sentence(summary)]
    days = summary.get("days_present")
    over = [say("Figures for a day are the average of these: {days}.", days=days)] if days else []
    return [summary["without_commuters"], *over, share_sentence(summary), *own]


def share_sentence(facts: VerdictFacts) -> str:
    cards = facts["cards"]
    if "without_commuters" in facts:
        return say(
            "{cards:,} card ids made {journeys:,} journeys on the days analysed.",
            cards=cards,
            journeys=facts["working_day_journeys"],
        )
    share, undetermined = facts["commuter_share"], facts["undetermined_cards"]
    opening = say("{commuters:,} of {cards:,} cards commute.", commuters=facts["commuters"], cards=cards)
    if undetermined:
        opening = say(
            "At least {commuters:,} of {cards:,} cards commute, and too little is known of {undetermined:,} more.",
            commuters=facts["commuters"],
            cards=cards,
            undetermined=undetermined,
        )
    if undetermined and "commuter_share_range" not in facts:
        # A result of format 1 counted the undetermined among the other riders, so its shares are too low.
        return opening
    shares = say(
        "{who} {cards:.0%} of cards and {riders:.0%} of an average working day's riders, and they make {journeys:.0%} "
        "of working-day journeys.",
        who=say("Among those that could be judged, commuters are") if undetermined else say("They are"),
        cards=share["cards"],
        riders=share["daily_riders"],
        journeys=share["working_day_journeys"],
    )
    scaled = "all_commuters" in facts and say(
        "As a sample, they stand for about {all:,} commuters.", all=facts["all_commuters"]
    )
    return paragraph(opening, scaled, shares)


def trust_sentence(summary: VerdictFacts) -> str:
    method = summary["identification"]
    if method["method"] == "rule":
        counts = list(summary["commuters_by_rule"].values())
        return say(
            "No survey has checked who commutes. If the rule asked for more days of travel, or for fewer, it would count "
            "from {fewest:,} to {most:,} commuters.",
            fewest=counts[-1],
            most=summary.get("commuters_at_most", counts[0] + summary["undetermined_cards"]),
        )
    test = method["test"]
    return say(
        "Commuters were recognised by their travel habits, as learnt from a survey of {responses:,} riders. Tried on "
        "answers that were kept aside, that was right for {right:.0%}.",
        responses=method["responses"],
        right=(test["true_positives"] + test["true_negatives"]) / test["responses"],
    )
