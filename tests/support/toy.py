"""The example of docs/contributing.md: an analysis that the plugin knows of only from its line in the list."""

from commuter_patterns.core.analyses.contract import Analysis
from commuter_patterns.core.model.bands import ramp_bands, values_of
from commuter_patterns.core.model.colours import DENSITY
from commuter_patterns.core.model.figures import Figures, count
from commuter_patterns.core.model.maps import theme_of
from commuter_patterns.core.model.settings import Setting
from commuter_patterns.core.model.zones import zone_labels, zone_shapes

LONG_KM = Setting("long_km", 8.0, "A long commute (km)", "In a straight line.", (1, 100))


class LongCommutes(Analysis):
    TITLE = "Long commutes"
    TABLES = ("long_commutes",)
    NEEDS = ("given_zones",)

    def finish(self, job):
        zones, homes = self.subject.zones, self.subject.by_zone("home_stop")
        is_long = self.commuters["commute_km"] > LONG_KM.of(self.dataset.settings)
        job.note("A commute is long from {km:g} km.", km=LONG_KM.of(self.dataset.settings))
        columns = {**zone_labels(zones), "far": count("Residents who commute far", homes.cells(is_long))}
        return [Figures("long_commutes", self.TITLE, columns, "", zones.public, ["far"], shapes=zone_shapes(zones))]

    @staticmethod
    def maps(result):
        table = result.tables["long_commutes"]
        bands = ramp_bands(values_of(table.rows, "far"), DENSITY)
        return [theme_of(table, "long_commutes", table.title, "far", "commuters", bands, missing=result.missing)]

    @staticmethod
    def findings(result):
        return [f"Up to {result.tables['long_commutes'].rows['far'].max()} residents of one zone commute far."]


ANALYSIS = LongCommutes
