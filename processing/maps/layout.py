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

from ...core.base.messages import fixed, paragraph, say
from ...core.model.colours import EVERYONE, OUTLINE
from ...core.model.maps import Theme
from ...core.model.result import Result
from ...core.render.findings import share_sentence
from ...core.render.framing import Frame, round_length
from ...core.render.page import source_note
from .styles import text_format

# In millimetres, on a sheet of 420 by 297. Each legend stands to the right of its own map.
FRAMES = (QRectF(14, 46, 110, 104), QRectF(14, 166, 110, 104), QRectF(172, 46, 190, 224))
LEGEND_WIDTH = 44


class Panel(NamedTuple):
    theme: Theme
    layer: QgsVectorLayer
    layers: list[QgsVectorLayer]
    shown: Frame


def add_layout(project: QgsProject, title: str, result: Result, panels: Sequence[Panel], credit: str) -> None:
    layout, summary, language = QgsPrintLayout(project), result.summary, result.language
    layout.initializeDefaults()
    layout.setName(language(say("Commuter patterns")))
    layout.pageCollection().page(0).setPageSize("A3", QgsLayoutItemPage.Orientation.Landscape)
    _label(layout, title, QRectF(14, 11, 392, 14), 26, bold=True)
    _label(layout, language(share_sentence(summary)), QRectF(14, 25, 392, 11), 11)
    for (theme, layer, layers, shown), frame in zip(panels, FRAMES, strict=True):
        _label(
            layout,
            language(theme.title),
            QRectF(frame.x(), frame.y() - 8, frame.width() + LEGEND_WIDTH, 8),
            14,
            bold=True,
        )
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
        _legend(layout, view, layer, QRectF(frame.right() + 1, frame.y(), LEGEND_WIDTH, 60))
        _scale_bar(layout, view, frame)
    places, travel = panels[0], panels[2].theme
    notes = paragraph(source_note(summary), fixed(places.theme.note), places.shown.note, credit)
    _label(
        layout, f"{language(notes)}\n{language(travel.title)}: {language(travel.note)}", QRectF(14, 280, 392, 14), 8.5
    )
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
    metres = round_length(view.extent().width() / 8)
    bar.setUnits(Qgis.DistanceUnit.Kilometers if metres >= 1000 else Qgis.DistanceUnit.Meters)
    bar.setUnitLabel("km" if metres >= 1000 else "m")
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(2)
    bar.setUnitsPerSegment(metres / 1000 if metres >= 1000 else metres)
    bar.setHeight(1.5)
    bar.setLabelBarSpace(1)
    bar.setTextFormat(text_format(8))
    bar.attemptSetSceneRect(QRectF(frame.x(), frame.bottom(), 60, 8))
