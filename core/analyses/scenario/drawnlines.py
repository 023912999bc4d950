"""New lines from a user's layer."""

from typing import Any

import pandas as pd
import shapely

from ...base.errors import InputError
from ...ingest.layers import Features
from ...ingest.text.delimited import find_column, numbers
from .changes import NewLine

FIELD_NAMES = {
    "name": ("name", "line", "route", "route_short_name", "ref"),
    "kmh": ("kmh", "speed_kmh", "speed"),
    "headway": ("headway", "headway_min", "headway_minutes"),
    "hours": ("hours",),
    "one_way": ("one_way",),
    "stops": ("stops",),
}
_YES, _NO = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")
MOST_LINES = 200


def drawn_lines(layer: Features, **defaults: Any) -> tuple[NewLine, ...]:
    """Return a line for each feature. Where one of its fields is absent or empty, the default serves."""
    if len(layer.fields) > MOST_LINES:
        raise InputError(
            f"{layer.source} has {len(layer.fields):,} features, and the limit for NEW_LINES is {MOST_LINES}. Select the "
            "new lines alone, or give a whole network as NEW_TIMETABLE."
        )
    columns = {name: found for name, own in FIELD_NAMES.items() if (found := find_column(layer.fields.columns, own))}
    lines = []
    for position, shape in enumerate(layer.geometry):
        cells = {name: layer.fields[column].iloc[position] for name, column in columns.items()}
        given = {name: str(cell).strip() for name, cell in cells.items() if not pd.isna(cell) and str(cell).strip()}
        if shape is None and not given:
            continue
        name = given.pop("name", f"New line {position + 1}")
        values = {field: _value(field, text, f"{name} in {layer.source}") for field, text in given.items()}
        lines.append(NewLine(name, _course(shape, f"{name} in {layer.source}"), **defaults | values))
    if not lines:
        raise InputError(f"{layer.source} holds no line. Draw one, and save the layer's edits.")
    return tuple(lines)


def _value(field: str, text: str, line: str) -> Any:
    if field == "one_way":
        if text.lower().removesuffix(".0") not in _YES + _NO:
            raise InputError(f'{line} has "{text}" as its one_way. Write yes or no.')
        return text.lower().removesuffix(".0") in _YES
    if field not in ("kmh", "headway"):
        return text
    if pd.isna(number := numbers(pd.Series([text], dtype=object))[0]):
        raise InputError(f'{line} has "{text}" as its {field}. Write a plain number, without a unit.')
    return float(number)


def _course(shape: Any, line: str) -> list[list[float]]:
    if shapely.get_type_id(shape) == shapely.GeometryType.MULTILINESTRING and len(shape.geoms):
        shape = shape.geoms[0] if len(shape.geoms) == 1 else shapely.line_merge(shape)
    if shapely.get_type_id(shape) != shapely.GeometryType.LINESTRING:
        raise InputError(f"{line} is not one unbroken line. Draw each new line as a single feature, from end to end.")
    return list(shapely.get_coordinates(shape).round(7).tolist())
