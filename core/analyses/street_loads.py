"""Commuters along the real lines, with those that share a street summed (the paper's Figure 4, on the network)."""

from typing import cast

import numpy as np
import pandas as pd

from ..base.job import Job
from ..model.bands import bandwidths, values_of
from ..model.colours import SEGMENTS, segment_colour
from ..model.figures import Figures, Shapes, label
from ..model.maps import Theme, theme_of
from ..model.result import Result
from ..model.table import Heading, Role, Table
from ..network.placing import Placer
from ..network.streets import streets_of
from .contract import Analysis

NOTE = "On an average working day. Each direction is drawn on its right-hand side, and lines that share a street are summed."


class StreetLoads(Analysis):
    """The sums are made from the finished load profiles, so they can reveal nothing that those do not.

    Counting them from the legs would take a card that rides two lines of one street for two cards.
    """

    TITLE = "Commuters along the lines"
    TABLES = ("street_loads",)
    NEEDS = ("legs", "placer")

    def finish(self, job: Job) -> list[Figures]:
        plane = self.dataset.stops.plane
        streets = streets_of(cast(Placer, self.subject.placer).network, plane)
        shapes = Shapes("LineString", plane.crs, streets.shapes)
        return [
            Figures("_streets", "", {"street": label("", np.arange(len(streets.shapes)))}, always=True, shapes=shapes),
            Figures(
                "_street_links", "", {"street": label("", streets.street), "link": label("", streets.link)}, always=True
            ),
        ]

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        streets, profiles = result.tables["_streets"], result.tables["load_profiles"]
        summed = [name for name in profiles.rows if name in ("riders", "commuters") or name.startswith("segment_")]
        links = result.tables["_street_links"].rows.merge(profiles.rows[["link", "line", *summed]])
        by_street = links.groupby("street")
        rows = pd.concat(
            [by_street["line"].nunique().rename("lines"), by_street[summed].sum(min_count=1).round(3)], axis=1
        )
        rows = rows.reindex(streets.rows["street"]).astype({"lines": "Int64"}).reset_index(drop=True)
        own = {name: Heading(profiles.heading(name).label, role=Role.DERIVED) for name in summed}
        own["lines"] = Heading("Lines summed", role=Role.DERIVED)
        note = NOTE + (
            " A line's link with too few cards to show is left out of the sum." if result.min_cards > 1 else ""
        )
        rows = rows if result.min_cards > 1 else rows.fillna(0)
        return [
            Table(
                "street_loads",
                "Loads by street",
                rows,
                note,
                streets.geometry,
                "LineString",
                streets.crs,
                own,
                is_long=True,
            )
        ]

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table, names = result.tables["street_loads"], result.summary.get("segment_names", [])

        def theme(name: str, title: str, field: str, unit: str, colour: str, alike: list[str]) -> Theme:
            values = np.concatenate([values_of(table.rows, own) for own in alike])
            bands, mm = bandwidths(values, colour, 3 if len(alike) == 1 else 2)
            missing = result.missing if result.min_cards > 1 else ""
            return theme_of(
                table, name, title, field, f"{unit} aboard a day", bands, shape="band", mm_per_unit=mm, missing=missing
            )

        # All segments share one scale of widths, so that their maps can be compared.
        fields = [f"segment_{number}" for number in range(1, len(names) + 1)]
        return [
            theme("streets_0", "Commuters along the lines", "commuters", "commuters", segment_colour(0), ["commuters"]),
            *(
                theme(
                    f"streets_{number}",
                    f"Along the lines: {number} · {name}",
                    field,
                    "commuters",
                    segment_colour(number),
                    fields,
                )
                for number, (name, field) in enumerate(zip(names, fields, strict=True), 1)
            ),
            theme("street_riders", "All riders along the lines", "riders", "riders", SEGMENTS[0], ["riders"]),
        ]


ANALYSIS = StreetLoads
