"""The core's themes as QGIS styles. Expressions here hold our own field names and numbers, never a user's text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsArrowSymbolLayer,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..core.report.themes import OUTLINE, WITHHELD, Band, Theme
from ..core.tables import Table, label

# A third point, set off to the right of the way, bends each flow so that the two directions part.
CURVE = (
    "with_variable('a', start_point(@geometry), with_variable('b', end_point(@geometry), make_line(@a, "
    "project(centroid(@geometry), length(@geometry) * 0.11, azimuth(@a, @b) + pi() / 2), @b)))"
)


def save_styles(layer: QgsVectorLayer, table: Table, themes: Sequence[Theme]) -> None:
    """Keep the table's default style with its data, and in a GeoPackage each other theme as a named style."""
    own = [theme for theme in themes if theme.table == table.name]
    in_geopackage = layer.storageType() == "GPKG"
    for theme in own[1:] if in_geopackage and own and own[0].segment is None else []:
        apply(layer, table, [theme])
        _save_inside(layer, theme.name, theme.note, default=False)
    apply(layer, table, own)
    if in_geopackage:
        _save_inside(layer, own[0].name if own else table.name, table.note, default=True)
    elif layer.providerType() == "ogr":
        layer.saveDefaultStyle(QgsVectorLayer.StyleCategory.AllStyleCategories)


def apply(layer: QgsVectorLayer, table: Table, themes: Sequence[Theme]) -> None:
    """Style by the first theme. Further segments' flows are kept as rules that a user can switch on."""
    for index, name in enumerate(layer.fields().names()):
        layer.setFieldAlias(index, label(name))
    metadata = layer.metadata()
    metadata.setTitle(themes[0].title if themes else table.title)
    metadata.setAbstract(themes[0].note if themes else table.note)
    layer.setMetadata(metadata)
    if not themes:
        if table.geometry_type:
            layer.setRenderer(QgsSingleSymbolRenderer(_plain_symbol(table.geometry_type)))
        return
    root = QgsRuleBasedRenderer.Rule(None)
    for position, theme in enumerate(themes if themes[0].segment is not None else themes[:1]):
        title = (
            f"{theme.title}, {theme.unit}" if len(themes) > 1 and theme.segment is not None else theme.unit.capitalize()
        )
        group = QgsRuleBasedRenderer.Rule(
            None, 0, 0, "" if theme.segment is None else f'"segment" = {theme.segment}', title
        )
        group.setActive(position == 0)
        for band in theme.bands:
            group.appendChild(
                QgsRuleBasedRenderer.Rule(_symbol(theme, band), 0, 0, _within(theme.field, band), band.label)
            )
        if theme.missing:
            group.appendChild(QgsRuleBasedRenderer.Rule(_hatched(), 0, 0, f'"{theme.field}" IS NULL', theme.missing))
        root.appendChild(group)
    renderer = QgsRuleBasedRenderer(root)
    if themes[0].shape != "area":
        # Flows are drawn with the busiest on top, and circles with the smallest.
        renderer.setOrderBy(
            QgsFeatureRequest.OrderBy(
                [QgsFeatureRequest.OrderByClause(f'"{themes[0].field}"', themes[0].shape == "flow")]
            )
        )
        renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)


def _save_inside(layer: QgsVectorLayer, name: str, description: str, default: bool) -> None:
    # The second version, from QGIS 3.44, replaces the first.
    save = getattr(layer, "saveStyleToDatabaseV2", None) or layer.saveStyleToDatabase
    result = save(name, description, default, "")
    if name not in layer.listStylesInDatabase()[2]:
        raise OSError(f"The style of {layer.name()} could not be saved: {result}")


def _within(field: str, band: Band) -> str:
    tests = [
        f'"{field}" {sign} {float(edge)!r}'
        for sign, edge in ((">=", band.low), ("<", band.high))
        if math.isfinite(edge)
    ]
    return " AND ".join(tests) or f'"{field}" IS NOT NULL'


def _symbol(theme: Theme, band: Band) -> Any:
    if theme.shape == "flow":
        return _arrow(band)
    if theme.shape == "point":
        style = {
            "color": band.colour,
            "size": str(0.8 + 2 * band.width_mm),
            "outline_color": "#ffffff",
            "outline_width": "0.15",
        }
        return QgsMarkerSymbol.createSimple(style)
    return _fill(band.colour)


def _fill(colour: str) -> QgsFillSymbol:
    return QgsFillSymbol.createSimple({"color": colour, "outline_color": OUTLINE, "outline_width": "0.08"})


def _hatched() -> QgsFillSymbol:
    symbol = _fill("#f0f0f0")
    lines = QgsLinePatternFillSymbolLayer()
    lines.setLineAngle(45)
    lines.setDistance(1.1)
    lines.setLineWidth(0.12)
    lines.setColor(QColor(WITHHELD))
    symbol.appendSymbolLayer(lines)
    return symbol


def _arrow(band: Band) -> QgsLineSymbol:
    arrow = QgsArrowSymbolLayer()
    arrow.setIsCurved(True)
    arrow.setIsRepeated(False)
    arrow.setArrowStartWidth(band.width_mm * 0.6)
    arrow.setArrowWidth(band.width_mm)
    arrow.setHeadLength(1.3 + band.width_mm)
    arrow.setHeadThickness(0.45 + 0.8 * band.width_mm)
    fill = QgsFillSymbol.createSimple({"color": band.colour, "outline_color": "#ffffff", "outline_width": "0.08"})
    fill.setOpacity(min(0.5 + 0.3 * band.width_mm, 0.95))
    arrow.setSubSymbol(fill)
    bend = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": CURVE})
    bend.setSymbolType(Qgis.SymbolType.Line)
    bend.setSubSymbol(QgsLineSymbol([arrow]))
    symbol = QgsLineSymbol([bend])
    # Cut at the edge of the view, a flow would bend anew with every pan.
    symbol.setClipFeaturesToExtent(False)
    return symbol


def _plain_symbol(geometry_type: str) -> Any:
    """For layers that only give bearings."""
    if "Polygon" in geometry_type:
        return QgsFillSymbol.createSimple({"style": "no", "outline_color": "#444c55", "outline_width": "0.3"})
    if "Line" in geometry_type:
        return QgsLineSymbol.createSimple({"color": "#444c55", "width": "0.4"})
    return QgsMarkerSymbol.createSimple({"color": OUTLINE, "size": "0.7", "outline_style": "no"})
