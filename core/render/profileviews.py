"""A selection's profile as the explorer shows it: its layers, lists and charts."""

from ..analyses.selection.presentation import Selection, facts_of, places_of
from ..model.maps import SELECTED
from ..model.result import Result
from ..model.table import Table
from . import charts
from .page import formatted_rows
from .views import View, map_view

CHART_INCHES, LISTED_ROWS = 4.6, 40
# Each list's table and columns. The first column is the one that may be shortened.
LISTS = {
    "Lines": ("lines", ["line", "boardings", "share_of_line"]),
    "Links": ("links", ["from_name", "to_name", "line", "riders"]),
    "Changes": ("changes", ["stop_name", "from_line", "to_line", "changes"]),
    "Stops": ("stops", ["stop_name", "boardings"]),
    "Segments": ("segments", ["segment_name", "commuters", "share", "share_of_everyone"]),
}


def maps_of_places(profile: Result) -> dict[str, str]:
    """Return the titles, by name, of the maps that can lie under the rides."""
    return {theme.name: theme.title for theme in Selection.maps(profile) if theme.shape != "band"}


def layers(profile: Result, places: str) -> list[View]:
    """Return the layers from the top down: what was selected, the rides, and one map of places."""
    themes = [theme for theme in Selection.maps(profile)[::-1] if theme.shape == "band" or theme.name == places]
    outline: list[View] = [(profile.tables[SELECTED], None)] if SELECTED in profile.tables else []
    return outline + [map_view(profile, theme) for theme in themes]


def lists(profile: Result) -> dict[str, tuple[list[str], list[tuple[str, ...]]]]:
    """Return the headings and the formatted rows of each list that has any."""

    def listed(table: Table, columns: list[str], by: str = "") -> tuple[list[str], list[tuple[str, ...]]]:
        rows = (
            table.rows[(table.rows[by] > 0).fillna(False)].nlargest(LISTED_ROWS, by) if by else table.rows[:LISTED_ROWS]
        )
        return [str(table.heading(name)) for name in columns], formatted_rows(rows[columns], table)

    found = {}
    if profile.has_commuters and facts_of(profile)["commuters"]:
        for title, field in (("Homes", "residents"), ("Workplaces", "workers")):
            found[title] = listed(places_of(profile, field), ["zone_name", field], field)
        table = profile.tables["way_to_work"]
        (_, *headings), rows = listed(
            table, ["group", "minutes", "changes", "km", "kmh", "share_over_45", "share_over_60"]
        )
        found["Way"] = (
            ["To work", *(row[0] for row in rows)],
            list(zip(headings, *(row[1:] for row in rows), strict=True)),
        )
    found |= {
        title: listed(profile.tables[name], own) for title, (name, own) in LISTS.items() if name in profile.tables
    }
    return {title: own for title, own in found.items() if own[1] and facts_of(profile)["cards"]}


def pictures(profile: Result, result: Result, line: str) -> list[tuple[str, bytes]]:
    """Return the captions and charts: the load profile of any `line` that was asked about, and the times of travel."""
    found = []
    if line and "load_profiles" in result.tables:
        rows = result.tables["load_profiles"].rows
        if len(rows := rows[rows["line"] == line]):
            found.append((f"All who are aboard line {line}", charts.load_profile(rows, CHART_INCHES)))
    if facts_of(profile)["cards"]:
        found.append(("When they travel", charts.selection_times(profile.tables, CHART_INCHES)))
    return found
