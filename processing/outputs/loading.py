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

from ...core.model.maps import Theme
from ...core.model.table import Table
from ..framework.call import Call
from ..framework.mainthread import on_main_thread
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


def load_later(call: Call, geopackage: Path, table: Table, theme: Theme, height: int = 0) -> None:
    """Ask the desktop to load a map once the run is over. Headless, nothing comes of it."""
    if call.context.project() is None:
        return
    details = QgsProcessingContext.LayerDetails(theme.title, call.context.project(), "OUTPUT")
    details.forceName, details.groupName, details.layerSortKey = True, geopackage.parent.name, height
    # The maps are loaded on top of one another, where only one set of names has room.
    details.setPostProcessor(Styler(table, [theme if theme.shape == "flow" else replace(theme, labels=())], theme.name))
    layer = QgsVectorLayer(f"{geopackage}|layername={table.name}", theme.title, "ogr")
    call.context.temporaryLayerStore().addMapLayer(layer)
    call.context.addLayerToLoadOnCompletion(layer.id(), details)


def layers_from(project: QgsProject, file: Path) -> list[QgsVectorLayer]:
    def path_of(layer: Any) -> Path:
        return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source()).get("path", "")).resolve()

    return [
        layer
        for layer in project.mapLayers().values()
        if layer.providerType() == "ogr" and path_of(layer) == file.resolve()
    ]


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
