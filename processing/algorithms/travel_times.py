from contextlib import ExitStack
from typing import Any

from qgis.core import QgsProcessingOutputFile, QgsProcessingParameterEnum, QgsProcessingParameterString

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr

PLACES = ["zones", "stops"]
ACCESS, EXACT_ACCESS = "access.gpkg", "private/access.gpkg"


class TravelTimes(Algorithm):
    """Gives the travel times between a result's zones or stops, and each zone's workplaces within 30, 45 and 60 minutes.

    A time is the quickest way on the timetable of a typical working day, as the median over the hour round the
    departure, so it includes the wait. Over 180 minutes it is left empty. The result must have been made with a
    timetable. With a saved scenario, the times are those after its changes.

    The matrix is travel-times.csv, or travel-times.parquet beyond 10 million pairs. access.gpkg maps the workplaces of
    the result's commuters that each zone can reach, and the output's private folder has the same with exact figures.
    """

    TITLE = "Travel times"
    GROUP = "plan"
    TAGS = "matrix,skim,accessibility,access to jobs,isochrone,timetable"

    def declare(self) -> list[Any]:
        between = QgsProcessingParameterEnum(
            "BETWEEN", tr("Matrix between"), PLACES, defaultValue=PLACES[0], usesStaticStrings=True
        )
        departure = QgsProcessingParameterString("DEPARTURE", tr("Departure"), "08:00")
        scenario_help = 'A changes.json that "Test a scenario" wrote.'
        return [
            parameters.result_folder("RESULT", "Result"),
            parameters.described(
                between, "The result's zones that have a stop, or the timetable's stops and stations."
            ),
            parameters.described(departure, "The middle of the hour in which journeys begin."),
            parameters.file("SCENARIO", "Saved scenario", scenario_help, parameters.JSON, optional=True),
            *parameters.settings("table_encoding", *settings_of("machine")),
            parameters.folder_output("Folder for the travel times", "It gets the matrix and access.gpkg."),
            QgsProcessingOutputFile("MATRIX", tr("Matrix")),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.scenario import access
        from ...core.analyses.scenario.opening import TimedResult
        from ...core.model.hours import minute_of_day
        from ...core.model.result import EXACT, PUBLIC
        from ...core.render.timematrix import TimeMatrix
        from ..inputs.scenario import changed_day, feeds_of, saved_scenario
        from ..outputs import loading
        from ..outputs.geopackage import write_geopackage

        scenario, minute = saved_scenario(call), minute_of_day(call.value("DEPARTURE"), "DEPARTURE")
        feeds, result = feeds_of(call, scenario), TimedResult.at(call.path("RESULT"))
        by_stop = call.value("BETWEEN", "EnumString") == "stops"
        halves = {ACCESS: PUBLIC, EXACT_ACCESS: EXACT} if result.dataset.has_commuters else {}
        with ExitStack() as open_layers, call.into_folder(list(halves)) as (staging, job):
            if not halves:
                job.note("The result has no commuters, and so no workplaces to reach. Only the matrix was written.")
            day = changed_day(scenario, feeds, result, job).day
            zones, stops = access.zones_with_service(result, day), access.stops_with_service(day)
            reaches = {name: access.Reach(result.zone_table(files), zones) for name, files in halves.items()}
            matrix = TimeMatrix(stops.ids, "stop", job) if by_stop else TimeMatrix(zones.ids, "zone", job)
            with job.stage("Timing the journeys between zones", 0.2 if by_stop else 0.8):
                for block, minutes in access.times_between(day, zones, minute, job):
                    for reach in reaches.values():
                        reach.add(block, minutes)
                    if not by_stop:
                        matrix.add(block, minutes)
            with job.stage("Timing the journeys between stops" if by_stop else None, 0.7 * by_stop):
                for block, minutes in access.times_between(day, stops, minute, job) if by_stop else ():
                    matrix.add(block, minutes)
            written = matrix.write(staging.path)
            tables = {name: reach.table(minute, name == EXACT_ACCESS) for name, reach in reaches.items()}
            for name, table in tables.items():
                write_geopackage(staging.path(name), [table], access.access_maps(table), job)
                open_layers.enter_context(loading.released(call.context.project(), call.output() / name))
        if tables:
            table = tables[EXACT_ACCESS]
            group = loading.group_name(call.output(), True)
            loading.load_later(call, call.output() / EXACT_ACCESS, table, access.access_maps(table)[0], 0, group)
        return {"OUTPUT": str(call.output()), "MATRIX": str(call.output() / written)}
