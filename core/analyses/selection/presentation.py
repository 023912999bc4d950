"""A selection's maps and sentences, made from its exact or its public figures alike."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypedDict, cast

import pandas as pd

from ...model.bands import as_counts, flow_bands, ramp_bands, values_of
from ...model.colours import COUNTS, SEGMENTS
from ...model.maps import Theme, theme_of
from ...model.result import Result
from ...model.table import Table
from ..contract import Analysis
from ..street_loads import summed_by_street, widths
from .rides import UNKNOWN_LINE

# A smaller share of the selection is not worth a sentence. A difference from everyone counts from half of it.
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
        note = streets.note + " Legs whose exit is unknown are left out."
        return [replace(streets.where(streets.rows["riders"] > 0), note=note)]

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        tables = result.tables
        if result.has_commuters:
            themes = [
                _places(result, "homes", "Where they live", "residents"),
                _places(result, "workplaces", "Where they work", "workers"),
            ]
            themes = themes[::-1] if facts_of(result)["end"] == "home" else themes
        else:
            bands = flow_bands(values_of(tables["stops"].rows, "boardings"), SEGMENTS[0], (0.6, 0.9, 0.98))
            themes = [theme_of(tables["stops"], "stops", "Where they board", "boardings", "boardings a day", bands)]
        if streets := tables.get("street_loads"):
            bands, mm = widths(streets, "riders", SEGMENTS[0], WIDEST_MM)
            themes.append(
                theme_of(
                    streets, "streets", "Where they ride", "riders", "aboard a day", bands, shape="band", mm_per_unit=mm
                )
            )
        return themes

    @staticmethod
    def findings(result: Result) -> list[str]:
        if not facts_of(result)["cards"]:
            return [
                "Nobody fits this question." if result.min_cards == 1 else "Too few riders fit this question to show."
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
    return f"{'Commuters' if facts['of_commuters'] else 'People'} who {facts['who']}" if facts["who"] else "All riders"


def places_of(result: Result, field: str) -> Table:
    """The zones, or in public the larger hexagons where there are any."""
    return (
        result.tables["zones"] if result.is_exact else result.tables.get(f"{field}_by_hexagon", result.tables["zones"])
    )


def times_shown(times: Table) -> dict[str, str]:
    """Name the two columns of times worth showing. Where arrivals are not timed, leaving home stands in for them."""
    is_timed = times.rows["reaches_work_everyone"].any()
    return ({"reaches_work": "reach work"} if is_timed else {"leaves_home": "leave home"}) | {
        "leaves_work": "leave work"
    }


def _places(result: Result, name: str, title: str, field: str) -> Theme:
    table = places_of(result, field)
    values = values_of(table.rows, field)
    shown = min(values.sum() / max(facts_of(result)["commuters"] or 0, 1), 1)
    bands = ramp_bands(values[values > 0], COUNTS, (0.3, 0.55, 0.75, 0.9, 0.97)) if values.any() else []
    bands = as_counts(bands, values[values > 0])
    note = f"{table.note} Shows {shown:.0%} of them."
    return theme_of(
        table,
        name,
        title,
        field,
        "commuters",
        bands,
        missing=result.missing * (result.min_cards > 1),
        empty=[field],
        note=note,
    )


def _count_sentences(result: Result) -> Iterator[str]:
    facts, summary, about = facts_of(result), result.summary, "about " * (result.min_cards > 1)
    cards, commuters = facts["cards"], facts["commuters"]
    if facts["of_commuters"]:
        yield f"They are {about}{cards:,} commuters, {_percent(cards / summary['commuters'])} of all."
    else:
        who_commute = (
            f" Of those, {about}{commuters:,} commute, {_percent(commuters / summary['commuters'])} of all commuters."
            if commuters
            else ""
        )
        yield f"They are {about}{cards:,} cards, {_percent(cards / summary['cards'])} of all.{who_commute}"
    if facts.get("rides"):
        has_regulars = facts["regulars"] and summary["working_days"] >= DAYS_FOR_REGULARS
        regulars = (
            f", and {about}{facts['regulars']:,} are regulars, with one at least every other day"
            if has_regulars
            else ""
        )
        yield f"They make {about}{facts['rides']:,.{0 if facts['rides'] >= 10 else 1}f} such rides a day{regulars}."
    if (facts["nearby"] or 0) > 2 * NOTABLE * cards:
        yield f"Another {facts['nearby']:,} use a stop within a short walk outside the area, and are not counted."


def _place_sentences(result: Result) -> Iterator[str]:
    facts = facts_of(result)
    who = "They" if facts["of_commuters"] else "The commuters"
    for end, field, verb in (("home", "residents", "live"), ("work", "workers", "work")):
        table = places_of(result, field)
        top = table.rows[(table.rows[field] > 0).fillna(False)].nlargest(3, field)
        if end != facts["end"] and len(top):
            shares = [
                f"{name} ({_percent(own / facts['commuters'])})"
                for name, own in zip(top["zone_name"], top[field], strict=True)
            ]
            yield f"{who} {verb} most often {'in' if table.name == 'zones' else 'round'} {_listed(shares)}."


def _way_sentences(result: Result) -> Iterator[str]:
    own, everyone = (row for _, row in result.tables["way_to_work"].rows.iterrows())
    if pd.notna(own["minutes"] - everyone["minutes"]):
        gap = round(own["minutes"]) - round(everyone["minutes"])
        against = (
            f"{abs(gap)} {'more' if gap > 0 else 'less'} than"
            if abs(gap) >= max(NOTABLE / 2 * everyone["minutes"], 2)
            else "about the same as"
        )
        long = own["share_over_45"]
        over = f" {_percent(long)} ride over 45 minutes." if pd.notna(long) and long >= NOTABLE else ""
        yield f"Their ride to work takes {own['minutes']:.0f} minutes, {against} everyone's {everyone['minutes']:.0f}.{over}"
    elif pd.notna(own["km"] - everyone["km"]):
        yield f"They live {own['km']:.1f} km from work in a straight line, against {everyone['km']:.1f} for everyone."


def _time_sentences(result: Result) -> Iterator[str]:
    rows, clauses = result.tables["times"].rows, []
    for field, verb in times_shown(result.tables["times"]).items():
        own, everyone = (rows[f"{field}_{whose}"].fillna(0).to_numpy(float) for whose in ("share", "everyone"))
        if (hours := own[:-1] + own[1:]).any():
            # Of two hours with the same commuters, the one that begins with the busier half is named.
            at = int((hours + 1e-9 * own[:-1]).argmax())
            usual = _percent(everyone[at : at + 2].sum())
            clauses.append(f"{_percent(hours[at])} {verb} in the hour from {rows['half_hour'][at]} (everyone: {usual})")
    if clauses:
        yield f"At the peak, {' and '.join(clauses)}."


def _line_sentences(result: Result) -> Iterator[str]:
    lines, changes = result.tables["lines"].rows, result.tables["changes"].rows
    if len(named := lines[lines["line"] != UNKNOWN_LINE][:3]):
        yield f"They board {'lines' if len(named) > 1 else 'line'} {_listed(list(named['line']))} most."
    for change in changes[(changes[["from_line", "to_line"]] != UNKNOWN_LINE).all(axis=1)][:1].itertuples():
        yield f"Their commonest change is from line {change.from_line} to line {change.to_line} at {change.stop_name}."


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{min(share, 1):.{1 if 0 < share < 0.02 else 0}%}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
