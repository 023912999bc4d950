"""The core's tables as QGIS's fields and features."""

from typing import Any

import pandas as pd
import shapely
from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsFields, QgsGeometry, QgsWkbTypes
from qgis.PyQt.QtCore import QMetaType

from ...core.base.messages import Message
from ...core.model.table import Table


def layout_of(table: Table) -> tuple[QgsFields, Any, QgsCoordinateReferenceSystem]:
    """The fields, geometry type and CRS, in the order in which QGIS asks for them."""
    kind = QgsWkbTypes.parseType(table.geometry_type) if table.geometry_type else Qgis.WkbType.NoGeometry
    return _fields(table), kind, QgsCoordinateReferenceSystem(table.crs)


def features_of(table: Table) -> list[QgsFeature]:
    fields, features = _fields(table), []
    values = table.rows.astype(object).where(pd.notna(table.rows), None).to_numpy().tolist()
    shapes = [None] * len(values) if table.geometry is None else shapely.to_wkb(table.geometry)
    for attributes, shape in zip(values, shapes, strict=True):
        feature = QgsFeature(fields)
        feature.setAttributes([str(own) if isinstance(own, Message) else own for own in attributes])
        if shape is not None:
            geometry = QgsGeometry()
            geometry.fromWkb(shape)
            if table.geometry_type.startswith("Multi"):
                geometry.convertToMultiType()
            feature.setGeometry(geometry)
        features.append(feature)
    return features


def _fields(table: Table) -> QgsFields:
    kinds = QMetaType.Type
    types = {"i": kinds.LongLong, "u": kinds.LongLong, "f": kinds.Double, "b": kinds.Bool}
    fields = QgsFields()
    for name, dtype in table.rows.dtypes.items():
        fields.append(QgsField(str(name), types.get(dtype.kind, kinds.QString)))
    return fields
