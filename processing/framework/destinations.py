"""Check the outputs before the work, and refuse any that would overwrite something or has the wrong format."""

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsVectorFileWriter,
)

from ...core.base.errors import InputError
from ...core.base.publishing import path_key, refuse_loss


def evaluated_destinations(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Any]:
    """Return the output parameters with any expressions evaluated, so that their real paths can be checked."""

    def evaluated(value: Any) -> Any:
        if isinstance(value, QgsProperty):
            return value.valueAsString(context.expressionContext())[0]
        return sent_to(value, evaluated(value.sink)) if hasattr(value, "sink") else value

    names = {definition.name() for definition in algorithm.destinationParameterDefinitions()}
    return {name: evaluated(value) for name, value in parameters.items() if name in names}


def sent_to(value: Any, destination: object) -> QgsProcessingOutputLayerDefinition:
    """Return a copy of an output that goes to `destination` and keeps its options, such as whether to load it."""
    output = QgsProcessingOutputLayerDefinition(value if hasattr(value, "sink") else "")
    output.sink = QgsProperty.fromValue(str(destination))
    return output


def file_named(value: Any) -> Path | None:
    """The file that an output is sent to. None for a temporary layer, or a table in a database or GeoPackage."""
    return None if re.match(r"\w\w+:|TEMPORARY_OUTPUT$|$", _text(value)) else Path(_text(value)).resolve()


def layer_file_named(value: Any) -> Path | None:
    """The file that a layer output replaces. QGIS makes a GeoPackage of a name whose ending it does not know."""
    path = file_named(value)
    if path is None or (hasattr(value, "sink") and value.useRemapping()):
        return None
    return path if QgsVectorFileWriter.driverForExtension(path.suffix) else path.with_name(f"{path.name}.gpkg")


def check_destinations(algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any]) -> None:
    # The file of each output so far, with its table's name if it goes into a file that holds several.
    taken: dict[str, tuple[Path, str]] = {}
    for definition in algorithm.destinationParameterDefinitions():
        name, value, table = definition.name(), parameters.get(definition.name()), ""
        path = layer_file_named(value) if definition.type() == "sink" else file_named(value)
        if _text(value).startswith("ogr:"):
            address = QgsDataSourceUri(_text(value).removeprefix("ogr:"))
            path, table = Path(address.database()).resolve(), address.table().casefold()
        if path is None or definition.type() == "folderDestination":
            continue
        for other, (other_path, other_table) in taken.items():
            if path_key(path) == path_key(other_path) and (table == other_table or "" in (table, other_table)):
                raise InputError(f"{other} and {name} are both {path}, so one would be lost. Give each its own file.")
        taken[name] = path, table
        if not (table and path.is_dir()):
            refuse_loss(path)
        _check_ending(definition, path)


def _check_ending(definition: Any, path: Path) -> None:
    name = definition.name()
    if definition.type() == "fileDestination":
        endings = re.findall(r"\*(\.\w+)", definition.fileFilter())
        if path.suffix.lower() not in ("", *endings):
            raise InputError(f"{name} cannot be a {path.suffix} file. End its name with {' or '.join(endings)}.")
    elif QgsVectorFileWriter.driverForExtension(path.suffix) == "ESRI Shapefile":
        raise InputError(
            f"A shapefile would cut the field names of {name} to ten letters, and its style would no longer find "
            "them. Choose a GeoPackage (.gpkg), and export from that if you need a shapefile."
        )


def _text(value: Any) -> str:
    target = value.sink.staticValue() if hasattr(value, "sink") else value
    return str(target) if isinstance(target, str | Path) else ""
