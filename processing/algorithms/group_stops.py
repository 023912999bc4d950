from typing import Any

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters


class GroupStops(Algorithm):
    """Joins nearby stops into groups that a rider would think of as one place.

    Stops within 300 m of one another join, and a group is cut where it would be over 800 m wide. Each is named after
    its most central stop.

    "Import records" does the same by itself. Use this to see the groups, or to change them: edit the field stop_group
    and give the layer as the stops.
    """

    TITLE = "Group stops"
    GROUP = "prepare"
    TAGS = "stations,cluster,dbscan,gtfs"

    def declare(self) -> list[Any]:
        return [
            *parameters.stops(optional=False),
            *parameters.settings(*settings_of("stops"), "table_encoding"),
            parameters.layer_output("OUTPUT", "Grouped stops", "The stops with their groups.", parameters.POINTS),
            *parameters.figures(GROUPS="Stop groups"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.ingest.stops.stoplayer import grouped_stop_layer
        from ..inputs import reading
        from ..outputs import sinks

        with call.job() as job:
            layer = grouped_stop_layer(reading.stop_table(call), call.settings, job)
        return {"OUTPUT": sinks.write_sink(call, "OUTPUT", layer), "GROUPS": layer.rows["stop_group"].nunique()}
