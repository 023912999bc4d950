"""How a scenario is shown: its facts, maps and findings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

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
                _net_hours(zones, "net_hours", "Commuters' gains and losses, by home", result),
                _minutes(zones, result),
            ]
            if (zones.rows["no_way"] > 0).any():
                themes.append(_no_way(zones, result))
        if zones := _mapped(result, "journey_zones"):
            themes.append(_net_hours(zones, "journey_hours", "All journeys' gains and losses, by origin", result))
        return themes

    @staticmethod
    def findings(result: Result) -> list[str]:
        facts = facts_of(result)
        if result.tables["changes"].rows.empty:
            return ["The scenario has no changes, so nobody gains or loses.", *_trust(result)]
        sentences = []
        if commuters := facts.get("of_commuters"):
            sentences += [_who(commuters, "commuters", " a day", result), _hours(commuters, "Commuters", result)]
        if journeys := facts.get("of_journeys"):
            sentences += [_who(journeys, "journeys", "", result), _hours(journeys, "All riders", result)]
        return [*sentences, _vehicles(facts), *_new_lines(result), *_apart(result), *_trust(result)]


def facts_of(result: Result) -> Facts:
    return cast(Facts, result.summary)


def _mapped(result: Result, zones: str) -> Table | None:
    return result.tables.get(zones + BY_HEXAGON) or result.tables.get(zones)


def _even(result: Result) -> str:
    return "Little or no change" + ", or too few to show" * (result.min_cards > 1)


def _net_hours(zones: Table, name: str, title: str, result: Result) -> Theme:
    hours = values_of(zones.rows, "net_hours")
    bands = diverging_bands(hours, "Lost", "Saved") if hours.any() else [Band("", BALANCE[3], -np.inf, np.inf)]
    bands = [
        Band(_even(result), band.colour, band.low, band.high) if band.low < 0 < band.high else band
        for band in bands
        if band.low < 0 < band.high or (hours > 0 if band.low > 0 else hours < 0).any()
    ]
    return theme_of(zones, name, title, "net_hours", "hours a day, net", _gains_in_purple(bands))


def _minutes(zones: Table, result: Result) -> Theme:
    edges = [-np.inf, *(1e-9 - size for size in MINUTE_CLASSES[::-1]), *MINUTE_CLASSES, np.inf]
    sizes = [*(f"{low} to {high}" for low, high in pairwise(MINUTE_CLASSES)), f"{MINUTE_CLASSES[-1]} or more"]
    labels = [*(f"Lose {size}" for size in sizes[::-1]), _even(result), *(f"Gain {size}" for size in sizes)]
    bands = [Band(text, colour, *span) for text, colour, span in zip(labels, BALANCE, pairwise(edges), strict=True)]
    unit = "minutes a day for each commuter who gains or loses"
    return theme_of(zones, "minutes_each", "By how much", "minutes_each", unit, _gains_in_purple(bands))


def _no_way(zones: Table, result: Result) -> Theme:
    bands = ramp_bands(values_of(zones.rows[zones.rows["no_way"] > 0], "no_way"), DISTANCE[1:], (0.4, 0.8))
    more = {"empty": ["no_way"], "missing": "None, or too few to show" * (result.min_cards > 1)}
    labels = largest_labels(zones.rows, "zone_name", "no_way", 4)
    return theme_of(zones, "no_way", "Left with no way", "no_way", "commuters", bands, labels=labels, **more)


def _gains_in_purple(bands: list[Band]) -> list[Band]:
    """Readers take the warm end of a ramp for the bad one."""
    return [replace(band, colour=BALANCE[-1 - BALANCE.index(band.colour)]) for band in bands]


def _number(value: float | None, result: Result) -> str:
    if value is None or pd.isna(value):
        return "few or none" if result.min_cards > 1 else "none"
    return "none" if value == 0 else _size(value)


def _size(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 or value % 1 == 0 else f"{value:.2g}"


def _who(own: dict[str, Any], who: str, each: str, result: Result) -> str:
    def by(name: str) -> str:
        minutes = own[f"{name}_minutes"]
        return f"{_number(own[name], result)} {name}" + (
            f" ({minutes:.1f} minutes{each} on average)" if minutes else ""
        )

    whole = "the" if own[who] is None else _size(own[who])
    stranded = f"{_number(own['no_way'], result)} {'is' if own['no_way'] == 1 else 'are'} left with no way"
    return f"Of {whole} {who}{'' if each else ' a day'}, {by('gain')}, {by('lose')}, and {stranded}."


def _hours(own: dict[str, Any], who: str, result: Result) -> str:
    saved, lost, net = (own[name] for name in HOURS)
    stranded = f" A journey with no way counts at {MOST_MINUTES} minutes." * bool(own["no_way"])
    if saved and lost:
        balance = f"a net {'gain' if net > 0 else 'loss'} of {_size(abs(net))}"
        return f"{who} save {_size(saved)} hours a day and lose {_size(lost)}: {balance}.{stranded}"
    if saved or lost:
        return f"{who} {'save' if saved else 'lose'} {_size(saved or lost)} hours a day in all.{stranded}"
    return f"{who} save and lose no time{', or too few do to show it' * (result.min_cards > 1)}."


def _vehicles(facts: Facts) -> str:
    added = facts["vehicle_hours"]
    if abs(added) < LEAST_VEHICLE_HOURS:
        return "It takes the same vehicle hours as today."
    today = f"{abs(added) / facts['vehicle_hours_before']:.1%} of today's"
    sentence = f"It {'adds' if added > 0 else 'saves'} {_size(abs(added))} vehicle hours a day, {today}."
    returns = [
        f"{who} {'gain' if minutes >= 0 else 'lose'} {_size(abs(minutes))} minutes"
        for who, own in (("commuters", facts.get("of_commuters")), ("all riders", facts.get("of_journeys")))
        if own and (minutes := own["minutes_per_vehicle_hour"]) is not None
    ]
    return sentence + f" For each of those hours, {' and '.join(returns)}." * bool(returns)


def _new_lines(result: Result) -> Iterator[str]:
    lines = result.tables["new_lines"].rows if "new_lines" in result.tables else pd.DataFrame()
    for line in lines[:3].itertuples():
        yield f"Of the commuters, {_number(line.quicker, result)} would find {line.line} quicker than any other way."


def _apart(result: Result) -> Iterator[str]:
    own = facts_of(result).get("of_commuters", {})
    if own.get("no_way_before"):
        yield (
            f"Today's timetable has no way to work or home for {_size(own['no_way_before'])} commuters, and "
            f"{_number(own['find_way'], result)} of them now get one. Those ways are in none of the sums."
        )


def _trust(result: Result) -> Iterator[str]:
    if table := result.tables.get("timetable_and_cards"):
        for row in table.rows[:1].dropna().itertuples():
            yield (
                f"By the timetable, today's commute takes {row.timetable_minutes:.0f} minutes with the wait and "
                f"{row.quickest_minutes:.0f} at its quickest. The cards show {row.cards_minutes:.0f}."
            )
