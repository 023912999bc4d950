"""A selection's maps and sentences, made from its exact or its public figures alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypedDict, cast

import pandas as pd

from ...base.messages import paragraph, say
from ...model.bands import as_counts, flow_bands, ramp_bands, values_of
from ...model.colours import COUNTS, SEGMENTS
from ...model.maps import Theme, theme_of
from ...model.names import UNKNOWN_NAME, tidy
from ...model.result import Result
from ...model.table import Table
from ..contract import Analysis
from ..street_loads import summed_by_street, widths

# A smaller share of the selection is not worth a sentence.
NOTABLE = 0.1
# With fewer working days than this, regular riders cannot be told from others.
DAYS_FOR_REGULARS = 5
# The maps are small, so their bands are thinner than the report's.
WIDEST_MM = 1.5


class Facts(TypedDict):
    selection: dict[str, Any]


class Selection(Analysis):
    TITLE = "Selected riders"
    TABLES = ("lines",)

    @staticmethod
    def facts(result: Result) -> Facts:
        row = result.tables["_overview"].rows.astype(object).iloc[0]
        return {"selection": {str(name): None if pd.isna(own) else own for name, own in row.items()}}

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        if "links" not in result.tables:
            return []
        streets = summed_by_street(result, result.tables["links"])
        note = streets.note + say(" Legs whose exit is unknown are left out.")
        return [replace(streets.where(streets.rows["riders"] > 0), note=note)]

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        tables = result.tables
        if result.has_commuters:
            themes = [
                _places(result, "homes", say("Where they live"), "residents"),
                _places(result, "workplaces", say("Where they work"), "workers"),
            ]
            themes = themes[::-1] if facts_of(result)["end"] == "home" else themes
        else:
            bands = flow_bands(values_of(tables["stops"].rows, "boardings"), SEGMENTS[0], (0.6, 0.9, 0.98))
            themes = [
                theme_of(tables["stops"], "stops", say("Where they board"), "boardings", say("boardings a day"), bands)
            ]
        if streets := tables.get("street_loads"):
            bands, mm = widths(streets, "riders", SEGMENTS[0], WIDEST_MM)
            themes.append(
                theme_of(
                    streets,
                    "streets",
                    say("Where they ride"),
                    "riders",
                    say("aboard a day"),
                    bands,
                    shape="band",
                    mm_per_unit=mm,
                )
            )
        return themes

    @staticmethod
    def findings(result: Result) -> list[str]:
        if not facts_of(result)["cards"]:
            return [
                say("Nobody fits this question.")
                if result.min_cards == 1
                else say("Too few riders fit this question to show.")
            ]
        of_commuters = (
            [*_place_sentences(result), *_way_sentences(result), *_time_sentences(result)]
            if facts_of(result)["commuters"]
            else []
        )
        return [*_count_sentences(result), *of_commuters, *_line_sentences(result)]


def facts_of(result: Result) -> dict[str, Any]:
    return cast(Facts, result.summary)["selection"]


def title_of(result: Result) -> str:
    facts = facts_of(result)
    if not facts["who"]:
        return say("All riders")
    return (
        say("Commuters who {do}", do=facts["who"]) if facts["of_commuters"] else say("People who {do}", do=facts["who"])
    )


def places_of(result: Result, field: str) -> Table:
    """The zones, or in public the larger hexagons where there are any."""
    return (
        result.tables["zones"] if result.is_exact else result.tables.get(f"{field}_by_hexagon", result.tables["zones"])
    )


def times_shown(times: Table) -> dict[str, str]:
    """Name the two columns of times worth showing. Where arrivals are not timed, leaving home stands in for them."""
    is_timed = times.rows["reaches_work_everyone"].any()
    morning = {"reaches_work": say("reach work")} if is_timed else {"leaves_home": say("leave home")}
    return morning | {"leaves_work": say("leave work")}


def _places(result: Result, name: str, title: str, field: str) -> Theme:
    table = places_of(result, field)
    values = values_of(table.rows, field)
    values = values[values > 0]
    bands = as_counts(ramp_bands(values, COUNTS, (0.3, 0.55, 0.75, 0.9, 0.97)), values)
    shown = min(values.sum() / max(facts_of(result)["commuters"] or 0, 1), 1)
    note, missing = (
        table.note + say(" Shows {shown:.0%} of them.", shown=shown),
        result.missing if result.min_cards > 1 else "",
    )
    return theme_of(table, name, title, field, say("commuters"), bands, missing=missing, empty=[field], note=note)


def _count_sentences(result: Result) -> Iterator[str]:
    def about(count: float) -> str:
        number = say("{count:,}" if isinstance(count, int) else "{count:rough}", count=count)
        return say("about {number}", number=number) if result.min_cards > 1 else number

    facts, summary = facts_of(result), result.summary
    cards, commuters = facts["cards"], facts["commuters"]
    if facts["of_commuters"]:
        yield say(
            "They are {count} commuters, {share} of all.",
            count=about(cards),
            share=_percent(cards / summary["commuters"]),
        )
    else:
        yield paragraph(
            say(
                "They are {count} cards, {share} of all.", count=about(cards), share=_percent(cards / summary["cards"])
            ),
            commuters
            and say(
                "Of those, {count} commute, {share} of all commuters.",
                count=about(commuters),
                share=_percent(commuters / summary["commuters"]),
            ),
        )
    if facts.get("rides"):
        has_regulars = facts["regulars"] and summary["working_days"] >= DAYS_FOR_REGULARS
        yield paragraph(
            say("They make {count} such rides a day.", count=about(facts["rides"])),
            has_regulars
            and say("Regulars, with one at least every other day, number {count}.", count=about(facts["regulars"])),
        )
    if (facts["nearby"] or 0) > 2 * NOTABLE * cards:
        yield say(
            "Another {count:,} use a stop within a short walk outside the area, and are not counted.",
            count=facts["nearby"],
        )


def _place_sentences(result: Result) -> Iterator[str]:
    facts = facts_of(result)
    for end, field in (("home", "residents"), ("work", "workers")):
        rows = places_of(result, field).rows
        top = rows[(rows[field] > 0).fillna(False)].nlargest(3, field)
        places = [
            say("{name} ({share})", name=tidy(name), share=_percent(own / facts["commuters"]))
            for name, own in zip(top["zone_name"], top[field], strict=True)
        ]
        if places and end != facts["end"]:
            at_home = say("The commuters live most often round {places:and}.", places=places)
            yield at_home if end == "home" else say("The commuters work most often round {places:and}.", places=places)


def _way_sentences(result: Result) -> Iterator[str]:
    own, everyone = (row for _, row in result.tables["way_to_work"].rows.iterrows())
    if pd.notna(own["minutes"] - everyone["minutes"]):
        long = own["share_over_45"]
        yield paragraph(
            say(
                "Their ride to work takes {own:.0f} minutes, and everyone's {everyone:.0f}.",
                own=own["minutes"],
                everyone=everyone["minutes"],
            ),
            pd.notna(long) and long >= NOTABLE and say("{share} ride over 45 minutes.", share=_percent(long)),
        )
    elif pd.notna(own["km"] - everyone["km"]):
        yield say(
            "They live {own:.1f} km from work in a straight line, against {everyone:.1f} for everyone.",
            own=own["km"],
            everyone=everyone["km"],
        )


def _time_sentences(result: Result) -> Iterator[str]:
    rows, clauses = result.tables["times"].rows, []
    for field, verb in times_shown(result.tables["times"]).items():
        own, everyone = (rows[f"{field}_{whose}"].fillna(0).to_numpy(float) for whose in ("share", "everyone"))
        if (hours := own[:-1] + own[1:]).any():
            # Of two hours with the same commuters, the one that begins with the busier half is named.
            at = int((hours + 1e-9 * own[:-1]).argmax())
            shares = {"share": _percent(hours[at]), "everyone": _percent(everyone[at : at + 2].sum())}
            clauses.append(
                say(
                    "{share} {verb} in the hour from {hour} (everyone: {everyone})",
                    verb=verb,
                    hour=rows["half_hour"][at],
                    **shares,
                )
            )
    if clauses:
        yield say("At the peak, {clauses:and}.", clauses=clauses)


def _line_sentences(result: Result) -> Iterator[str]:
    lines, changes = result.tables["lines"].rows, result.tables["changes"].rows
    if named := list(lines["line"][lines["line"] != UNKNOWN_NAME][:3]):
        yield say("Their most used lines: {lines:and}.", lines=named)
    for change in changes[(changes[["from_line", "to_line"]] != UNKNOWN_NAME).all(axis=1)][:1].itertuples():
        yield say(
            "Their commonest change is from line {one} to line {other} at {stop}.",
            one=change.from_line,
            other=change.to_line,
            stop=tidy(change.stop_name),
        )


def _percent(share: float) -> str:
    if 0 < share < 0.001:
        return say("under {share:.1%}", share=0.001)
    return say("{share:.1%}" if 0 < share < 0.02 else "{share:.0%}", share=min(share, 1))
