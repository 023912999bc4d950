"""The report's opening: a few plain sentences made from the numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model.table import Table
from ..riders.segments.selection import REPEATS

NOTABLE_SHARE = 0.05
# A direct service is a finding if it would have this many riders in its hour, and save each so many minutes.
DIRECT_RIDERS, DIRECT_MINUTES = 20, 5


def findings(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    sentences = [share_sentence(summary), method_sentence(summary)]
    for sentence in (_commute, _segments, _regions, _routes, _planning):
        sentences += sentence(summary, tables)
    return sentences


def changes(facts: Mapping[str, Any]) -> list[str]:
    """The opening of a comparison."""
    sentences = [*_coverage(facts), _change_in_commuters(facts)]
    if facts["ids_reissued"]:
        return [*sentences, "Card ids were issued anew between the periods, so only totals are compared."]
    counts = facts["changes"]
    return [
        *sentences,
        f"{counts['stayed']:,} commuted in both. {counts['stopped_riding']:,} stopped riding and {counts['fell_under']:,} fell "
        f"under the line; {counts['began_riding']:,} new cards commute and {counts['rose_over']:,} rose over it.",
        f"Of those in both, {counts['moved_home']:,} moved home and {counts['moved_work']:,} moved workplace. Noise alone "
        f"gives {facts['noise']['moved_home']:,} and {facts['noise']['moved_work']:,} among {facts['noise']['stayed']:,}.",
    ]


def _coverage(facts: Mapping[str, Any]) -> list[str]:
    sentences = []
    for name, period in (("before", "earlier"), ("after", "later")):
        if (only := facts[f"only_{name}"])["share"]:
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


def _change_in_commuters(facts: Mapping[str, Any]) -> str:
    like = facts["like_for_like"]
    if like["before"] is None:
        return "Whether there are more commuters or fewer cannot be told from these records."
    before, after, noise = like["before"], like["after"], like["noise"]
    who = "Among the cards that both periods can judge, commuters" if like["cards_left_out"] else "Commuters"
    chance = f"where chance alone gives up to {noise:,} either way"
    if abs(after - before) <= noise:
        return f"{who} show no clear change: {before:,} before and {after:,} after, {chance}."
    return f"{who} went from {before:,} to {after:,} ({after - before:+,}), {chance}."


def share_sentence(facts: Mapping[str, Any]) -> str:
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
    return (
        f"{opening} {whole} {share['cards']:.0%} of cards and {share['daily_riders']:.0%} of an average working day's "
        f"riders, and they make {share['working_day_journeys']:.0%} of working-day journeys."
    )


def method_sentence(summary: Mapping[str, Any]) -> str:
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


def _commute(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    def whose(name: str, what: str) -> str:
        share = summary.get(f"share_with_{name}", 1)
        return f"For the {share:.0%} of commuters whose {what}, the" if share < 1 - NOTABLE_SHARE else "The"

    sentences = []
    if (km := summary.get("mean_commute_km")) is not None:
        sentences.append(
            f"{whose('commute_km', 'two places are known')} average commute is {km:.1f} km in a straight line."
        )
    if (minutes := summary.get("mean_commute_minutes")) is not None:
        sentences.append(
            f"{whose('commute_minutes', 'exits are timed')} average time from first boarding to last exit is "
            f"{minutes:.0f} minutes. That leaves out the walk at each end and the first wait."
        )
    return [" ".join(sentences)] if sentences else []


def _segments(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    if summary["segments"] < 2:
        return []
    rows = tables["segments"].rows
    largest = rows.loc[rows["commuters"].idxmax()]
    stability = summary["segment_stability"]
    doubt = " They repeat only in part on separate halves of the data." if (stability or 0) < (1 + REPEATS) / 2 else ""
    return [
        f"By when they travel, commuters fall into {summary['segments']} segments. The largest is "
        f"“{largest['segment_name']}”, with {largest['share']:.0%} of them.{doubt}"
    ]


def _regions(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    if "regions" not in tables:
        return []
    rows = tables["regions"].rows.dropna(subset=["region_id", "residents", "workers"])
    # Homes and workplaces that are unknown or outside the regions say nothing about the balance between them.
    outside = (
        tables["regions"]
        .rows.pipe(lambda every: every[every["region_id"].isna()])[["resident_share", "worker_share"]]
        .sum()
    )
    rows = rows.assign(**{name: rows[name] / max(1 - share, 1e-9) for name, share in outside.items()})
    among = "Of those in the regions, " if outside.max() >= 0.01 else ""
    surplus = rows["worker_share"] - rows["resident_share"]
    if len(rows) < 2 or surplus.max() < NOTABLE_SHARE:
        return []
    jobs, homes = rows.loc[surplus.idxmax()], rows.loc[surplus.idxmin()]
    return [
        f"{among}{jobs['region_name']} has {jobs['worker_share']:.0%} of their workplaces and "
        f"{jobs['resident_share']:.0%} of their homes. {homes['region_name']} has {homes['resident_share']:.0%} of homes "
        f"and {homes['worker_share']:.0%} of workplaces."
    ]


def _routes(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    top = tables["routes"].rows.query("segment == 0 and rank == 1")
    return [
        f"The busiest route that can be shown runs from near {route.home_name} to near {route.work_name}, with "
        f"{route.commuters:,} commuters."
        for route in top.itertuples()
    ]


def _planning(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    sentences = []
    if "excess_commuting" in tables:
        sentences.append(
            f"{summary['excess_share']:.0%} of commuting distance is more than the pattern of homes and jobs requires."
        )
    direct = tables["direct_services"].rows
    direct = direct[
        (direct["hour_riders"] >= DIRECT_RIDERS) & (direct["minutes_now"] - direct["minutes_direct"] >= DIRECT_MINUTES)
    ]
    return sentences + [
        f"A direct service from near {corridor.home_name} to near {corridor.work_name} could save about "
        f"{corridor.minutes_now - corridor.minutes_direct:.0f} minutes for each of {corridor.hour_riders:,.0f} riders in the "
        f"hour from {corridor.hour_from}, if it ran at the speed assumed."
        for corridor in direct[:1].itertuples()
    ]
