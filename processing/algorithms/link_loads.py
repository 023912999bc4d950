from typing import Any, cast

from qgis.core import QgsProcessingParameterBoolean

from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr


class LinkLoads(Algorithm):
    """Counts the riders and commuters aboard each link of each line on an average working day, and ranks lines by crowding.

    Each leg is put on its line, direction and trip, or behind gates on the quickest path between its stations. Legs
    whose exit is unknown are shared out as the known ones from their line, stop and period are.

    Cards from a result folder need no network, since the result keeps its own. Without one, each line's order of stops
    is worked out from the records where they show it.
    """

    TITLE = "Loads on the lines"
    GROUP = "plan"
    TAGS = "crowding,load profile,bandwidth,gtfs,links,passenger kilometres"

    def declare(self) -> list[Any]:
        skip = QgsProcessingParameterBoolean("SKIP_WITHOUT_NETWORK", tr("Skip if there is no network"), False)
        # Optional, so that a model can offer it to scripts that do not name it.
        streets = parameters.extra_output(
            "OUTPUT", "Loads by street", "A band for each direction of each street.", parameters.LINES
        )
        streets.setCreateByDefault(True)
        return [
            parameters.cards("Segment commuters"),
            parameters.legs(),
            *parameters.timetable(),
            *parameters.lines(),
            parameters.described(
                skip, "Warn and write nothing, so that a model goes on. Otherwise the run fails.", advanced=True
            ),
            *parameters.counts(),
            *parameters.settings("peak_hours", "table_encoding"),
            *parameters.of_analysis(),
            streets,
            parameters.extra_output(
                "PROFILES", "Load profiles", "Each line's links, with boardings and segments.", parameters.LINES
            ),
            parameters.extra_output(
                "BY_LINE", "Lines", "Each line's busiest link and hour, and its riders for each vehicle."
            ),
            parameters.extra_output(
                "BY_PERIOD", "Loads by link and period", "For the day, and for five periods of it."
            ),
            parameters.extra_output(
                "BY_HALF_HOUR", "Loads by link and half hour", "Long, and much of it is too small to show."
            ),
            parameters.extra_output("OFF_NETWORK", "Lines and stops that the network lacks", "With their legs a day."),
            parameters.file_output(
                "RIDES",
                "Rides",
                "Each leg's line, direction, trip and distance. It names cards.",
                parameters.PARQUET,
                True,
            ),
            *parameters.figures(ON_NETWORK="Share of working days' legs that are on the network"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.link_loads import Facts
        from ...core.riders.ridetable import write_rides
        from ..framework.analysing import result_of, subject_for, write_outputs

        with call.job() as job:
            kinds, subject = subject_for(call, "indicators", (".link_loads", ".street_loads"), job)
            if not subject.placer:
                return {}
            result = result_of(call, kinds, subject, job)
        loads = {
            "OUTPUT": "street_loads",
            "PROFILES": "load_profiles",
            "BY_LINE": "line_loads",
            "BY_PERIOD": "link_loads",
        }
        outputs = write_outputs(call, result, **loads, BY_HALF_HOUR="link_half_hours", OFF_NETWORK="off_network")
        if call.is_given("RIDES") and subject.legs:
            with call.into_file("RIDES") as (path, job):
                write_rides(path, subject.legs, subject.placer, job)
            outputs["RIDES"] = str(call.output("RIDES"))
        facts = cast(Facts, result.summary)["network"]
        placed = facts["with_recorded_exit"] + facts["with_inferred_exit"] + facts["shared_out"]
        return outputs | {"ON_NETWORK": round(placed / max(facts["legs"], 1), 4)}
