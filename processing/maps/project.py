"""results.qgz: every map as a layer and a map theme, and a layout to print."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsMapThemeCollection, QgsProject, QgsRectangle, QgsReferencedRectangle, QgsVectorLayer

from ...core.model.maps import Theme
from ...core.model.table import Table
from ...core.render.framing import frame_for
from ...core.render.page import title_of
from ..framework.resources import tr
from ..outputs.geopackage import open_layer
from . import drawing, styles
from .layout import Panel, add_layout

# From the top of the layer tree down, with the tables whose themes each holds.
GROUPS = {
    "Commuting routes": ("routes",),
    "Planning": ("direct_services", "stop_ridership"),
    "Regions": (),
    "Homes and workplaces": ("zones", "zone_attendance"),
    "Zone profiles": ("zone_profiles",),
}
OPENING = "homes"


def write_project(
    path: Path, geopackage: Path, summary: Mapping[str, Any], tables: Mapping[str, Table], themes: Sequence[Theme]
) -> None:
    project = QgsProject()
    project.setFileName(str(path))
    project.setFilePathStorage(Qgis.FilePathType.Relative)
    project.setTitle(title_of(summary))
    layers = {theme.name: drawing.themed_layer(geopackage, tables[theme.table], theme) for theme in themes}
    ground, regions = drawing.ground_layer(geopackage, tables), drawing.region_layers(geopackage, tables)
    project.setCrs(ground.crs())
    project.setEllipsoid("EPSG:7030")
    extent = QgsRectangle(*frame_for(tables, themes[0]).bounds)
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, ground.crs()))

    opening = [*regions, layers[OPENING]]
    for title, names in GROUPS.items():
        members = [layers[theme.name] for theme in themes if theme.table in names] if names else regions
        _add_group(project, title, members, opening)
    _add_group(project, "Background", [ground], [ground])
    _add_group(
        project, "Tables", [_table_layer(geopackage, table) for table in tables.values() if table.geometry is None], []
    )

    stacks = {theme.name: drawing.stack(theme, layers[theme.name], regions, ground) for theme in themes}
    for theme in themes:
        record = QgsMapThemeCollection.MapThemeRecord()
        for layer in stacks[theme.name]:
            record.addLayerRecord(QgsMapThemeCollection.MapThemeLayerRecord(layer))
        project.mapThemeCollection().insert(theme.title, record)
    printed = [theme for name in ("homes", "workplaces", "routes_0") for theme in themes if theme.name == name]
    panels = [Panel(theme, layers[theme.name], stacks[theme.name], frame_for(tables, theme)) for theme in printed]
    add_layout(project, summary, panels)
    written, problem = project.write(), project.error()
    project.clear()
    if not written:
        raise OSError(f"{path.name} could not be written: {problem}")


def _add_group(project: QgsProject, title: str, layers: list[QgsVectorLayer], visible: list[QgsVectorLayer]) -> None:
    if not layers:
        return
    group = project.layerTreeRoot().addGroup(tr(title))
    group.setExpanded(any(layer in visible for layer in layers))
    for layer in layers:
        project.addMapLayer(layer, False)
        node = group.addLayer(layer)
        node.setItemVisibilityChecked(layer in visible)
        node.setExpanded(layer in visible)


def _table_layer(geopackage: Path, table: Table) -> QgsVectorLayer:
    layer = open_layer(geopackage, table.name, table.title)
    styles.apply(layer, table, [])
    return layer
