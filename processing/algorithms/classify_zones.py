from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class ClassifyZones(Algorithm):
    """Sorts zones into socioeconomic classes by housing price, population density and station density.

    Thinly populated zones, and those that lack a variable, are left out with the reason. The rest are standardised
    and clustered by K-means, and each class is named by its levels, such as "low price, high density, no subway".
    Any two of the three variables will do.
    """

    TITLE = "Classify zones"
    GROUP = "map"
    TAGS = "socioeconomic,k-means,cluster,typology"

    def declare(self) -> list[Any]:
        found = 'Left empty, it is the one that "Profile zones" writes.'
        return [
            *parameters.zones(optional=False),
            parameters.field("PRICE_FIELD", "Housing price field", "ZONES", found),
            parameters.field("POPULATION_FIELD", "Population density field", "ZONES", found),
            parameters.field("STATIONS_FIELD", "Station density field", "ZONES", found),
            *parameters.settings(*settings_of("classes"), "seed"),
            parameters.layer_output("OUTPUT", "Zone classes", "A row a zone.", parameters.POLYGONS),
            parameters.extra_output("CLASSES", "Means of each class", "A row a class."),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.places import classes
        from ...core.analyses.places.profiles import VARIABLES
        from ..framework.analysing import write_zone_tables
        from ..inputs import reading

        layer = reading.features(call, "ZONES")
        fields = {name: call.text(f"{name.removesuffix('_km2').upper()}_FIELD") for name in VARIABLES}
        with call.job() as job:
            profiles = classes.profiles_in(layer, reading.own_zones(call, layer, job), fields)
            classified = classes.classify_zones(profiles, call.settings, job)
        tables = [classified, classes.class_summary(classified)]
        return write_zone_tables(call, tables, OUTPUT="zone_profiles", CLASSES="zone_classes")
