"""The report's opening: a few plain sentences made from the numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..segments.selection import REPEATS
from ..tables import Table

NOTABLE_SHARE = 0.05


def findings(summary: Mapping[str, Any], tables: Mapping[str, Table]) -> list[str]:
    sentences = [share_sentence(summary), method_sentence(summary)]
    if summary.get("mean_commute_km") is not None:
        minutes = summary["mean_commute_minutes"]
        time = "" if minutes is None else f" and takes {minutes:.0f} minutes"
        sentences.append(f"The average commute is {summary['mean_commute_km']:.1f} km in a straight line{time}.")
    for sentence in (_segments, _regions, _routes, _planning):
        sentences += sentence(summary, tables)
    return sentences


def changes(facts: Mapping[str, Any]) -> list[str]:
    """The opening of a comparison."""
    before, after = facts["before"]["commuters"], facts["after"]["commuters"]
    sentences = [f"Commuters went from {before:,} to {after:,} ({after - before:+,})."]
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


def share_sentence(facts: Mapping[str, Any]) -> str:
    share = facts["commuter_share"]
    return (
        f"{facts['commuters']:,} of {facts['cards']:,} cards commute. They are {share['cards']:.0%} of cards and "
        f"{share['daily_riders']:.0%} of an average working day's riders, and they make "
        f"{share['working_day_journeys']:.0%} of working-day journeys."
    )


def method_sentence(summary: Mapping[str, Any]) -> str:
    method = summary["identification"]
    if method["method"] == "rule":
        counts = list(summary["commuters_by_rule"].values())
        return (
            f"They were found by a rule that no survey has checked. A stricter or looser one finds from {counts[-1]:,} "
            f"to {counts[0]:,}."
        )
    test = method["test"]
    return (
        f"They were found by a model trained on {method['responses']:,} survey responses. On responses that it had not "
        f"seen, its F1 score is {test['f1']:.2f} out of 1."
    )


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
    surplus = rows["worker_share"] - rows["resident_share"]
    if len(rows) < 2 or surplus.max() < NOTABLE_SHARE:
        return []
    jobs, homes = rows.loc[surplus.idxmax()], rows.loc[surplus.idxmin()]
    return [
        f"{jobs['region_name']} has {jobs['worker_share']:.0%} of their workplaces and {jobs['resident_share']:.0%} of their "
        f"homes. {homes['region_name']} has {homes['resident_share']:.0%} of homes and {homes['worker_share']:.0%} of workplaces."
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
    return sentences + [
        f"A direct service from near {corridor.home_name} to near {corridor.work_name} could save the most: "
        f"{corridor.hours_saved:,.1f} passenger hours on a working day."
        for corridor in tables["direct_services"].rows[:1].itertuples()
    ]
