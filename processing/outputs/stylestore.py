"""Keep styles with their data, so that they show on opening, also after a run without a window."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from qgis.core import QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from ...core.model.maps import Theme
from ...core.model.table import Table
from ..maps import styles

# The table in which QGIS looks for a GeoPackage's styles.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),
    update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
);
INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier) VALUES ('layer_styles', 'attributes', 'layer_styles');
"""
_ADD = """
INSERT INTO layer_styles
(f_table_catalog, f_table_schema, f_table_name, f_geometry_column, styleName, styleQML, useAsDefault, description)
VALUES ('', '', :table, coalesce((SELECT column_name FROM gpkg_geometry_columns WHERE table_name = :table), ''),
:name, :qml, :default, :note)
"""


def save_styles(layer: QgsVectorLayer, table: Table, themes: Sequence[Theme]) -> None:
    """Save a layer's default style with its data. A GeoPackage also gets the table's other maps as named styles."""
    own = [theme for theme in themes if theme.table == table.name]
    if layer.storageType() != "GPKG":
        qml = _styled(layer, table, own)
        if layer.providerType() == "ogr" and layer.isSpatial():
            # QGIS's own way to save it does not tell when the disk has filled.
            Path(layer.styleURI()).write_text(qml, encoding="utf-8")
        return
    source = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    provider = layer.dataProvider()
    name = source.get("layerName") or provider.subLayers()[0].split(provider.sublayerSeparator())[1]
    rows = []
    for chosen in [*([theme] for theme in own[1:] if theme.segment is None), own]:
        style = {
            "name": chosen[0].name if chosen else table.name,
            "note": table.language(chosen[0].title if chosen else table.title),
        }
        rows.append(style | {"table": name, "qml": _styled(layer, table, chosen), "default": chosen is own})
    # QGIS's own way to save them switches the file to a write-ahead log, which its open readers cannot follow.
    try:
        with closing(sqlite3.connect(source["path"])) as connection, connection:
            connection.executescript(_SCHEMA)
            connection.executemany("DELETE FROM layer_styles WHERE f_table_name = :table AND styleName = :name", rows)
            connection.executemany(_ADD, rows)
    except sqlite3.Error as error:
        raise OSError(f"The styles could not be saved in {source['path']}: {error}") from None


def _styled(layer: QgsVectorLayer, table: Table, themes: Sequence[Theme]) -> str:
    """Style the layer, and give that style as text."""
    styles.apply(layer, table, themes)
    document = QDomDocument()
    layer.exportNamedStyle(document)
    return str(document.toString())
