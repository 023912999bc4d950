"""The ready-made models, built from the algorithms so that they cannot drift from them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QPointF

# Each step: its algorithm, where its inputs come from, and the outputs that the model keeps.
# An input is another step's output, in capitals the model's own parameter of that name, or a fixed switch.
Step = tuple[str, Mapping[str, str | bool], dict[str, str]]

IMPORTED = ("RECORDS", "FORMAT", "STOPS", "STOP_ID_FIELD", "TIMETABLE", "HOLIDAYS")
LOADS_HELP = (
    "It also gives the loads on the lines. With a timetable, inferred exits lie downstream and get a time, and riders "
    "are put on its trips. Without one, the lines are worked out from the records, and records that show none get no "
    "loads."
)
PREPARE: list[Step] = [
    ("importrecords", {name: name for name in IMPORTED}, {}),
    ("inferalightings", {"LEGS": "importrecords", "TIMETABLE": "TIMETABLE"}, {}),
    ("chainjourneys", {"LEGS": "inferalightings"}, {}),
    ("indicators", {"JOURNEYS": "chainjourneys"}, {}),
]


def _segment_and_map(zones: str) -> list[Step]:
    places = {"CARDS": "segmentcommuters", "ZONES": zones} | (
        {"ZONE_ID_FIELD": "ZONE_ID_FIELD"} if zones == "ZONES" else {}
    )
    return [
        ("segmentcommuters", {"CARDS": "identifycommuters", "SEGMENTS": "SEGMENTS"}, {"OUTPUT": "Cards"}),
        ("profilesegments", {"CARDS": "segmentcommuters"}, {"OUTPUT": "Segment profiles"}),
        ("homeworkdensity", places, {"OUTPUT": "Homes and workplaces"}),
        ("commutingroutes", places, {"OUTPUT": "Routes"}),
        (
            "linkloads",
            {
                "CARDS": "segmentcommuters",
                "LEGS": "inferalightings",
                "TIMETABLE": "TIMETABLE",
                "SKIP_WITHOUT_NETWORK": True,
            },
            {"OUTPUT": "Loads by street", "BY_LINE": "Loads by line", "PROFILES": "Load profiles"},
        ),
    ]


MODELS: dict[str, tuple[str, str, list[Step]]] = {
    "with-survey": (
        "The paper's steps",
        "The whole Beijing dataset as a chain of the single steps: a classifier from a survey, segments, maps and zone classes.",
        [
            *PREPARE,
            ("trainclassifier", {"CARDS": "indicators", "SURVEY": "SURVEY"}, {"OUTPUT": "Classifier"}),
            ("identifycommuters", {"CARDS": "indicators", "MODEL": "trainclassifier"}, {}),
            (
                "profilezones",
                {name: name for name in ("ZONES", "ZONE_ID_FIELD", "SALES", "POPULATION", "STATIONS")},
                {},
            ),
            ("classifyzones", {"ZONES": "profilezones"}, {"OUTPUT": "Zone classes"}),
            *_segment_and_map("classifyzones"),
            (
                "segmentsbyzoneclass",
                {"CARDS": "segmentcommuters", "ZONES": "classifyzones"},
                {"OUTPUT": "Segments by class"},
            ),
        ],
    ),
    "without-survey": (
        "Steps without a survey",
        "From records to commuters by the rule, their segments and their maps, step by step. It needs no survey and no model.",
        [*PREPARE, ("identifycommuters", {"CARDS": "indicators"}, {}), *_segment_and_map("ZONES")],
    ),
}


def write_models(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for file, (name, help_text, steps) in MODELS.items():
        model = QgsProcessingModelAlgorithm(name, "Models", "models")
        model.setHelpContent({"ALG_DESC": f"{help_text} {LOADS_HELP}"})
        for position, step in enumerate(steps):
            _add_step(model, position, *step)
        sources = (source for _, inputs, _ in steps for source in inputs.values())
        model.setParameterOrder([source for source in dict.fromkeys(sources) if str(source).isupper()])
        model.updateDestinationParameters()
        if not model.toFile(str(folder / f"{file}.model3")):
            raise OSError(f"{file}.model3 could not be written.")


def _add_step(model: Any, position: int, name: str, inputs: Mapping[str, str | bool], outputs: dict[str, str]) -> None:
    algorithm = QgsApplication.processingRegistry().algorithmById(f"commuters:{name}")
    child = QgsProcessingModelChildAlgorithm(algorithm.id())
    child.setChildId(name)
    child.setDescription(algorithm.displayName())
    child.setPosition(QPointF(480, 60 + 95 * position))
    for parameter, source in inputs.items():
        if isinstance(source, bool):
            child.addParameterSources(parameter, [Source.fromStaticValue(source)])
            continue
        if source.isupper() and not model.parameterDefinition(source):
            component = QgsProcessingModelParameter(source)
            component.setPosition(QPointF(140, 60 + 70 * len(model.parameterComponents())))
            model.addModelParameter(algorithm.parameterDefinition(parameter).clone(), component)
        child.addParameterSources(
            parameter,
            [Source.fromModelParameter(source) if source.isupper() else Source.fromChildOutput(source, "OUTPUT")],
        )
    kept = {}
    for row, (output, title) in enumerate(outputs.items()):
        kept[title] = QgsProcessingModelOutput(title, title)
        # The dialog would skip such an output. A script that does not name it still gets none.
        if not algorithm.parameterDefinition(output).createByDefault():
            kept[title].setDefaultValue("TEMPORARY_OUTPUT")
        kept[title].setChildId(name)
        kept[title].setChildOutputName(output)
        kept[title].setPosition(QPointF(800, 85 + 95 * position + 45 * row))
    child.setModelOutputs(kept)
    model.addChildAlgorithm(child)
