"""results.qgz: every map as a layer and a map theme, and a layout to print."""

import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from qgis.core import Qgis, QgsMapThemeCollection, QgsProject, QgsRectangle, QgsReferencedRectangle, QgsVectorLayer

from ...core.analyses.contract import Analysis
from ...core.model.maps import Theme
from ...core.model.result import Result
from ...core.model.table import Table
from ...core.render.findings import main_maps
from ...core.render.framing import frame_for
from ...core.render.page import title_of
from ..framework.resources import tr
from ..outputs.geopackage import fits_geopackage, open_layer
from . import drawing, styles
from .layout import Panel, add_layout


def write_project(
    path: Path, geopackage: Path, result: Result, by_analysis: Mapping[type[Analysis], list[Theme]]
) -> None:
    tables, themes = result.tables, [theme for own in by_analysis.values() for theme in own]
    title = title_of(result.summary) + (tr(" (exact figures: keep private)") if result.is_exact else "")
    project = QgsProject()
    project.setFileName(str(path))
    project.setFilePathStorage(Qgis.FilePathType.Relative)
    project.setTitle(title)
    layers = {theme.name: drawing.themed_layer(geopackage, tables[theme.table], theme) for theme in themes}
    ground, regions = drawing.ground_layer(geopackage, tables), drawing.region_layers(geopackage, tables)
    project.setCrs(ground.crs())
    project.setEllipsoid("EPSG:7030")
    extent = QgsRectangle(*frame_for(tables, themes[0]).bounds)
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, ground.crs()))

    opening = [*regions, layers[main_maps(result)[0]]]
    # From the top of the layer tree down, so that flows and points lie over areas.
    for is_area in (False, True):
        for analysis, own in by_analysis.items():
            members = [layers[theme.name] for theme in own if (theme.shape == "area") == is_area]
            _add_group(project, analysis.TITLE, members, opening)
        _add_group(project, "Regions", [] if is_area else regions, opening)
    _add_group(project, "Background", [ground], [ground])
    plain = [
        _table_layer(geopackage, table)
        for table in tables.values()
        if table.geometry is None and fits_geopackage(table)
    ]
    _add_group(project, "Tables", plain, [])

    stacks = {theme.name: drawing.stack(theme, layers[theme.name], regions, ground) for theme in themes}
    for theme in themes:
        record = QgsMapThemeCollection.MapThemeRecord()
        for layer in stacks[theme.name]:
            record.addLayerRecord(QgsMapThemeCollection.MapThemeLayerRecord(layer))
        project.mapThemeCollection().insert(theme.title, record)
    printed = [theme for name in main_maps(result) for theme in themes if theme.name == name]
    panels = [Panel(theme, layers[theme.name], stacks[theme.name], frame_for(tables, theme)) for theme in printed]
    add_layout(project, title, result.summary, panels)
    written, problem = project.write(), project.error()
    project.clear()
    if not written:
        raise OSError(f"{path.name} could not be written: {problem}")
    _make_anonymous(path, geopackage)


def _make_anonymous(path: Path, geopackage: Path) -> None:
    """Remove the login name and the absolute paths that QGIS saves in a project file."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            if name.endswith(".qgs"):
                data = re.sub(rb' saveUser(Full)?="[^"]*"|(?<=<author>)[^<]*', b"", data)
                pattern = rb'source="[^"]*?(?=%b\|layername=)' % re.escape(geopackage.name.encode())
                data = re.sub(pattern, b'source="./', data)
            archive.writestr(name, data)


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
