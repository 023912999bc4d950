"""The core's themes as QGIS styles. Expressions here hold our own field names and numbers, never a user's text."""

import math
from collections.abc import Sequence
from typing import Any

from qgis.core import (
    Qgis,
    QgsArrowSymbolLayer,
    QgsExpression,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometryGeneratorSymbolLayer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRuleBasedLabeling,
    QgsRuleBasedRenderer,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor, QFont

from ...core.model.colours import NONE, OUTLINE, WITHHELD
from ...core.model.maps import LABEL_CHARACTERS, SELECTED, Band, Theme
from ...core.model.table import Table, plain_heading
from ..framework.resources import tr

BAND_GAP_MM = 0.2
# A third point, set off to the right of the way, bends each flow so that the two directions part.
CURVE = (
    "with_variable('a', start_point(@geometry), with_variable('b', end_point(@geometry), make_line(@a, "
    "project(centroid(@geometry), length(@geometry) * 0.11, azimuth(@a, @b) + pi() / 2), @b)))"
)


def apply(layer: QgsVectorLayer, table: Table, themes: Sequence[Theme]) -> None:
    """Style a layer by the first theme, and set its field aliases.

    If that theme shows one segment's flows, the other segments become rules that a user can switch on.
    """
    for index, name in enumerate(layer.fields().names()):
        layer.setFieldAlias(index, str(table.heading(name)))
    metadata = layer.metadata()
    metadata.setTitle(themes[0].title if themes else table.title)
    metadata.setAbstract(themes[0].note if themes else table.note)
    layer.setMetadata(metadata)
    if not themes:
        layer.setLabelsEnabled(False)
        if table.geometry_type:
            symbol = _highlight() if table.name == SELECTED else _plain_symbol(table.geometry_type)
            layer.setRenderer(QgsSingleSymbolRenderer(symbol))
        return
    root = QgsRuleBasedRenderer.Rule(None)
    shown = themes if themes[0].segment is not None else themes[:1]
    for position, theme in enumerate(shown):
        segment = "true" if theme.segment is None else f'"segment" = {theme.segment}'
        if len(shown) > 1:
            parent = QgsRuleBasedRenderer.Rule(None, 0, 0, segment, f"{theme.title}, {theme.unit}")
            parent.setActive(position == 0)
            root.appendChild(parent)
        else:
            # The unit is shown as a rule that matches nothing, since QGIS would fold away classes nested under it.
            parent = root
            root.appendChild(QgsRuleBasedRenderer.Rule(None, 0, 0, "false", theme.unit[0].upper() + theme.unit[1:]))
        for symbol, test, text in _classes(theme):
            expression = test if theme.segment is None else f"{segment} AND {test}"
            parent.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, expression, text))
    renderer = QgsRuleBasedRenderer(root)
    if themes[0].shape != "area":
        # Flows are drawn with the busiest on top, and circles with the smallest.
        order = QgsFeatureRequest.OrderByClause(f'"{themes[0].field}"', themes[0].shape != "point")
        renderer.setOrderBy(QgsFeatureRequest.OrderBy([order]))
        renderer.setOrderByEnabled(True)
    layer.setRenderer(renderer)
    _label(layer, shown)


def text_format(points: float, bold: bool = False, colour: str = "#22282e") -> QgsTextFormat:
    text = QgsTextFormat()
    text.setFont(QFont("Arial"))
    text.setFamilies(["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"])
    text.setSize(points)
    text.setForcedBold(bold)
    text.setColor(QColor(colour))
    return text


def ground() -> QgsFillSymbol:
    # Just under a pixel of the report's maps. Qt draws any wider line three times as slowly.
    return QgsFillSymbol.createSimple({"color": "#e9ecef", "outline_color": "#ffffff", "outline_width": "0.14"})


def _label(layer: QgsVectorLayer, themes: Sequence[Theme]) -> None:
    root = QgsRuleBasedLabeling.Rule(None)
    for segment, names in [(theme.segment, names) for theme in themes for names in theme.labels]:
        text = text_format(8)
        text.buffer().setEnabled(True)
        text.buffer().setSize(0.9)
        settings = QgsPalLayerSettings()
        name = f'"{names.field}"'
        settings.fieldName = (
            f"if(length({name}) > {LABEL_CHARACTERS}, left({name}, {LABEL_CHARACTERS - 1}) || '…', {name})"
        )
        settings.isExpression = True
        settings.setFormat(text)
        settings.obstacleSettings().setIsObstacle(False)
        if names.at:
            settings.geometryGenerator, settings.geometryGeneratorEnabled = f"{names.at}_point(@geometry)", True
            settings.geometryGeneratorType, settings.dist = Qgis.GeometryType.Point, 1.2
        where = (
            f'"{names.by}" IN ({", ".join(map(str, names.among))})' if names.among else f'"{names.by}" >= {names.least}'
        )
        where = where if segment is None else f'"segment" = {segment} AND {where}'
        root.appendChild(QgsRuleBasedLabeling.Rule(settings, 0, 0, where, str(plain_heading(names.field))))
    layer.setLabelsEnabled(bool(root.children()))
    layer.setLabeling(QgsRuleBasedLabeling(root))


