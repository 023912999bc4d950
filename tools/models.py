"""The ready-made models, built from the algorithms so that they cannot drift from them."""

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
# An input is another step's output, or in capitals the model's own parameter of that name.
Step = tuple[str, dict[str, str], dict[str, str]]

PREPARE: list[Step] = [
    ("importrecords", {name: name for name in ("RECORDS", "FORMAT", "STOPS", "STOP_ID_FIELD", "HOLIDAYS")}, {}),
    ("inferalightings", {"LEGS": "importrecords"}, {}),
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
        model.setHelpContent({"ALG_DESC": help_text})
        for position, step in enumerate(steps):
            _add_step(model, position, *step)
        model.setParameterOrder(
            list(dict.fromkeys(source for _, inputs, _ in steps for source in inputs.values() if source.isupper()))
        )
        model.updateDestinationParameters()
        if not model.toFile(str(folder / f"{file}.model3")):
            raise OSError(f"{file}.model3 could not be written.")


def _add_step(model: Any, position: int, name: str, inputs: dict[str, str], outputs: dict[str, str]) -> None:
    algorithm = QgsApplication.processingRegistry().algorithmById(f"commuters:{name}")
    child = QgsProcessingModelChildAlgorithm(algorithm.id())
    child.setChildId(name)
    child.setDescription(algorithm.displayName())
    child.setPosition(QPointF(480, 60 + 95 * position))
    for parameter, source in inputs.items():
        if source.isupper() and not model.parameterDefinition(source):
            component = QgsProcessingModelParameter(source)
            component.setPosition(QPointF(140, 60 + 70 * len(model.parameterComponents())))
            model.addModelParameter(algorithm.parameterDefinition(parameter).clone(), component)
        child.addParameterSources(
            parameter,
            [Source.fromModelParameter(source) if source.isupper() else Source.fromChildOutput(source, "OUTPUT")],
        )
    kept = {}
    for output, title in outputs.items():
        kept[title] = QgsProcessingModelOutput(title, title)
        kept[title].setChildId(name)
        kept[title].setChildOutputName(output)
        kept[title].setPosition(QPointF(800, 85 + 95 * position))
    child.setModelOutputs(kept)
    model.addChildAlgorithm(child)
