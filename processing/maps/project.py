"""results.qgz: every map as a layer and a map theme, and a layout to print."""

import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsMapThemeCollection,
    QgsProject,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ...core.analyses.contract import Analysis
from ...core.base.messages import say
from ...core.base.publishing import PRIVATE
from ...core.model.maps import Theme
from ...core.model.result import Result
from ...core.model.table import Table
from ...core.render.findings import main_maps
from ...core.render.framing import frame_for
from ...core.render.page import title_of
from ..outputs.geopackage import fits_geopackage, open_layer
from . import styles
from .basepicture import BASE_PICTURE, BasePicture
from .layout import Panel, add_layout
from .stacking import Surroundings, themed_layer

NAMES = 9


def write_project(
    path: Path,
    geopackage: Path,
    result: Result,
    by_analysis: Mapping[type[Analysis], list[Theme]],
    base: BasePicture | None,
) -> None:
    tables, themes, language = result.tables, [theme for own in by_analysis.values() for theme in own], result.language
    title = language(title_of(result.summary) + (say(" (exact figures: keep private)") if result.is_exact else ""))
    project = QgsProject()
    project.setFileName(str(path))
    project.setFilePathStorage(Qgis.FilePathType.Relative)
    project.setTitle(title)
    layers = {theme.name: themed_layer(geopackage, tables[theme.table], theme) for theme in themes}
    printed = [theme for name in main_maps(result) for theme in themes if theme.name == name]
    around, frame = Surroundings(geopackage, tables, is_stored=True), frame_for(tables, printed[0])
    ground, names, under = around.ground, around.names(frame, NAMES), [base.layer(language)] if base else []
    project.setCrs(ground.crs())
    project.setEllipsoid("EPSG:7030")
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(QgsRectangle(*frame.bounds), ground.crs()))

    def add_group(title: str, members: Sequence[QgsMapLayer]) -> None:
        _add_group(project, language(title), members, [*stacks[printed[0].name], ground])

    stacks = {theme.name: [*around.stack(theme, layers[theme.name], names, bool(base)), *under] for theme in themes}
    add_group(say("Place names"), names)
    # From the top of the layer tree down, so that flows and points lie over areas.
    for is_area in (False, True):
        for analysis, own in by_analysis.items():
            add_group(analysis.TITLE, [layers[theme.name] for theme in own if (theme.shape == "area") == is_area])
        add_group(say("Regions"), [] if is_area else around.regions)
        add_group(say("The network"), [] if is_area else around.network)
    add_group(say("Background"), [ground, *under])
    plain = [table for table in tables.values() if table.geometry is None and fits_geopackage(table)]
    add_group(say("Tables"), [_table_layer(geopackage, table) for table in plain])

    for theme in themes:
        record = QgsMapThemeCollection.MapThemeRecord()
        for layer in stacks[theme.name]:
            record.addLayerRecord(QgsMapThemeCollection.MapThemeLayerRecord(layer))
        project.mapThemeCollection().insert(language(theme.title), record)
    panels = [Panel(theme, layers[theme.name], stacks[theme.name], frame_for(tables, theme)) for theme in printed]
    add_layout(project, title, result, panels, base.credit if base else "")
    written, problem = project.write(), project.error()
    project.clear()
    if not written:
        raise OSError(f"{path.name} could not be written: {problem}")
    _make_anonymous(path, geopackage)


def _make_anonymous(path: Path, geopackage: Path) -> None:
    """Remove the login name and the absolute paths that QGIS saves in a project file."""
    upward = b"../" if path.parent.name == PRIVATE else b"./"
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            if name.endswith(".qgs"):
                data = re.sub(rb' saveUser(Full)?="[^"]*"|(?<=<author>)[^<]*', b"", data)
                pattern = rb'source="[^"]*?(?=%b\|layername=)' % re.escape(geopackage.name.encode())
                data = re.sub(pattern, b'source="./', data)
                data = re.sub(rb'source="[^"]*?(?=%b")' % BASE_PICTURE.encode(), b'source="%b' % upward, data)
            archive.writestr(name, data)


def _add_group(project: QgsProject, title: str, layers: Sequence[QgsMapLayer], visible: Sequence[QgsMapLayer]) -> None:
    if not layers:
        return
    group = project.layerTreeRoot().addGroup(title)
    group.setExpanded(any(layer in visible for layer in layers))
    for layer in layers:
        project.addMapLayer(layer, False)
        node = group.addLayer(layer)
        node.setItemVisibilityChecked(layer in visible)
        node.setExpanded(layer in visible and layer.type() == Qgis.LayerType.Vector)


def _table_layer(geopackage: Path, table: Table) -> QgsVectorLayer:
    layer = open_layer(geopackage, table.name, table.language(table.title))
    styles.apply(layer, table, [])
    return layer
