from typing import Any

from qgis.core import (
    QgsProcessingOutputHtml,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterString,
)

from ...core.model.settings import settings_of
from ..framework import Algorithm, Call, parameters
from ..framework.resources import tr

WORDS = {
    "LINE": ("Line", "A line as the records call it, or several separated by commas."),
    "FROM_STOP": ("Link: from stop", "The id or name of a stop of the network. With the next stop, it names a link."),
    "TO_STOP": ("Link: to stop", "The next stop, in the direction of travel."),
    "STOP": ("Stop", "The id or name of a stop where they board or alight. The stops of its group count too."),
    "HOURS": ("Hours", "When they board, in whole or half hours, such as 7-9:30."),
    "CARD_TYPE": ("Card type", "A card type, or several separated by commas."),
}


class SelectRiders(Algorithm):
    """Profiles some of a result's riders: those who work or live in an area, or ride a line, a link or a stop.

    The profile says how many they are, where they live and work, when they arrive and leave, which lines and links they
    use, where they change, how long it takes, and how that differs from everyone. All the filters that you give must
    hold. The line, link, stop and hours must hold for one and the same ride, on a working day.

    A home or a workplace lies at the stop that its commuter uses there. So points, and small sites that hold no stop,
    take the stops within a walk of 400 m.

    The page, layers and workbook can be handed on. The folder private holds the same with exact figures.
    """

    TITLE = "Select riders"
    GROUP = "plan"
    TAGS = "who,profile,catchment,hospital,employer,select link,area,line,stop"

    def declare(self) -> list[Any]:
        described, number = parameters.described, parameters.number
        end = QgsProcessingParameterEnum(
            "END", tr("The area holds their"), ["home", "work"], False, "work", False, True
        )
        each = QgsProcessingParameterBoolean("EACH", tr("Also profile each feature of the area"), False)
        return [
            parameters.result_folder("RESULT", "Result folder"),
            *parameters.layer(
                "AREA", "Area", "Polygons, or points such as hospitals. A table with coordinates will do."
            ),
            described(end, "Whether the commuters live or work in the area."),
            described(
                number("WALK_METRES", "Walk round the area (m)", 0.0, 0, 5000), "Stops this near count as inside."
            ),
            described(each, "Each feature gets a folder under areas, and a row in the layer areas."),
            parameters.field("NAME_FIELD", "Name field of the area", "AREA", "Found by itself if it is called name."),
            *(
                described(QgsProcessingParameterString(name, tr(title), optional=True), help_text)
                for name, (title, help_text) in WORDS.items()
            ),
            described(number("SEGMENT", "Segment (0 for any)", 0, 0, 20), "A segment's number."),
            described(
                number("MIN_RIDES", "Fewest such rides", 1, 1, 1000),
                "Over all the working days. Raise it to leave out those who came only once or twice.",
            ),
            *parameters.settings(*settings_of("machine")),
            parameters.folder_output(
                "Folder for the profile", "It gets selection.html, with layers and tables beside it."
            ),
            QgsProcessingOutputHtml("REPORT", tr("Report")),
            *parameters.figures(CARDS="Cards, exactly", COMMUTERS="Commuters, exactly"),
        ]

    def execute(self, call: Call) -> dict[str, Any]:
        from contextlib import ExitStack

        import shapely

        from ...core.analyses.selection.areas import Areas
        from ...core.analyses.selection.index import Index
        from ...core.analyses.selection.presentation import Selection, facts_of, title_of
        from ...core.analyses.selection.profile import Profiler
        from ...core.analyses.selection.question import Question
        from ...core.base.errors import InputError
        from ..inputs import reading
        from ..outputs import loading, selection

        index, layer = Index.of(call.path("RESULT")), reading.optional_features(call, "AREA")
        areas = Areas.of(layer, call.text("NAME_FIELD"), index.dataset.stops) if layer else None
        if layer and areas and (lost := len(layer.geometry) - len(areas.names)):
            call.feedback.pushWarning(
                f"Features of {layer.source} with no shape near the city were left out: {lost:,}."
            )
        if (each := call.value("EACH", "Bool")) and not areas:
            raise InputError("EACH profiles each feature of AREA, which was not given. Give a layer as AREA.")
        question = Question(
            area=areas and shapely.union_all(areas.shapes),
            area_name=areas.name if areas else "",
            end=call.value("END", "EnumString"),
            walk_metres=call.value("WALK_METRES", "Double"),
            segment=call.value("SEGMENT", "Int"),
            min_rides=call.value("MIN_RIDES", "Int"),
            **{name.lower(): call.text(name).strip() for name in WORDS},
        )
        geopackages = [call.output() / files.geopackage for files in (selection.EXACT, selection.PUBLIC)]
        with ExitStack() as open_layers, call.into_folder([selection.PUBLIC.geopackage]) as (staging, job):
            exact, public = selection.write_profiles(
                Profiler(index), question, areas if each else None, staging.path, job
            )
            for geopackage in geopackages:
                open_layers.enter_context(loading.released(call.context.project(), geopackage))
        for height, theme in enumerate(Selection.maps(exact)[::2]):
            loading.load_later(
                call, geopackages[0], exact.tables[theme.table], theme, height, loading.group_name(call.output(), True)
            )
        for sentence in (title_of(public), *Selection.findings(public)):
            call.feedback.pushInfo(sentence)
        figures = {
            "CARDS": facts_of(exact)["cards"],
            "COMMUTERS": facts_of(exact)["commuters"] if exact.has_commuters else None,
        }
        return {"OUTPUT": str(call.output()), "REPORT": str(call.output() / selection.PAGE), **figures}
