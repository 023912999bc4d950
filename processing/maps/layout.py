"""The print layout: homes, workplaces and routes on one A3 sheet."""

from collections.abc import Sequence
from typing import NamedTuple

from qgis.core import (
    Qgis,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPage,
    QgsLayoutItemScaleBar,
    QgsLayoutMeasurement,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QColor

from ...core.model.colours import EVERYONE, OUTLINE
from ...core.model.facts import Summary
from ...core.model.maps import Theme
from ...core.render.findings import share_sentence
from ...core.render.framing import Frame
from ...core.render.page import source_note
from ..framework.resources import tr
from .styles import text_format

# In millimetres, on a sheet of 420 by 297.
FRAMES = (QRectF(14, 46, 125, 104), QRectF(14, 164, 125, 104), QRectF(184, 46, 222, 222))
LEGENDS = {0: QRectF(140, 46, 42, 60), 2: QRectF(140, 228, 42, 40)}


class Panel(NamedTuple):
    theme: Theme
    layer: QgsVectorLayer
    layers: list[QgsVectorLayer]
    shown: Frame


def add_layout(project: QgsProject, title: str, summary: Summary, panels: Sequence[Panel]) -> None:
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(tr("Commuter patterns"))
    layout.pageCollection().page(0).setPageSize("A3", QgsLayoutItemPage.Orientation.Landscape)
    _label(layout, title, QRectF(14, 11, 392, 14), 26, bold=True)
    _label(layout, share_sentence(summary), QRectF(14, 25, 392, 9), 12)
    for position, ((theme, layer, layers, shown), frame) in enumerate(zip(panels, FRAMES, strict=True)):
        _label(layout, theme.title, QRectF(frame.x(), frame.y() - 8, frame.width(), 8), 14, bold=True)
        view = QgsLayoutItemMap(layout)
        layout.addLayoutItem(view)
        view.attemptSetSceneRect(frame)
        view.setCrs(project.crs())
        view.setLayers(layers)
        view.setKeepLayerSet(True)
        view.setFrameEnabled(True)
        view.setFrameStrokeColor(QColor(OUTLINE))
        view.setFrameStrokeWidth(QgsLayoutMeasurement(0.15))
        view.zoomToExtent(QgsRectangle(*shown.bounds))
        if position in LEGENDS:
            _legend(layout, view, layer, LEGENDS[position])
        if position:
            _scale_bar(layout, view, frame)
    notes = f"{tr('Source')}: {source_note(summary)} {panels[0].theme.note} {panels[0].shown.note}\n"
    notes += f"{panels[2].theme.title}: {panels[2].theme.note}"
    _label(layout, notes, QRectF(14, 278, 392, 14), 8.5)
    project.layoutManager().addLayout(layout)


def _label(layout: QgsPrintLayout, text: str, frame: QRectF, points: float, bold: bool = False) -> None:
    label = QgsLayoutItemLabel(layout)
    # QGIS evaluates any text between [% and %], so a literal [% is escaped as an expression that prints it.
    label.setText(text.replace("[%", "[% '[' || '%' %]"))
    label.setTextFormat(text_format(points, bold, EVERYONE if bold else "#22282e"))
    layout.addLayoutItem(label)
    label.attemptSetSceneRect(frame)


def _legend(layout: QgsPrintLayout, view: QgsLayoutItemMap, layer: QgsVectorLayer, frame: QRectF) -> None:
    legend = QgsLayoutItemLegend(layout)
    layout.addLayoutItem(legend)
    legend.setLinkedMap(view)
    legend.setAutoUpdateModel(False)
    legend.setBackgroundEnabled(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    # The enum was renamed in QGIS 3.42.
    parts = getattr(Qgis, "LegendComponent", None) or QgsLegendStyle.Style
    QgsLegendRenderer.setNodeLegendStyle(root.addLayer(layer), parts.Hidden)
    legend.rstyle(parts.SymbolLabel).setTextFormat(text_format(9))
    legend.attemptSetSceneRect(frame)


def _scale_bar(layout: QgsPrintLayout, view: QgsLayoutItemMap, frame: QRectF) -> None:
    bar = QgsLayoutItemScaleBar(layout)
    layout.addLayoutItem(bar)
    bar.setLinkedMap(view)
    bar.setStyle("Line Ticks Up")
    bar.setUnits(Qgis.DistanceUnit.Kilometers)
    bar.setUnitLabel("km")
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(2)
    bar.setSegmentSizeMode(Qgis.ScaleBarSegmentSizeMode.FitWidth)
    bar.setMinimumBarWidth(20)
    bar.setMaximumBarWidth(50)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setTextFormat(text_format(8))
    bar.attemptSetSceneRect(QRectF(frame.x(), frame.bottom(), 60, 8))
