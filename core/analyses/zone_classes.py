"""The zones' profiles and socioeconomic classes, and each segment's spread over those (the paper's Figures 5 and 6)."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ..base.job import Job
from ..base.messages import say
from ..model.bands import ramp_bands, values_of
from ..model.colours import DISTANCE, class_colour
from ..model.figures import Figures, Grouping, count, derived, label, ratio
from ..model.maps import Band, Theme, theme_of
from ..model.result import Result
from ..model.table import SHARE, Table
from ..riders.commuters import with_everyone
from .contract import Analysis
from .places.classes import UNCLASSIFIED, class_names, class_summary
from .places.profiles import VARIABLES


class ZoneClasses(Analysis):
    TITLE = "Zone classes"
    TABLES = ("zone_profiles", "zone_classes", "segments_by_class")
    NEEDS = ("given_zones", "profiles")

    def finish(self, job: Job) -> list[Figures]:
        profiles = cast(Table, self.subject.profiles)
        figures = [replace(Figures.given(profiles), always=self.subject.zones.settled)]
        if "zone_class" in profiles.rows:
            figures.append(Figures.given(class_summary(profiles)))
            figures += [self._segments_by_class(profiles)] if self.subject.segments else []
        return figures

    def _segments_by_class(self, profiles: Table) -> Figures:
        # Class 0 is for zones without a class, and for homes in no zone.
        class_of = np.append(profiles.rows["zone_class"].fillna(0).to_numpy(int), 0)
        names = class_names(profiles)
        classes = class_of.max() + 1
        segment_names = np.array([say("Everyone"), *self.subject.segments], object)
        commuters, own_segment = with_everyone(self.commuters, True)
        segment, zone_class = np.divmod(np.arange(len(segment_names) * classes), classes)
        row = own_segment * classes + class_of[self.subject.zone_of_stop[commuters["home_stop"]]]
        columns = {
            "segment": label("Segment", segment),
            "segment_name": label("Segment name", segment_names[segment]),
            "zone_class": label("Class", zone_class),
            "class_name": label("Class name", [names.get(number, UNCLASSIFIED) for number in zone_class]),
            "commuters": count("Commuters", Grouping(row, commuters["card_key"], len(segment)).cells()),
            "_size": count("", Grouping(own_segment, commuters["card_key"], len(segment_names)).cells().take(segment)),
            "share": derived("Share", lambda rows: ratio(rows["commuters"], rows["_size"]).clip(upper=1), 4, SHARE),
        }
        note = say("By home zone.")
        if "population_km2" in profiles.rows:
            people = (profiles.rows["population_km2"] * profiles.rows["area_km2"]).fillna(0)
            baseline = np.bincount(class_of[:-1], people, classes) / people.sum()

            def concentration(rows: pd.DataFrame) -> Any:
                """Return the segment's share in each class over the population's share, among classified zones only.

                Counting commuters whose homes are unknown would make every class look avoided.
                """
                classified = 1 - rows["share"].where(zone_class == 0).groupby(segment).transform("sum")
                usual = ratio(baseline, 1 - baseline[0])[zone_class]
                return ratio(ratio(rows["share"], classified), usual).where(zone_class > 0)

            columns["population_share"] = label("Share of the population", baseline[zone_class].round(4), SHARE)
            columns["concentration"] = derived("Concentration", concentration, 2)
            note += say(
                " A concentration over 1 means that more of the segment lives in the class than its population would "
                "suggest."
            )
        return Figures("segments_by_class", "Segments by zone class", columns, note, always=True)

    @staticmethod
    def maps(result: Result) -> list[Theme]:
        zones, themes = result.tables["zone_profiles"], []
        if "zone_class" in zones.rows:
            names = class_names(zones)
            bands = [
                Band(
                    say("{number} · {name}", number=number, name=name),
                    class_colour(number, max(names)),
                    number,
                    number + 1,
                )
                for number, name in names.items()
            ]
            theme = theme_of(
                zones, "zone_classes", say("Zone classes"), "zone_class", say("class"), bands, missing=UNCLASSIFIED
            )
            themes.append(theme)
        for name in (name for name in VARIABLES if name in zones.rows):
            title, bands = zones.heading(name).label, ramp_bands(values_of(zones.rows, name), DISTANCE)
            themes.append(theme_of(zones, name, title, name, title, bands, note="", missing=say("No data")))
        return themes


ANALYSIS = ZoneClasses
