"""The layers of one map: its figures, and round them the zones, the network and the names."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from qgis.core import QgsVectorLayer
from qgis.PyQt.QtGui import QPainter

from ...core.base.messages import say
from ...core.model.maps import SELECTED, Theme, labelled
from ...core.model.table import Table
from ...core.render.bearings import network_table, place_names
from ...core.render.framing import Frame, ground_table
from ..outputs.geopackage import memory_layer, open_layer
from . import styles

# Over a base map, the grey ground is faint.
GROUND_OPACITY = 0.45
# Lines are drawn fainter where there are more than would cross the city this many times.
CROSSINGS = 45


def themed_layer(geopackage: Path, table: Table, theme: Theme) -> QgsVectorLayer:
    subset = "" if theme.segment is None else f'"segment" = {theme.segment}'
    layer = open_layer(geopackage, table.name, theme.language(theme.title), subset)
    styles.apply(layer, table, [theme])
    return layer


class Surroundings:
    """The layers that all maps of a result share. Unless they are to be stored in a project, quicker copies serve."""

    def __init__(self, geopackage: Path, tables: Mapping[str, Table], is_stored: bool) -> None:
        self._geopackage, self._tables, self._language = geopackage, tables, ground_table(tables).language
        self._names: dict[tuple[Frame, int, frozenset[str]], list[QgsVectorLayer]] = {}
        self.ground = self._plain(ground_table(tables), say("Zones"))
        self.ground.renderer().setSymbol(styles.ground())
        self.regions = [self._plain(tables["regions"], say("Regions"))] if "regions" in tables else []
        self.selected = [self._plain(tables[SELECTED], tables[SELECTED].title)] if SELECTED in tables else []
        table = network_table(tables)
        self.network = [self._network(table, is_stored)] if table and len(table.rows) else []

    def names(self, frame: Frame, count: int, theme: Theme | None = None) -> list[QgsVectorLayer]:
        """Return layers that show only names. Where a `theme` names some places itself, they add a few others."""
        taken = frozenset(labelled(self._tables[theme.table], theme).values() if theme else ())
        if (key := (frame, count, taken)) not in self._names:
            self._names[key] = self._name_layers(*key)
        return self._names[key]

    def _name_layers(self, frame: Frame, count: int, taken: frozenset[str]) -> list[QgsVectorLayer]:
        layers = []
        for own in place_names(self._tables, frame, count // (1 + bool(taken)), taken):
            texts = {str(row + 1): text for row, text in own.texts.items()}
            layer = open_layer(
                self._geopackage, own.table.name, self._language(say("Place names")), f"fid IN ({', '.join(texts)})"
            )
            styles.name_places(layer, styles.looked_up('to_string("fid")', texts))
            layers.append(layer)
        return layers

    def stack(
        self, theme: Theme, layer: QgsVectorLayer, names: Sequence[QgsVectorLayer], has_base: bool
    ) -> list[QgsVectorLayer]:
        """Return a map's layers from the top down. Only maps of areas get region borders, which would look like flows."""
        self.ground.setOpacity(GROUND_OPACITY if has_base else 1)
        if theme.shape != "area":
            return [*names, *self.selected, layer, *self.network, self.ground]
        if has_base:
            # The base shows through, and where it is white the colours are still the legend's.
            layer.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
        return [*names, *self.selected, *self.regions, *self.network, layer]

    def _plain(self, table: Table, title: str) -> QgsVectorLayer:
        layer = open_layer(self._geopackage, table.name, self._language(title))
        styles.apply(layer, table, [])
        return layer

    def _network(self, table: Table, is_stored: bool) -> QgsVectorLayer:
        shapes, has_lines = np.asarray(table.geometry), table.geometry_type == "LineString"
        shapes = shapes[~shapely.is_missing(shapes)]
        whole = shapely.multilinestrings(shapes) if has_lines else shapely.multipoints(shapes)
        if is_stored or whole is None:
            layer = self._plain(table, say("Lines") if has_lines else say("Stops"))
        else:
            rows = pd.DataFrame({"part": [0]})
            layer = memory_layer(Table("", "", rows, "", np.array([whole]), whole.geom_type, table.crs), None)
        size = np.ptp(np.reshape(shapely.total_bounds(shapes), (2, 2)), axis=0).max() if len(shapes) else 1
        crossings = shapely.length(shapes).sum() / max(size, 1) if has_lines else len(shapes) / 20
        layer.renderer().setSymbol(styles.network(has_lines, min(1, (CROSSINGS / max(crossings, 1)) ** 0.6)))
        return layer
