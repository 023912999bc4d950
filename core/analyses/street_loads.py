"""Commuters along the real lines, with those that share a street summed (the paper's Figure 4, on the network)."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from ..base.job import Job
from ..model.bands import bandwidths
from ..model.colours import SEGMENTS, segment_colour
from ..model.figures import Figures, Shapes, label
from ..model.maps import Band, Theme, theme_of
from ..model.result import Result
from ..model.table import Heading, Role, Table
from ..network.streets import Streets
from .contract import Analysis

NOTE = "Each direction is drawn on its right-hand side, and lines that share a street are summed."
WIDEST_MM, WIDEST_SEGMENT_MM = 2.6, 1.4
# A map has at most as much ink as this many of the widest bands, drawn right across it.
MOST_BANDS_ACROSS = 11


class StreetLoads(Analysis):
    """The sums are made from the finished load profiles, so they can reveal nothing that those do not.

    Counting them from the legs would take a card that rides two lines of one street for two cards.
    """

    TITLE = "Along the lines"
    TABLES = ("street_loads",)
    OF_COMMUTERS = False
    NEEDS = ("legs", "placer")

    def finish(self, job: Job) -> list[Figures]:
        return street_figures(self.subject.streets, self.dataset.stops.plane.crs)

    @staticmethod
    def estimates(result: Result) -> list[Table]:
        return [summed_by_street(result, result.tables["load_profiles"])]

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        table, names = result.tables["street_loads"], result.summary.get("segment_names", [])

        def of_all(name: str, title: str, field: str, colour: str) -> Theme:
            bands, mm = widths(table, field, colour, WIDEST_MM)
            theme = theme_of(
                table,
                name,
                title,
                field,
                f"{field.replace('_', ' ')} aboard a day",
                bands,
                shape="band",
                mm_per_unit=mm,
            )
            return replace(theme, missing=result.missing if result.min_cards > 1 else "")

        riders = of_all(
            "street_riders",
            "Riders along the lines",
            "all_riders" if "all_riders" in table.rows else "riders",
            SEGMENTS[0],
        )
        if not result.has_commuters:
            return [riders]
        themes = [of_all("streets_0", "Commuters along the lines", "commuters", segment_colour(0))]
        # A segment's map is small, and leaves out the quiet streets.
        for number, name in enumerate(names, 1):
            bands, mm = widths(table, f"segment_{number}", segment_colour(number), WIDEST_SEGMENT_MM)
            own = replace(themes[0], name=f"streets_{number}", title=f"Along the lines: {number} · {name}", missing="")
            themes.append(
                replace(
                    own,
                    note=f"{table.note} The quietest streets are not drawn.",
                    field=f"segment_{number}",
                    bands=bands[1:],
                    mm_per_unit=mm,
                )
            )
        return [*themes, riders]


def street_figures(streets: Streets, crs: str) -> list[Figures]:
    """Return the two hidden tables that `summed_by_street` needs."""
    listed = {"street": label("", np.arange(len(streets.shapes)))}
    links = {"street": label("", streets.street), "link": label("", streets.link)}
    return [
        Figures("_streets", "", listed, always=True, shapes=Shapes("LineString", crs, streets.shapes)),
        Figures("_street_links", "", links, always=True),
    ]


def summed_by_street(result: Result, by_link: Table) -> Table:
    streets = result.tables["_streets"]
    summed = [name for name in by_link.rows if name.startswith(("riders", "commuters", "segment_", "all_riders"))]
    by_street = result.tables["_street_links"].rows.merge(by_link.rows[["link", "line", *summed]]).groupby("street")
    rows = pd.concat([by_street["line"].nunique().rename("lines"), by_street[summed].sum(min_count=1).round(3)], axis=1)
    rows = rows.reindex(streets.rows["street"]).astype({"lines": "Int64"}).reset_index(drop=True)
    own = {name: Heading(by_link.heading(name).label, role=Role.DERIVED) for name in summed}
    own["lines"] = Heading("Lines summed", role=Role.DERIVED)
    note = f"{by_link.note.partition(',')[0]}. {NOTE}"
    if result.min_cards > 1:
        note += " A line's link with too few cards to show is left out of the sum."
    rows = rows if result.min_cards > 1 else rows.fillna(0)
    return Table(
        "street_loads", "Loads by street", rows, note, streets.geometry, "LineString", streets.crs, own, is_long=True
    )


def widths(table: Table, field: str, colour: str, widest_mm: float) -> tuple[list[Band], float]:
    """Return a bandwidth map's classes and scale. Bands are thinner on a dense network, where they would merge."""
    values = table.rows[field].fillna(0).to_numpy(float)
    if (values > 0).any():
        size = np.ptp(shapely.total_bounds(np.asarray(table.geometry)[values > 0]).reshape(2, 2), axis=0).max()
        widest_mm *= min(1, MOST_BANDS_ACROSS * size * values.max() / (values @ shapely.length(table.geometry)))
    return bandwidths(values, colour, widest_mm)


ANALYSIS = StreetLoads
