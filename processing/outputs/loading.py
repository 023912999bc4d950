"""Getting results into the open project, and letting go of them when a rerun replaces their file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ...core.base.publishing import path_key
from ...core.model.maps import Theme
from ...core.model.result import EXACT, PUBLIC, Result
from ...core.model.table import Table
from ...core.render.findings import all_themes
from ..framework.call import Call
from ..framework.mainthread import on_main_thread
from ..framework.resources import tr
from ..maps import styles

THEME_PROPERTY = "commuter_patterns/theme"


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a layer as QGIS loads it."""

    # QGIS keeps only the C++ half alive, so the Python half is held here until it has run.
    waiting: list[Styler] = []

    def __init__(self, table: Table, themes: Sequence[Theme], tag: str = "") -> None:
        super().__init__()
        self.table, self.themes, self.tag = table, themes, tag
        self.waiting.append(self)

    def postProcessLayer(self, layer: QgsVectorLayer, context: Any, feedback: Any) -> None:
        styles.apply(layer, self.table, self.themes)
        if self.tag:
            layer.setCustomProperty(THEME_PROPERTY, self.tag)
        layer.triggerRepaint()
        self.waiting.remove(self)


def load_later(call: Call, geopackage: Path, table: Table, theme: Theme, height: int = 0, group: str = "") -> None:
    """Ask QGIS to load a map into the open project when the run ends. Without a project, this does nothing."""
    if call.context.project() is None:
        return
    details = QgsProcessingContext.LayerDetails(theme.title, call.context.project(), "OUTPUT")
    details.forceName, details.groupName, details.layerSortKey = True, group or geopackage.parent.name, height
    details.setPostProcessor(Styler(table, [_stacked(theme)], theme.name))
    layer = QgsVectorLayer(f"{geopackage}|layername={table.name}", theme.title, "ogr")
    call.context.temporaryLayerStore().addMapLayer(layer)
    call.context.addLayerToLoadOnCompletion(layer.id(), details)


def group_name(folder: Path, exact: bool) -> str:
    return (tr("{}: exact figures, keep private") if exact else tr("{}: as published")).format(folder.name)


def switch_figures(project: QgsProject, folder: Path, result: Result) -> None:
    """Switch the maps that were loaded from a result folder to `result`, its exact or its public figures."""
    themes, other = {theme.name: theme for theme in all_themes(result)}, PUBLIC if result.is_exact else EXACT
    for layer in layers_from(project, folder / other.geopackage):
        if theme := themes.get(layer.customProperty(THEME_PROPERTY)):
            layer.setDataSource(f"{folder / result.files.geopackage}|layername={theme.table}", layer.name(), "ogr")
            styles.apply(layer, result.tables[theme.table], [_stacked(theme)])
            layer.triggerRepaint()
    if group := project.layerTreeRoot().findGroup(group_name(folder, not result.is_exact)):
        group.setName(group_name(folder, result.is_exact))


def _stacked(theme: Theme) -> Theme:
    """Drop a map's labels unless it shows flows.

    The maps lie on top of one another, and only one set of labels fits.
    """
    return theme if theme.shape == "flow" else replace(theme, labels=())


def layers_from(project: QgsProject, file: Path) -> list[QgsVectorLayer]:
    return [
        layer
        for layer in project.mapLayers().values()
        if layer.providerType() == "ogr" and path_key(_file_of(layer)) == path_key(file)
    ]


def result_behind(layer: Any) -> Path | None:
    """Return the result folder whose exact figures a layer shows, if it shows any."""
    is_exact = layer.providerType() == "ogr" and _file_of(layer).as_posix().endswith(EXACT.geopackage)
    return _file_of(layer).parents[1] if is_exact else None


def _file_of(layer: Any) -> Path:
    return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source()).get("path", ""))


@contextmanager
def released(project: QgsProject | None, file: Path) -> Iterator[None]:
    """Close the project's layers from a file while it is replaced, which Windows insists on.

    Afterwards the maps that an earlier run loaded are removed, since their classes are outdated; a user's own
    layers are opened on the new file.
    """

    def close() -> list[tuple[QgsVectorLayer, str]]:
        layers = [(layer, layer.source()) for layer in layers_from(project, file) if not layer.isEditable()]
        for layer, _ in layers:
            layer.setDataSource("", layer.name(), "ogr")
        return layers

    def reopen(replaced: bool) -> None:
        for layer, source in closed:
            if sip.isdeleted(layer):
                continue
            if replaced and layer.customProperty(THEME_PROPERTY):
                project.removeMapLayer(layer.id())  # type: ignore[union-attr]
            else:
                layer.setDataSource(source, layer.name(), "ogr")
                layer.triggerRepaint()

    closed, replaced = on_main_thread(close) if project else [], False
    try:
        yield
        replaced = True
    finally:
        if closed:
            on_main_thread(lambda: reopen(replaced))
