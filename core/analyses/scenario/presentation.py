"""How a scenario is shown: its facts, maps and findings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from ...base.messages import paragraph, say
from ...model.bands import diverging_bands, ramp_bands, values_of
from ...model.colours import BALANCE, DISTANCE
from ...model.maps import Band, Theme, largest_labels, theme_of
from ...model.result import Result
from ...model.table import Table
from ...network.traveltimes.plan import MOST_MINUTES
from ..contract import Analysis, decimal

# Maps draw the table of this name over their others.
CHANGED_LINES = "selected"
BY_HEXAGON = "_by_hexagon"
FIGURES = ("gain", "gain_minutes", "lose", "lose_minutes", "no_way", "find_way", "no_way_before")
HOURS = ("hours_saved", "hours_lost", "net_hours")
MINUTE_CLASSES = (2, 5, 15)
# A smaller change in vehicle hours is no base for a ratio.
LEAST_VEHICLE_HOURS = 0.1


class Facts(TypedDict, total=False):
    changes: dict[str, Any]
    timetable_date: str
    vehicle_hours_before: float
    vehicle_hours: float
    of_commuters: dict[str, Any]
    of_journeys: dict[str, Any]


class WhatIf(Analysis):
    """The facts, maps and findings of a scenario. It is not in `ANALYSES`, since it starts from a finished result."""

    TITLE = "What if"
    TABLES = (
        *(
            "changes",
            CHANGED_LINES,
            "commuter_change",
            "size_of_change",
            "zone_change",
            "segment_change",
            "fifth_change",
        ),
        *("new_lines", "timetable_and_cards"),
        *("journey_change", "journey_zones", "journey_segment_change", "journey_fifth_change"),
    )

    @staticmethod
    def facts(result: Result) -> dict[str, Any]:
        added, facts = facts_of(result)["vehicle_hours"], {}
        for who in ("commuter", "journey"):
            if table := result.tables.get(f"{who}_change"):
                own = {name: decimal(table.rows[name].iloc[0]) for name in (f"{who}s", *FIGURES, *HOURS)}
                has_ratio = abs(added) >= LEAST_VEHICLE_HOURS and any(own[name] is not None for name in HOURS[:2])
                ratio = round(60 * (own["net_hours"] or 0) / abs(added), 1) if has_ratio else None
                facts[f"of_{who}s"] = own | {"minutes_per_vehicle_hour": ratio}
        return facts

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        themes = []
        if zones := _mapped(result, "zone_change"):
            themes += [
                _net_hours(zones, "net_hours", say("Commuters' gains and losses, by home"), result),
                _minutes(zones, result),
            ]
            if (zones.rows["no_way"] > 0).any():
                themes.append(_no_way(zones, result))
        if zones := _mapped(result, "journey_zones"):
            themes.append(_net_hours(zones, "journey_hours", say("All journeys' gains and losses, by origin"), result))
        return themes

    @staticmethod
    def findings(result: Result) -> list[str]:
        facts = facts_of(result)
        if result.tables["changes"].rows.empty:
            return [say("The scenario has no changes, so nobody gains or loses."), *_trust(result)]
        sentences = []
        if commuters := facts.get("of_commuters"):
            sentences += [_who(commuters, "commuters", result), _hours(commuters, say("Commuters"), result)]
        if journeys := facts.get("of_journeys"):
            sentences += [_who(journeys, "journeys", result), _hours(journeys, say("All riders"), result)]
        return [*sentences, _vehicles(facts), *_new_lines(result), *_apart(result), *_trust(result)]


def facts_of(result: Result) -> Facts:
    return cast(Facts, result.summary)


def _mapped(result: Result, zones: str) -> Table | None:
    return result.tables.get(zones + BY_HEXAGON) or result.tables.get(zones)


def _even(result: Result) -> str:
    return say("Little or no change, or too few to show") if result.min_cards > 1 else say("Little or no change")


def _net_hours(zones: Table, name: str, title: str, result: Result) -> Theme:
    hours = values_of(zones.rows, "net_hours")
    bands = (
        diverging_bands(hours, say("Lost"), say("Saved")) if hours.any() else [Band("", BALANCE[3], -np.inf, np.inf)]
    )
    bands = [
        Band(_even(result), band.colour, band.low, band.high) if band.low < 0 < band.high else band
        for band in bands
        if band.low < 0 < band.high or (hours > 0 if band.low > 0 else hours < 0).any()
    ]
    return theme_of(zones, name, title, "net_hours", say("hours a day, net"), _gains_in_purple(bands))


def _minutes(zones: Table, result: Result) -> Theme:
    edges = [-np.inf, *(1e-9 - size for size in MINUTE_CLASSES[::-1]), *MINUTE_CLASSES, np.inf]
    sizes = [say("{start} to {end}", start=low, end=high) for low, high in pairwise(MINUTE_CLASSES)]
    sizes.append(say("{number} or more", number=MINUTE_CLASSES[-1]))
    losses, gains = [say("Lose {size}", size=own) for own in sizes], [say("Gain {size}", size=own) for own in sizes]
    labels = [*losses[::-1], _even(result), *gains]
    bands = [Band(text, colour, *span) for text, colour, span in zip(labels, BALANCE, pairwise(edges), strict=True)]
    unit = say("minutes a day for each commuter who gains or loses")
    return theme_of(zones, "minutes_each", say("By how much"), "minutes_each", unit, _gains_in_purple(bands))


def _no_way(zones: Table, result: Result) -> Theme:
    bands = ramp_bands(values_of(zones.rows[zones.rows["no_way"] > 0], "no_way"), DISTANCE[1:], (0.4, 0.8))
    more = {"empty": ["no_way"], "missing": say("None, or too few to show") if result.min_cards > 1 else ""}
    labels = largest_labels(zones.rows, "zone_name", "no_way", 4)
    return theme_of(zones, "no_way", say("Left with no way"), "no_way", "commuters", bands, labels=labels, **more)


def _gains_in_purple(bands: list[Band]) -> list[Band]:
    """Readers take the warm end of a ramp for the bad one."""
    return [replace(band, colour=BALANCE[-1 - BALANCE.index(band.colour)]) for band in bands]


def _number(value: float | None, result: Result) -> str:
    if value is None or pd.isna(value):
        return say("few or none") if result.min_cards > 1 else say("none")
    return say("none") if value == 0 else _size(value)


def _size(value: float) -> str:
    return say("{value:,.0f}" if value >= 10 or value % 1 == 0 else "{value:.2g}", value=value)


def _who(own: dict[str, Any], who: str, result: Result) -> str:
    def average(name: str) -> str:
        if not (minutes := own[f"{name}_minutes"]):
            return ""
        if who == "commuters":
            return say(" ({minutes:.1f} minutes a day on average)", minutes=minutes)
        return say(" ({minutes:.1f} minutes on average)", minutes=minutes)

    count = say("the") if own[who] is None else _size(own[who])
    stranded = (
        say("1 is left with no way")
        if own["no_way"] == 1
        else say("{count} are left with no way", count=_number(own["no_way"], result))
    )
    return say(
        "Of {whole}, {gain} gain{gain_average}, {lose} lose{lose_average}, and {stranded}.",
        whole=say("{count} commuters", count=count)
        if who == "commuters"
        else say("{count} journeys a day", count=count),
        gain=_number(own["gain"], result),
        gain_average=average("gain"),
        lose=_number(own["lose"], result),
        lose_average=average("lose"),
        stranded=stranded,
    )


def _hours(own: dict[str, Any], who: str, result: Result) -> str:
    saved, lost, net = (own[name] for name in HOURS)
    stranded = own["no_way"] and say("A journey with no way counts at {most} minutes.", most=MOST_MINUTES)
    if saved and lost:
        balance = say("a net gain of {hours}" if net > 0 else "a net loss of {hours}", hours=_size(abs(net)))
        both = say(
            "{who} save {saved} hours a day and lose {lost}: {balance}.",
            who=who,
            saved=_size(saved),
            lost=_size(lost),
            balance=balance,
        )
        return paragraph(both, stranded)
    if saved or lost:
        one = say(
            "{who} save {hours} hours a day in all." if saved else "{who} lose {hours} hours a day in all.",
            who=who,
            hours=_size(saved or lost),
        )
        return paragraph(one, stranded)
    return say(
        "{who} save and lose no time, or too few do to show it."
        if result.min_cards > 1
        else "{who} save and lose no time.",
        who=who,
    )


def _vehicles(facts: Facts) -> str:
    added = facts["vehicle_hours"]
    if abs(added) < LEAST_VEHICLE_HOURS:
        return say("It takes the same vehicle hours as today.")
    sentence = say(
        "It adds {hours} vehicle hours a day, {share:.1%} of today's."
        if added > 0
        else "It saves {hours} vehicle hours a day, {share:.1%} of today's.",
        hours=_size(abs(added)),
        share=abs(added) / facts["vehicle_hours_before"],
    )
    returns = [
        say(
            "{who} gain {minutes} minutes" if minutes >= 0 else "{who} lose {minutes} minutes",
            who=who,
            minutes=_size(abs(minutes)),
        )
        for who, own in ((say("commuters"), facts.get("of_commuters")), (say("all riders"), facts.get("of_journeys")))
        if own and (minutes := own["minutes_per_vehicle_hour"]) is not None
    ]
    return paragraph(sentence, returns and say("For each of those hours, {returns:and}.", returns=returns))


def _new_lines(result: Result) -> Iterator[str]:
    lines = result.tables["new_lines"].rows if "new_lines" in result.tables else pd.DataFrame()
    for line in lines[:3].itertuples():
        yield say(
            "Of the commuters, {count} would find {line} quicker than any other way.",
            count=_number(line.quicker, result),
            line=line.line,
        )


def _apart(result: Result) -> Iterator[str]:
    own = facts_of(result).get("of_commuters", {})
    if own.get("no_way_before"):
        yield say(
            "Today's timetable has no way to work or home for {before} commuters, and {found} of them now get one. Those "
            "ways are in none of the sums.",
            before=_size(own["no_way_before"]),
            found=_number(own["find_way"], result),
        )


def _trust(result: Result) -> Iterator[str]:
    if table := result.tables.get("timetable_and_cards"):
        for row in table.rows[:1].dropna().itertuples():
            yield say(
                "By the timetable, today's commute takes {usual:.0f} minutes with the wait and {quickest:.0f} at its "
                "quickest. The cards show {shown:.0f}.",
                usual=row.timetable_minutes,
                quickest=row.quickest_minutes,
                shown=row.cards_minutes,
            )
