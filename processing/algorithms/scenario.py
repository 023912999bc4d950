from contextlib import ExitStack
from typing import Any

from qgis.core import QgsProcessingOutputHtml, QgsProcessingParameterMultipleLayers, QgsProcessingParameterString

from ...core.analyses.scenario.defaults import HEADWAY, HOURS, JOURNEYS, KMH
from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr

# The outputs that give one of the commuters' exact figures.
FIGURES = {
    "GAIN": ("gain", "Commuters who gain"),
    "LOSE": ("lose", "Commuters who lose"),
    "NO_WAY": ("no_way", "Commuters left with no way"),
    "NET_HOURS": ("net_hours", "Net hours that commuters save a day"),
    "MINUTES_PER_VEHICLE_HOUR": ("minutes_per_vehicle_hour", "Net minutes that commuters save for each vehicle hour"),
}


class Scenario(Algorithm):
    """Tests a change of service on a result's real riders: who gains, who loses, and by how many minutes.

    Give any mix of another GTFS feed, lines to remove, stops to close, new headways or speeds, and new lines drawn as
    a layer. Each commuter's way to work and home, and a sample of all journeys, are timed on the timetable before and
    after. The result must have been made with a timetable.

    It gives the hours saved and lost by zone, segment and equity fifth, and the vehicle hours added or saved. The
    changes are saved as changes.json, to give as SCENARIO with another result. The output's private folder holds the
    exact figures, and each commuter's times. It cannot show new riders, crowding, or the walk from the door.
    """

    TITLE = "Test a scenario"
    GROUP = "plan"
    TAGS = "what if,service change,new line,headway,cut,network redesign,travel time"

    def declare(self) -> list[Any]:
        feeds = QgsProcessingParameterMultipleLayers(
            "NEW_TIMETABLE", tr("Another timetable"), parameters.SourceType.File, optional=True
        )
        hours = 'Add hours after @ to change only the trips that begin then, as in "{} @ 7-10 & 16-19".'
        return [
            parameters.result_folder("RESULT", "Result"),
            _text("NAME", "Name of the scenario", "For the report's title."),
            _text("REMOVE_LINES", "Lines to remove", f'Their names, as in "12, 14X". {hours.format(12)}'),
            _text(
                "CLOSE_STOPS",
                "Stops to close",
                "The feed's stop ids, with commas between. A name closes all the stops of that place.",
            ),
            _text("HEADWAYS", "New headways (min)", f'As in "12 = 5, 14X = 7.5". {hours.format("12 = 5")}'),
            _text(
                "SPEEDS",
                "New speeds",
                f'In km/h or as a change, as in "12 = 22, 14X = +15%". {hours.format("12 = 22")}',
            ),
            *parameters.layer(
                "NEW_LINES",
                "New lines",
                "A line calls at the stops where it has a vertex, and runs both ways. Its optional fields are name, kmh, "
                'headway, hours, one_way, and stops: "all" for every stop that it passes, or a list of stop ids.',
                parameters.LINES,
            ),
            *(_number(own) for own in (KMH, HEADWAY)),
            _text("NEW_HOURS", HOURS.title, HOURS.help, HOURS.default),
            parameters.described(feeds, "GTFS feeds that replace the whole timetable. Their stop ids may differ."),
            parameters.datum("NEW_TIMETABLE", "Another timetable"),
            parameters.file(
                "SCENARIO", "Saved scenario", "A changes.json. Other changes are added to it.", parameters.JSON, True
            ),
            *parameters.advanced(
                [
                    _text(
                        "NEW_TIMETABLE_DATE",
                        "Date in the other timetable",
                        "As in 2026-03-17. Left empty, a typical one.",
                    ),
                    _number(JOURNEYS),
                ]
            ),
            *parameters.settings("table_encoding", *settings_of("machine")),
            parameters.folder_output(
                "Folder for the scenario", "It gets scenario.html, with layers and tables beside it."
            ),
            QgsProcessingOutputHtml("REPORT", tr("Report")),
            *parameters.figures(
                **{name: title for name, (_, title) in FIGURES.items()}, VEHICLE_HOURS="Vehicle hours added"
            ),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from ...core.analyses.scenario.opening import TimedResult
        from ...core.analyses.scenario.presentation import WhatIf, facts_of
        from ...core.analyses.scenario.study import Study
        from ...core.analyses.scenario.tables import answers_of
        from ...core.disclosure.gate import disclose
        from ..inputs.scenario import changed_day, feeds_of, given_scenario
        from ..outputs import loading
        from ..outputs import scenario as files

        scenario = given_scenario(call)
        feeds, result = feeds_of(call, scenario), TimedResult.at(call.path("RESULT"))
        geopackages = [call.output() / own.geopackage for own in (files.EXACT, files.PUBLIC)]
        with ExitStack() as open_layers, call.into_folder([files.PUBLIC.geopackage, files.PAGE]) as (staging, job):
            # The changes are made first, so that a mistake in them is found before the long work.
            changed = changed_day(scenario, feeds, result, job)
            with job.stage(None, 0.5):
                study = Study.of(result, call.value("JOURNEYS", "Int"), job)
            with job.stage(None, 0.8 / (1 + len(changed.added) * (len(changed.steps) > 1))):
                outcome = study.test(scenario, changed, job)
            with job.stage(None, 0 if outcome.lines_are_scored else 0.8):
                outcome = outcome.with_lines_scored(job)
            with job.stage("Writing the layers and the report", 1):
                answers = answers_of(outcome, job)
                exact, public = answers.exact(), disclose(answers)
                files.write_scenario(outcome, exact, public, staging.path, job)
            for geopackage in geopackages:
                open_layers.enter_context(loading.released(call.context.project(), geopackage))
        theme = WhatIf.maps(exact)[0]
        loading.load_later(
            call, geopackages[0], exact.tables[theme.table], theme, 0, loading.group_name(call.output(), True)
        )
        for sentence in WhatIf.findings(public):
            call.feedback.pushInfo(sentence)
        call.feedback.pushInfo(
            "Seconds: " + "; ".join(f"{stage} {seconds:.1f}" for stage, seconds in job.seconds.items())
        )
        facts = facts_of(exact)
        figures = {name: facts.get("of_commuters", {}).get(fact) for name, (fact, _) in FIGURES.items()}
        paths = {"OUTPUT": str(call.output()), "REPORT": str(call.output() / files.PAGE)}
        return paths | figures | {"VEHICLE_HOURS": facts["vehicle_hours"]}


def _text(name: str, title: str, help_text: str, default: str | None = None) -> Any:
    return parameters.described(QgsProcessingParameterString(name, tr(title), default, optional=True), help_text)


def _number(setting: Any) -> Any:
    number = parameters.number(setting.name.upper(), setting.title, setting.default, *setting.limits)
    return parameters.described(number, setting.help)
