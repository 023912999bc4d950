"""What the two pages for a board say. It is made from public figures alone, for a reader with no background."""

from dataclasses import dataclass
from typing import Any, cast

from ..analyses.ridership import busiest_hour
from ..base.messages import Message, paragraph, say
from ..model.facts import average_day
from ..model.result import Result
from . import charts
from .findings import analyses_in, main_maps, trust_sentence
from .page import source_note, title_of

MOST_LEADS = 4
CAPTIONS = {
    "homes": say("Darker areas are home to more commuters."),
    "workplaces": say("Darker areas are where more of them work."),
    "origins": say("More journeys begin in the darker areas."),
    "destinations": say("More journeys end in the darker areas."),
    "streets_0": say(
        "The thicker a line, the more commuters pass there on a working day. The two directions lie side by side."
    ),
    "street_riders": say(
        "The thicker a line, the more people pass there in a day. The two directions lie side by side."
    ),
    "routes_0": say(
        "Each arrow runs from where commuters live to where they work, and is wider for more of them. Only the busiest are drawn."
    ),
    "journey_flows": say(
        "Each arrow runs from where journeys begin to where they end, and is wider for more of them. Only the busiest are drawn."
    ),
}


@dataclass(frozen=True)
class Number:
    figure: Message
    caption: Message


@dataclass(frozen=True)
class Brief:
    """`maps` pairs each map's name with its caption, the large map first."""

    title: str
    source: str
    opening: str
    numbers: list[Number]
    maps: list[tuple[str, str]]
    chart_title: str
    chart: bytes
    leads: list[str]
    trust: str


def brief_of(result: Result) -> Brief:
    if result.is_exact:
        raise ValueError("A brief is handed on, so it is never made from exact figures.")
    summary, (starts, ends, travel) = result.summary, main_maps(result)
    hours = result.tables["ridership"].rows, summary["settings"]["day_start_hour"]
    leads = [lead for analysis in analyses_in(result) for lead in analysis.leads(result)]
    return Brief(
        title_of(summary),
        source_note(summary),
        _opening(result),
        _numbers(result)[:5],
        [(name, CAPTIONS[name]) for name in (travel, starts, ends)],
        say("When people ride, on {average_day}", average_day=average_day(summary)),
        charts.in_language(result.language, charts.commuters_by_time, *hours),
        [*leads, *_wanted(result)][:MOST_LEADS],
        _trust(result),
    )


def _opening(result: Result) -> str:
    if not result.has_commuters:
        return say(
            "These pages show where and when people ride, from the taps of their travel cards. "
            "The records cannot show who commutes."
        )
    how = say("on many working days")
    if result.summary["identification"]["method"] == "rule":
        how = say("on at least {percent:g}% of working days", percent=result.summary["settings"]["commute_percent"])
    return say(
        "These pages come from the taps of riders' travel cards. A commuter is someone whose card goes between the same "
        "two places {how}. We take one place to be home and call the other work, though it may be a school.",
        how=how,
    )


def _numbers(result: Result) -> list[Number]:
    """Return the numbers that the result has, the most telling first."""
    facts, found = cast(dict[str, Any], result.summary), []

    def add(template: str, value: float | None, caption: Message) -> None:
        if value:
            found.append(Number(say(template, value=value), caption))

    day = say("on an average working day") if not facts.get("days_present") else say("a day in these records")
    if result.has_commuters:
        if "all_commuters" in facts:
            add("{value:,}", facts["all_commuters"], say("people commute, going by a sample of the cards"))
        else:
            add(
                "{value:,}",
                facts["commuters"],
                say("commuters, among the {cards:,} cards used in the whole period", cards=facts["cards"]),
            )
        add(
            "{value:.0%}",
            facts["commuter_share"]["working_day_journeys"],
            say("of working-day journeys are made by commuters. A journey with a change counts once"),
        )
    else:
        add("{value:,}", facts["cards"], say("different card numbers were used"))
        add(
            "{value:,.0f}",
            facts["working_day_journeys"] / facts["working_days"],
            say("journeys are made {day}, some with a change", day=day),
        )
    if "expansion" in facts:
        add(
            "{value:,.0f}",
            facts["expansion"]["all_boardings"],
            say("times someone boards {day}, with a card or without", day=day),
        )
    else:
        add(
            "{value:,.0f}",
            facts["ridership"]["daily_boardings"],
            say("times someone boards with a card {day}", day=day),
        )
    burden = facts.get("burden", {})
    add(
        "{value:.0f}",
        burden.get("minutes"),
        say("minutes is the average ride to work, with changes. Walks and the first wait come on top"),
    )
    if (burden.get("share_over_45") or 0) >= 0.01:
        add("{value:.0%}", burden["share_over_45"], say("of commuters ride for over 45 minutes to get to work"))
    add(
        "{value:.1f}",
        facts.get("mean_commute_km"),
        say("km is the average distance from home to work, in a straight line"),
    )
    if peak := busiest_hour(result):
        share = peak["boardings"] / facts["ridership"]["daily_boardings"]
        add(
            "{value:.0%}",
            share,
            say("of the day's boardings come in the busiest hour, which begins at {hour}", hour=peak["from"]),
        )
    stops = result.tables["stop_ridership"].rows.dropna(subset=["stop_group", "boardings"])
    add(
        "{value:,.0f}",
        stops["boardings"].max() if len(stops) else None,
        say("boardings {day} are at the busiest stop and its neighbours", day=day),
    )
    return found


def _wanted(result: Result) -> list[str]:
    """Return what further data would settle, for a result that has few leads of its own."""
    wanted: list[str] = []
    if not result.has_commuters:
        wanted.append(
            say(
                "A month of records in which each card keeps its number would show who commutes, and from where to where."
            )
        )
    if "line_loads" not in result.tables:
        wanted.append(say("With the timetable, the same records could show where each line is fullest."))
    if "expansion" not in result.tables:
        wanted.append(
            say("How many riders pay without a card? Counting everyone who gets on would complete these figures.")
        )
    return wanted


def _trust(result: Result) -> str:
    facts = cast(dict[str, Any], result.summary)
    unrecorded = 1 - facts["legs_with_recorded_end"] / max(facts["legs"], 1)
    return paragraph(
        trust_sentence(result.summary) if result.has_commuters else say("A few days may not be typical of the year."),
        say("The records do not show where riders get off, so those places are estimates.")
        if unrecorded >= 0.99
        else unrecorded >= 0.1
        and say(
            "The records do not show where {share:.0%} of rides end, so those ends are estimates.", share=unrecorded
        ),
        "expansion" not in facts and say("Riders without a card are not counted."),
        say("Small counts are shown exactly, so do not hand this on.")
        if result.min_cards == 1
        else say(
            "To protect riders, the maps leave out places used by under {fewest} of them.", fewest=result.min_cards
        ),
    )