def _classes(theme: Theme) -> list[tuple[Any, str, str]]:
    """Return a symbol, a filter expression and a label for each class of the legend. No feature is in two classes."""
    classes = [(_symbol(theme, band), _within(theme.field, band), band.label) for band in theme.bands]
    if theme.missing:
        classes.append(
            (
                _hairline("#c9ced3") if theme.shape == "band" else _hatched(),
                f'"{theme.field}" IS NULL',
                tr(theme.missing),
            )
        )
    if not theme.empty:
        return classes
    empty = " AND ".join(f'"{field}" = 0' for field in theme.empty)
    others = [(symbol, f"{test} AND NOT coalesce({empty}, false)", text) for symbol, test, text in classes]
    return [(_fill(NONE), empty, tr("None")), *others]


def _within(field: str, band: Band) -> str:
    if band.text:
        return QgsExpression.createFieldEqualityExpression(field, band.text)
    edges = ((">=", band.low), ("<", band.high))
    tests = [f'"{field}" {sign} {float(edge)!r}' for sign, edge in edges if math.isfinite(edge)]
    return " AND ".join(tests) or f'"{field}" IS NOT NULL'


def _symbol(theme: Theme, band: Band) -> Any:
    if theme.shape == "flow":
        return _arrow(band)
    if theme.shape == "band":
        return _band(theme, band) if band.width_mm else _hairline(band.colour)
    if theme.shape == "point":
        style = {"color": band.colour, "size": str(0.3 + 2 * band.width_mm)}
        return QgsMarkerSymbol.createSimple(style | {"outline_color": "#ffffff", "outline_width": "0.15"})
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


def _hairline(colour: str) -> QgsLineSymbol:
    return QgsLineSymbol.createSimple({"color": colour, "width": "0.12"})


def _band(theme: Theme, band: Band) -> QgsLineSymbol:
    """A line as wide as its value, on the right of its course, so that the two directions lie side by side."""
    symbol = QgsLineSymbol.createSimple(
        {"color": band.colour, "width": str(band.width_mm), "capstyle": "round", "joinstyle": "round"}
    )
    width, line = f'"{theme.field}" * {theme.mm_per_unit!r}', symbol.symbolLayer(0)
    line.setDataDefinedProperty(QgsSymbolLayer.Property.StrokeWidth, QgsProperty.fromExpression(width))
    line.setDataDefinedProperty(
        QgsSymbolLayer.Property.Offset, QgsProperty.fromExpression(f"{width} / 2 + {BAND_GAP_MM / 2}")
    )
    return symbol


def _arrow(band: Band) -> QgsLineSymbol:
    arrow = QgsArrowSymbolLayer()
    arrow.setIsCurved(True)
    arrow.setIsRepeated(False)
    arrow.setArrowStartWidth(band.width_mm * 0.6)
    arrow.setArrowWidth(band.width_mm)
    arrow.setHeadLength(1.3 + band.width_mm)
    arrow.setHeadThickness(0.45 + 0.8 * band.width_mm)
    fill = QgsFillSymbol.createSimple({"color": band.colour, "outline_color": "#ffffff", "outline_width": "0.1"})
    fill.setOpacity(min(0.5 + 0.3 * band.width_mm, 0.95))
    arrow.setSubSymbol(fill)
    bend = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": CURVE})
    bend.setSymbolType(Qgis.SymbolType.Line)
    bend.setSubSymbol(QgsLineSymbol([arrow]))
    symbol = QgsLineSymbol([bend])
    # If QGIS clipped a flow at the edge of the view, its curve would change with every pan.
    symbol.setClipFeaturesToExtent(False)
    return symbol


def _highlight() -> QgsLineSymbol:
    symbol = QgsLineSymbol.createSimple({"color": "#ffffff", "width": "0.7"})
    symbol.appendSymbolLayer(QgsSimpleLineSymbolLayer(QColor("#111111"), 0.4))
    return symbol


def _plain_symbol(geometry_type: str) -> Any:
    """Return a plain symbol for a layer that has no map of its own, such as the regions' borders."""
    if "Polygon" in geometry_type:
        style = {"style": "no", "outline_color": "68,76,85,190", "outline_width": "0.25", "outline_style": "dash"}
        return QgsFillSymbol.createSimple(style)
    if geometry_type == "MultiLineString":
        return _hairline("#b4bac0")
    if "Line" in geometry_type:
        return QgsLineSymbol.createSimple({"color": "#444c55", "width": "0.4"})
    return QgsMarkerSymbol.createSimple({"color": OUTLINE, "size": "0.7", "outline_style": "no"})
