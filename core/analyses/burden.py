"""Who has it worst: the minutes, changes and speed of the way to work, by home zone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypedDict, cast

import numpy as np
import pandas as pd

from ..base.arrays import Array
from ..base.job import Job
from ..base.partitions import Columns, concatenate
from ..model.bands import as_counts, ramp_bands, values_of
from ..model.colours import DISTANCE
from ..model.figures import Column, Figures, Grouping, count, derived, ratio
from ..model.maps import Band, Theme, theme_of
from ..model.result import Result
from ..model.table import SHARE
from ..model.zones import zone_labels, zone_shapes
from ..riders.waytowork import CHANGE_PARTS
from .contract import Analysis, Subject, decimal
from .part import Part

LONG_MINUTES = (45, 60)
# With fewer commuters than this, a zone's mean owes too much to chance and to the blur to be ranked.
FEWEST_RANKED = 20
# A zone that is less than this behind everyone is not worth a sentence.
NOTABLE_MINUTES = 5
MEASURED = "Times run from the first boarding to the last exit, without the walks. Speed is in a straight line."


class Facts(TypedDict):
    burden: dict[str, float | None]


class Burden(Analysis):
    TITLE = "Who has it worst"
    TABLES = ("burden",)
    NEEDS = ("legs", "given_zones")

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.ways: list[Columns] = []
        self.of_cards: dict[str, dict[int, Array]] = {"minutes_to_work": {}, "changes_to_work": {}}

    def add(self, part: Part) -> None:
        self.ways.append(ways := part.ways_to_work)
        for column, values in zip(
            self.of_cards.values(), (ways["seconds"] / 60, ways["changes"] / CHANGE_PARTS), strict=True
        ):
            column[part.index] = part.of_commuters(values)

    def card_columns(self) -> Mapping[str, Mapping[int, Array]]:
        return self.of_cards

    def finish(self, job: Job) -> list[Figures]:
        zones, ways = self.subject.zones, concatenate(self.ways)
        homes = Grouping(self.subject.zone_of_stop[ways["home_stop"]], ways["card_key"], len(zones))

        def rank(rows: pd.DataFrame) -> pd.Series:
            return rows["minutes"].where(rows["timed"] >= FEWEST_RANKED).rank(method="first", ascending=False)

        columns = zone_labels(zones) | burden_columns(homes, ways) | {"rank": derived("Rank", rank, 0)}
        note = f"{MEASURED} Zones with {FEWEST_RANKED} timed commuters or more are ranked, the longest way first."
        city = Grouping(np.zeros(len(homes.row), int), homes.keys, 1)
        return [
            Figures(
                "burden",
                "The way to work, by home zone",
                columns,
                note,
                zones.public,
                ["commuters"],
                shapes=zone_shapes(zones),
            ),
            Figures("_city_burden", "", burden_columns(city, ways), always=True),
        ]

    @staticmethod
    def facts(result: Result) -> Facts:
        return {"burden": {str(name): decimal(own) for name, own in result.tables["_city_burden"].rows.iloc[0].items()}}

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table = result.tables["burden"]
        theme = partial(theme_of, table, missing=result.missing, empty=["commuters"])
        shown = [
            ("minutes", "Minutes to work", "mean minutes, by home zone", DISTANCE),
            *(
                (f"over_{limit}", f"Over {limit} minutes to work", "commuters, by home zone", DISTANCE)
                for limit in LONG_MINUTES
            ),
            ("changes", "Changes on the way to work", "mean changes, by home zone", DISTANCE),
            ("kmh", "Speed on the way to work", "km/h in a straight line, by home zone", DISTANCE[::-1]),
        ]

        def bands(field: str, ramp: Sequence[str]) -> list[Band]:
            own = ramp_bands(values := values_of(table.rows, field), ramp)
            return as_counts(own, values) if field.startswith("over_") and len(values) else own

        return [
            theme(f"burden_{field}", title, field, unit, bands(field, ramp))
            for field, title, unit, ramp in shown
            if field == "changes" or table.rows["minutes"].notna().any()
        ]

    @staticmethod
    def findings(result: Result) -> list[str]:
        city, rows = cast(Facts, result.summary)["burden"], result.tables["burden"].rows
        if rows["rank"].count() < 2:
            return []
        worst, long = rows.loc[rows["rank"].idxmin()], city["share_over_45"] or 0
        if worst["minutes"] < (city["minutes"] or 0) + NOTABLE_MINUTES:
            return []
        return [
            (f"{long:.0%} of commuters ride over 45 minutes to work. " if long >= 0.01 else "")
            + f"The way is longest from {worst['zone_name']}, at about {worst['minutes']:.0f} minutes against "
            f"{city['minutes']:.0f} for everyone."
        ]


def burden_columns(by: Grouping, ways: Columns) -> dict[str, Column]:
    """Return the way to work of each row's commuters. `ways` has the columns of `Part.ways_to_work`."""
    seconds, metres = ways["seconds"], ways["metres"]
    metres_an_hour = np.round(3600 * metres / np.where(seconds >= 60, seconds, np.nan))

    def scaled(column: Column, parts: int) -> Column:
        return replace(column, values=column.values / parts)

    def share(limit: int, rows: pd.DataFrame) -> pd.Series:
        return ratio(rows[f"over_{limit}"], rows["timed"]).clip(upper=1)

    columns = {
        "commuters": count("Commuters", by.cells()),
        "timed": count("Whose way is timed", by.cells(np.isfinite(seconds))),
        "minutes": scaled(by.mean("Minutes", seconds, 1), 60),
        "changes": scaled(by.mean("Changes", ways["changes"], 2, part=1), CHANGE_PARTS),
        "km": scaled(by.mean("Straight distance", metres, 1, "km"), 1000),
        "kmh": scaled(by.mean("Speed", metres_an_hour, 1, "km/h"), 1000),
    }
    for limit in LONG_MINUTES:
        columns[f"over_{limit}"] = count(f"Over {limit} minutes", by.cells(seconds > 60 * limit))
        columns[f"share_over_{limit}"] = derived(f"Share over {limit} minutes", partial(share, limit), 3, SHARE)
    return columns


ANALYSIS = Burden
