"""The explorer's own layers on the map."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import shapely
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QTimer

from ...core.model.maps import SELECTED
from ...core.render.views import View
from ...processing.framework.resources import tr
from ...processing.outputs import geopackage
from ...processing.outputs.loading import THEME_PROPERTY, group_name

GROUP = "Commuter explorer"


class Canvas:
    """While it shows anything, the maps that an algorithm loaded are switched off, so that none shows through."""

    def __init__(self, canvas: Any, title: str = GROUP) -> None:
        self._title = title
        self.map, self.crs = canvas, QgsCoordinateReferenceSystem()
        self.layer_ids: list[str] = []
        self._switched_off: set[str] = set()

    def show(self, views: Sequence[View], exact: bool) -> None:
        """Replace the layers with these, the first on top."""
        project = QgsProject.instance()
        was_empty = not project.count()
        self._remove()
        for node in project.layerTreeRoot().findLayers():
            if node.layer() and node.layer().customProperty(THEME_PROPERTY) and node.itemVisibilityChecked():
                node.setItemVisibilityChecked(False)
                self._switched_off.add(node.layerId())
        layers = [geopackage.memory_layer(table, theme) for table, theme in views]
        for layer, (table, theme) in zip(layers, views, strict=True):
            is_behind = theme.shape == "area" if theme else table.name != SELECTED
            layer.setOpacity(0.6 if is_behind else 1)
            layer.setCustomProperty("skipMemoryLayersCheck", 1)
        group = project.layerTreeRoot().insertGroup(0, self._group_name(exact))
        for layer in project.addMapLayers(layers, False):
            group.addLayer(layer)
            self.layer_ids.append(layer.id())
        if was_empty:
            # QGIS is about to zoom to the first layers of an empty project, so the view is put back after that.
            QTimer.singleShot(0, partial(self.show_extent, self.map.extent()))

    def clear(self) -> None:
        self._remove()
        for node in filter(None, map(QgsProject.instance().layerTreeRoot().findLayer, self._switched_off)):
            node.setItemVisibilityChecked(True)
        self._switched_off.clear()
        self.map.refresh()

    def zoom(self, bounds: Sequence[float]) -> None:
        to_plane = self._from(self.map.mapSettings().destinationCrs())
        self.show_extent(to_plane.transformBoundingBox(QgsRectangle(*bounds), Qgis.TransformDirection.Reverse))

    def show_extent(self, extent: QgsRectangle) -> None:
        self.map.setExtent(extent)
        self.map.refresh()

    def on_plane(self, geometry: QgsGeometry, crs: Any = None) -> Any:
        """Return a shape of the map, or of a layer in `crs`, as a valid shapely shape on the city's plane."""
        geometry = QgsGeometry(geometry)
        geometry.convertToStraightSegment()
        geometry.transform(self._from(self.map.mapSettings().destinationCrs() if crs is None else crs))
        shape = shapely.force_2d(shapely.from_wkb(bytes(geometry.asWkb())))
        return shape if shapely.is_valid(shape) else shapely.buffer(shapely.make_valid(shape), 0)

    def _from(self, crs: Any) -> QgsCoordinateTransform:
        return QgsCoordinateTransform(crs, self.crs, QgsProject.instance())

    def _remove(self) -> None:
        project = QgsProject.instance()
        project.removeMapLayers([layer_id for layer_id in self.layer_ids if project.mapLayer(layer_id)])
        self.layer_ids = []
        for group in (project.layerTreeRoot().findGroup(self._group_name(exact)) for exact in (True, False)):
            if group and not group.children():
                group.parent().removeChildNode(group)

    def _group_name(self, exact: bool) -> str:
        return group_name(Path(tr(self._title)), exact)
