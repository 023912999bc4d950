"""The report's opening, and every map of a result, gathered from the analyses whose tables it has."""

from typing import cast

from .. import analyses
from ..analyses.contract import Analysis
from ..analyses.link_loads import Facts as NetworkFacts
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
        return [share_sentence(summary), method_sentence(summary), *own]
    days = "; ".join(summary.get("days_present", []))
    over = f"Figures for a day are the average of these: {days}." if days else ""
    return [summary["without_commuters"], *filter(None, [over]), share_sentence(summary), *own]


def share_sentence(facts: VerdictFacts) -> str:
    if "without_commuters" in facts:
        return f"{facts['cards']:,} card ids made {facts['working_day_journeys']:,} journeys on the days analysed."
    share, undetermined = facts["commuter_share"], facts["undetermined_cards"]
    if not undetermined:
        opening, whole = f"{facts['commuters']:,} of {facts['cards']:,} cards commute.", "They are"
    else:
        opening = f"At least {facts['commuters']:,} of {facts['cards']:,} cards commute, "
        opening += f"and {undetermined:,} more are undetermined."
        whole = "Among those that could be judged, commuters are"
    if undetermined and "commuter_share_range" not in facts:
        # A result of format 1 counted the undetermined among the other riders, so its shares are too low.
        return opening
    if "all_commuters" in facts:
        opening += f" As a sample, they stand for about {facts['all_commuters']:,} commuters."
    return (
        f"{opening} {whole} {share['cards']:.0%} of cards and {share['daily_riders']:.0%} of an average working day's "
        f"riders, and they make {share['working_day_journeys']:.0%} of working-day journeys."
    )


def method_sentence(summary: VerdictFacts) -> str:
    method = summary["identification"]
    if method["method"] == "rule":
        counts = list(summary["commuters_by_rule"].values())
        most = summary.get("commuters_at_most", counts[0] + summary["undetermined_cards"])
        return (
            f"They were found by a rule that no survey has checked. A stricter or looser one finds from {counts[-1]:,} "
            f"to {counts[0]:,}" + (f", or up to {most:,} with the undetermined." if most > counts[0] else ".")
        )
    test = method["test"]
    return (
        f"They were found by a model trained on {method['responses']:,} survey responses. On responses that it had not "
        f"seen, its F1 score is {test['f1']:.2f} out of 1."
    )
