"""An OpenStreetMap extract as a quiet base map: its water, main roads and place names."""

import uuid
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsRuleBasedRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

from . import styles

SUFFIXES = (".pbf", ".osm")
CREDIT = "© OpenStreetMap contributors"
WATER = "#b9d6ea"
# Each layer that is read, with the rows that are kept.
_WANTED = {
    "multipolygons": """"natural" IN ('water', 'bay') OR landuse = 'reservoir' OR other_tags LIKE '%"riverbank"%'""",
    "lines": "highway IN ('motorway', 'trunk', 'primary', 'secondary') OR waterway IN ('river', 'canal') "
    """OR other_tags LIKE '%"coastline"%'""",
    "points": "name IS NOT NULL AND place IN ('city', 'town', 'village', 'borough', 'suburb', 'quarter')",
}
_LINES = (
    ("highway IS NULL", WATER, 0.5),
    ("highway IN ('primary', 'secondary')", "#d9c7a3", 0.35),
    ("highway IN ('motorway', 'trunk')", "#cfae6e", 0.6),
)


def read_extract(path: Path) -> tuple[list[QgsVectorLayer], list[QgsVectorLayer]]:
    """Return the layers to draw under a map, from the bottom up, and the names to draw over it."""
    water, lines, places = (_copied(path, name, where) for name, where in _WANTED.items())
    water.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"color": WATER, "outline_style": "no"})))
    root = QgsRuleBasedRenderer.Rule(None)
    for where, colour, width in _LINES:
        symbol = QgsLineSymbol.createSimple({"color": colour, "width": str(width), "capstyle": "round"})
        root.appendChild(QgsRuleBasedRenderer.Rule(symbol, 0, 0, where))
    lines.setRenderer(QgsRuleBasedRenderer(root))
    styles.name_places(places, '"name"', is_sparse=True)
    roads = lines.materialize(QgsFeatureRequest().setFilterExpression("highway IN ('motorway', 'trunk', 'primary')"))
    styles.name_roads(roads)
    return [water, lines], [places, roads]


def _copied(path: Path, name: str, where: str) -> QgsVectorLayer:
    """An extract can only be read from start to end, so what is wanted is copied into memory once."""
    target = f"/vsimem/{uuid.uuid4().hex}.gpkg"
    with gdal.ExceptionMgr(useExceptions=True):
        gdal.VectorTranslate(target, str(path), SQLStatement=f"SELECT * FROM {name} WHERE {where}", layerName=name)  # nosec B608
    layer = QgsVectorLayer(target, name, "ogr")
    kept = layer.materialize(QgsFeatureRequest())
    del layer
    gdal.Unlink(target)
    return kept
