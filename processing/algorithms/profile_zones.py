from typing import Any

from ..framework import Algorithm, Call, parameters


class ProfileZones(Algorithm):
    """Gives each zone its mean housing price, population density and subway station density.

    Price comes from sale points or from a field of the zones. Population comes from a field of the zones, or from
    other polygons whose people are shared out by area. Any of the three may be left out; classes need two.

    Areas are measured on the ellipsoid, whatever the CRS. Broken polygons are repaired, and a zone without a sale
    has no price.
    """

    TITLE = "Profile zones"
    GROUP = "map"
    TAGS = "socioeconomic,housing price,population,stations"

    def declare(self) -> list[Any]:
        return [
            *parameters.zones(optional=False),
            *parameters.zone_data(),
            *parameters.settings("table_encoding"),
            parameters.layer_output("OUTPUT", "Zone profiles", "A row a zone.", parameters.POLYGONS),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.places.profiles import profile_zones
        from ..framework.analysing import write_zone_tables
        from ..inputs import reading

        with call.job() as job:
            inputs = reading.places(call)
            profiles = profile_zones(reading.own_zones(call, inputs.zones, job), inputs.data, job)
        return write_zone_tables(call, [profiles], OUTPUT=profiles.name)
